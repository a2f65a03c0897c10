//! Physical bones and their simulator.

use godot::classes::PhysicalBoneSimulator3D;
use godot::prelude::*;

use crate::engine::{cast, is_any};
use crate::scenes::handlers::context::HandlerContext;
use crate::scenes::handlers::handler::{NodeHandler, Obstacle};

pub struct Ragdolls;

impl NodeHandler for Ragdolls {
    fn covers(&self, node: &Gd<Node>) -> bool {
        is_any(node, &["PhysicalBoneSimulator3D", "PhysicalBone3D"])
    }

    /// A bone's place follows from the skeleton's pose.
    fn skips(&self, node: &Gd<Node>, property: &str) -> bool {
        node.is_class("PhysicalBone3D") && (property == "transform" || property == "top_level")
    }

    fn life_ends(&self, node: &Gd<Node>, _context: &HandlerContext) {
        if let Some(mut simulator) = cast::<PhysicalBoneSimulator3D>(node) {
            simulator.physical_bones_stop_simulation();
        }
    }

    fn obstacle(&self, node: &Gd<Node>) -> Option<Obstacle> {
        let has_no_simulator =
            node.is_class("PhysicalBone3D") && node.get_parent().is_some_and(|parent| parent.is_class("Skeleton3D"));
        has_no_simulator.then(|| Obstacle {
            text: "a bone directly under its skeleton keeps its last pose. Put it under a PhysicalBoneSimulator3D."
                .into(),
            even_without_reset: false,
        })
    }
}
