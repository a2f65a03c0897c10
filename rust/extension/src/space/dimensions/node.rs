//! Reading and setting where a Node3D or a Node2D is.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Affine3A, Vec3};
use godot::classes::{CanvasItem, Curve2D, Curve3D, Path2D, Path3D, World2D, World3D};
use godot::prelude::*;
use spawn_budget_paired::paired;

use super::{ThreeD, TwoD};
use crate::engine::direct::{node_2d, node_3d};
use crate::engine::{NodeRef, cast, direct, name};
use crate::space::convert::{
    METRE_2D, METRE_3D, ToCore, ToEngine, affine_2d, affine_3d, rotation_of, transform_2d, transform_3d,
};
use crate::space::dimension::Dimension;
use crate::space::spatial::{Pose, Spatial, SpatialNode, Turn};

#[paired]
pub fn world_3d(node: Spatial) -> Option<Gd<World3D>> {
    let Spatial::ThreeD(node) = node else { return None };
    in_tree(node)?.get_world_3d()
}

fn in_tree<T: Inherits<Node>>(node: NodeRef<T>) -> Option<Gd<T>> {
    if direct::node::is_inside_tree(&node) { node.get() } else { None }
}

#[paired]
fn global_3d(node: NodeRef<Node3D>) -> Option<Transform3D> {
    direct::node::is_inside_tree(&node).then(|| node_3d::get_global_transform(&node))
}

#[paired]
fn curve_3d(node: NodeRef<Node3D>) -> Option<Gd<Curve3D>> {
    node.get()?.try_cast::<Path3D>().ok()?.get_curve().filter(|curve| curve.get_baked_length() > 0.0)
}

#[paired]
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
        if let Some(mut node) = in_tree(*self) {
            node.set_global_position(position.to_3d());
        }
    }

    fn frame(&self) -> Option<Affine3A> {
        global_3d(*self).map(affine_3d)
    }

    fn set_frame(&self, frame: Affine3A) {
        self.set_global_pose(Pose::ThreeD(transform_3d(frame)));
    }

    fn set_global_pose(&self, pose: Pose) {
        if let Pose::ThreeD(transform) = pose
            && direct::node::is_inside_tree(self)
        {
            node_3d::set_global_transform(self, transform);
        }
    }

    fn local_pose(&self) -> Option<Pose> {
        Some(Pose::ThreeD(self.get()?.get_transform()))
    }

    fn set_local_pose(&self, pose: Pose) {
        if let Pose::ThreeD(transform) = pose {
            node_3d::set_transform(self, transform);
        }
    }

    fn is_top_level(&self) -> bool {
        node_3d::is_set_as_top_level(self)
    }

    #[cfg(IS_3D)]
    fn unusual_turn(&self) -> Option<Turn> {
        let node = self.get()?;
        let rotation: Vector3 = Object::get(node.upcast_ref(), name!(c"rotation")).try_to().ok()?;
        let scale = node.get_scale();
        let is_usual = rotation.x.abs() <= FRAC_PI_2
            && rotation.y.abs().max(rotation.z.abs()) <= PI
            && scale.x.min(scale.y).min(scale.z) >= 0.0;
        let turn = [rotation.x, rotation.y, rotation.z, scale.x, scale.y, scale.z];
        (!is_usual && rotation.is_finite() && scale.is_finite()).then_some(turn)
    }

    #[cfg(IS_2D)]
    fn unusual_turn(&self) -> Option<Turn> {
        let node = self.get()?;
        let rotation: f32 = Object::get(node.upcast_ref(), name!(c"rotation")).try_to().ok()?;
        let scale = node.get_scale();
        let is_usual = rotation.abs() <= PI && scale.x >= 0.0;
        (!is_usual && rotation.is_finite() && scale.is_finite()).then_some([rotation, 0.0, 0.0, scale.x, scale.y, 1.0])
    }

    fn set_turn(&self, turn: Turn) {
        let rotation = by_dimension!(Vector3::new(turn[0], turn[1], turn[2]), turn[0]);
        let scale = by_dimension!(Vector3::new(turn[3], turn[4], turn[5]), Vector2::new(turn[3], turn[4]));
        for (property, value) in [(name!(c"rotation"), rotation.to_variant()), (name!(c"scale"), scale.to_variant())] {
            if let Some(mut node) = self.get() {
                node.set(property, &value);
            }
        }
    }

    fn park_at(&self, location: Vec3) {
        node_3d::set_position(self, by_dimension!(location, location.with_z(-location.y)).to_3d());
    }

    fn scale(&self) -> Vec3 {
        self.get().map_or(Vec3::ONE, |node| node.get_scale().to_core() * METRE_3D)
    }

    fn set_pose_under(&self, parent: &Gd<Node>, pose: Pose) {
        let Pose::ThreeD(at) = pose else { return };
        let frame = by_dimension!(
            cast::<Node3D>(parent).and_then(|it| global_3d((&it).into())),
            cast::<CanvasItem>(parent).filter(|it| it.is_inside_tree()).map(|it| it.get_global_transform())
        );
        let frame = frame.filter(|frame| *frame != Transform3D::IDENTITY && !node_3d::is_set_as_top_level(self));
        // A parent that is scaled to nothing has no inverse.
        let local = frame.map(|frame| frame.affine_inverse() * at).filter(Transform3D::is_finite);
        node_3d::set_transform(self, local.unwrap_or(at));
    }

    #[cfg(IS_3D)]
    fn pose_at(&self, position: Vec3, yaw: Option<f32>) -> Pose {
        let own = || rotation_of(global_3d(*self).unwrap_or_default().basis);
        let basis = yaw.map_or_else(own, |yaw| Basis::from_axis_angle(Vector3::UP, yaw));
        Pose::ThreeD(Transform3D::new(basis, position.to_3d()))
    }

    /// A source under a mirrored character must not stand its instances on their heads, so the angle is taken from
    /// the source's Y axis.
    #[cfg(IS_2D)]
    fn pose_at(&self, position: Vec3, yaw: Option<f32>) -> Pose {
        let own = || Vector2::DOWN.angle_to(global_2d(*self).unwrap_or_default().b);
        Pose::TwoD(Transform2D::from_angle_origin(yaw.unwrap_or_else(own), position.to_2d()))
    }

    fn beside_path(&self, share: f32, sideways: f32) -> Option<Vec3> {
        const STEP: f32 = 0.05 * METRE_3D;
        let frame = global_3d(*self)?;
        let curve = curve_3d(*self)?;
        let offset = share * curve.get_baked_length();
        let at = |offset: f32| (frame * curve.sample_baked_ex().offset(offset).done()).to_core();
        let on_path = at(offset);
        let along = at(offset + STEP) - at(offset - STEP);
        Some(on_path + along.cross(Vec3::Y).normalize_or(Vec3::X) * sideways)
    }

    fn has_path(&self) -> bool {
        curve_3d(*self).is_some()
    }
}
