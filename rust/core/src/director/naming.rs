//! Which row of an encounter is which entry's, whatever has become of the lists since a save.

use super::{Encounter, EntryKey};
use crate::saves::{EntryName, FileName};

/// The UID is left out, because a scene's path has been brought up to date by then.
fn is_same(one: &EntryName, other: &EntryName) -> bool {
    one.scene.path == other.scene.path && one.order == other.order && one.source == other.source
}

impl Encounter {
    /// The row of each of the director's entries, which come with their present positions.
    pub fn keys_for(&mut self, entries: &[(EntryKey, EntryName)]) -> Vec<EntryKey> {
        let mut keys: Vec<_> = entries.iter().map(|(_, name)| self.key_named(name)).collect();
        for (index, (position, name)) in entries.iter().enumerate() {
            if keys[index].is_some() {
                continue;
            }
            // A patch may have renamed its source, or removed an entry with the same scene before it.
            let is_left_over = |(key, other): &(&EntryKey, &EntryName)| {
                other.scene.path == name.scene.path && !keys.contains(&Some(**key))
            };
            let key = match self.roster.names.iter().find(is_left_over) {
                Some((key, _)) => *key,
                None if self.roster.names.contains_key(position) => self.unused_key(position.list),
                None => *position,
            };
            self.roster.names.insert(key, name.clone());
            keys[index] = Some(key);
        }
        keys.into_iter().flatten().collect()
    }

    /// For a scene that is no entry's. Call [`Self::keys_for`] first, so that it takes no entry's row.
    pub fn key_for_unlisted(&mut self, name: &EntryName) -> EntryKey {
        let key = self.key_named(name).unwrap_or_else(|| self.unused_key(0));
        self.roster.names.insert(key, name.clone());
        key
    }

    pub fn name_of(&self, key: EntryKey) -> Option<&EntryName> {
        self.roster.names.get(&key)
    }

    /// For the host, which gives each its UID before a save, and its present path after a load.
    pub fn scenes_mut(&mut self) -> impl Iterator<Item = &mut FileName> {
        self.roster.names.values_mut().map(|name| &mut name.scene)
    }

    fn key_named(&self, name: &EntryName) -> Option<EntryKey> {
        self.roster.names.iter().find(|(_, other)| is_same(name, other)).map(|(key, _)| *key)
    }

    fn unused_key(&self, list: usize) -> EntryKey {
        let mut key = EntryKey { list, entry: 0 };
        while self.roster.names.contains_key(&key) || self.roster.rows.contains_key(&key) {
            key.entry += 1;
        }
        key
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;
    use crate::Random;
    use crate::director::Role;

    fn listed(scenes: &[&str], source: &str) -> Vec<(EntryKey, EntryName)> {
        let mut entries = Vec::new();
        for (entry, path) in scenes.iter().enumerate() {
            let order = scenes[..entry].iter().filter(|other| *other == path).count();
            let scene = FileName { path: (*path).into(), uid: String::new() };
            entries.push((EntryKey { list: 0, entry }, EntryName { scene, order, source: source.into() }));
        }
        entries
    }

    /// The index of the entry that is owed after a save with one of `before[alive]`, and a patch.
    fn owed_after(before: &[&str], alive: usize, after: &[(EntryKey, EntryName)]) -> Option<usize> {
        let mut encounter = Encounter::new(Random::seed_from_u64(1));
        let role = Role::Member(encounter.keys_for(&listed(before, ""))[alive]);
        encounter.requested(role);
        encounter.born(role);
        let (mut loaded, _) = Encounter::load(&encounter.save(true)).ok()?;
        let keys = loaded.keys_for(after);
        keys.iter().position(|key| loaded.next_owed() == Some(Role::Member(*key)))
    }

    #[test]
    fn a_row_follows_its_scene_through_a_patch() {
        assert_eq!(owed_after(&["boss", "grunt"], 1, &listed(&["grunt", "boss"], "")), Some(0));
        assert_eq!(owed_after(&["boss", "grunt"], 0, &listed(&["new", "grunt", "boss"], "")), Some(2));
        assert_eq!(owed_after(&["grunt", "boss", "grunt"], 2, &listed(&["grunt", "grunt"], "")), Some(1));
        assert_eq!(owed_after(&["boss", "grunt"], 1, &listed(&["grunt"], "Renamed")), Some(0));
    }

    #[test]
    fn a_new_entry_does_not_take_the_row_of_one_that_has_gone() {
        assert_eq!(owed_after(&["boss"], 0, &listed(&["grunt"], "")), None);
    }
}
