//! The renderer keeps a node's instance uniforms after their material has gone, for the next one that has their names.

use godot::classes::{BaseMaterial3D, CanvasItem, GeometryInstance3D, RenderingServer};
use godot::prelude::*;

use crate::engine::{cast, is_any, name, names_in, object_from};
use crate::scenes::handlers::handler::NodeHandler;

pub struct InstanceUniforms;

impl NodeHandler for InstanceUniforms {
    fn covers(&self, node: &Gd<Node>) -> bool {
        is_any(node, &["GeometryInstance3D", "CanvasItem"])
    }

    fn acts(&self) -> bool {
        false
    }

    /// They can be listed only while the material is still there. The authored material's are restored as properties.
    fn will_restore(&self, node: &Gd<Node>, value: &Variant, is_restored: &dyn Fn(&StringName) -> bool) {
        if !may_bring_uniforms(value) {
            return;
        }
        let server = RenderingServer::singleton();
        let uniforms = match (cast::<GeometryInstance3D>(node), cast::<CanvasItem>(node)) {
            (Some(geometry), _) => server.instance_geometry_get_shader_parameter_list(geometry.get_instance()),
            (_, Some(item)) => server.canvas_item_get_instance_shader_parameter_list(item.get_canvas_item()),
            _ => return,
        };
        for uniform in names_in(&uniforms) {
            if !is_restored(&StringName::from(&format!("instance_shader_parameters/{uniform}"))) {
                node.clone().call(name!(c"set_instance_shader_parameter"), &[uniform.to_variant(), Variant::nil()]);
            }
        }
    }
}

/// Asking the renderer can mean waiting for its thread, so the common standard material is spared that.
fn may_bring_uniforms(value: &Variant) -> bool {
    let is_standard = || object_from::<BaseMaterial3D>(value).is_some_and(|it| it.get_next_pass().is_none());
    let can_hold_a_shader =
        |resource: Gd<Resource>| ["Material", "Mesh", "MultiMesh"].iter().any(|class| resource.is_class(*class));
    object_from(value).is_some_and(can_hold_a_shader) && !is_standard()
}
