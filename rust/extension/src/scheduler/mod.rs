//! Spends each frame's budget on workers, one item at a time. It knows no kind of work.

mod accounts;

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::{Aftermath, Budget, Cost, FrameReport, GroupId, Offer};

use crate::engine::{StateCell, Stopwatch, scoped};

pub use accounts::{Account, Payer};

/// A frame is over budget once it passes it by more than a prediction can be expected to miss.
pub const TOLERANCE: f64 = 1.25;

/// Whatever is in a group keeps its resource alive.
#[derive(Clone, Default)]
pub struct BudgetGroup {
    pub id: GroupId,
    #[expect(dead_code, reason = "it is only held")]
    pub resource: Option<Gd<Resource>>,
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
type Mark = (Stopwatch, f64);

#[derive(Default)]
pub struct Scheduler {
    pub budget: StateCell<Budget>,
    pub last_frame: Cell<LastFrame>,
    pub accounts: StateCell<accounts::Accounts>,
    groups: StateCell<FxHashMap<GroupId, Rc<Account>>>,
    /// When the item that is being served began, and when a script last asked outside one.
    item: Cell<Option<Mark>>,
    last_question: Cell<Option<Mark>>,
    aftermath: StateCell<Aftermath>,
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
            let payer = (scoped(&self.item, Some(mark)), workers[next].work()).1;
            self.pay(&payer, self.uncharged_since(mark));
        }
    }

    /// `None` forgets the group.
    pub fn set_group(&self, group: GroupId, rules: Option<(String, f64)>) {
        self.budget.borrow_mut().set_group(group, rules.as_ref().map(|(_, max_milliseconds)| *max_milliseconds));
        let mut groups = self.groups.borrow_mut();
        match rules {
            Some((label, _)) => {
                drop(groups.entry(group).or_insert_with(|| Account::new(String::new())).label.replace(label))
            }
            None => drop(groups.remove(&group)),
        }
    }

    /// For a script's own loop. The time between two questions in one pass of the engine is charged to the frame.
    pub fn is_spent(&self) -> bool {
        if self.item.get().is_none() {
            self.last_question.get().inspect(|mark| self.pay(&Payer::default(), self.uncharged_since(*mark)));
            self.last_question.set(Some(self.mark()));
        }
        !self.budget.borrow().fits(self.item.get().map_or(0.0, |mark| self.uncharged_since(mark)))
    }

    /// Sets time aside for what the engine will do about it.
    pub fn note_new_body(&self, spawn_milliseconds: f64) {
        self.new_bodies.update(|count| count + 1);
        self.budget.borrow_mut().reserve(self.aftermath.borrow().of_a_spawn_costing(spawn_milliseconds));
    }

    pub fn note_step_begins(&self) {
        self.step.set(Some((Stopwatch::start(), self.new_bodies.take())));
    }

    pub fn note_step_is_over(&self) {
        if let Some((stopwatch, new_bodies)) = self.step.take() {
            self.aftermath.borrow_mut().note_step(new_bodies, stopwatch.milliseconds());
        }
    }

    pub fn end_pass(&self) {
        self.last_question.take();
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

    /// For work after the frame's tick. It returns the time that the frame had reserved; the rest goes to the next.
    pub fn charged_late(&self, work: impl FnOnce() -> f64) {
        let (reserved, milliseconds) = self.uncharged_time_of(work);
        let mut frame = self.last_frame.get();
        frame.budgeted.milliseconds += reserved;
        frame.tick_milliseconds += reserved;
        self.last_frame.set(frame);
        self.budget.borrow_mut().charge((milliseconds - reserved).max(0.0));
    }

    pub fn close_frame(&self) {
        let ceiling = self.budget.borrow().ceiling();
        let budgeted = self.budget.borrow_mut().close_frame();
        let overrun = Some(budgeted.milliseconds).filter(|spent| ceiling > 0.0 && *spent > ceiling * TOLERANCE);
        self.accounts.borrow_mut().close_frame(overrun);
        let tick_milliseconds = budgeted.milliseconds + self.unbudgeted_milliseconds.take();
        self.last_frame.set(LastFrame { budgeted, tick_milliseconds });
    }

    fn pay(&self, payer: &Payer, milliseconds: f64) {
        let (mut budget, mut accounts, groups) =
            (self.budget.borrow_mut(), self.accounts.borrow_mut(), self.groups.borrow());
        budget.charge(milliseconds);
        budget.charge_group(payer.group, milliseconds);
        payer.account.iter().chain(groups.get(&payer.group)).for_each(|account| accounts.bill(account, milliseconds));
    }

    /// For time that is charged as part of a larger whole.
    pub fn bill(&self, account: &Rc<Account>, milliseconds: f64) {
        self.accounts.borrow_mut().bill(account, milliseconds);
    }

    fn mark(&self) -> Mark {
        (Stopwatch::start(), self.budget.borrow().spent())
    }

    fn uncharged_since(&self, (stopwatch, before): Mark) -> f64 {
        (stopwatch.milliseconds() - (self.budget.borrow().spent() - before)).max(0.0)
    }

    fn uncharged_time_of<R>(&self, work: impl FnOnce() -> R) -> (R, f64) {
        let mark = self.mark();
        (work(), self.uncharged_since(mark))
    }
}
