//! Looking at each of many things in turn, a few at a time, and knowing when all have been seen.

use std::collections::VecDeque;

/// Stands for a moment. It has passed once all that were there at that moment have been looked at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lap(u64);

#[derive(Debug)]
pub struct Rounds<T> {
    /// Each with the latest lap that had begun when it was last seen, and so in the order of those.
    queue: VecDeque<(Lap, T)>,
    latest: Lap,
}

impl<T> Default for Rounds<T> {
    fn default() -> Self {
        Self { queue: VecDeque::new(), latest: Lap::default() }
    }
}

impl<T> Rounds<T> {
    /// For a new one, and for one that has been looked at and is to stay.
    pub fn push(&mut self, thing: T) {
        self.queue.push_back((self.latest, thing));
    }

    pub fn retain(&mut self, stays: impl Fn(&T) -> bool) {
        self.queue.retain(|(_, thing)| stays(thing));
    }

    /// Asks for a look at all that are here now.
    pub fn begin_lap(&mut self) -> Lap {
        self.latest.0 += 1;
        self.latest
    }

    pub fn has_passed(&self, lap: Lap) -> bool {
        self.queue.front().is_none_or(|(seen_in, _)| *seen_in >= lap)
    }

    /// Takes out the next to look at. `None` while no lap is under way.
    pub fn take_next(&mut self) -> Option<T> {
        if self.has_passed(self.latest) { None } else { self.queue.pop_front().map(|(_, thing)| thing) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn look(rounds: &mut Rounds<u32>, most: usize) -> Vec<u32> {
        let seen: Vec<_> = std::iter::from_fn(|| rounds.take_next()).take(most).collect();
        for thing in &seen {
            rounds.push(*thing);
        }
        seen
    }

    #[test]
    fn a_lap_passes_once_all_that_were_there_have_been_seen_since_it_began() {
        let mut rounds = Rounds::default();
        for thing in 0..10 {
            rounds.push(thing);
        }
        assert!(look(&mut rounds, 4).is_empty());
        let first = rounds.begin_lap();
        look(&mut rounds, 4);
        let second = rounds.begin_lap();
        rounds.push(10);
        rounds.retain(|thing| thing % 2 == 0);
        assert_eq!((look(&mut rounds, 2), rounds.has_passed(first)), (vec![4, 6], false));
        assert_eq!((look(&mut rounds, 1), rounds.has_passed(first), rounds.has_passed(second)), (vec![8], true, false));
        assert_eq!((look(&mut rounds, 9), rounds.has_passed(second)), (vec![0, 2], true));
    }
}
