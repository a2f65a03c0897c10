//! The Godot classes of this feature.

mod job;

pub use job::SpawnBudgetJob;
