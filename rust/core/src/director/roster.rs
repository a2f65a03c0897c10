//! What an encounter has had of each entry, so that exact counts hold and the lost come back as what they were.

use std::collections::BTreeMap;

use super::encounter::Encounter;
use super::rules::{Mode, Rules};
use crate::saves::EntryName;
use crate::sources::{Candidate, Draw, EntryRules, NoDrawReason};

/// The row of an entry. It is where that entry stood when the encounter first met it, unless another has that row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct EntryKey {
    /// 0 is the director's own list, and its sources' follow from 1.
    pub list: usize,
    /// The position in that list.
    pub entry: usize,
}

/// What one request or instance is to its encounter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The encounter asked for it.
    Member(EntryKey),
    /// It joined through `adopt_instance`. One without a key is its own source's to bring back.
    Adopted(Option<EntryKey>),
}

impl Role {
    /// `None` for one that cannot be brought back once it is lost.
    pub fn entry(self) -> Option<EntryKey> {
        match self {
            Self::Member(key) => Some(key),
            Self::Adopted(key) => key,
        }
    }
}

/// The counts of one entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Row {
    /// Towards its exact count. One that is requested again in place of a lost one does not count twice.
    pub ordered: usize,
    pub waiting: usize,
    pub alive: usize,
    pub owed: usize,
    /// Those of the owed that were alive.
    pub returning: usize,
    /// Alive or waiting.
    pub adopted: usize,
    pub adopted_owed: usize,
}

impl Row {
    /// They will not come back, so they do not count towards its exact count either.
    pub fn forget_owed(&mut self) {
        self.ordered = self.ordered.saturating_sub(self.owed);
        self.owed = 0;
        self.returning = 0;
        self.adopted_owed = 0;
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Roster {
    pub rows: BTreeMap<EntryKey, Row>,
    /// A row from a save of format 2 has none, and belongs to the entry at its position.
    pub names: BTreeMap<EntryKey, EntryName>,
    /// How many batches of the One Shot mode the rows count for.
    pub waves: usize,
}

impl Roster {
    pub fn row(&mut self, key: EntryKey) -> &mut Row {
        self.rows.entry(key).or_default()
    }

    pub fn sum(&self, count: impl Fn(&Row) -> usize) -> usize {
        self.rows.values().map(count).sum()
    }

    /// The first entry of which that count is above 0.
    fn first_with(&self, count: impl Fn(&Row) -> usize) -> Option<EntryKey> {
        self.rows.iter().find(|(_, row)| count(row) > 0).map(|(key, _)| *key)
    }

    pub fn begin_wave(&mut self, follows_an_unfinished_one: bool) {
        if follows_an_unfinished_one {
            self.waves += 1;
            return;
        }
        self.waves = 1;
        for row in self.rows.values_mut() {
            row.ordered = 0;
        }
    }

    fn candidate(&self, key: EntryKey, entry: EntryRules, mode: Mode) -> Candidate {
        let row = self.rows.get(&key).copied().unwrap_or_default();
        let present = row.waiting + row.alive + row.owed;
        let missing = match mode {
            Mode::Maintain => entry.exact_count.saturating_sub(present),
            Mode::OneShot => entry.exact_count.saturating_mul(self.waves).saturating_sub(row.ordered),
            Mode::Finite | Mode::Continuous => entry.exact_count.saturating_sub(row.ordered),
        };
        Candidate { rules: entry, present: present + row.adopted, missing }
    }
}

impl Encounter {
    /// What has to come back before anything new is drawn: the adopted, then those that were alive, then the others.
    pub fn next_owed(&self) -> Option<Role> {
        if let Some(key) = self.roster.first_with(|row| row.adopted_owed) {
            return Some(Role::Adopted(Some(key)));
        }
        let key = self.roster.first_with(|row| row.returning).or_else(|| self.roster.first_with(|row| row.owed))?;
        Some(Role::Member(key))
    }

    /// Whether one of that entry is owed that was alive.
    pub fn has_one_returning(&self, key: EntryKey) -> bool {
        self.roster.rows.get(&key).is_some_and(|row| row.returning + row.adopted_owed > 0)
    }

    /// For an entry that cannot be had any more. Its members are still owed, as whatever is drawn.
    pub fn give_up_entry(&mut self, key: EntryKey) {
        self.roster.row(key).forget_owed();
    }

    /// What to draw from each list, or why nothing can come of it now. It also notes [`Self::no_draw_reason`].
    pub fn draws(&mut self, lists: &[Vec<(EntryKey, EntryRules)>], rules: &Rules) -> Vec<Result<Draw, NoDrawReason>> {
        let candidate = |(key, entry): &(EntryKey, EntryRules)| self.roster.candidate(*key, *entry, rules.mode);
        let mut lists: Vec<Vec<_>> = lists.iter().map(|list| list.iter().map(candidate).collect()).collect();
        self.extend_the_time_of_late_entries(&mut lists, rules.mode);
        let clock = Some(self.elapsed);
        let room = self.left_in_wave(rules);
        let reserved_by =
            |list: &Vec<Candidate>| list.iter().map(|it| it.reserve(clock)).fold(0, usize::saturating_add);
        let reserved_by_all = lists.iter().map(reserved_by).fold(0, usize::saturating_add);
        let mut draws = Vec::with_capacity(lists.len());
        for list in &lists {
            let reserved_by_others = reserved_by_all - reserved_by(list);
            draws.push(Draw::among(list, room.saturating_sub(reserved_by_others), clock));
        }
        let reasons = draws.iter().filter_map(|draw| draw.as_ref().err().copied());
        self.no_draw_reason = if draws.iter().any(Result::is_ok) { None } else { reasons.max() };
        draws
    }

    /// An exact entry that the cap kept out until its time was over still comes, as soon as there is room.
    fn extend_the_time_of_late_entries(&mut self, lists: &mut [Vec<Candidate>], mode: Mode) {
        let Some(since) = self.full_since.take() else { return };
        let counts_for_the_run = matches!(mode, Mode::Finite | Mode::Continuous);
        for Candidate { rules, missing, .. } in lists.iter_mut().flatten() {
            let ended_meanwhile = since < rules.active_until && rules.active_until <= self.elapsed;
            if counts_for_the_run && *missing > 0 && ended_meanwhile && !rules.is_never_active() {
                rules.active_until = 0.0;
                self.full_since = Some(since);
            }
        }
    }

    /// Why no list could give another, at the last call of [`Self::draws`].
    pub fn no_draw_reason(&self) -> Option<NoDrawReason> {
        self.no_draw_reason
    }

    /// Whether its entries will never give another in this run.
    pub(super) fn are_entries_used_up(&self, rules: &Rules) -> bool {
        let is_final = match self.no_draw_reason {
            Some(NoDrawReason::Over) => true,
            Some(NoDrawReason::CountsMet) => rules.mode != Mode::Maintain,
            _ => false,
        };
        is_final && self.roster.sum(|row| row.owed) == 0
    }

    /// How many more there can be, among which the exact counts have to fit.
    fn left_in_wave(&self, rules: &Rules) -> usize {
        let in_mode = match rules.mode {
            Mode::OneShot => self.batch + self.owed,
            Mode::Maintain => rules.max_alive.saturating_sub(self.live + self.pending),
            Mode::Finite | Mode::Continuous => usize::MAX,
        };
        in_mode.min(self.left_of_total(rules))
    }
}
