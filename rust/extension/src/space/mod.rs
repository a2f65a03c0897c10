//! All that differs between 2D and 3D. The layers above see only the traits and handles here, and the core's vectors.

mod convert;
mod crowds;
mod dimension;
mod dimensions;
mod ground;
pub mod handler;
mod handler_context;
mod movers;
mod projectiles;
mod root_kind;
mod spatial;

mod viewers;

use godot::prelude::*;

pub use crowds::{CrowdDrawing, CrowdLook, CrowdMesh, Navigable, NavmeshReader};
pub use dimension::{CharacterBody, Dimension, LineDrawing, Lines, WarmUp};
pub use dimensions::{BakedModel, bake};
pub use ground::{Actors, Ground, GroundMode, GroundRules, Scenery, Spot};

pub use convert::{METRE_2D, METRE_3D, ToCore, ToEngine, UNIT_2D, UNIT_3D, affine_2d, affine_3d, metres_2d, metres_3d};
pub use movers::{Mover, Movers};
pub use projectiles::{Bodiless, Contact, Filter, Look, ProjectileDrawing, Sprite, Sweeper};
pub use root_kind::RootKind;
pub use spatial::{Pose, Spatial, spatial_2d, spatial_3d};
pub use viewers::ViewerReader;

pub const THREE_D: &dyn Dimension = &dimensions::ThreeD;
pub const TWO_D: &dyn Dimension = &dimensions::TwoD;
pub const DIMENSIONS: [&dyn Dimension; 2] = [THREE_D, TWO_D];

impl RootKind {
    pub fn dimension(self) -> Option<&'static dyn Dimension> {
        DIMENSIONS.get(self as usize).copied()
    }
}

/// `None` for a node that has no place.
pub fn spatial(node: &Gd<Node>) -> Option<Spatial> {
    DIMENSIONS.iter().find_map(|dimension| dimension.spatial(node))
}

pub fn character_body(node: &Gd<Node>) -> Option<std::rc::Rc<dyn CharacterBody>> {
    DIMENSIONS.iter().find_map(|dimension| dimension.character_body(node))
}
