//! Projectiles without bodies: moved in packed arrays, and swept over every stretch that they fly.

mod battery;
mod discovery;
mod drawing;
mod hit;
mod impacts;
mod methods;
mod node;
mod shapes;
mod shortcut;
mod sweep;
mod visuals;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::engine::Stopwatch;
use crate::runtime::Runtime;
use battery::Battery;

/// The SweptProjectiles nodes in the tree.
#[derive(Default)]
pub struct Projectiles {
    pub last_frame_milliseconds: Cell<f64>,
    batteries: RefCell<Vec<Rc<Battery>>>,
    milliseconds: Cell<f64>,
}

impl Projectiles {
    pub fn count(&self) -> usize {
        self.batteries.borrow().iter().map(|battery| battery.count()).sum()
    }

    pub fn physics_tick(&self, runtime: &Runtime, delta: f64) {
        self.for_each(|battery| battery.fly(runtime, delta as f32));
    }

    pub fn draw(&self, runtime: &Runtime) {
        self.for_each(|battery| battery.draw(runtime));
        self.last_frame_milliseconds.set(self.milliseconds.take());
    }

    /// Over a copy of the list, because a handler may add and remove nodes.
    fn for_each(&self, work: impl Fn(&Battery)) {
        let (batteries, stopwatch) = (self.batteries.borrow().clone(), Stopwatch::start());
        if !batteries.is_empty() {
            batteries.iter().for_each(|battery| work(battery));
            self.milliseconds.update(|so_far| so_far + stopwatch.milliseconds());
        }
    }
}
