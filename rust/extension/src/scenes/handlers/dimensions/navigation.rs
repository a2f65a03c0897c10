//! Navigation agents, regions, links and obstacles.

use godot::classes::{NavigationAgent2D, NavigationAgent3D, NavigationServer2D, NavigationServer3D};
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::engine::{cast, is_any};
use crate::scenes::handlers::context::HandlerContext;
use crate::scenes::handlers::handler::{NodeHandler, ParkedValue, Waking, parked_value};

#[paired]
pub struct Agents3D;

#[paired]
impl NodeHandler for Agents3D {
    fn covers(&self, node: &Gd<Node>) -> bool {
        node.is_class("NavigationAgent3D")
    }

    fn parked_values(&self, _node: &Gd<Node>) -> Vec<ParkedValue> {
        vec![parked_value("avoidance_enabled", false)]
    }

    /// Once it has had a target, it keeps its path and its progress along it.
    fn needs_a_new_node(&self, node: &Gd<Node>) -> bool {
        cast::<NavigationAgent3D>(node).is_some_and(|agent| {
            agent.get_target_position() != Vector3::ZERO
                || agent.get_velocity() != Vector3::ZERO
                || !agent.get_current_navigation_path().is_empty()
                || !agent.is_navigation_finished()
        })
    }

    /// Being enabled switches avoidance on in the server, whatever the node says.
    fn woken(&self, node: &Gd<Node>, _waking: Waking, _context: &HandlerContext) {
        let Some(agent) = cast::<NavigationAgent3D>(node) else { return };
        let mut server = NavigationServer3D::singleton();
        if !agent.get_avoidance_enabled() {
            server.agent_set_avoidance_enabled(agent.get_rid(), false);
        } else if let Some(body) = agent.get_parent().and_then(|parent| cast::<Node3D>(&parent)) {
            server.agent_set_position(agent.get_rid(), body.get_global_position());
        }
    }
}

#[paired]
/// Regions, links and obstacles.
pub struct Scenery3D;

#[paired]
impl NodeHandler for Scenery3D {
    fn covers(&self, node: &Gd<Node>) -> bool {
        is_any(node, &["NavigationRegion3D", "NavigationLink3D", "NavigationObstacle3D"])
    }

    fn parked_values(&self, node: &Gd<Node>) -> Vec<ParkedValue> {
        if node.is_class("NavigationObstacle3D") {
            vec![parked_value("avoidance_enabled", false), parked_value("affect_navigation_mesh", false)]
        } else {
            vec![parked_value("enabled", false)]
        }
    }
}
