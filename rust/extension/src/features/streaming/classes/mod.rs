//! The Godot classes of this feature.

mod streamer;
