//! A 3D crowd as one MultiMesh of those in view.

use glam::{Vec2, Vec3};
use godot::classes::RenderingServer;
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::rendering_server::ShadowCastingSetting;
use godot::prelude::*;
use spawn_budget_core::crowds::{Appearance, Clip, Clips, Crowd, DrawTime, Threads};

use super::batch::{Batch, color_of};
use crate::features::crowds::look::{CrowdDrawing, CrowdLook, CrowdMesh};
use crate::space::{Spatial, ToEngine, world_3d};

/// A transform, a colour and custom data.
const FLOATS: usize = 20;
/// Those just out of view are drawn too, for their shadows.
const SHADOW_LENGTHS: f32 = 3.0;
/// For a shader of the game's own, whose animations each take a second.
const ONE_SECOND: Clip = Clip { first: 0.0, frames: 0.0, seconds: 1.0 };

pub(super) struct MeshDrawing {
    batch: Batch<FLOATS>,
    instance: Rid,
    look: Option<CrowdMesh>,
    /// How far a member, or its shadow, extends from its position.
    reach: f32,
}

impl MeshDrawing {
    pub fn new() -> Self {
        let batch = Batch::new(TransformFormat::TRANSFORM_3D);
        let mut server = RenderingServer::singleton();
        let instance = server.instance_create();
        server.instance_set_base(instance, batch.multimesh.get_rid());
        Self { batch, instance, look: None, reach: 0.0 }
    }

    fn use_look(&mut self, node: Spatial, look: CrowdMesh) {
        let mut server = RenderingServer::singleton();
        let bounds = look.mesh.get_aabb();
        let bounds = look.mesh.get("custom_aabb").try_to::<Aabb>().unwrap_or(bounds).merge(bounds);
        let shadows = if look.casts_shadow { ShadowCastingSetting::ON } else { ShadowCastingSetting::OFF };
        self.batch.multimesh.set_mesh(&look.mesh);
        server.instance_set_scenario(self.instance, world_3d(node).map_or(Rid::Invalid, |it| it.get_scenario()));
        let material = look.material.as_ref().map_or(Rid::Invalid, |it| it.get_rid());
        server.instance_geometry_set_material_override(self.instance, material);
        server.instance_geometry_set_cast_shadows_setting(self.instance, shadows);
        self.reach = bounds.position.abs().coord_max(bounds.end().abs()).length();
        if look.casts_shadow {
            self.reach *= SHADOW_LENGTHS;
        }
        self.look = Some(look);
    }
}

impl CrowdDrawing for MeshDrawing {
    fn set_look(&mut self, node: Spatial, look: CrowdLook) -> Clips {
        let CrowdLook::Mesh(look) = look else { return Clips::default() };
        let has_a_shader = look.material.as_ref().is_some_and(|it| it.is_class("ShaderMaterial"));
        let clips = look.clips.unwrap_or([has_a_shader.then_some(ONE_SECOND); 4]);
        if self.look.as_ref() != Some(&look) {
            self.use_look(node, look);
        }
        clips
    }

    fn reach(&self) -> f32 {
        self.reach
    }

    fn show(&mut self, crowd: &mut Crowd, time: &DrawTime, threads: &Threads) -> usize {
        let Some(look) = &self.look else { return 0 };
        let is_baked = look.clips.is_some();
        let front = look.front();
        self.batch.draw(crowd, time, threads, |appearance| row_of(&appearance, front, is_baked))
    }
}

#[inline]
fn row_of(appearance: &Appearance, front: f32, is_baked: bool) -> [f32; FLOATS] {
    let at = appearance.position;
    let Vec2 { x, y: z } = appearance.facing * front;
    let [r, g, b, a] = color_of(appearance);
    // A baked model's shader draws the flash itself.
    let glow = if is_baked { 0.0 } else { 2.0 * appearance.flash };
    let [first, second] = if is_baked {
        // The Compatibility renderer keeps custom data as half floats, so the frame and its fraction go apart.
        let frame = appearance.frame as i32 as f32;
        [frame, appearance.frame - frame]
    } else {
        [appearance.action as i32 as f32, appearance.progress]
    };
    #[rustfmt::skip]
    let row = [
        z, 0.0, x, at.x,
        0.0, 1.0, 0.0, at.y,
        -x, 0.0, z, at.z,
        r + glow, g + glow, b + glow, a,
        first, second, 0.0, appearance.flash,
    ];
    row
}

impl Drop for MeshDrawing {
    fn drop(&mut self) {
        RenderingServer::singleton().free_rid(self.instance);
    }
}

impl CrowdMesh {
    fn front(&self) -> f32 {
        if self.is_reversed { 1.0 } else { -1.0 }
    }
}

/// The sign of Z that is the front.
pub(super) fn front_of(look: Option<&CrowdLook>) -> f32 {
    if let Some(CrowdLook::Mesh(mesh)) = look { mesh.front() } else { -1.0 }
}

pub(super) fn transform_of(position: Vec3, facing: Vec2, look: Option<&CrowdLook>) -> Transform3D {
    let back = facing.normalize_or(Vec2::X) * front_of(look);
    let basis = Basis::from_cols(Vector3::new(back.y, 0.0, -back.x), Vector3::UP, Vector3::new(back.x, 0.0, back.y));
    Transform3D::new(basis, position.to_3d())
}
