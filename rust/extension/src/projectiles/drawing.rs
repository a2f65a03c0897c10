//! All of one node's projectiles as one MultiMesh, straight in the renderer and in world space.

use glam::Vec3;
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::{Engine, Material, Mesh, MultiMesh, RenderingServer};
use godot::prelude::*;
use spawn_budget_core::projectiles::{Bounds, Projectile};

use super::set::{Extra, ProjectileSet};
use crate::engine::ToEngine;
use crate::runtime::Runtime;

const FLOATS_PER_TRANSFORM: usize = 12;

pub(super) struct Drawing {
    copies: Gd<MultiMesh>,
    instance: Rid,
    buffer: PackedFloat32Array,
    material: Option<Gd<Material>>,
}

impl ProjectileSet {
    pub fn draw(&self, runtime: &Runtime) {
        let Some(node) = self.node.get().get().filter(|node| node.bind().setup().is_some()) else { return };
        let share =
            if self.is_moving.get() { Engine::singleton().get_physics_interpolation_fraction() as f32 } else { 1.0 };
        let (scene, mesh, material) = {
            let node = node.bind();
            (node.visual_scene.clone(), node.mesh.clone(), node.material.clone())
        };
        let scenario = node
            .get_world_3d()
            .filter(|_| scene.is_none() && node.is_visible_in_tree())
            .map(|world| world.get_scenario());
        match mesh.zip(scenario) {
            Some((mesh, scenario)) => {
                let store = self.store.borrow();
                self.drawing.borrow_mut().get_or_insert_with(Drawing::new).show(
                    &mesh,
                    material,
                    scenario,
                    store.flying.values_as_slice(),
                    share,
                );
            }
            None => drop(self.drawing.take()),
        }
        self.visuals.follow(runtime, self, &node, scene, share);
    }
}

/// The columns of a transform `share` of the way through the last tick, with -Z along the way of flight.
#[inline]
pub(super) fn pose(projectile: &Projectile<Extra>, share: f32) -> [Vec3; 4] {
    let back = -projectile.velocity.normalize_or(Vec3::NEG_Z);
    let right = Vec3::new(back.z, 0.0, -back.x).normalize_or(Vec3::X);
    [right, back.cross(right), back, projectile.previous.lerp(projectile.position, share)]
}

impl Drawing {
    fn new() -> Self {
        let mut copies = MultiMesh::new_gd();
        copies.set_transform_format(TransformFormat::TRANSFORM_3D);
        let mut server = RenderingServer::singleton();
        let instance = server.instance_create();
        server.instance_set_base(instance, copies.get_rid());
        Self { copies, instance, buffer: PackedFloat32Array::new(), material: None }
    }

    fn show(
        &mut self,
        mesh: &Gd<Mesh>,
        material: Option<Gd<Material>>,
        scenario: Rid,
        projectiles: &[Projectile<Extra>],
        share: f32,
    ) {
        if projectiles.is_empty() && self.copies.get_visible_instance_count() == 0 {
            return;
        }
        let mut server = RenderingServer::singleton();
        if self.buffer.is_empty() {
            server.instance_set_scenario(self.instance, scenario);
        }
        if self.copies.get_mesh().as_ref() != Some(mesh) {
            self.copies.set_mesh(mesh);
        }
        if self.material != material {
            server.instance_geometry_set_material_override(
                self.instance,
                material.as_ref().map_or(Rid::Invalid, |it| it.get_rid()),
            );
            self.material = material;
        }
        // The whole buffer is sent each frame, so it follows the count, not the capacity.
        let slots = self.buffer.len() / FLOATS_PER_TRANSFORM;
        if projectiles.len() > slots || slots > 4 * projectiles.len().max(64) || slots == 0 {
            let slots = projectiles.len() + projectiles.len() / 4 + 64;
            self.copies.set_visible_instance_count(0);
            self.copies.set_instance_count(slots as i32);
            self.buffer.resize(slots * FLOATS_PER_TRANSFORM);
        }
        let mut bounds = Bounds::EMPTY;
        for (slot, projectile) in self.buffer.as_mut_slice().chunks_exact_mut(FLOATS_PER_TRANSFORM).zip(projectiles) {
            let [x, y, z, at] = pose(projectile, share);
            slot.copy_from_slice(&[x.x, y.x, z.x, at.x, x.y, y.y, z.y, at.y, x.z, y.z, z.z, at.z]);
            bounds = bounds.with(Bounds::between(at, at));
        }
        if !projectiles.is_empty() {
            // Given the bounds, the renderer need not work them out from every copy.
            let own = mesh.get_aabb();
            let bounds = bounds.grown(own.position.abs().coord_max(own.end().abs()).length());
            self.copies.set_custom_aabb(Aabb::new(bounds.min.to_engine(), bounds.size().to_engine()));
            self.copies.set_buffer(&self.buffer);
        }
        self.copies.set_visible_instance_count(projectiles.len() as i32);
    }
}

impl Drop for Drawing {
    fn drop(&mut self) {
        RenderingServer::singleton().free_rid(self.instance);
    }
}
