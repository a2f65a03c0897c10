//! A 3D crowd, as one MultiMesh of those in view. Where its mesh has LODs, or the level more lamps than can light one
//! thing, it has one for each group of them.

use glam::{Vec2, Vec3};
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::rendering_server::ShadowCastingSetting;
use godot::classes::{ArrayMesh, RenderingServer};
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::crowds::{Appearance, Clip, Clips, Districts, DrawTime, Groups, ZONES, zone_of};

use super::baking::lods_of;
use super::batch::{Batch, EVERYWHERE, color_of};
use crate::features::crowds::look::{CrowdDrawing, CrowdLook, CrowdMesh, Reach, View};
use crate::features::crowds::state::CrowdState;
use crate::space::{Spatial, ToEngine, world_3d};

/// A transform, a colour and custom data.
const FLOATS: usize = 20;
/// Those just out of view are drawn too, for their shadows.
const SHADOW_LENGTHS: f32 = 3.0;
/// For a shader of the game's own, whose animations each take a second.
const ONE_SECOND: Clip = Clip { first: 0.0, frames: 0.0, seconds: 1.0 };
/// A member is drawn up to this far from where the last tick left it.
const LONGEST_STEP: f32 = 0.3;
/// A group that has had nobody in view for so many frames is freed.
const FRAMES_KEPT: u32 = 300;

#[derive(Default)]
pub(super) struct MeshDrawing {
    /// By the keys of their groups.
    parts: FxHashMap<u32, Part>,
    groups: Groups,
    look: Option<CrowdMesh>,
    scenario: Option<Rid>,
    gestures: Vec<Option<Clip>>,
    has_lods: bool,
    reach: f32,
    /// Of its mesh. A corpse sinks this far.
    height: f32,
    frames: u32,
}

struct Part {
    instance: Rid,
    batch: Batch<FLOATS>,
    bounds: Aabb,
    drawn_in: u32,
}

impl MeshDrawing {
    fn use_look(&mut self, look: CrowdMesh) {
        let bounds = look.mesh.get_aabb();
        let bounds = look.mesh.get("custom_aabb").try_to::<Aabb>().unwrap_or(bounds).merge(bounds);
        let has_lods = |mesh: Gd<ArrayMesh>| (0..mesh.get_surface_count()).any(|it| !lods_of(&mesh, it).is_empty());
        self.parts.clear();
        self.gestures.clear();
        self.reach = bounds.position.abs().coord_max(bounds.end().abs()).length();
        self.height = bounds.end().y.max(0.0);
        self.has_lods = look.mesh.clone().try_cast().is_ok_and(has_lods);
        self.look = Some(look);
    }
}

impl CrowdDrawing for MeshDrawing {
    fn set_look(&mut self, node: Spatial, look: CrowdLook, gestures: &[String]) -> (Clips, &[Option<Clip>]) {
        let CrowdLook::Mesh(look) = look else { return Default::default() };
        let has_a_shader = look.material.as_ref().is_some_and(|it| it.is_class("ShaderMaterial"));
        let clips = look.model.as_ref().map_or([has_a_shader.then_some(ONE_SECOND); 4], |(_, clips)| *clips);
        if self.look.as_ref() != Some(&look) {
            self.scenario = world_3d(node).map(|world| world.get_scenario());
            self.use_look(look.clone());
        }
        if let Some((model, _)) = &look.model {
            let new = gestures.iter().skip(self.gestures.len());
            self.gestures.extend(new.map(|name| model.bind().clip_named(name)));
        }
        (clips, &self.gestures)
    }

    fn reach(&self) -> Reach {
        let casts_shadow = self.look.as_ref().is_some_and(|look| look.casts_shadow);
        Reach { own: self.reach, with_shadow: self.reach * if casts_shadow { SHADOW_LENGTHS } else { 1.0 } }
    }

    fn show(&mut self, crowd: &CrowdState, time: &DrawTime, view: View) -> usize {
        let Some((look, scenario)) = self.look.as_ref().zip(self.scenario) else { return 0 };
        let camera = if self.has_lods { view.camera } else { None };
        let is_grouped = camera.is_some() || view.districts.is_some();
        if is_grouped {
            let zones = if camera.is_some() { ZONES } else { 1 };
            let key_of = |at| view.districts.map_or(0, |it| it.of(at)) * zones + camera.map_or(0, |it| zone_of(at, it));
            let key_count = view.districts.map_or(1, Districts::count) * zones;
            crowd.members(|members| members.group_by(key_count, key_of, &mut self.groups));
        } else {
            crowd.members(|members| members.keep_in_one_group(&mut self.groups));
        }
        self.frames = self.frames.wrapping_add(1);
        let (scale, fly_height) = crowd.members(|members| (members.largest_scale(), members.rules().fly_height));
        let (margin, fall) = (self.reach * scale + LONGEST_STEP, Vec3::Y * fly_height);
        let (front, is_baked, height) = (look.front(), look.model.is_some(), self.height);
        for group in self.groups.all.iter().filter(|group| !group.range.is_empty()) {
            let part = self.parts.entry(group.key).or_insert_with(|| Part::new(look, scenario));
            let around = group.bounds.grown(margin);
            let bounds = Aabb::new((around.min - fall).to_3d(), (around.size() + fall).to_3d());
            part.set_bounds(if is_grouped { bounds } else { EVERYWHERE });
            part.batch
                .draw(crowd, group.range.clone(), (time, view.threads), |it| row_of(&it, front, is_baked, height));
            part.drawn_in = self.frames;
        }
        for part in self.parts.values_mut().filter(|part| part.drawn_in != self.frames) {
            part.batch.empty();
        }
        self.parts.retain(|_, part| !part.batch.is_empty() || self.frames.wrapping_sub(part.drawn_in) < FRAMES_KEPT);
        crowd.members(|members| members.visible_count())
    }
}

impl Part {
    fn new(look: &CrowdMesh, scenario: Rid) -> Self {
        let mut server = RenderingServer::singleton();
        let mut batch = Batch::new(TransformFormat::TRANSFORM_3D);
        batch.multimesh.set_mesh(&look.mesh);
        let instance = server.instance_create();
        let material = look.material.as_ref().map_or(Rid::Invalid, |it| it.get_rid());
        let shadows = if look.casts_shadow { ShadowCastingSetting::ON } else { ShadowCastingSetting::OFF };
        server.instance_set_base(instance, batch.multimesh.get_rid());
        server.instance_set_scenario(instance, scenario);
        server.instance_geometry_set_material_override(instance, material);
        server.instance_geometry_set_cast_shadows_setting(instance, shadows);
        Self { instance, batch, bounds: EVERYWHERE, drawn_in: 0 }
    }

    fn set_bounds(&mut self, bounds: Aabb) {
        if std::mem::replace(&mut self.bounds, bounds) != bounds {
            self.batch.multimesh.set_custom_aabb(bounds);
        }
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        RenderingServer::singleton().free_rid(self.instance);
    }
}

#[inline]
fn row_of(appearance: &Appearance, front: f32, is_baked: bool, height: f32) -> [f32; FLOATS] {
    let Appearance { position: at, scale, fading, .. } = *appearance;
    let Vec2 { x, y: z } = appearance.facing * (front * scale);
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
        0.0, scale, 0.0, at.y - fading * fading * height * scale,
        -x, 0.0, z, at.z,
        r + glow, g + glow, b + glow, a,
        first, second, 0.0, appearance.flash,
    ];
    row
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
