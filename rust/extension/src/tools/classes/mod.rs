//! The Godot classes of this layer.

mod stats;

pub use stats::SpawnBudgetStats;
