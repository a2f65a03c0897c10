//! The Godot classes of this feature.

mod hit;
mod projectiles;
