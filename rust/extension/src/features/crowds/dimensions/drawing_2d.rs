//! A 2D crowd as one MultiMesh, which draws from one sheet of all its frames.

use godot::classes::image::Format;
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::{
    AnimatedSprite2D, AtlasTexture, Image, ImageTexture, MultiMesh, RenderingServer, Shader, ShaderMaterial,
    SpriteFrames, Texture2D,
};
use godot::prelude::*;
use spawn_budget_core::crowds::{Clip, Clips, Crowd, Figure, Moment, Threads};
use spawn_budget_core::{WorldViewers, find_animation};

use super::drawing_3d::{ANYWHERE, color_of, is_called, new_copies};
use crate::engine::{cast, messages};
use crate::features::crowds::look::{CrowdDrawing, CrowdLook};
use crate::space::{CanvasItemRid, METRE_2D, Spatial, ToEngine, fit_buffer, quad, sheet_of};

const FLOATS: usize = 16;
const LONGEST_SIDE: i32 = 8192;
/// Empty pixels around each frame, so that a filter takes nothing from the next.
const BORDER: i32 = 1;
/// A frame that lasts longer than the shortest is repeated, up to this often.
const MOST_REPEATS: f32 = 8.0;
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

pub(super) struct SpriteFigures {
    item: CanvasItemRid,
    copies: Gd<MultiMesh>,
    material: Gd<ShaderMaterial>,
    buffer: PackedFloat32Array,
    visible: Vec<u32>,
    depths: Vec<u64>,
    look: Option<CrowdLook>,
    sheet: Option<Sheet>,
}

struct Sheet {
    texture: Gd<ImageTexture>,
    cell: Vector2i,
    cells: Vector2i,
    clips: Clips,
}

impl SpriteFigures {
    pub fn new() -> Self {
        let (mut shader, mut material) = (Shader::new_gd(), ShaderMaterial::new_gd());
        shader.set_code(SHADER);
        material.set_shader(&shader);
        let (item, copies) = (CanvasItemRid::new(), new_copies(TransformFormat::TRANSFORM_2D));
        let (buffer, visible, depths, look, sheet) = Default::default();
        Self { item, copies, material, buffer, visible, depths, look, sheet }
    }

    fn use_sheet(&mut self, node: Spatial, sheet: &Sheet) {
        let (mut server, item) = (RenderingServer::singleton(), self.item.0);
        self.item.put_under(node);
        self.copies.set_mesh(&quad(sheet.cell.to_vector2(), Rect2::new(Vector2::ZERO, Vector2::ONE)));
        self.material.set_shader_parameter("cells", &sheet.cells.to_vector2().to_variant());
        server.canvas_item_set_use_parent_material(item, false);
        server.canvas_item_set_material(item, self.material.get_rid());
        server.canvas_item_add_multimesh_ex(item, self.copies.get_rid()).texture(sheet.texture.get_rid()).done();
        let anywhere = Rect2::new(Vector2::splat(-ANYWHERE), Vector2::splat(2.0 * ANYWHERE));
        server.canvas_item_set_custom_rect_ex(item, true).rect(anywhere).done();
    }
}

impl CrowdDrawing for SpriteFigures {
    fn set_look(&mut self, node: Spatial, look: CrowdLook) -> Clips {
        self.item.follow(node);
        if let CrowdLook::Sprites(frames, names) = &look
            && self.look.as_ref() != Some(&look)
        {
            RenderingServer::singleton().canvas_item_clear(self.item.0);
            let complain = |problem: &&str| {
                node.node()
                    .inspect(|node| messages::warn(format!("{} is not drawn: {problem}", messages::describe(node))));
            };
            self.sheet =
                Sheet::of(frames, names).inspect_err(complain).ok().inspect(|sheet| self.use_sheet(node, sheet));
            self.look = Some(look);
        }
        self.sheet.as_ref().map(|sheet| sheet.clips).unwrap_or_default()
    }

    fn show(&mut self, crowd: &Crowd, viewers: Option<&WorldViewers>, moment: &Moment, threads: &Threads) -> usize {
        let Some(Sheet { cell, cells, .. }) = self.sheet else { return 0 };
        match viewers {
            Some(viewers) => crowd.list_visible(viewers, cell.length() / METRE_2D, &mut self.visible),
            None => self.visible.clear(),
        }
        fit_buffer(&mut self.copies, &mut self.buffer, self.visible.len(), FLOATS);
        if !self.visible.is_empty() {
            crowd.sort_by_depth(&mut self.visible, &mut self.depths);
            crowd.draw::<FLOATS>((&mut self.visible, self.buffer.as_mut_slice()), moment, threads, |figure| {
                let (at, frame, [r, g, b, a]) = (figure.position.to_2d(), figure.frame as i32, color_of(&figure));
                let (side, column, row) =
                    (if faces_left(&figure) { -1.0 } else { 1.0 }, frame % cells.x, frame / cells.x);
                [side, 0.0, 0.0, at.x, 0.0, 1.0, 0.0, at.y, r, g, b, a, column as f32, row as f32, 0.0, figure.flash]
            });
            self.copies.set_buffer(&self.buffer);
        }
        self.copies.set_visible_instance_count(self.visible.len() as i32);
        self.visible.len()
    }
}

