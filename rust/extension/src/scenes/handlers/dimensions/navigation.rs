//! Navigation agents, regions, links and obstacles.

use godot::classes::{NavigationAgent2D, NavigationAgent3D, NavigationServer2D, NavigationServer3D};
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::engine::{cast, is_any, name};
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

#[paired]
/// All that a script can put on another navigation map.
pub struct OnAMap3D;

#[paired]
impl NodeHandler for OnAMap3D {
    fn covers(&self, node: &Gd<Node>) -> bool {
        Agents3D.covers(node) || Scenery3D.covers(node) || node.is_class(by_dimension!("GridMap", "TileMapLayer"))
    }

    /// Only entering the tree takes it back to its world's map.
    fn life_ends(&self, node: &Gd<Node>, context: &HandlerContext) {
        let Some(world) = node.get_viewport().and_then(|viewport| viewport.find_world_3d()) else { return };
        let map =
            node.clone().try_call(name!(c"get_navigation_map"), &[]).ok().and_then(|map| map.try_to::<Rid>().ok());
        if map.is_some_and(|map| map.is_valid() && map != world.get_navigation_map()) {
            context.note_unfit_for_reuse("set_navigation_map had put one of its nodes on another map.");
        }
    }
}
