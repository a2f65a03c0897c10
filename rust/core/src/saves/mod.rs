//! The saved world: what each memory holds, whose it is, and its text.
//!
//! `memory` has the data. `world` writes and reads it as JSON, with `numbers` and `checks`. `archive` keeps the
//! memories whose owner is not loaded, and finds the right one when an owner comes.

mod archive;
mod checks;
mod member;
mod memory;
mod numbers;
mod world;

pub use archive::{Archive, Identity};
pub use member::{ActiveEffect, Effect, MemberExtra};
pub use memory::{
    Address, DEEPEST_VALUE, EntryName, Extra, FileName, IN_FILE, LONGEST_STATE, Memory, MemoryWriter, PartPose, Place,
    Record, State, UNIQUE_ID,
};
pub use world::{LONGEST_WORLD, MOST_RECORDS, WorldError, read_world, write_world};
