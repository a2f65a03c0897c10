//! Which tier a client is in, and in which frames it runs.

mod stagger;
mod tiers;
mod volumes;

pub use stagger::{Stagger, StaggerSlot};
pub use tiers::{Pace, Tiers};
pub use volumes::{Shape, Volume, Volumes};
