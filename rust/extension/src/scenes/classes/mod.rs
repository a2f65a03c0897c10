//! The Godot classes of this layer.

mod pool_options;
