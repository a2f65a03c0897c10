//! A streamer's records in the saved world.

use std::rc::Rc;

use glam::Affine3A;
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use spawn_budget_core::lives::Reason;

use super::files::SceneFile;
use super::records::{ADDED, Overrides, Presence, Record};
use super::state::{StreamerState, end};
use crate::engine::NodeRef;
use crate::engine::files::present_path;
use crate::persistence::Remembering;
use crate::spawner::Spawner;

use spawn_budget_core::saves::{MOST_RECORDS, Memory, Record as Saved};

impl StreamerState {
    pub fn remembering(&self) -> Option<Rc<Remembering>> {
        self.remembering.borrow().clone()
    }

    pub fn set_remembering(&self, remembering: Option<Rc<Remembering>>) {
        self.remembering.replace(remembering);
    }

    /// Those that are away with something to remember, and those that were killed.
    pub fn counts(&self) -> [usize; 2] {
        let records = self.records.borrow();
        let is_remembered =
            |it: &&Record| it.presence == Presence::Away && (it.state.is_some() || it.wandered_to.is_some());
        [records.all.values().filter(is_remembered).count(), records.all.len() - records.filed]
    }

    /// Only what differs from the level. Runs user code.
    pub fn snapshot(&self, spawner: &Spawner) -> Memory {
        self.read_leavers();
        let (remembering, active) = (self.remembering().unwrap_or_default(), self.active.borrow().clone());
        let mut living = FxHashMap::default();
        for id in active {
            let presence = self.records.borrow().all.get(id).map(|it| it.presence);
            let Some(Presence::Live(life)) = presence else { continue };
            if let Some(snapshot) = spawner.lives.snapshot(life) {
                let state = snapshot.root.get().map(|root| remembering.capture(&root));
                living.insert(id, (spawner.lives.is_doomed(life), snapshot.frame, state));
            }
        }
        // What a script gave to one that has never been near is its state, as far as the memory lists it.
        let listed = |(name, value): &(StringName, Variant)| {
            Some((name.to_string(), value.clone())).filter(|it| remembering.properties.contains(&it.0))
        };
        let unborn =
            |(id, it): (_, &Record)| Some((id, it.overrides.clone().filter(|_| it.is_added() && it.state.is_none())?));
        let given: Vec<_> = self.records.borrow().all.iter().filter_map(unborn).collect();
        let state_of = |(id, it): (_, Rc<Overrides>)| {
            Some((id, remembering.state_of(it.values.iter().filter_map(listed).collect())?))
        };
        let mut given: FxHashMap<_, _> = given.into_iter().filter_map(state_of).collect();

        let (mut memory, mut scenes) = (Memory::default(), FxHashMap::default());
        for (id, record) in &self.records.borrow().all {
            let (is_doomed, frame, state) = living.remove(&id).unwrap_or_default();
            let killed = (is_doomed || record.presence == Presence::Killed).then_some(0.0);
            let place = self
                .place_to_keep(record, frame)
                .or(record.is_added().then_some(record.authored))
                .filter(|_| killed.is_none());
            let state = state
                .unwrap_or_else(|| record.state.clone().or_else(|| given.remove(&id)))
                .filter(|_| killed.is_none());
            if (killed.is_some() && !record.is_dropped()) || place.is_some() || state.is_some() {
                let scene =
                    *scenes.entry(Rc::as_ptr(&record.file)).or_insert_with(|| memory.scene_index(&record.file.name));
                memory.records.push(Saved {
                    name: (*record.name).into(),
                    scene,
                    killed,
                    place: place.map(|it| it.to_cols_array()),
                    health: None,
                    state,
                });
            }
        }
        for (name, saved) in self.strangers.borrow().iter() {
            let scene = memory.scene_index(name);
            memory.records.push(Saved { scene, ..saved.clone() });
        }
        memory
    }

    /// With `None`, all is as it was placed. `is_whole` drops the added ones that the memory lacks. Runs user code.
    pub fn restore(&self, spawner: &Spawner, memory: Option<Memory>, is_whole: bool) {
        let (presences, is_afresh) = (self.presences(), memory.is_none());
        // No script generates a world again for a fresh start, or drops an item again.
        let is_unwanted =
            |it: &Record| it.is_only_saved || if is_afresh { it.is_dropped() } else { is_whole && it.is_added() };
        let Memory { scenes, records: saved, .. } = memory.unwrap_or_default();
        let files: Vec<_> = scenes.iter().map(|name| self.files.known(&present_path(name))).collect();
        // Dropped after the borrow: their values may hold the last reference to a resource.
        let mut dropped = Vec::new();
        let (mut records, mut strangers, mut restored) = (self.records.borrow_mut(), Vec::new(), FxHashSet::default());
        let parent = self.node.get().and_then(|node| node.node()).into();
        restored.reserve(saved.len());
        for saved in saved {
            let known = records.by_name.get(&*saved.name).copied();
            match (known, &files[saved.scene]) {
                (Some(id), Some(file)) if Rc::ptr_eq(&records.all[id].file, file) => {
                    records.edit(id, |record| take_over(record, saved));
                    restored.insert(id);
                }
                (_, Some(file)) if saved.name.starts_with(ADDED) && records.all.len() < MOST_RECORDS => {
                    dropped.extend(known.and_then(|id| records.remove(id)));
                    restored.insert(records.insert(from_a_save(saved, file, parent)));
                }
                (None, None) if saved.name.starts_with(ADDED) => strangers.push((scenes[saved.scene].clone(), saved)),
                _ => {}
            }
        }
        let others: Vec<_> = records.all.keys().filter(|id| !restored.contains(id)).collect();
        for id in others {
            if is_unwanted(&records.all[id]) {
                dropped.extend(records.remove(id));
            } else {
                records.edit(id, |record| take_over(record, Saved::default()));
            }
        }
        drop(records);
        self.strangers.replace(strangers);
        self.leavers.take();
        self.look_again();
        let node = self.node.get().map(|node| node.id);
        spawner.lives.remove_corpses(spawner.lives.corpses_where(|it| node.is_some() && it.observer_node() == node));
        end(spawner, &presences, Reason::Cleared);
    }

    /// Those whose scene has been named meanwhile.
    pub(super) fn admit_strangers(&self) {
        let Some(parent) = self.node.get().filter(|_| self.files.has_news()).map(|node| node.node().into()) else {
            return;
        };
        let (mut records, mut files) = (self.records.borrow_mut(), FxHashMap::default());
        for (name, saved) in self.strangers.take() {
            match files.entry(name.clone()).or_insert_with(|| self.files.known(&present_path(&name))) {
                Some(_) if records.by_name.contains_key(&*saved.name) => {}
                Some(file) => drop(records.insert(from_a_save(saved, file, parent))),
                None => self.strangers.borrow_mut().push((name, saved)),
            }
        }
    }
}

fn take_over(record: &mut Record, saved: Saved) {
    record.presence = if saved.killed.is_some() { Presence::Killed } else { Presence::Away };
    record.wandered_to =
        saved.place.map(|it| Affine3A::from_cols_array(&it)).filter(|it| *it != record.authored).map(Box::new);
    (record.state, record.is_unclaimed) = (saved.state, true);
}

fn from_a_save(saved: Saved, file: &Rc<SceneFile>, parent: NodeRef<Node>) -> Record {
    let frame = saved.place.map(|it| Affine3A::from_cols_array(&it)).unwrap_or_default();
    let mut record = Record::new((*saved.name).into(), file.clone(), parent, frame, Overrides::default());
    record.is_only_saved = true;
    take_over(&mut record, saved);
    record
}