impl Sheet {
    /// Where it has none of the names, its first animation serves for standing and walking.
    fn of(frames: &Gd<SpriteFrames>, names: &[StringName; 4]) -> Result<Self, &'static str> {
        let known = frames.get_animation_names();
        let known: Vec<_> =
            known.as_slice().iter().map(GString::to_string).filter(|it| frames.get_frame_count(it) > 0).collect();
        let mut found = names.each_ref().map(|name| find_animation(&name.to_string(), &known));
        found[0] = found[0].or(known.first().filter(|_| found[1].is_none()));
        let mut textures = Vec::new();
        let clips = found.map(|name| {
            let (name, first) = (name?, textures.len());
            let durations: Vec<_> =
                (0..frames.get_frame_count(name)).map(|it| frames.get_frame_duration(name, it)).collect();
            let shortest = durations.iter().copied().fold(f32::INFINITY, f32::min);
            for (duration, index) in durations.iter().zip(0..) {
                let repeats = (duration / shortest).round().clamp(1.0, MOST_REPEATS) as usize;
                textures.extend(std::iter::repeat_n(frames.get_frame_texture(name, index), repeats));
            }
            let seconds = durations.iter().sum::<f32>() / (frames.get_animation_speed(name) as f32).max(0.01);
            Some(Clip { first: first as f32, frames: (textures.len() - first) as f32, seconds })
        });
        let sizes = textures.iter().flatten().map(|it| it.get_size().to_vector2i());
        let largest =
            sizes.reduce(Vector2i::coord_max).ok_or("its sprite_frames has no frame with a texture. Add one.")?;
        let (cell, columns) = (largest + Vector2i::splat(2 * BORDER), (textures.len() as f32).sqrt().ceil() as i32);
        let cells = Vector2i::new(columns, (textures.len() as i32 + columns - 1) / columns);
        const TOO_LARGE: &str = "its frames do not fit a sheet of 8,192 pixels a side. Use fewer or smaller ones.";
        let size = Some(cell * cells).filter(|it| it.x.max(it.y) <= LONGEST_SIDE).ok_or(TOO_LARGE)?;
        let mut image = Image::create_empty(size.x, size.y, false, Format::RGBA8).ok_or(TOO_LARGE)?;
        for (texture, index) in textures.iter().zip(0..).filter_map(|(texture, index)| Some((texture.as_ref()?, index)))
        {
            let corner =
                Vector2i::new(index % columns, index / columns) * cell + (cell - texture.get_size().to_vector2i()) / 2;
            copy(texture, &mut image, corner);
        }
        Ok(Self { texture: ImageTexture::create_from_image(&image).ok_or(TOO_LARGE)?, cell, cells, clips })
    }
}

fn copy(texture: &Gd<Texture2D>, image: &mut Gd<Image>, corner: Vector2i) -> Option<()> {
    let margin = texture.clone().try_cast::<AtlasTexture>().map(|it| it.get_margin().position).unwrap_or_default();
    let (sheet, region) = sheet_of(texture);
    let mut pixels = sheet.get_image()?.duplicate_resource();
    pixels.is_compressed().then(|| pixels.decompress());
    pixels.convert(Format::RGBA8);
    image.blit_rect(&pixels, region.to_rect2i(), corner + margin.to_vector2i());
    Some(())
}

/// With some leeway, so that one who walks straight up does not flicker.
fn faces_left(figure: &Figure) -> bool {
    figure.facing.x < -0.1
}

pub(super) fn match_sprite(node: &Gd<Node>, figure: &Figure, animation: &StringName, look: Option<&CrowdLook>) {
    if let Some((CrowdLook::Sprites(frames, _), mut sprite)) = look.zip(cast::<AnimatedSprite2D>(node))
        && sprite.get_sprite_frames().as_ref() == Some(frames)
    {
        sprite.set_flip_h(faces_left(figure));
        if is_called(animation, &sprite.get_animation()) && frames.has_animation(&sprite.get_animation()) {
            let frame = figure.progress * frames.get_frame_count(&sprite.get_animation()) as f32;
            sprite.set_frame_and_progress(frame as i32, frame.fract());
        }
    }
}
