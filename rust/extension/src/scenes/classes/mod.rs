//! The Godot classes of this layer.

mod callbacks;
mod pool_options;
