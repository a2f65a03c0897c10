//! An encounter as a pure state machine: how many to spawn, and when. It is handed its time.
//!
//! `encounter.rs` keeps the totals, under the `rules.rs` that a director's properties give. `roster.rs` keeps the same
//! counts for each entry, and `naming.rs` knows which entry is which. `pacing.rs` is the cycle of tension and rest, and
//! `saving.rs` turns all that into JSON. `falling.rs` tells when an instance has fallen out of the world.

mod encounter;
mod falling;
mod naming;
mod pacing;
mod roster;
mod rules;
mod saving;

pub use encounter::{Encounter, Event};
pub use falling::Fall;
pub use pacing::{PacingRules, Phase};
pub use roster::{EntryKey, Role};
pub use rules::{Mode, Problem, Ramp, Rules};
pub use saving::{LONGEST_SAVE, LoadError};
