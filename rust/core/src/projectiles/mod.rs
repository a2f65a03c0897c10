//! Projectiles in packed storage: their flight, and which of them could touch anything.
//!
//! `store.rs` holds them and `flight.rs` moves one. `broad_phase.rs` tells which are near no collider and need no
//! sweep, and `skipping.rs` whether finding that out is worth its time.

mod broad_phase;
mod flight;
mod skipping;
mod store;

pub use broad_phase::BroadPhase;
pub use flight::{Forces, Projectile};
pub use skipping::Skipping;
pub use store::{MOST_PROJECTILES, ProjectileId, Store};
