//! The hidden node that holds a parent's instances.

use godot::classes::{CanvasItem, ClassDb, Script};
use godot::prelude::*;

use crate::engine::{cast, name, object_from};
use crate::lives::SpawnParent;
use crate::space::RootKind;

/// A class of ours could do this too, but would pay a system call for each child that comes or goes.
const SCRIPT: &str = "extends Node
signal freeing
func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		freeing.emit()
";

pub struct ContainerMaker {
    script: Option<Gd<Script>>,
}

impl Default for ContainerMaker {
    fn default() -> Self {
        let mut script = object_from::<Script>(&ClassDb::singleton().instantiate("GDScript"));
        if let Some(script) = &mut script {
            script.set("source_code", &SCRIPT.to_variant());
            script.call("reload", &[]);
        }
        Self { script }
    }
}

impl ContainerMaker {
    /// `on_freeing` is called with its id, before it loses its children. One by one, that would read as the game
    /// killing each.
    pub fn make(&self, kind: RootKind, on_freeing: &Callable) -> Option<Gd<Node>> {
        let script = self.script.as_ref()?;
        let mut container = object_from::<Node>(&ClassDb::singleton().instantiate(kind.root_class()))?;
        container.set_name("SpawnBudgetInstances");
        container.set_script(script);
        let on_freeing = on_freeing.bind(vslice![container.instance_id()]);
        container.connect(name!(c"freeing"), &on_freeing);
        Some(container)
    }
}

/// Makes a 2D container's children sort and take their material as the parent's own children do.
pub fn match_container(parent: &SpawnParent) {
    let Some(mut container) = parent.container.get().get().as_ref().and_then(cast::<CanvasItem>) else { return };
    let Some(node) = parent.node() else { return };
    let sorts = cast::<CanvasItem>(&node).is_some_and(|node| node.is_y_sort_enabled());
    if container.is_y_sort_enabled() != sorts || !container.get_use_parent_material() {
        container.set_y_sort_enabled(sorts);
        container.set_use_parent_material(true);
        container.set_visibility_layer(u32::MAX);
    }
}
