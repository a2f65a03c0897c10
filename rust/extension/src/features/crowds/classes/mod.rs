//! The Godot classes of this feature.

mod crowd;
mod model;
