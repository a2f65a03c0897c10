//! A streamer on a peer that is not its authority. It streams for itself, and keeps its things as the authority has them.

use std::cell::Cell;
use std::rc::Rc;

use glam::Affine3A;
use godot::global::bytes_to_var;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::lives::Reason;
use spawn_budget_core::saves::{MOST_RECORDS, Record as SavedRecord};
use spawn_budget_core::wire::things::{Difference, Dropped, Presence, ThingNotice, hash_of, place_from};
use spawn_budget_core::wire::{Delivery, encode};

use super::records::{ADDED_PREFIX, Overrides, Record};
use super::state::StreamerState;
use crate::engine::{StateCell, Valid, messages, muted};
use crate::persistence::{Status, ThingId, end_all};
use crate::sharing::Mirror;
use crate::space::{Spatial, spatial};
use crate::spawner::Spawner;

/// A thing glides to where the authority has it in so many seconds. One that has a MultiplayerSynchronizer is moved by
/// that, and is only put right once it has been at rest for so long.
const SECONDS_TO_GLIDE: f64 = 0.12;
const SECONDS_AT_REST: f64 = 0.5;
/// After the authority has stopped speaking of a node, its last packets may still be on their way for so long.
const SECONDS_IN_FLIGHT: f64 = 0.5;
/// One that this peer's own scripts have freed comes back after so long, unless the authority agrees.
const SECONDS_TO_AGREE: f64 = 0.5;
const MOST_PRESENT: usize = 4096;

/// What the streamer's own tick needs of its mirror.
#[derive(Default)]
pub struct Mirroring {
    /// By name, for those that differ from the level.
    wanted: StateCell<FxHashMap<Rc<str>, SavedRecord>>,
    /// Those with a MultiplayerSynchronizer that are here.
    synchronized: StateCell<FxHashMap<ThingId, Stay>>,
    edition: Cell<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stay {
    Present,
    /// The authority is told in that edition, and then it waits for so many more seconds.
    Leaving(u32, f64),
}

pub(super) struct Shown {
    state: Rc<StreamerState>,
    heard: u32,
    /// The seconds that are left until each live thing is where it should be.
    gliding: FxHashMap<ThingId, f64>,
    /// The seconds since each was seen to be gone here alone.
    missing: FxHashMap<ThingId, f64>,
}

impl Mirroring {
    pub fn forget(&self) {
        self.wanted.take();
        self.synchronized.take();
    }

    /// For one that is far. False while the authority may still speak of it.
    pub fn may_unload(&self, id: ThingId) -> bool {
        let mut synchronized = self.synchronized.borrow_mut();
        let Some(stay) = synchronized.get_mut(&id) else { return true };
        if *stay == Stay::Present {
            *stay = Stay::Leaving(self.next_edition(), SECONDS_IN_FLIGHT);
        }
        matches!(stay, Stay::Leaving(_, ..=0.0))
    }

    /// For one that is near.
    pub fn keep(&self, id: ThingId) {
        if let Some(stay @ Stay::Leaving(..)) = self.synchronized.borrow_mut().get_mut(&id) {
            *stay = Stay::Present;
            self.next_edition();
        }
    }

    fn next_edition(&self) -> u32 {
        self.edition.update(|edition| edition + 1);
        self.edition.get()
    }
}

impl StreamerState {
    /// For one that is about to come: what it went through here does not count.
    pub(super) fn take_over_from_the_authority(&self, id: ThingId) {
        let Some(name) = self.records.things().get(id).map(|thing| thing.own.name.clone()) else { return };
        let wanted = self.sharing.mirroring.wanted.borrow().get(&name).cloned();
        if wanted.is_some() || self.records.things()[id].kept.is_some() {
            self.records.reset(id, wanted);
        }
    }
}

impl Shown {
    pub fn new(state: Rc<StreamerState>, spawner: &Spawner) -> Self {
        state.sharing.mirroring.wanted.take();
        state.sharing.mirroring.next_edition();
        let mut shown = Self { state, heard: 0, gliding: FxHashMap::default(), missing: FxHashMap::default() };
        let things = shown.state.records.things();
        let differing = things.values().filter(|thing| thing.may_differ());
        let differing: Vec<_> = differing.map(|thing| (thing.own.name.clone(), thing.own.is_dropped_item())).collect();
        drop(things);
        for (name, is_dropped) in differing {
            shown.apply(spawner, &name, &if is_dropped { Difference::gone() } else { Difference::default() });
        }
        shown
    }

