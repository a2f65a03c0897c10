//! SpawnBudgetJob: a script's handle on one job.

use godot::builtin::AnyArray;
use godot::prelude::*;

use crate::classes::{Running, setters};
use crate::features::jobs::Jobs;
use crate::features::jobs::job::SharedStatus;
use crate::lives::SpawnBudgetGroup;
use crate::spawner::Feature;

/// Work of the game's own that waits for room in the frame budget.
///
/// `SpawnBudget.queue_job` and `queue_for_each` return one. It ends with its callable's object, or with that object's
/// life, and it waits while that node cannot process.
///
/// ```gdscript
/// var job := SpawnBudget.queue_for_each(get_children(), func(child: Node) -> void: child.set_process(true))
/// job.max_wait_seconds = 2.0
/// var completed: bool = await job.finished
/// ```
#[derive(GodotClass)]
#[class(init, base = RefCounted)]
pub struct SpawnBudgetJob {
    /// This long after it was queued, in game time, all that is left of it is done whatever the budget. 0 is never.
    #[var(set)]
    max_wait_seconds: f64,
    /// The group whose share of the budget it uses.
    #[var(set)]
    budget_group: Option<Gd<SpawnBudgetGroup>>,
    status: SharedStatus,
    base: Base<RefCounted>,
}

setters!(SpawnBudgetJob {
    set_max_wait_seconds => max_wait_seconds: [f64],
    set_budget_group => budget_group: [Option<Gd<SpawnBudgetGroup>>],
}
    /// It has ended. This comes exactly once. `completed` is false if it was cancelled, lost its object or could not
    /// be called.
    #[signal]
    fn finished(completed: bool);
);

#[godot_api(secondary)]
impl SpawnBudgetJob {
    /// Ends it before its next call. Returns false when it was not pending.
    #[func(gd_self)]
    fn cancel(this: Gd<Self>) -> bool {
        let Some(id) = this.bind().status.get().id else { return false };
        Feature::<Jobs>::for_call("SpawnBudgetJob.cancel").is_some_and(|jobs| jobs.end(id, false))
    }

    /// Whether it has yet to finish.
    #[func]
    fn is_pending(&self) -> bool {
        self.status.get().id.is_some()
    }

    /// The share of its calls that have been made, from 0 to 1.
    #[func]
    fn get_progress(&self) -> f64 {
        self.status.get().progress
    }
}

impl SpawnBudgetJob {
    pub fn queue(jobs: &Feature<Jobs>, work: Callable, items: Option<AnyArray>) -> Gd<Self> {
        let status = SharedStatus::default();
        let job =
            Gd::from_init_fn(|base| Self { max_wait_seconds: 0.0, budget_group: None, status: status.clone(), base });
        jobs.add(&jobs.spawner, job.clone().upcast(), status, work, items);
        job
    }

    fn edited(&mut self) {
        let group = SpawnBudgetGroup::in_use(&self.budget_group);
        if let Some(id) = self.status.get().id
            && let Some(jobs) = Feature::<Jobs>::for_call("A SpawnBudgetJob's property")
        {
            jobs.configure(id, self.max_wait_seconds, group);
        }
    }
}
