//! The Godot classes of crowds.

mod crowd;
mod crowd_methods;
mod hitbox;
mod model;
