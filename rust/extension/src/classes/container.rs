use godot::classes::notify::Node3DNotification;
use godot::prelude::*;

use super::service::Service;

/// Holds the instances under one parent.
#[derive(GodotClass)]
#[class(init, internal, base = Node3D)]
pub(super) struct SpawnBudgetContainer {
    /// Unset in a copy that the game made with `duplicate()`.
    pub parent: Option<InstanceId>,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for SpawnBudgetContainer {
    /// A freed container loses its children one by one, which would read as the game killing each.
    fn on_notification(&mut self, what: Node3DNotification) {
        if what == Node3DNotification::PREDELETE
            && let Some((service, parent)) = Service::current().zip(self.parent.take())
        {
            let container = self.base_mut();
            service.spawner.close_parent_if_held_by(parent, container.instance_id());
            service.pool.detach_unwanted(&container.clone().upcast());
        }
    }
}
