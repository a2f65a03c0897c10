//! Bullet patterns: when each volley is due, and where each of its projectiles goes.
//!
//! `rules.rs` is what one pattern says, and `tree.rs` joins it to those that it holds, within the limits. `run.rs`
//! plays such a tree on a clock of its own, so that ticks do not matter. It yields volleys, which `shapes.rs` turns
//! into shots from a `muzzle.rs`.

mod muzzle;
mod rules;
mod run;
mod shapes;
mod tree;

pub use muzzle::{Muzzle, Sighting};
pub use rules::{Aim, Launch, Rules, Shape, When};
pub use run::{MOST_VOLLEYS_PER_TICK, Run, Volley};
pub use shapes::Shot;
pub use tree::{Built, MOST_COUNT, MOST_DEPTH, MOST_LAYERS, Pattern, Reading, Refusal};
