//! What placement asks of a level's floors and navmesh. `dimensions/ground.rs` answers.

use glam::Vec3;
use godot::classes::{Engine, ProjectSettings};
use godot::prelude::*;
use spawn_budget_core::sources::Blocker;

use super::dimension::viewer_group;
use super::spatial::Spatial;
use crate::engine::NodeRef;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroundMode {
    None,
    Raycast,
    Navmesh,
}

/// The part of a source's properties that finds a point's height.
#[derive(Clone)]
pub struct GroundRules {
    pub mode: GroundMode,
    pub trace_height: f32,
    pub navmesh_max_distance: f32,
    pub height_offset: f32,
    pub clearance_radius: f32,
    /// In radians.
    pub max_slope: f32,
    /// A TileMapLayer to keep to, and the custom data that has to be true, if any.
    pub tiles: Option<(NodeRef<Node>, GString)>,
}

/// What nothing is put on top of, besides characters.
pub trait Actors {
    fn is_instance_or_viewer(&self, node: &Gd<Node>) -> bool;
    /// As a player's vehicle does.
    fn carries_a_viewer(&self, node: &Node) -> bool;
}

/// For a level that is not being played.
pub struct Scenery;

impl Actors for Scenery {
    fn is_instance_or_viewer(&self, node: &Gd<Node>) -> bool {
        node.is_in_group(viewer_group())
    }

    fn carries_a_viewer(&self, _node: &Node) -> bool {
        false
    }
}

pub struct Spot {
    pub position: Vec3,
    pub normal: Vec3,
    pub floor: Option<Spatial>,
}

pub trait Ground {
    /// Puts a point of the source's world on the floor nearest `height`, clear of bodies.
    /// Only in the physics tick.
    fn settle(
        &self,
        source: Spatial,
        point: Vec3,
        height: f32,
        rules: &GroundRules,
        mask: u32,
        actors: &dyn Actors,
    ) -> Result<Spot, Blocker>;

    /// Whether the navmesh has a path from a point on it to as near the viewer as it goes.
    fn check_path(&self, source: Spatial, point: Vec3, viewer: Vec3) -> Result<(), Blocker>;
}

pub(super) fn can_ask_physics(thread_setting: &str) -> bool {
    Engine::singleton().is_in_physics_frame()
        || !ProjectSettings::singleton().get_setting_with_override(thread_setting).booleanize()
}
