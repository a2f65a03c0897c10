//! Giving jobs their turns under the frame budget.

use std::rc::Rc;

use spawn_budget_core::jobs::JobId;
use spawn_budget_core::{Need, Offer};

use super::Jobs;
use super::job::{Job, Turn};
use crate::engine::Stopwatch;
use crate::scheduler::{Payer, Worker};
use crate::spawner::Spawner;

/// A job whose calls are quicker than this makes several in one item of work.
const BATCH_MILLISECONDS: f64 = 0.05;

struct JobWorker<'a> {
    jobs: &'a Jobs,
    spawner: &'a Spawner,
}

impl Jobs {
    /// Also takes up the jobs that were queued since the last frame.
    pub fn worker<'a>(&'a self, spawner: &'a Spawner) -> impl Worker {
        self.queue.borrow_mut().begin_frame(|job| job.deadline());
        JobWorker { jobs: self, spawner }
    }
}

impl JobWorker<'_> {
    fn next(&self) -> Option<(JobId, Rc<Job>, Need)> {
        let mut queue = self.jobs.queue.borrow_mut();
        let (id, need) = queue.next(self.spawner.pool.now.get(), &self.spawner.scheduler.budget.borrow())?;
        Some((id, queue.get(id)?.clone(), need))
    }
}

impl Worker for JobWorker<'_> {
    fn offer(&self) -> Option<Offer> {
        self.next().map(|(_, job, need)| Offer { milliseconds: job.predict(), need })
    }

    fn work(&self) -> Payer {
        let Self { jobs, spawner } = self;
        let Some((id, job, need)) = self.next() else { return Payer::default() };
        let group = job.group.borrow().id;
        let stopwatch = Stopwatch::start();
        jobs.queue.borrow_mut().note_served(id, &spawner.scheduler.budget.borrow());
        let mut turn = job.take_turn(spawner);
        let has_run = !matches!(turn, Turn::Lost | Turn::Paused);
        if need == Need::Overdue && has_run && !job.was_overdue.get() {
            job.was_overdue.set(true);
            jobs.overdue.update(|count| count + 1);
        }
        while turn == Turn::GoesOn && stopwatch.milliseconds() < BATCH_MILLISECONDS && !spawner.scheduler.is_spent() {
            turn = job.take_turn(spawner);
        }
        match turn {
            Turn::GoesOn => job.record(stopwatch),
            Turn::Paused => jobs.queue.borrow_mut().set_aside(id, group),
            Turn::Lost => {
                jobs.end(id, false);
            }
            Turn::Done { completed } => {
                jobs.end(id, completed);
                // After the end, so that the handlers of `finished` are part of its cost.
                job.record(stopwatch);
            }
        }
        Payer { account: Some(job.kind.account.clone()), group }
    }
}
