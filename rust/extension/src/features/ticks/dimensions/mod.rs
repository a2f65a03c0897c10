//! All that differs between 2D and 3D tick groups, which is the character body that a script slides, and colliders.

mod character;
mod colliders;

pub use character::{CharacterBody, character_body};
pub use colliders::thinnest_collider;
