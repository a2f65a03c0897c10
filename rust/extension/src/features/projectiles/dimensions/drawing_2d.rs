//! Drawing one node's 2D projectiles through the RenderingServer.

use glam::Vec3;
use godot::classes::{MultiMesh, RenderingServer};
use godot::prelude::*;
use spawn_budget_core::Bounds;

use super::look::{DrawnProjectile, Look, ProjectileDrawing, Sprite};
use crate::space::{CanvasItemRid, Spatial, ToEngine, fit_buffer, quad, sheet_of};

const FLOATS_PER_TRANSFORM: usize = 8;

/// One MultiMesh for each frame of the sheet, so that any material works.
pub(super) struct SpriteDrawing {
    item: CanvasItemRid,
    sprite: Option<Sprite>,
    frames: Vec<Frame>,
    /// No sprite extends further than this from its position, in pixels.
    reach: f32,
}

struct Frame {
    multimesh: Gd<MultiMesh>,
    transforms: Vec<[f32; FLOATS_PER_TRANSFORM]>,
    buffer: PackedFloat32Array,
}

impl SpriteDrawing {
    pub fn new() -> Self {
        Self { item: CanvasItemRid::new(), sprite: None, frames: Vec::new(), reach: 0.0 }
    }
}

impl ProjectileDrawing for SpriteDrawing {
    fn set_look(&mut self, node: Spatial, look: Look) {
        self.item.follow(node);
        let Look::Sprite(sprite) = look else { return };
        if self.sprite.as_ref() == Some(&sprite) {
            return;
        }
        let mut server = RenderingServer::singleton();
        let (sheet, region) = sheet_of(&sprite.texture);
        let size = region.size / sprite.frames.to_vector2();
        let whole = sheet.get_size();
        self.item.put_under(node);
        server.canvas_item_clear(self.item.0);
        let mut frames = Vec::new();
        for index in 0..sprite.frames.x * sprite.frames.y {
            let cell = Vector2i::new(index % sprite.frames.x, index / sprite.frames.x);
            let corner = region.position + cell.to_vector2() * size;
            let mut multimesh = MultiMesh::new_gd();
            multimesh.set_mesh(&quad(size, Rect2::new(corner / whole, size / whole)));
            server.canvas_item_add_multimesh_ex(self.item.0, multimesh.get_rid()).texture(sheet.get_rid()).done();
            frames.push(Frame { multimesh, transforms: Vec::new(), buffer: PackedFloat32Array::new() });
        }
        self.frames = frames;
        self.reach = size.length();
        self.sprite = Some(sprite);
    }

    fn show(&mut self, flying: &mut dyn ExactSizeIterator<Item = DrawnProjectile>) {
        let Some(Sprite { frames_per_second, .. }) = self.sprite else { return };
        let count = self.frames.len();
        let mut bounds = Bounds::EMPTY;
        for DrawnProjectile { position, velocity, age } in flying {
            let way = velocity.normalize_or(Vec3::X);
            let at = position.to_2d();
            let frame = if count > 1 { (age * frames_per_second) as usize % count } else { 0 };
            self.frames[frame].transforms.push([way.x, -way.z, 0.0, at.x, way.z, way.x, 0.0, at.y]);
            bounds = bounds.with(Bounds::between(position, position));
        }
        for Frame { multimesh, transforms, buffer } in &mut self.frames {
            fit_buffer(multimesh, buffer, transforms.len(), FLOATS_PER_TRANSFORM);
            if !transforms.is_empty() {
                buffer.as_mut_slice()[..transforms.len() * FLOATS_PER_TRANSFORM]
                    .copy_from_slice(transforms.as_flattened());
                // Given any bounds, the renderer does not work them out. It culls by the item's rectangle.
                multimesh.set_custom_aabb(Aabb::new(Vector3::ZERO, Vector3::ONE));
                multimesh.set_buffer(buffer);
            }
            multimesh.set_visible_instance_count(transforms.len() as i32);
            transforms.clear();
        }
        if bounds != Bounds::EMPTY {
            let area = Rect2::new(bounds.min.to_2d(), bounds.size().to_2d()).grow(self.reach);
            RenderingServer::singleton().canvas_item_set_custom_rect_ex(self.item.0, true).rect(area).done();
        }
    }
}
