//! The Godot classes of this layer.

mod callbacks;
mod group;

pub use callbacks::death_listener;
pub use group::{KnownGroups, SpawnBudgetGroup, apply_group_changes};
