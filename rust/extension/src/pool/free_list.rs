use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;

use super::{Instance, PoolSettings, Scene};
use crate::engine::StateCell;

/// The parked instances of one scene under one parent.
pub struct FreeList {
    pub holder: InstanceId,
    pub scene: Rc<Scene>,
    /// Whether the pool's queue of those with a surplus has it.
    pub(super) awaits_trimming: Cell<bool>,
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
}
