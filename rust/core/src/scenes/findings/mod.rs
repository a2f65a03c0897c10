//! What a script shows without being run.
//!
//! `source_text` and `tokens` each make an [`Outline`] of a script. The other files each ask it one question: `report`
//! whether it can be reused, `creation_time` whether it can be stocked, `tick_rate` whether it can be throttled,
//! `self_containment` whether it can be staged, and `cautions` what to warn its author of.

mod cautions;
mod creation_time;
mod outline;
mod report;
mod self_containment;
mod source_text;
mod tick_rate;
mod tokens;

pub use cautions::Caution;
pub use creation_time::Variable;
pub use outline::Outline;
pub use report::{ScriptReport, ScriptedNode};
pub use self_containment::are_self_contained;
pub use tokens::TokenFile;
