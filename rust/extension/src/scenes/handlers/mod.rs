//! The handlers of the node classes that belong to no dimension. Each dimension has its own.

mod addon_nodes;
mod animation;
mod audio;
mod canvas;
mod context;
mod dimensions;
mod handler;
mod set;
mod synchronizers;
mod timers;
mod unsupported;

pub use addon_nodes::is_addon_node;
pub use context::HandlerContext;
pub use dimensions::collision_exceptions;
pub use handler::{NodeHandler, Waking};
pub use set::{HandlerSet, ReplacedValue};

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
