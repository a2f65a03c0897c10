//! The Godot classes of projectiles.

mod hit;
mod projectiles;
mod projectiles_methods;
