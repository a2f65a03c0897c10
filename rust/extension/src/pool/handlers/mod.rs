//! The handlers of the node classes that belong to no dimension. Each dimension has its own.

mod addon_nodes;
mod animation;
mod audio;
mod canvas;
mod set;
mod synchronizers;
mod timers;
mod unsupported;

use crate::space::handler::NodeHandler;

pub use addon_nodes::{NOTIFICATION_PARKED, NOTIFICATION_REBORN, NOTIFICATION_RESUMED, is_addon_node};
pub(super) use set::{HandlerSet, ReplacedValue};

/// A node gets the steps of every handler that covers it, its dimension's first.
const HANDLERS: &[&dyn NodeHandler] = &[
    &animation::Players,
    &animation::Trees,
    &animation::Sprites,
    &audio::Audio,
    &timers::Timers,
    &canvas::Canvas,
    &synchronizers::Synchronizers,
    &addon_nodes::AddonNodes,
    &unsupported::Unsupported,
];
