//! Spends each frame's budget on workers, one item at a time. It knows no kind of work.
//!
//! The core's `Budget` picks the next item. This measures what it took, and `accounts` records who it was for.
//! `frame_clock` times the rest of the frame, for a budget that follows a target rate.

mod accounts;
mod frame_clock;

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::{Budget, Cost, FrameReport, GroupId, NewBodyCost, Offer};

use crate::engine::{StateCell, Stopwatch, scoped};

pub use accounts::{Account, NamedCost, Payer};
pub use frame_clock::FrameClock;

/// A frame is over budget once it passes it by more than a prediction can be expected to miss.
pub const TOLERANCE: f64 = 1.25;

/// Whatever is in a group keeps its resource alive.
#[derive(Clone, Default)]
pub struct BudgetGroup {
    pub id: GroupId,
    #[expect(dead_code, reason = "it is only held")]
    pub resource: Option<Gd<Resource>>,
}

/// A budget group's name in the overlay, and its limit on a frame's time.
#[derive(Clone, Default, PartialEq)]
pub struct GroupShare {
    pub label: String,
    pub max_milliseconds: f64,
}

/// One kind of budgeted work. `Runtime::tick` lists them, by priority.
pub trait Worker {
    /// Its next item, if one waits. It runs no user code.
    fn offer(&self) -> Option<Offer>;
    /// Does that item. Its time is charged to the frame.
    fn work(&self) -> Payer;
}

/// A cost that is learnt by doing the work.
#[derive(Default)]
pub struct CostMeter(Cell<Cost>);

impl CostMeter {
    pub fn predict(&self) -> f64 {
        self.0.get().predict()
    }

    pub fn typical(&self) -> Option<f64> {
        self.0.get().typical()
    }

    pub fn record(&self, since: Stopwatch) {
        self.record_milliseconds(since.milliseconds());
    }

