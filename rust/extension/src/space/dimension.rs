//! What several features need of a dimension. Each feature has the rest in its own `dimensions` folder.

use glam::{Affine3A, Vec3};
use godot::classes::Viewport;
use godot::prelude::*;
use spawn_budget_core::{Viewers, WorldId};

use super::ground::Ground;
use super::root_kind::RootKind;
use super::spatial::{Pose, Spatial};
use crate::engine::name;

/// 2D or 3D. Vectors are in the core's space, which counts metres.
pub trait Dimension {
    fn kind(&self) -> RootKind;

    /// Its place in `DIMENSIONS`.
    fn index(&self) -> usize {
        self.kind() as usize
    }

    /// Against gravity: in 2D, up the screen.
    fn up(&self) -> Vec3;

    fn spatial(&self, node: &Gd<Node>) -> Option<Spatial>;
    fn pose_of(&self, frame: Affine3A) -> Pose;
    /// Whether physics or a slide moves it, whatever its parent does.
    fn is_moving_body(&self, node: &Gd<Node>) -> bool;

    /// The world that the node's children are in.
    fn world_of(&self, node: &Node) -> WorldId;
    /// False between physics ticks where physics has a thread of its own.
    fn can_ask_physics(&self) -> bool;

    fn has_world(&self, world: WorldId) -> bool;

    /// `None` if it shows no world of this dimension.
    fn view_rank(&self, viewport: &Viewport) -> Option<ViewRank>;

    /// Adds what the viewport shows, and returns its camera.
    fn add_camera(&self, viewport: &Viewport, viewers: &mut Viewers) -> Option<Gd<Node>>;

    /// Adds the views of the worlds that no viewport owns.
    fn add_other_views(&self, viewers: &mut Viewers);

    /// A parent whose children are in world space.
    fn new_top_level_node(&self) -> Gd<Node>;
    fn new_ground(&self) -> Box<dyn Ground>;
}

/// Of the viewports that show one world, only those of the highest rank count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ViewRank {
    /// A minimap or a weapon overlay.
    Auxiliary,
    /// A 2D view with no camera, whose canvas has not been moved.
    Unsteered,
    Main,
}

/// The group of the cameras and viewports that do not count.
pub fn ignored_viewers() -> &'static StringName {
    name!(c"spawn_viewers_ignored")
}

pub fn viewer_group() -> &'static StringName {
    name!(c"spawn_viewers")
}
