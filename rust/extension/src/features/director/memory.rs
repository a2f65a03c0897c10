//! A director as the subject of a memory: its encounter, and the places and states of its instances and corpses.

use std::rc::Rc;

use godot::prelude::*;
use serde_json::value::RawValue;
use spawn_budget_core::director::EntryKey;
use spawn_budget_core::lives::Reason;
use spawn_budget_core::saves::{EntryName, Memory, MemoryWriter};
use spawn_budget_core::sources::SourceId;

use super::observer::CorpseObserver;
use super::state::DirectorState;
use crate::persistence::{
    Anchor, ByEntry, Entry, Ledger, Loaded, Lookout, MemoryCounts, MemorySettings, Owner, Status, Subject,
    Surroundings, ThingId, end_all,
};
use crate::sources::OrderOptions;
use crate::space::Dimension;
use crate::spawner::Spawner;

pub(super) struct DirectorMemory {
    director: Rc<DirectorState>,
    dimension: &'static dyn Dimension,
    ledger: Rc<Ledger<ByEntry>>,
    /// For corpses that are away.
    lookout: Lookout,
}

impl DirectorState {
    pub(super) fn name_in_ledger(&self, ledger: &Ledger<ByEntry>, key: EntryKey) -> Option<Rc<EntryName>> {
        let name = self.encounter.borrow().name_of(key)?.clone();
        Some(ledger.name_for(&name))
    }

    /// The next of that entry to come back. Saves of format 1 do not say which entry a member counts for, so one that
    /// `may_be_a_member` can be any of those.
    pub(super) fn first_away(&self, key: EntryKey, may_be_a_member: bool) -> Option<(Rc<Ledger<ByEntry>>, ThingId)> {
        let ledger = self.ledger()?;
        let of_any_entry = || may_be_a_member.then(|| ledger.first_away(&Rc::default()))?;
        let thing = ledger.first_away(&self.name_in_ledger(&ledger, key)?).or_else(of_any_entry)?;
        Some((ledger, thing))
    }
}

impl DirectorMemory {
    pub fn new(director: Rc<DirectorState>, dimension: &'static dyn Dimension, level: Option<Gd<Node>>) -> Self {
        let ledger = Rc::<Ledger<ByEntry>>::default();
        ledger.anchor.set(level.and_then(|level| dimension.spatial(&level)));
        Self { director, dimension, ledger, lookout: Lookout::default() }
    }

    /// The living come back when the encounter asks for them, and a corpse when a viewer is near. Runs user code.
    fn bring_back_near_corpses(&self, around: Surroundings) {
        let spawner = around.spawner;
        let Some(setup) = self.director.setup_if_present() else { return };
        let Some(source) = setup.sources.iter().copied().find(|source| spawner.sources.may_run(*source)) else {
            return;
        };
        let (near, leeway) = self.ledger.near_ones(spawner, source, true);
        self.lookout.sleep(around, leeway);
        let listed = if near.is_empty() { Vec::new() } else { self.director.listed(spawner, &setup) };
        for id in near {
            let now = spawner.population.borrow().now();
            if !self.ledger.drop_if_expired(id, now)
                && let Some(entry) = self.ledger.entry_of(id)
                && let Some(choice) = self.director.choice_named(spawner, &entry.name, &listed, &setup)
                && let Some(returning) = self.ledger.returning_through(spawner, source, id)
            {
                let observer = Rc::new(CorpseObserver(self.director.node_id()));
                let options =
                    OrderOptions { observer: Some(observer), returning: Some(returning), ..Default::default() };
                spawner.sources.bring_back(source, &choice.kept_an_instance(), options);
            }
        }
    }

    /// Its kill has been counted, so one that is put back joins the wave as a summon does. Runs user code.
    fn take_back_those_put_back(&self, spawner: &Spawner) {
        if !self.ledger.has_some_taken_away() {
            return;
        }
        let sources = self.director.driven.borrow().clone();
        let source_for =
            |parent: &Gd<Node>| sources.iter().copied().find(|it| spawner.sources.spawns_under(*it, parent));
        for taken in self.ledger.find_those_put_back(|parent| source_for(parent).is_some()) {
            let source = taken.instance.root().and_then(|root| source_for(&root.get_parent()?));
            let may_join = taken.is_corpse || !self.director.encounter.borrow().is_cleared();
            if may_join
                && let Some(source) = source
                && let Some(life) = spawner.sources.take_back(source, None, &taken.instance, taken.is_corpse)
            {
                if !taken.is_corpse {
                    self.director.adopt(spawner, taken.instance.id);
                }
                taken.finish(&spawner.lives, life);
            } else {
                self.ledger.remove(taken.thing);
            }
        }
    }
}

