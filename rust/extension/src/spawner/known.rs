use godot::prelude::*;
use spawn_budget_core::spawner::LifeId;

use super::Spawner;
use crate::engine::{NodeRef, lineage};

/// A node, for as long as its present life lasts, and then its corpse.
pub struct Known {
    node: NodeRef<Node>,
    /// That of the instance which the node is part of, if it is part of one.
    life: Option<(InstanceId, LifeId)>,
}

impl Known {
    pub fn new(node: &Gd<Node>, spawner: Option<&Spawner>) -> Self {
        Self { node: node.into(), life: spawner.and_then(|spawner| spawner.stay_around(node.clone())) }
    }

    fn is_current(&self, spawner: &Spawner) -> bool {
        self.life.is_none_or(|(root, life)| spawner.stay_of(root).is_some_and(|it| it.id.get() == life))
    }

    pub fn is_alive(&self, spawner: &Spawner) -> bool {
        self.life.is_none_or(|(_, life)| spawner.life_by_id(life).is_some())
    }

    pub fn get(&self, spawner: &Spawner) -> Option<Gd<Node>> {
        self.node.get().filter(|_| self.is_current(spawner))
    }
}

impl Spawner {
    /// The root and the life of the instance or corpse that the node is part of.
    pub fn stay_around(&self, node: Gd<Node>) -> Option<(InstanceId, LifeId)> {
        lineage(node).find_map(|node| Some((node.instance_id(), self.stay_of(node.instance_id())?.id.get())))
    }
}
