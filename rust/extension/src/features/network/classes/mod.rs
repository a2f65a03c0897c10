//! The Godot classes of co-op.

mod hub;
mod synchronizer;

pub(super) use hub::new_hub;
