//! Tick groups: which tier a client is in, and in which frames it runs.
//!
//! `tiers.rs` gives the tier by distance and `volumes.rs` by rooms. `stagger.rs` spreads the calls over the frames.

mod stagger;
mod tiers;
mod volumes;

pub use stagger::{Stagger, StaggerSlot};
pub use tiers::{Pace, Tiers};
pub use volumes::{Shape, Volume, Volumes};
