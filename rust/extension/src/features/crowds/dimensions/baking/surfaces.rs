//! The model's one mesh. Each vertex names four joints in `CUSTOM0`, and has their weights in `CUSTOM1`.

use godot::classes::mesh::{ArrayCustomFormat, ArrayFormat, ArrayType, PrimitiveType};
use godot::classes::{ArrayMesh, ImageTexture, RenderingServer};
use godot::obj::{EngineBitfield, IndexEnum};
use godot::prelude::*;

use super::materials::Materials;
use super::rig::{HIDDEN, Part, Rig};

const MOST_SURFACES: i32 = 256;

pub(super) fn merge(
    rig: &Rig,
    rows: &[Vec<Transform3D>],
    poses: &Gd<ImageTexture>,
    remarks: &mut Vec<String>,
) -> Result<Gd<ArrayMesh>, String> {
    let mut merged = ArrayMesh::new_gd();
    let mut materials = Materials::new(poses);
    let mut bounds = Aabb::default();
    let is_ever_shown = |part: &&Part| rows.iter().any(|row| row[part.first_joint].basis != HIDDEN.basis);
    for part in rig.parts.iter().filter(is_ever_shown) {
        let name = part.node.get_name();
        bounds = grown_by_every_pose(bounds, part, rows);
        let frame = rows.iter().map(|row| row[part.first_joint].basis).find(|basis| *basis != HIDDEN.basis);
        for surface in 0..part.mesh.get_surface_count() {
            if merged.get_surface_count() == MOST_SURFACES {
                remarks
                    .push(format!("\"{name}\" is left out, because at most {MOST_SURFACES} surfaces fit. Join some."));
                break;
            }
            let Some(mut arrays) = arrays_of(part, surface) else {
                remarks
                    .push(format!("a surface of \"{name}\" is left out, because it cannot be read. Use another mesh."));
                continue;
            };
            let has_colors = !arrays.at(ArrayType::COLOR.to_index()).is_nil();
            let (material, keeps_colors) = materials.of_surface(part, surface, has_colors, remarks);
            if !keeps_colors {
                arrays.set(ArrayType::COLOR.to_index(), &Variant::nil());
            }
            add_surface(&mut merged, (part, surface), arrays, frame.unwrap_or_default());
            let last = merged.get_surface_count() - 1;
            merged.surface_set_material(last, &material);
        }
    }
    merged.set_custom_aabb(bounds);
    if merged.get_surface_count() == 0 {
        return Err("none of its meshes is visible. Show one.".into());
    }
    Ok(merged)
}

/// Four floats each in `CUSTOM0` and `CUSTOM1`.
fn custom_format() -> ArrayFormat {
    let floats = ArrayCustomFormat::RGBA_FLOAT.ord() as u64;
    ArrayFormat::from_ord(floats << ArrayFormat::CUSTOM0_SHIFT.ord() | floats << ArrayFormat::CUSTOM1_SHIFT.ord())
}

/// A mesh with a skin is moved by its bones, and any other by its node.
fn grown_by_every_pose(bounds: Aabb, part: &Part, rows: &[Vec<Transform3D>]) -> Aabb {
    let own = part.mesh.get_aabb();
    let first = part.first_joint + usize::from(!part.binds.is_empty());
    let last = part.first_joint + part.binds.len();
    rows.iter().flat_map(|row| &row[first..=last]).fold(bounds, |bounds, joint| bounds.merge(*joint * own))
}

/// With its LODs. `frame` is how the scene turns and scales the part.
fn add_surface(merged: &mut Gd<ArrayMesh>, (part, surface): (&Part, i32), mut arrays: VarArray, frame: Basis) {
    let original = part.mesh.clone().try_cast::<ArrayMesh>().ok();
    let primitive = original.as_ref().map_or(PrimitiveType::TRIANGLES, |it| it.surface_get_primitive_type(surface));
    // The renderer turns the faces of a mirrored node round, and cannot do that for a part of a mesh.
    let is_mirrored = frame.determinant() < 0.0 && primitive == PrimitiveType::TRIANGLES;
    let wound = |mut indices: Vec<i32>| {
        if is_mirrored {
            indices.reverse();
        }
        PackedInt32Array::from(indices).to_variant()
    };
    if is_mirrored {
        let count = arrays.at(ArrayType::VERTEX.to_index()).try_to::<PackedVector3Array>().map_or(0, |it| it.len());
        let indices = arrays.at(ArrayType::INDEX.to_index()).try_to::<PackedInt32Array>();
        let indices = indices.map_or_else(|_| (0..count as i32).collect(), |it| it.to_vec());
        arrays.set(ArrayType::INDEX.to_index(), &wound(indices));
    }
    let scale = frame.to_cols().iter().map(|axis| axis.length()).fold(0.0, f32::max);
    let mut lods = VarDictionary::new();
    for (edge_length, indices) in original.map(|it| lods_of(&it, surface)).unwrap_or_default() {
        lods.set(edge_length * scale, &wound(indices));
    }
    merged.add_surface_from_arrays_ex(primitive, &arrays).lods(&lods).flags(custom_format()).done();
}

