//! A thing that the game carries off, and puts back below its streamer: also after a load, or a visit to another level.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::lives::LifeId;
use spawn_budget_core::saves::Record as SavedRecord;

use super::Streamers;
use super::observer::RecordObserver;
use super::records::Record;
use super::state::StreamerState;
use crate::lives::SpawnOptions;
use crate::persistence::{PutBack, Status, ThingId};
use crate::space::Pose;
use crate::spawner::Spawner;

/// What a record says of one that is gone.
pub(super) fn killed_at(time: f64) -> Option<SavedRecord> {
    Some(SavedRecord { killed: Some(time), ..SavedRecord::default() })
}

impl Streamers {
    /// Tells each streamer of what was carried off from it before its level was loaded again.
    pub(super) fn hand_over_carried_things(&self, spawner: &Spawner) {
        for earlier in self.carried_from.take() {
            if earlier.is_present.get() || earlier.records.things_taken_away().is_empty() {
                continue;
            }
            let is_the_same = |state: &&Rc<StreamerState>| state.records.has_the_owner_of(&earlier.records);
            let Some(state) = self.all.borrow().iter().find(is_the_same).cloned() else {
                self.carried_from.borrow_mut().push(earlier);
                continue;
            };
            let now = spawner.population.borrow().now();
            state.records.expect_back_from(&earlier.records, |id| state.record_like(&earlier, id, now));
            state.wake();
        }
    }
}

impl StreamerState {
    /// Runs user code.
    pub(super) fn take_back_those_put_back(&self, spawner: &Spawner) {
        if !self.records.has_some_taken_away() {
            return;
        }
        let Some(streamer) = self.node() else { return };
        let is_a_group = |parent: &Gd<Node>| {
            *parent == streamer
                || self.groups.borrow().iter().any(|group| group.node.id() == Some(parent.instance_id()))
        };
        for taken in self.records.find_those_put_back(is_a_group) {
            let Some(life) = self.begin_life_again(spawner, &taken) else {
                // It goes on as the game's own node.
                self.records.reset(taken.thing, killed_at(0.0));
                continue;
            };
            self.list_as_active(taken.thing);
            taken.finish(&spawner.lives, life);
        }
    }

    fn begin_life_again(&self, spawner: &Spawner, taken: &PutBack) -> Option<LifeId> {
        let observer = RecordObserver::new(self.node_id(), &self.records.things().get(taken.thing)?.own, false);
        let options = SpawnOptions {
            parent: taken.instance.root()?.get_parent().into(),
            group: self.setup()?.group,
            observer: Some(observer),
            is_corpse: taken.is_corpse,
            ..SpawnOptions::plain(None, Pose::Nowhere)
        };
        spawner.spawning.take_back(&taken.instance, &options, None, None)
    }

    /// Its own record for one of an earlier copy's. No save has a dropped item that is carried, so that one is added.
    fn record_like(&self, earlier: &Self, id: ThingId, now: f64) -> Option<ThingId> {
        let things = earlier.records.things();
        let own = &things.get(id)?.own;
        if !own.is_dropped_item() {
            return self.records.named(&own.name).filter(|id| self.records.status(*id) == Some(Status::Gone));
        }
        let file = self.files.get(&GString::from(&own.file.name.path));
        let name = self.records.name_for_added(&file, own.authored)?;
        let mut record = Record::new(name.into(), file, self.own_group(), own.authored);
        record.overrides = own.overrides.clone();
        record.own_distance = own.own_distance;
        Some(self.records.insert(record, killed_at(now)))
    }
}
