//! Debug lines in a 3D world.

use godot::classes::base_material_3d::{Flags, ShadingMode, Transparency};
use godot::classes::rendering_server::{ArrayType, PrimitiveType, ShadowCastingSetting};
use godot::classes::{RenderingServer, StandardMaterial3D, World3D};
use godot::obj::IndexEnum;
use godot::prelude::*;

use super::{LineDrawing, Lines};
use crate::space::ToEngine;

pub(super) struct LineMesh {
    mesh: Rid,
    instance: Rid,
    material: Gd<StandardMaterial3D>,
}

impl LineMesh {
    pub fn new(world: &World3D) -> Self {
        let mut server = RenderingServer::singleton();
        let mesh = server.mesh_create();
        let instance = server.instance_create2(mesh, world.get_scenario());
        server.instance_geometry_set_cast_shadows_setting(instance, ShadowCastingSetting::OFF);
        Self { mesh, instance, material: material() }
    }
}

impl LineDrawing for LineMesh {
    fn show(&self, lines: &Lines) {
        let ends: PackedVector3Array = lines.iter().flat_map(|(ends, _)| ends.map(ToEngine::to_3d)).collect();
        let colors: PackedColorArray = lines.iter().flat_map(|(_, color)| [*color; 2]).collect();
        let mut arrays = VarArray::new();
        arrays.resize(ArrayType::ENUMERATOR_COUNT, &Variant::nil());
        arrays.set(ArrayType::VERTEX.to_index(), &ends.to_variant());
        arrays.set(ArrayType::COLOR.to_index(), &colors.to_variant());
        let mut server = RenderingServer::singleton();
        server.mesh_clear(self.mesh);
        server.mesh_add_surface_from_arrays(self.mesh, PrimitiveType::LINES, &arrays);
        server.mesh_surface_set_material(self.mesh, 0, self.material.get_rid());
    }
}

impl Drop for LineMesh {
    fn drop(&mut self) {
        let mut server = RenderingServer::singleton();
        server.free_rid(self.instance);
        server.free_rid(self.mesh);
    }
}

fn material() -> Gd<StandardMaterial3D> {
    let mut material = StandardMaterial3D::new_gd();
    material.set_shading_mode(ShadingMode::UNSHADED);
    material.set_transparency(Transparency::ALPHA);
    for flag in
        [Flags::ALBEDO_FROM_VERTEX_COLOR, Flags::SRGB_VERTEX_COLOR, Flags::DISABLE_DEPTH_TEST, Flags::DISABLE_FOG]
    {
        material.set_flag(flag, true);
    }
    material
}
