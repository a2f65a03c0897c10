//! Jobs: the game's own work, under the frame budget.
//!
//! `Jobs` holds them in the core's `JobQueue`. `job.rs` makes one call of one job, and `worker.rs` gives them their
//! turns. `availability.rs` is for games that run their own loops instead.

mod availability;
mod classes;
mod job;
mod worker;

use std::cell::Cell;
use std::rc::Rc;

use godot::builtin::AnyArray;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::jobs::{JobId, JobQueue};
use spawn_budget_core::population::MOST_INSTANCES;

use crate::engine::{StateCell, emit, messages, name};
use crate::scheduler::BudgetGroup;
use crate::spawner::Spawner;
use availability::Availability;
use job::{Job, JobKind, SharedStatus};

pub use classes::SpawnBudgetJob;

/// Past this many the list starts again, so that it cannot grow without bound.
const MOST_KINDS: usize = 256;

type ScriptMethod = (Option<InstanceId>, StringName);

#[derive(Default)]
pub struct Jobs {
    /// How many were run whatever the budget, because their `max_wait_seconds` had passed.
    pub overdue: Cell<u64>,
    queue: StateCell<JobQueue<Rc<Job>>>,
    kinds: StateCell<FxHashMap<ScriptMethod, Rc<JobKind>>>,
    availability: Availability,
}

impl Jobs {
    /// `object` emits `finished`. Without `items`, `work` is called once.
    fn add(
        &self,
        spawner: &Spawner,
        mut object: Gd<RefCounted>,
        status: SharedStatus,
        work: Callable,
        items: Option<AnyArray>,
    ) {
        if work.is_null() {
            messages::error("A job's callable is null, so it finishes undone. Pass a method or a lambda.".into());
        }
        if self.queue.borrow().count() >= MOST_INSTANCES {
            messages::error(format!(
                "A job is refused: {MOST_INSTANCES} are waiting, as when jobs queue jobs without end. \
                 Use queue_for_each."
            ));
            // Deferred, because the caller has yet to connect to it.
            object.call_deferred("emit_signal", vslice!["finished", false]);
            return;
        }
        let job = Rc::new(Job::new(spawner, self.kind_of(&work), object, status.clone(), work, items));
        let id = self.queue.borrow_mut().add(job);
        status.change(|status| status.id = Some(id));
    }

    fn configure(&self, id: JobId, max_wait_seconds: f64, group: BudgetGroup) {
        let Some(job) = self.queue.borrow().get(id).cloned() else { return };
        self.queue.borrow_mut().set_aside(id, group.id);
        job.max_wait_seconds.set(max_wait_seconds);
        job.group.replace(group);
    }

    /// False if it had ended already. Runs user code.
    fn end(&self, id: JobId, completed: bool) -> bool {
        let Some(job) = self.queue.borrow_mut().remove(id) else { return false };
        job.status.change(|status| status.id = None);
        emit(job.object.instance_id(), name!(c"finished"), &[completed.to_variant()]);
        true
    }

    fn kind_of(&self, work: &Callable) -> Rc<JobKind> {
        let script = job::script_of(work);
        let key = (script.as_ref().map(Gd::instance_id), work.method_name().unwrap_or_default());
        let mut kinds = self.kinds.borrow_mut();
        if kinds.len() >= MOST_KINDS {
            kinds.clear();
        }
        kinds.entry(key).or_insert_with_key(|(_, method)| Rc::new(JobKind::new(script, method))).clone()
    }
}
