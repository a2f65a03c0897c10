//! The pool's decisions: what waits for another life, and what a script shows without being run.

mod free_list;
mod habits;
mod outline;
mod prewarming;
mod source_text;
mod tokens;

pub use free_list::{FreeList, reusable_at};
pub use habits::{Habits, ScriptedNode, USE_RELEASE};
pub use outline::Outline;
pub use prewarming::PrewarmQueue;
pub use tokens::TokenFile;