    fn apply(&mut self, spawner: &Spawner, name: &str, difference: &Difference) {
        let state = self.state.clone();
        let is_dropped_item = |id: &ThingId| state.records.things()[*id].own.is_dropped_item();
        if let Some(id) = state.records.named(name).filter(is_dropped_item)
            && difference
                .dropped
                .as_ref()
                .is_none_or(|dropped| dropped.scene != state.records.things()[id].own.file.name.path)
        {
            state.remove(Some(spawner), id);
        }
        let known = state.records.named(name).or_else(|| self.drop_item(name, difference.dropped.as_ref()?));
        let record = difference.record();
        let mut wanted = state.sharing.mirroring.wanted.borrow_mut();
        let before = wanted.remove(name);
        // A generated thing may be added later.
        if let Some(record) = record.clone()
            && (known.is_some() || (name.starts_with(ADDED_PREFIX) && wanted.len() < MOST_RECORDS / 16))
        {
            wanted.insert(name.into(), record);
        }
        drop(wanted);
        let Some((id, status)) = known.and_then(|id| Some((id, state.records.status(id)?))) else { return };
        let freed_in = |record: &Option<SavedRecord>| {
            record.as_ref().and_then(|it| Some(it.extra.as_ref()?.freed.len())).unwrap_or(0)
        };
        let was_a_corpse = before.as_ref().is_some_and(SavedRecord::is_corpse);
        let is_undone = freed_in(&record) < freed_in(&before) || (was_a_corpse && !difference.is_corpse);
        if matches!(status, Status::Live(_)) && !difference.is_gone && !is_undone {
            self.gliding.insert(id, SECONDS_TO_GLIDE + if self.is_synchronized(id) { SECONDS_AT_REST } else { 0.0 });
            self.change_in_place(spawner, id, &record.unwrap_or_default());
        } else {
            state.records.reset(id, record);
            state.search_again();
            end_all(spawner, [status], if difference.is_gone { Reason::Released } else { Reason::Cleared });
        }
    }

    /// Only of a scene that this peer's own streamer lists.
    fn drop_item(&self, name: &str, dropped: &Dropped) -> Option<ThingId> {
        let state = &self.state;
        let Some(file) = state.files.known(&dropped.scene).filter(|file| file.is_addable.get()) else {
            let streamer = messages::describe(&*state.node()?);
            messages::warn(format!(
                "{streamer}: a dropped item is not shown. Give it the same addable_scenes as on its authority."
            ));
            return None;
        };
        if !name.starts_with(ADDED_PREFIX) || state.records.things().len() >= MOST_RECORDS {
            return None;
        }
        let given =
            muted(|| bytes_to_var(&dropped.given.as_slice().into())).try_to::<VarDictionary>().unwrap_or_default();
        let named =
            given.iter_shared().filter_map(|(name, value)| Some((name.try_to_relaxed::<StringName>().ok()?, value)));
        let overrides =
            Overrides { values: named.filter(|(name, _)| *name != "script").collect(), ..Overrides::default() };
        let record =
            Record::new(name.into(), file, state.own_group(), Affine3A::from_cols_array(&place_from(dropped.home)?));
        Some(state.records.insert(record.with_overrides(overrides, state.spatial()?.dimension()), None))
    }

    fn change_in_place(&self, spawner: &Spawner, id: ThingId, record: &SavedRecord) {
        let Some(root) = self.root_of(spawner, id) else { return };
        for path in record.extra.iter().flat_map(|extra| &extra.freed) {
            if let Some(mut part) = root.valid().and_then(|root| root.get_node_or_null(path)) {
                part.queue_free();
            }
        }
        if let (true, Some(Status::Live(life))) = (record.is_corpse(), self.state.records.status(id)) {
            spawner.lives.mark_dead(life);
        }
    }

    /// Moves it that share of the way.
    fn glide(&self, spawner: &Spawner, id: ThingId, share: f32) -> Option<()> {
        let root = self.root_of(spawner, id)?;
        let things = self.state.records.things();
        let own = &things.get(id)?.own;
        let wanted = self.state.sharing.mirroring.wanted.borrow().get(&own.name).cloned().unwrap_or_default();
        let (anchor, authored) = (own.group.anchor.frame(), own.authored);
        drop(things);
        let place = spatial(&root)?;
        let goal = anchor * wanted.place.map_or(authored, |place| Affine3A::from_cols_array(&place));
        place.set_frame(between(place.frame()?, goal, share));
        for part in wanted.extra.iter().flat_map(|extra| &extra.parts) {
            let node: Option<Spatial> = root.valid().and_then(|root| spatial(&root.get_node_or_null(&part.path)?));
            let (Some(node), goal) = (node, Affine3A::from_cols_array(&part.place)) else { continue };
            let goal = if node.is_top_level() { anchor * goal } else { goal };
            node.set_local_pose(node.dimension().pose_of(between(node.local_pose()?.frame(), goal, share)));
        }
        Some(())
    }

