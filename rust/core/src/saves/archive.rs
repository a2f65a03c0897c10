//! The memories whose owner is not loaded, and finding the right one for an owner that comes.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::{Address, Memory, UNIQUE_ID};

/// Who is asking for its memory.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    pub address: Address,
    /// See [`Memory::alone`].
    pub alone: Vec<Address>,
    /// The name of its level's root. `None` where Godot made that name up.
    pub level_name: Option<String>,
    /// See [`Memory::inside`].
    pub inside: String,
}

struct Stored {
    memory: Memory,
    /// The game time since which.
    since: f64,
    /// An owner has had it since it was loaded.
    was_claimed: bool,
}

#[derive(Default)]
pub struct Archive {
    stored: BTreeMap<u64, Stored>,
    last_number: u64,
    never_claimed_count: usize,
    /// By each path and each path of ids that a memory has, its own or from `alone`.
    by_name: FxHashMap<String, BTreeSet<u64>>,
}

impl Archive {
    pub fn insert(&mut self, memory: Memory, now: f64, was_claimed: bool) {
        self.last_number += 1;
        self.never_claimed_count += usize::from(!was_claimed);
        for name in names_of(&memory) {
            self.by_name.entry(name).or_default().insert(self.last_number);
        }
        self.stored.insert(self.last_number, Stored { memory, since: now, was_claimed });
    }

    /// Takes out the memory of this owner, as it is now.
    ///
    /// `loaded_copies` are the [`Memory::copy`] of the loaded owners that have the same address. `has_id` tells
    /// whether a node in the owner's scene files has that `unique_id`.
    pub fn claim(
        &mut self,
        owner: &Identity,
        loaded_copies: &[&str],
        has_id: impl Fn(usize) -> bool,
        now: f64,
    ) -> Option<Memory> {
        let own = &owner.address;
        let mut found =
            self.find(id_name(own), |stored| stored.ids == own.ids && stored.address().file() == own.file());
        if found.is_empty() {
            // A node that has taken another's name does not get its memory.
            let is_anothers =
                |stored: &Memory| ids_in(&stored.ids).any(|id| has_id(id) && !ids_in(&own.ids).any(|it| it == id));
            found = self.find(Some(own.key.clone()), |stored| stored.key == own.key && !is_anothers(stored));
        }
        let number = if found.is_empty() && loaded_copies.is_empty() {
            self.find_as_loaded_otherwise(owner)?
        } else {
            self.choose_copy(&found, owner, loaded_copies)?
        };
        let stored = self.remove(number)?;
        let mut memory = stored.memory;
        memory.pass(now - stored.since);
        Some(memory)
    }

    pub fn remove_where(&mut self, is_unwanted: impl Fn(&Memory) -> bool) {
        let unwanted = self.stored.iter().filter(|(_, stored)| is_unwanted(&stored.memory));
        for number in unwanted.map(|(number, _)| *number).collect::<Vec<_>>() {
            self.remove(number);
        }
    }

    fn remove(&mut self, number: u64) -> Option<Stored> {
        let stored = self.stored.remove(&number)?;
        self.never_claimed_count -= usize::from(!stored.was_claimed);
        for name in names_of(&stored.memory) {
            if self.by_name.get_mut(&name).is_some_and(|numbers| numbers.remove(&number) && numbers.is_empty()) {
                self.by_name.remove(&name);
            }
        }
        Some(stored)
    }

    /// Copies of all, as they are now.
    pub fn all(&self, now: f64) -> impl Iterator<Item = Memory> {
        self.stored.values().map(move |stored| {
            let mut memory = stored.memory.clone();
            memory.pass(now - stored.since);
            memory
        })
    }

    /// Those from a save that no owner has asked for.
    pub fn never_claimed(&self) -> impl Iterator<Item = &Memory> {
        self.stored.values().filter(|stored| !stored.was_claimed).map(|stored| &stored.memory)
    }

    pub fn has_unclaimed(&self) -> bool {
        self.never_claimed_count > 0
    }

    fn find(&self, name: Option<String>, fits: impl Fn(&Memory) -> bool) -> Vec<u64> {
        let numbers = name.and_then(|name| self.by_name.get(&name)).into_iter().flatten().copied();
        numbers.filter(|number| fits(&self.stored[number].memory)).collect()
    }

    /// A level that is loaded once is itself whatever its root is called. Copies go by their names, or else in order.
    fn choose_copy(&self, found: &[u64], owner: &Identity, loaded_copies: &[&str]) -> Option<u64> {
        let copy_of = |number: &u64| self.stored[number].memory.copy.as_str();
        let free = || found.iter().copied().filter(|number| !loaded_copies.contains(&copy_of(number)));
        let name = owner.level_name.as_deref().filter(|name| !loaded_copies.contains(name));
        if let Some(number) = free().find(|number| Some(copy_of(number)) == name) {
            Some(number)
        } else if found.len() == 1 && loaded_copies.is_empty() {
            Some(found[0])
        } else if name.is_none() {
            // The first copy has a name of its own, and the later ones have numbers.
            free().min_by_key(|number| copy_of(number).parse::<usize>().ok())
        } else {
            None
        }
    }