    pub fn record_milliseconds(&self, milliseconds: f64) {
        let mut cost = self.0.get();
        cost.record(milliseconds);
        self.0.set(cost);
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct LastFrame {
    pub budgeted: FrameReport,
    pub tick_milliseconds: f64,
}

/// A moment, and what the frame had been charged by then.
#[derive(Clone, Copy)]
struct Mark {
    stopwatch: Stopwatch,
    spent_milliseconds: f64,
}

#[derive(Default)]
pub struct Scheduler {
    pub budget: StateCell<Budget>,
    pub clock: FrameClock,
    pub last_frame: Cell<LastFrame>,
    pub accounts: StateCell<accounts::Accounts>,
    groups: StateCell<FxHashMap<GroupId, Rc<Account>>>,
    /// When the item that is being served began.
    item: Cell<Option<Mark>>,
    /// When a script last called `is_spent` outside an item.
    last_question: Cell<Option<Mark>>,
    new_body_cost: StateCell<NewBodyCost>,
    new_bodies: Cell<usize>,
    /// When the engine's latest physics step began, and how many bodies were new to it.
    step: Cell<Option<(Stopwatch, usize)>>,
    /// The cost of this frame's ticks so far, beyond what was charged to the budget.
    unbudgeted_milliseconds: Cell<f64>,
}

impl Scheduler {
    pub fn serve<const COUNT: usize>(&self, workers: [&dyn Worker; COUNT]) {
        loop {
            let offers = workers.map(Worker::offer);
            let Some(next) = self.budget.borrow_mut().next(&offers) else { break };
            let mark = self.mark();
            let payer = {
                let _serving = scoped(&self.item, Some(mark));
                workers[next].work()
            };
            self.pay(&payer, self.uncharged_since(mark));
        }
    }

    /// Sets this frame's budget by what the game has left of it. Returns how many times the fixed one that is.
    pub fn follow_the_frame(&self) -> f64 {
        let (spent, least) = (self.budget.borrow().spent(), self.budget.borrow().max_milliseconds);
        let spare = self.clock.spare_milliseconds(spent, least);
        let mut budget = self.budget.borrow_mut();
        budget.grown_to = spare;
        budget.growth()
    }

    /// `None` forgets the group.
    pub fn set_group(&self, group: GroupId, share: Option<GroupShare>) {
        self.budget.borrow_mut().set_group(group, share.as_ref().map(|share| share.max_milliseconds));
        let mut groups = self.groups.borrow_mut();
        if let Some(share) = share {
            let account = groups.entry(group).or_insert_with(|| Account::new(String::new()));
            account.label.replace(share.label);
        } else {
            groups.remove(&group);
        }
    }

    /// For a script's own loop. The time between two questions in one pass of the engine is charged to the frame.
    pub fn is_spent(&self) -> bool {
        if self.item.get().is_none() {
            if let Some(mark) = self.last_question.get() {
                self.pay(&Payer::default(), self.uncharged_since(mark));
            }
            self.last_question.set(Some(self.mark()));
        }
        !self.budget.borrow().fits(self.item.get().map_or(0.0, |mark| self.uncharged_since(mark)))
    }

    /// Sets time aside for what the next physics step will spend on it.
    pub fn note_new_body(&self, spawn_milliseconds: f64) {
        self.new_bodies.update(|count| count + 1);
        self.budget.borrow_mut().reserve(self.new_body_cost.borrow().of_a_spawn_costing(spawn_milliseconds));
    }

    pub fn note_step_begins(&self) {
        self.step.set(Some((Stopwatch::start(), self.new_bodies.take())));
    }

    pub fn note_step_is_over(&self) {
        if let Some((stopwatch, new_bodies)) = self.step.take() {
            self.new_body_cost.borrow_mut().note_step(new_bodies, stopwatch.milliseconds());
        }
    }

    pub fn end_pass(&self) {
        self.last_question.set(None);
    }

    /// Runs `work` and charges its time to the frame, less what it charged itself.
    pub fn charged<R>(&self, payer: Payer, work: impl FnOnce() -> R) -> R {
        let (result, milliseconds) = self.uncharged_time_of(work);
        self.pay(&payer, milliseconds);
        result
    }

    /// Counts the time towards `tick_milliseconds` alone.
    pub fn timed(&self, work: impl FnOnce()) {
        let ((), milliseconds) = self.uncharged_time_of(work);
        self.unbudgeted_milliseconds.update(|so_far| so_far + milliseconds);
    }

    /// For work after the frame's tick. `work` returns the time that the frame had reserved for it, and the rest is
    /// charged to the next frame.
    pub fn charged_late(&self, work: impl FnOnce() -> f64) {
        let (reserved, milliseconds) = self.uncharged_time_of(work);
        let mut frame = self.last_frame.get();
        frame.budgeted.milliseconds += reserved;
        frame.tick_milliseconds += reserved;
        self.last_frame.set(frame);
        self.budget.borrow_mut().charge((milliseconds - reserved).max(0.0));
    }

    pub fn close_frame(&self) {
        let budgeted = self.budget.borrow_mut().close_frame();
        let is_over_budget = budgeted.ceiling > 0.0 && budgeted.milliseconds > budgeted.ceiling * TOLERANCE;
        self.accounts.borrow_mut().close_frame(is_over_budget.then_some(budgeted.milliseconds));
        let tick_milliseconds = budgeted.milliseconds + self.unbudgeted_milliseconds.take();
        self.last_frame.set(LastFrame { budgeted, tick_milliseconds });
    }

    fn pay(&self, payer: &Payer, milliseconds: f64) {
        let mut budget = self.budget.borrow_mut();
        budget.charge(milliseconds);
        budget.charge_group(payer.group, milliseconds);
        if let Some(account) = &payer.account {
            self.bill(account, milliseconds);
        }
        if let Some(account) = self.groups.borrow().get(&payer.group) {
            self.bill(account, milliseconds);
        }
    }

    /// For time that is charged as part of a larger whole.
    pub fn bill(&self, account: &Rc<Account>, milliseconds: f64) {
        self.accounts.borrow_mut().bill(account, milliseconds);
    }

    fn mark(&self) -> Mark {
        Mark { stopwatch: Stopwatch::start(), spent_milliseconds: self.budget.borrow().spent() }
    }

    fn uncharged_since(&self, mark: Mark) -> f64 {
        let elapsed = mark.stopwatch.milliseconds();
        let charged = self.budget.borrow().spent() - mark.spent_milliseconds;
        (elapsed - charged).max(0.0)
    }

    fn uncharged_time_of<R>(&self, work: impl FnOnce() -> R) -> (R, f64) {
        let mark = self.mark();
        let result = work();
        (result, self.uncharged_since(mark))
    }
}
