//! The decisions of the extension's `scenes/`, in the same folders.
//!
//! `findings` is what a script shows without being run. `reuse` and `stock` say which instances wait and how many may,
//! and `prewarming` plans the filling of both.

mod findings;
mod prewarming;
mod reuse;
mod stock;

pub use findings::{Caution, Outline, ScriptReport, ScriptedNode, TokenFile, Variable};
pub use prewarming::PrewarmQueue;
pub use reuse::{FreeList, reusable_at};
pub use stock::Stock;
