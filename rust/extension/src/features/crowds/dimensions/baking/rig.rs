//! A scene's meshes and what moves them. The scene is outside the tree, so its transforms are put together here.

use godot::classes::{BoneAttachment3D, Mesh, MeshInstance3D, Skeleton3D};
use godot::prelude::*;

use crate::engine::{cast, lineage, nodes_from};

/// Scaled to nothing.
pub(super) const HIDDEN: Transform3D = Transform3D::new(Basis::from_diagonal(0.0, 0.0, 0.0), Vector3::ZERO);

/// Its first joint is the node itself. Those of its skin follow.
pub(super) struct Part {
    pub node: Gd<MeshInstance3D>,
    pub mesh: Gd<Mesh>,
    pub first_joint: usize,
    /// The skeleton, the bone and the inverse of its bind pose.
    pub binds: Vec<(Gd<Skeleton3D>, i32, Transform3D)>,
}

pub(super) struct Rig {
    pub parts: Vec<Part>,
}

impl Rig {
    pub fn of(root: &Gd<Node>) -> Result<Self, String> {
        let (mut parts, mut first_joint) = (Vec::new(), 0);
        for node in nodes_from(root.clone()).iter().filter_map(cast::<MeshInstance3D>) {
            if let Some(mesh) = node.get_mesh() {
                let part = Part { binds: binds_of(&node).unwrap_or_default(), node, mesh, first_joint };
                first_joint += 1 + part.binds.len();
                parts.push(part);
            }
        }
        (!parts.is_empty())
            .then_some(Self { parts })
            .ok_or("it has no MeshInstance3D with a mesh. Use a scene that has one.".into())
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
            joints.extend(part.binds.iter().map(|(skeleton, bone, bind)| frame * bone_frame(skeleton, *bone) * *bind));
        }
        joints
    }
}

fn binds_of(node: &Gd<MeshInstance3D>) -> Option<Vec<(Gd<Skeleton3D>, i32, Transform3D)>> {
    let skeleton = cast::<Skeleton3D>(&node.get_node_or_null(&node.get_skeleton_path())?)?;
    let skin = node.get_skin().or_else(|| skeleton.clone().create_skin_from_rest_transforms())?;
    let bind = |index| {
        let name = GString::from(&skin.get_bind_name(index));
        let bone = if name.is_empty() { skin.get_bind_bone(index) } else { skeleton.find_bone(&name) };
        (skeleton.clone(), bone, skin.get_bind_pose(index))
    };
    Some((0..skin.get_bind_count()).map(bind).collect())
}

fn bone_frame(skeleton: &Skeleton3D, bone: i32) -> Transform3D {
    let exists = |bone: &i32| (0..skeleton.get_bone_count()).contains(bone);
    let line =
        std::iter::successors(Some(bone).filter(exists), |bone| Some(skeleton.get_bone_parent(*bone)).filter(exists));
    line.fold(Transform3D::IDENTITY, |below, bone| skeleton.get_bone_pose(bone) * below)
}

/// Of the root it takes only the scale, as an instance does.
fn frame_of(node: Gd<Node>) -> Transform3D {
    let local = |node: Gd<Node3D>| match (
        node.get_parent().map(|it| cast::<Skeleton3D>(&it)),
        cast::<BoneAttachment3D>(&node.clone().upcast()),
    ) {
        _ if !node.is_visible() => HIDDEN,
        (None, _) => Transform3D::IDENTITY.scaled(node.get_scale()),
        (Some(Some(skeleton)), Some(attachment)) => {
            bone_frame(&skeleton, skeleton.find_bone(&attachment.get_bone_name()))
        }
        _ => node.get_transform(),
    };
    lineage(node).map_while(|node| cast::<Node3D>(&node)).fold(Transform3D::IDENTITY, |below, node| local(node) * below)
}
