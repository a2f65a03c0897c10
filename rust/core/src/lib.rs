//! SpawnBudget's decisions, with no engine in sight.
//!
//! The extension gathers plain values from Godot, asks this crate what to do, and acts on the answer. Time and random
//! seeds are handed in, so a test can drive every rule.

pub mod commands;

pub mod crowd;
pub mod director;
pub mod jobs;
pub mod memory;
pub mod pool;
pub mod projectiles;
mod scheduler;
mod screen;
pub mod spawner;
mod spelling;
pub mod streaming;
pub mod ticks;
mod timers;
mod unit;
mod viewers;

pub use scheduler::{Aftermath, Budget, Cost, FrameReport, GroupId, GroupTurns, Need, Offer, Quota};
pub use screen::Screen;
pub use spelling::{find_animation, nearest_name};
pub use timers::Timers;
pub use unit::Unit;
pub use viewers::{Odometer, Place, View, Viewers, WorldId, WorldViewers};

/// Gives the same numbers on every platform, and can be saved with a game.
pub type Random = rand::rngs::Xoshiro256PlusPlus;
