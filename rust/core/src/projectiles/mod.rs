//! Projectiles in packed storage: their flight, and which of them could touch anything.

mod broad_phase;
mod flight;
mod skipping;
mod store;

pub use broad_phase::BroadPhase;
pub use flight::{Forces, Projectile};
pub use skipping::Skipping;
pub use store::{MOST_PROJECTILES, ProjectileId, Store};
