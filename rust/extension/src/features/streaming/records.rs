//! What a streamer knows of each thing that it may spawn, and how to find that by name or by place.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHasher};
use slotmap::{Key, KeyData, SlotMap};
use spawn_budget_core::Bounds;
use spawn_budget_core::lives::LifeId;
use spawn_budget_core::requests::RequestId;
use spawn_budget_core::saves::State;
use spawn_budget_core::streaming::BoundsGrid;

use super::files::SceneFile;
use super::stored::Connection;
use crate::engine::NodeRef;

/// Starts the name of a record that a script added. No node's name can have it.
pub(super) const ADDED_PREFIX: char = '@';
/// In metres. A scene that has not been measured is taken for large, so that it is loaded and measured early.
const UNMEASURED_RADIUS: f32 = 128.0;

slotmap::new_key_type! { pub(super) struct RecordId; }

impl RecordId {
    /// As scripts see it.
    pub fn number(self) -> i64 {
        self.data().as_ffi() as i64
    }

    /// A number that no id has gives an id that finds nothing.
    pub fn from_number(number: i64) -> Self {
        let id = Self::from(KeyData::from_ffi(number as u64));
        if id.number() == number { id } else { Self::default() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RecordStatus {
    Away,
    Waiting(RequestId),
    Live(LifeId),
    Killed,
}

impl RecordStatus {
    pub fn is_active(self) -> bool {
        matches!(self, Self::Waiting(_) | Self::Live(_))
    }

    pub fn life(self) -> Option<LifeId> {
        if let Self::Live(life) = self { Some(life) } else { None }
    }
}

/// What the level or a script says of a record besides its place. Most have none.
#[derive(Default)]
pub(super) struct Overrides {
    pub values: Vec<(StringName, Variant)>,
    pub groups: Vec<StringName>,
    pub connections: Vec<Connection>,
}

impl Overrides {
    fn is_empty(&self) -> bool {
        self.values.is_empty() && self.groups.is_empty() && self.connections.is_empty()
    }
}

pub(super) struct Record {
    /// Its path below the streamer.
    pub name: Rc<str>,
    pub file: Rc<SceneFile>,
    pub parent: NodeRef<Node>,
    /// Where it was placed. This is in the streamer's space, as are its other places.
    pub authored: Affine3A,
    /// Where its instance was when it left, if that was somewhere else.
    pub moved_to: Option<Box<Affine3A>>,
    pub overrides: Option<Rc<Overrides>>,
    pub state: Option<State>,
    pub status: RecordStatus,
    /// It came from a save, and no script has added it in this run.
    pub is_only_saved: bool,
    /// It has not been added since the last load, so a script that adds its scene at its place means this one.
    pub is_unclaimed: bool,
    /// `None` while it is not in the grid.
    bounds_in_grid: Option<Bounds>,
}

impl Record {
    pub fn new(
        name: Rc<str>,
        file: Rc<SceneFile>,
        parent: NodeRef<Node>,
        authored: Affine3A,
        overrides: Overrides,
    ) -> Self {
        Self {
            name,
            file,
            parent,
            authored,
            moved_to: None,
            overrides: if overrides.is_empty() { None } else { Some(Rc::new(overrides)) },
            state: None,
            status: RecordStatus::Away,
            is_only_saved: false,
            is_unclaimed: false,
            bounds_in_grid: None,
        }
    }

    /// Whether it is from `add_record`, and not from the level.
    pub fn is_added(&self) -> bool {
        self.name.starts_with(ADDED_PREFIX)
    }

    /// Whether it was added, and its scene is one of `addable_scenes`.
    pub fn is_dropped_item(&self) -> bool {
        self.is_added() && self.file.is_addable.get()
    }

    /// A script has added this record again, as `added`. What a save said of it holds.
    pub fn claim(&mut self, added: Record) {
        let has_moved = self.frame() != added.authored && self.status != RecordStatus::Killed;
        self.moved_to = if has_moved { Some(Box::new(self.frame())) } else { None };
        self.authored = added.authored;
        self.overrides = added.overrides;
        self.is_unclaimed = false;
        self.is_only_saved = false;
    }

    pub fn frame(&self) -> Affine3A {
        self.moved_to.as_deref().copied().unwrap_or(self.authored)
    }

    pub fn bounds_at(&self, frame: Affine3A) -> Bounds {
        if let Some(measures) = self.file.measures.get() {
            return measures.bounds.transformed(frame);
        }
        let origin = Vec3::from(frame.translation);
        Bounds::between(origin, origin).grown(UNMEASURED_RADIUS)
    }
}

#[derive(Default)]
pub(super) struct Records {
    pub all: SlotMap<RecordId, Record>,
    pub by_name: FxHashMap<Rc<str>, RecordId>,
    /// Those that are not killed.
    pub grid: BoundsGrid<RecordId>,
    pub unkilled_count: usize,
}

impl Records {
    pub fn status_of(&self, id: RecordId) -> Option<RecordStatus> {
        self.all.get(id).map(|record| record.status)
    }

    pub fn insert(&mut self, record: Record) -> RecordId {
        let name = record.name.clone();
        let id = self.all.insert(record);
        self.by_name.insert(name, id);
        self.update_grid(id);
        id
    }

    pub fn remove(&mut self, id: RecordId) -> Option<Record> {
        // This takes it out of the grid.
        self.edit(id, |record| record.status = RecordStatus::Killed);
        let record = self.all.remove(id)?;
        self.by_name.remove(&record.name);
        Some(record)
    }

    /// Changes a record, if there is one, and keeps the grid in step.
    pub fn edit(&mut self, id: RecordId, change: impl FnOnce(&mut Record)) {
        if let Some(record) = self.all.get_mut(id) {
            change(record);
            self.update_grid(id);
        }
    }

    /// For a scene that has just been measured.
    pub fn update_bounds_of(&mut self, file: &Rc<SceneFile>) {
        let of_the_file = self.all.iter().filter(|(_, record)| Rc::ptr_eq(&record.file, file));
        let ids: Vec<_> = of_the_file.map(|(id, _)| id).collect();
        for id in ids {
            self.update_grid(id);
        }
    }

    fn update_grid(&mut self, id: RecordId) {
        let Some(record) = self.all.get_mut(id) else { return };
        let bounds = (record.status != RecordStatus::Killed).then(|| record.bounds_at(record.frame()));
        if bounds == record.bounds_in_grid {
            return;
        }
        if let Some(before) = record.bounds_in_grid {
            self.grid.remove(id, before);
            self.unkilled_count -= 1;
        }
        if let Some(bounds) = bounds {
            self.grid.insert(id, bounds);
            self.unkilled_count += 1;
        }
        record.bounds_in_grid = bounds;
    }

    /// A name that is made from the place, so that it is the same in every run. It is either new, or that of a record
    /// from a save which the script means.
    pub fn name_for_added(&self, file: &Rc<SceneFile>, frame: Affine3A) -> Option<String> {
        let centimetres = (frame.translation * 100.0).round().to_array().map(|it| it as i64);
        let mut hasher = FxHasher::default();
        centimetres.hash(&mut hasher);
        let hash = hasher.finish();
        let can_be_used = |name: &String| {
            let known = self.by_name.get(name.as_str()).map(|id| &self.all[*id]);
            known.is_none_or(|known| known.is_unclaimed && !known.is_dropped_item() && Rc::ptr_eq(&known.file, file))
        };
        // After a few on one spot it counts on from the number of records, or a heap of n coins would take n² tries.
        let offsets = (0..8).chain(self.all.len()..);
        offsets.map(|offset| format!("{ADDED_PREFIX}{:x}", hash.wrapping_add(offset as u64))).find(can_be_used)
    }
}
