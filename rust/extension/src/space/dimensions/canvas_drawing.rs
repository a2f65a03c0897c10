//! Projectiles and debug lines in 2D, straight in the renderer.

use glam::Vec3;
use godot::classes::mesh::{ArrayType, PrimitiveType};
use godot::classes::rendering_server::CanvasItemTextureFilter;
use godot::classes::{ArrayMesh, AtlasTexture, CanvasItem, MultiMesh, RenderingServer, Texture2D};
use godot::obj::IndexEnum;
use godot::prelude::*;
use spawn_budget_core::projectiles::Bounds;

use super::projectile_drawing::fit_buffer;
use crate::engine::lineage;
use crate::space::convert::ToEngine;
use crate::space::dimension::{LineDrawing, Lines};
use crate::space::projectiles::{Look, ProjectileDrawing, Sprite};
use crate::space::spatial::Spatial;

const FLOATS_PER_TRANSFORM: usize = 8;

pub(super) struct CanvasItemRid(pub Rid);

impl CanvasItemRid {
    pub fn new() -> Self {
        Self(RenderingServer::singleton().canvas_item_create())
    }

    /// Draws it as a part of the node, but in world space.
    pub fn follow(&self, node: Spatial) -> Option<()> {
        let Spatial::TwoD(node) = node else { return None };
        let (mut server, node) = (RenderingServer::singleton(), node.get()?);
        let frame = Some(node.get_global_transform()).filter(|frame| frame.determinant() != 0.0)?;
        server.canvas_item_set_transform(self.0, frame.affine_inverse());
        server.canvas_item_set_light_mask(self.0, node.get_light_mask());
        server.canvas_item_set_default_texture_filter(self.0, texture_filter_of(node.clone().upcast()));
        Some(())
    }

    pub fn put_under(&self, node: Spatial) {
        if let Spatial::TwoD(node) = node
            && let Some(node) = node.get()
        {
            let mut server = RenderingServer::singleton();
            server.canvas_item_set_parent(self.0, node.get_canvas_item());
            server.canvas_item_set_use_parent_material(self.0, true);
            server.canvas_item_set_visibility_layer(self.0, u32::MAX);
        }
    }
}

impl Drop for CanvasItemRid {
    fn drop(&mut self) {
        RenderingServer::singleton().free_rid(self.0);
    }
}

/// The renderer inherits no filter: the nodes do that.
fn texture_filter_of(node: Gd<Node>) -> CanvasItemTextureFilter {
    let items = lineage(node).map_while(|it| it.try_cast::<CanvasItem>().ok());
    CanvasItemTextureFilter::from_ord(
        items.map(|it| it.get_texture_filter().ord()).find(|filter| *filter != 0).unwrap_or(0),
    )
}

/// The texture that is really drawn from, and the part of it that this one stands for, in pixels.
pub(super) fn sheet_of(texture: &Gd<Texture2D>) -> (Gd<Texture2D>, Rect2) {
    let atlas = texture.clone().try_cast::<AtlasTexture>().ok().and_then(|it| Some((it.get_atlas()?, it.get_region())));
    match atlas {
        Some((atlas, region)) => {
            let (sheet, outer) = sheet_of(&atlas);
            (
                sheet,
                Rect2::new(outer.position + region.position, if region.has_area() { region.size } else { outer.size }),
            )
        }
        None => (texture.clone(), Rect2::new(Vector2::ZERO, texture.get_size())),
    }
}

/// Centred, and showing that part of a texture, which is given in shares.
pub(super) fn quad(size: Vector2, part: Rect2) -> Gd<ArrayMesh> {
    let corners = [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)].map(|(x, y)| Vector2::new(x, y));
    let over = |area: Rect2| PackedVector2Array::from(corners.map(|it| area.position + it * area.size)).to_variant();
    let (mut arrays, mut mesh) = (VarArray::new(), ArrayMesh::new_gd());
    arrays.resize(ArrayType::ENUMERATOR_COUNT, &Variant::nil());
    arrays.set(ArrayType::VERTEX.to_index(), &over(Rect2::new(-size / 2.0, size)));
    arrays.set(ArrayType::TEX_UV.to_index(), &over(part));
    mesh.add_surface_from_arrays(PrimitiveType::TRIANGLE_STRIP, &arrays);
    mesh
}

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

pub(super) struct CanvasLines(CanvasItemRid);

impl CanvasLines {
    pub fn new(canvas: Rid) -> Self {
        let (mut server, item) = (RenderingServer::singleton(), CanvasItemRid::new());
        server.canvas_item_set_parent(item.0, canvas);
        server.canvas_item_set_z_index(item.0, RenderingServer::CANVAS_ITEM_Z_MAX);
        Self(item)
    }
}

impl LineDrawing for CanvasLines {
    fn show(&self, lines: &Lines) {
        let ends: PackedVector2Array = lines.iter().flat_map(|(ends, _)| ends.map(ToEngine::to_2d)).collect();
        let mut server = RenderingServer::singleton();
        server.canvas_item_clear(self.0.0);
        server.canvas_item_add_multiline(self.0.0, &ends, &lines.iter().map(|(_, color)| *color).collect());
    }
}
