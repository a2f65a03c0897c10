//! What a scene and its scripts show: whether it can be stocked or reused, and how it was authored.
//!
//! A scene is read at three depths. The `survey` reads only its files, through a `state_walk`. The `template` is its
//! shape, from its first instance. The `analysis` takes a `snapshot` of each object of a sample, and the `report` says
//! what in all that defeats pooling. The other files each read one kind of thing for those.

mod analysis;
mod authored;
mod classes;
mod connections;
mod hidden_state;
mod options;
mod project;
mod report;
mod roots;
mod snapshot;
mod state_walk;
mod survey;
mod template;
mod values;

pub use analysis::{Analysis, AuthoredNode, AuthoredResource};
pub use authored::{Authored, InstanceObjects};
pub use classes::{Classes, Property, ScriptFacts};
pub use connections::{Connection, SavedConnection};
pub use options::is_marked_staged;
pub use report::{cautions, each_once};
pub use roots::{Misfit, fits, misfit, property_misfit, root_class};
pub use snapshot::Snapshot;
pub use state_walk::StateWalk;
pub use survey::{Survey, Verdict};
pub use template::{Callbacks, NodeTemplate, SceneTemplate};
pub use values::{copy_of, is_array_of_objects, set_as_authored, typed_like};
