use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;

use crate::engine::StateCell;
use crate::scenes::PoolSettings;
use crate::scenes::instance::Instance;
use crate::scenes::scene::Scene;

/// The parked instances of one scene under one parent.
pub struct FreeList {
    pub holder: InstanceId,
    pub scene: Rc<Scene>,
    /// Whether the pool's queue of those with a surplus has it.
    pub awaits_trimming: Cell<bool>,
    pub list: StateCell<spawn_budget_core::scenes::FreeList<Rc<Instance>>>,
}

impl FreeList {
    /// The game's node that the instances are under, directly or in a container.
    pub fn parent(&self) -> Option<Gd<Node>> {
        let holder = Gd::<Node>::try_from_instance_id(self.holder).ok()?;
        if self.scene.dimension().is_some() { holder.get_parent() } else { Some(holder) }
    }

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
