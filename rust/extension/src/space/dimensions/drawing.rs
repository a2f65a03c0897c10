//! Drawing many copies straight in the renderer, as crowds and projectiles do.

use godot::classes::mesh::{ArrayType, PrimitiveType};
use godot::classes::rendering_server::CanvasItemTextureFilter;
use godot::classes::{ArrayMesh, AtlasTexture, CanvasItem, MultiMesh, RenderingServer, Texture2D};
use godot::obj::IndexEnum;
use godot::prelude::*;

use crate::engine::{cast, lineage};
use crate::space::spatial::Spatial;

pub struct CanvasItemRid(pub Rid);

/// What an item needs of the node that it is drawn as a part of.
#[derive(Clone, Copy, PartialEq)]
pub struct Following {
    /// From world space.
    pub to_node: Transform2D,
    light_mask: i32,
    filter: CanvasItemTextureFilter,
}

impl Following {
    pub fn of(node: Spatial) -> Option<Self> {
        let Spatial::TwoD(node) = node else { return None };
        let node = node.get()?;
        let frame = Some(node.get_global_transform()).filter(|frame| frame.determinant() != 0.0)?;
        let (light_mask, filter) = (node.get_light_mask(), texture_filter_of(node.upcast()));
        Some(Self { to_node: frame.affine_inverse(), light_mask, filter })
    }
}

impl CanvasItemRid {
    pub fn new() -> Self {
        Self(RenderingServer::singleton().canvas_item_create())
    }

    /// Draws it as a part of the node, but in world space.
    pub fn follow(&self, node: Spatial) {
        if let Some(following) = Following::of(node) {
            self.take_over(following);
        }
    }

    pub fn take_over(&self, following: Following) {
        let mut server = RenderingServer::singleton();
        server.canvas_item_set_transform(self.0, following.to_node);
        server.canvas_item_set_light_mask(self.0, following.light_mask);
        server.canvas_item_set_default_texture_filter(self.0, following.filter);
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

/// An item that is made in the renderer does not inherit its parent's filter, so the nodes are asked for it.
fn texture_filter_of(node: Gd<Node>) -> CanvasItemTextureFilter {
    let items = lineage(node).map_while(|it| cast::<CanvasItem>(&it));
    let filter = items.map(|item| item.get_texture_filter().ord()).find(|filter| *filter != 0);
    CanvasItemTextureFilter::from_ord(filter.unwrap_or(0))
}

/// The texture that is really drawn from, and the part of it that this one stands for, in pixels.
pub fn sheet_of(texture: &Gd<Texture2D>) -> (Gd<Texture2D>, Rect2) {
    if let Ok(part) = texture.clone().try_cast::<AtlasTexture>()
        && let Some(atlas) = part.get_atlas()
    {
        let region = part.get_region();
        let (sheet, outer) = sheet_of(&atlas);
        let size = if region.has_area() { region.size } else { outer.size };
        return (sheet, Rect2::new(outer.position + region.position, size));
    }
    (texture.clone(), Rect2::new(Vector2::ZERO, texture.get_size()))
}

/// Centred, and showing that part of a texture, which is given in UV coordinates.
pub fn quad(size: Vector2, part: Rect2) -> Gd<ArrayMesh> {
    let corners = [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)].map(|(x, y)| Vector2::new(x, y));
    let over = |area: Rect2| PackedVector2Array::from(corners.map(|it| area.position + it * area.size)).to_variant();
    let mut arrays = VarArray::new();
    let mut mesh = ArrayMesh::new_gd();
    arrays.resize(ArrayType::ENUMERATOR_COUNT, &Variant::nil());
    arrays.set(ArrayType::VERTEX.to_index(), &over(Rect2::new(-size / 2.0, size)));
    arrays.set(ArrayType::TEX_UV.to_index(), &over(part));
    mesh.add_surface_from_arrays(PrimitiveType::TRIANGLE_STRIP, &arrays);
    mesh
}

/// The whole buffer is sent each frame, so it follows the count, not the capacity.
pub fn fit_buffer(copies: &mut MultiMesh, buffer: &mut PackedFloat32Array, count: usize, floats_each: usize) {
    let slots = buffer.len() / floats_each;
    if count > slots || slots > 4 * count.max(64) || slots == 0 {
        let slots = count + count / 4 + 64;
        copies.set_visible_instance_count(0);
        copies.set_instance_count(slots as i32);
        buffer.resize(slots * floats_each);
    }
}
