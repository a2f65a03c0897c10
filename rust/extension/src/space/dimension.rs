use std::rc::Rc;

use glam::{Affine3A, Vec3};
use godot::classes::Viewport;
use godot::prelude::*;
use spawn_budget_core::crowd::Figure;
use spawn_budget_core::projectiles::Bounds;
use spawn_budget_core::{Viewers, WorldId};

use super::crowds::{CrowdDrawing, CrowdLook, NavmeshReader};
use super::ground::Ground;
use super::handler::NodeHandler;
use super::projectiles::{ProjectileDrawing, Sweeper};
use super::root_kind::RootKind;
use super::spatial::{Pose, Spatial};

/// 2D or 3D. Vectors are in the core's space, which counts metres.
pub trait Dimension {
    fn kind(&self) -> RootKind;

    /// Its place in `DIMENSIONS`.
    fn index(&self) -> usize {
        self.kind() as usize
    }

    /// Against gravity: in 2D, up the screen.
    fn up(&self) -> Vec3;

    /// Makes the container's children inherit from `parent` as its own do.
    fn match_container(&self, container: &Gd<Node>, parent: &Gd<Node>);

    fn spatial(&self, node: &Gd<Node>) -> Option<Spatial>;
    fn character_body(&self, node: &Gd<Node>) -> Option<Rc<dyn CharacterBody>>;
    /// In its own space.
    fn extent_of(&self, node: &Gd<Node>) -> Option<Bounds>;
    /// Whether bodies may stand on it.
    fn is_floor(&self, node: &Gd<Node>) -> bool;
    fn pose_of(&self, frame: Affine3A) -> Pose;
    /// The stored properties that make up a node's transform.
    fn pose_properties(&self) -> &'static [&'static str];
    /// Whether physics or a slide moves it, whatever its parent does.
    fn is_moving_body(&self, node: &Gd<Node>) -> bool;
    /// The bodies that it does not collide with. `None` stands for one that has been freed.
    fn collision_exceptions(&self, node: &Gd<Node>) -> Vec<Option<Gd<Node>>>;
    fn body_limit_warning(&self, colliders: usize) -> Option<String>;
    /// What its node classes need to be parked and woken.
    fn handlers(&self) -> &'static [&'static dyn NodeHandler];

    /// Whether a node of this class only stands there, and so may enter the tree before the rest of its scene.
    fn is_scenery(&self, class: &str) -> bool;
    /// Whether this listener of the engine's must hear that a node leaves the tree, when it is only parked.
    fn prepare_for_exit(&self, listener: Gd<Object>, for_good: bool) -> bool;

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

    fn pose_in_flight(&self, position: Vec3, velocity: Vec3) -> Pose;
    fn pose_on_surface(&self, position: Vec3, normal: Vec3) -> Pose;

    /// A parent whose children are in world space.
    fn new_top_level_node(&self) -> Gd<Node>;
    fn new_ground(&self) -> Box<dyn Ground>;
    fn new_sweeper(&self) -> Rc<dyn Sweeper>;
    fn new_projectile_drawing(&self) -> Box<dyn ProjectileDrawing>;
    fn new_crowd_drawing(&self) -> Box<dyn CrowdDrawing>;
    fn new_navmesh_reader(&self) -> Box<dyn NavmeshReader>;
    /// Of an instance that stands in for a member.
    fn pose_of_figure(&self, figure: &Figure, look: Option<&CrowdLook>) -> Pose;
    /// The way that a member faces whose instance has this pose. `None` where it does not tell.
    fn facing_of(&self, pose: Affine3A, look: Option<&CrowdLook>) -> Option<Vec3>;
    /// Gives a new instance the member's moment of its animation, and in 2D its side. Runs user code.
    fn match_figure(&self, root: &Gd<Node>, figure: &Figure, animation: &StringName, look: Option<&CrowdLook>);
    /// As a packed array.
    fn points_to_variant(&self, points: &mut dyn Iterator<Item = Vec3>) -> Variant;
    /// Takes the nodes of an instance that is outside the tree, draws what it can of them under `parent`, and frees all.
    fn new_warm_up(&self, nodes: &[Gd<Node>], parent: &Gd<Node>) -> Option<Box<dyn WarmUp>>;
    /// Stops and hides an instance but for the particles that it has left in the world. Returns how long those last.
    fn leave_only_trails(&self, nodes: &[Gd<Node>], set: &mut dyn FnMut(&Gd<Node>, &str, Variant)) -> Option<f64>;
    /// `None` for a world of another dimension.
    fn new_line_drawing(&self, world: WorldId) -> Option<Box<dyn LineDrawing>>;
}

/// Of the viewports that show one world, only those of the highest rank count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ViewRank {
    /// A minimap or a weapon overlay.
    Auxiliary,
    /// A 2D view that nothing steers.
    Unsteered,
    Main,
}

/// On a freed body each does nothing, and answers with its type's default.
pub trait CharacterBody {
    fn is_in_tree(&self) -> bool;
    /// `None` outside the tree.
    fn position(&self) -> Option<Vec3>;
    /// How far its last slide took it.
    fn position_delta(&self) -> Vec3;
    fn up(&self) -> Vec3;
    fn is_on_floor(&self) -> bool;
    fn velocity(&self) -> Vec3;

    /// In the engine's unit, as a navigation agent's distances are.
    fn ground_speed(&self) -> f32;
    fn set_velocity(&self, velocity: Vec3);
    /// Whether it collided.
    fn slide(&self) -> bool;
    /// As [`Self::slide`], and it snaps to a floor that is this many times as far.
    fn slide_snapping(&self, factor: f32) -> bool;
}

/// Each has two ends and a colour.
pub type Lines = Vec<([Vec3; 2], Color)>;

/// Lines in one world, straight in the renderer. They go when this does.
pub trait LineDrawing {
    fn show(&self, lines: &Lines);
}

/// A scene being drawn where nobody sees it, so that its shaders are compiled. It stops when this goes.
pub trait WarmUp {
    /// Call it once a frame. False when it is done.
    fn goes_on(&mut self) -> bool;
}

/// The group of the cameras and viewports that do not count.
pub fn ignored_viewers() -> &'static StringName {
    crate::engine::name!(c"spawn_viewers_ignored")
}

pub fn viewer_group() -> &'static StringName {
    crate::engine::name!(c"spawn_viewers")
}
