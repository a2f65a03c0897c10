//! The crowds' physics tick.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::crowds::Surroundings;
use spawn_budget_core::{Place, WorldId};

use super::Crowds;
use super::navigation::Navigable;
use super::state::{CrowdState, Setup};
use crate::engine::{messages, name};
use crate::space::Spatial;
use crate::spawner::Spawner;

/// How far above and below a navmesh's corner the floor is looked for.
const NAVMESH_HOVER: f32 = 1.0;
/// The same for a member that has no navmesh.
const GROUND_REACH: f32 = 20.0;

impl Crowds {
    pub fn physics_tick(&self, spawner: &Spawner, seconds: f32) {
        self.timed(|| self.tick_all(spawner, seconds));
        if self.all.borrow().is_empty() {
            self.navmeshes.borrow_mut().clear();
        }
    }

    fn tick_all(&self, spawner: &Spawner, seconds: f32) {
        let navmeshes = self.read_navmeshes(spawner);
        let active: Vec<_> = self.with_setups(CrowdState::has_work).collect();
        if !active.is_empty() {
            spawner.sources.read_viewers();
        }
        for (state, _) in &active {
            // An earlier crowd's handlers may have changed it.
            let Some(setup) = state.setup() else { continue };
            let navigable = match navmeshes.get(&setup.world) {
                Some(navigable) if setup.uses_navigation => navigable,
                _ => &Navigable::No,
            };
            let may_run = setup.can_process && seconds > 0.0;
            state.is_moving.set(may_run && !matches!(navigable, Navigable::NotYet));
            if !may_run {
                continue;
            }
            state.follow_instances(&spawner.lives, &setup, seconds);
            if state.is_moving.get() {
                let in_world = active.iter().filter(|(_, its_setup)| its_setup.world == setup.world);
                let others = in_world.filter(|(other, _)| !Rc::ptr_eq(other, state));
                let others: Vec<_> = others.map(|(other, _)| &**other).collect();
                self.step(spawner, state, &setup, seconds, navigable, &others);
            }
            state.announce_deaths(spawner, setup.node.dimension());
        }
    }

    /// Also for a crowd that is still empty, so that its first members need not wait.
    fn read_navmeshes(&self, spawner: &Spawner) -> FxHashMap<WorldId, Navigable> {
        let mut readers = self.navmeshes.take();
        let mut found = FxHashMap::default();
        for (_, Setup { node, world, uses_navigation, .. }) in self.with_setups(|_| true) {
            if uses_navigation && !found.contains_key(&world) {
                let reader = readers.entry(world).or_insert_with(|| node.dimension().crowds().new_navmesh_reader());
                let floor_near = spawner.sources.placer.floor_finder(node, NAVMESH_HOVER, &*spawner.sources);
                found.insert(world, reader.advance(node, &floor_near));
            }
        }
        readers.retain(|world, _| found.contains_key(world));
        self.navmeshes.replace(readers);
        found
    }

    /// Moves one crowd's members, and emits `attacked`.
    fn step(
        &self,
        spawner: &Spawner,
        state: &CrowdState,
        setup: &Setup,
        seconds: f32,
        navigable: &Navigable,
        others: &[&CrowdState],
    ) {
        let viewers =
            spawner.population.borrow().viewers.of(setup.world).map(|it| it.positions().to_vec()).unwrap_or_default();
        let (nodes, targets) = targets_of(spawner, setup, &viewers);
        let navmesh = if let Navigable::On(navmesh) = navigable { Some(navmesh) } else { None };
        let floor_near = spawner.sources.placer.floor_finder(setup.node, GROUND_REACH, &*spawner.sources);
        let threads = self.threads_for(state);
        let attacks: Vec<_> = {
            let borrows: Vec<_> = others.iter().map(|other| other.members.borrow()).collect();
            let others: Vec<_> = borrows.iter().map(|other| &**other).collect();
            let around = Surroundings { targets: &targets, viewers: &viewers, others: &others, navmesh };
            let mut members = state.members.borrow_mut();
            members.step(seconds, around, threads);
            members.measure_ground(floor_near);
            (0..targets.len()).map(|target| members.attacks_on(target, &targets)).collect()
        };
        state.targets.replace(targets.clone());
        for ((node, position), count) in nodes.into_iter().zip(targets).zip(attacks) {
            if count > 0 {
                announce_attacks(spawner, state, node, Place { world: setup.world, position }, count);
            }
        }
    }
}

/// `target` is `None` for the viewer at that place.
fn announce_attacks(spawner: &Spawner, state: &CrowdState, target: Option<Spatial>, place: Place, count: usize) {
    let node = match target {
        Some(target) => {
            // The handler of an earlier signal may have freed it.
            let Some(node) = target.node() else { return };
            Some(node)
        }
        None => spawner.viewers.node_near(place),
    };
    state.emit(name!(c"attacked"), &[node.to_variant(), (count as i64).to_variant()]);
}

/// The nodes of the crowd's targets, and their positions. With none set they are the viewers, which have no node here.
fn targets_of(spawner: &Spawner, setup: &Setup, viewers: &[Vec3]) -> (Vec<Option<Spatial>>, Vec<Vec3>) {
    if setup.targets.is_empty() {
        return (vec![None; viewers.len()], viewers.to_vec());
    }
    let usable = (0..setup.targets.len()).filter_map(|index| target_of(spawner, setup, index));
    usable.map(|(target, position)| (Some(target), position)).unzip()
}

/// `None`, with no warning, for one that is dead or outside the tree.
fn target_of(spawner: &Spawner, setup: &Setup, index: usize) -> Option<(Spatial, Vec3)> {
    let warn = |problem: &str| {
        if let Some(node) = setup.node.node() {
            messages::warn(format!("{}: target {index} {problem}", messages::describe(&node)));
        }
    };
    let Some((target, node)) = setup.targets[index].and_then(|target| Some((target, target.node()?))) else {
        warn("is empty or has been freed, and is skipped. Take it out of targets.");
        return None;
    };
    let position = target.position()?;
    if !spawner.lives.is_alive(node.instance_id()) {
        return None;
    }
    if !position.is_finite() {
        warn("has a position that is NaN or infinite, and is skipped. Correct its transform.");
        return None;
    }
    Some((target, position))
}
