//! A 2D crowd, drawn from one sheet of all its frames. It is one MultiMesh, or under a node that sorts by y, one for each
//! band of the screen.

use godot::classes::multi_mesh::TransformFormat;
use godot::classes::{ArrayMesh, CanvasItem, RenderingServer};
use godot::prelude::*;
use spawn_budget_core::crowds::{Appearance, Clip, Clips, DrawTime, Groups};

use super::batch::{ANYWHERE, Batch, color_of};
use super::sheet::Sheet;
use crate::engine::{cast, messages};
use crate::features::crowds::look::{CrowdDrawing, CrowdLook, CrowdSprites, Reach, View};
use crate::features::crowds::state::CrowdState;
use crate::space::{CanvasItemRid, Following, METRE_2D, Spatial, SpriteMaterial, ToEngine, quad};

/// A transform, a colour and custom data.
const FLOATS: usize = 16;

#[derive(Default)]
pub(super) struct SpriteDrawing {
    bands: Vec<Band>,
    groups: Groups,
    material: SpriteMaterial,
    look: Option<CrowdSprites>,
    gesture_count: usize,
    sheet: Option<(Sheet, Gd<ArrayMesh>)>,
    node: Option<Spatial>,
    /// As of the last frame.
    style: Option<Style>,
    is_sorted: bool,
}

/// What the bands take over from the node.
#[derive(Clone, Copy, PartialEq)]
struct Style {
    following: Following,
    self_modulate: Color,
}

struct Band {
    item: CanvasItemRid,
    batch: Batch<FLOATS>,
    /// What it was last given. The y is that of its origin in the world, which the renderer sorts it by.
    given: Option<(Style, f32)>,
}

impl SpriteDrawing {
    fn make_sheet(&mut self, node: Spatial, look: &CrowdSprites, gestures: &[String]) {
        self.bands.clear();
        self.gesture_count = gestures.len();
        self.sheet = None;
        match Sheet::of(&look.frames, &look.animations, gestures) {
            Ok(sheet) => {
                let mesh = quad(sheet.cell_size.to_vector2(), Rect2::new(Vector2::ZERO, Vector2::ONE));
                self.sheet = Some((sheet, mesh));
            }
            Err(problem) => {
                if let Some(node) = node.node() {
                    messages::warn(format!("{} is not drawn: {problem}", messages::describe(&node)));
                }
            }
        }
    }

    /// The renderer sorts an item's children with its siblings only if that item sorts too.
    fn follow_sorting(&mut self, node: &Gd<CanvasItem>) {
        let parent = node.get_parent().and_then(|parent| cast::<CanvasItem>(&parent));
        let was_sorted = self.is_sorted;
        self.is_sorted = node.is_y_sort_enabled() || parent.is_some_and(|parent| parent.is_y_sort_enabled());
        if self.is_sorted || was_sorted {
            RenderingServer::singleton().canvas_item_set_sort_children_by_y(node.get_canvas_item(), self.is_sorted);
        }
    }

    fn new_band(&self, sheet: &Sheet, mesh: &Gd<ArrayMesh>) -> Band {
        let mut server = RenderingServer::singleton();
        let mut band =
            Band { item: CanvasItemRid::new(), batch: Batch::new(TransformFormat::TRANSFORM_2D), given: None };
        let item = band.item.0;
        if let Some(node) = self.node {
            band.item.put_under(node);
        }
        band.batch.multimesh.set_mesh(mesh);
        server.canvas_item_set_use_parent_material(item, false);
        server.canvas_item_set_material(item, self.material.rid());
        server.canvas_item_set_draw_index(item, self.bands.len() as i32 - i32::from(i16::MAX));
        server
            .canvas_item_add_multimesh_ex(item, band.batch.multimesh.get_rid())
            .texture(sheet.texture.get_rid())
            .done();
        let anywhere = Rect2::new(Vector2::splat(-ANYWHERE), Vector2::splat(2.0 * ANYWHERE));
        server.canvas_item_set_custom_rect_ex(item, true).rect(anywhere).done();
        band
    }
}

