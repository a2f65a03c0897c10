//! One job, and one call of it.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use godot::builtin::AnyArray;
use godot::classes::Script;
use godot::prelude::*;
use spawn_budget_core::jobs::JobId;

use crate::engine::{StateCell, Stopwatch, direct, in_tree, is_paused, messages};
use crate::lives::NodeInLife;
use crate::scheduler::{Account, BudgetGroup, CostMeter};
use crate::spawner::Spawner;

#[derive(Clone, Copy, Default)]
pub(super) struct Status {
    /// While it is pending.
    pub id: Option<JobId>,
    pub progress: f64,
}

/// Shared with the job's SpawnBudgetJob, which any thread may read.
#[derive(Clone, Default)]
pub(super) struct SharedStatus(Arc<Mutex<Status>>);

impl SharedStatus {
    pub fn get(&self) -> Status {
        self.0.lock().map(|status| *status).unwrap_or_default()
    }

    pub fn change(&self, change: impl FnOnce(&mut Status)) {
        if let Ok(mut status) = self.0.lock() {
            change(&mut status);
        }
    }
}

/// The jobs with the same method of the same script, which are expected to cost the same.
pub(super) struct JobKind {
    pub account: Rc<Account>,
    meter: CostMeter,
}

impl JobKind {
    pub fn new(script: Option<Gd<Script>>, method: &StringName) -> Self {
        let file = script.map(|script| script.get_path()).filter(|path| !path.is_empty());
        let label = match file {
            Some(file) => format!("Job {method} in {file}"),
            None => format!("Job {method}"),
        };
        Self { account: Account::new(label), meter: CostMeter::default() }
    }
}

/// The object of a lambda that does not use `self` is its script.
pub(super) fn script_of(work: &Callable) -> Option<Gd<Script>> {
    let object = Gd::<Object>::try_from_instance_id(work.object_id()?).ok()?;
    match object.try_cast::<Script>() {
        Ok(script) => Some(script),
        Err(object) => object.get_script(),
    }
}

/// What came of offering a job its next call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Turn {
    GoesOn,
    Paused,
    /// Its object has gone, or it was cancelled.
    Lost,
    Done {
        completed: bool,
    },
}

pub(super) struct Job {
    /// Its SpawnBudgetJob.
    pub object: Gd<RefCounted>,
    pub status: SharedStatus,
    pub kind: Rc<JobKind>,
    pub group: StateCell<BudgetGroup>,
    pub max_wait_seconds: Cell<f64>,
    pub was_overdue: Cell<bool>,
    work: Callable,
    items: Option<AnyArray>,
    /// The callable's object, if that is a node.
    owner: Option<NodeInLife>,
    /// The objects among the callable's bound arguments.
    bound_objects: Vec<InstanceId>,
    queued_at: f64,
    calls: Cell<usize>,
    has_failed: Cell<bool>,
    meter: CostMeter,
}

impl Job {
    pub fn new(
        spawner: &Spawner,
        kind: Rc<JobKind>,
        object: Gd<RefCounted>,
        status: SharedStatus,
        work: Callable,
        items: Option<AnyArray>,
    ) -> Self {
        let node = work.object_id().and_then(|id| Gd::<Node>::try_from_instance_id(id).ok());
        let owner = node.map(|node| NodeInLife::new(&node, Some(&spawner.lives)));
        let bound_objects =
            work.get_bound_arguments().iter_shared().filter_map(|it| it.object_id_unchecked()).collect();
        Self {
            object,
            status,
            kind,
            group: StateCell::default(),
            max_wait_seconds: Cell::default(),
            was_overdue: Cell::default(),
            work,
            items,
            owner,
            bound_objects,
            queued_at: spawner.pool.now.get(),
            calls: Cell::default(),
            has_failed: Cell::default(),
            meter: CostMeter::default(),
        }
    }

    pub fn deadline(&self) -> Option<f64> {
        let seconds = self.max_wait_seconds.get();
        (seconds > 0.0).then_some(self.queued_at + seconds)
    }

    /// Until it has been timed, it goes by the others of its kind.
    pub fn predict(&self) -> f64 {
        let own = self.meter.predict();
        if own.is_finite() { own } else { self.kind.meter.predict() }
    }

    pub fn record(&self, since: Stopwatch) {
        self.meter.record(since);
        self.kind.meter.record(since);
    }

    /// Makes its next call, if it may. Runs user code.
    pub fn take_turn(&self, spawner: &Spawner) -> Turn {
        let lives = &spawner.lives;
        let owner = self.owner.as_ref().and_then(|owner| owner.get(lives));
        let owner = owner.filter(|node| lives.is_present(node.instance_id()));
        let has_lost_its_owner = self.owner.is_some() && owner.is_none();
        if self.status.get().id.is_none() || !self.work.is_valid() || has_lost_its_owner {
            return Turn::Lost;
        }
        // The engine would call a native method with a freed object, and crash.
        if !self.bound_objects.iter().all(|object| lives.is_present(*object)) {
            return Turn::Lost;
        }
        if must_wait(spawner, owner.as_ref()) {
            return Turn::Paused;
        }
        let index = self.calls.get();
        self.calls.set(index + 1);
        let count = self.items.as_ref().map_or(1, AnyArray::len);
        match &self.items {
            None => self.call(&[]),
            Some(items) => {
                // An object that has been freed or parked meanwhile is skipped.
                if let Some(item) = items.get(index)
                    && item.object_id_unchecked().is_none_or(|id| lives.is_present(id))
                {
                    self.call(&[item]);
                }
            }
        }
        self.status.change(|status| status.progress = (self.calls.get() as f64 / count as f64).min(1.0));
        if self.calls.get() < count { Turn::GoesOn } else { Turn::Done { completed: !self.has_failed.get() } }
    }

    fn call(&self, arguments: &[Variant]) {
        let was_called = direct::try_call(&self.work, arguments).is_some();
        if was_called || self.has_failed.get() {
            return;
        }
        self.has_failed.set(true);
        let label = self.kind.account.label.borrow().clone();
        let fix = if arguments.is_empty() {
            "no parameter, or bind its values"
        } else {
            "one parameter that fits every item"
        };
        messages::error(format!("{label} cannot be called with its arguments. Give it {fix}."));
    }
}

/// A job waits while its node cannot process, and one without a node in the tree waits during a pause. `settle` lifts a
/// pause for both.
fn must_wait(spawner: &Spawner, owner: Option<&Gd<Node>>) -> bool {
    match owner.and_then(in_tree) {
        Some(node) => !node.can_process() && (spawner.settling.is_held_by_a_pause() || !is_paused()),
        None => spawner.settling.is_held_by_a_pause(),
    }
}
