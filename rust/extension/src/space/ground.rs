use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::spawner::Blocker;

use super::spatial::Spatial;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroundMode {
    None,
    Raycast,
    Navmesh,
}

/// The part of a source's properties that finds a point's height.
#[derive(Clone, Copy)]
pub struct GroundRules {
    pub mode: GroundMode,
    pub trace_height: f32,
    pub navmesh_max_distance: f32,
    pub height_offset: f32,
    pub clearance_radius: f32,
}

/// What nothing is put on top of, besides characters.
pub trait Actors {
    fn is_instance_or_viewer(&self, node: &Gd<Node>) -> bool;
    /// As a player's vehicle does.
    fn carries_a_viewer(&self, node: &Node) -> bool;
}

pub trait Ground {
    /// Puts a point of the source's world on the floor nearest `height`, clear of bodies. Returns the floor too.
    /// Only in the physics tick.
    fn settle(
        &self,
        source: Spatial,
        point: Vec3,
        height: f32,
        rules: GroundRules,
        mask: u32,
        actors: &dyn Actors,
    ) -> Result<(Vec3, Option<Spatial>), Blocker>;
}
