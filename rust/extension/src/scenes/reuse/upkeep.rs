//! Getting parked instances ready for another life, under the budget.

use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use spawn_budget_core::Offer;

use crate::engine::{StateCell, Stopwatch, scoped};
use crate::scenes::instance::{Instance, State};
use crate::scenes::pool::Pool;
use crate::scheduler::{Payer, Worker};

/// The instances that wait to be restored.
#[derive(Default)]
pub(super) struct Upkeep {
    queue: StateCell<VecDeque<Weak<Instance>>>,
    awaiting_analysis: StateCell<Vec<Weak<Instance>>>,
}

impl Upkeep {
    pub fn enqueue(&self, instance: &Rc<Instance>) {
        if instance.can_wake() {
            self.queue.borrow_mut().push_back(Rc::downgrade(instance));
        } else {
            self.awaiting_analysis.borrow_mut().push(Rc::downgrade(instance));
        }
    }

    pub fn note_analysis_is_done(&self) {
        for instance in self.awaiting_analysis.take().iter().filter_map(Weak::upgrade) {
            self.enqueue(&instance);
        }
    }

    /// Drops those that have been taken, restored or freed meanwhile.
    fn next(&self) -> Option<Rc<Instance>> {
        let mut queue = self.queue.borrow_mut();
        loop {
            if let Some(instance) = queue.front()?.upgrade()
                && instance.state.get() == State::OnFreeList
                && !instance.is_restored()
            {
                return Some(instance);
            }
            queue.pop_front();
        }
    }
}

/// Restores instances, and analyses scenes when there is none to restore.
struct RestoringWorker<'a>(&'a Pool);

impl Worker for RestoringWorker<'_> {
    fn offer(&self) -> Option<Offer> {
        let reuse = &self.0.reuse;
        let milliseconds = match reuse.upkeep.next() {
            Some(instance) => instance.scene.costs.restore.predict(),
            None => reuse.analysing.predict_step()?,
        };
        Some(Offer::costing(milliseconds))
    }

    fn work(&self) -> Payer {
        let pool = self.0;
        let stopwatch = Stopwatch::start();
        let Some(instance) = pool.reuse.upkeep.next() else { return pool.analyse_a_step() };
        let _in_hand = scoped(&instance.is_in_hand, true);
        let is_as_new = instance.is_whole() && pool.restore(&instance);
        if !is_as_new {
            pool.free_later(&instance);
            if let Some(free_list) = instance.free_list() {
                pool.note_surplus(&free_list);
            }
        } else if let Some(free_list) = instance.free_list() {
            instance.set_slow_parts_aside(&free_list);
        }
        instance.scene.costs.restore.record(stopwatch);
        Payer::from(&instance.scene.account)
    }
}

impl Pool {
    pub fn restoring_worker(&self) -> impl Worker {
        RestoringWorker(self)
    }

    /// Starts the work that restoring will need, for an instance whose life has ended and that is about to be put away.
    pub fn expect_back(&self, instance: &Instance) {
        if instance.scene.ends_by_freeing() {
            return;
        }
        let template = &instance.template;
        let will_be_restored = template.options.full_reset && instance.holder.is_some() && !instance.is_unwanted.get();
        if will_be_restored && template.authored.get().is_none() {
            if instance.is_whole() {
                template.examine_once(|| instance.all_nodes());
            }
            self.request_analysis(&instance.scene);
        }
    }
}
