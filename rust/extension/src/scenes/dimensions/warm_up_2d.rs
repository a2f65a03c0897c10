//! Drawing a 2D scene's parts into a tiny viewport with a world of its own.

use godot::classes::SubViewport;
use godot::classes::node::ProcessMode;
use godot::classes::sub_viewport::UpdateMode;
use godot::prelude::*;

use super::WarmUp;
use super::warm_up_3d::{FRAMES, take_parts};
use crate::engine::{Valid, is_any};

const DRAWN: [&str; 11] = [
    "Sprite2D",
    "AnimatedSprite2D",
    "Polygon2D",
    "Line2D",
    "MeshInstance2D",
    "MultiMeshInstance2D",
    "GPUParticles2D",
    "CPUParticles2D",
    "PointLight2D",
    "ColorRect",
    "TextureRect",
];

pub struct HiddenCanvas {
    viewport: Gd<SubViewport>,
    frames: u32,
}

impl HiddenCanvas {
    pub fn of(nodes: &[Gd<Node>], parent: &Gd<Node>) -> Self {
        let mut viewport = SubViewport::new_alloc();
        viewport.set_size(Vector2i::splat(16));
        viewport.set_update_mode(UpdateMode::ALWAYS);
        viewport.set_process_mode(ProcessMode::ALWAYS);
        viewport.set_disable_3d(true);
        for mut part in take_parts(nodes, &viewport.clone().upcast(), |node| is_any(node, &DRAWN)) {
            part.set("position", &Vector2::splat(8.0).to_variant());
            part.set("visible", &true.to_variant());
            part.set("emitting", &true.to_variant());
        }
        parent.clone().add_child(&viewport);
        Self { viewport, frames: 0 }
    }
}

impl WarmUp for HiddenCanvas {
    fn goes_on(&mut self) -> bool {
        self.frames += 1;
        self.frames <= FRAMES
    }
}

impl Drop for HiddenCanvas {
    fn drop(&mut self) {
        if let Some(mut viewport) = self.viewport.valid() {
            viewport.queue_free();
        }
    }
}
