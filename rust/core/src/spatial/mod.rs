//! Places, units and who is watching. A 2D point lies on X and Z, and `unit` has its scale.
//!
//! `viewers` answers how far a place is and whether it is in view, with a `screen` for each 2D view. `odometer` tells
//! when such an answer may have changed.

mod bounds;
mod nearest;
mod odometer;
mod screen;
mod unit;
mod viewers;

pub use bounds::Bounds;
pub use nearest::PointTree;
pub use odometer::Odometer;
pub(crate) use odometer::ViewerPositions;
pub use screen::Screen;
pub use unit::Unit;
pub use viewers::{Place, View, Viewers, WorldId, WorldViewers};
