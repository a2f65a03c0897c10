//! The pool's share of the budget: restoring what is parked and freeing what is not wanted.

use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use spawn_budget_core::Offer;

use super::instance::State;
use super::{FreeList, Instance, Pool, PoolSettings};
use crate::engine::{StateCell, Stopwatch};
use crate::scheduler::Worker;

/// With this many waiting to be freed, freeing goes before spawning.
const URGENT_BACKLOG: usize = 2048;

enum Task {
    Restore(Rc<Instance>),
    Free(Rc<Instance>),
}

impl Worker for Pool {
    fn offer(&self) -> Option<Offer> {
        let milliseconds = match self.next_task()? {
            Task::Restore(instance) => instance.scene.costs.restore.predict(),
            Task::Free(instance) => instance.scene.costs.free.predict(),
        };
        Some(Offer { is_urgent: self.is_far_behind(), ..Offer::costing(milliseconds) })
    }

    fn work(&self) {
        let stopwatch = Stopwatch::start();
        match self.next_task() {
            Some(Task::Restore(instance)) => {
                if !(instance.is_whole() && self.restore(&instance)) {
                    self.free_later(&instance);
                    self.trim();
                }
                instance.scene.costs.restore.record(stopwatch);
            }
            Some(Task::Free(instance)) => {
                self.forget(instance.id);
                instance.free();
                instance.scene.costs.free.record(stopwatch);
            }
            None => {}
        }
    }
}

impl Pool {
    fn next_task(&self) -> Option<Task> {
        let free = || first(&self.unwanted, |it| it.state.get() == State::Unwanted).map(Task::Free);
        let restore =
            || first(&self.unrestored, |it| it.state.get() == State::Free && !it.is_restored()).map(Task::Restore);
        if self.is_far_behind() { free().or_else(restore) } else { restore().or_else(free) }
    }

    fn is_far_behind(&self) -> bool {
        self.unwanted.borrow().len() > URGENT_BACKLOG
    }

    pub fn configure(&self, change: impl FnOnce(&mut PoolSettings)) {
        let mut settings = self.settings.get();
        change(&mut settings);
        self.settings.set(settings);
        self.trim();
    }

    pub(super) fn add_to_free_list(&self, instance: &Rc<Instance>, free_list: &FreeList) {
        instance.state.set(State::Free);
        free_list.list.borrow_mut().add(instance.clone(), instance.reusable_at.get() == 0 && instance.is_restored());
        if !instance.is_restored() {
            self.unrestored.borrow_mut().push_back(Rc::downgrade(instance));
        }
    }

    /// For an instance from `build` or `take` whose spawn has been called off.
    pub fn give_back(&self, instance: &Rc<Instance>) {
        match instance.root() {
            Some(root) if root.is_inside_tree() => self.free_later(instance),
            _ => instance.queue_free(),
        }
    }

    /// Leaves a parked instance for the budget to free.
    pub(super) fn free_later(&self, instance: &Rc<Instance>) {
        self.forget(instance.id);
        instance.state.set(State::Unwanted);
        self.parked.borrow_mut().insert(instance.id, instance.clone());
        self.unwanted.borrow_mut().push_back(Rc::downgrade(instance));
    }

    fn trim(&self) {
        for free_list in self.free_lists() {
            let limit = free_list.configured_limit(self.settings.get());
            let surplus = || free_list.list.borrow().surplus(limit).cloned();
            std::iter::from_fn(surplus).for_each(|surplus| self.free_later(&surplus));
        }
    }
}

/// Drops the entries at the front that no longer apply.
fn first(queue: &StateCell<VecDeque<Weak<Instance>>>, applies: impl Fn(&Instance) -> bool) -> Option<Rc<Instance>> {
    let mut queue = queue.borrow_mut();
    loop {
        match queue.front()?.upgrade().filter(|instance| applies(instance)) {
            Some(instance) => return Some(instance),
            None => queue.pop_front(),
        };
    }
}
