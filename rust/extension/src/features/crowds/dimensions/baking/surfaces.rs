//! The model's one mesh. Each vertex names four joints in `CUSTOM0`, and has their weights in `CUSTOM1`.

use godot::classes::base_material_3d::Flags;
use godot::classes::mesh::{ArrayCustomFormat, ArrayFormat, ArrayType, PrimitiveType};
use godot::classes::{ArrayMesh, BaseMaterial3D, ImageTexture, StandardMaterial3D};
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
        for surface in 0..part.mesh.get_surface_count() {
            let material = material_of(part, surface, &name)?;
            if merged.get_surface_count() == MOST_SURFACES {
                return Err(format!("it has more than {MOST_SURFACES} surfaces. Join some."));
            }
            let Some((arrays, has_vertex_colors)) = arrays_of(part, surface, &material) else {
                return Err(format!("the mesh of \"{name}\" cannot be read. Use another."));
            };
            let primitive = part.mesh.clone().try_cast::<ArrayMesh>().map(|it| it.surface_get_primitive_type(surface));
            let primitive = primitive.unwrap_or(PrimitiveType::TRIANGLES);
            merged.add_surface_from_arrays_ex(primitive, &arrays).flags(custom_format()).done();
            let last = merged.get_surface_count() - 1;
            merged.surface_set_material(last, &materials.like(&material, has_vertex_colors));
            if let Some(lost) = Materials::lost_features(&material) {
                remarks.push(format!("the material of \"{name}\" is baked without {lost}."));
            }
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

fn material_of(part: &Part, surface: i32, name: &StringName) -> Result<Gd<BaseMaterial3D>, String> {
    let material = part.node.get_active_material(surface).unwrap_or_else(|| StandardMaterial3D::new_gd().upcast());
    material.try_cast().map_err(|other| {
        format!(
            "\"{name}\" has a {}. Use a StandardMaterial3D, or give the crowd a mesh and a material of your own.",
            other.get_class()
        )
    })
}

/// The surface's arrays, with joints in place of bones, and whether they keep their vertex colours.
fn arrays_of(part: &Part, surface: i32, material: &BaseMaterial3D) -> Option<(VarArray, bool)> {
    let mut arrays = part.mesh.surface_get_arrays(surface).duplicate_shallow();
    let [joints, weights] = influences(part, &arrays)?;
    let has_vertex_colors =
        material.get_flag(Flags::ALBEDO_FROM_VERTEX_COLOR) && !arrays.at(ArrayType::COLOR.to_index()).is_nil();
    for unused in [ArrayType::BONES, ArrayType::WEIGHTS, ArrayType::CUSTOM2, ArrayType::CUSTOM3] {
        arrays.set(unused.to_index(), &Variant::nil());
    }
    if !has_vertex_colors {
        arrays.set(ArrayType::COLOR.to_index(), &Variant::nil());
    }
    arrays.set(ArrayType::CUSTOM0.to_index(), &joints.to_variant());
    arrays.set(ArrayType::CUSTOM1.to_index(), &weights.to_variant());
    Some((arrays, has_vertex_colors))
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
