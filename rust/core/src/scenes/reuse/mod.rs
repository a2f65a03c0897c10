//! The parked instances of one scene under one parent: which is next, and how many may wait.

mod rounds;

use std::collections::VecDeque;

pub use rounds::{Lap, Rounds};

#[derive(Debug)]
pub struct FreeList<T> {
    /// Instances that belong here, parked or not.
    pub members: usize,
    /// Prewarming raises the limit to this.
    pub least_limit: usize,
    /// What it is trimmed to when it is idle.
    pub prewarmed: usize,
    /// When one was last taken or added.
    pub last_used: f64,
    trimmed_to: Option<usize>,
    /// What the sources that prewarm have asked for between them.
    wanted_by_sources: usize,
    /// Oldest first: that one is the first to be restored, and the first that physics has forgotten.
    parked: VecDeque<T>,
}

impl<T> Default for FreeList<T> {
    fn default() -> Self {
        Self {
            members: 0,
            least_limit: 0,
            prewarmed: 0,
            last_used: 0.0,
            trimmed_to: None,
            wanted_by_sources: 0,
            parked: VecDeque::new(),
        }
    }
}

impl<T> FreeList<T> {
    pub fn parked(&self) -> usize {
        self.parked.len()
    }

    pub fn in_use(&self) -> usize {
        self.members.saturating_sub(self.parked())
    }

    /// `configured` is `None` for a scene that is not pooled.
    pub fn limit(&self, configured: Option<usize>) -> usize {
        configured.map_or(0, |limit| limit.max(self.least_limit).min(self.trimmed_to.unwrap_or(usize::MAX)))
    }

    pub fn note_use(&mut self, now: f64) {
        self.last_used = now;
        self.trimmed_to = None;
    }

    /// Until its next use, all beyond what was prewarmed is surplus. A scene that the game has let go keeps none.
    pub fn trim(&mut self, is_scene_held: bool) {
        self.trimmed_to = Some(if is_scene_held { self.prewarmed } else { 0 });
    }

    pub fn next(&self) -> Option<&T> {
        self.parked.front()
    }

    /// The next to go, while there are too many.
    pub fn surplus(&self, configured: Option<usize>) -> Option<&T> {
        if self.parked() > self.limit(configured) { self.parked.back() } else { None }
    }

    /// One that is ready for use goes before those that must wait.
    pub fn add(&mut self, instance: T, is_ready: bool) {
        if is_ready { self.parked.push_front(instance) } else { self.parked.push_back(instance) }
    }

    pub fn remove(&mut self, is_it: impl Fn(&T) -> bool) -> Option<T> {
        // A surplus one is last, and one that is reused is first, so neither takes a search.
        if self.parked.back().is_some_and(&is_it) {
            return self.parked.pop_back();
        }
        let index = self.parked.iter().position(is_it)?;
        self.parked.remove(index)
    }

    /// The number of members to prewarm to for one more source. Sources add up, as far as the limit.
    pub fn goal_with_source(&mut self, share: usize, configured: Option<usize>) -> usize {
        self.wanted_by_sources += share;
        self.wanted_by_sources.min(self.limit(configured).max(share))
    }

    /// Forgets what was prewarmed too.
    pub fn clear(&mut self) -> VecDeque<T> {
        self.least_limit = 0;
        self.prewarmed = 0;
        self.wanted_by_sources = 0;
        std::mem::take(&mut self.parked)
    }
}

/// The count of physics steps from which an instance that is parked now may be reused. Physics reports an exit one
/// step after it happens, and a step in progress has yet to be run.
pub fn reusable_at(steps: u64, has_colliders: bool, is_in_a_step: bool) -> u64 {
    if has_colliders { steps + 2 - u64::from(is_in_a_step) } else { 0 }
}
