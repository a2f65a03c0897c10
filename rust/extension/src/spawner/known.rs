use godot::prelude::*;

use super::Spawner;
use crate::engine::{NodeRef, lineage};

/// A node, for as long as its present life lasts.
pub struct Known {
    node: NodeRef<Node>,
    /// That of the instance which the node is part of, if it is part of one.
    life: Option<(InstanceId, i64)>,
}

impl Known {
    pub fn new(node: &Gd<Node>, spawner: Option<&Spawner>) -> Self {
        let life_of = |node: Gd<Node>| Some((node.instance_id(), spawner?.life_number(node.instance_id())));
        Self { node: node.into(), life: lineage(node.clone()).filter_map(life_of).find(|(_, life)| *life != 0) }
    }

    pub fn is_current(&self, spawner: &Spawner) -> bool {
        self.life.is_none_or(|(root, life)| spawner.life_number(root) == life)
    }

    pub fn get(&self, spawner: &Spawner) -> Option<Gd<Node>> {
        self.node.get().filter(|_| self.is_current(spawner))
    }
}
