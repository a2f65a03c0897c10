//! All the frames that a 2D crowd plays, copied into the cells of one texture.

use godot::classes::image::Format;
use godot::classes::{AtlasTexture, Image, ImageTexture, SpriteFrames, Texture2D};
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::crowds::{Clip, Clips};
use spawn_budget_core::find_animation;

use crate::space::sheet_of;

const LONGEST_SIDE: i32 = 8192;
const TOO_LARGE: &str = "its frames do not fit a sheet of 8,192 pixels a side. Use fewer or smaller ones.";
/// Empty pixels around each frame, so that a filter takes nothing from the next.
const BORDER: i32 = 1;
/// A frame that lasts longer than the shortest is repeated, up to this often.
const MOST_REPEATS: f32 = 8.0;

pub(super) struct Sheet {
    pub texture: Gd<ImageTexture>,
    /// In pixels.
    pub cell_size: Vector2i,
    /// How many there are across and down.
    pub cells: Vector2i,
    pub clips: Clips,
    pub gestures: Vec<Option<Clip>>,
}

impl Sheet {
    /// `names` are by `Action`. The error names the cause and the fix.
    pub fn of(frames: &Gd<SpriteFrames>, names: &[StringName; 4], gestures: &[String]) -> Result<Self, &'static str> {
        let known = frames.get_animation_names();
        let known: Vec<_> =
            known.as_slice().iter().map(GString::to_string).filter(|name| frames.get_frame_count(name) > 0).collect();
        let mut found = names.each_ref().map(|name| find_animation(&name.to_string(), &known));
        // With nothing for standing or walking, the default animation, or else the first, serves for both.
        if let [idle @ None, None, ..] = &mut found {
            *idle = find_animation("default", &known).or(known.first());
        }
        let mut textures = Vec::new();
        let mut clips = Clips::default();
        for (clip, name) in clips.iter_mut().zip(found) {
            if let Some(name) = name {
                *clip = Some(append_frames(frames, name, &mut textures));
            }
        }
        let mut clip_of = |name: &String| Some(append_frames(frames, find_animation(name, &known)?, &mut textures));
        let gestures = gestures.iter().map(&mut clip_of).collect();

        let sizes = textures.iter().flatten().map(|texture| texture.get_size().to_vector2i());
        let largest =
            sizes.reduce(Vector2i::coord_max).ok_or("its sprite_frames has no frame with a texture. Add one.")?;
        let cell_size = largest + Vector2i::splat(2 * BORDER);
        let columns = (textures.len() as f32).sqrt().ceil() as i32;
        let cells = Vector2i::new(columns, (textures.len() as i32 + columns - 1) / columns);
        let size = cell_size * cells;
        if size.x.max(size.y) > LONGEST_SIDE {
            return Err(TOO_LARGE);
        }
        let mut image = Image::create_empty(size.x, size.y, false, Format::RGBA8).ok_or(TOO_LARGE)?;
        let mut atlases = FxHashMap::default();
        for (texture, index) in textures.iter().zip(0..) {
            let Some(texture) = texture else { continue };
            let corner = Vector2i::new(index % columns, index / columns) * cell_size;
            copy(texture, &mut atlases, &mut image, corner + (cell_size - texture.get_size().to_vector2i()) / 2);
        }
        Ok(Self {
            texture: ImageTexture::create_from_image(&image).ok_or(TOO_LARGE)?,
            cell_size,
            cells,
            clips,
            gestures,
        })
    }
}

/// Adds one animation's textures to the list.
fn append_frames(frames: &SpriteFrames, name: &str, textures: &mut Vec<Option<Gd<Texture2D>>>) -> Clip {
    let first = textures.len();
    let durations: Vec<_> =
        (0..frames.get_frame_count(name)).map(|index| frames.get_frame_duration(name, index)).collect();
    let shortest = durations.iter().copied().fold(f32::INFINITY, f32::min);
    for (duration, index) in durations.iter().zip(0..) {
        let repeats = (duration / shortest).round().clamp(1.0, MOST_REPEATS) as usize;
        textures.extend(std::iter::repeat_n(frames.get_frame_texture(name, index), repeats));
    }
    let seconds = durations.iter().sum::<f32>() / (frames.get_animation_speed(name) as f32).max(0.01);
    Clip { first: first as f32, frames: (textures.len() - first) as f32, seconds }
}

/// `atlases` has the pixels of each texture that has been read back from the graphics card, which is slow.
fn copy(
    texture: &Gd<Texture2D>,
    atlases: &mut FxHashMap<InstanceId, Option<Gd<Image>>>,
    image: &mut Gd<Image>,
    corner: Vector2i,
) {
    let margin = texture.clone().try_cast::<AtlasTexture>().map(|it| it.get_margin().position).unwrap_or_default();
    let (source, region) = sheet_of(texture);
    if let Some(pixels) = atlases.entry(source.instance_id()).or_insert_with(|| pixels_of(&source)) {
        image.blit_rect(&*pixels, region.to_rect2i(), corner + margin.to_vector2i());
    }
}

fn pixels_of(texture: &Texture2D) -> Option<Gd<Image>> {
    let mut pixels = texture.get_image()?.duplicate_resource();
    if pixels.is_compressed() {
        pixels.decompress();
    }
    pixels.convert(Format::RGBA8);
    Some(pixels)
}
