//! The crowds' physics tick.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::crowds::Victim;

use super::Crowds;
use super::state::{CrowdState, Setup};
use super::world::CrowdWorld;
use crate::engine::{direct, name};
use crate::spawner::Spawner;

impl Crowds {
    pub fn physics_tick(&self, spawner: &Spawner, seconds: f32) {
        self.timed(|| self.tick_all(spawner, seconds));
    }

    fn tick_all(&self, spawner: &Spawner, seconds: f32) {
        let mut running = Vec::new();
        for (state, setup) in self.with_setups(|_| true) {
            if state.home().0.id != Some(setup.world) {
                self.move_into(&state, setup.node, setup.world);
            }
            let may_run = setup.can_process && seconds > 0.0;
            let ground_mask = spawner.sources.placer.floor_mask(setup.node.dimension());
            state.is_moving.set(may_run);
            state.members(|members| {
                members.set_paused(!may_run);
                members.rules().ground_mask = ground_mask;
            });
            if may_run {
                running.push((state, setup));
            }
        }
        let busy: Vec<_> = running.iter().filter(|(state, _)| state.has_work()).collect();
        if !busy.is_empty() {
            spawner.sources.read_viewers();
        }
        for (state, setup) in &busy {
            state.follow_instances(&spawner.lives, setup, seconds);
            state.read_targets(spawner);
        }
        for world in self.worlds() {
            if world.crowds().iter().any(|crowd| crowd.is_moving.get()) {
                self.step(spawner, &world, seconds);
            }
        }
        // A handler may take any of them out of the tree.
        let present = || busy.iter().filter(|(state, _)| state.is_present.get());
        for (state, setup) in present() {
            state.move_bodies(spawner, setup);
            state.announce_blows(spawner, setup);
        }
        self.swing_hitboxes(spawner, seconds);
        for (state, setup) in present() {
            state.announce_deaths(spawner, setup.node.dimension());
        }
    }

    fn step(&self, spawner: &Spawner, world: &Rc<CrowdWorld>, seconds: f32) {
        world.read_level(spawner, seconds);
        let threads = self.threads_for(world);
        let population = spawner.population.borrow();
        let viewers = world.id.and_then(|id| population.viewers.of(id)).map_or(&[][..], |it| it.positions());
        world.simulation.borrow_mut().step(seconds, viewers, threads);
    }
}

impl CrowdState {
    /// Emits `attacked`.
    fn announce_blows(&self, spawner: &Spawner, setup: &Setup) {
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
}
