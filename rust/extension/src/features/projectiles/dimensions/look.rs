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

pub struct DrawnProjectile {
    pub position: Vec3,
    pub velocity: Vec3,
    pub age: f32,
}

/// Draws all of one node's projectiles through the RenderingServer, until it is dropped.
pub trait ProjectileDrawing {
    /// May drop a resource.
    fn set_look(&mut self, node: Spatial, look: Look);
    fn show(&mut self, flying: &mut dyn ExactSizeIterator<Item = DrawnProjectile>);
}
