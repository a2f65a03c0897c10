//! What projectiles that were fired alike have in common.

use std::cell::Cell;
use std::rc::Rc;

use glam::Vec3;

use super::motion::{Motion, Step};

/// It never changes, so a projectile keeps what it was fired with.
#[derive(Debug)]
pub struct Kind<Traits> {
    pub motion: Motion,
    /// How far something that carries them along has moved in this tick.
    pub carrier: Option<Rc<Cell<Vec3>>>,
    /// All that the core does not decide by.
    pub traits: Traits,
    last_step: Cell<Step>,
}

impl<Traits> Kind<Traits> {
    pub fn new(motion: Motion, carrier: Option<Rc<Cell<Vec3>>>, traits: Traits) -> Rc<Self> {
        let last_step = motion.step(0.0, carrier.is_some()).into();
        Rc::new(Self { motion, carrier, traits, last_step })
    }

    pub(super) fn step(&self, seconds: f32) -> Step {
        if self.last_step.get().seconds != seconds {
            self.last_step.set(self.motion.step(seconds, self.carrier.is_some()));
        }
        self.last_step.get()
    }
}
