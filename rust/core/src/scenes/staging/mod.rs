//! How a large scene is cut up, so that it can arrive over several frames and still equal a plain instance.
//!
//! Only *scenery* is cut out: nodes of a few listed classes, with no script, group, connection, local resource or
//! unique name, and no path to or from them. It goes into *slices*. All else is the *frame*, which the engine
//! instantiates in one call. A node of the frame that gets slices as children is a *holder*.
//!
//! `bundle` reads and writes a PackedScene's tables, `cutting` sorts the nodes of one file, and `plan` puts the files'
//! slices in order. `findings/self_containment` says whether the scripts could tell.

mod bundle;
mod cutting;
mod plan;

pub use bundle::{Bundle, Excerpt};
pub use cutting::{ClassRole, Cut, FileFacts, Reach, ValueFacts, Wiring};
pub use plan::{FrameNode, Plan, Step};
