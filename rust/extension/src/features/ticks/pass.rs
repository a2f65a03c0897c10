//! The engine's two passes over its nodes, and what a node has for each.

use godot::prelude::*;

use crate::engine::{direct, name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    Process = 0,
    Physics = 1,
}

/// One run of a pass.
#[derive(Clone, Copy)]
pub(super) struct PassTime {
    pub pass: Pass,
    pub delta: f64,
    /// The pass's clock before and after, in physics ticks.
    pub from: f64,
    pub to: f64,
}

impl Pass {
    /// Whether the engine calls the node's script in this pass.
    pub(super) fn is_on(self, node: &Gd<Node>) -> bool {
        match self {
            Self::Process => direct::node::is_processing(node),
            Self::Physics => direct::node::is_physics_processing(node),
        }
    }

    pub(super) fn switch(self, node: &Gd<Node>, on: bool) {
        match self {
            Self::Process => node.clone().set_process(on),
            Self::Physics => node.clone().set_physics_process(on),
        }
    }

    pub(super) fn callback(self) -> &'static StringName {
        match self {
            Self::Process => name!(c"_process"),
            Self::Physics => name!(c"_physics_process"),
        }
    }
}
