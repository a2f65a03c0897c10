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
    let (mut merged, mut materials, mut bounds) = (ArrayMesh::new_gd(), Materials::new(poses), Aabb::default());
    let floats = ArrayCustomFormat::RGBA_FLOAT.ord() as u64;
    let format = floats << ArrayFormat::CUSTOM0_SHIFT.ord() | floats << ArrayFormat::CUSTOM1_SHIFT.ord();
    for part in rig.parts.iter().filter(|part| rows.iter().any(|row| row[part.first_joint].basis != HIDDEN.basis)) {
        let (name, own_bounds) = (part.node.get_name(), part.mesh.get_aabb());
        let joints = rows.iter().flat_map(|row| {
            &row[part.first_joint + usize::from(!part.binds.is_empty())..=part.first_joint + part.binds.len()]
        });
        bounds = joints.fold(bounds, |bounds, joint| bounds.merge(*joint * own_bounds));
        for surface in 0..part.mesh.get_surface_count() {
            let material =
                part.node.get_active_material(surface).unwrap_or_else(|| StandardMaterial3D::new_gd().upcast());
            let material = material.try_cast::<BaseMaterial3D>().map_err(|other| {
                format!("\"{name}\" has a {}. Use a StandardMaterial3D, or give the crowd a mesh and a material of your own.", other.get_class())
            })?;
            if merged.get_surface_count() == MOST_SURFACES {
                return Err(format!("it has more than {MOST_SURFACES} surfaces. Join some."));
            }
            let mut arrays = part.mesh.surface_get_arrays(surface).duplicate_shallow();
            let [joints, weights] = influences(part, &arrays)
                .ok_or_else(|| format!("the mesh of \"{name}\" cannot be read. Use another."))?;
            let is_painted =
                material.get_flag(Flags::ALBEDO_FROM_VERTEX_COLOR) && !arrays.at(ArrayType::COLOR.to_index()).is_nil();
            let unused = [ArrayType::BONES, ArrayType::WEIGHTS, ArrayType::CUSTOM2, ArrayType::CUSTOM3];
            for kind in unused.into_iter().chain((!is_painted).then_some(ArrayType::COLOR)) {
                arrays.set(kind.to_index(), &Variant::nil());
            }
            arrays.set(ArrayType::CUSTOM0.to_index(), &joints.to_variant());
            arrays.set(ArrayType::CUSTOM1.to_index(), &weights.to_variant());
            let primitive = part.mesh.clone().try_cast::<ArrayMesh>().map(|it| it.surface_get_primitive_type(surface));
            merged
                .add_surface_from_arrays_ex(primitive.unwrap_or(PrimitiveType::TRIANGLES), &arrays)
                .flags(ArrayFormat::from_ord(format))
                .done();
            let last = merged.get_surface_count() - 1;
            merged.surface_set_material(last, &materials.like(&material, is_painted));
            remarks.extend(
                Materials::lost_features(&material)
                    .map(|lost| format!("the material of \"{name}\" is baked without {lost}.")),
            );
        }
    }
    merged.set_custom_aabb(bounds);
    (merged.get_surface_count() > 0).then_some(merged).ok_or("none of its meshes is visible. Show one.".into())
}

/// Of eight bones, the four that weigh most.
fn influences(part: &Part, arrays: &VarArray) -> Option<[PackedFloat32Array; 2]> {
    let count = arrays
        .get(ArrayType::VERTEX.to_index())?
        .try_to::<PackedVector3Array>()
        .ok()
        .filter(|it| !it.is_empty())?
        .len();
    let bones: PackedInt32Array = arrays.get(ArrayType::BONES.to_index())?.try_to().unwrap_or_default();
    let weights: PackedFloat32Array = arrays.get(ArrayType::WEIGHTS.to_index())?.try_to().unwrap_or_default();
    let each = if part.binds.is_empty() { 0 } else { bones.len().min(weights.len()) / count };
    let (mut all_joints, mut all_weights, mut own) = (Vec::new(), Vec::new(), Vec::new());
    for vertex in 0..count {
        let pairs = (vertex * each..(vertex + 1) * each).map(|at| (bones[at] as usize, weights[at]));
        own.clear();
        own.extend(
            pairs
                .filter(|(bone, weight)| *bone < part.binds.len() && *weight > 0.0)
                .map(|(bone, weight)| (bone + 1, weight)),
        );
        own.extend(own.is_empty().then_some((0, 1.0)));
        own.sort_by(|a, b| b.1.total_cmp(&a.1));
        own.resize(4, (0, 0.0));
        let total: f32 = own.iter().map(|(_, weight)| weight).sum();
        all_joints.extend(own.iter().map(|(joint, _)| (part.first_joint + joint) as f32));
        all_weights.extend(own.iter().map(|(_, weight)| weight / total));
    }
    Some([all_joints.into(), all_weights.into()])
}
