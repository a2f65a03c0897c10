//! Which entry comes next: exact counts first, and the rest by weight.

use super::scatter::{pick_weighted, share_by_weight};
use crate::Random;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct EntryRules {
    pub weight: f32,
    /// Above 0, the weight is not used.
    pub exact_count: usize,
    /// 0 is none, here and in the next two.
    pub alive_limit: usize,
    pub active_from: f64,
    pub active_until: f64,
}

impl EntryRules {
    pub fn is_usable(&self) -> bool {
        self.weight > 0.0 || self.exact_count > 0
    }

    pub fn has_window(&self) -> bool {
        self.active_from > 0.0 || self.active_until > 0.0
    }

    pub fn is_never_active(&self) -> bool {
        self.has_ended_at(0.0)
    }

    fn has_ended_at(&self, seconds: f64) -> bool {
        self.active_until > 0.0 && self.active_until <= seconds.max(self.active_from)
    }
}

/// An entry, and what has come of it so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Candidate {
    pub rules: EntryRules,
    /// Alive or on their way.
    pub present: usize,
    /// How many of its exact count have yet to come.
    pub missing: usize,
}

impl Candidate {
    /// Why it cannot come now. `clock` is a director's: without one, the active times do not apply.
    fn why_not_now(&self, clock: Option<f64>) -> Option<NoDrawReason> {
        let rules = self.rules;
        if clock.is_some_and(|now| rules.has_ended_at(now)) {
            Some(NoDrawReason::Over)
        } else if rules.exact_count > 0 && self.missing == 0 {
            Some(NoDrawReason::CountsMet)
        } else if clock.is_some_and(|now| now < rules.active_from) {
            Some(NoDrawReason::TooEarly)
        } else if rules.alive_limit > 0 && self.present >= rules.alive_limit {
            Some(NoDrawReason::AtLimit)
        } else {
            None
        }
    }

    /// The places that those which come by weight must leave free.
    pub fn reserve(&self, clock: Option<f64>) -> usize {
        if self.why_not_now(clock) == Some(NoDrawReason::Over) { 0 } else { self.missing }
    }
}

/// Why no entry can come now. Of several reasons, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoDrawReason {
    Over,
    CountsMet,
    TooEarly,
    AtLimit,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Draw {
    Exact(usize),
    ByWeight(Vec<f32>),
}

impl Draw {
    /// `room` is how many more may come, less what other lists reserve. No random number is drawn until `index`.
    pub fn among(candidates: &[Candidate], room: usize, clock: Option<f64>) -> Result<Self, NoDrawReason> {
        let is_ready = |it: &Candidate| it.why_not_now(clock).is_none();
        if let Some(index) = candidates.iter().position(|it| it.rules.exact_count > 0 && is_ready(it)) {
            return Ok(Self::Exact(index));
        }
        let reserved: usize = candidates.iter().map(|it| it.reserve(clock)).sum();
        if !candidates.iter().any(is_ready) {
            return Err(candidates.iter().filter_map(|it| it.why_not_now(clock)).max().unwrap_or(NoDrawReason::Over));
        }
        if room <= reserved {
            let awaited = candidates.iter().filter(|it| it.reserve(clock) > 0).filter_map(|it| it.why_not_now(clock));
            return Err(awaited.max().unwrap_or(NoDrawReason::TooEarly));
        }
        Ok(Self::ByWeight(candidates.iter().map(|it| if is_ready(it) { it.rules.weight } else { 0.0 }).collect()))
    }

    pub fn index(self, random: &mut Random) -> usize {
        match self {
            Self::Exact(index) => index,
            Self::ByWeight(weights) => pick_weighted(weights, random).unwrap_or(0),
        }
    }
}

/// How many of each entry there are among `total`, on average.
pub fn share_among(entries: &[EntryRules], total: usize) -> Vec<usize> {
    let mut left = total;
    let mut counts = Vec::with_capacity(entries.len());
    for entry in entries {
        let exact = entry.exact_count.min(left);
        counts.push(exact);
        left -= exact;
    }
    let weights: Vec<_> = entries.iter().map(|it| if it.exact_count > 0 { 0.0 } else { it.weight }).collect();
    for (index, by_weight) in share_by_weight(&weights, left).into_iter().enumerate() {
        counts[index] += by_weight;
        if entries[index].alive_limit > 0 {
            counts[index] = counts[index].min(entries[index].alive_limit);
        }
    }
    counts
}
