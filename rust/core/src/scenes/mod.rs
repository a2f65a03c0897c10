//! The pool's decisions: what waits for another life, and what a script shows without being run.

mod cautions;
mod free_list;
mod habits;
mod outline;
mod prewarming;
mod source_text;
mod stock;
mod timeless;
mod timing;
mod tokens;

pub use cautions::Caution;
pub use free_list::{FreeList, reusable_at};
pub use habits::{Habits, ScriptedNode};
pub use outline::Outline;
pub use prewarming::PrewarmQueue;
pub use stock::Stock;
pub use timeless::Variable;
pub use tokens::TokenFile;
