//! The features. Each has its classes, state and drawing in its own folder, is handed the `Spawner`, and knows no other.

pub mod crowds;
pub mod director;
pub mod jobs;
pub mod network;
pub mod projectiles;
pub mod streaming;
pub mod ticks;
