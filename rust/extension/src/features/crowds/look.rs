//! What a crowd needs of the renderer.

use godot::classes::{Material, Mesh, SpriteFrames};
use godot::prelude::*;
use spawn_budget_core::crowds::{Clips, Crowd, DrawTime, Threads};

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

/// Draws all of one crowd's members through the RenderingServer, until it is dropped.
pub trait CrowdDrawing {
    /// May run a resource's script.
    fn set_look(&mut self, node: Spatial, look: CrowdLook) -> Clips;
    /// How far a member's look extends from its position.
    fn reach(&self) -> f32;
    /// Draws those that were listed as visible, and returns their number.
    fn show(&mut self, crowd: &mut Crowd, time: &DrawTime, threads: &Threads) -> usize;
}
