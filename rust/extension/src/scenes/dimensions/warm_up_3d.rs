//! Drawing a scene where nobody sees it.
//!
//! A shader is compiled for the lights, fog and shadows that it meets, so this is done in the game's own world: on a
//! render layer beyond the 20 that cameras show, and into a tiny viewport that has no node.

use godot::classes::geometry_instance_3d::VisibilityRangeFadeMode;
use godot::classes::node::ProcessMode;
use godot::classes::rendering_server::{ViewportMsaa, ViewportUpdateMode};
use godot::classes::{
    CpuParticles3D, GeometryInstance3D, GpuParticles3D, Light3D, OmniLight3D, RenderingServer, VisualInstance3D,
};
use godot::prelude::*;

use super::WarmUp;
use crate::engine::{Valid, direct, is_any};

const HIDDEN_LAYER: u32 = 1 << 31;
/// Particles are first drawn in the frame after they start. This many frames have lights, and as many have none.
pub const FRAMES: u32 = 3;
const DISTANCE: f32 = 2.0;

pub struct HiddenView {
    holder: Gd<Node3D>,
    lights: Vec<Gd<Node3D>>,
    viewport: Rid,
    camera: Rid,
    frames: u32,
}

impl HiddenView {
    pub fn of(nodes: &[Gd<Node>], parent: &Gd<Node>) -> Option<Self> {
        let window = parent.get_viewport()?;
        let world = window.find_world_3d()?;
        let game_camera = window.get_camera_3d();
        let at = game_camera.as_ref().map_or(Transform3D::IDENTITY, |it| it.get_camera_transform());
        let mut holder = Node3D::new_alloc();
        holder.set_process_mode(ProcessMode::ALWAYS);
        holder.set_transform(at.translated_local(Vector3::FORWARD * DISTANCE));
        let mut nodes: Vec<_> = nodes.iter().filter_map(direct::alive).collect();
        nodes.push(OmniLight3D::new_alloc().upcast());
        let mut lights = Vec::new();
        for part in take_parts(&nodes, &holder.clone().upcast(), is_needed) {
            let Ok(mut part) = part.try_cast::<Node3D>() else { continue };
            show_on_the_hidden_layer(&mut part);
            if part.is_class("Light3D") {
                lights.push(part);
            }
        }

        let mut server = RenderingServer::singleton();
        let viewport = server.viewport_create();
        let camera = server.camera_create();
        server.camera_set_perspective(camera, 90.0, 0.05, 4.0 * DISTANCE);
        server.camera_set_transform(camera, at);
        server.camera_set_cull_mask(camera, u32::MAX);
        if let Some(environment) = game_camera.and_then(|it| it.get_environment()) {
            server.camera_set_environment(camera, environment.get_rid());
        }
        server.viewport_set_size(viewport, 16, 16);
        server.viewport_set_msaa_3d(viewport, ViewportMsaa::from_ord(window.get_msaa_3d().ord()));
        server.viewport_set_positional_shadow_atlas_size(viewport, window.get_positional_shadow_atlas_size().min(256));
        for quadrant in 0..4 {
            server.viewport_set_positional_shadow_atlas_quadrant_subdivision(viewport, quadrant, 4);
        }
        server.viewport_set_scenario(viewport, world.get_scenario());
        server.viewport_attach_camera(viewport, camera);
        server.viewport_set_update_mode(viewport, ViewportUpdateMode::ALWAYS);
        server.viewport_set_active(viewport, true);
        parent.clone().add_child(&holder);
        Some(Self { holder, lights, viewport, camera, frames: 0 })
    }
}

fn is_needed(node: &Gd<Node>) -> bool {
    is_any(node, &["GeometryInstance3D", "Skeleton3D", "OmniLight3D", "SpotLight3D"])
}

/// Moves the nodes that are needed to `holder`, with no scripts, and frees the others.
pub fn take_parts(nodes: &[Gd<Node>], holder: &Gd<Node>, is_needed: fn(&Gd<Node>) -> bool) -> Vec<Gd<Node>> {
    let mut rest = Node::new_alloc();
    for mut node in nodes.iter().skip(1).filter_map(direct::alive) {
        node.set_owner(Gd::null_arg());
    }
    // The root gets a parent too, because it may be one of the parts.
    if let Some(root) = nodes.first().and_then(direct::alive) {
        rest.add_child(&root);
    }
    let mut parts = Vec::new();
    for mut node in nodes.iter().filter_map(direct::alive).filter(is_needed) {
        take_part(&mut node, holder, &mut rest);
        parts.push(node);
    }
    rest.queue_free();
    parts
}

/// Parents come first, and a mesh stays under its skeleton. Other children go to `rest`.
fn take_part(node: &mut Gd<Node>, holder: &Gd<Node>, rest: &mut Gd<Node>) {
    node.set_script(Gd::null_arg());
    node.set_block_signals(true);
    node.set_process_mode(ProcessMode::INHERIT);
    for group in node.get_groups().iter_shared() {
        node.remove_from_group(&group);
    }
    let is_skeleton = node.is_class("Skeleton3D");
    for child in node.get_children().iter_shared().filter(|child| !(is_skeleton && is_needed(child))) {
        node.remove_child(&child);
        rest.add_child(&child);
    }
    if !holder.is_ancestor_of(&*node) {
        if let Some(mut parent) = node.get_parent() {
            parent.remove_child(&*node);
        }
        holder.clone().add_child(&*node);
    }
}

fn show_on_the_hidden_layer(node: &mut Gd<Node3D>) {
    node.set_as_top_level(false);
    node.set_transform(Transform3D::IDENTITY);
    node.show();
    node.set("use_collision", &false.to_variant());
    if let Ok(mut visual) = node.clone().try_cast::<VisualInstance3D>() {
        visual.set_layer_mask(HIDDEN_LAYER);
    }
    if let Ok(mut light) = node.clone().try_cast::<Light3D>() {
        light.set_cull_mask(u32::MAX);
    }
    if let Ok(mut geometry) = node.clone().try_cast::<GeometryInstance3D>() {
        geometry.set_extra_cull_margin(4.0 * DISTANCE);
        geometry.set_ignore_occlusion_culling(true);
        geometry.set_visibility_range_begin(0.0);
        geometry.set_visibility_range_end(0.0);
        geometry.set_visibility_range_fade_mode(VisibilityRangeFadeMode::DISABLED);
    }
    if node.is_dynamic_class_of::<GpuParticles3D>() || node.is_dynamic_class_of::<CpuParticles3D>() {
        node.set("emitting", &true.to_variant());
    }
}

impl WarmUp for HiddenView {
    fn goes_on(&mut self) -> bool {
        self.frames += 1;
        if self.frames == FRAMES {
            for mut light in self.lights.iter().filter_map(Valid::valid) {
                light.hide();
            }
        }
        self.frames < 2 * FRAMES
    }
}

impl Drop for HiddenView {
    fn drop(&mut self) {
        let mut server = RenderingServer::singleton();
        server.free_rid(self.viewport);
        server.free_rid(self.camera);
        if let Some(mut holder) = self.holder.valid() {
            holder.queue_free();
        }
    }
}
