use godot::classes::notify::{CanvasItemNotification, Node3DNotification};
use godot::prelude::*;
use spawn_budget_paired::paired;

use super::service::Service;

#[paired]
/// Holds the instances under one parent.
#[derive(GodotClass)]
#[class(init, internal, base = Node3D)]
pub(super) struct SpawnBudgetContainer {
    /// Unset in a copy that the game made with `duplicate()`.
    parent: Option<InstanceId>,
    base: Base<Node3D>,
}

#[paired]
#[godot_api]
impl INode3D for SpawnBudgetContainer {
    /// A freed container loses its children one by one, which would read as the game killing each.
    fn on_notification(&mut self, what: by_dimension!(Node3DNotification, CanvasItemNotification)) {
        if what == by_dimension!(Node3DNotification::PREDELETE, CanvasItemNotification::PREDELETE)
            && let Some((service, parent)) = Service::current().zip(self.parent.take())
        {
            let container = self.base_mut();
            service.spawner.close_parent_if_held_by(parent, container.instance_id());
            service.pool.detach_unwanted(&container.clone().upcast());
        }
    }
}

#[paired]
impl SpawnBudgetContainer {
    pub fn under(parent: InstanceId) -> Gd<Node> {
        Gd::from_init_fn(|base| Self { parent: Some(parent), base }).upcast()
    }
}
