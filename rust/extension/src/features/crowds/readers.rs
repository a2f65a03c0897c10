//! What the crowds of a world need of its physics and navigation servers. All of it is for the physics tick.

use godot::prelude::*;
use spawn_budget_core::crowds::Simulation;

use crate::engine::StateCell;
use crate::space::Spatial;

/// A change to the level is noticed within this time.
const SECONDS_PER_ROUND: f32 = 0.15;

/// What a reader works on. It borrows the simulation only between its calls of the engine.
pub struct Reading<'a> {
    pub simulation: &'a StateCell<Simulation>,
    /// Any node of the world.
    pub node: Spatial,
    /// The collision layers that any of the crowds heeds.
    pub mask: u32,
    /// Whether that is the root of a promoted instance or of a member's body, which are no walls.
    pub is_stand_in: &'a dyn Fn(InstanceId) -> bool,
}

/// Keeps the copy of a world's colliders up to date.
pub trait WallReader {
    /// One tick's share of a round, in which everything is looked at once.
    fn watch(&mut self, reading: &Reading, ticks_per_round: usize);
    /// Finds the colliders of the tiles that members need, and has those cut.
    fn fetch_tiles(&mut self, reading: &Reading);
    /// The node that a solid was read from.
    fn collider_of(&self, solid: u64) -> Option<InstanceId>;
}

/// The same for its navigation regions, links and obstacles.
pub trait NavmeshReader {
    fn watch(&mut self, reading: &Reading, ticks_per_round: usize);
    /// For a crowd that has just come, perhaps with a level whose regions the server has yet to list.
    fn look_again(&mut self);
}

pub fn ticks_per_round(seconds_per_tick: f32) -> usize {
    ((SECONDS_PER_ROUND / seconds_per_tick) as usize).clamp(1, 9)
}

/// The indices of that tick's share of so many things.
pub fn share_of(count: usize, tick: usize, ticks_per_round: usize) -> impl Iterator<Item = usize> {
    (tick % ticks_per_round..count).step_by(ticks_per_round)
}
