use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Frame times add up with rounding errors, which must not cost a whole frame.
const ROUNDING: f64 = 1e-6;

/// At most one timer for each key.
#[derive(Debug)]
pub struct Timers<Key> {
    due: FxHashMap<Key, f64>,
    /// None is due before this.
    earliest: f64,
}

impl<Key> Default for Timers<Key> {
    fn default() -> Self {
        Self { due: FxHashMap::default(), earliest: f64::INFINITY }
    }
}

impl<Key: Copy + Hash + Ord> Timers<Key> {
    pub fn set(&mut self, key: Key, due: f64) {
        self.due.insert(key, due);
        self.earliest = self.earliest.min(due);
    }

    pub fn cancel(&mut self, key: Key) {
        self.due.remove(&key);
    }

    /// Earliest first.
    pub fn take_due(&mut self, now: f64) -> Vec<Key> {
        if now + ROUNDING < self.earliest {
            return Vec::new();
        }
        let mut due: Vec<_> = self.due.extract_if(|_, due| *due <= now + ROUNDING).collect();
        self.earliest = self.due.values().copied().fold(f64::INFINITY, f64::min);
        due.sort_unstable_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
        due.into_iter().map(|(key, _)| key).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_comes_once_in_order_and_a_second_setting_replaces_the_first() {
        let mut timers = Timers::default();
        [('a', 0.1), ('b', 0.3), ('c', 0.2), ('d', 0.2), ('a', 9.0)].into_iter().for_each(|it| timers.set(it.0, it.1));
        timers.cancel('d');
        assert_eq!([0.15, 0.3 - 1e-9, 1.0, 9.0].map(|now| timers.take_due(now)), [&[][..], &['c', 'b'], &[], &['a']]);
    }
}
