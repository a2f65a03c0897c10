//! Memories: what sources, directors and streamers keep across distance, level changes and save games.
//!
//! A SpawnBudgetMemory (`classes/`) joins `Memories` (`memories.rs`), which holds every memory by its key, and saves
//! and loads the world. The memory's parent is a `Subject` (`subject.rs`), which turns its own state into a saved
//! `Memory` and back. That of a source is in `source_memory.rs`, and those of directors and streamers are in their
//! features.
//!
//! `absentees.rs` follows the instances of a source or a director that left alive. `instance_state.rs` reads and sets
//! the remembered properties of one instance, and `values.rs` turns each value into JSON and back.

mod absentees;
mod classes;
mod instance_state;
mod memories;
mod source_memory;
mod subject;
mod values;

pub use absentees::{Absentee, Absentees, scenes_of};
pub use instance_state::{MemorySettings, RememberedState};
pub use memories::Memories;
pub use subject::{MemoryCounts, Subject, SubjectNode};
