//! Finding the few things that belong to one owner, without looking at all of them.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// So many ids may be stale without a clean-up.
const SLACK: usize = 64;

/// Nothing is ever taken out by hand. Each call is told how to know a stale id, and those are dropped now and then.
#[derive(Debug)]
pub struct OwnerIndex<Owner, Id> {
    lists: FxHashMap<Owner, Vec<Id>>,
    /// How many more may be added before the next clean-up.
    room: usize,
}

impl<Owner, Id> Default for OwnerIndex<Owner, Id> {
    fn default() -> Self {
        Self { lists: FxHashMap::default(), room: SLACK }
    }
}

impl<Owner: Hash + Eq, Id: Copy> OwnerIndex<Owner, Id> {
    pub fn add(&mut self, owner: Owner, id: Id, is_current: impl Fn(Id) -> bool) {
        if self.room == 0 {
            self.room = SLACK;
            self.lists.retain(|_, ids| {
                ids.retain(|id| is_current(*id));
                self.room += ids.len();
                !ids.is_empty()
            });
        }
        self.room -= 1;
        self.lists.entry(owner).or_default().push(id);
    }

    /// In the order in which they were added.
    pub fn of(&mut self, owner: Owner, is_current: impl Fn(Id) -> bool) -> Vec<Id> {
        let Some(ids) = self.lists.get_mut(&owner) else { return Vec::new() };
        ids.retain(|id| is_current(*id));
        ids.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_an_owners_own_and_forgets_owners_that_have_none_left() {
        let mut index = OwnerIndex::default();
        for id in 0..10_000 {
            index.add(id / 3, id, |other| other + 10 > id);
        }
        assert_eq!(index.of(3330, |id| id != 9991), [9990, 9992]);
        assert!(index.lists.len() < SLACK);
    }
}
