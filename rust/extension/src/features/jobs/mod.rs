//! The game's own work, under the budget.

mod availability;
mod classes;
mod job;

use std::cell::Cell;
use std::rc::Rc;

use godot::builtin::AnyArray;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::jobs::{JobId, JobQueue};
use spawn_budget_core::population::MOST_INSTANCES;
use spawn_budget_core::{Need, Offer};

use crate::engine::{StateCell, Stopwatch, emit, messages, name};
use crate::scheduler::{BudgetGroup, Payer, Worker};
use crate::spawner::Spawner;
use job::{Job, Kind, SharedStatus, Turn};

pub use classes::SpawnBudgetJob;

/// Items that are quicker than this are done several to a turn.
const BATCH_MILLISECONDS: f64 = 0.05;
const MOST_KINDS: usize = 256;

type ScriptMethod = (Option<InstanceId>, StringName);

#[derive(Default)]
pub struct Jobs {
    pub overdue: Cell<u64>,
    queue: StateCell<JobQueue<Rc<Job>>>,
    kinds: StateCell<FxHashMap<ScriptMethod, Rc<Kind>>>,
    availability: availability::Availability,
}

struct Runner<'a> {
    jobs: &'a Jobs,
    spawner: &'a Spawner,
}

impl Runner<'_> {
    fn next(&self) -> Option<(JobId, Rc<Job>, Need)> {
        let mut queue = self.jobs.queue.borrow_mut();
        let (id, need) = queue.next(self.spawner.pool.now.get(), &self.spawner.scheduler.budget.borrow())?;
        Some((id, queue.get(id)?.clone(), need))
    }
}

impl Worker for Runner<'_> {
    fn offer(&self) -> Option<Offer> {
        self.next().map(|(_, job, need)| Offer { milliseconds: job.predict(), need })
    }

    fn work(&self) -> Payer {
        let (Self { jobs, spawner }, Some((id, job, need))) = (self, self.next()) else { return Payer::default() };
        let (group, stopwatch) = (job.group.borrow().id, Stopwatch::start());
        jobs.queue.borrow_mut().note_served(id, &spawner.scheduler.budget.borrow());
        let goes_on = || stopwatch.milliseconds() < BATCH_MILLISECONDS && !spawner.scheduler.is_spent();
        let mut turn = job.take_turn(spawner);
        if need == Need::Overdue && !matches!(turn, Turn::Lost | Turn::Paused) && !job.was_overdue.replace(true) {
            jobs.overdue.update(|count| count + 1);
        }
        while turn == Turn::GoesOn && goes_on() {
            turn = job.take_turn(spawner);
        }
        match turn {
            Turn::GoesOn => job.record(stopwatch),
            Turn::Paused => jobs.queue.borrow_mut().set_aside(id, group),
            Turn::Lost => drop(jobs.end(id, false)),
            Turn::Done { completed } => (jobs.end(id, completed), job.record(stopwatch)).1,
        }
        Payer { account: Some(job.kind.account.clone()), group }
    }
}

impl Jobs {
    /// `object` emits `finished`. Without `items`, `work` is called once.
    pub fn add(
        &self,
        spawner: &Spawner,
        object: Gd<RefCounted>,
        status: SharedStatus,
        work: Callable,
        items: Option<AnyArray>,
    ) {
        if work.is_null() {
            messages::error("A job's callable is null, so it finishes undone. Pass a method or a lambda.".into());
        }
        if self.queue.borrow().count() >= MOST_INSTANCES {
            messages::error(format!(
                "A job is refused: {MOST_INSTANCES} are waiting, as when jobs queue jobs without end. Use queue_for_each."
            ));
            return drop(object.clone().call_deferred("emit_signal", vslice!["finished", false]));
        }
        let job = Rc::new(Job::new(spawner, self.kind_of(&work), object, status.clone(), work, items));
        let id = self.queue.borrow_mut().add(job);
        status.change(|status| status.id = Some(id));
    }

    pub fn configure(&self, id: JobId, max_wait_seconds: f64, group: BudgetGroup) {
        let Some(job) = self.queue.borrow().get(id).cloned() else { return };
        self.queue.borrow_mut().set_aside(id, group.id);
        job.max_wait_seconds.set(max_wait_seconds);
        job.group.replace(group);
    }

    /// False if it had ended already.
    pub fn end(&self, id: JobId, completed: bool) -> bool {
        let Some(job) = self.queue.borrow_mut().remove(id) else { return false };
        job.status.change(|status| status.id = None);
        emit(job.object.instance_id(), name!(c"finished"), &[completed.to_variant()]);
        true
    }

    /// Takes up those that were queued since the last frame.
    pub fn worker<'a>(&'a self, spawner: &'a Spawner) -> impl Worker {
        self.queue.borrow_mut().begin_frame(|job| job.deadline());
        Runner { jobs: self, spawner }
    }

    /// Jobs with the same method of the same script are expected to cost the same.
    fn kind_of(&self, work: &Callable) -> Rc<Kind> {
        let script = job::script_of(work);
        let key = (script.as_ref().map(Gd::instance_id), work.method_name().unwrap_or_default());
        let mut kinds = self.kinds.borrow_mut();
        if kinds.len() >= MOST_KINDS {
            kinds.clear();
        }
        kinds.entry(key).or_insert_with_key(|(_, method)| Rc::new(Kind::new(script, method))).clone()
    }
}
