//! All of one node's projectiles as one MultiMesh, straight in the renderer and in world space.

use glam::Vec3;
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::{Material, MultiMesh, RenderingServer};
use godot::prelude::*;
use spawn_budget_core::Bounds;

use super::look::{Look, ProjectileDrawing};
use crate::space::{Spatial, ToEngine, fit_buffer, world_3d};

const FLOATS_PER_TRANSFORM: usize = 12;

pub(super) struct Copies {
    copies: Gd<MultiMesh>,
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

impl Copies {
    pub fn new() -> Self {
        let mut copies = MultiMesh::new_gd();
        copies.set_transform_format(TransformFormat::TRANSFORM_3D);
        let mut server = RenderingServer::singleton();
        let instance = server.instance_create();
        server.instance_set_base(instance, copies.get_rid());
        Self { copies, instance, buffer: PackedFloat32Array::new(), material: None, reach: 0.0 }
    }
}

impl ProjectileDrawing for Copies {
    fn set_look(&mut self, node: Spatial, look: Look) {
        let Look::Mesh { mesh, material } = look else { return };
        let mut server = RenderingServer::singleton();
        if let Some(world) = self.buffer.is_empty().then(|| world_3d(node)).flatten() {
            server.instance_set_scenario(self.instance, world.get_scenario());
        }
        if self.copies.get_mesh().as_ref() != Some(&mesh) {
            self.copies.set_mesh(&mesh);
        }
        if self.material != material {
            let rid = material.as_ref().map_or(Rid::Invalid, |it| it.get_rid());
            server.instance_geometry_set_material_override(self.instance, rid);
            self.material = material;
        }
        let own = mesh.get_aabb();
        self.reach = own.position.abs().coord_max(own.end().abs()).length();
    }

    fn show(&mut self, flying: &mut dyn ExactSizeIterator<Item = (Vec3, Vec3, f32)>) {
        let count = flying.len();
        fit_buffer(&mut self.copies, &mut self.buffer, count, FLOATS_PER_TRANSFORM);
        if count > 0 {
            let mut bounds = Bounds::EMPTY;
            for (slot, (at, velocity, _)) in
                self.buffer.as_mut_slice().chunks_exact_mut(FLOATS_PER_TRANSFORM).zip(flying)
            {
                let [x, y, z] = axes_along(velocity);
                slot.copy_from_slice(&[x.x, y.x, z.x, at.x, x.y, y.y, z.y, at.y, x.z, y.z, z.z, at.z]);
                bounds = bounds.with(Bounds::between(at, at));
            }
            // Given the bounds, the renderer need not work them out from every copy.
            let bounds = bounds.grown(self.reach);
            self.copies.set_custom_aabb(Aabb::new(bounds.min.to_3d(), bounds.size().to_3d()));
            self.copies.set_buffer(&self.buffer);
        }
        self.copies.set_visible_instance_count(count as i32);
    }
}

impl Drop for Copies {
    fn drop(&mut self) {
        RenderingServer::singleton().free_rid(self.instance);
    }
}
