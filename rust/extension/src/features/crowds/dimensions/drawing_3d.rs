//! A 3D crowd as one MultiMesh of those in view.

use glam::Vec2;
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::rendering_server::ShadowCastingSetting;
use godot::classes::{AnimationPlayer, AnimationTree, MultiMesh, RenderingServer};
use godot::prelude::*;
use spawn_budget_core::crowds::{Clip, Clips, Crowd, Figure, Moment, Threads};
use spawn_budget_core::{WorldViewers, find_animation};

use crate::engine::cast;
use crate::features::crowds::look::{CrowdDrawing, CrowdLook, CrowdMesh};
use crate::space::{Spatial, ToEngine, fit_buffer, world_3d};

/// A transform, a colour and custom data.
const FLOATS: usize = 20;
/// The members are culled one by one, so the renderer is told that they may be anywhere.
pub(super) const ANYWHERE: f32 = 1e6;
/// Those just out of view are drawn too, for their shadows.
const SHADOW_LENGTHS: f32 = 3.0;
/// For a shader of the game's own, whose animations each take a second.
const ONE_SECOND: Clip = Clip { first: 0.0, frames: 0.0, seconds: 1.0 };

pub(super) struct Figures {
    copies: Gd<MultiMesh>,
    instance: Rid,
    buffer: PackedFloat32Array,
    visible: Vec<u32>,
    look: Option<CrowdMesh>,
    reach: f32,
}

/// With a colour and custom data for each copy.
pub(super) fn new_copies(format: TransformFormat) -> Gd<MultiMesh> {
    let mut copies = MultiMesh::new_gd();
    copies.set_transform_format(format);
    copies.set_use_colors(true);
    copies.set_use_custom_data(true);
    copies.set_custom_aabb(Aabb::new(Vector3::splat(-ANYWHERE), Vector3::splat(2.0 * ANYWHERE)));
    copies
}

#[inline]
pub(super) fn color_of(figure: &Figure) -> [f32; 4] {
    figure.color.map(|channel| f32::from(channel) * (1.0 / 255.0))
}

impl Figures {
    pub fn new() -> Self {
        let (copies, mut server) = (new_copies(TransformFormat::TRANSFORM_3D), RenderingServer::singleton());
        let instance = server.instance_create();
        server.instance_set_base(instance, copies.get_rid());
        Self { copies, instance, buffer: PackedFloat32Array::new(), visible: Vec::new(), look: None, reach: 0.0 }
    }
}

impl CrowdDrawing for Figures {
    fn set_look(&mut self, node: Spatial, look: CrowdLook) -> Clips {
        let CrowdLook::Mesh(look) = look else { return Clips::default() };
        let has_a_shader = look.material.iter().any(|it| it.is_class("ShaderMaterial"));
        let clips = look.clips.unwrap_or([has_a_shader.then_some(ONE_SECOND); 4]);
        if self.look.as_ref() != Some(&look) {
            let (mut server, bounds) = (RenderingServer::singleton(), look.mesh.get_aabb());
            let bounds = look.mesh.get("custom_aabb").try_to::<Aabb>().unwrap_or(bounds).merge(bounds);
            let shadows = if look.casts_shadow { ShadowCastingSetting::ON } else { ShadowCastingSetting::OFF };
            self.copies.set_mesh(&look.mesh);
            server.instance_set_scenario(self.instance, world_3d(node).map_or(Rid::Invalid, |it| it.get_scenario()));
            let material = look.material.as_ref().map_or(Rid::Invalid, |it| it.get_rid());
            server.instance_geometry_set_material_override(self.instance, material);
            server.instance_geometry_set_cast_shadows_setting(self.instance, shadows);
            self.reach = bounds.position.abs().coord_max(bounds.end().abs()).length();
            self.reach *= if look.casts_shadow { SHADOW_LENGTHS } else { 1.0 };
            self.look = Some(look);
        }
        clips
    }

    fn show(&mut self, crowd: &Crowd, viewers: Option<&WorldViewers>, moment: &Moment, threads: &Threads) -> usize {
        let Some((is_baked, front)) = self.look.as_ref().map(|it| (it.clips.is_some(), it.front())) else { return 0 };
        match viewers {
            Some(viewers) => crowd.list_visible(viewers, self.reach, &mut self.visible),
            None => self.visible.clear(),
        }
        fit_buffer(&mut self.copies, &mut self.buffer, self.visible.len(), FLOATS);
        if !self.visible.is_empty() {
            crowd.draw::<FLOATS>((&mut self.visible, self.buffer.as_mut_slice()), moment, threads, |figure| {
                let (at, Vec2 { x, y: z }, flash) = (figure.position, figure.facing * front, figure.flash);
                // The Compatibility renderer keeps these as half floats, so the frame and its fraction go apart.
                let frame = figure.frame as i32 as f32;
                let [first, second] = if is_baked {
                    [frame, figure.frame - frame]
                } else {
                    [figure.action as i32 as f32, figure.progress]
                };
                let (glow, [r, g, b, a]) = (if is_baked { 0.0 } else { 2.0 * flash }, color_of(&figure));
                [
                    z,
                    0.0,
                    x,
                    at.x,
                    0.0,
                    1.0,
                    0.0,
                    at.y,
                    -x,
                    0.0,
                    z,
                    at.z,
                    r + glow,
                    g + glow,
                    b + glow,
                    a,
                    first,
                    second,
                    0.0,
                    flash,
                ]
            });
            self.copies.set_buffer(&self.buffer);
        }
        self.copies.set_visible_instance_count(self.visible.len() as i32);
        self.visible.len()
    }
}

impl Drop for Figures {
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

pub(super) fn transform_of(figure: &Figure, look: Option<&CrowdLook>) -> Transform3D {
    let back = figure.facing * front_of(look);
    Transform3D::new(Basis::from_axis_angle(Vector3::UP, back.x.atan2(back.y)), figure.position.to_3d())
}

pub(super) fn is_called(animation: &StringName, own: &impl ToString) -> bool {
    find_animation(&animation.to_string(), &[own.to_string()]).is_some()
}

/// It is spawned after the frame's animations have run, and would be drawn once in its rest pose.
pub(super) fn match_mixer(node: &Gd<Node>, figure: &Figure, animation: &StringName) {
    if let Some(mut player) = cast::<AnimationPlayer>(node).filter(|it| it.is_active() && it.is_playing()) {
        let share = if is_called(animation, &player.get("current_animation")) { figure.progress } else { 0.0 };
        let seconds = player.get_current_animation_length() * f64::from(share);
        player.seek_ex(seconds).update(true).update_only(true).done();
    } else if let Some(mut tree) = cast::<AnimationTree>(node).filter(|it| it.is_active() && it.is_inside_tree()) {
        tree.advance(0.0);
    }
}
