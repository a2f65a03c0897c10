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

impl Filter {
    /// One that lets through all that either does.
    pub fn with(self, other: Self) -> Self {
        Self {
            radius: self.radius.max(other.radius),
            mask: self.mask | other.mask,
            bodies: self.bodies || other.bodies,
            areas: self.areas || other.areas,
        }
    }

    pub fn accepts(&self, is_area: bool, layer: u32) -> bool {
        (if is_area { self.areas } else { self.bodies }) && layer & self.mask != 0
    }

    /// Members count as bodies.
    pub fn mask_for_members(&self) -> u32 {
        if self.bodies { self.mask } else { 0 }
    }
}

pub trait Sweeper {
    /// Readies it for one physics tick in the node's world. False if that cannot be asked now.
    fn begin(&self, node: Spatial) -> bool;
    /// False if the stretch is free of colliders. Cheaper than `first_contact`.
    fn may_touch(&self, filter: Filter, from: Vec3, to: Vec3) -> bool;
    /// The first contact on the stretch that the projectile does not pass through.
    fn first_contact(
        &self,
        filter: Filter,
        stretch: [Vec3; 2],
        passes_through: &dyn Fn(&Contact) -> bool,
    ) -> Option<Contact>;
    /// The bounds of all that could be hit in the region. `None` if some shape's are costly to read, or if there are
    /// more than `most_shapes`.
    fn colliders(&self, filter: Filter, region: Bounds, most_shapes: usize) -> Option<Vec<Bounds>>;
    /// For a tick that does not call `colliders`, after which what that remembers is stale.
    fn forget_colliders(&self);
}
