//! What an encounter has had of each entry, so that exact counts hold and the lost come back as what they were.

use std::collections::BTreeMap;

use super::{Encounter, Mode, Rules};
use crate::sources::{Candidate, Draw, EntryRules, NoDrawReason};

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
    Member(EntryKey),
    /// It was adopted. It can be brought back only if an entry has its scene.
    Guest(Option<EntryKey>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Row {
    /// Towards its exact count.
    pub ordered: usize,
    pub waiting: usize,
    pub alive: usize,
    pub owed: usize,
    /// Those of the owed that were alive.
    pub returning: usize,
    /// Alive or waiting.
    pub guests: usize,
    pub guests_owed: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Roster {
    pub rows: BTreeMap<EntryKey, Row>,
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

    pub fn begin_wave(&mut self, follows_an_unfinished_one: bool) {
        self.waves = if follows_an_unfinished_one { self.waves + 1 } else { 1 };
        self.rows.values_mut().filter(|_| !follows_an_unfinished_one).for_each(|row| row.ordered = 0);
    }

    pub fn write_off(row: &mut Row) {
        *row = Row { ordered: row.ordered.saturating_sub(row.owed), owed: 0, returning: 0, guests_owed: 0, ..*row };
    }
}

impl Encounter {
    /// What has to come back before anything new is drawn: guests, then those that were alive, then the others.
    pub fn next_owed(&self) -> Option<Role> {
        let first =
            |count: fn(&Row) -> usize| self.roster.rows.iter().find(|(_, row)| count(row) > 0).map(|(key, _)| *key);
        let member = || first(|row| row.returning).or_else(|| first(|row| row.owed)).map(Role::Member);
        first(|row| row.guests_owed).map(|key| Role::Guest(Some(key))).or_else(member)
    }

    /// The entry cannot be had any more. Members are still owed, as whatever is drawn.
    pub fn write_off(&mut self, role: Role) {
        if let Role::Member(key) | Role::Guest(Some(key)) = role {
            Roster::write_off(self.roster.row(key));
        }
    }

    /// What to draw from each list, or why nothing can come of it now.
    pub fn draws(&mut self, lists: &[Vec<(EntryKey, EntryRules)>], rules: &Rules) -> Vec<Result<Draw, NoDrawReason>> {
        let candidate = |(key, entry): &(EntryKey, EntryRules)| {
            let row = self.roster.rows.get(key).copied().unwrap_or_default();
            let present = row.waiting + row.alive + row.owed;
            let missing = match rules.mode {
                Mode::Maintain => entry.exact_count.saturating_sub(present),
                Mode::OneShot => entry.exact_count.saturating_mul(self.roster.waves).saturating_sub(row.ordered),
                Mode::Finite | Mode::Continuous => entry.exact_count.saturating_sub(row.ordered),
            };
            Candidate { rules: *entry, present: present + row.guests, missing }
        };
        let lists: Vec<Vec<_>> = lists.iter().map(|list| list.iter().map(candidate).collect()).collect();
        let (clock, room) = (Some(self.elapsed), self.left_in_wave(rules));
        let reserve = |list: &Vec<Candidate>| list.iter().map(|it| it.reserve(clock)).fold(0, usize::saturating_add);
        let reserved = lists.iter().map(reserve).fold(0, usize::saturating_add);
        let draw = |list: &Vec<Candidate>| Draw::among(list, room.saturating_sub(reserved - reserve(list)), clock);
        let draws: Vec<_> = lists.iter().map(draw).collect();
        self.no_draw_reason = draws
            .iter()
            .map(|draw| draw.as_ref().err().copied())
            .collect::<Option<Vec<_>>>()
            .and_then(|all| all.into_iter().max());
        draws
    }

    /// Why no list could give another, at the last look.
    pub fn no_draw_reason(&self) -> Option<NoDrawReason> {
        self.no_draw_reason
    }

    /// Whether its entries will never give another in this run.
    pub(super) fn has_run_dry(&self, rules: &Rules) -> bool {
        let is_final = self.no_draw_reason == Some(NoDrawReason::Over)
            || (self.no_draw_reason == Some(NoDrawReason::CountsMet) && rules.mode != Mode::Maintain);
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
