//! Spends each frame's budget on workers, one item at a time. It knows no kind of work.

use std::cell::Cell;

use spawn_budget_core::{Budget, Cost, FrameReport, Offer};

use crate::engine::{StateCell, Stopwatch};

/// One kind of budgeted work. `Runtime::tick` lists them, by priority.
pub trait Worker {
    /// Its next item, if one waits. It runs no user code.
    fn offer(&self) -> Option<Offer>;
    /// Does that item. Its time is charged to the frame.
    fn work(&self);
}

/// A cost that is learnt by doing the work.
#[derive(Default)]
pub struct CostMeter(Cell<Cost>);

impl CostMeter {
    pub fn predict(&self) -> f64 {
        self.0.get().predict()
    }

    pub fn record(&self, since: Stopwatch) {
        let mut cost = self.0.get();
        cost.record(since.milliseconds());
        self.0.set(cost);
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct LastFrame {
    pub budgeted: FrameReport,
    pub tick_milliseconds: f64,
}

#[derive(Default)]
pub struct Scheduler {
    pub budget: StateCell<Budget>,
    pub last_frame: Cell<LastFrame>,
    /// The cost of this frame's ticks so far, beyond what was charged to the budget.
    unbudgeted_milliseconds: Cell<f64>,
}

impl Scheduler {
    pub fn serve<const COUNT: usize>(&self, workers: [&dyn Worker; COUNT]) {
        loop {
            let offers = workers.map(Worker::offer);
            let Some(next) = self.budget.borrow_mut().next(&offers) else { break };
            self.charged(|| workers[next].work());
        }
    }

    /// Runs `work` and charges its time to the frame, less what it charged itself.
    pub fn charged<R>(&self, work: impl FnOnce() -> R) -> R {
        let (result, milliseconds) = self.uncharged_time_of(work);
        self.budget.borrow_mut().charge(milliseconds);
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
        let budgeted = self.budget.borrow_mut().close_frame();
        let tick_milliseconds = budgeted.milliseconds + self.unbudgeted_milliseconds.take();
        self.last_frame.set(LastFrame { budgeted, tick_milliseconds });
    }

    fn uncharged_time_of<R>(&self, work: impl FnOnce() -> R) -> (R, f64) {
        let (stopwatch, before) = (Stopwatch::start(), self.budget.borrow().spent());
        let result = work();
        (result, (stopwatch.milliseconds() - (self.budget.borrow().spent() - before)).max(0.0))
    }
}
