//! All that differs between 2D and 3D. The layers above see only the traits and handles here, and the core's vectors.

mod dimension;
mod ground;
pub mod handler;
mod handler_context;
mod movers;
mod projectiles;
mod spatial;
mod three_d;
mod viewers;

use godot::prelude::*;

pub use dimension::{CharacterBody, Dimension, LineDrawing, Lines, WarmUp};
pub use ground::{Actors, Ground, GroundMode, GroundRules, Scenery, Spot};

pub use movers::{Mover, Movers};
pub use projectiles::{Contact, Filter, Look, ProjectileDrawing, Sweeper};
pub use spatial::{Pose, Spatial};
pub use three_d::convert::{ToCore, ToEngine, affine_of};
pub use viewers::ViewerReader;

pub const THREE_D: &dyn Dimension = &three_d::ThreeD;
pub const DIMENSIONS: [&dyn Dimension; 1] = [THREE_D];

impl Pose {
    pub fn dimension(self) -> &'static dyn Dimension {
        THREE_D
    }
}

/// `None` for a node that has no place.
pub fn spatial(node: &Gd<Node>) -> Option<Spatial> {
    DIMENSIONS.iter().find_map(|dimension| dimension.spatial(node))
}

pub fn character_body(node: &Gd<Node>) -> Option<std::rc::Rc<dyn CharacterBody>> {
    DIMENSIONS.iter().find_map(|dimension| dimension.character_body(node))
}
