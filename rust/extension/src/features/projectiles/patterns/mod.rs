//! Playing the core's patterns into projectile sets.
//!
//! An `emitter.rs` reads its `emitter_node.rs`, and its pattern into a tree. There each pattern has a `gun.rs`: the
//! node that it fires, and the `aim.rs` that they share. `launching.rs` turns their volleys into projectiles, and `children.rs`
//! plays the patterns that those fire in turn. `preview.rs` does all that in the editor, and `following.rs` on a
//! peer in co-op.

mod aim;
mod children;
mod emitter;
mod emitter_node;
mod following;
mod gun;
mod launching;
mod preview;

pub use children::{Burst, Child};
pub use emitter::Emitter;
pub use emitter_node::{EmitterNode, EmitterProperties};
pub use gun::{PatternKey, PatternReading, PatternResource};
pub use launching::Launch;
pub use preview::Preview;
