//! The Godot classes of projectiles.

mod emitter;
mod hit;
mod pattern;
mod pattern_rules;
mod projectiles;
mod projectiles_methods;
mod projectiles_rules;
