//! Where projectiles meet what has no body, such as the members of a crowd. Neither feature knows the other.

use glam::Vec3;
use godot::prelude::*;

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
    /// Cheaper than `first_contact`.
    fn may_touch(&self, from: Vec3, to: Vec3, radius: f32) -> bool;
    /// Whether that collider only follows one of them, which is hit in its place.
    fn is_proxy(&self, collider: InstanceId) -> bool;
}
