//! What projectiles need of the renderer.

use glam::Vec3;
use godot::classes::{Material, Mesh, Texture2D};
use godot::prelude::*;

use crate::space::Spatial;

#[derive(Clone)]
pub enum Look {
    Mesh { mesh: Gd<Mesh>, material: Option<Gd<Material>> },
    Sprite(Sprite),
}

#[derive(Clone, PartialEq)]
pub struct Sprite {
    pub texture: Gd<Texture2D>,
    /// Across and down.
    pub frames: Vector2i,
    pub frames_per_second: f32,
}

/// All of one node's projectiles, straight in the renderer. They go when this does.
pub trait ProjectileDrawing {
    /// May drop a resource.
    fn set_look(&mut self, node: Spatial, look: Look);
    /// Takes the position, the velocity and the age of each.
    fn show(&mut self, flying: &mut dyn ExactSizeIterator<Item = (Vec3, Vec3, f32)>);
}
