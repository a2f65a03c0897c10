//! Projectiles without bodies: moved in packed arrays, and swept over every stretch that they fly.

mod discovery;
mod drawing;
mod hit;
mod impacts;
mod methods;
mod node;
mod set;
mod shapes;
mod skip;
mod sweep;
mod visuals;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::engine::Stopwatch;
use crate::runtime::Runtime;
use set::ProjectileSet;

/// The SweptProjectiles nodes in the tree.
#[derive(Default)]
pub struct Projectiles {
    pub last_frame_milliseconds: Cell<f64>,
    sets: RefCell<Vec<Rc<ProjectileSet>>>,
    milliseconds: Cell<f64>,
}

impl Projectiles {
    pub fn count(&self) -> usize {
        self.sets.borrow().iter().map(|set| set.count()).sum()
    }

    pub fn physics_tick(&self, runtime: &Runtime, delta: f64) {
        self.for_each(|set| set.fly(runtime, delta as f32));
    }

    pub fn draw(&self, runtime: &Runtime) {
        self.for_each(|set| set.draw(runtime));
        self.last_frame_milliseconds.set(self.milliseconds.take());
    }

    /// Over a copy of the list, because a handler may add and remove nodes.
    fn for_each(&self, work: impl Fn(&ProjectileSet)) {
        let (sets, stopwatch) = (self.sets.borrow().clone(), Stopwatch::start());
        if !sets.is_empty() {
            sets.iter().for_each(|set| work(set));
            self.milliseconds.update(|so_far| so_far + stopwatch.milliseconds());
        }
    }
}
