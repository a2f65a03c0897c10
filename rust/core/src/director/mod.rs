//! An encounter as a pure state machine: how many to spawn, and when. It is handed its time.

mod encounter;
mod falling;
mod pacing;
mod roster;
mod rules;
mod saving;

pub use encounter::{Encounter, Event};
pub use pacing::{PacingRules, Phase};
pub use roster::{EntryKey, Role};
pub use rules::{Mode, Problem, Ramp, Rules};
pub use saving::{LONGEST_SAVE, LoadError};

pub use falling::Fall;
