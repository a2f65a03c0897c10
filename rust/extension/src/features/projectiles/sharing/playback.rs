//! An emitter on another peer: it plays the authority's pattern, by the authority's cues.

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use godot::classes::{Engine, ResourceLoader};
use godot::prelude::*;
use spawn_budget_core::wire::Delivery;
use spawn_budget_core::wire::shots::{Cue, EmitterNotice, microseconds, seconds};

use super::cueing::SECONDS_REPLAYED;
use crate::features::projectiles::patterns::Emitter;
use crate::sharing::Mirror;
use crate::spawner::Spawner;

/// It fires this much later than it could, so that a cue or a stop which is a little late still counts.
const SECONDS_OF_SLACK: f64 = 0.05;
/// A peer that joins late goes through no more of the past in one tick.
const MOST_SECONDS_PER_TICK: f64 = 30.0;
const MOST_WAITING: usize = 1024;

#[derive(Default)]
pub struct Playback {
    /// The authority's clock, as it is heard here.
    pub clock: f64,
    waiting: VecDeque<EmitterNotice>,
    cue: Option<Cue>,
    /// The pattern has been played up to here.
    played_to: f64,
    is_paused: bool,
}

/// A span of the pattern's clock that can be played now.
pub struct Passage {
    pub span: Range<f64>,
    pub cue: Cue,
    /// Its volleys are too old to be seen.
    pub is_skipped: bool,
}

pub enum Next {
    Play(Passage),
    Start { seed: u64, tag: u32, pattern: String },
    Stop,
}

pub(super) struct Cued(pub Rc<Emitter>);

impl Playback {
    /// Call it until it gives `None`, with what is left of the tick's allowance.
    pub fn next(&mut self, began_at: f64) -> Option<Next> {
        let most = began_at + MOST_SECONDS_PER_TICK;
        // What the present cue covers: up to the next word, or as far as the clock if nothing moves.
        let holds_to = match (self.waiting.front(), &self.cue) {
            (Some(EmitterNotice::Cue(next)), _) => seconds(next.at) - 1e-4,
            (Some(EmitterNotice::Stop(at) | EmitterNotice::Pause(at)), _) => seconds(*at),
            (_, Some(cue)) if cue.is_steady => (self.clock - SECONDS_OF_SLACK).max(seconds(cue.until)),
            (_, cue) => cue.as_ref().map_or(0.0, |cue| seconds(cue.until)),
        };
        let first_cue =
            || if let Some(EmitterNotice::Cue(cue)) = self.waiting.front() { Some(cue.clone()) } else { None };
        if holds_to > self.played_to
            && let Some(cue) = self.cue.clone().or_else(first_cue)
        {
            let seen_from = self.clock - SECONDS_REPLAYED;
            let is_skipped = self.played_to < seen_from || self.cue.is_none();
            let end = if self.played_to < seen_from { holds_to.min(seen_from).min(most) } else { holds_to.min(most) };
            let span = std::mem::replace(&mut self.played_to, end)..end;
            self.clock = self.clock.max(end);
            return (!span.is_empty()).then_some(Next::Play(Passage { span, cue, is_skipped }));
        }
        match self.waiting.pop_front()? {
            EmitterNotice::Pause(at) => {
                self.is_paused = true;
                self.cue = self.cue.take().map(|cue| Cue { until: at, is_steady: false, ..cue });
                self.next(began_at)
            }
            EmitterNotice::Cue(cue) => {
                if std::mem::take(&mut self.is_paused) {
                    self.clock = seconds(cue.until);
                }
                self.cue = Some(cue);
                self.next(began_at)
            }
            EmitterNotice::Stop(_) => {
                self.cue = None;
                Some(Next::Stop)
            }
            EmitterNotice::Start { seed, tag, pattern, clock } => {
                *self = Self { clock: seconds(clock), waiting: std::mem::take(&mut self.waiting), ..Self::default() };
                Some(Next::Start { seed, tag, pattern })
            }
        }
    }

    pub fn played_to(&self) -> f64 {
        self.played_to
    }

    pub fn has_news(&self) -> bool {
        !self.waiting.is_empty()
    }
}

impl Mirror for Cued {
    fn read(&mut self, _spawner: &Spawner, delivery: &Delivery) {
        let waiting = &mut self.0.playback.borrow_mut().waiting;
        for (mut notice, seconds_late) in delivery.notices() {
            if let EmitterNotice::Start { clock, .. } = &mut notice {
                *clock = clock.saturating_add(microseconds(seconds_late * Engine::singleton().get_time_scale()));
            }
            waiting.push_back(notice);
        }
        waiting.drain(..waiting.len().saturating_sub(MOST_WAITING));
    }

    fn tick(&mut self, _spawner: &Spawner, _seconds: f64) {}
}

/// Only one that this peer has loaded by itself: no file is opened on another peer's word.
pub fn loaded_resource(path: &str) -> Option<Gd<Resource>> {
    if path.starts_with("res://") { ResourceLoader::singleton().get_cached_ref(path) } else { None }
}