    /// Keeps the list of synchronized nodes, and notices those that are gone here alone.
    fn follow_the_live(&mut self, spawner: &Spawner, seconds: f64) {
        let (state, mirroring) = (&self.state, &self.state.sharing.mirroring);
        let active = state.active.borrow().clone();
        let mut synchronized = mirroring.synchronized.borrow_mut();
        let count = synchronized.len();
        synchronized.retain(|id, _| matches!(state.records.status(*id), Some(Status::Live(_))));
        let mut has_changed = synchronized.len() != count;
        for id in active {
            let instance =
                state.records.things().get(id).and_then(|thing| spawner.lives.present_instance(thing.life()?));
            if instance.is_some_and(|it| it.scene.has_synchronizer())
                && synchronized.len() < MOST_PRESENT
                && !synchronized.contains_key(&id)
            {
                synchronized.insert(id, Stay::Present);
                has_changed = true;
            }
        }
        if has_changed {
            mirroring.next_edition();
        }
        for stay in synchronized.values_mut() {
            if let Stay::Leaving(edition, seconds_left) = stay
                && *edition <= self.heard
            {
                *seconds_left -= seconds;
            }
        }
    }

    fn bring_back_the_missing(&mut self, seconds: f64) {
        let state = &self.state;
        let edited = state.records.filing().edited.borrow_mut().replace(Default::default()).unwrap_or_default();
        self.missing.extend(edited.iter().filter_map(|name| Some((state.records.named(name)?, 0.0))));
        self.missing.retain(|id, waited| {
            let Some((name, status)) =
                state.records.things().get(*id).map(|thing| (thing.own.name.clone(), thing.status))
            else {
                return false;
            };
            let should_be_gone =
                state.sharing.mirroring.wanted.borrow().get(&name).is_some_and(|it| it.killed.is_some());
            *waited += seconds;
            if status != Status::Gone || should_be_gone {
                return false;
            }
            if *waited >= SECONDS_TO_AGREE {
                state.take_over_from_the_authority(*id);
                state.search_again();
            }
            *waited < SECONDS_TO_AGREE
        });
    }

    fn is_synchronized(&self, id: ThingId) -> bool {
        self.state.sharing.mirroring.synchronized.borrow().contains_key(&id)
    }

    fn root_of(&self, spawner: &Spawner, id: ThingId) -> Option<Gd<Node>> {
        let life = self.state.records.things().get(id)?.life()?;
        spawner.lives.present_instance(life)?.root()
    }
}

impl Mirror for Shown {
    fn read(&mut self, spawner: &Spawner, delivery: &Delivery) {
        for (notice, _) in delivery.notices() {
            match notice {
                ThingNotice::Thing(name, difference) => self.apply(spawner, &name, &difference),
                ThingNotice::Heard(edition) => self.heard = edition,
            }
        }
    }

    fn tick(&mut self, spawner: &Spawner, seconds: f64) {
        self.follow_the_live(spawner, seconds);
        self.bring_back_the_missing(seconds);
        for (id, seconds_left) in std::mem::take(&mut self.gliding) {
            if seconds_left <= SECONDS_TO_GLIDE {
                self.glide(spawner, id, (seconds / seconds_left).min(1.0) as f32);
            }
            if seconds_left > seconds {
                self.gliding.insert(id, seconds_left - seconds);
            }
        }
    }

    fn is_waiting(&self) -> bool {
        self.heard < self.state.sharing.mirroring.edition.get()
    }

    fn request(&self) -> Vec<u8> {
        if !self.is_waiting() {
            return Vec::new();
        }
        let (mirroring, things) = (&self.state.sharing.mirroring, self.state.records.things());
        let synchronized = mirroring.synchronized.borrow();
        let present = synchronized.iter().filter(|(_, stay)| **stay == Stay::Present);
        let things = present.filter_map(|(id, _)| Some(hash_of(&things.get(*id)?.own.name))).collect();
        encode(&Presence { edition: mirroring.edition.get(), things })
    }
}

fn between(from: Affine3A, to: Affine3A, share: f32) -> Affine3A {
    let (scale, turn, place) = to.to_scale_rotation_translation();
    let (_, earlier_turn, earlier_place) = from.to_scale_rotation_translation();
    // A mirrored one comes apart into a turn that is not its own.
    if share >= 1.0 || from.matrix3.determinant() <= 0.0 || scale.min_element() <= 0.0 {
        return Affine3A { translation: from.translation.lerp(to.translation, share), ..to };
    }
    Affine3A::from_scale_rotation_translation(scale, earlier_turn.lerp(turn, share), earlier_place.lerp(place, share))
}
