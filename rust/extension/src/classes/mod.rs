//! What all of our Godot classes share. The classes themselves are in the `classes` folder of their feature.
//!
//! A class finds its part of the game through `running`. A node joins and leaves it when `presence` says so, and holds
//! a `membership` meanwhile. `properties` and `collections` check what is exported, and `receiver` takes the engine's
//! callbacks, of which several parts share `added_nodes`.

mod added_nodes;
mod collections;
mod membership;
mod presence;
mod properties;
mod receiver;
mod running;

pub use added_nodes::HearsAddedNodes;
pub use collections::{ObjectList, PropertyMap};
pub use membership::Membership;
pub use presence::{NOTIFICATION_PARKED, NOTIFICATION_REBORN, NOTIFICATION_RESUMED, Presence};
pub(crate) use properties::setters;
pub use properties::{Checked, clamped, drop_unbound, hide_unless, refresh_in_editor, warn_of_refused_value};
pub use receiver::{Receiver, SpawnBudgetCallbackReceiver};
pub use running::{
    Running, find_part, is_running, missing_plugin_warning, require_main_thread, run_before_each_call, stop_all_parts,
};
