use super::pacing::Pacing;
use super::roster::{Roster, Row};
use super::rules::ROUNDING;
use super::{Mode, Phase, Role, Rules};
use crate::Random;
use crate::population::MOST_INSTANCES;
use crate::sources::NoDrawReason;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// `delay_before_start` has passed.
    Started,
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
    /// What is left of `delay_before_start`.
    pub(super) delay: f64,
    /// Counts the turns that sources have taken.
    pub turn: usize,
    pub(super) roster: Roster,
    pub(super) no_draw_reason: Option<NoDrawReason>,
    /// Adopted instances. They count against the cap and hold off `Cleared`, but are no part of the total.
    guests: usize,
    guests_waiting: usize,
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
            delay: 0.0,
            turn: 0,
            roster: Roster::default(),
            no_draw_reason: None,
            guests: 0,
            guests_waiting: 0,
            due: 0,
            used_this_frame: 0,
        }
    }

    /// Adds a batch. True if that started the encounter, or resumed a stopped one, with no delay.
    pub fn trigger(&mut self, rules: &Rules) -> bool {
        if rules.problem().is_some() {
            return false;
        }
        if self.cleared {
            *self = Self { turn: self.turn, ..Self::new(self.random.clone()) };
        }
        if rules.mode == Mode::OneShot {
            self.roster.begin_wave(self.batch > 0);
        }
        self.no_draw_reason = None;
        self.batch += rules.initial_batch.min(self.room(rules).saturating_sub(self.batch + self.owed));
        if std::mem::replace(&mut self.running, true) {
            return false;
        }
        self.delay = rules.delay_before_start.max(0.0);
        self.delay == 0.0
    }

    /// Call it after reporting the cancelled requests.
    pub fn stop(&mut self) {
        (self.running, self.batch, self.owed, self.returning, self.due) = (false, 0, 0, 0, 0);
        self.delay = 0.0;
        self.roster.rows.values_mut().for_each(Roster::write_off);
    }

    /// Whether it may ask for anything.
    pub fn is_active(&self) -> bool {
        self.running || self.returning > 0 || self.guests_owed() > 0
    }

    pub fn advance(&mut self, seconds: f64, rules: &Rules) -> Option<Event> {
        (self.due, self.used_this_frame) = (0, 0);
        if !(self.running && seconds > 0.0 && seconds.is_finite()) || rules.problem().is_some() {
            return None;
        }
        if self.delay > 0.0 {
            self.delay = Some(self.delay - seconds).filter(|left| *left > ROUNDING).unwrap_or(0.0);
            return (self.delay == 0.0).then_some(Event::Started);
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
        let guests = self.guests_owed().min(allowed);
        guests + if guests < self.guests_owed() { 0 } else { self.members_wanted(rules, allowed - guests) }
    }

    fn members_wanted(&self, rules: &Rules, allowed: usize) -> usize {
        if !self.running || self.delay > 0.0 || self.is_resting(rules) {
            return self.returning.saturating_sub(self.pending).min(self.owed).min(allowed).min(self.room(rules));
        }
        let metered = (self.owed + self.due).min(allowed);
        (self.batch + metered).min(self.room(rules))
    }

    /// One of the wanted requests was accepted.
    pub fn requested(&mut self, role: Role) {
        self.used_this_frame += usize::from(self.batch == 0);
        let Role::Member(key) = role else {
            self.guests_waiting += 1;
            return self.count_guest(role, |row| {
                (row.guests, row.guests_owed) = (row.guests + 1, row.guests_owed.saturating_sub(1))
            });
        };
        self.pending += 1;
        if let Some(count) = [&mut self.batch, &mut self.owed, &mut self.due].into_iter().find(|count| **count > 0) {
            *count -= 1;
        }
        let row = self.roster.row(key);
        row.waiting += 1;
        row.ordered += usize::from(row.owed == 0);
        (row.owed, row.returning) = (row.owed.saturating_sub(1), row.returning.saturating_sub(1));
    }

    pub fn cancelled(&mut self, role: Role) {
        let Role::Member(key) = role else {
            self.guests_waiting = self.guests_waiting.saturating_sub(1);
            return self.lose_guest(role, true);
        };
        self.pending = self.pending.saturating_sub(1);
        self.owed += 1;
        let row = self.roster.row(key);
        (row.waiting, row.owed) = (row.waiting.saturating_sub(1), row.owed + 1);
    }

    pub fn born(&mut self, role: Role) {
        let Role::Member(key) = role else {
            (self.guests_waiting, self.guests) = (self.guests_waiting.saturating_sub(1), self.guests + 1);
            return;
        };
        self.pending = self.pending.saturating_sub(1);
        self.returning = self.returning.saturating_sub(1);
        self.live += 1;
        let row = self.roster.row(key);
        (row.waiting, row.alive) = (row.waiting.saturating_sub(1), row.alive + 1);
    }

    /// A live instance joins as a guest.
    pub fn adopted(&mut self, role: Role) {
        self.guests += 1;
        self.count_guest(role, |row| row.guests += 1);
    }

    pub fn ended(&mut self, role: Role, was_killed: bool) {
        let Role::Member(key) = role else {
            self.guests = self.guests.saturating_sub(1);
            return self.lose_guest(role, !was_killed);
        };
        self.live = self.live.saturating_sub(1);
        *(if was_killed { &mut self.killed } else { &mut self.owed }) += 1;
        let row = self.roster.row(key);
        (row.alive, row.owed) = (row.alive.saturating_sub(1), row.owed + usize::from(!was_killed));
    }

    /// As [`Self::ended`], for one whose director or level has left the tree or gone dormant.
    pub fn unloaded(&mut self, role: Role) {
        self.ended(role, false);
        if let Role::Member(key) = role {
            self.returning += 1;
            self.roster.row(key).returning += 1;
        }
    }

    fn lose_guest(&mut self, role: Role, is_owed: bool) {
        self.count_guest(role, |row| {
            (row.guests, row.guests_owed) = (row.guests.saturating_sub(1), row.guests_owed + usize::from(is_owed))
        });
    }

    fn count_guest(&mut self, role: Role, change: impl FnOnce(&mut Row)) {
        if let Role::Guest(Some(key)) = role {
            change(self.roster.row(key));
        }
    }

    fn guests_owed(&self) -> usize {
        self.roster.sum(|row| row.guests_owed)
    }

    /// `Exhausted`, then `Cleared`, each once a run. Ask until there is none.
    pub fn next_event(&mut self, rules: &Rules) -> Option<Event> {
        let is_at_limit = rules.total_limit > 0 && self.total_spawned() >= rules.total_limit;
        let has_spawned_all =
            is_at_limit || self.has_run_dry(rules) || (rules.mode == Mode::OneShot && self.batch + self.owed == 0);
        if !(self.running && self.delay == 0.0 && has_spawned_all && self.pending == 0) || rules.problem().is_some() {
            return None;
        }
        if !std::mem::replace(&mut self.exhausted, true) {
            return Some(Event::Exhausted);
        }
        (self.live() + self.guests_waiting + self.guests_owed() == 0).then(|| {
            self.stop();
            self.cleared = true;
            Event::Cleared
        })
    }

    /// How many more the cap and the total allow.
    fn room(&self, rules: &Rules) -> usize {
        let under_cap = rules.cap_at(self.elapsed).unwrap_or(MOST_INSTANCES).saturating_sub(self.live + self.pending);
        // Those that were alive together come back together.
        let guests = if self.returning > self.pending { 0 } else { self.guests + self.guests_waiting };
        under_cap.saturating_sub(guests).min(self.left_of_total(rules))
    }

    pub(super) fn left_of_total(&self, rules: &Rules) -> usize {
        if rules.total_limit == 0 {
            usize::MAX
        } else {
            rules.total_limit.saturating_sub(self.total_spawned() + self.pending)
        }
    }

    /// Whether it would ask for another, now or as its rate allows.
    pub fn has_more_to_ask(&self, rules: &Rules) -> bool {
        self.room(rules) > 0 && !self.has_run_dry(rules) && (rules.mode != Mode::OneShot || self.batch + self.owed > 0)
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

    pub fn killed(&self) -> usize {
        self.killed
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

    pub fn delay_left(&self) -> f64 {
        self.delay
    }

    pub fn live(&self) -> usize {
        self.live + self.guests
    }

    pub fn pending(&self) -> usize {
        self.pending + self.guests_waiting
    }

    pub fn phase(&self) -> Phase {
        self.pacing.phase
    }

    pub fn intensity(&self) -> f64 {
        self.pacing.intensity
    }
}
