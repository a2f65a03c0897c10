//! What projectiles need of a physics world.

use glam::Vec3;
use spawn_budget_core::Bounds;

use crate::space::{Contact, Spatial};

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
    fn may_touch(&self, from: Vec3, to: Vec3) -> bool;
    /// The first contact on the stretch that the projectile does not pass through.
    fn first_contact(&self, from: Vec3, to: Vec3, passes_through: &dyn Fn(&Contact) -> bool) -> Option<Contact>;
    /// The bounds of all that could be hit in the region. `None` if some has none that are cheap, or there is too much.
    fn colliders(&self, region: Bounds, most_shapes: usize) -> Option<Vec<Bounds>>;
    /// For a tick that does not ask for them.
    fn forget_colliders(&self);
}
