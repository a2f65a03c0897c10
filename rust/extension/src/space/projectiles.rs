//! What projectiles need of a physics world and of the renderer.

use glam::Vec3;
use godot::classes::{Material, Mesh, Texture2D};
use godot::prelude::*;
use spawn_budget_core::projectiles::Bounds;

use super::spatial::Spatial;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Filter {
    pub radius: f32,
    pub mask: u32,
    pub bodies: bool,
    pub areas: bool,
}

#[derive(Clone, Copy)]
pub struct Contact {
    pub rid: Rid,
    pub collider: Option<InstanceId>,
    pub shape: i64,
    /// Of a crowd, and otherwise 0.
    pub member: i64,
    /// Part of the level, whose every surface counts as one to pierce.
    pub is_scenery: bool,
    pub point: Vec3,
    /// `None` where the stretch began inside the collider.
    pub normal: Option<Vec3>,
    /// Where the projectile is at that moment.
    pub centre: Vec3,
}

/// What can be hit and is in no physics world.
pub trait Bodiless {
    fn first_contact(
        &self,
        from: Vec3,
        to: Vec3,
        radius: f32,
        passes_through: &dyn Fn(&Contact) -> bool,
    ) -> Option<Contact>;
}

pub trait Sweeper {
    /// Readies it for one physics tick in the node's world. False if that cannot be asked now.
    fn begin(&self, node: Spatial, filter: Filter) -> bool;
    fn may_touch(&self, from: Vec3, to: Vec3) -> bool;
    /// The first contact on the stretch that the projectile does not pass through.
    fn first_contact(&self, from: Vec3, to: Vec3, passes_through: &dyn Fn(&Contact) -> bool) -> Option<Contact>;
    /// The bounds of all that could be hit in the region. `None` if some has none that are cheap, or there is too much.
    fn colliders(&self, region: Bounds, most_shapes: usize) -> Option<Vec<Bounds>>;
    /// For a tick that does not ask for them.
    fn forget_colliders(&self);
}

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
