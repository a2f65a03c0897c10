//! The physics tick of one node's projectiles: moving them, and finding those that touch something.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::projectiles::{Projectile, ProjectileId};
use spawn_budget_core::{Bounds, WorldId};

use super::impacts::Surroundings;
use super::node::Setup;
use super::physics::Sweeper;
use super::set::{Extra, ProjectileSet, is_in_range};
use crate::engine::{Stopwatch, emit, name};
use crate::lives::Lives;
use crate::space::{Bodiless, Mover};
use crate::spawner::Spawner;

/// What there is to hit in a world, on the layers of a mask, besides its colliders.
pub type FindBodiless<'a> = &'a dyn Fn(WorldId, u32) -> Vec<Rc<dyn Bodiless>>;

impl ProjectileSet {
    pub(super) fn fly(&self, spawner: &Spawner, seconds: f32, movers: &[Mover], find_bodiless: FindBodiless) {
        let Some(node) = self.node.get() else { return };
        let Some(setup) = self.setup() else { return };
        self.is_moving.set(setup.can_process && seconds > 0.0);
        self.swept.set(0);
        if !self.is_moving.get() || self.count() == 0 {
            return;
        }
        let sweeper = self.sweeper.take().unwrap_or_else(|| setup.node.dimension().projectiles().new_sweeper());
        self.sweeper.replace(Some(sweeper.clone()));
        if !sweeper.begin(setup.node, setup.filter) {
            return;
        }

        let (region, expiring) = self.advance(&spawner.lives, &setup, seconds);
        // Who touches anything is settled before any handler runs, so that skipping sees the same world as the sweeps.
        let mut touching = self.touching_colliders(&*sweeper, &setup, region);
        let bodiless = match setup.node.place() {
            Some(place) if setup.filter.bodies => find_bodiless(place.world, setup.filter.mask),
            _ => Vec::new(),
        };
        let around = Surroundings { spawner, setup: &setup, sweeper: &*sweeper, bodiless: &bodiless, movers, seconds };
        if !movers.is_empty() || !bodiless.is_empty() {
            self.add_touching_others(&around, &mut touching);
        }
        for id in touching {
            self.resolve(&around, id);
        }
        for id in expiring {
            if self.store.borrow().flying.contains_key(id) {
                emit(node.id, name!(c"expired"), &[id.number().to_variant()]);
                self.remove(id);
            }
        }
    }

    /// Moves every projectile. Returns the bounds of all their stretches, and those whose last stretch this is.
    fn advance(&self, lives: &Lives, setup: &Setup, seconds: f32) -> (Bounds, Vec<ProjectileId>) {
        let damping = setup.forces.damping(seconds);
        let mut region = Bounds::EMPTY;
        let mut expiring = Vec::new();
        for (id, projectile) in &mut self.store.borrow_mut().flying {
            if let Some(homing) = projectile.extra.as_ref().and_then(|extra| extra.homing.as_ref())
                && let Some(position) = homing.target.position()
                && homing.life.is_alive(lives)
            {
                projectile.home_in(position, homing.turn_rate * seconds);
            }
            projectile.fly(seconds, setup.forces.gravity, damping);
            let is_lost = !is_in_range(projectile.position);
            if is_lost {
                projectile.position = projectile.previous;
            }
            if is_lost || projectile.has_outlived(setup.lifetime) {
                expiring.push(id);
            }
            region = region.with(Bounds::between(projectile.previous, projectile.position));
        }
        (region, expiring)
    }

    /// Those whose stretch meets a collider. It tells `Skipping` what that cost.
    fn touching_colliders(&self, sweeper: &dyn Sweeper, setup: &Setup, region: Bounds) -> Vec<ProjectileId> {
        let preparation = if setup.skips_empty_space { self.fill_broad_phase(sweeper, region) } else { None };
        let store = self.store.borrow();
        let broad_phase = self.broad_phase.borrow();
        let is_near = |projectile: &Projectile<Extra>| {
            preparation.is_none() || broad_phase.touches(&Bounds::between(projectile.previous, projectile.position))
        };
        let mut near: Vec<_> = store.flying.iter().filter(|(_, projectile)| is_near(projectile)).collect();
        let swept = near.len();
        let stopwatch = Stopwatch::start();
        near.retain(|(_, projectile)| sweeper.may_touch(projectile.previous, projectile.position));
        if let Some(milliseconds) = preparation {
            self.skipping.borrow_mut().skipped(milliseconds, store.flying.len() - swept);
        } else {
            self.skipping.borrow_mut().swept_all(stopwatch.milliseconds(), swept);
            sweeper.forget_colliders();
        }
        self.swept.set(swept);
        near.into_iter().map(|(id, _)| id).collect()
    }

    /// Returns the milliseconds that it took. `None` for a tick that sweeps every projectile.
    fn fill_broad_phase(&self, sweeper: &dyn Sweeper, region: Bounds) -> Option<f64> {
        let stopwatch = Stopwatch::start();
        let most_shapes = self.skipping.borrow_mut().begin_tick(self.count(), region)?;
        let Some(colliders) = sweeper.colliders(region, most_shapes) else {
            self.skipping.borrow_mut().rest();
            return None;
        };
        self.broad_phase.borrow_mut().fill(region, colliders.into_iter());
        Some(stopwatch.milliseconds())
    }

    /// Adds those that meet a member of a crowd, or that a fast body may have passed over.
    fn add_touching_others(&self, around: &Surroundings, touching: &mut Vec<ProjectileId>) {
        let radius = around.setup.filter.radius;
        for (id, projectile) in &self.store.borrow().flying {
            let (from, to) = (projectile.previous, projectile.position);
            let is_met = |crowd: &Rc<dyn Bodiless>| crowd.may_touch(from, to, radius);
            let may_have_passed = |mover: &Mover| around.sweeper.may_touch(from + mover.shift, from);
            if around.bodiless.iter().any(is_met) || around.movers_near(projectile).any(may_have_passed) {
                touching.push(id);
            }
        }
        touching.sort_unstable();
        touching.dedup();
    }
}
