//! Drawing one node's 3D projectiles through the RenderingServer, as one MultiMesh in world space.

use glam::Vec3;
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::{Material, RenderingServer};
use godot::prelude::*;

use super::look::{Look, ProjectileDrawing, Rows};
use super::tinting::Tinting;
use crate::features::projectiles::set::{Projectile, Store};
use crate::space::{Spatial, world_3d};

pub(super) struct MeshDrawing {
    rows: Option<Rows>,
    instance: Rid,
    material: Option<Gd<Material>>,
    /// Only once one has a colour or a frame.
    tinting: Option<Tinting>,
    /// How far the mesh reaches from its origin.
    reach: f32,
}

/// With -Z along the heading, whose length is 1.
#[inline]
pub(super) fn axes_along(heading: Vec3) -> [Vec3; 3] {
    let back = -heading;
    let right = Vec3::new(back.z, 0.0, -back.x).normalize_or(Vec3::X);
    [right, back.cross(right), back]
}

impl MeshDrawing {
    pub fn new() -> Self {
        let instance = RenderingServer::singleton().instance_create();
        Self { rows: None, instance, material: None, tinting: None, reach: 0.0 }
    }
}

impl ProjectileDrawing for MeshDrawing {
    fn set_look(&mut self, node: Spatial, look: Look, is_decorated: bool) {
        let Look::Mesh { mut mesh, mut material } = look else { return };
        let mut server = RenderingServer::singleton();
        if self.rows.is_none() || self.tinting.is_some() != is_decorated {
            let rows = Rows::new(TransformFormat::TRANSFORM_3D, is_decorated);
            server.instance_set_base(self.instance, rows.multimesh.get_rid());
            if let Some(world) = world_3d(node) {
                server.instance_set_scenario(self.instance, world.get_scenario());
            }
            self.rows = Some(rows);
            self.tinting = is_decorated.then(Tinting::default);
        }
        if let Some(tinting) = &mut self.tinting {
            (mesh, material) = tinting.look_for(mesh, material);
        }
        if let Some(Rows { multimesh, .. }) = &mut self.rows
            && multimesh.get_mesh().as_ref() != Some(&mesh)
        {
            multimesh.set_mesh(&mesh);
        }
        if self.material != material {
            let rid = material.as_ref().map_or(Rid::Invalid, |it| it.get_rid());
            server.instance_geometry_set_material_override(self.instance, rid);
            self.material = material;
        }
        let own = mesh.get_aabb();
        self.reach = own.position.abs().coord_max(own.end().abs()).length();
    }

    fn show(&mut self, store: &mut Store, share: f32) {
        let Some(rows) = &mut self.rows else { return };
        let transform_of = |projectile: &Projectile, at: Vec3, size: f32| {
            let [x, y, z] = axes_along(projectile.flight.heading()).map(|axis| axis * size);
            [x.x, y.x, z.x, at.x, x.y, y.y, z.y, at.y, x.z, y.z, z.z, at.z]
        };
        if self.tinting.is_none() {
            rows.fill(store, share, self.reach, transform_of);
            return;
        }
        rows.fill(store, share, self.reach, |projectile, at, size| {
            let mut row = [0.0; 20];
            row[..12].copy_from_slice(&transform_of(projectile, at, size));
            row[12..16].copy_from_slice(&projectile.details.color);
            row[16] = projectile.details.frame.map_or(0.0, f32::from);
            row
        });
    }
}

impl Drop for MeshDrawing {
    fn drop(&mut self) {
        RenderingServer::singleton().free_rid(self.instance);
    }
}