impl CrowdDrawing for SpriteDrawing {
    fn set_look(&mut self, node: Spatial, look: CrowdLook, gestures: &[String]) -> (Clips, &[Option<Clip>]) {
        let CrowdLook::Sprites(look) = look else { return Default::default() };
        self.node = Some(node);
        let has_its_frames = |known: &CrowdSprites| known.frames == look.frames && known.animations == look.animations;
        if !self.look.as_ref().is_some_and(has_its_frames) || self.gesture_count != gestures.len() {
            self.make_sheet(node, &look, gestures);
        }
        self.look = Some(look);
        let Some(item) = node.node().and_then(|node| cast::<CanvasItem>(&node)) else { return Default::default() };
        self.follow_sorting(&item);
        let self_modulate = item.get_self_modulate();
        self.style = Following::of(node).map(|following| Style { following, self_modulate });
        let Some((sheet, _)) = &self.sheet else { return Default::default() };
        self.material.follow(item, sheet.cells);
        (sheet.clips, &sheet.gestures)
    }

    fn reach(&self) -> Reach {
        let offset = self.look.as_ref().map_or(0.0, |look| look.offset.length());
        let own = self.sheet.as_ref().map_or(0.0, |(sheet, _)| (sheet.cell_size.length() + offset) / METRE_2D);
        Reach { own, with_shadow: own }
    }

    fn show(&mut self, crowd: &CrowdState, time: &DrawTime, view: View) -> usize {
        let (Some((sheet, mesh)), Some(look), Some(style)) = (&self.sheet, &self.look, self.style) else { return 0 };
        crowd.members(|members| {
            members.sort_by_depth(&mut self.groups);
            if self.is_sorted {
                members.cut_into_bands(&mut self.groups);
            } else {
                members.keep_in_one_group(&mut self.groups);
            }
        });
        while self.bands.len() < self.groups.all.len() {
            self.bands.push(self.new_band(sheet, mesh));
        }
        for (band, group) in self.bands.iter_mut().zip(&self.groups.all) {
            let y = if self.is_sorted { group.bounds.min.to_2d().y } else { 0.0 };
            band.place(style, y);
            let (columns, offset) = (sheet.cells.x, look.offset);
            band.batch.draw(crowd, group.range.clone(), (time, view.threads), |it| row_of(&it, columns, offset, y));
        }
        for band in self.bands.iter_mut().skip(self.groups.all.len()) {
            band.batch.empty();
        }
        crowd.members(|members| members.visible_count())
    }
}

impl Band {
    fn place(&mut self, style: Style, y: f32) {
        let before = self.given.replace((style, y));
        if before == self.given {
            return;
        }
        let mut server = RenderingServer::singleton();
        if before.is_none_or(|(before, _)| before != style) {
            self.item.take_over(style.following);
            server.canvas_item_set_self_modulate(self.item.0, style.self_modulate);
        }
        server.canvas_item_set_transform(self.item.0, style.following.to_node.translated_local(Vector2::new(0.0, y)));
    }
}

impl Drop for SpriteDrawing {
    fn drop(&mut self) {
        if self.is_sorted
            && let Some(node) = self.node.and_then(|node| cast::<CanvasItem>(&node.node()?))
        {
            let is_sorted = node.is_y_sort_enabled();
            RenderingServer::singleton().canvas_item_set_sort_children_by_y(node.get_canvas_item(), is_sorted);
        }
    }
}

#[inline]
fn row_of(appearance: &Appearance, columns: i32, offset: Vector2, band: f32) -> [f32; FLOATS] {
    let Appearance { scale, flash, fading, .. } = *appearance;
    let across = if faces_left(appearance) { -scale } else { scale };
    let at = appearance.position.to_2d() + offset * Vector2::new(across, scale);
    let [r, g, b, a] = color_of(appearance);
    let frame = appearance.frame as i32;
    let (column, row) = ((frame % columns) as f32, (frame / columns) as f32);
    [across, 0.0, 0.0, at.x, 0.0, scale, 0.0, at.y - band, r, g, b, a * (1.0 - fading), column, row, 0.0, flash]
}

/// With some leeway, so that one who walks straight up does not flicker.
pub(super) fn faces_left(appearance: &Appearance) -> bool {
    appearance.facing.x < -0.1
}
