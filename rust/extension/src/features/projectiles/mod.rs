//! Projectiles without bodies: moved in packed arrays, and swept over every stretch that they fly.

mod classes;
mod dimensions;
mod impacts;
mod physics;
mod set;
mod visuals;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use glam::Vec3;

use crate::engine::{StateCell, Stopwatch};
use crate::space::{Dimension, Movers};
use crate::spawner::Spawner;
use set::ProjectileSet;

/// The projectile nodes in the tree.
#[derive(Default)]
pub struct Projectiles {
    pub last_frame_milliseconds: Cell<f64>,
    sets: StateCell<Vec<Rc<ProjectileSet>>>,
    milliseconds: Cell<f64>,
    movers: Movers,
}

impl Projectiles {
    pub fn count(&self) -> usize {
        self.sets.borrow().iter().map(|set| set.count()).sum()
    }

    pub fn add(&self, set: &Rc<ProjectileSet>) {
        set.is_asleep.set(false);
        self.sets.borrow_mut().push(set.clone());
    }

    /// Dropping a projectile's data may run a script.
    pub fn remove(&self, spawner: &Spawner, set: &Rc<ProjectileSet>) {
        self.sets.borrow_mut().retain(|other| !Rc::ptr_eq(other, set));
        set.unload(spawner);
    }

    pub fn physics_tick(&self, spawner: &Spawner, delta: f64, find_bodiless: set::FindBodiless) {
        let movers = OnceCell::new();
        self.for_each(|set| {
            let find = || (self.movers.walk_a_slice(|_| true), self.movers.fast_ones()).1;
            set.fly(spawner, delta as f32, if set.count() > 0 { movers.get_or_init(find) } else { &[] }, find_bodiless);
        });
        movers.get().is_none().then(|| self.movers.lose_track());
    }

    pub fn shift_origin(&self, offset: Vec3, dimension: &dyn Dimension) {
        self.movers.lose_track();
        let sets = self.sets.borrow().clone();
        sets.iter().for_each(|set| set.shift_origin(offset, dimension));
    }

    pub fn draw(&self, spawner: &Spawner) {
        self.for_each(|set| set.draw(spawner));
        self.last_frame_milliseconds.set(self.milliseconds.take());
    }

    /// Over a copy of the list, because a handler may add and remove nodes.
    fn for_each(&self, work: impl Fn(&ProjectileSet)) {
        let is_awake = |set: &&Rc<ProjectileSet>| !set.is_asleep.get() || set.count() > 0;
        let (stopwatch, sets) =
            (Stopwatch::start(), self.sets.borrow().iter().filter(is_awake).cloned().collect::<Vec<_>>());
        if !sets.is_empty() {
            sets.iter().for_each(|set| work(set));
            self.milliseconds.update(|so_far| so_far + stopwatch.milliseconds());
        }
    }
}
