//! What a streamer knows of each thing, and where to find it.

use std::rc::Rc;

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use rustc_hash::FxHashMap;
use slotmap::{Key, KeyData, SlotMap};
use spawn_budget_core::Bounds;
use spawn_budget_core::lives::LifeId;
use spawn_budget_core::requests::RequestId;
use spawn_budget_core::saves::State;
use spawn_budget_core::streaming::Atlas;

use super::files::SceneFile;
use crate::engine::NodeRef;

slotmap::new_key_type! { pub struct RecordId; }

impl RecordId {
    pub fn number(self) -> i64 {
        self.data().as_ffi() as i64
    }

    /// A number that no id has gives an id that finds nothing.
    pub fn from_number(number: i64) -> Self {
        Some(Self::from(KeyData::from_ffi(number as u64))).filter(|id| id.number() == number).unwrap_or_default()
    }
}

/// Starts the name of one that a script added. No authored name can have it.
pub(super) const ADDED: char = '@';

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    Away,
    Waiting(RequestId),
    Live(LifeId),
    Killed,
}

/// What its level says of it besides its place. Most have none.
#[derive(Default)]
pub(super) struct Overrides {
    pub values: Vec<(StringName, Variant)>,
    pub groups: Vec<StringName>,
    /// Each signal, listener and flags.
    pub connections: Vec<(StringName, Callable, i64)>,
}

pub(super) struct Record {
    /// Its path below the streamer.
    pub name: Rc<str>,
    pub file: Rc<SceneFile>,
    pub parent: NodeRef<Node>,
    /// In the streamer's space, as are its other places.
    pub authored: Affine3A,
    pub wandered_to: Option<Box<Affine3A>>,
    pub overrides: Option<Rc<Overrides>>,
    pub state: Option<State>,
    pub presence: Presence,
    /// It came from a save, and no script has added it in this run.
    pub is_only_saved: bool,
    /// It has not been added since the last load, so a script that adds its scene at its place means this one.
    pub is_unclaimed: bool,
    filed_at: Option<Bounds>,
}

impl Record {
    pub fn new(
        name: Rc<str>,
        file: Rc<SceneFile>,
        parent: NodeRef<Node>,
        authored: Affine3A,
        overrides: Overrides,
    ) -> Self {
        let is_plain = overrides.values.is_empty() && overrides.groups.is_empty() && overrides.connections.is_empty();
        let (overrides, presence) = ((!is_plain).then(|| Rc::new(overrides)), Presence::Away);
        Self {
            name,
            file,
            parent,
            authored,
            overrides,
            presence,
            wandered_to: None,
            state: None,
            is_only_saved: false,
            is_unclaimed: false,
            filed_at: None,
        }
    }

    pub fn is_added(&self) -> bool {
        self.name.starts_with(ADDED)
    }

    pub fn is_dropped(&self) -> bool {
        self.is_added() && self.file.is_addable.get()
    }

    pub fn frame(&self) -> Affine3A {
        self.wandered_to.as_deref().copied().unwrap_or(self.authored)
    }

    /// A scene that has not been measured is taken for large, so that it is loaded and measured early.
    pub fn bounds_at(&self, frame: Affine3A) -> Bounds {
        const UNKNOWN_REACH: f32 = 128.0;
        let origin = Vec3::from(frame.translation);
        self.file
            .measures
            .get()
            .map_or(Bounds::between(origin, origin).grown(UNKNOWN_REACH), |it| it.bounds.transformed(frame))
    }
}

#[derive(Default)]
pub(super) struct Records {
    pub all: SlotMap<RecordId, Record>,
    pub by_name: FxHashMap<Rc<str>, RecordId>,
    /// Those that are not killed.
    pub atlas: Atlas<RecordId>,
    pub filed: usize,
}

impl Records {
    pub fn insert(&mut self, record: Record) -> RecordId {
        let name = record.name.clone();
        let id = self.all.insert(record);
        self.by_name.insert(name, id);
        self.edit(id, |_| ());
        id
    }

    pub fn remove(&mut self, id: RecordId) -> Option<Record> {
        self.edit(id, |record| record.presence = Presence::Killed)?;
        self.all.remove(id).inspect(|record| _ = self.by_name.remove(&record.name))
    }

    /// Files it again where the change has left it.
    pub fn edit<R>(&mut self, id: RecordId, change: impl FnOnce(&mut Record) -> R) -> Option<R> {
        let record = self.all.get_mut(id)?;
        let result = change(record);
        let bounds = (record.presence != Presence::Killed).then(|| record.bounds_at(record.frame()));
        if bounds != record.filed_at {
            self.filed = self.filed + usize::from(bounds.is_some()) - usize::from(record.filed_at.is_some());
            std::mem::replace(&mut record.filed_at, bounds).inspect(|before| self.atlas.remove(id, *before));
            bounds.inspect(|bounds| self.atlas.insert(id, *bounds));
        }
        Some(result)
    }
}
