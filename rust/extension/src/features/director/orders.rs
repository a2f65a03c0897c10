//! Turning what an encounter wants into requests: which entry, and at which source.

use std::rc::Rc;

use godot::prelude::*;
use rand::{Rng, SeedableRng};
use spawn_budget_core::Random;
use spawn_budget_core::director::{EntryKey, Role};
use spawn_budget_core::sources::{EntryRules, SourceId};

use super::entries::Listed;
use super::observer::EncounterObserver;
use super::state::{DirectorState, Setup};
use crate::lives::Telegraph;
use crate::scenes::fits;
use crate::sources::{Choice, OrderOptions, ReadySource};
use crate::spawner::Spawner;

/// A source that can take an order.
struct UsableSource {
    ready: ReadySource,
    /// The list that its choices are from.
    list: usize,
    /// It failed lately, and gets a single request until one succeeds.
    has_failed_lately: bool,
}

/// What a director can order from in this frame.
struct Supply {
    sources: Vec<UsableSource>,
    /// Its own entries first. If it has none, a list for each of its sources follows.
    lists: Vec<Vec<Choice>>,
    listed: Vec<Listed>,
}

/// One request that is about to be made.
struct Order {
    /// Its place in `Supply::sources`.
    source: usize,
    role: Role,
    choice: Choice,
    random: Random,
    /// It stands for one that was lost, which a memory may have kept.
    is_owed: bool,
}

impl Supply {
    /// The lists as `Encounter::draws` takes them.
    fn entries(&self) -> Vec<Vec<(EntryKey, EntryRules)>> {
        let entries_of = |(list, choices): (usize, &Vec<Choice>)| {
            choices.iter().map(|choice| (self.key_of(list, choice), choice.rules)).collect()
        };
        self.lists.iter().enumerate().map(entries_of).collect()
    }

    fn key_of(&self, list: usize, choice: &Choice) -> EntryKey {
        let listed = self.listed.iter().find(|entry| entry.list == list && entry.choice.index == choice.index);
        listed.map_or(EntryKey { list, entry: choice.index }, |entry| entry.key)
    }

    fn can_draw(&self, entry: &Listed) -> bool {
        self.lists.get(entry.list).is_some_and(|list| list.iter().any(|choice| choice.index == entry.choice.index))
    }
}

impl DirectorState {
    /// Runs user code.
    pub(super) fn request_wanted(self: &Rc<Self>, spawner: &Spawner) {
        if !self.encounter.borrow().is_active() {
            return;
        }
        let Some(setup) = self.setup_if_present() else { return };
        let is_dormant = self.update_dormancy(spawner, &setup);
        if is_dormant {
            return;
        }
        let wanted = self.encounter.borrow().wanted(&setup.rules);
        self.drive(spawner, &setup.sources);
        if wanted == 0 {
            return;
        }
        let mut supply = self.supply(spawner, &setup);
        let warning_scene = self.usable_warning_scene(&setup);
        // With no entries at all it is blocked. `draws` would count it as finished.
        if supply.lists.iter().all(Vec::is_empty) {
            return;
        }
        let entries = supply.entries();
        for _ in 0..wanted {
            // A signal handler may have stopped it since the last order.
            if self.encounter.borrow().wanted(&setup.rules) == 0 {
                break;
            }
            let random_before = self.encounter.borrow().random.clone();
            let turn_before = self.encounter.borrow().turn;
            let next =
                self.next_owed(spawner, &setup, &supply).or_else(|| self.draw_next(spawner, &setup, &supply, &entries));
            let Some(order) = next else { break };
            let generation = self.generation.get();
            let index = order.source;
            if !self.place_order(spawner, &setup, &supply.sources[index].ready, order, &warning_scene) {
                // The draw is undone, so that the sequence does not depend on how full the game was.
                if generation == self.generation.get() {
                    let mut encounter = self.encounter.borrow_mut();
                    encounter.random = random_before;
                    encounter.turn = turn_before;
                }
                return;
            }
            if supply.sources[index].has_failed_lately {
                supply.sources.remove(index);
            }
        }
        // Only so that the encounter notes whether its entries are used up.
        self.encounter.borrow_mut().draws(&entries, &setup.rules);
    }

