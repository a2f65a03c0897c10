//! The physics tick of one node's projectiles.

use std::rc::Rc;

use godot::classes::Engine;
use godot::obj::Singleton;
use spawn_budget_core::WorldId;
use spawn_budget_core::patterns::When;
use spawn_budget_core::projectiles::{Flown, ProjectileId};

use super::collision_objects::CollisionObjects;
use super::nearness::Reach;
use super::node::Setup;
use super::set::{Projectile, ProjectileSet};
use super::surroundings::Surroundings;
use crate::engine::{StateCell, direct, emit, name};
use crate::space::Bodiless;
use crate::spawner::Spawner;
use godot::prelude::*;

/// What there is to hit in a world, besides its colliders.
pub type FindBodiless<'a> = &'a dyn Fn(WorldId) -> Vec<Rc<dyn Bodiless>>;

pub struct Tick<'a> {
    pub number: u64,
    pub seconds: f64,
    /// `None` in the editor.
    pub game: Option<Game<'a>>,
}

#[derive(Clone, Copy)]
pub struct Game<'a> {
    pub spawner: &'a Spawner,
    pub objects: &'a [StateCell<CollisionObjects>; 2],
    pub find_bodiless: FindBodiless<'a>,
}

impl ProjectileSet {
    /// However many emitters ask.
    fn read_setup_once(&self, tick: &Tick) {
        if self.setup_of_tick.borrow().0 != tick.number {
            let mut setup = self.setup();
            // As a replicated node does, they keep the authority's pace whatever this peer's own.
            if let Some((setup, told)) = setup.as_mut().zip(self.sharing.time_scale.get()) {
                setup.can_process = true;
                setup.time_scale = told / Engine::singleton().get_time_scale().max(1e-6);
            }
            let setup = setup.filter(|setup| setup.can_process && tick.seconds > 0.0);
            self.setup_of_tick.replace((tick.number, setup));
        }
    }

    /// `None` while the node does not process.
    fn setup_in(&self, tick: &Tick) -> Option<Setup> {
        self.read_setup_once(tick);
        self.setup_of_tick.borrow().1.clone()
    }

    pub(super) fn time_scale_in(&self, tick: &Tick) -> Option<f64> {
        self.read_setup_once(tick);
        self.setup_of_tick.borrow().1.as_ref().map(|setup| setup.time_scale)
    }

    pub(super) fn fly_all(&self, tick: &Tick) {
        let setup = self.setup_in(tick);
        self.is_moving.set(setup.is_some());
        self.swept.set(0);
        self.launched.set(0);
        let Some(setup) = setup else {
            self.launches.take();
            return;
        };
        self.play_bursts(&setup, tick);
        self.fly_from(ProjectileId::default(), &setup, tick);
    }

    /// Those that patterns have launched since `fly_all`.
    pub(super) fn fly_new_ones(&self, tick: &Tick) {
        let first = self.store.borrow().next_id();
        if let Some(setup) = self.setup_in(tick) {
            self.is_moving.set(true);
            self.fly_from(first, &setup, tick);
        } else {
            self.launches.take();
        }
    }

    fn fly_from(&self, first: ProjectileId, setup: &Setup, tick: &Tick) {
        let seconds = (tick.seconds * setup.time_scale) as f32;
        self.launch(setup, seconds, tick);
        if self.count() == 0 {
            return;
        }
        self.note_new_ones(first.max(self.first_new.get()));
        let around = tick.game.and_then(|game| Surroundings::of(self, setup, game, tick));
        if let Some(around) = &around
            && self.has_homing.get()
        {
            self.home_in(around, first);
        }
        let mut reach = Reach::default();
        let mut has_timers = false;
        let Flown { region, expiring } = self.store.borrow_mut().fly(first, seconds, setup.bounds, |kind| {
            reach.include(&kind.traits.combat);
            has_timers |= kind.traits.child.as_ref().is_some_and(|child| child.when == When::Timer);
        });
        // A handler may fire more, and those fly from the next tick on.
        let flown = first..self.store.borrow().next_id();
        if let Some(around) = &around {
            // Who touches anything is settled before any handler runs, so that skipping sees the world that sweeps do.
            for id in self.find_touching(around, first, region, reach) {
                self.resolve(around, id);
            }
        }
        if first == ProjectileId::default() || first == self.first_new.get() {
            self.first_new.set(flown.end);
        }
        if has_timers {
            self.play_timed_children(flown, setup, tick);
        }
        self.expire(expiring, setup, tick);
    }

    fn expire(&self, expiring: Vec<ProjectileId>, setup: &Setup, tick: &Tick) {
        let (false, Some(node)) = (expiring.is_empty(), self.node.get()) else { return };
        let is_heard = tick.game.is_some() && direct::object::has_connections(&node.id, name!(c"expired"));
        for id in expiring {
            let is_a_replica = |it: Projectile| (it.kind.traits.is_a_replica, it.flight.has_outlived());
            let Some((is_a_replica, has_outlived)) = self.store.borrow_mut().get(id).map(is_a_replica) else {
                continue;
            };
            self.burst_at_expiry(id, setup, tick);
            if is_heard && !is_a_replica {
                emit(node.id, name!(c"expired"), &[id.0.to_variant()]);
            }
            if has_outlived {
                self.remove_as_foreseen(id);
            } else {
                self.remove(id);
            }
        }
    }
}
