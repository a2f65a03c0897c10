//! Projectiles in 2D, straight in the renderer.

use glam::Vec3;
use godot::classes::{MultiMesh, RenderingServer};
use godot::prelude::*;
use spawn_budget_core::Bounds;

use super::look::{Look, ProjectileDrawing, Sprite};
use crate::space::{CanvasItemRid, Spatial, ToEngine, fit_buffer, quad, sheet_of};

const FLOATS_PER_TRANSFORM: usize = 8;

/// One MultiMesh for each frame of the sheet, so that any material works.
pub(super) struct Sprites {
    item: CanvasItemRid,
    sprite: Option<Sprite>,
    frames: Vec<Frame>,
    reach: f32,
}

struct Frame {
    copies: Gd<MultiMesh>,
    transforms: Vec<[f32; FLOATS_PER_TRANSFORM]>,
    buffer: PackedFloat32Array,
}

impl Sprites {
    pub fn new() -> Self {
        Self { item: CanvasItemRid::new(), sprite: None, frames: Vec::new(), reach: 0.0 }
    }
}

impl ProjectileDrawing for Sprites {
    fn set_look(&mut self, node: Spatial, look: Look) {
        self.item.follow(node);
        let Look::Sprite(sprite) = look else { return };
        if self.sprite.as_ref() == Some(&sprite) {
            return;
        }
        let (mut server, (sheet, region)) = (RenderingServer::singleton(), sheet_of(&sprite.texture));
        let (size, whole) = (region.size / sprite.frames.to_vector2(), sheet.get_size());
        self.item.put_under(node);
        server.canvas_item_clear(self.item.0);
        let frame = |index: i32| {
            let corner =
                region.position + Vector2i::new(index % sprite.frames.x, index / sprite.frames.x).to_vector2() * size;
            let mut copies = MultiMesh::new_gd();
            copies.set_mesh(&quad(size, Rect2::new(corner / whole, size / whole)));
            server.canvas_item_add_multimesh_ex(self.item.0, copies.get_rid()).texture(sheet.get_rid()).done();
            Frame { copies, transforms: Vec::new(), buffer: PackedFloat32Array::new() }
        };
        self.frames = (0..sprite.frames.x * sprite.frames.y).map(frame).collect();
        (self.reach, self.sprite) = (size.length(), Some(sprite));
    }

    fn show(&mut self, flying: &mut dyn ExactSizeIterator<Item = (Vec3, Vec3, f32)>) {
        let Some(Sprite { frames_per_second, .. }) = self.sprite else { return };
        let (mut bounds, count) = (Bounds::EMPTY, self.frames.len());
        for (position, velocity, age) in flying {
            let (way, at) = (velocity.normalize_or(Vec3::X), position.to_2d());
            let frame = if count > 1 { (age * frames_per_second) as usize % count } else { 0 };
            self.frames[frame].transforms.push([way.x, -way.z, 0.0, at.x, way.z, way.x, 0.0, at.y]);
            bounds = bounds.with(Bounds::between(position, position));
        }
        for Frame { copies, transforms, buffer } in &mut self.frames {
            fit_buffer(copies, buffer, transforms.len(), FLOATS_PER_TRANSFORM);
            if !transforms.is_empty() {
                buffer.as_mut_slice()[..transforms.len() * FLOATS_PER_TRANSFORM]
                    .copy_from_slice(transforms.as_flattened());
                // Given any bounds, the renderer does not work them out. It culls by the item's rectangle.
                copies.set_custom_aabb(Aabb::new(Vector3::ZERO, Vector3::ONE));
                copies.set_buffer(buffer);
            }
            copies.set_visible_instance_count(transforms.len() as i32);
            transforms.clear();
        }
        if bounds != Bounds::EMPTY {
            let area = Rect2::new(bounds.min.to_2d(), bounds.size().to_2d()).grow(self.reach);
            RenderingServer::singleton().canvas_item_set_custom_rect_ex(self.item.0, true).rect(area).done();
        }
    }
}
