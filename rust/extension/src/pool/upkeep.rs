//! The pool's share of the budget: restoring what is parked and freeing what is not wanted.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use super::instance::State;
use super::{Instance, Pool, PoolSettings, Shelf};
use crate::engine::Stopwatch;

/// With this many waiting to be freed, freeing goes before spawning.
const URGENT_BACKLOG: usize = 2048;

pub enum Chore {
    Restore(Rc<Instance>),
    Free(Rc<Instance>),
}

impl Chore {
    pub fn predicted_milliseconds(&self) -> f64 {
        match self {
            Self::Restore(instance) => instance.scene.costs.restore.predict(),
            Self::Free(instance) => instance.scene.costs.free.predict(),
        }
    }
}

impl Pool {
    pub fn next_chore(&self) -> Option<Chore> {
        let free = || first(&self.condemned, |it| it.state.get() == State::Condemned).map(Chore::Free);
        let restore =
            || first(&self.unrestored, |it| it.state.get() == State::Shelved && !it.is_restored()).map(Chore::Restore);
        if self.is_far_behind() { free().or_else(restore) } else { restore().or_else(free) }
    }

    pub fn is_far_behind(&self) -> bool {
        self.condemned.borrow().len() > URGENT_BACKLOG
    }

    pub fn do_chore(&self, chore: Chore) -> bool {
        let stopwatch = Stopwatch::start();
        match chore {
            Chore::Restore(instance) => {
                if !(instance.is_whole() && self.restore(&instance)) {
                    self.condemn(&instance);
                    self.trim();
                }
                instance.scene.costs.restore.record(stopwatch);
            }
            Chore::Free(instance) => {
                self.forget(instance.id);
                instance.free();
                instance.scene.costs.free.record(stopwatch);
            }
        }
        true
    }

    pub fn configure(&self, change: impl FnOnce(&mut PoolSettings)) {
        let mut settings = self.settings.get();
        change(&mut settings);
        self.settings.set(settings);
        self.trim();
    }

    pub(super) fn shelve(&self, instance: &Rc<Instance>, shelf: &Shelf) {
        instance.state.set(State::Shelved);
        shelf.add(instance.clone());
        if !instance.is_restored() {
            self.unrestored.borrow_mut().push_back(Rc::downgrade(instance));
        }
    }

    /// For an instance from `build` or `take` whose spawn has been called off.
    pub fn give_back(&self, instance: &Rc<Instance>) {
        match instance.root() {
            Some(root) if root.is_inside_tree() => self.condemn(instance),
            _ => instance.queue_free(),
        }
    }

    /// Leaves a parked instance for the budget to free.
    pub(super) fn condemn(&self, instance: &Rc<Instance>) {
        self.forget(instance.id);
        instance.state.set(State::Condemned);
        self.parked.borrow_mut().insert(instance.id, instance.clone());
        self.condemned.borrow_mut().push_back(Rc::downgrade(instance));
    }

    fn trim(&self) {
        for shelf in self.shelves() {
            let limit = shelf.limit(self.settings.get());
            while let Some(surplus) = shelf.newest().filter(|_| shelf.len() > limit) {
                self.condemn(&surplus);
            }
        }
    }
}

/// Drops the entries at the front that no longer apply.
fn first(queue: &RefCell<VecDeque<Weak<Instance>>>, applies: impl Fn(&Instance) -> bool) -> Option<Rc<Instance>> {
    let mut queue = queue.borrow_mut();
    loop {
        match queue.front()?.upgrade().filter(|instance| applies(instance)) {
            Some(instance) => return Some(instance),
            None => queue.pop_front(),
        };
    }
}
