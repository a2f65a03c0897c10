//! The hidden node that holds a parent's instances, and where the engine calls back to about parents.

use godot::classes::CanvasItem;
use godot::classes::notify::{CanvasItemNotification, Node3DNotification};
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::classes::{Running, SpawnBudgetCallbackReceiver};
use crate::engine::cast;
use crate::lives::SpawnParent;
use crate::space::RootKind;
use crate::spawning::Parents;

#[paired]
/// Holds the instances under one parent.
#[derive(GodotClass)]
#[class(init, internal, base = Node3D)]
struct SpawnBudgetContainer {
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
            && let Some(parent) = self.parent.take()
            && let Some(parents) = Parents::current()
        {
            let container = self.base_mut();
            parents.close_if_held_by(parent, container.instance_id());
            parents.lives.pool.detach_unwanted(&container.clone().upcast());
        }
    }
}

#[godot_api(secondary)]
impl SpawnBudgetCallbackReceiver {
    #[func(gd_self)]
    fn parent_exiting(_this: Gd<Self>, parent: InstanceId) {
        if let Some(parents) = Parents::current() {
            parents.close(parent);
        }
    }
}

pub fn new_container(for_parent: &SpawnParent) -> Gd<Node> {
    let parent = Some(for_parent.id());
    if for_parent.kind == RootKind::TwoD {
        Gd::from_init_fn(|base| SpawnBudgetContainer2D { parent, base }).upcast()
    } else {
        Gd::from_init_fn(|base| SpawnBudgetContainer { parent, base }).upcast()
    }
}

/// Makes a 2D container's children sort and take their material as the parent's own children do.
pub fn match_container(parent: &SpawnParent) {
    if parent.kind != RootKind::TwoD {
        return;
    }
    let Some(mut container) = parent.container.get().get().as_ref().and_then(cast::<CanvasItem>) else { return };
    let Some(node) = parent.node() else { return };
    let sorts = cast::<CanvasItem>(&node).is_some_and(|node| node.is_y_sort_enabled());
    if container.is_y_sort_enabled() != sorts || !container.get_use_parent_material() {
        container.set_y_sort_enabled(sorts);
        container.set_use_parent_material(true);
        container.set_visibility_layer(u32::MAX);
    }
}
