//! What staging and measuring need to know of 2D and 3D nodes. `extents` has the room that each class takes.

mod extents;

use godot::prelude::*;
use spawn_budget_core::Bounds;
use spawn_budget_paired::paired;

use crate::engine::is_any;
use crate::space::{Dimension, ThreeD, TwoD};

#[paired]
/// Not their subclasses, many of which move.
const SCENERY_3D: [&str; 2] = [
    "Node3D Marker3D Path3D MeshInstance3D MultiMeshInstance3D Sprite3D StaticBody3D CollisionShape3D \
     CollisionPolygon3D NavigationRegion3D NavigationLink3D",
    by_dimension!(
        "Label3D Decal GridMap OmniLight3D SpotLight3D ReflectionProbe FogVolume OccluderInstance3D",
        "Polygon2D Line2D PointLight2D LightOccluder2D"
    ),
];

pub trait StagingDimension {
    /// In its own space.
    fn extent_of(&self, node: &Gd<Node>) -> Option<Bounds>;
    /// Whether bodies may stand on it.
    fn is_floor(&self, node: &Gd<Node>) -> bool;
    /// Whether a node of this class only stands there, and so may enter the tree before the rest of its scene.
    fn is_scenery(&self, class: &str) -> bool;
}

impl dyn Dimension + '_ {
    pub(super) fn staging(&self) -> &'static dyn StagingDimension {
        [&ThreeD as &dyn StagingDimension, &TwoD][self.index()]
    }
}

#[paired]
impl StagingDimension for ThreeD {
    fn extent_of(&self, node: &Gd<Node>) -> Option<Bounds> {
        extents::extent_3d(node)
    }

    fn is_floor(&self, node: &Gd<Node>) -> bool {
        let is_level = is_any(node, &["StaticBody3D", "GridMap", "TileMapLayer"]);
        is_level || (node.is_class("CSGShape3D") && node.get("use_collision").booleanize())
    }

    fn is_scenery(&self, class: &str) -> bool {
        SCENERY_3D.iter().flat_map(|names| names.split(' ')).any(|it| it == class)
    }
}
