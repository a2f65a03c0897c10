//! Projectiles in packed storage: their flight, and which of them could touch anything.

mod broad_phase;
mod flight;
mod skipping;
mod store;

pub use broad_phase::{Bounds, BroadPhase};
pub use flight::{Forces, Projectile};
pub use store::{MOST_PROJECTILES, ProjectileId, Store};

pub use skipping::Skipping;
