//! Projectiles without bodies: moved in packed arrays, and swept over every stretch that they fly.
//!
//! Each projectile node (`classes/`) has a `ProjectileSet` (`set.rs`), which reads its properties through `node.rs`.
//!
//! - `flight.rs` is the physics tick: it moves them all, and finds those that touch something.
//! - `impacts.rs` flies those again from hit to hit.
//! - `visuals.rs` has a pooled scene follow each.
//! - `physics.rs` says what they need of a physics world. `dimensions/` does that in 2D and 3D, and draws them.

mod classes;
mod dimensions;
mod flight;
mod impacts;
mod node;
mod physics;
mod set;
mod visuals;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use glam::Vec3;

use crate::engine::{StateCell, Stopwatch};
use crate::space::{Dimension, Mover, Movers};
use crate::spawner::Spawner;
use flight::FindBodiless;
use set::ProjectileSet;

/// The projectile nodes in the tree.
#[derive(Default)]
pub struct Projectiles {
    pub last_frame_milliseconds: Cell<f64>,
    sets: StateCell<Vec<Rc<ProjectileSet>>>,
    /// Of this frame so far.
    milliseconds: Cell<f64>,
    /// The bodies that are fast enough to pass over a projectile between two ticks.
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

    pub fn physics_tick(&self, spawner: &Spawner, delta: f64, find_bodiless: FindBodiless) {
        // Looked for once, and only if anything flies.
        let fast_movers = OnceCell::new();
        self.visit_awake_sets(|set| {
            let movers = if set.count() > 0 { fast_movers.get_or_init(|| self.fast_movers()).as_slice() } else { &[] };
            set.fly(spawner, delta as f32, movers, find_bodiless);
        });
        if fast_movers.get().is_none() {
            self.movers.lose_track();
        }
    }

    pub fn shift_origin(&self, offset: Vec3, dimension: &dyn Dimension) {
        self.movers.lose_track();
        let sets = self.sets.borrow().clone();
        for set in &sets {
            set.shift_origin(offset, dimension);
        }
    }

    pub fn draw(&self, spawner: &Spawner) {
        self.visit_awake_sets(|set| set.draw(spawner));
        self.last_frame_milliseconds.set(self.milliseconds.take());
    }

    fn fast_movers(&self) -> Vec<Mover> {
        self.movers.walk_a_slice();
        self.movers.fast_ones()
    }

    /// Counts the time. It goes over a copy of the list, because a signal's handler may add and remove nodes.
    fn visit_awake_sets(&self, visit: impl Fn(&ProjectileSet)) {
        let stopwatch = Stopwatch::start();
        let is_awake = |set: &&Rc<ProjectileSet>| !set.is_asleep.get() || set.count() > 0;
        let sets: Vec<_> = self.sets.borrow().iter().filter(is_awake).cloned().collect();
        if sets.is_empty() {
            return;
        }
        for set in &sets {
            visit(set);
        }
        self.milliseconds.update(|so_far| so_far + stopwatch.milliseconds());
    }
}
