//! The saved world: what each memory holds, as versioned JSON.
//!
//! `memory.rs` has what is saved, and `world.rs` writes the text and reads it back with its checks. Every number is
//! read as a float (`numbers.rs`) and every remembered value is text, so a save may pass through Godot's own JSON.

mod memory;
mod numbers;
mod world;

pub use memory::{DEEPEST_VALUE, FileName, LONGEST_STATE, Memory, Record, State};
pub use world::{LONGEST_WORLD, MOST_RECORDS, WorldError, read_world, write_world};
