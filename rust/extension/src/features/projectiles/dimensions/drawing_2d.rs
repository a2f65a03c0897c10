//! Drawing one node's 2D projectiles through the RenderingServer, as one MultiMesh, so that newer ones are on top.

use godot::classes::multi_mesh::TransformFormat;
use godot::classes::{CanvasItem, RenderingServer};
use godot::prelude::*;

use super::look::{Look, ProjectileDrawing, Rows, Sprite};
use crate::engine::cast;
use crate::features::projectiles::set::{Projectile, Store};
use crate::space::{CanvasItemRid, METRE_2D, Spatial, SpriteMaterial, ToEngine, quad, sheet_of};

pub(super) struct SpriteDrawing {
    item: CanvasItemRid,
    sheet: Option<Sheet>,
    /// Picks each one's frame. A single picture is drawn with the node's own material.
    material: Option<SpriteMaterial>,
}

struct Sheet {
    sprite: Sprite,
    /// Of the texture that is really drawn from. An AtlasTexture's may change.
    part: (Rid, Rect2),
    rows: Rows,
    is_decorated: bool,
    /// Of one frame, in UV coordinates.
    cell: Vector2,
    /// No sprite extends further than this from its position, in metres.
    reach: f32,
}

impl SpriteDrawing {
    pub fn new() -> Self {
        Self { item: CanvasItemRid::new(), sheet: None, material: None }
    }

    fn make_sheet(&mut self, node: Spatial, sprite: Sprite, is_decorated: bool) {
        let mut server = RenderingServer::singleton();
        let (texture, region) = sheet_of(&sprite.texture);
        let (size, whole) = (region.size / sprite.frames.to_vector2(), texture.get_size());
        let mut rows = Rows::new(TransformFormat::TRANSFORM_2D, is_decorated);
        rows.multimesh.set_mesh(&quad(size, Rect2::new(region.position / whole, size / whole)));
        self.material = (sprite.frames != Vector2i::ONE).then(SpriteMaterial::default);
        self.item.put_under(node);
        server.canvas_item_clear(self.item.0);
        // Under the node's children, as a sprite's own picture is.
        server.canvas_item_set_draw_index(self.item.0, i32::from(i16::MIN));
        server.canvas_item_set_use_parent_material(self.item.0, self.material.is_none());
        server.canvas_item_set_material(self.item.0, self.material.as_ref().map_or(Rid::Invalid, SpriteMaterial::rid));
        server.canvas_item_add_multimesh_ex(self.item.0, rows.multimesh.get_rid()).texture(texture.get_rid()).done();
        let (part, reach) = ((texture.get_rid(), region), size.length() / METRE_2D);
        self.sheet = Some(Sheet { sprite, part, rows, is_decorated, cell: size / whole, reach });
    }
}

impl ProjectileDrawing for SpriteDrawing {
    fn set_look(&mut self, node: Spatial, look: Look, is_decorated: bool) {
        self.item.follow(node);
        let Look::Sprite(sprite) = look else { return };
        let is_decorated = is_decorated || sprite.frames != Vector2i::ONE;
        let (texture, region) = sheet_of(&sprite.texture);
        let is_current = |it: &Sheet| {
            it.sprite == sprite && it.part == (texture.get_rid(), region) && it.is_decorated == is_decorated
        };
        if !self.sheet.as_ref().is_some_and(is_current) {
            self.make_sheet(node, sprite, is_decorated);
        }
        let Some(item) = node.node().and_then(|node| cast::<CanvasItem>(&node)) else { return };
        RenderingServer::singleton().canvas_item_set_self_modulate(self.item.0, item.get_self_modulate());
        if let Some(material) = &mut self.material {
            material.follow(item, Vector2i::ONE);
        }
    }

    fn show(&mut self, store: &mut Store, share: f32) {
        let Some(Sheet { sprite, rows, is_decorated, cell, reach, .. }) = &mut self.sheet else { return };
        let transform_of = |projectile: &Projectile, at: glam::Vec3, size: f32| {
            let (way, at) = (projectile.flight.heading() * size, at.to_2d());
            [way.x, -way.z, 0.0, at.x, way.z, way.x, 0.0, at.y]
        };
        let (columns, count) = (sprite.frames.x as u32, (sprite.frames.x * sprite.frames.y) as u32);
        let corners: Vec<_> =
            (0..count).map(|frame| Vector2::new((frame % columns) as f32, (frame / columns) as f32) * *cell).collect();
        let bounds = if *is_decorated {
            rows.fill(store, share, *reach, |projectile, at, size| {
                let played = || (projectile.flight.age * sprite.frames_per_second) as u32;
                let corner = corners[(projectile.details.frame.map_or_else(played, u32::from) % count) as usize];
                let ([a, b, c, d, e, f, g, h], color) = (transform_of(projectile, at, size), projectile.details.color);
                [a, b, c, d, e, f, g, h, color[0], color[1], color[2], color[3], corner.x, corner.y, 0.0, 0.0]
            })
        } else {
            rows.fill(store, share, *reach, transform_of)
        };
        if let Some(bounds) = bounds {
            let area = Rect2::new(bounds.min.to_2d(), bounds.size().to_2d());
            RenderingServer::singleton().canvas_item_set_custom_rect_ex(self.item.0, true).rect(area).done();
        }
    }
}