/// Each with the length that the renderer chooses it by, and its indices. Only the server gives them.
pub fn lods_of(mesh: &Gd<ArrayMesh>, surface: i32) -> Vec<(f32, Vec<i32>)> {
    let data = RenderingServer::singleton().mesh_get_surface(mesh.get_rid(), surface);
    let width = if mesh.surface_get_array_len(surface) <= 1 << 16 { 2 } else { 4 };
    let index_in = |bytes: &[u8]| bytes.iter().rev().fold(0, |index, byte| index << 8 | i32::from(*byte));
    let read = |lod: Variant| {
        let lod = lod.try_to::<VarDictionary>().ok()?;
        let bytes = lod.get("index_data")?.try_to::<PackedByteArray>().ok()?;
        Some((lod.get("edge_length")?.try_to().ok()?, bytes.as_slice().chunks_exact(width).map(index_in).collect()))
    };
    let lods = data.get("lods").and_then(|lods| lods.try_to::<VarArray>().ok()).unwrap_or_default();
    lods.iter_shared().filter_map(read).collect()
}

/// The surface's arrays, with joints in place of bones.
fn arrays_of(part: &Part, surface: i32) -> Option<VarArray> {
    let mut arrays = part.mesh.surface_get_arrays(surface).duplicate_shallow();
    let [joints, weights] = influences(part, &arrays)?;
    for unused in [ArrayType::BONES, ArrayType::WEIGHTS, ArrayType::CUSTOM2, ArrayType::CUSTOM3] {
        arrays.set(unused.to_index(), &Variant::nil());
    }
    arrays.set(ArrayType::CUSTOM0.to_index(), &joints.to_variant());
    arrays.set(ArrayType::CUSTOM1.to_index(), &weights.to_variant());
    Some(arrays)
}

/// Four joints for each vertex, and their weights. Of eight bones it takes the four that weigh most.
fn influences(part: &Part, arrays: &VarArray) -> Option<[PackedFloat32Array; 2]> {
    let count = arrays.get(ArrayType::VERTEX.to_index())?.try_to::<PackedVector3Array>().ok()?.len();
    if count == 0 {
        return None;
    }
    let bones: PackedInt32Array = arrays.get(ArrayType::BONES.to_index())?.try_to().unwrap_or_default();
    let weights: PackedFloat32Array = arrays.get(ArrayType::WEIGHTS.to_index())?.try_to().unwrap_or_default();
    let bones_each = if part.binds.is_empty() { 0 } else { bones.len().min(weights.len()) / count };
    let mut all_joints = Vec::new();
    let mut all_weights = Vec::new();
    let mut own = Vec::new();
    for vertex in 0..count {
        own.clear();
        for at in vertex * bones_each..(vertex + 1) * bones_each {
            let bone = bones[at] as usize;
            if bone < part.binds.len() && weights[at] > 0.0 {
                own.push((bone + 1, weights[at]));
            }
        }
        // With no bone it follows the part's first joint, which is its node.
        if own.is_empty() {
            own.push((0, 1.0));
        }
        own.sort_by(|a, b| b.1.total_cmp(&a.1));
        own.resize(4, (0, 0.0));
        let total: f32 = own.iter().map(|(_, weight)| weight).sum();
        all_joints.extend(own.iter().map(|(joint, _)| (part.first_joint + joint) as f32));
        all_weights.extend(own.iter().map(|(_, weight)| weight / total));
    }
    Some([all_joints.into(), all_weights.into()])
}
