//! A wave's exact counts and alive limits.

mod support;

use proptest::prelude::*;
use rand::SeedableRng;
use spawn_budget_core::Random;
use spawn_budget_core::director::{Encounter, EntryKey, Mode, Role, Rules};
use spawn_budget_core::sources::EntryRules;

/// Orders and spawns all that is wanted, as a director does.
fn spawn_wanted(encounter: &mut Encounter, rules: &Rules, entries: &[EntryRules], alive: &mut Vec<Role>) {
    let keyed = entries.iter().enumerate().map(|(entry, rules)| (EntryKey { list: 0, entry }, *rules));
    let lists = [keyed.collect::<Vec<_>>()];
    while encounter.wanted(rules) > 0 {
        let role = match encounter.next_owed() {
            Some(role) => role,
            None => {
                let Ok(draw) = encounter.draws(&lists, rules).remove(0) else { break };
                Role::Member(EntryKey { list: 0, entry: draw.index(&mut encounter.random) })
            }
        };
        encounter.requested(role);
        encounter.born(role);
        alive.push(role);
    }
    encounter.draws(&lists, rules);
}

fn count(roles: &[Role], entry: usize) -> usize {
    roles.iter().filter(|role| **role == Role::Member(EntryKey { list: 0, entry })).count()
}

proptest! {
    #![proptest_config(support::seeded(300))]

    #[test]
    fn exact_counts_and_limits_hold_through_losses_and_saves(
        counts in prop::collection::vec((0..4usize, 0..3usize), 1..5),
        (extra, max_alive) in (0..6usize, 1..8usize),
        mishaps in prop::collection::vec(0..3u8, 0..30),
    ) {
        let entry =
            |(exact_count, alive_limit)| EntryRules { weight: 1.0, exact_count, alive_limit, ..EntryRules::default() };
        let entries: Vec<_> = counts.into_iter().chain([(0, 0)]).map(entry).collect();
        let total_limit = 1 + extra + entries.iter().map(|it| it.exact_count).sum::<usize>();
        let rules = Rules {
            mode: Mode::Finite,
            spawn_rate: 5.0,
            max_spawns_per_frame: 8,
            max_alive,
            total_limit,
            ..Rules::default()
        };
        let mut encounter = Encounter::new(Random::seed_from_u64(1));
        let mut alive = Vec::new();
        let mut killed = Vec::new();
        encounter.trigger(&rules);
        for mishap in mishaps.into_iter().chain([0; 60]) {
            encounter.advance(1.0, &rules);
            spawn_wanted(&mut encounter, &rules, &entries, &mut alive);
            for (index, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.alive_limit > 0) {
                prop_assert!(count(&alive, index) <= entry.alive_limit);
            }
            match (mishap, alive.pop()) {
                (0, Some(role)) => {
                    encounter.ended(role, true);
                    killed.push(role);
                }
                (1, Some(role)) => encounter.ended(role, false),
                _ => {
                    encounter = Encounter::load(&encounter.save(true)).unwrap().0;
                    alive.clear();
                }
            }
            while encounter.next_event(&rules).is_some() {}
        }
        prop_assert!(encounter.is_cleared() && killed.len() == total_limit);
        for (index, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.exact_count > 0) {
            prop_assert_eq!(count(&killed, index), entry.exact_count);
        }
    }
}