    /// For a level that was placed in another scene and is now loaded by itself, or the other way round.
    ///
    /// Two scenes that each have it placed have one each, and so do a scene that has it placed and one that loads it.
    fn find_as_loaded_otherwise(&self, owner: &Identity) -> Option<u64> {
        let is_same = |placed: &Address, loaded: &Address| {
            let is_same_node =
                placed.key == loaded.key || (!placed.ids.is_empty() && id_name(placed) == id_name(loaded));
            is_same_node && (placed.under == loaded.under || loaded.under.is_empty())
        };
        let mut found = BTreeSet::new();
        for name in address_names(&owner.address) {
            found.extend(self.find(Some(name), |stored| stored.alone.iter().any(|it| is_same(it, &owner.address))));
        }
        for placed in &owner.alone {
            for name in address_names(placed) {
                found.extend(self.find(Some(name), |stored| is_same(placed, &stored.address())));
            }
        }
        if found.len() == 1 { found.pop_first() } else { None }
    }
}

impl Identity {
    /// Its [`Memory::copy`], where it has claimed no memory that has one.
    pub fn new_copy(&self, loaded_copies: &[&str]) -> String {
        let numbers = (loaded_copies.len() + 1..).map(|number| number.to_string());
        self.level_name
            .iter()
            .cloned()
            .chain(numbers)
            .find(|it| !loaded_copies.contains(&it.as_str()))
            .unwrap_or_default()
    }
}

fn id_name(address: &Address) -> Option<String> {
    (!address.ids.is_empty()).then(|| format!("{}{UNIQUE_ID}{}", address.file().unwrap_or_default(), address.ids))
}

fn address_names(address: &Address) -> impl Iterator<Item = String> + use<> {
    std::iter::once(address.key.clone()).chain(id_name(address))
}

fn names_of(memory: &Memory) -> Vec<String> {
    address_names(&memory.address()).chain(memory.alone.iter().flat_map(address_names)).collect()
}

fn ids_in(path: &str) -> impl Iterator<Item = usize> {
    path.split('/').filter_map(|step| step.strip_prefix(UNIQUE_ID)?.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(key: &str, ids: &str, under: &str) -> Address {
        Address { key: key.into(), uid: String::new(), ids: ids.into(), under: under.into() }
    }

    fn owner(address: Address, alone: &[Address], level_name: Option<&str>) -> Identity {
        Identity { address, alone: alone.to_vec(), level_name: level_name.map(String::from), inside: String::new() }
    }

    /// Each is marked with its index, as `away`.
    fn archive_of(owners: &[Identity]) -> Archive {
        let mut archive = Archive::default();
        for (index, owner) in owners.iter().enumerate() {
            let copy = owner.level_name.clone().unwrap_or((index + 1).to_string());
            let mut memory = Memory { away: index as f64, alone: owner.alone.clone(), copy, ..Memory::default() };
            memory.set_address(owner.address.clone());
            archive.insert(memory, 0.0, false);
        }
        archive
    }

    fn claim(archive: &mut Archive, owner: &Identity, loaded: &[&str], ids: &[usize]) -> Option<f64> {
        archive.claim(owner, loaded, |id| ids.contains(&id), 0.0).map(|memory| memory.away)
    }

    fn camp(name: &str, id: usize) -> Identity {
        owner(address(&format!("level#{name}"), &format!(":{id}"), ""), &[], Some("Level"))
    }

    #[test]
    fn an_id_wins_over_a_name_and_a_name_serves_when_the_id_has_gone() {
        let mut archive = archive_of(&[camp("A", 1), camp("B", 2), camp("C", 3)]);
        let ids = [1, 2, 8, 9];
        assert_eq!(claim(&mut archive, &camp("B", 9), &[], &ids), None, "a new node with the name of a renamed one");
        assert_eq!(claim(&mut archive, &camp("D", 2), &[], &ids), Some(1.0));
        assert_eq!(claim(&mut archive, &camp("C", 8), &[], &ids), Some(2.0));
        assert_eq!(archive.never_claimed().map(|memory| memory.key.as_str()).collect::<Vec<_>>(), ["level#A"]);
    }

    #[test]
    fn a_level_is_itself_whether_placed_or_loaded_but_a_prop_in_two_levels_is_two() {
        let alone = |under| address("forest#Camp", ":7", under);
        let placed = |file| owner(address(&format!("{file}#Forest/Camp"), ":5/:7", ""), &[alone(file)], Some("Top"));
        let loaded = |under| owner(alone(under), &[], Some("Forest"));
        for (first, second, is_same) in [
            (placed("game"), loaded("game"), true),
            (loaded("game"), placed("game"), true),
            (placed("game"), loaded(""), true),
            (loaded("game"), loaded("menu"), true),
            (placed("game"), placed("other"), false),
            (placed("game"), loaded("other"), false),
        ] {
            let claimed = claim(&mut archive_of(std::slice::from_ref(&first)), &second, &[], &[]);
            assert_eq!(claimed.is_some(), is_same, "{first:?}, then {second:?}");
        }
    }

    #[test]
    fn copies_of_a_level_go_by_name_and_else_in_order() {
        let copy = |name| owner(address("chunk#Camp", "", ""), &[], name);
        let mut named = archive_of(&[copy(Some("North")), copy(Some("South"))]);
        assert_eq!(claim(&mut named, &copy(Some("East")), &[], &[]), None);
        assert_eq!(claim(&mut named, &copy(Some("South")), &[], &[]), Some(1.0));
        assert_eq!(claim(&mut named, &copy(Some("West")), &["South"], &[]), None);

        let mut unnamed = archive_of(&[copy(Some("Chunk")), copy(None), copy(None)]);
        assert_eq!(claim(&mut unnamed, &copy(Some("Chunk")), &[], &[]), Some(0.0));
        assert_eq!(claim(&mut unnamed, &copy(None), &["Chunk"], &[]), Some(1.0));
        assert_eq!(claim(&mut unnamed, &copy(None), &["Chunk", "2"], &[]), Some(2.0));
    }
}
