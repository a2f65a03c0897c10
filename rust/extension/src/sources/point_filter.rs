//! A source's `point_filter`: the game's own say on each point.

use std::cell::Cell;

use godot::prelude::*;
use spawn_budget_core::sources::Blocker;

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
        let (verdict, is_news) = match self.ask(at, errors) {
            Some(true) => {
                self.refusals.set(None);
                return Ok(());
            }
            Some(false) => {
                self.refusals.update(|count| count.map(|count| count.saturating_add(1)));
                (Blocker::Filtered, self.refusals.get() == Some(REFUSALS_UNTIL_A_WARNING))
            }
            None => (Blocker::FilterFailed, !self.has_failed.replace(true)),
        };
        if is_news && let Some(node) = source.node() {
            messages::warn(format!("{} spawns nothing. {verdict}", messages::describe(&node)));
        }
        Err(verdict)
    }

    /// `None` where the call fails, or gives no bool.
    fn ask(&self, at: Pose, errors: &ScriptErrors) -> Option<bool> {
        // The engine would call a native method with a freed object, and crash.
        let bound = self.callable.get_bound_arguments();
        if !bound.iter_shared().filter_map(|it| it.object_id_unchecked()).all(InstanceId::lookup_validity) {
            return None;
        }
        let errors_before = errors.count();
        let answer = direct::try_call(&self.callable, &[at.origin_to_variant()])?.try_to::<bool>().ok()?;
        // A function that returns a bool gives false when a script error aborts it.
        (answer || errors.count() == errors_before).then_some(answer)
    }
}