    /// False where there is no room, or no floor yet for one that returns. Runs user code.
    fn place_order(
        self: &Rc<Self>,
        spawner: &Spawner,
        setup: &Setup,
        source: &ReadySource,
        order: Order,
        warning_scene: &Option<Gd<PackedScene>>,
    ) -> bool {
        let mut returning = None;
        if order.is_owed
            && let Some(key) = order.role.entry()
            && let Some((ledger, thing)) = self.first_away(key, source.crowd_for(&order.choice).is_some())
        {
            returning = ledger.returning_through(spawner, source.id, thing);
            if returning.is_none() {
                return false;
            }
        }
        // One that comes back as itself is not announced.
        let telegraph =
            if returning.is_some() { None } else { Telegraph::new(setup.warning_seconds, warning_scene.clone()) };
        let observer = EncounterObserver::new(self, order.role);
        let options = OrderOptions { observer: Some(observer), essential: setup.essential, telegraph, returning };
        spawner.sources.order_if_room(source, &order.choice, order.random, options)
    }

    /// One that is owed comes back as the entry that it was, and uses up nothing of the random sequence.
    fn next_owed(&self, spawner: &Spawner, setup: &Setup, supply: &Supply) -> Option<Order> {
        if supply.sources.is_empty() {
            return None;
        }
        loop {
            let role = self.encounter.borrow().next_owed()?;
            let key = role.entry()?;
            let number = self.replacements.get().wrapping_add(1);
            self.replacements.set(number);
            if let Some((source, choice)) = self.supply_for(spawner, role, key, number, setup, supply) {
                let random = self.random_for_replacement(number);
                return Some(Order { source, role, choice, random, is_owed: true });
            }
            self.encounter.borrow_mut().give_up_entry(key);
        }
    }

    /// The source and the entry for one that is owed. One that was alive comes back even if its entry is off.
    fn supply_for(
        &self,
        spawner: &Spawner,
        role: Role,
        key: EntryKey,
        number: usize,
        setup: &Setup,
        supply: &Supply,
    ) -> Option<(usize, Choice)> {
        let sources = &supply.sources;
        let in_turn = || (0..sources.len()).map(|turn| (turn + number) % sources.len());
        let entry = supply.listed.iter().find(|entry| entry.key == key);
        let was_alive = self.encounter.borrow().has_one_returning(key);
        if let Some(entry) = entry.filter(|entry| was_alive || supply.can_draw(entry)) {
            let choice = entry.choice.clone();
            // The director's own entries can come from any source, and best from one that makes what this one was.
            let crowd_before = self.first_away(key, false).map(|(ledger, thing)| ledger.crowd_of(thing));
            let differs = |index: &usize| {
                let crowd = || sources[*index].ready.crowd_for(&choice).map(|crowd| crowd.name());
                crowd_before.as_ref().is_some_and(|before| *before != crowd())
            };
            let own =
                in_turn().filter(|index| entry.list == 0 || sources[*index].list == entry.list).min_by_key(differs);
            let own_source = entry.list.checked_sub(1).and_then(|index| setup.sources.get(index));
            let is_an_instance = || !own_source.is_some_and(|id| spawner.sources.makes_members_of(*id, &choice));
            return match (role, own) {
                (Role::Adopted(_), _) => Some((own.or(in_turn().next())?, choice.kept_an_instance())),
                (Role::Member(_), Some(own)) => Some((own, choice)),
                (Role::Member(_), None) if was_alive && is_an_instance() => {
                    Some((in_turn().next()?, choice.kept_an_instance()))
                }
                (Role::Member(_), None) => None,
            };
        }
        if !was_alive {
            return None;
        }
        let name = self.encounter.borrow().name_of(key)?.clone();
        let found = in_turn().next().zip(self.choice_named(spawner, &name, &supply.listed, setup));
        if found.is_none() {
            self.warn_of_lost(&name);
        }
        found
    }

