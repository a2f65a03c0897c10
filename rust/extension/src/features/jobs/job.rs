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
pub struct Status {
    /// While it is pending.
    pub id: Option<JobId>,
    pub progress: f64,
}

/// Beside the job's object, which any thread may hold.
#[derive(Clone, Default)]
pub struct SharedStatus(Arc<Mutex<Status>>);

impl SharedStatus {
    pub fn get(&self) -> Status {
        self.0.lock().map(|status| *status).unwrap_or_default()
    }

    pub(super) fn change(&self, change: impl FnOnce(&mut Status)) {
        self.0.lock().ok().map(|mut status| change(&mut status)).unwrap_or_default();
    }
}

pub(super) struct Kind {
    pub account: Rc<Account>,
    meter: CostMeter,
}

impl Kind {
    pub fn new(script: Option<Gd<Script>>, method: &StringName) -> Self {
        let file = script.map(|script| script.get_path()).filter(|path| !path.is_empty());
        let label = format!("Job {method}{}", file.map(|file| format!(" in {file}")).unwrap_or_default());
        Self { account: Account::new(label), meter: CostMeter::default() }
    }
}

/// The object of a lambda that does not use `self` is its script.
pub(super) fn script_of(work: &Callable) -> Option<Gd<Script>> {
    let object = Gd::<Object>::try_from_instance_id(work.object_id()?).ok()?;
    object.try_cast().map_or_else(|object| object.get_script(), Some)
}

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
    pub object: Gd<RefCounted>,
    pub status: SharedStatus,
    pub kind: Rc<Kind>,
    pub group: StateCell<BudgetGroup>,
    pub max_wait_seconds: Cell<f64>,
    pub was_overdue: Cell<bool>,
    work: Callable,
    items: Option<AnyArray>,
    owner: Option<NodeInLife>,
    bound: Vec<InstanceId>,
    queued_at: f64,
    calls: Cell<usize>,
    has_failed: Cell<bool>,
    meter: CostMeter,
}

impl Job {
    pub fn new(
        spawner: &Spawner,
        kind: Rc<Kind>,
        object: Gd<RefCounted>,
        status: SharedStatus,
        work: Callable,
        items: Option<AnyArray>,
    ) -> Self {
        let node = work.object_id().and_then(|id| Gd::<Node>::try_from_instance_id(id).ok());
        let (owner, queued_at) =
            (node.map(|node| NodeInLife::new(&node, Some(&spawner.lives))), spawner.pool.now.get());
        let bound = work.get_bound_arguments().iter_shared().filter_map(|it| it.object_id_unchecked()).collect();
        let (group, max_wait_seconds, was_overdue, calls, has_failed, meter) = Default::default();
        Self {
            object,
            status,
            kind,
            group,
            max_wait_seconds,
            was_overdue,
            work,
            items,
            owner,
            bound,
            queued_at,
            calls,
            has_failed,
            meter,
        }
    }

    pub fn deadline(&self) -> Option<f64> {
        Some(self.max_wait_seconds.get()).filter(|seconds| *seconds > 0.0).map(|seconds| self.queued_at + seconds)
    }

    pub fn predict(&self) -> f64 {
        Some(self.meter.predict()).filter(|cost| cost.is_finite()).unwrap_or_else(|| self.kind.meter.predict())
    }

    pub fn record(&self, since: Stopwatch) {
        [&self.meter, &self.kind.meter].iter().for_each(|meter| meter.record(since));
    }

    /// Makes its next call, if it may.
    pub fn take_turn(&self, spawner: &Spawner) -> Turn {
        let owner = self
            .owner
            .as_ref()
            .map(|owner| owner.get(&spawner.lives).filter(|node| spawner.lives.is_present(node.instance_id())));
        // The engine would call a native method with a freed object, and crash.
        let has_lost_an_argument = || self.bound.iter().any(|object| !spawner.lives.is_present(*object));
        if self.status.get().id.is_none()
            || !self.work.is_valid()
            || matches!(owner, Some(None))
            || has_lost_an_argument()
        {
            return Turn::Lost;
        }
        let is_held = match owner.flatten().as_ref().and_then(in_tree) {
            Some(node) => !node.can_process() && (spawner.settling.is_held_by_a_pause() || !is_paused()),
            None => spawner.settling.is_held_by_a_pause(),
        };
        if is_held {
            return Turn::Paused;
        }
        let (index, count) = (self.calls.replace(self.calls.get() + 1), self.items.as_ref().map_or(1, AnyArray::len));
        match self.items.as_ref().map(|items| items.get(index)) {
            None => self.call(&[]),
            Some(Some(item)) if item.object_id_unchecked().is_none_or(|id| spawner.lives.is_present(id)) => {
                self.call(&[item])
            }
            Some(_) => {}
        }
        self.status.change(|status| status.progress = (self.calls.get() as f64 / count as f64).min(1.0));
        if self.calls.get() < count { Turn::GoesOn } else { Turn::Done { completed: !self.has_failed.get() } }
    }

    fn call(&self, arguments: &[Variant]) {
        if direct::try_call(&self.work, arguments).is_none() && !self.has_failed.replace(true) {
            let label = self.kind.account.label.borrow().clone();
            let fix = if arguments.is_empty() {
                "no parameter, or bind its values"
            } else {
                "one parameter that fits every item"
            };
            messages::error(format!("{label} cannot be called with its arguments. Give it {fix}."));
        }
    }
}
