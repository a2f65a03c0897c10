//! The Godot classes of this layer: the `source`, its `entry`, and the `warnings` that directors share with it.

mod entry;
mod source;
mod warnings;

pub use entry::{SpawnBudgetEntry, all_entries, usable_entries};
pub use source::{SpawnSource, SpawnSource2D};
pub use warnings::{Warnings, exact_total, too_many_exact};
