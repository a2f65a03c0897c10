//! The decisions of the extension's `scenes/`, in the same folders.
//!
//! `findings` is what a script shows without being run. `reuse` and `stock` say which instances wait and how many may,
//! and `prewarming` plans the filling of both. `staging` cuts a large scene into slices.

mod findings;
mod prewarming;
mod reuse;
pub mod staging;
mod stock;

pub use findings::{
    Bound, Caution, Countdown, Creation, CreationObstacle, Global, Outline, Place, Project, ScriptReport, ScriptedNode,
    TickPlan, TokenFile, are_self_contained,
};
pub use prewarming::PrewarmQueue;
pub use reuse::{FreeList, Lap, Rounds, reusable_at};
pub use stock::Stock;
