//! What a scene and its scripts show: whether it can be stocked or reused, and how it was authored.

mod analysis;
mod authored;
mod classes;
mod options;
mod report;
mod roots;
mod snapshot;
mod state_walk;
mod survey;
mod telltales;
mod template;

pub use analysis::{Analysis, AuthoredNode};
pub use authored::{Authored, Numbering, Owned, copy_of, emptied};
pub use classes::{Classes, Property, ScriptFacts};
pub use report::cautions;
pub use roots::{Misfit, fits, misfit, property_misfit, root_class};
pub use snapshot::Snapshot;
pub use state_walk::StateWalk;
pub use survey::{Survey, Verdict};
pub use template::{Callbacks, NodeTemplate, SceneTemplate};
