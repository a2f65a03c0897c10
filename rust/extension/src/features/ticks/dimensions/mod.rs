//! All that differs between 2D and 3D tick groups, which is the character body that a script slides.

mod character;

pub use character::{CharacterBody, character_body};
