//! The crowds' physics tick.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::crowds::Surroundings;
use spawn_budget_core::{Place, WorldId};

use super::Crowds;
use super::look::Navigable;
use super::state::{CrowdState, Setup};
use crate::engine::{messages, name};
use crate::space::Spatial;
use crate::spawner::Spawner;

/// How far above and below the floor is looked for: from a navmesh's corner, and from a member that has no navmesh.
const NAVMESH_HOVER: f32 = 1.0;
const GROUND_REACH: f32 = 20.0;

impl Crowds {
    pub fn physics_tick(&self, spawner: &Spawner, seconds: f32) {
        self.timed(|| {
            let navmeshes = self.read_navmeshes(spawner);
            let active: Vec<_> = self.with_setups(CrowdState::has_work).collect();
            (!active.is_empty()).then(|| spawner.sources.read_viewers());
            for (state, _) in &active {
                // An earlier crowd's handlers may have changed it.
                let Some(setup) = state.setup() else { continue };
                let navigable = navmeshes.get(&setup.world).filter(|_| setup.uses_navigation).unwrap_or(&Navigable::No);
                let may_run = setup.can_process && seconds > 0.0;
                state.is_moving.set(may_run && !matches!(navigable, Navigable::NotYet));
                may_run.then(|| state.follow_instances(spawner, &setup, seconds));
                if state.is_moving.get() {
                    let is_beside =
                        |(other, its): &&(Rc<CrowdState>, Setup)| its.world == setup.world && !Rc::ptr_eq(other, state);
                    let others: Vec<_> = active.iter().filter(is_beside).map(|(other, _)| &**other).collect();
                    self.step(spawner, (state, &setup), seconds, navigable, &others);
                }
                may_run.then(|| state.announce_deaths(spawner, setup.node.dimension()));
            }
        });
        self.all.borrow().is_empty().then(|| self.navmeshes.borrow_mut().clear());
    }

    /// Also for a crowd that is still empty, so that its first members need not wait.
    fn read_navmeshes(&self, spawner: &Spawner) -> FxHashMap<WorldId, Navigable> {
        let (mut readers, mut found) = (self.navmeshes.take(), FxHashMap::default());
        for (_, Setup { node, world, .. }) in self.with_setups(|_| true).filter(|(_, setup)| setup.uses_navigation) {
            found.entry(world).or_insert_with(|| {
                let reader = readers.entry(world).or_insert_with(|| node.dimension().crowds().new_navmesh_reader());
                reader.advance(node, &spawner.sources.placer.floor_finder(node, NAVMESH_HOVER, &*spawner.sources))
            });
        }
        readers.retain(|world, _| found.contains_key(world));
        self.navmeshes.replace(readers);
        found
    }

    fn step(
        &self,
        spawner: &Spawner,
        (state, setup): (&CrowdState, &Setup),
        seconds: f32,
        navigable: &Navigable,
        others: &[&CrowdState],
    ) {
        let viewers =
            spawner.population.borrow().viewers.of(setup.world).map(|it| it.positions().to_vec()).unwrap_or_default();
        let (nodes, targets): (Vec<_>, Vec<_>) = match setup.targets.is_empty() {
            true => viewers.iter().map(|position| (None, *position)).unzip(),
            false => (0..setup.targets.len())
                .filter_map(|index| target_of(spawner, setup, index))
                .map(|(it, at)| (Some(it), at))
                .unzip(),
        };
        let navmesh = if let Navigable::On(navmesh) = navigable { Some(navmesh) } else { None };
        let floor_near = spawner.sources.placer.floor_finder(setup.node, GROUND_REACH, &*spawner.sources);
        let attacks: Vec<_> = {
            let (threads, borrows) =
                (self.threads_for(state), others.iter().map(|it| it.members.borrow()).collect::<Vec<_>>());
            let (mut members, others) =
                (state.members.borrow_mut(), borrows.iter().map(|it| &**it).collect::<Vec<_>>());
            members.step(
                seconds,
                Surroundings { targets: &targets, viewers: &viewers, others: &others, navmesh },
                threads,
            );
            members.learn_ground(floor_near);
            (0..targets.len()).map(|target| members.attacks_on(target, &targets)).collect()
        };
        state.targets.replace(targets.clone());
        for ((node, position), count) in nodes.into_iter().zip(targets).zip(attacks).filter(|(_, count)| *count > 0) {
            let target =
                node.map_or_else(|| spawner.viewers.node_near(Place { world: setup.world, position }), |it| it.node());
            if node.is_none() || target.is_some() {
                state.emit(name!(c"attacked"), &[target.to_variant(), (count as i64).to_variant()]);
            }
        }
    }
}

/// `None`, in silence, for one that is dead or outside the tree.
fn target_of(spawner: &Spawner, setup: &Setup, index: usize) -> Option<(Spatial, Vec3)> {
    let complain = |problem: &str| {
        setup
            .node
            .node()
            .inspect(|node| messages::warn(format!("{}: target {index} {problem}", messages::describe(node))));
        None
    };
    let Some((target, node)) = setup.targets[index].and_then(|it| Some((it, it.node()?))) else {
        return complain("is empty or has been freed, and is skipped. Take it out of targets.");
    };
    match target.position().filter(|_| spawner.lives.is_alive(node.instance_id()))? {
        position if position.is_finite() => Some((target, position)),
        _ => complain("has a position that is NaN or infinite, and is skipped. Correct its transform."),
    }
}
