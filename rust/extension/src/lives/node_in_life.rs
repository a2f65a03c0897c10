//! Holding on to a node that may be part of an instance, which is reused.

use godot::prelude::*;
use spawn_budget_core::lives::{LifeId, LifeState};

use super::Lives;
use crate::engine::{NodeRef, direct};

/// A node, for as long as its present life lasts, and then its corpse. In its next life it reads as freed.
#[derive(Clone, Copy)]
pub struct NodeInLife {
    node: NodeRef<Node>,
    /// That of the instance which the node is part of, if it is part of one.
    life: Option<LifeId>,
}

impl NodeInLife {
    pub fn new(node: &Gd<Node>, lives: Option<&Lives>) -> Self {
        Self { node: node.into(), life: lives.and_then(|lives| lives.life_around(node.clone())).map(|(_, life)| life) }
    }

    pub fn id(&self) -> Option<InstanceId> {
        self.node.id()
    }

    pub fn is_alive(&self, lives: &Lives) -> bool {
        self.life.is_none_or(|life| lives.is_counted(life))
    }

    pub fn get(&self, lives: &Lives) -> Option<Gd<Node>> {
        let is_present = self.life.is_none_or(|life| lives.state(life).is_some_and(LifeState::is_present));
        if is_present { self.node.get() } else { None }
    }
}

impl Lives {
    /// The root and the life of the instance or corpse that the node is part of.
    pub fn life_around(&self, node: Gd<Node>) -> Option<(InstanceId, LifeId)> {
        direct::lineage_ids(&node).find_map(|root| Some((root, self.present_life_of(root)?)))
    }
}
