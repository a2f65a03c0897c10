//! An encounter's clock and totals: how many it wants now, and what has become of each that it asked for.

use super::pacing::{Pacing, Phase};
use super::roster::{EntryKey, Role, Roster};
use super::rules::{Mode, ROUNDING, Rules};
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

/// The extension asks [`Self::wanted`], and reports what becomes of each request.
#[derive(Clone, Debug)]
pub struct Encounter {
    pub random: Random,
    pub(super) running: bool,
    pub(super) exhausted: bool,
    pub(super) cleared: bool,
    pub(super) elapsed: f64,
    pub(super) killed: usize,
    /// This and the next do not count the adopted.
    pub(super) live: usize,
    pub(super) pending: usize,
    /// What is left of a trigger's batch, which is asked for all at once.
    pub(super) batch: usize,
    /// To be asked for again, in place of requests that were cancelled and instances that were lost without a kill.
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
    /// When it reached its cap. It holds until a draw finds that the cap has made no exact entry late.
    pub(super) full_since: Option<f64>,
    pub(super) no_draw_reason: Option<NoDrawReason>,
    /// Adopted instances. They count against the cap and hold off `Cleared`, but are no part of the total.
    adopted_live: usize,
    adopted_pending: usize,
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
            full_since: None,
            no_draw_reason: None,
            adopted_live: 0,
            adopted_pending: 0,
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
            let roster = Roster { names: std::mem::take(&mut self.roster.names), ..Roster::default() };
            *self = Self { turn: self.turn, roster, ..Self::new(self.random.clone()) };
        }
        if rules.mode == Mode::OneShot {
            self.roster.begin_wave(self.batch > 0);
        }
        self.no_draw_reason = None;
        self.batch += rules.initial_batch.min(self.room(rules).saturating_sub(self.batch + self.owed));
        if self.running {
            return false;
        }
        self.running = true;
        self.delay = rules.delay_before_start.max(0.0);
        self.delay == 0.0
    }

    /// Call it after reporting the cancelled requests.
    pub fn stop(&mut self) {
        self.running = false;
        self.batch = 0;
        self.owed = 0;
        self.returning = 0;
        self.due = 0;
        self.delay = 0.0;
        for row in self.roster.rows.values_mut() {
            row.forget_owed();
        }
    }

    /// Whether it may ask for anything.
    pub fn is_active(&self) -> bool {
        self.running || self.returning > 0 || self.adopted_owed() > 0
    }

    /// How many were alive, and have yet to be asked for again.
    pub fn yet_to_return(&self) -> usize {
        self.returning.saturating_sub(self.pending).min(self.owed) + self.adopted_owed()
    }

    /// Call it once a frame. It gives `Started` or `PhaseChanged`, and [`Self::next_event`] the others.
    pub fn advance(&mut self, seconds: f64, rules: &Rules) -> Option<Event> {
        self.due = 0;
        self.used_this_frame = 0;
        let has_time_passed = seconds > 0.0 && seconds.is_finite();
        if !self.running || !has_time_passed || rules.problem().is_some() {
            return None;
        }
        if self.delay > 0.0 {
            self.delay -= seconds;
            if self.delay > ROUNDING {
                return None;
            }
            self.delay = 0.0;
            return Some(Event::Started);
        }
        // The rate at mid-frame, which makes the total the same at any frame rate.
        let earned = self.fraction + rules.rate_at(self.elapsed + seconds / 2.0) * seconds;
        if rules.cap_at(self.elapsed).is_some_and(|cap| self.live() + self.pending() >= cap) {
            self.full_since.get_or_insert(self.elapsed);
        }
        self.elapsed += seconds;
        if !self.is_resting(rules) {
            let is_unmetered = rules.mode == Mode::Maintain && rules.spawn_rate <= 0.0;
            let whole = (earned + ROUNDING).floor();
            self.due = if is_unmetered { MOST_INSTANCES } else { (whole as usize).min(MOST_INSTANCES) };
            self.fraction = if earned.is_finite() { (earned - whole).max(0.0) } else { 0.0 };
        }
        let pacing_rules = rules.pacing_in_use()?;
        self.pacing.advance(seconds, &pacing_rules, &mut self.random).map(Event::PhaseChanged)
    }

    /// How many requests to make now.
    pub fn wanted(&self, rules: &Rules) -> usize {
        if rules.problem().is_some() {
            return 0;
        }
        let allowed = rules.max_spawns_per_frame.saturating_sub(self.used_this_frame);
        // The adopted all come back before any member does.
        let adopted = self.adopted_owed();
        if adopted > allowed {
            return allowed;
        }
        adopted + self.members_wanted(rules, allowed - adopted)
    }

    fn members_wanted(&self, rules: &Rules, allowed: usize) -> usize {
        if !self.running || self.delay > 0.0 || self.is_resting(rules) {
            let yet_to_return = self.returning.saturating_sub(self.pending).min(self.owed);
            return yet_to_return.min(allowed).min(self.room(rules));
        }
        let metered = (self.owed + self.due).min(allowed);
        (self.batch + metered).min(self.room(rules))
    }

    /// One of the wanted requests was accepted.
    pub fn requested(&mut self, role: Role) {
        // A batch does not count towards `max_spawns_per_frame`.
        if self.batch == 0 {
            self.used_this_frame += 1;
        }
        match role {
            Role::Member(key) => {
                self.pending += 1;
                if self.batch > 0 {
                    self.batch -= 1;
                } else if self.owed > 0 {
                    self.owed -= 1;
                } else {
                    count_down(&mut self.due);
                }
                let row = self.roster.row(key);
                row.waiting += 1;
                if row.owed == 0 {
                    row.ordered += 1;
                }
                count_down(&mut row.owed);
                count_down(&mut row.returning);
            }
            Role::Adopted(key) => {
                self.adopted_pending += 1;
                if let Some(key) = key {
                    let row = self.roster.row(key);
                    row.adopted += 1;
                    count_down(&mut row.adopted_owed);
                }
            }
        }
    }

    pub fn cancelled(&mut self, role: Role) {
        match role {
            Role::Member(key) => {
                count_down(&mut self.pending);
                self.owed += 1;
                let row = self.roster.row(key);
                count_down(&mut row.waiting);
                row.owed += 1;
            }
            Role::Adopted(key) => {
                count_down(&mut self.adopted_pending);
                self.lose_adopted(key, true);
            }
        }
    }

    pub fn born(&mut self, role: Role) {
        match role {
            Role::Member(key) => {
                count_down(&mut self.pending);
                count_down(&mut self.returning);
                self.live += 1;
                let row = self.roster.row(key);
                count_down(&mut row.waiting);
                row.alive += 1;
            }
            Role::Adopted(_) => {
                count_down(&mut self.adopted_pending);
                self.adopted_live += 1;
            }
        }
    }

    /// A live instance joins, as `Role::Adopted(key)`.
    pub fn adopted(&mut self, key: Option<EntryKey>) {
        self.adopted_live += 1;
        if let Some(key) = key {
            self.roster.row(key).adopted += 1;
        }
    }

    pub fn ended(&mut self, role: Role, was_killed: bool) {
        match role {
            Role::Member(key) => {
                count_down(&mut self.live);
                let row = self.roster.row(key);
                count_down(&mut row.alive);
                if was_killed {
                    self.killed += 1;
                } else {
                    self.owed += 1;
                    row.owed += 1;
                }
            }
            Role::Adopted(key) => {
                count_down(&mut self.adopted_live);
                self.lose_adopted(key, !was_killed);
            }
        }
    }

    /// As [`Self::ended`], for one whose director or level has left the tree or gone dormant.
    pub fn unloaded(&mut self, role: Role) {
        self.ended(role, false);
        if let Role::Member(key) = role {
            self.returning += 1;
            self.roster.row(key).returning += 1;
        }
    }

    fn lose_adopted(&mut self, key: Option<EntryKey>, is_owed: bool) {
        let Some(key) = key else { return };
        let row = self.roster.row(key);
        count_down(&mut row.adopted);
        if is_owed {
            row.adopted_owed += 1;
        }
    }

    fn adopted_owed(&self) -> usize {
        self.roster.sum(|row| row.adopted_owed)
    }

    /// `Exhausted`, then `Cleared`, each once a run. Ask until there is none.
    pub fn next_event(&mut self, rules: &Rules) -> Option<Event> {
        let has_started = self.running && self.delay == 0.0;
        if !has_started || !self.has_spawned_all(rules) || rules.problem().is_some() {
            return None;
        }
        if !self.exhausted {
            self.exhausted = true;
            return Some(Event::Exhausted);
        }
        if self.live() + self.adopted_pending + self.adopted_owed() > 0 {
            return None;
        }
        self.stop();
        self.cleared = true;
        Some(Event::Cleared)
    }

    fn has_spawned_all(&self, rules: &Rules) -> bool {
        let is_at_limit = rules.total_limit > 0 && self.total_spawned() >= rules.total_limit;
        self.pending == 0 && (is_at_limit || self.are_entries_used_up(rules) || self.is_one_shot_used_up(rules))
    }

    fn is_one_shot_used_up(&self, rules: &Rules) -> bool {
        rules.mode == Mode::OneShot && self.batch + self.owed == 0
    }

    /// How many more the cap and the total allow.
    fn room(&self, rules: &Rules) -> usize {
        let under_cap = rules.cap_at(self.elapsed).unwrap_or(MOST_INSTANCES).saturating_sub(self.live + self.pending);
        // Those that were alive together come back together, even if the adopted then take it over the cap.
        let adopted = if self.returning > self.pending { 0 } else { self.adopted_live + self.adopted_pending };
        under_cap.saturating_sub(adopted).min(self.left_of_total(rules))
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
        self.room(rules) > 0 && !self.are_entries_used_up(rules) && !self.is_one_shot_used_up(rules)
    }

    pub fn is_resting(&self, rules: &Rules) -> bool {
        rules.pacing_in_use().is_some() && !self.pacing.spawns()
    }

    pub fn add_intensity(&mut self, amount: f64) {
        self.pacing.add_intensity(amount);
    }

    /// Alive or killed. One that was lost in another way does not count.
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
        self.live + self.adopted_live
    }

    pub fn pending(&self) -> usize {
        self.pending + self.adopted_pending
    }

    pub fn phase(&self) -> Phase {
        self.pacing.phase
    }

    pub fn intensity(&self) -> f64 {
        self.pacing.intensity
    }
}

/// Takes one off, and stops at 0.
fn count_down(count: &mut usize) {
    *count = count.saturating_sub(1);
}
