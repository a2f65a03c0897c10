//! What a step has brought about, carried out and told to the game. All of it runs user code.

use godot::prelude::*;
use spawn_budget_core::crowds::Victim;
use spawn_budget_core::lives::Reason;

use super::state::{CrowdState, Setup};
use crate::engine::{direct, name};
use crate::spawner::Spawner;

impl CrowdState {
    /// Emits `attacked`.
    pub(super) fn announce_blows(&self, spawner: &Spawner, setup: &Setup) {
        let blows: Vec<_> = self.members(|members| members.blows().collect());
        let mut by_node = Vec::<(Option<InstanceId>, usize)>::new();
        for (victim, count) in blows {
            let node = match victim {
                Victim::Target(key) => self.node_of_target(spawner, setup, key),
                Victim::Wall(solid) => self.home().0.collider_of(solid),
            };
            // A TileMapLayer or a GridMap has many solids.
            match by_node.iter_mut().find(|(other, _)| node.is_some() && *other == node) {
                Some((_, total)) => *total += count,
                None => by_node.push((node, count)),
            }
        }
        for (id, count) in by_node {
            let node = id.and_then(direct::from_id::<Node>);
            // The handler of an earlier signal may have freed it.
            if node.is_some() == id.is_some() {
                self.emit(name!(c"attacked"), &[node.to_variant(), (count as i64).to_variant()]);
            }
        }
    }

    /// Deals the damage of enemies and effects.
    pub(super) fn apply_harms(&self, spawner: &Spawner) {
        let mut harms = self.members(|members| std::mem::take(members.harms()));
        if !harms.is_empty() {
            self.harm(Some(spawner), harms.drain(..));
        }
        // Only a step adds to it, so this just keeps its storage.
        self.members(|members| *members.harms() = harms);
    }

    /// Emits `collected`. To its source, one that is collected has been killed.
    pub(super) fn announce_collections(&self, spawner: &Spawner, setup: &Setup) {
        let collected = self.members(|members| std::mem::take(members.collected()));
        for of_one_target in collected.chunk_by(|one, other| one.0 == other.0) {
            let mut ids = Vec::new();
            for &(_, id) in of_one_target {
                // Taken out first, so that it keeps its data. A handler may have removed it already.
                if self.members(|members| members.remove(id)) {
                    ids.push(id);
                }
            }
            self.remove(Some(spawner), &ids, Reason::Released);
            let target = self.node_of_target(spawner, setup, of_one_target[0].0).and_then(direct::from_id::<Node>);
            if !ids.is_empty() {
                let packed: PackedInt64Array = ids.iter().map(|id| id.0).collect();
                self.emit(name!(c"collected"), &[target.to_variant(), packed.to_variant()]);
            }
            for id in ids {
                self.belongings.forget(id);
            }
        }
    }

    /// Emits `damaged`.
    pub(super) fn announce_wounds(&self, setup: &Setup) {
        let signal = name!(c"damaged");
        let is_heard = || setup.node.node().is_some_and(|node| direct::object::has_connections(&node, signal));
        let arguments = self.members(|members| {
            let wounds = members.wounds();
            let arguments = (!wounds.is_empty() && is_heard()).then(|| {
                [
                    wounds.iter().map(|(id, ..)| id.0).collect::<PackedInt64Array>().to_variant(),
                    wounds.iter().map(|(_, amount, _)| *amount).collect::<PackedFloat32Array>().to_variant(),
                    setup.node.dimension().crowds().points_to_variant(&mut wounds.iter().map(|(.., at)| *at)),
                ]
            });
            wounds.clear();
            arguments
        });
        if let Some(arguments) = arguments {
            self.emit(signal, &arguments);
        }
    }
}
