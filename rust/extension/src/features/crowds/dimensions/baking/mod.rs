//! Turning an animated scene into one mesh, whose shader reads the matrix of each joint in each frame from a texture.
//!
//! `rig.rs` finds the meshes and their joints, and `tracks.rs` poses them for each frame. `surfaces.rs` joins the
//! meshes, and `materials.rs` gives each surface a shader made from `model.gdshaderinc`, or has `own_shaders.rs` add
//! to the game's. `posing.gdshaderinc` is in both.

mod materials;
mod own_shaders;
mod rig;
mod surfaces;
mod tracks;

use godot::classes::image::Format;
use godot::classes::{ArrayMesh, Image, ImageTexture, Material, MeshInstance3D};
use godot::prelude::*;
use spawn_budget_core::crowds::Clip;

use crate::engine::{cast, nodes_from};
use crate::scenes::free_unused;
use rig::Rig;
pub(super) use surfaces::lods_of;
use tracks::Tracks;

/// A half float holds no larger whole number, and the Compatibility renderer passes the frame as one.
const MOST_FRAMES: usize = 2048;
/// Three texels each, in a row of at most 4,096.
const MOST_JOINTS: usize = 1365;

pub struct BakedModel {
    pub mesh: Gd<ArrayMesh>,
    pub clips: Vec<(String, Clip)>,
    /// What was left out.
    pub remarks: Vec<String>,
}

/// The error names the cause and the fix. Runs the scene's `_init`.
pub fn bake(scene: &PackedScene, animations: &[String], frames_per_second: f64) -> Result<BakedModel, String> {
    let root = if scene.can_instantiate() { scene.instantiate() } else { None };
    let root = root.ok_or("it is empty. Pack a model into it.")?;
    let baked = bake_instance(&root, animations, frames_per_second);
    // The renderer looks at a mesh's materials as it frees the mesh, and complains if those have gone first.
    let _materials = materials_in(&root);
    free_unused(&root, &Default::default());
    baked
}

fn materials_in(root: &Gd<Node>) -> Vec<Gd<Material>> {
    let of_part = |part: Gd<MeshInstance3D>| {
        let count = part.get_mesh().map_or(0, |mesh| mesh.get_surface_count());
        (0..count).filter_map(move |index| part.get_active_material(index))
    };
    nodes_from(root.clone()).iter().filter_map(cast::<MeshInstance3D>).flat_map(of_part).collect()
}

fn bake_instance(root: &Gd<Node>, animations: &[String], frames_per_second: f64) -> Result<BakedModel, String> {
    let rig = Rig::of(root)?;
    if rig.joint_count() > MOST_JOINTS {
        return Err(format!(
            "its meshes use {} bones in all, and at most {MOST_JOINTS} fit. Join meshes that share a skeleton.",
            rig.joint_count()
        ));
    }
    let mut remarks = Vec::new();
    let mut found = Vec::new();
    for name in animations {
        match Tracks::find(root, name) {
            Ok(tracks) => found.push((name, tracks)),
            Err(remark) => remarks.push(remark),
        }
    }
    let frames_of = |tracks: &Tracks| (tracks.seconds * frames_per_second).round().max(1.0);
    let total = found.iter().map(|(_, tracks)| frames_of(tracks) + 1.0).sum::<f64>();
    if total > MOST_FRAMES as f64 {
        return Err(format!(
            "its animations have {total} frames, and at most {MOST_FRAMES} fit. Bake fewer, or lower frames_per_second."
        ));
    }
    // A row has the matrices of all joints in one frame.
    let mut rows = Vec::new();
    let mut clips = Vec::new();
    for (name, tracks) in &found {
        let frames = frames_of(tracks);
        let clip = Clip { first: rows.len() as f32, frames: frames as f32, seconds: tracks.seconds as f32 };
        clips.push(((*name).clone(), clip));
        // With the end as a frame of its own, the shader can always blend into the next row.
        for frame in 0..=frames as usize {
            tracks.apply(tracks.seconds * frame as f64 / frames);
            rows.push(rig.joints());
        }
        tracks.undo();
    }
    rows.resize_with(rows.len().max(2), || rig.joints());
    let poses = texture_of(&rows).ok_or("its poses do not fit a texture.")?;
    let mesh = surfaces::merge(&rig, &rows, &poses, &mut remarks)?;
    Ok(BakedModel { mesh, clips, remarks })
}

fn texture_of(rows: &[Vec<Transform3D>]) -> Option<Gd<ImageTexture>> {
    let texels = |joint: &Transform3D| {
        let rows = joint.basis.rows;
        let origin = joint.origin.to_array();
        [0, 1, 2].map(|row| [rows[row].x, rows[row].y, rows[row].z, origin[row]])
    };
    let floats: PackedFloat32Array = rows.iter().flatten().flat_map(texels).flatten().collect();
    let (width, height) = (3 * rows[0].len() as i32, rows.len() as i32);
    let image = Image::create_from_data(width, height, false, Format::RGBAF, &floats.to_byte_array())?;
    ImageTexture::create_from_image(&image)
}
