//! Timers in game time, which cost nothing until they are due.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Frame times add up with rounding errors, which must not cost a whole frame.
const ROUNDING: f64 = 1e-6;

/// At most one timer for each key.
#[derive(Debug)]
pub struct Timers<Key> {
    /// Times are never negative, so their bits order as they do.
    due: FxHashMap<Key, u64>,
    /// An entry that was cancelled or replaced is dropped when met.
    earliest: BinaryHeap<Reverse<(u64, Key)>>,
}

impl<Key: Ord> Default for Timers<Key> {
    fn default() -> Self {
        Self { due: FxHashMap::default(), earliest: BinaryHeap::new() }
    }
}

impl<Key: Copy + Hash + Ord> Timers<Key> {
    pub fn set(&mut self, key: Key, due: f64) {
        if self.earliest.len() > 2 * self.due.len() + 64 {
            self.earliest.retain(|Reverse((due, key))| self.due.get(key) == Some(due));
        }
        let due = due.max(0.0).abs().to_bits();
        self.due.insert(key, due);
        self.earliest.push(Reverse((due, key)));
    }

    pub fn cancel(&mut self, key: Key) {
        self.due.remove(&key);
    }

    pub fn due_time(&self, key: Key) -> Option<f64> {
        self.due.get(&key).copied().map(f64::from_bits)
    }

    /// In no order.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = Key> {
        self.due.keys().copied()
    }

    /// The earliest that is due. It stays until it is cancelled.
    pub fn next_due(&mut self, now: f64) -> Option<Key> {
        loop {
            let is_due = |due| f64::from_bits(due) <= now + ROUNDING;
            let Reverse((due, key)) = *self.earliest.peek().filter(|Reverse((due, _))| is_due(*due))?;
            if self.due.get(&key) == Some(&due) {
                return Some(key);
            }
            self.earliest.pop();
        }
    }

    /// Earliest first.
    pub fn take_due(&mut self, now: f64) -> Vec<Key> {
        let mut keys = Vec::new();
        while let Some(key) = self.next_due(now) {
            self.cancel(key);
            keys.push(key);
        }
        keys
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_comes_once_in_order_and_a_second_setting_replaces_the_first() {
        let mut timers = Timers::default();
        for (key, due) in [('a', 0.1), ('b', 0.3), ('c', 0.2), ('d', 0.2), ('a', 9.0)] {
            timers.set(key, due);
        }
        timers.cancel('d');
        assert_eq!([0.15, 0.3 - 1e-9, 1.0, 9.0].map(|now| timers.take_due(now)), [&[][..], &['c', 'b'], &[], &['a']]);
    }
}
