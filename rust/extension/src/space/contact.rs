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
    /// Whether its shape is a mesh or the like, which may be many walls.
    pub is_concave: bool,
    pub point: Vec3,
    /// `None` where the stretch began inside the collider.
    pub normal: Option<Vec3>,
    /// Where the projectile is at that moment.
    pub centre: Vec3,
}

/// A ball's way through one tick, or through the end of one.
#[derive(Clone, Copy)]
pub struct Sweep {
    pub from: Vec3,
    pub to: Vec3,
    pub radius: f32,
    pub mask: u32,
    /// The others go this share of their tick's way meanwhile, and end where they are now.
    pub share_of_tick: f32,
}

/// What can be hit and is in no physics world. Each is known by its id.
pub trait Bodiless {
    /// With the share of the sweep that came before it. The contact is on the member as it stands now.
    fn first_contact(&self, sweep: &Sweep, passes_through: &dyn Fn(&Contact) -> bool) -> Option<(Contact, f32)>;
    /// Cheaper than `first_contact`.
    fn may_touch(&self, sweep: &Sweep) -> bool;
    /// Whether that collider only follows one of them on those layers, which is hit in its place.
    fn is_proxy(&self, collider: InstanceId, mask: u32) -> bool;
    /// The one whose instance or body that collider is part of.
    fn member_behind(&self, collider: InstanceId) -> Option<i64>;

    /// With its distance.
    fn nearest(&self, point: Vec3, within: f32, mask: u32, accepts: &dyn Fn(i64) -> bool) -> Option<(i64, f32)>;
    /// Of that crowd, however far.
    fn nearest_of(&self, crowd: InstanceId, point: Vec3) -> Option<i64>;
    fn middle_of(&self, member: i64) -> Option<Vec3>;

    /// Runs user code, as `hurt` does.
    fn health_of(&self, member: i64) -> Option<f32>;
    fn hurt(&self, member: i64, amount: f32);
}
