//! A 2D crowd as one MultiMesh, which draws from one sheet of all its frames.

use godot::classes::multi_mesh::TransformFormat;
use godot::classes::{RenderingServer, Shader, ShaderMaterial};
use godot::prelude::*;
use spawn_budget_core::crowds::{Appearance, Clips, Crowd, DrawTime, Threads};

use super::batch::{ANYWHERE, Batch, color_of};
use super::sheet::Sheet;
use crate::engine::messages;
use crate::features::crowds::look::{CrowdDrawing, CrowdLook};
use crate::space::{CanvasItemRid, METRE_2D, Spatial, ToEngine, quad};

/// A transform, a colour and custom data.
const FLOATS: usize = 16;
const SHADER: &str = "shader_type canvas_item;
uniform vec2 cells;
varying float flash;
void vertex() {
	UV = (UV + INSTANCE_CUSTOM.xy) / cells;
	flash = INSTANCE_CUSTOM.w;
}
void fragment() {
	COLOR.rgb = mix(COLOR.rgb, vec3(1.0), flash);
}
";

pub(super) struct SpriteDrawing {
    item: CanvasItemRid,
    batch: Batch<FLOATS>,
    material: Gd<ShaderMaterial>,
    /// Scratch space for `Crowd::sort_by_depth`.
    depths: Vec<u64>,
    look: Option<CrowdLook>,
    sheet: Option<Sheet>,
}

impl SpriteDrawing {
    pub fn new() -> Self {
        let mut shader = Shader::new_gd();
        let mut material = ShaderMaterial::new_gd();
        shader.set_code(SHADER);
        material.set_shader(&shader);
        let item = CanvasItemRid::new();
        let batch = Batch::new(TransformFormat::TRANSFORM_2D);
        Self { item, batch, material, depths: Vec::new(), look: None, sheet: None }
    }

    fn use_sheet(&mut self, node: Spatial, sheet: Sheet) {
        let mut server = RenderingServer::singleton();
        let item = self.item.0;
        let multimesh = &mut self.batch.multimesh;
        self.item.put_under(node);
        multimesh.set_mesh(&quad(sheet.cell_size.to_vector2(), Rect2::new(Vector2::ZERO, Vector2::ONE)));
        self.material.set_shader_parameter("cells", &sheet.cells.to_vector2().to_variant());
        server.canvas_item_set_use_parent_material(item, false);
        server.canvas_item_set_material(item, self.material.get_rid());
        server.canvas_item_add_multimesh_ex(item, multimesh.get_rid()).texture(sheet.texture.get_rid()).done();
        let anywhere = Rect2::new(Vector2::splat(-ANYWHERE), Vector2::splat(2.0 * ANYWHERE));
        server.canvas_item_set_custom_rect_ex(item, true).rect(anywhere).done();
        self.sheet = Some(sheet);
    }
}

impl CrowdDrawing for SpriteDrawing {
    fn set_look(&mut self, node: Spatial, look: CrowdLook) -> Clips {
        self.item.follow(node);
        if let CrowdLook::Sprites(frames, names) = &look
            && self.look.as_ref() != Some(&look)
        {
            RenderingServer::singleton().canvas_item_clear(self.item.0);
            match Sheet::of(frames, names) {
                Ok(sheet) => self.use_sheet(node, sheet),
                Err(problem) => {
                    if let Some(node) = node.node() {
                        messages::warn(format!("{} is not drawn: {problem}", messages::describe(&node)));
                    }
                    self.sheet = None;
                }
            }
            self.look = Some(look);
        }
        self.sheet.as_ref().map(|sheet| sheet.clips).unwrap_or_default()
    }

    fn reach(&self) -> f32 {
        self.sheet.as_ref().map_or(0.0, |sheet| sheet.cell_size.length() / METRE_2D)
    }

    fn show(&mut self, crowd: &mut Crowd, time: &DrawTime, threads: &Threads) -> usize {
        let Some(Sheet { cells, .. }) = self.sheet else { return 0 };
        crowd.sort_by_depth(&mut self.depths);
        self.batch.draw(crowd, time, threads, |appearance| row_of(&appearance, cells.x))
    }
}

#[inline]
fn row_of(appearance: &Appearance, columns: i32) -> [f32; FLOATS] {
    let at = appearance.position.to_2d();
    let side = if faces_left(appearance) { -1.0 } else { 1.0 };
    let [r, g, b, a] = color_of(appearance);
    let frame = appearance.frame as i32;
    let (column, row) = (frame % columns, frame / columns);
    [side, 0.0, 0.0, at.x, 0.0, 1.0, 0.0, at.y, r, g, b, a, column as f32, row as f32, 0.0, appearance.flash]
}

/// With some leeway, so that one who walks straight up does not flicker.
pub(super) fn faces_left(appearance: &Appearance) -> bool {
    appearance.facing.x < -0.1
}
