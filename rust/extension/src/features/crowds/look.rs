//! What a crowd needs of the renderer and of the navigation server.

use std::sync::Arc;

use glam::Vec3;
use godot::classes::{Material, Mesh, SpriteFrames};
use godot::prelude::*;
use spawn_budget_core::WorldViewers;
use spawn_budget_core::crowds::{Clips, Crowd, Moment, Navmesh, Threads};

use crate::space::Spatial;

#[derive(Clone, PartialEq)]
pub enum CrowdLook {
    Mesh(CrowdMesh),
    /// With the name of each action's animation.
    Sprites(Gd<SpriteFrames>, [StringName; 4]),
}

#[derive(Clone, PartialEq)]
pub struct CrowdMesh {
    pub mesh: Gd<Mesh>,
    pub material: Option<Gd<Material>>,
    /// For a baked model.
    pub clips: Option<Clips>,
    /// Its front is +Z.
    pub is_reversed: bool,
    pub casts_shadow: bool,
}

/// All of one crowd's members, straight in the renderer. They go when this does.
pub trait CrowdDrawing {
    /// May run a resource's script.
    fn set_look(&mut self, node: Spatial, look: CrowdLook) -> Clips;
    /// Returns how many it drew.
    fn show(&mut self, crowd: &Crowd, viewers: Option<&WorldViewers>, moment: &Moment, threads: &Threads) -> usize;
}

#[derive(Clone)]
pub enum Navigable {
    /// The level may have a navmesh, which is still being read.
    NotYet,
    No,
    On(Arc<Navmesh>),
}

/// Keeps a copy of one world's navmesh up to date.
pub trait NavmeshReader {
    /// One physics tick's share of the work. `floor_near` gives the height of the floor under a corner.
    fn advance(&mut self, node: Spatial, floor_near: &dyn Fn(Vec3) -> Option<f32>) -> Navigable;
}