    /// A new one, from the next source in turn whose list can give one.
    fn draw_next(
        &self,
        spawner: &Spawner,
        setup: &Setup,
        supply: &Supply,
        entries: &[Vec<(EntryKey, EntryRules)>],
    ) -> Option<Order> {
        let draws = self.encounter.borrow_mut().draws(entries, &setup.rules);
        for _ in 0..supply.sources.len() {
            let source = self.take_turn() % supply.sources.len();
            let UsableSource { ready, list, .. } = &supply.sources[source];
            let Ok(draw) = draws[*list].clone() else { continue };
            let seed = self.encounter.borrow_mut().random.next_u64();
            let mut random = if setup.random_seed == 0 && ready.is_seeded() {
                spawner.sources.next_random(ready.id)
            } else {
                Random::seed_from_u64(seed)
            };
            let choice = supply.lists[*list][draw.index(&mut random)].clone();
            let role = Role::Member(supply.key_of(*list, &choice));
            return Some(Order { source, role, choice, random, is_owed: false });
        }
        None
    }

    fn take_turn(&self) -> usize {
        let mut encounter = self.encounter.borrow_mut();
        let turn = encounter.turn;
        encounter.turn = turn.wrapping_add(1);
        turn
    }

    /// Warns of one that is not of the director's dimension.
    fn usable_warning_scene(&self, setup: &Setup) -> Option<Gd<PackedScene>> {
        let scene = setup.warning_scene.clone()?;
        let node = self.node()?;
        fits(&node, "warning_scene", &scene, setup.dimension.kind()).then_some(scene)
    }

    fn supply(&self, spawner: &Spawner, setup: &Setup) -> Supply {
        let own = self.own_choices().unwrap_or_default();
        let mut supply = Supply { sources: Vec::new(), lists: vec![own.clone()], listed: self.listed(spawner, setup) };
        for &id in &setup.sources {
            let population = spawner.population.borrow();
            let enabled = population.get_source(id).filter(|source| source.rules.enabled);
            let setback = population.setback(id);
            let is_enabled = enabled.is_some();
            let may_be_tried = enabled.is_some_and(|source| {
                source.rules.may_process(spawner.settling.is_active())
                    && setback.is_none_or(|(_, is_time_to_retry)| is_time_to_retry && source.pending() == 0)
            });
            drop(population);

            let ready = if may_be_tried { ready_or_set_back(spawner, id, own.clone()) } else { None };
            if own.is_empty() {
                // The entries of one that cannot take an order just now still count, or the encounter might end early.
                supply.lists.push(match &ready {
                    Some(ready) => ready.choices.clone(),
                    None if is_enabled => spawner.sources.choices_of(id),
                    None => Vec::new(),
                });
            }
            if let Some(ready) = ready {
                let list = supply.lists.len() - 1;
                supply.sources.push(UsableSource { ready, list, has_failed_lately: setback.is_some() });
            }
        }
        supply
    }

    /// Warns of the entries that cannot be used.
    fn own_choices(&self) -> Option<Vec<Choice>> {
        let node = self.node()?;
        let choices = self.link.get()?.read(|director| director.choices())?;
        Some(Choice::with_warnings(&node, choices))
    }
}

fn ready_or_set_back(spawner: &Spawner, id: SourceId, choices: Vec<Choice>) -> Option<ReadySource> {
    match spawner.sources.ready(id, choices) {
        Ok(ready) => Some(ready),
        Err(blocker) => {
            spawner.population.borrow_mut().set_back(id, blocker);
            None
        }
    }
}
