//! Projectiles in packed storage: their flight, and which of them could touch anything.
//!
//! `store.rs` holds them, each with its `kind.rs`. `flight.rs` moves one by the `motion.rs` that it was fired with,
//! which may follow a `table.rs`. `broad_phase.rs` tells which are near no collider and need no sweep, and
//! `skipping.rs` whether finding that out is worth its time.

mod broad_phase;
mod flight;
mod kind;
mod motion;
mod skipping;
mod store;
mod table;

pub use broad_phase::{BroadPhase, RoundedBox};
pub use flight::{Flight, ROUNDING, is_a_jump, is_in_range};
pub use kind::Kind;
pub use motion::Motion;
pub use skipping::Skipping;
pub use store::{Details, Flown, MOST_PROJECTILES, Projectile, ProjectileId, Store, WHITE};
pub use table::Table;
