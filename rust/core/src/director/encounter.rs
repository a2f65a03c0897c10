use super::pacing::Pacing;
use super::rules::ROUNDING;
use super::{Mode, Phase, Rules};
use crate::Random;
use crate::spawner::MOST_INSTANCES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    PhaseChanged(Phase),
    Exhausted,
    Cleared,
}

/// The host asks [`Self::wanted`], and reports what becomes of each request.
#[derive(Clone, Debug)]
pub struct Encounter {
    pub random: Random,
    pub(super) running: bool,
    pub(super) exhausted: bool,
    pub(super) cleared: bool,
    pub(super) elapsed: f64,
    pub(super) killed: usize,
    pub(super) live: usize,
    pub(super) pending: usize,
    /// Of a trigger's batch, which is asked for all at once.
    pub(super) batch: usize,
    /// In place of requests that were cancelled and instances that were lost without a kill.
    pub(super) owed: usize,
    /// Those of the owed that were alive at a save or an unloading. They come back even in a rest or after a stop.
    pub(super) returning: usize,
    /// What the rate has earned beyond whole spawns.
    pub(super) fraction: f64,
    pub(super) pacing: Pacing,
    /// The whole spawns that the rate earned in this frame. What is not used is dropped, so nothing builds up.
    due: usize,
    /// Of `max_spawns_per_frame`.
    used_this_frame: usize,
}

impl Encounter {
    pub fn new(random: Random) -> Self {
        Self {
            random,
            running: false,
            exhausted: false,
            cleared: false,
            elapsed: 0.0,
            killed: 0,
            live: 0,
            pending: 0,
            batch: 0,
            owed: 0,
            returning: 0,
            fraction: 0.0,
            pacing: Pacing::default(),
            due: 0,
            used_this_frame: 0,
        }
    }

    /// Adds a batch. True if that started the encounter, or resumed a stopped one.
    pub fn trigger(&mut self, rules: &Rules) -> bool {
        if rules.problem().is_some() {
            return false;
        }
        if self.cleared {
            *self = Self::new(self.random.clone());
        }
        self.batch += rules.initial_batch.min(self.room(rules).saturating_sub(self.batch + self.owed));
        !std::mem::replace(&mut self.running, true)
    }

    /// Call it after reporting the cancelled requests.
    pub fn stop(&mut self) {
        (self.running, self.batch, self.owed, self.returning, self.due) = (false, 0, 0, 0, 0);
    }

    /// Whether it may ask for anything.
    pub fn is_active(&self) -> bool {
        self.running || self.returning > 0
    }

    pub fn advance(&mut self, seconds: f64, rules: &Rules) -> Option<Event> {
        (self.due, self.used_this_frame) = (0, 0);
        if !(self.running && seconds > 0.0 && seconds.is_finite()) || rules.problem().is_some() {
            return None;
        }
        // The rate at mid-frame, which makes the total the same at any frame rate.
        let earned = self.fraction + rules.rate_at(self.elapsed + seconds / 2.0) * seconds;
        self.elapsed += seconds;
        if !self.is_resting(rules) {
            let is_unmetered = rules.mode == Mode::Maintain && rules.spawn_rate <= 0.0;
            let whole = (earned + ROUNDING).floor();
            self.due = if is_unmetered { MOST_INSTANCES } else { (whole as usize).min(MOST_INSTANCES) };
            self.fraction = if earned.is_finite() { (earned - whole).max(0.0) } else { 0.0 };
        }
        self.pacing.advance(seconds, &rules.pacing_in_use()?, &mut self.random).map(Event::PhaseChanged)
    }

    /// How many requests to make now.
    pub fn wanted(&self, rules: &Rules) -> usize {
        let allowed = rules.max_spawns_per_frame.saturating_sub(self.used_this_frame);
        if rules.problem().is_some() {
            return 0;
        }
        if !self.running || self.is_resting(rules) {
            return self.returning.saturating_sub(self.pending).min(self.owed).min(allowed).min(self.room(rules));
        }
        let metered = (self.owed + self.due).min(allowed);
        (self.batch + metered).min(self.room(rules))
    }

    /// One of the wanted requests was accepted.
    pub fn requested(&mut self) {
        self.pending += 1;
        self.used_this_frame += usize::from(self.batch == 0);
        if let Some(count) = [&mut self.batch, &mut self.owed, &mut self.due].into_iter().find(|count| **count > 0) {
            *count -= 1;
        }
    }

    pub fn cancelled(&mut self) {
        self.pending = self.pending.saturating_sub(1);
        self.owed += 1;
    }

    pub fn born(&mut self) {
        self.pending = self.pending.saturating_sub(1);
        self.returning = self.returning.saturating_sub(1);
        self.live += 1;
    }

    pub fn ended(&mut self, was_killed: bool) {
        self.live = self.live.saturating_sub(1);
        *(if was_killed { &mut self.killed } else { &mut self.owed }) += 1;
    }

    /// As [`Self::ended`], for one whose director or level has left the tree.
    pub fn unloaded(&mut self) {
        self.ended(false);
        self.returning += 1;
    }

    /// `Exhausted`, then `Cleared`, each once a run. Ask until there is none.
    pub fn next_event(&mut self, rules: &Rules) -> Option<Event> {
        let is_at_limit = rules.total_limit > 0 && self.total_spawned() >= rules.total_limit;
        let has_spawned_all = is_at_limit || (rules.mode == Mode::OneShot && self.batch + self.owed == 0);
        if !(self.running && has_spawned_all && self.pending == 0) || rules.problem().is_some() {
            return None;
        }
        if !std::mem::replace(&mut self.exhausted, true) {
            return Some(Event::Exhausted);
        }
        (self.live == 0).then(|| {
            self.stop();
            self.cleared = true;
            Event::Cleared
        })
    }

    /// How many more the cap and the total allow.
    fn room(&self, rules: &Rules) -> usize {
        let under_cap = rules.cap_at(self.elapsed).unwrap_or(MOST_INSTANCES).saturating_sub(self.live + self.pending);
        match rules.total_limit {
            0 => under_cap,
            limit => under_cap.min(limit.saturating_sub(self.total_spawned() + self.pending)),
        }
    }

    /// Whether it would ask for another, now or as its rate allows.
    pub fn has_more_to_ask(&self, rules: &Rules) -> bool {
        self.room(rules) > 0 && (rules.mode != Mode::OneShot || self.batch + self.owed > 0)
    }

    pub fn is_resting(&self, rules: &Rules) -> bool {
        rules.pacing_in_use().is_some() && !self.pacing.spawns()
    }

    pub fn add_intensity(&mut self, amount: f64) {
        self.pacing.add_intensity(amount);
    }

    /// Alive or killed. One that was lost in another way no longer counts.
    pub fn total_spawned(&self) -> usize {
        self.killed + self.live
    }

    pub fn is_running(&self) -> bool {
        self.running
    }

    pub fn is_cleared(&self) -> bool {
        self.cleared
    }

    pub fn elapsed(&self) -> f64 {
        self.elapsed
    }

    pub fn live(&self) -> usize {
        self.live
    }

    pub fn pending(&self) -> usize {
        self.pending
    }

    pub fn phase(&self) -> Phase {
        self.pacing.phase
    }

    pub fn intensity(&self) -> f64 {
        self.pacing.intensity
    }
}
