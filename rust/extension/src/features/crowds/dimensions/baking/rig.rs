//! A scene's meshes and what moves them. The scene is outside the tree, so its transforms are put together here.

use godot::classes::geometry_instance_3d::ShadowCastingSetting;
use godot::classes::{BoneAttachment3D, Mesh, MeshInstance3D, Skeleton3D};
use godot::prelude::*;

use crate::engine::{cast, nodes_from};

/// Scaled to nothing.
pub(super) const HIDDEN: Transform3D = Transform3D::new(Basis::from_diagonal(0.0, 0.0, 0.0), Vector3::ZERO);

/// One MeshInstance3D. Its first joint is the node itself. Those of its skin follow.
pub(super) struct Part {
    pub node: Gd<MeshInstance3D>,
    pub mesh: Gd<Mesh>,
    pub first_joint: usize,
    pub binds: Vec<Bind>,
}

/// One bone of a mesh's skin.
pub(super) struct Bind {
    skeleton: Gd<Skeleton3D>,
    bone: i32,
    /// From the mesh's space to the bone's.
    pose: Transform3D,
}

pub(super) struct Rig {
    pub parts: Vec<Part>,
}

impl Rig {
    pub fn of(root: &Gd<Node>) -> Result<Self, String> {
        let mut parts = Vec::new();
        let mut first_joint = 0;
        for node in nodes_from(root.clone()).iter().filter_map(cast::<MeshInstance3D>) {
            // The others are only for shadows, or for far off.
            let is_seen = node.get_cast_shadows_setting() != ShadowCastingSetting::SHADOWS_ONLY
                && node.get_visibility_range_begin() <= 0.0;
            if is_seen && let Some(mesh) = node.get_mesh() {
                let part = Part { binds: binds_of(&node).unwrap_or_default(), node, mesh, first_joint };
                first_joint += 1 + part.binds.len();
                parts.push(part);
            }
        }
        if parts.is_empty() {
            return Err("it has no MeshInstance3D with a mesh. Use a scene that has one.".into());
        }
        Ok(Self { parts })
    }

    pub fn joint_count(&self) -> usize {
        self.parts.iter().map(|part| 1 + part.binds.len()).sum()
    }

    /// As they are posed now, from each mesh's space to the root's.
    pub fn joints(&self) -> Vec<Transform3D> {
        let mut joints = Vec::new();
        for part in &self.parts {
            let frame = frame_of(part.node.clone().upcast());
            joints.push(frame);
            joints.extend(part.binds.iter().map(|bind| frame * bone_frame(&bind.skeleton, bind.bone) * bind.pose));
        }
        joints
    }
}

fn binds_of(node: &Gd<MeshInstance3D>) -> Option<Vec<Bind>> {
    let skeleton = cast::<Skeleton3D>(&node.get_node_or_null(&node.get_skeleton_path())?)?;
    let skin = node.get_skin().or_else(|| skeleton.clone().create_skin_from_rest_transforms())?;
    let bind = |index| {
        let name = GString::from(&skin.get_bind_name(index));
        let bone = if name.is_empty() { skin.get_bind_bone(index) } else { skeleton.find_bone(&name) };
        Bind { skeleton: skeleton.clone(), bone, pose: skin.get_bind_pose(index) }
    };
    Some((0..skin.get_bind_count()).map(bind).collect())
}

/// From the bone's space to the skeleton's.
fn bone_frame(skeleton: &Skeleton3D, mut bone: i32) -> Transform3D {
    let mut frame = Transform3D::IDENTITY;
    while (0..skeleton.get_bone_count()).contains(&bone) {
        frame = skeleton.get_bone_pose(bone) * frame;
        bone = skeleton.get_bone_parent(bone);
    }
    frame
}

/// From the node's space to that of the whole model. Of the root it takes only the scale, as an instance does.
fn frame_of(mut node: Gd<Node3D>) -> Transform3D {
    /// An attachment may follow a skeleton that is below itself.
    const DEEPEST: usize = 1024;
    let mut frame = Transform3D::IDENTITY;
    for _ in 0..DEEPEST {
        if !node.is_visible() {
            return HIDDEN;
        }
        let Some(parent) = node.get_parent() else { return Transform3D::IDENTITY.scaled(node.get_scale()) * frame };
        let (local, above) = match attachment_of(&node) {
            Some((skeleton, bone)) => (bone_frame(&skeleton, bone), Some(skeleton.upcast())),
            None => (node.get_transform(), cast(&parent)),
        };
        frame = local * frame;
        let Some(above) = above else { break };
        node = above;
    }
    frame
}

/// The skeleton and the bone that the node follows.
fn attachment_of(node: &Gd<Node3D>) -> Option<(Gd<Skeleton3D>, i32)> {
    let attachment = node.clone().try_cast::<BoneAttachment3D>().ok().filter(|it| !it.get_override_pose())?;
    let is_external = attachment.get_use_external_skeleton();
    let holder =
        if is_external { node.get_node_or_null(&attachment.get_external_skeleton()) } else { node.get_parent() };
    let skeleton = cast::<Skeleton3D>(&holder?)?;
    let by_name = skeleton.find_bone(&attachment.get_bone_name());
    let bone = if by_name >= 0 { by_name } else { attachment.get_bone_idx() };
    (bone >= 0).then_some((skeleton, bone))
}
