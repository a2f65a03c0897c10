//! The Godot classes of this feature.

mod director;
mod pacing;
