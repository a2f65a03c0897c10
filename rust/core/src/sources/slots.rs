//! The slots of a source that fills itself: which entry holds each, and which stay empty after a kill.

use std::collections::VecDeque;

use super::{Candidate, Draw, EntryRules, NoDrawReason, Source, SourceId};
use crate::population::{Host, Population};

/// Nothing tells when a script changes an entry in place, so a source that could draw none tries again this often.
const SECONDS_BETWEEN_LOOKS: f64 = 1.0;

/// The game time and the entry of each kill whose slot is still empty, oldest first.
#[derive(Clone, Debug, Default)]
pub struct Kills(VecDeque<(f64, usize)>);

impl Kills {
    pub fn count_at(&self, now: f64, respawn_delay: f64) -> usize {
        self.ages(now, respawn_delay).count()
    }

    /// Each kill's time and entry, in any order.
    pub fn of(kills: impl IntoIterator<Item = (f64, usize)>) -> Self {
        let mut kills: Vec<_> = kills.into_iter().collect();
        kills.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self(kills.into())
    }

    /// The age and the entry of each whose slot is still empty.
    pub fn ages(&self, now: f64, respawn_delay: f64) -> impl Iterator<Item = (f64, usize)> {
        self.0
            .iter()
            .map(move |(at, entry)| (now - at, *entry))
            .filter(move |(age, _)| respawn_delay < 0.0 || *age < respawn_delay)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Slots {
    pub kills: Kills,
    /// How many are kept for instances that a memory will bring back.
    pub kept: usize,
    /// Why no entry could come, and when to look again.
    pub no_draw_reason: Option<(NoDrawReason, f64)>,
    /// For each entry, by its position in the source's list.
    counts: Vec<Count>,
    /// The sum of the exact counts, where no entry comes by weight.
    exact_total: Option<usize>,
    kills_since_a_birth: usize,
}

#[derive(Clone, Copy, Debug, Default)]
struct Count {
    /// Alive or waiting.
    present: usize,
    killed: usize,
}

impl Slots {
    fn count(&mut self, entry: usize) -> &mut Count {
        self.counts.resize(self.counts.len().max(entry + 1), Count::default());
        &mut self.counts[entry]
    }

    pub fn take(&mut self, entry: Option<usize>) {
        if let Some(entry) = entry {
            self.count(entry).present += 1;
        }
    }

    pub fn give_up(&mut self, entry: Option<usize>) {
        if let Some(entry) = entry {
            self.count(entry).present -= 1;
        }
        self.no_draw_reason = None;
    }

    pub fn note_birth(&mut self) {
        self.kills_since_a_birth = 0;
    }

    pub fn forget_old_kills(&mut self, now: f64, respawn_delay: f64) {
        while let Some((_, entry)) =
            self.kills.0.pop_front_if(|(at, _)| respawn_delay >= 0.0 && now - *at >= respawn_delay)
        {
            self.count(entry).killed -= 1;
            self.no_draw_reason = None;
        }
    }
}

impl<T> Source<T> {
    pub(crate) fn note_kill(&mut self, now: f64, entry: usize) {
        self.slots.kills_since_a_birth += 1;
        if self.rules.respawn_delay != 0.0 && self.slots.kills.len() < self.rules.max_alive {
            self.slots.kills.0.push_back((now, entry));
            self.slots.count(entry).killed += 1;
        }
    }

    /// How many slots are neither held, kept nor emptied by a kill.
    pub fn lacks(&self) -> usize {
        self.rules.max_alive.saturating_sub(self.live() + self.pending() + self.slots.kills.len() + self.slots.kept)
    }

    /// How many it has when it is full.
    pub fn capacity(&self) -> usize {
        self.rules.max_alive.min(self.slots.exact_total.unwrap_or(usize::MAX))
    }

    /// Whether every slot has been emptied by a kill.
    pub fn is_wiped_out(&self) -> bool {
        self.live() + self.pending() + self.slots.kept == 0
            && self.slots.kills.len().max(self.slots.kills_since_a_birth) >= self.capacity()
    }

    pub fn kills(&self) -> &Kills {
        &self.slots.kills
    }
}

impl<H: Host> Population<H> {
    /// What fills the source's next slot. Each entry comes with its position in the source's list.
    pub fn next_draw(&mut self, id: SourceId, entries: impl Iterator<Item = (usize, EntryRules)>) -> Option<Draw> {
        let source = self.sources.records.get_mut(id)?;
        let candidate = |(entry, rules): (usize, EntryRules)| {
            let Count { present, killed } = *source.slots.count(entry);
            Candidate { rules, present, missing: rules.exact_count.saturating_sub(present + killed) }
        };
        let candidates: Vec<_> = entries.map(candidate).collect();
        source.slots.exact_total =
            candidates.iter().map(|it| Some(it.rules.exact_count).filter(|count| *count > 0)).sum();
        let draw = Draw::among(&candidates, source.lacks(), None);
        source.slots.no_draw_reason = draw.as_ref().err().map(|reason| (*reason, self.now + SECONDS_BETWEEN_LOOKS));
        draw.ok()
    }

    /// Keeps a slot for an instance that a memory will bring back, or gives such a slot up.
    pub fn keep_slot(&mut self, id: SourceId, entry: usize, is_kept: bool) {
        let Some(Source { slots, .. }) = self.sources.edit(Some(id)) else { return };
        if is_kept {
            slots.take(Some(entry));
            slots.kept += 1;
        } else {
            slots.give_up(Some(entry));
            slots.kept -= 1;
        }
    }

    /// Empties further slots, as kills at these times would have.
    pub fn add_kills(&mut self, id: SourceId, kills: Vec<(f64, usize)>) {
        let earlier = self.swap_kills(id, Kills::default());
        self.swap_kills(id, Kills::of(earlier.0.into_iter().chain(kills)));
    }

    /// For one that counted as killed and is back.
    pub fn take_back_kill(&mut self, id: SourceId, entry: usize) {
        let mut kills = self.swap_kills(id, Kills::default());
        if let Some(latest) = kills.0.iter().rposition(|(_, other)| *other == entry) {
            kills.0.remove(latest);
        }
        self.swap_kills(id, kills);
    }

    /// Leaves the slot empty, as a kill does, for an instance that has passed to a director.
    pub fn write_off_slot(&mut self, id: SourceId, entry: usize) {
        if let Some(source) = self.sources.edit(Some(id)) {
            source.note_kill(self.now, entry);
        }
    }

    /// For a source that leaves and may return, and for one whose slots are revived.
    pub fn swap_kills(&mut self, id: SourceId, kills: Kills) -> Kills {
        let Some(Source { slots, .. }) = self.sources.edit(Some(id)) else { return Kills::default() };
        for count in &mut slots.counts {
            count.killed = 0;
        }
        for &(_, entry) in &kills.0 {
            slots.count(entry).killed += 1;
        }
        slots.no_draw_reason = None;
        slots.kills_since_a_birth = 0;
        std::mem::replace(&mut slots.kills, kills)
    }
}
