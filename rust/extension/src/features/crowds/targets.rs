//! Whom a crowd chases or flees: the nodes in its `targets`, or else the viewers. And whom it fights.

use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;
use spawn_budget_core::Place;
use spawn_budget_core::crowds::Target;

use super::state::{CrowdState, Setup};
use crate::engine::messages;
use crate::space::Spatial;
use crate::spawner::Spawner;

/// A node's key is its instance id. A viewer's is its index with this bit, which only the ids of resources have.
const VIEWER: u64 = 1 << 63;

impl CrowdState {
    pub(super) fn read_targets(&self, spawner: &Spawner) {
        self.targets_read_in.set(Some(Engine::singleton().get_physics_frames()));
        let nodes = self.node.get().and_then(|link| link.read(|node| node.targets())).unwrap_or_default();
        let mut targets = self.members(|members| std::mem::take(members.targets()));
        targets.clear();
        if nodes.is_empty() {
            let population = spawner.population.borrow();
            let viewers =
                self.home().0.id.and_then(|id| population.viewers.of(id)).map_or(&[][..], |it| it.positions());
            targets.extend(
                viewers.iter().zip(0..).map(|(position, index)| Target { key: VIEWER | index, position: *position }),
            );
        }
        for (index, node) in nodes.into_iter().enumerate() {
            targets.extend(self.target_of(spawner, node, index));
        }
        self.members(|members| *members.targets() = targets);
    }

    /// One that is in another world, or that holds pickups, cannot be met.
    pub(super) fn read_enemies(&self) {
        let enemies = self.node.get().and_then(|link| link.read(|node| node.enemies())).unwrap_or_default();
        let (world, _) = self.home();
        let kinds = enemies.iter().map(|enemy| enemy.home()).filter(|(its, _)| Rc::ptr_eq(its, &world));
        self.members(|members| members.set_enemies(kinds.map(|(_, kind)| kind)));
    }

    /// For many questions in one physics tick, which all get the same answer.
    pub(super) fn read_targets_once(&self, spawner: &Spawner) {
        if self.targets_read_in.get() != Some(Engine::singleton().get_physics_frames()) {
            self.read_targets(spawner);
        }
    }

    /// `None` for a view that has no camera.
    pub(super) fn node_of_target(&self, spawner: &Spawner, setup: &Setup, key: u64) -> Option<InstanceId> {
        if key & VIEWER == 0 {
            return InstanceId::try_from_i64(key as i64);
        }
        let position =
            self.members(|members| members.targets().iter().find(|it| it.key == key).map(|it| it.position))?;
        Some(spawner.viewers.node_near(Place { world: setup.world, position })?.instance_id())
    }

    /// `None`, with no warning, for one that is dead or outside the tree.
    fn target_of(&self, spawner: &Spawner, node: Option<Spatial>, index: usize) -> Option<Target> {
        let warn = |problem: &str| {
            if let Some(crowd) = self.node.get().and_then(|link| link.node()) {
                messages::warn(format!("{}: target {index} {problem}", messages::describe(&crowd)));
            }
        };
        let Some((node, id)) = node.and_then(|node| Some((node, node.node()?.instance_id_unchecked()))) else {
            warn("is empty or has been freed, and is skipped. Take it out of targets.");
            return None;
        };
        let position = node.position()?;
        if !spawner.lives.is_alive(id) {
            return None;
        }
        if !position.is_finite() {
            warn("has a position that is NaN or infinite, and is skipped. Correct its transform.");
            return None;
        }
        Some(Target { key: id.to_i64() as u64, position })
    }
}
