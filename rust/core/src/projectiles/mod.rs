//! Projectiles in packed storage: their flight, and which of them could touch anything.

mod flight;
mod sieve;
mod store;

pub use flight::{Forces, Projectile};
pub use sieve::{Bounds, Sieve};
pub use store::{MOST_PROJECTILES, ProjectileId, Store};
