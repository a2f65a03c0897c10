//! All that differs between a 2D and a 3D crowd: drawing, baking, reading the level, and weapons.
//!
//! `drawing_2d.rs` and `drawing_3d.rs` fill a `batch.rs` for each group of members, the first from a `sheet.rs` of
//! frames, and the second with a mesh from `baking/`. `lamps.rs` finds the lights.
//! `matching.rs` poses a new instance as its member was drawn.
//!
//! `wall_reading.rs` copies the colliders that `body_search.rs` finds, with their `geometries.rs` from
//! `shape_reading.rs`. `navmesh_reading.rs` copies the `region_sources.rs`, and `link_reading.rs` links and obstacles.
//! `hit_area.rs` and `rays.rs` are for weapons.

mod baking;
mod batch;
mod body_search;
mod drawing_2d;
mod drawing_3d;
mod geometries;
mod hit_area;
mod lamps;
mod link_reading;
mod matching;
mod navmesh_reading;
mod rays;
mod region_sources;
mod shape_reading;
mod sheet;
mod wall_reading;

use glam::{Affine3A, Vec2, Vec3};
use godot::prelude::*;
use spawn_budget_core::crowds::Appearance;
use spawn_budget_paired::paired;

use super::look::{CrowdDrawing, CrowdLook};
use super::readers::{NavmeshReader, WallReader};
use crate::engine::{direct, nodes_from};
use crate::space::{Dimension, Pose, ThreeD, ToEngine, TwoD, placed_2d};

pub use baking::{BakedModel, bake};
pub use hit_area::{HitArea2D, HitArea3D};
pub(super) use lamps::Lamps;
pub use matching::play_on_instance;
pub(super) use rays::RayKeys;
pub use shape_reading::{read_shape_2d, read_shape_3d};

/// What only crowds need of a dimension.
pub trait CrowdDimension {
    fn new_drawing(&self) -> Box<dyn CrowdDrawing>;
    fn new_navmesh_reader(&self) -> Box<dyn NavmeshReader>;
    fn new_wall_reader(&self) -> Box<dyn WallReader>;
    /// Of an instance that stands in for a member.
    fn pose_of(&self, position: Vec3, facing: Vec2, look: Option<&CrowdLook>) -> Pose;
    /// The way that a member faces whose instance has this pose. `None` where it does not tell.
    fn facing_of(&self, pose: Affine3A, look: Option<&CrowdLook>) -> Option<Vec3>;
    /// Moves a new instance's animation to where the member's was, and in 2D flips it alike. Runs user code.
    fn match_appearance(
        &self,
        root: &Gd<Node>,
        appearance: &Appearance,
        animation: &StringName,
        look: Option<&CrowdLook>,
    );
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
        Box::new(by_dimension!(drawing_3d::MeshDrawing::default(), drawing_2d::SpriteDrawing::default()))
    }

    fn new_navmesh_reader(&self) -> Box<dyn NavmeshReader> {
        Box::<navmesh_reading::Reader3D>::default()
    }

    fn new_wall_reader(&self) -> Box<dyn WallReader> {
        Box::<wall_reading::Walls3D>::default()
    }

    fn pose_of(&self, position: Vec3, _facing: Vec2, _look: Option<&CrowdLook>) -> Pose {
        Pose::ThreeD(by_dimension!(drawing_3d::transform_of(position, _facing, _look), placed_2d(position)))
    }

    fn facing_of(&self, _pose: Affine3A, _look: Option<&CrowdLook>) -> Option<Vec3> {
        by_dimension!(Some(Vec3::from(_pose.z_axis) * drawing_3d::front_of(_look)), None)
    }

    fn match_appearance(
        &self,
        root: &Gd<Node>,
        appearance: &Appearance,
        animation: &StringName,
        _look: Option<&CrowdLook>,
    ) {
        for node in nodes_from(root.clone()).iter().filter_map(direct::alive) {
            #[cfg(IS_2D)]
            matching::match_sprite(&node, appearance, animation, _look);
            matching::match_mixer(&node, appearance, animation);
        }
    }

    fn points_to_variant(&self, points: &mut dyn Iterator<Item = Vec3>) -> Variant {
        points.map(ToEngine::to_3d).collect::<PackedVector3Array>().to_variant()
    }
}
