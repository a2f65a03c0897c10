//! All that differs between 2D and 3D. The layers above see only the traits and handles here, and the core's vectors.
//!
//! `dimension`, `spatial` and `ground` declare the traits, and `dimensions` implements them. `viewers` searches
//! the tree through them.

mod contact;
mod convert;
mod dimension;
mod dimensions;
mod ground;
mod root_kind;
mod spatial;
mod viewers;

use godot::prelude::*;

pub use contact::{Bodiless, Contact, Sweep};
pub use convert::{
    METRE_2D, METRE_3D, ToCore, ToEngine, UNIT_2D, UNIT_3D, affine_2d, affine_3d, metres_2d, metres_3d, placed_2d,
    placed_3d,
};
pub use dimension::Dimension;
pub use dimensions::{
    CanvasItemRid, Following, IS_JOLT, QuerySphere2D, QuerySphere3D, SpriteMaterial, ThreeD, TwoD, canvas_of,
    fit_buffer, has_a_one_way_shape, is_the_open_side, quad, shader_from, sheet_of, text_of, uniforms_of, world_2d,
    world_3d, world_3d_of,
};
pub use ground::{Actors, Ground, GroundMode, GroundRules, Scenery, Spot};
pub use root_kind::RootKind;
pub use spatial::{Pose, Spatial, Turn, spatial_2d, spatial_3d};
pub use viewers::ViewerReader;

pub const THREE_D: &dyn Dimension = &dimensions::ThreeD;
pub const TWO_D: &dyn Dimension = &dimensions::TwoD;
pub const DIMENSIONS: [&dyn Dimension; 2] = [THREE_D, TWO_D];

impl RootKind {
    pub fn dimension(self) -> Option<&'static dyn Dimension> {
        DIMENSIONS.get(self as usize).copied()
    }

    /// What to tell a game whose live instances have this many colliders, if that is more than physics can take.
    pub fn body_limit_warning(self, colliders: usize) -> Option<String> {
        if self == Self::ThreeD { dimensions::body_limit_warning(colliders) } else { None }
    }
}

/// `None` for a node that has no place.
pub fn spatial(node: &Gd<Node>) -> Option<Spatial> {
    DIMENSIONS.iter().find_map(|dimension| dimension.spatial(node))
}
