//! The two dimensions. What is `#[paired]` is written for 3D and serves both.
//!
//! `cameras` and `body_limit` are 3D's own, and `canvas_views` and `tiles` 2D's. `node` implements `SpatialNode`, and
//! `ground`, with `navmesh` and `solids`, implements `Ground`. `drawing`, `sprite_material` and `shader_copies` serve
//! the features that draw many copies.

mod body_limit;
mod cameras;
mod canvas_views;
mod drawing;
mod ground;
mod navmesh;
mod node;
mod query_sphere;
mod shader_copies;
mod solids;
mod sprite_material;
mod tiles;

use glam::{Affine3A, Vec3};
use godot::classes::Viewport;
use godot::prelude::*;
use spawn_budget_core::{Viewers, WorldId};
use spawn_budget_paired::paired;

use super::convert::{METRE_2D, METRE_3D, ToCore, transform_2d, transform_3d};
use super::dimension::{Dimension, ViewRank};
use super::ground::Ground;
use super::root_kind::RootKind;
use super::spatial::{Pose, Spatial, spatial_2d, spatial_3d};
use crate::engine::{cast, direct, name};

pub use body_limit::{IS_JOLT, body_limit_warning};
pub use cameras::world_3d_of;
pub use canvas_views::canvas_of;
pub use drawing::{CanvasItemRid, Following, fit_buffer, quad, sheet_of};
pub use node::{world_2d, world_3d};
pub use query_sphere::{QuerySphere2D, QuerySphere3D};
pub use shader_copies::{shader_from, text_of, uniforms_of};
pub use sprite_material::SpriteMaterial;
pub use tiles::{has_a_one_way_shape, is_the_open_side};

#[paired]
pub struct ThreeD;

#[paired]
impl Dimension for ThreeD {
    fn kind(&self) -> RootKind {
        RootKind::ThreeD
    }

    fn up(&self) -> Vec3 {
        Vector3::UP.to_core() * METRE_3D
    }

    fn spatial(&self, node: &Gd<Node>) -> Option<Spatial> {
        Some(spatial_3d(&cast::<Node3D>(node)?))
    }

    fn world_of(&self, node: &Node) -> WorldId {
        by_dimension!(cameras::world_of, canvas_views::world_of)(node)
    }

    fn can_ask_physics(&self) -> bool {
        super::ground::can_ask_physics("physics/3d/run_on_separate_thread")
    }

    fn has_world(&self, world: WorldId) -> bool {
        by_dimension!(cameras::world_3d_of(world), canvas_views::canvas_of(world)).is_some()
    }

    fn view_rank(&self, viewport: &Viewport) -> Option<ViewRank> {
        by_dimension!(cameras::rank, canvas_views::rank)(viewport)
    }

    fn add_camera(&self, viewport: &Viewport, viewers: &mut Viewers) -> Option<Gd<Node>> {
        by_dimension!(cameras::add, canvas_views::add)(viewport, viewers)
    }

    fn add_other_views(&self, _viewers: &mut Viewers) {
        #[cfg(IS_2D)]
        canvas_views::add_layers(_viewers);
    }

    fn is_moving_body(&self, node: &Gd<Node>) -> bool {
        let class = direct::class_name(node);
        [name!(c"CharacterBody3D"), name!(c"RigidBody3D"), name!(c"VehicleBody3D"), name!(c"AnimatableBody3D")]
            .contains(&&class)
    }

    fn pose_of(&self, frame: Affine3A) -> Pose {
        Pose::ThreeD(transform_3d(frame))
    }

    fn new_top_level_node(&self) -> Gd<Node> {
        let mut node = Node3D::new_alloc();
        node.set_as_top_level(true);
        node.upcast()
    }

    fn new_ground(&self) -> Box<dyn Ground> {
        Box::<ground::Ground3D>::default()
    }
}
