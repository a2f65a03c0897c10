//! Drawing one node's 3D projectiles through the RenderingServer, as one MultiMesh in world space.

use glam::Vec3;
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::{Material, MultiMesh, RenderingServer};
use godot::prelude::*;
use spawn_budget_core::Bounds;

use super::look::{DrawnProjectile, Look, ProjectileDrawing};
use crate::space::{Spatial, ToEngine, fit_buffer, world_3d};

const FLOATS_PER_TRANSFORM: usize = 12;

pub(super) struct MeshDrawing {
    multimesh: Gd<MultiMesh>,
    instance: Rid,
    buffer: PackedFloat32Array,
    material: Option<Gd<Material>>,
    /// How far the mesh reaches from its origin.
    reach: f32,
}

/// With -Z along the way of flight.
#[inline]
pub(super) fn axes_along(velocity: Vec3) -> [Vec3; 3] {
    let back = -velocity.normalize_or(Vec3::NEG_Z);
    let right = Vec3::new(back.z, 0.0, -back.x).normalize_or(Vec3::X);
    [right, back.cross(right), back]
}

impl MeshDrawing {
    pub fn new() -> Self {
        let mut multimesh = MultiMesh::new_gd();
        multimesh.set_transform_format(TransformFormat::TRANSFORM_3D);
        let mut server = RenderingServer::singleton();
        let instance = server.instance_create();
        server.instance_set_base(instance, multimesh.get_rid());
        Self { multimesh, instance, buffer: PackedFloat32Array::new(), material: None, reach: 0.0 }
    }
}

impl ProjectileDrawing for MeshDrawing {
    fn set_look(&mut self, node: Spatial, look: Look) {
        let Look::Mesh { mesh, material } = look else { return };
        let mut server = RenderingServer::singleton();
        // The buffer is empty only before the first `show`.
        if self.buffer.is_empty()
            && let Some(world) = world_3d(node)
        {
            server.instance_set_scenario(self.instance, world.get_scenario());
        }
        if self.multimesh.get_mesh().as_ref() != Some(&mesh) {
            self.multimesh.set_mesh(&mesh);
        }
        if self.material != material {
            let rid = material.as_ref().map_or(Rid::Invalid, |it| it.get_rid());
            server.instance_geometry_set_material_override(self.instance, rid);
            self.material = material;
        }
        let own = mesh.get_aabb();
        self.reach = own.position.abs().coord_max(own.end().abs()).length();
    }

    fn show(&mut self, flying: &mut dyn ExactSizeIterator<Item = DrawnProjectile>) {
        let count = flying.len();
        fit_buffer(&mut self.multimesh, &mut self.buffer, count, FLOATS_PER_TRANSFORM);
        if count > 0 {
            let mut bounds = Bounds::EMPTY;
            let slots = self.buffer.as_mut_slice().chunks_exact_mut(FLOATS_PER_TRANSFORM);
            for (slot, DrawnProjectile { position: at, velocity, .. }) in slots.zip(flying) {
                let [x, y, z] = axes_along(velocity);
                slot.copy_from_slice(&[x.x, y.x, z.x, at.x, x.y, y.y, z.y, at.y, x.z, y.z, z.z, at.z]);
                bounds = bounds.with(Bounds::between(at, at));
            }
            // Given the bounds, the renderer need not work them out from every copy.
            let bounds = bounds.grown(self.reach);
            self.multimesh.set_custom_aabb(Aabb::new(bounds.min.to_3d(), bounds.size().to_3d()));
            self.multimesh.set_buffer(&self.buffer);
        }
        self.multimesh.set_visible_instance_count(count as i32);
    }
}

impl Drop for MeshDrawing {
    fn drop(&mut self) {
        RenderingServer::singleton().free_rid(self.instance);
    }
}
