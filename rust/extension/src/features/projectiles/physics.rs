//! What projectiles need of a physics world.

use glam::Vec3;
use spawn_budget_core::Bounds;

use crate::space::{Contact, Spatial};

/// A projectile's size, and what it can hit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Filter {
    pub radius: f32,
    pub mask: u32,
    pub bodies: bool,
    pub areas: bool,
}

pub trait Sweeper {
    /// Readies it for one physics tick in the node's world. False if that cannot be asked now.
    fn begin(&self, node: Spatial, filter: Filter) -> bool;
    /// False if the stretch is free of colliders. Cheaper than `first_contact`.
    fn may_touch(&self, from: Vec3, to: Vec3) -> bool;
    /// The first contact on the stretch that the projectile does not pass through.
    fn first_contact(&self, from: Vec3, to: Vec3, passes_through: &dyn Fn(&Contact) -> bool) -> Option<Contact>;
    /// The bounds of all that could be hit in the region. `None` if some shape's are costly to read, or if there are
    /// more than `most_shapes`.
    fn colliders(&self, region: Bounds, most_shapes: usize) -> Option<Vec<Bounds>>;
    /// For a tick that does not call `colliders`, after which what that remembers is stale.
    fn forget_colliders(&self);
}
