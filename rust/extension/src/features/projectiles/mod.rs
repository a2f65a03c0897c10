//! Projectiles without bodies: moved in packed arrays, and swept over every stretch that they fly.
//!
//! Each projectile node (`classes/`) has a `ProjectileSet` (`set.rs`), which reads its properties through `node.rs`.
//!
//! - `flight.rs` is a set's physics tick, in which `homing.rs` steers and `nearness.rs` finds those that may touch
//!   something.
//! - `surroundings.rs` sweeps one of those, and `impacts.rs` flies it again from hit to hit.
//! - `collision_objects.rs` knows the bodies and areas that can move, be grazed or be homed in on.
//! - `visuals.rs` has a pooled scene follow each.
//! - `patterns/` plays patterns into the sets, from emitters and from projectiles.
//! - `sharing/` shows both on other peers.
//! - `physics.rs` says what they need of a physics world. `dimensions/` does that in 2D and 3D, and draws them.

mod classes;
mod collision_objects;
mod curves;
mod dimensions;
mod flight;
mod homing;
mod impacts;
mod nearness;
mod node;
mod patterns;
mod physics;
mod set;
mod sharing;
mod surroundings;
mod visuals;

use std::cell::Cell;
use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::patterns::MOST_DEPTH;

use crate::classes::HearsAddedNodes;
use crate::engine::{StateCell, Stopwatch};
use crate::space::{DIMENSIONS, Dimension};
use crate::spawner::{Feature, Spawner};
use collision_objects::CollisionObjects;
use flight::{FindBodiless, Game, Tick};
use patterns::Emitter;
use set::ProjectileSet;

/// After so many ticks with no projectile node, it stops keeping track of colliders.
const TICKS_TO_FORGET: u64 = 300;

/// The projectile nodes and emitters in the tree.
#[derive(Default)]
pub struct Projectiles {
    pub last_frame_milliseconds: Cell<f64>,
    sets: StateCell<Vec<Rc<ProjectileSet>>>,
    emitters: StateCell<Vec<Rc<Emitter>>>,
    /// Of this frame so far.
    milliseconds: Cell<f64>,
    ticks: Cell<u64>,
    /// By dimension.
    objects: [StateCell<CollisionObjects>; 2],
    /// The last tick that had a projectile node. `None` while `objects` is not kept up.
    needed_objects_in: Cell<Option<u64>>,
}

impl HearsAddedNodes for Feature<Projectiles> {
    fn note_node_added(&self, node: InstanceId) {
        for dimension in DIMENSIONS {
            if let Some(object) = dimension.projectiles().collision_object(node) {
                self.objects[dimension.index()].borrow_mut().add(object);
            }
        }
    }
}

impl Projectiles {
    pub fn count(&self) -> usize {
        self.sets.borrow().iter().map(|set| set.count()).sum()
    }

    pub fn physics_tick(&self, spawner: &Spawner, delta: f64, find_bodiless: FindBodiless) {
        if self.needed_objects_in.get().is_none() && self.sets.borrow().is_empty() && self.emitters.borrow().is_empty()
        {
            return;
        }
        self.timed(|| {
            self.keep_up_objects(spawner);
            self.tick(delta, Some(Game { spawner, objects: &self.objects, find_bodiless }));
        });
    }

    pub fn shift_origin(&self, offset: Vec3, dimension: &dyn Dimension) {
        self.objects[dimension.index()].borrow_mut().shift_origin(offset);
        let (sets, emitters) = (self.sets.borrow().clone(), self.emitters.borrow().clone());
        for set in &sets {
            set.shift_origin(offset, dimension);
        }
        for emitter in &emitters {
            emitter.shift_origin(offset, dimension);
        }
    }

    pub fn draw(&self, spawner: &Spawner) {
        let sets = self.sets_that(ProjectileSet::is_awake);
        if !sets.is_empty() {
            self.timed(|| {
                for set in &sets {
                    set.draw(spawner);
                }
            });
        }
        self.last_frame_milliseconds.set(self.milliseconds.take());
    }

    fn add(&self, set: &Rc<ProjectileSet>) {
        set.is_present.set(true);
        set.is_asleep.set(false);
        self.sets.borrow_mut().push(set.clone());
    }

    /// Dropping a projectile's data may run a script.
    fn remove(&self, spawner: &Spawner, set: &Rc<ProjectileSet>) {
        self.sets.borrow_mut().retain(|other| !Rc::ptr_eq(other, set));
        set.unload(spawner);
    }

    fn add_emitter(&self, emitter: &Rc<Emitter>) {
        self.emitters.borrow_mut().push(emitter.clone());
    }

    fn remove_emitter(&self, emitter: &Rc<Emitter>) {
        self.emitters.borrow_mut().retain(|other| !Rc::ptr_eq(other, emitter));
    }

    fn set_of(&self, node: InstanceId) -> Option<Rc<ProjectileSet>> {
        self.sets_that(|set| set.node.get().is_some_and(|link| link.id == node)).pop()
    }

    /// With no game, as in the editor, they only fly.
    fn tick(&self, seconds: f64, game: Option<Game>) {
        self.ticks.update(|ticks| ticks + 1);
        let tick = Tick { number: self.ticks.get(), seconds, game };
        let emitters: Vec<_> = self.emitters.borrow().iter().filter(|it| it.has_work()).cloned().collect();
        for emitter in &emitters {
            emitter.tick(self, &tick);
        }
        for set in self.sets_that(ProjectileSet::is_awake) {
            set.fly_all(&tick);
        }
        // What projectiles have fired flies the rest of this same tick, and may fire in turn.
        for _ in 0..=MOST_DEPTH {
            let sets = self.sets_that(ProjectileSet::has_launches);
            if sets.is_empty() {
                break;
            }
            for set in sets {
                set.fly_new_ones(&tick);
            }
        }
        if game.is_some() {
            for emitter in &emitters {
                emitter.announce();
            }
        }
    }

    fn keep_up_objects(&self, spawner: &Spawner) {
        let receiver = spawner.pool.receiver();
        let (now, needed_in) = (self.ticks.get(), self.needed_objects_in.get());
        if !self.sets.borrow().is_empty() {
            self.needed_objects_in.set(Some(now));
            if needed_in.is_none() {
                receiver.hear_added_nodes::<Feature<Self>>();
            }
        } else if needed_in.is_some_and(|then| now - then > TICKS_TO_FORGET) {
            self.needed_objects_in.set(None);
            receiver.stop_hearing_added_nodes::<Feature<Self>>();
            for objects in &self.objects {
                objects.take();
            }
        }
        for dimension in DIMENSIONS {
            self.objects[dimension.index()].borrow_mut().admit_new_ones(dimension.projectiles());
        }
    }

    /// A copy, because a signal's handler may add and remove nodes.
    fn sets_that(&self, is_wanted: impl Fn(&ProjectileSet) -> bool) -> Vec<Rc<ProjectileSet>> {
        self.sets.borrow().iter().filter(|set| is_wanted(set)).cloned().collect()
    }

    fn timed(&self, work: impl FnOnce()) {
        let stopwatch = Stopwatch::start();
        work();
        self.milliseconds.update(|so_far| so_far + stopwatch.milliseconds());
    }
}
