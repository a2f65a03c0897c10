//! The Godot classes of this layer.

mod memory;
