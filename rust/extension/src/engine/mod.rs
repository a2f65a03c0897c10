//! Small, safe ways to touch the engine. Nothing here knows of 2D, 3D or any feature.
//!
//! `borrows` and `objects` keep us safe from what user code does between two steps, and `borrow_check` tests that.
//! `internals` has all that Godot does not promise. The rest are thin wrappers, one topic to a file.

#[cfg(feature = "checked")]
pub mod borrow_check;
pub mod borrows;
mod convert;
pub mod files;
pub mod internals;
mod link;
pub mod messages;
mod name;
mod objects;
mod script_errors;
mod stopwatch;
mod tree;

pub use borrows::{StateCell, scoped};
pub use convert::{count_from, is_object_class, names_in, random_from, requested_count};
pub use internals::direct;
pub use link::Link;
pub(crate) use name::name;
pub use objects::{NodeRef, Valid, cast, emit, is_any, object_from, set_connected};
pub use script_errors::ScriptErrors;
pub use stopwatch::Stopwatch;
pub use tree::{
    can_process_unpaused, in_tree, is_authority, is_idle, is_in_physics_frame, is_paused, lineage, muted, nodes_from,
    owners_below, scene_tree,
};
