//! A source's `point_filter`: the game's own say on each point.

use std::cell::Cell;

use godot::prelude::*;
use spawn_budget_core::spawner::Blocker;

use crate::engine::{ScriptErrors, direct, messages};
use crate::space::{Pose, Spatial};

/// After this many refusals and no other answer, the game is told.
const REFUSALS_UNTIL_A_WARNING: u32 = 64;

pub struct PointFilter {
    pub callable: Callable,
    has_failed: Cell<bool>,
    /// `None` once it has taken a point.
    refusals: Cell<Option<u32>>,
}

impl PointFilter {
    pub fn new(callable: Callable) -> Self {
        Self { callable, has_failed: Cell::new(false), refusals: Cell::new(Some(0)) }
    }

    /// Runs user code.
    pub(super) fn check(&self, source: Spatial, at: Pose, errors: &ScriptErrors) -> Result<(), Blocker> {
        if self.has_failed.get() {
            return Err(Blocker::FilterFailed);
        }
        // The engine would call a native method with a freed object, and crash.
        let bound = self.callable.get_bound_arguments();
        let is_whole = bound.iter_shared().filter_map(|it| it.object_id_unchecked()).all(InstanceId::lookup_validity);
        let errors_before = errors.count();
        let answer = is_whole.then(|| direct::try_call(&self.callable, &[at.origin_to_variant()])).flatten();
        let (verdict, is_news) = match answer
            .and_then(|answer| answer.try_to::<bool>().ok())
            .filter(|answer| *answer || errors.count() == errors_before)
        {
            Some(true) => (Ok(()), (self.refusals.set(None), false).1),
            Some(false) => {
                self.refusals.update(|count| count.map(|count| count.saturating_add(1)));
                (Err(Blocker::Filtered), self.refusals.get() == Some(REFUSALS_UNTIL_A_WARNING))
            }
            None => (Err(Blocker::FilterFailed), !self.has_failed.replace(true)),
        };
        if let Some((node, blocker)) = is_news.then(|| source.node().zip(verdict.err())).flatten() {
            messages::warn(format!("{} spawns nothing. {blocker}", messages::describe(&node)));
        }
        verdict
    }
}
