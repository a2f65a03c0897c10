//! The crowds' physics tick.

use std::rc::Rc;

use super::Crowds;
use super::world::{CrowdWorld, Purpose};
use crate::spawner::Spawner;

impl Crowds {
    pub fn physics_tick(&self, spawner: &Spawner, seconds: f32) {
        self.timed(|| self.tick_all(spawner, seconds));
    }

    /// For a save or a load, so that what a death drops is on the same side of that as the death. Runs user code.
    pub fn announce_deaths_now(&self, spawner: &Spawner) {
        // A handler may save too.
        if self.is_announcing.replace(true) {
            return;
        }
        for (state, setup) in self.with_setups(|state| state.members(|members| !members.deaths().is_empty())) {
            state.announce_wounds(&setup);
            state.announce_deaths(spawner, setup.node.dimension());
        }
        self.is_announcing.set(false);
    }

    fn tick_all(&self, spawner: &Spawner, seconds: f32) {
        let mut running = Vec::new();
        for (state, setup) in self.with_setups(|_| true) {
            let (world, _) = state.home();
            if world.id != Some(setup.world) || world.purpose != state.purpose() {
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
        for (state, setup) in busy.iter().filter(|(state, _)| !state.is_a_mirror()) {
            state.follow_instances(&spawner.lives, setup, seconds);
            state.read_targets(spawner);
            state.read_enemies();
        }
        for world in self.worlds() {
            if world.crowds().iter().any(|crowd| crowd.is_moving.get()) {
                self.step(spawner, &world, seconds);
            }
        }
        // A handler may take any of them out of the tree.
        let present = || busy.iter().filter(|(state, _)| state.is_present.get());
        for (state, setup) in present() {
            state.apply_harms(spawner);
            state.move_bodies(spawner, setup);
            state.announce_blows(spawner, setup);
            state.announce_collections(spawner, setup);
        }
        self.swing_hitboxes(spawner, seconds);
        for (state, setup) in present() {
            state.announce_wounds(setup);
            state.announce_deaths(spawner, setup.node.dimension());
        }
    }

    fn step(&self, spawner: &Spawner, world: &Rc<CrowdWorld>, seconds: f32) {
        if world.purpose == Purpose::Mirrors {
            return world.simulation.borrow_mut().step_mirrors(seconds);
        }
        if world.purpose == Purpose::Walkers {
            world.read_level(spawner, seconds);
        }
        let threads = self.threads_for(world);
        let population = spawner.population.borrow();
        let viewers = world.id.and_then(|id| population.viewers.of(id)).map_or(&[][..], |it| it.positions());
        world.simulation.borrow_mut().step(seconds, viewers, threads);
    }
}
