//! The Godot classes of this feature. The director is in three files: its properties and signals, its methods, and its
//! configuration warnings.

mod director;
mod director_methods;
mod director_warnings;
mod pacing;
