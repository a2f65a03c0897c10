//! What the pool, the stock and staging need to know of 2D and 3D nodes.

mod extents;
mod warm_up_2d;
mod warm_up_3d;

use godot::classes::{Area2D, Area3D, Joint2D, Joint3D, RigidBody2D, RigidBody3D};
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

/// A scene being drawn where nobody sees it, so that its shaders are compiled. It stops when this goes.
pub trait WarmUp {
    /// Call it once a frame. False when it is done.
    fn goes_on(&mut self) -> bool;
}

/// What only this layer needs of a dimension.
pub trait SceneDimension {
    /// In its own space.
    fn extent_of(&self, node: &Gd<Node>) -> Option<Bounds>;
    /// Whether bodies may stand on it.
    fn is_floor(&self, node: &Gd<Node>) -> bool;
    /// Whether a node of this class only stands there, and so may enter the tree before the rest of its scene.
    fn is_scenery(&self, class: &str) -> bool;
    /// Whether this listener of the engine's must hear that a node leaves the tree, when it is only parked.
    fn prepare_for_exit(&self, listener: Gd<Object>, for_good: bool) -> bool;
    /// Takes the nodes of an instance that is outside the tree, draws what it can of them under `parent`, and frees all.
    fn new_warm_up(&self, nodes: &[Gd<Node>], parent: &Gd<Node>) -> Option<Box<dyn WarmUp>>;
}

impl dyn Dimension + '_ {
    pub(super) fn scenes(&self) -> &'static dyn SceneDimension {
        [&ThreeD as &dyn SceneDimension, &TwoD][self.index()]
    }
}

#[paired]
impl SceneDimension for ThreeD {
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

    fn prepare_for_exit(&self, listener: Gd<Object>, for_good: bool) -> bool {
        // A sleeping body would keep the contact on its books until the node's next life.
        let is_touching = listener.clone().try_cast::<RigidBody3D>().map(|mut body| body.set_sleeping(false)).is_ok();
        is_touching
            || listener.is_dynamic_class_of::<Area3D>()
            || (for_good && listener.is_dynamic_class_of::<Joint3D>())
    }

    fn new_warm_up(&self, nodes: &[Gd<Node>], parent: &Gd<Node>) -> Option<Box<dyn WarmUp>> {
        Some(Box::new(by_dimension!(
            warm_up_3d::HiddenView::of(nodes, parent)?,
            warm_up_2d::HiddenCanvas::of(nodes, parent)
        )))
    }
}

/// See [`SceneDimension::new_warm_up`].
pub fn new_warm_up(dimension: &dyn Dimension, nodes: &[Gd<Node>], parent: &Gd<Node>) -> Option<Box<dyn WarmUp>> {
    dimension.scenes().new_warm_up(nodes, parent)
}
