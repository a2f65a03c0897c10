use std::rc::Rc;

use godot::prelude::*;

use super::{Instance, PoolSettings, Scene};
use crate::engine::StateCell;

/// The parked instances of one scene under one parent.
pub struct FreeList {
    pub holder: InstanceId,
    pub scene: Rc<Scene>,
    pub list: StateCell<spawn_budget_core::pool::FreeList<Rc<Instance>>>,
}

impl FreeList {
    pub fn parked(&self) -> usize {
        self.list.borrow().parked()
    }

    pub fn members(&self) -> usize {
        self.list.borrow().members
    }

    pub fn limit(&self, settings: PoolSettings) -> usize {
        self.list.borrow().limit(self.configured_limit(settings))
    }

    /// `None` for a scene that is not pooled.
    pub fn configured_limit(&self, settings: PoolSettings) -> Option<usize> {
        let own = self.scene.template.get().and_then(|template| template.options.max_parked);
        (settings.enabled && !self.scene.is_unpoolable()).then(|| own.unwrap_or(settings.max_parked_per_scene))
    }

    /// The list of a scene that is not pooled never has members, and stays to tell why.
    pub(super) fn is_unused(&self) -> bool {
        let tells_why = self.scene.is_unpoolable() && self.scene.is_held_by_the_game() && self.holder.lookup_validity();
        self.members() == 0 && !tells_why
    }
}
