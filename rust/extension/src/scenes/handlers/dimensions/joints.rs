//! Physics joints, which let go of their bodies while parked.

use godot::classes::{Joint2D, Joint3D};
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::engine::cast;
use crate::scenes::handlers::context::HandlerContext;
use crate::scenes::handlers::handler::{NodeHandler, ParkedValue, Waking, parked_value};

#[paired]
pub struct Joints3D;

#[paired]
impl NodeHandler for Joints3D {
    fn covers(&self, node: &Gd<Node>) -> bool {
        node.is_class("Joint3D")
    }

    /// With one body set and the exclusion on, Godot Physics gives that body an exception for nobody.
    fn parked_values(&self, _node: &Gd<Node>) -> Vec<ParkedValue> {
        vec![
            parked_value("node_a", NodePath::default()),
            parked_value("node_b", NodePath::default()),
            parked_value(by_dimension!("exclude_nodes_from_collision", "disable_collision"), false),
        ]
    }

    /// A joint needs its bodies enabled when it is built, and any change builds it again.
    fn woken(&self, node: &Gd<Node>, _waking: Waking, _context: &HandlerContext) {
        if let Some(mut joint) = cast::<Joint3D>(node) {
            let excludes = joint.get_exclude_nodes_from_collision();
            joint.set_exclude_nodes_from_collision(!excludes);
            joint.set_exclude_nodes_from_collision(excludes);
        }
    }
}
