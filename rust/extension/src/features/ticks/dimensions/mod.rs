//! All that differs between 2D and 3D tick groups.

mod character;

pub use character::{CharacterBody, character_body};
