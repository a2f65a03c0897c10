use glam::{Affine3A, Vec3};
use godot::classes::{Curve3D, Path3D, World3D};
use godot::prelude::*;

use super::ThreeD;
use super::convert::{ToCore, ToEngine, affine_of, rotation_of, transform_of};
use crate::engine::NodeRef;
use crate::engine::direct::{self, node_3d};
use crate::space::dimension::Dimension;
use crate::space::spatial::{Pose, Spatial, SpatialNode};

pub(super) fn world_3d(Spatial::ThreeD(node): Spatial) -> Option<Gd<World3D>> {
    in_tree(node)?.get_world_3d()
}

fn in_tree(node: NodeRef<Node3D>) -> Option<Gd<Node3D>> {
    direct::node::is_inside_tree(&node).then(|| node.get())?
}

fn global_transform(node: NodeRef<Node3D>) -> Option<Transform3D> {
    direct::node::is_inside_tree(&node).then(|| node_3d::get_global_transform(&node))
}

fn curve_of(node: NodeRef<Node3D>) -> Option<Gd<Curve3D>> {
    node.get()?.try_cast::<Path3D>().ok()?.get_curve().filter(|curve| curve.get_baked_length() > 0.0)
}

impl SpatialNode for NodeRef<Node3D> {
    fn dimension(&self) -> &'static dyn Dimension {
        &ThreeD
    }

    fn node(&self) -> Option<Gd<Node>> {
        self.upcast().get()
    }

    fn is_shown(&self) -> bool {
        in_tree(*self).is_some_and(|node| node.is_visible_in_tree())
    }

    #[inline]
    fn position(&self) -> Option<Vec3> {
        direct::node::is_inside_tree(self).then(|| node_3d::get_global_position(self).to_core())
    }

    fn set_position(&self, position: Vec3) {
        in_tree(*self).into_iter().for_each(|mut node| node.set_global_position(position.to_engine()));
    }

    fn frame(&self) -> Option<Affine3A> {
        global_transform(*self).map(affine_of)
    }

    fn set_frame(&self, frame: Affine3A) {
        in_tree(*self).into_iter().for_each(|mut node| node.set_global_transform(transform_of(frame)));
    }

    fn local_pose(&self) -> Option<Pose> {
        Some(Pose::ThreeD(self.get()?.get_transform()))
    }

    fn set_local_pose(&self, Pose::ThreeD(transform): Pose) {
        node_3d::set_transform(self, transform);
    }

    fn set_local_position(&self, position: Vec3) {
        node_3d::set_position(self, position.to_engine());
    }

    fn scale(&self) -> Vec3 {
        self.get().map_or(Vec3::ONE, |node| node.get_scale().to_core())
    }

    fn set_pose_under(&self, parent: &Gd<Node>, Pose::ThreeD(at): Pose) {
        let frame = ThreeD.spatial(parent).and_then(|Spatial::ThreeD(parent)| global_transform(parent));
        let frame = frame.filter(|frame| *frame != Transform3D::IDENTITY && !node_3d::is_set_as_top_level(self));
        // A parent that is scaled to nothing has no inverse.
        let local = frame.map(|frame| frame.affine_inverse() * at).filter(Transform3D::is_finite);
        node_3d::set_transform(self, local.unwrap_or(at));
    }

    fn pose_at(&self, position: Vec3, yaw: Option<f32>) -> Pose {
        let own = || rotation_of(global_transform(*self).unwrap_or_default().basis);
        let basis = yaw.map_or_else(own, |yaw| Basis::from_axis_angle(Vector3::UP, yaw));
        Pose::ThreeD(Transform3D::new(basis, position.to_engine()))
    }

    fn beside_path(&self, share: f32, sideways: f32) -> Option<Vec3> {
        const STEP: f32 = 0.05;
        let (frame, curve) = (global_transform(*self)?, curve_of(*self)?);
        let offset = share * curve.get_baked_length();
        let at = |offset: f32| frame * curve.sample_baked_ex().offset(offset).done();
        let right =
            (at(offset + STEP) - at(offset - STEP)).cross(Vector3::UP).try_normalized().unwrap_or(Vector3::RIGHT);
        Some((at(offset) + right * sideways).to_core())
    }

    fn has_path(&self) -> bool {
        curve_of(*self).is_some()
    }
}
