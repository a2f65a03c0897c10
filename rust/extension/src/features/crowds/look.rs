//! What a crowd needs of the renderer.

use glam::Vec3;
use godot::classes::{Material, Mesh, SpriteFrames};
use godot::prelude::*;
use spawn_budget_core::crowds::{Clip, Clips, Districts, DrawTime, Threads};
use spawn_budget_core::find_animation;

use super::classes::SpawnBudgetCrowdModel;
use super::state::CrowdState;
use crate::space::Spatial;

#[derive(Clone, PartialEq)]
pub enum CrowdLook {
    Mesh(CrowdMesh),
    Sprites(CrowdSprites),
}

#[derive(Clone, PartialEq)]
pub struct CrowdMesh {
    pub mesh: Gd<Mesh>,
    pub material: Option<Gd<Material>>,
    /// For a baked mesh.
    pub model: Option<(Gd<SpawnBudgetCrowdModel>, Clips)>,
    /// Its front is +Z.
    pub is_reversed: bool,
    pub casts_shadow: bool,
}

#[derive(Clone, PartialEq)]
pub struct CrowdSprites {
    pub frames: Gd<SpriteFrames>,
    /// By action.
    pub animations: [StringName; 4],
    pub offset: Vector2,
}

/// How far a member's look extends from its position.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    pub own: f32,
    pub with_shadow: f32,
}

/// What all the crowds of a world are drawn by in one frame.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub camera: Option<Vec3>,
    /// `None` where every lamp can light every member.
    pub districts: Option<&'a Districts>,
    pub threads: &'a Threads,
}

/// Draws all of one crowd's members through the RenderingServer, until it is dropped.
pub trait CrowdDrawing {
    /// Returns the clips of the actions, and those of the `gestures`. May run a resource's script.
    fn set_look(&mut self, node: Spatial, look: CrowdLook, gestures: &[String]) -> (Clips, &[Option<Clip>]);
    fn reach(&self) -> Reach;
    /// Draws those that were listed as visible, and returns their number.
    fn show(&mut self, crowd: &CrowdState, time: &DrawTime, view: View) -> usize;
}

impl CrowdLook {
    pub fn has_animation(&self, name: &str) -> bool {
        let known = match self {
            Self::Mesh(CrowdMesh { model: Some((model, _)), .. }) => model.bind().get_animation_names(),
            Self::Mesh(_) => return false,
            Self::Sprites(sprites) => sprites.frames.get_animation_names(),
        };
        find_animation(name, &known.as_slice().iter().map(GString::to_string).collect::<Vec<_>>()).is_some()
    }
}

impl Reach {
    pub fn max(self, other: Self) -> Self {
        Self { own: self.own.max(other.own), with_shadow: self.with_shadow.max(other.with_shadow) }
    }
}
