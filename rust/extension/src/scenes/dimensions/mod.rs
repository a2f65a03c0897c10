//! What this layer's own files need of 2D and 3D: which of the engine's listeners must hear of a parked node, and
//! drawing a scene unseen to compile its shaders.

mod warm_up_2d;
mod warm_up_3d;

use godot::classes::{Area2D, Area3D, Joint2D, Joint3D, RigidBody2D, RigidBody3D};
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::space::{Dimension, ThreeD, TwoD};

/// A scene being drawn where nobody sees it, so that its shaders are compiled. It stops when this is dropped.
pub trait WarmUp {
    /// Call it once a frame. False when it is done.
    fn goes_on(&mut self) -> bool;
}

/// What only this layer needs of a dimension.
pub trait SceneDimension {
    /// Whether this listener of the engine's must hear that a node leaves the tree, when it is only parked.
    fn prepare_for_exit(&self, listener: Gd<Object>, for_good: bool) -> bool;
    /// Draws what it can of an instance that is outside the tree, under `parent`, and frees all its nodes.
    fn new_warm_up(&self, nodes: &[Gd<Node>], parent: &Gd<Node>) -> Option<Box<dyn WarmUp>>;
}

impl dyn Dimension + '_ {
    pub(super) fn scenes(&self) -> &'static dyn SceneDimension {
        [&ThreeD as &dyn SceneDimension, &TwoD][self.index()]
    }
}

#[paired]
impl SceneDimension for ThreeD {
    fn prepare_for_exit(&self, listener: Gd<Object>, for_good: bool) -> bool {
        if let Ok(mut body) = listener.clone().try_cast::<RigidBody3D>() {
            // A sleeping body would keep the contact in its list until the node's next life.
            body.set_sleeping(false);
            return true;
        }
        listener.is_dynamic_class_of::<Area3D>() || (for_good && listener.is_dynamic_class_of::<Joint3D>())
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
