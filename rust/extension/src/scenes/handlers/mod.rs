//! What each class of node needs to be parked and woken, beyond having its stored properties restored.
//!
//! `handler` has the steps, `set` runs them for all the handlers that cover one node, and `context` is what they share.
//! Each other file has the handlers of some classes, and those of 2D and 3D classes are in `dimensions/`.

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

use handler::NodeHandler;

pub use addon_nodes::is_addon_node;
pub use canvas::lay_out_again;
pub use context::HandlerContext;
pub use dimensions::{Outsider, collision_exceptions, stop_ignoring, target_of_remote};
pub use handler::Waking;
pub use set::{HandlerSet, ReplacedValue};

/// A node gets the steps of every handler that covers it, its dimension's first.
const HANDLERS: &[&dyn NodeHandler] = &[
    &animation::Players,
    &animation::Trees,
    &animation::Sprites,
    &audio::Audio,
    &timers::Timers,
    &canvas::Canvas,
    &canvas::Composites,
    &canvas::RichText,
    &synchronizers::Synchronizers,
    &addon_nodes::AddonNodes,
    &unsupported::Unsupported,
];
