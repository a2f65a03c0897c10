//! An emitter's pattern, played in the editor. It has projectile sets of its own, so no node changes.

use std::rc::Rc;

use godot::prelude::*;

use super::emitter::Emitter;
use super::emitter_node::EmitterNode;
use super::gun::Pattern;
use crate::engine::Link;
use crate::features::projectiles::Projectiles;
use crate::features::projectiles::dimensions::Look;
use crate::features::projectiles::node::{Ammunition, ProjectileNode};
use crate::features::projectiles::set::ProjectileSet;

const TICK: f64 = 1.0 / 60.0;
/// An edit plays it again at once up to where it was, so that the picture follows a slider. This bounds that work.
const MOST_TICKS_REPLAYED: u32 = 150;
/// After its last volley, it starts again once its projectiles have gone, or after so many ticks.
const MOST_TICKS_AFTER: u32 = 180;

pub struct Preview {
    all: Projectiles,
    emitter: Rc<Emitter>,
    /// Kept after it has ended, to tell when they are edited.
    patterns: Vec<Rc<Pattern>>,
    /// Of each set, as it was when the pattern began.
    ammunition: Vec<Option<Ammunition>>,
    ticks: u32,
    ticks_after: u32,
    seconds_owed: f64,
}

impl Preview {
    pub fn new(node: Link<dyn EmitterNode>) -> Self {
        let emitter = Rc::<Emitter>::default();
        emitter.node.set(Some(node));
        emitter.is_edited.set(true);
        Self {
            all: Projectiles::default(),
            emitter,
            patterns: Vec::new(),
            ammunition: Vec::new(),
            ticks: 0,
            ticks_after: 0,
            seconds_owed: 0.0,
        }
    }

    pub fn note_edit(&self) {
        self.emitter.is_edited.set(true);
    }

    /// `plain` is drawn for a node that has no texture or mesh. Returns how many are in flight.
    pub fn show(
        &mut self,
        seconds: f64,
        plain: Option<Look>,
        link_to: fn(InstanceId) -> Option<Link<dyn ProjectileNode>>,
    ) -> usize {
        let is_alike = |(old, new): (&Option<Ammunition>, Option<Ammunition>)| {
            old.as_ref()
                .zip(new)
                .is_some_and(|(old, new)| Rc::ptr_eq(&old.kind, &new.kind) && old.lifetime == new.lifetime)
        };
        let is_edited = self.emitter.is_edited.get()
            || self.patterns.iter().any(|pattern| pattern.gun.is_outdated())
            || !self.ammunition.iter().zip(self.read_ammunition()).all(is_alike);
        let is_empty = self.all.sets_that(|set| set.count() > 0 || !set.bursts.borrow().is_empty()).is_empty();
        let is_over = self.ticks_after > if is_empty { 0 } else { MOST_TICKS_AFTER };
        if is_edited || is_over {
            let ticks = if is_edited { self.ticks.min(MOST_TICKS_REPLAYED) } else { 0 };
            self.begin(link_to);
            self.run(ticks);
        }
        self.seconds_owed += seconds.clamp(0.0, 0.25);
        let ticks = (self.seconds_owed / TICK) as u32;
        self.seconds_owed -= f64::from(ticks) * TICK;
        self.run(ticks);
        for set in self.all.sets_that(|_| true) {
            let look = set.node.get().and_then(|link| link.read(|node| node.resources().look)).flatten();
            if let Some(setup) = set.setup() {
                set.show(&setup, look.or(plain.clone()), (self.seconds_owed / TICK) as f32);
            }
        }
        self.all.count()
    }

    fn begin(&mut self, link_to: fn(InstanceId) -> Option<Link<dyn ProjectileNode>>) {
        self.all = Projectiles::default();
        self.all.add_emitter(&self.emitter);
        self.emitter.forget_last_life();
        self.emitter.play();
        self.patterns = self.emitter.playing.borrow().as_ref().map(|it| it.patterns.clone()).unwrap_or_default();
        for pattern in &self.patterns {
            if let Some(link) = self.emitter.node_of(&pattern.gun).and_then(link_to)
                && self.all.set_of(link.id).is_none()
            {
                let set = Rc::<ProjectileSet>::default();
                set.node.set(Some(link));
                self.all.add(&set);
            }
        }
        self.ammunition = self.read_ammunition();
        self.ticks = 0;
        self.ticks_after = 0;
    }

    fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.all.tick(TICK, None);
            self.ticks += 1;
            self.ticks_after += u32::from(!self.emitter.is_playing());
        }
    }

    fn read_ammunition(&self) -> Vec<Option<Ammunition>> {
        self.all.sets_that(|_| true).iter().map(|set| Some(set.setup()?.ammunition)).collect()
    }
}
