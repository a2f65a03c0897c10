//! All that differs between a 2D and a 3D crowd: drawing, baking, and reading the navmesh.

mod baking;
mod drawing_2d;
mod drawing_3d;
mod navmesh_reading;

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use spawn_budget_core::crowds::Figure;
use spawn_budget_paired::paired;

use super::look::{CrowdDrawing, CrowdLook, NavmeshReader};
use crate::engine::{direct, nodes_from};
use crate::space::{Dimension, Pose, ThreeD, ToEngine, TwoD, placed_2d};
use drawing_3d::match_mixer;

pub use baking::{BakedModel, bake};

/// What only crowds need of a dimension.
pub trait CrowdDimension {
    fn new_drawing(&self) -> Box<dyn CrowdDrawing>;
    fn new_navmesh_reader(&self) -> Box<dyn NavmeshReader>;
    /// Of an instance that stands in for a member.
    fn pose_of_figure(&self, figure: &Figure, look: Option<&CrowdLook>) -> Pose;
    /// The way that a member faces whose instance has this pose. `None` where it does not tell.
    fn facing_of(&self, pose: Affine3A, look: Option<&CrowdLook>) -> Option<Vec3>;
    /// Gives a new instance the member's moment of its animation, and in 2D its side. Runs user code.
    fn match_figure(&self, root: &Gd<Node>, figure: &Figure, animation: &StringName, look: Option<&CrowdLook>);
    /// As a packed array.
    fn points_to_variant(&self, points: &mut dyn Iterator<Item = Vec3>) -> Variant;
}

impl dyn Dimension + '_ {
    pub(super) fn crowds(&self) -> &'static dyn CrowdDimension {
        [&ThreeD as &dyn CrowdDimension, &TwoD][self.index()]
    }
}

#[paired]
impl CrowdDimension for ThreeD {
    fn new_drawing(&self) -> Box<dyn CrowdDrawing> {
        Box::new(by_dimension!(drawing_3d::Figures::new(), drawing_2d::SpriteFigures::new()))
    }

    fn new_navmesh_reader(&self) -> Box<dyn NavmeshReader> {
        Box::<navmesh_reading::Reader3D>::default()
    }

    fn pose_of_figure(&self, figure: &Figure, _look: Option<&CrowdLook>) -> Pose {
        Pose::ThreeD(by_dimension!(drawing_3d::transform_of(figure, _look), placed_2d(figure.position)))
    }

    fn facing_of(&self, _pose: Affine3A, _look: Option<&CrowdLook>) -> Option<Vec3> {
        by_dimension!(Some(Vec3::from(_pose.z_axis) * drawing_3d::front_of(_look)), None)
    }

    fn match_figure(&self, root: &Gd<Node>, figure: &Figure, animation: &StringName, _look: Option<&CrowdLook>) {
        for node in nodes_from(root.clone()).iter().filter_map(direct::alive) {
            #[cfg(IS_2D)]
            drawing_2d::match_sprite(&node, figure, animation, _look);
            match_mixer(&node, figure, animation);
        }
    }

    fn points_to_variant(&self, points: &mut dyn Iterator<Item = Vec3>) -> Variant {
        points.map(ToEngine::to_3d).collect::<PackedVector3Array>().to_variant()
    }
}
