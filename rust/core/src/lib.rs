//! SpawnBudget's decisions, with no engine in sight.
//!
//! The extension gathers plain values from Godot, asks this crate what to do, and acts on the answer. Time and random
//! seeds are handed in, so a test can drive every rule.

mod budget;
pub mod commands;
pub mod crowds;
pub mod director;
pub mod jobs;
pub mod lives;
mod owner_index;
pub mod patterns;
pub mod population;
pub mod projectiles;
pub mod requests;
pub mod saves;
pub mod scenes;
mod shader_text;
pub mod sources;
mod spatial;
mod spelling;
pub mod streaming;
pub mod ticks;
mod timers;
pub mod wire;

pub use budget::{Budget, Cost, FrameEnd, FrameReport, GroupId, GroupTurns, Need, NewBodyCost, Offer, Pace, Quota};
pub use owner_index::OwnerIndex;
pub use shader_text::ShaderText;
pub use spatial::{Bounds, Odometer, Place, PointTree, Screen, Unit, View, Viewers, WorldId, WorldViewers};
pub use spelling::{find_animation, nearest_name};
pub use timers::Timers;

/// Gives the same numbers on every platform, and can be saved with a game.
pub type Random = rand::rngs::Xoshiro256PlusPlus;
