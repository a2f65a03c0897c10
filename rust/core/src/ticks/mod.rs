//! Tick groups: which tier a client is in, and in which frames it runs.
//!
//! `tiers.rs` gives the tier by distance and `volumes.rs` by rooms. `stagger.rs` spreads the calls over the frames.
//! `skipping.rs` says how long one script can do without a call, and `stride.rs` whether a body walks straight on.

pub mod skipping;
mod stagger;
mod stride;
mod tiers;
mod volumes;

pub use stagger::{Stagger, StaggerSlot};
pub use stride::{FLOOR_CLEARANCE, FLOOR_REACH, Stride};
pub use tiers::{Pace, Tiers};
pub use volumes::{Shape, Volume, Volumes};