impl Subject for DirectorMemory {
    fn set_settings(&self, settings: Rc<MemorySettings>) {
        self.ledger.settings.replace(Some(settings));
    }

    fn attach(self: Rc<Self>, spawner: &Spawner, owner: &Owner) {
        self.ledger.open(spawner, self.dimension);
        self.ledger.set_owner(owner);
        self.director.ledger.replace(Some(self.ledger.clone()));
    }

    fn detach(&self, _spawner: &Spawner) {
        self.director.ledger.take();
        self.ledger.clear();
    }

    fn has_work(&self) -> bool {
        self.ledger.has_a_corpse_away() || self.ledger.has_some_taken_away()
    }

    fn tick(self: Rc<Self>, around: Surroundings) {
        self.take_back_those_put_back(around.spawner);
        self.lookout.count_frame();
        let is_due = self.ledger.has_changed.take() || self.lookout.is_due(around);
        if is_due && self.ledger.has_a_corpse_away() {
            self.bring_back_near_corpses(around);
        }
    }

    fn snapshot(&self, spawner: &Spawner) -> Memory {
        self.take_back_those_put_back(spawner);
        // Members of crowds, and those that came before the memory, have no follower until one is asked for.
        for life in self.director.lives() {
            spawner.lives.follower_of(life);
        }
        let director = RawValue::from_string(self.director.save(Some(spawner))).ok();
        let mut writer = MemoryWriter::new(spawner.population.borrow().now());
        // The encounter counts the kills.
        self.ledger.write_to(&spawner.lives, &mut writer, |_, _| {});
        Memory { director, ..writer.finish() }
    }

    fn restore(self: Rc<Self>, spawner: &Spawner, memory: Option<Loaded>) {
        let Loaded { director, records } = memory.unwrap_or_default();
        let mut replaced = self.director.lives();
        replaced.extend(self.director.corpses(spawner));
        if director.is_none_or(|json| self.director.load(Some(spawner), &json).is_err()) {
            self.director.start_afresh(spawner);
        }
        for (scene, record) in records.into_iter().filter(|(_, record)| record.killed.is_none()) {
            let order = record.order.unwrap_or(0);
            let name =
                self.ledger.name_for(&EntryName { scene: (*scene).clone(), order, source: (*record.name).into() });
            self.ledger.insert(Entry { name, slot: None }, Some(record));
        }
        // At once and not under the budget, so that none stands beside the one that returns in its place.
        end_all(spawner, replaced.into_iter().map(Status::Live), Reason::Cleared);
    }

    fn counts(&self, _spawner: &Spawner) -> MemoryCounts {
        MemoryCounts { away: self.ledger.away_count(), killed: self.director.encounter.borrow().killed() }
    }

    fn is_attended(&self, spawner: &Spawner) -> bool {
        let is_running = self.director.encounter.borrow().is_running() && !self.director.is_dormant();
        let is_near = |source: &SourceId| spawner.population.borrow().is_source_in_range(*source);
        is_running || self.director.setup().is_some_and(|setup| setup.sources.iter().any(is_near))
    }

    fn scenes(&self, spawner: &Spawner) -> Vec<String> {
        let listed = self.director.setup().map(|setup| self.director.listed(spawner, &setup)).unwrap_or_default();
        listed.iter().map(|entry| entry.choice.scene.get_path().to_string()).collect()
    }

    fn unclaimed(&self, spawner: &Spawner, _with_generated: bool) -> Vec<String> {
        let away = self.ledger.entries_away();
        if away.is_empty() {
            return Vec::new();
        }
        let Some(setup) = self.director.setup() else { return Vec::new() };
        let listed = self.director.listed(spawner, &setup);
        let has_no_scene = |name: &&Rc<EntryName>| {
            !name.scene.path.is_empty() && self.director.choice_named(spawner, name, &listed, &setup).is_none()
        };
        away.iter().filter(has_no_scene).map(|name| name.scene.path.clone()).collect()
    }

    fn anchor(&self) -> Option<(&Anchor, &'static dyn Dimension)> {
        Some((&self.ledger.anchor, self.dimension))
    }
}
