//! Places, units and who is watching. A 2D point lies on X and Z.

mod bounds;
mod screen;
mod unit;
mod viewers;

pub use bounds::Bounds;
pub use screen::Screen;
pub use unit::Unit;
pub(crate) use viewers::ViewerPositions;
pub use viewers::{Odometer, Place, View, Viewers, WorldId, WorldViewers};
