//! What a script shows without being run.
//!
//! `reading` gives a script's `syntax`, gathered in an [`Outline`], and `mentions` tells a use of the engine's member
//! from a name that is only spelled like it. The others each ask one question: `endings` how an instance ends, `report`
//! and `tweens` whether it can be reused, `creation` whether it can be stocked, `tick_rate` whether it can be
//! throttled, `self_containment` whether it can be staged, and `cautions` what to warn its author of.

mod cautions;
mod creation;
mod endings;
mod mentions;
mod outline;
mod reading;
mod report;
mod self_containment;
mod syntax;
mod tick_rate;
mod tweens;
mod vocabulary;

pub use cautions::Caution;
pub use creation::{Creation, CreationObstacle, Global, Project};
pub use outline::Outline;
pub use reading::TokenFile;
pub use report::{ScriptReport, ScriptedNode};
pub use self_containment::are_self_contained;
pub use tick_rate::{Bound, Countdown, Place, TickPlan};
