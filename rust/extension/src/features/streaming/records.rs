//! What a streamer knows of each thing that it may spawn, and how to find that by name or by place.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHasher};
use slotmap::{Key, KeyData};
use spawn_budget_core::Bounds;
use spawn_budget_core::streaming::BoundsGrid;

use super::files::SceneFile;
use super::groups::Group;
use super::stored::Connection;
use crate::engine::{StateCell, name};
use crate::persistence::{Anchor, Filing, Ledger, Status, Thing, ThingId};
use crate::space::{Dimension, Turn};

/// Starts the name of a record that a script added. No node's name can have it.
pub(super) const ADDED_PREFIX: char = '@';
/// In metres. A scene that has not been measured is taken for large, so that it is loaded and measured early.
const UNMEASURED_RADIUS: f32 = 128.0;

pub(super) type Records = Ledger<Index>;

/// A record's id as scripts see it.
pub(super) fn number_of(id: ThingId) -> i64 {
    id.data().as_ffi() as i64
}

/// A number that no id has gives an id that finds nothing.
pub(super) fn id_from(number: i64) -> ThingId {
    let id = ThingId::from(KeyData::from_ffi(number as u64));
    if number_of(id) == number { id } else { ThingId::default() }
}

/// What the level or a script says of a record besides its place. Most have none.
#[derive(Default)]
pub(super) struct Overrides {
    pub values: Vec<(StringName, Variant)>,
    pub groups: Vec<StringName>,
    pub connections: Vec<Connection>,
    /// See `SpatialNode::unusual_turn`.
    pub turn: Option<Turn>,
}

impl Overrides {
    pub fn shared(self) -> Option<Rc<Self>> {
        let is_empty = self.values.is_empty() && self.groups.is_empty() && self.connections.is_empty();
        if is_empty && self.turn.is_none() { None } else { Some(Rc::new(self)) }
    }

    /// Its metadata `stream_distance`, in metres.
    pub fn distance(&self, dimension: &dyn Dimension) -> Option<f32> {
        let (_, value) = self.values.iter().find(|(name, _)| name == name!(c"metadata/stream_distance"))?;
        distance_from(value, dimension)
    }
}

/// In metres. `None` for anything but a number above 0.
pub(super) fn distance_from(value: &Variant, dimension: &dyn Dimension) -> Option<f32> {
    let distance = value.try_to_relaxed::<f32>().ok().filter(|distance| *distance > 0.0)?;
    Some(distance / dimension.kind().unit().per_metre())
}

/// What the level or a script says of a record. What the game has made of it is in its [`Thing`].
pub(super) struct Record {
    /// Its path below the streamer.
    pub name: Rc<str>,
    pub file: Rc<SceneFile>,
    pub group: Rc<Group>,
    /// Where it was placed. Like its other places, this is in the streamer's space as the level was made.
    pub authored: Affine3A,
    pub overrides: Option<Rc<Overrides>>,
    /// In place of the streamer's `ring_spawn_in`.
    pub own_distance: Option<f32>,
    /// It has not been added since the last load, so a script that adds its scene at its place means this one.
    pub may_be_added_again: bool,
    /// It is in the streamer's `active`.
    pub is_listed_as_active: bool,
    filed: Option<Filed>,
}

/// How a record stands in the [`Index`].
#[derive(Clone, Copy, PartialEq)]
struct Filed {
    /// `None` for one that is gone.
    bounds: Option<Bounds>,
    distance: Option<f32>,
    is_killed: bool,
}

impl Thing<Record> {
    /// Whether it may be other than its level has it.
    pub fn may_differ(&self) -> bool {
        self.kept.is_some() || self.own.is_dropped_item()
    }
}

impl Record {
    pub fn new(name: Rc<str>, file: Rc<SceneFile>, group: Rc<Group>, authored: Affine3A) -> Self {
        Self {
            name,
            file,
            group,
            authored,
            overrides: None,
            own_distance: None,
            may_be_added_again: false,
            is_listed_as_active: false,
            filed: None,
        }
    }

    pub fn with_overrides(self, overrides: Overrides, dimension: &dyn Dimension) -> Self {
        Self { own_distance: overrides.distance(dimension), overrides: overrides.shared(), ..self }
    }

    /// Whether it is from `add_record`, and not from the level.
    pub fn is_added(&self) -> bool {
        self.name.starts_with(ADDED_PREFIX)
    }

    /// Whether it was added, and its scene is one of `addable_scenes`.
    pub fn is_dropped_item(&self) -> bool {
        self.is_added() && self.file.is_addable.get()
    }

    /// Its own `stream_distance`, or its scene's.
    pub fn distance(&self) -> Option<f32> {
        self.own_distance.or(self.file.distance.get())
    }

    /// With its root at `frame`, and its moving bodies within `bodies`.
    pub fn bounds_at(&self, frame: Affine3A, bodies: Option<Bounds>) -> Bounds {
        let origin = Vec3::from(frame.translation);
        let of_root = match self.file.measures.get() {
            Some(measures) => measures.bounds.transformed(frame),
            None => Bounds::between(origin, origin).grown(UNMEASURED_RADIUS),
        };
        bodies.map_or(of_root, |bodies| of_root.with(bodies))
    }
}

/// Where it was left, in the streamer's space as it is now.
pub(super) fn bounds_of(thing: &Thing<Record>) -> Bounds {
    let drift = thing.own.group.drift.get();
    let corners = thing.kept.as_ref().and_then(|kept| kept.extra.as_ref()?.reach);
    let frame = drift * thing.place().unwrap_or(thing.own.authored);
    thing.own.bounds_at(frame, corners.map(|[min, max]| Bounds::between(min.into(), max.into()).transformed(drift)))
}

#[derive(Default)]
pub(super) struct Index {
    pub by_name: FxHashMap<Rc<str>, ThingId>,
    /// Those that are not gone.
    pub grid: BoundsGrid<ThingId>,
    /// Holds all that the grid has ever held.
    pub extent: Option<Bounds>,
    /// Those in the grid that have a distance of their own. The bits of a positive float sort as its value does.
    pub by_distance: BTreeSet<(u32, ThingId)>,
    /// Those that are gone, and the corpses.
    pub killed_count: usize,
    /// In co-op: the names of those that have been edited since this was last emptied.
    pub edited: StateCell<Option<BTreeSet<Rc<str>>>>,
}

impl Index {
    fn take_out(&mut self, id: ThingId, filed: Filed) {
        if let Some(bounds) = filed.bounds {
            self.grid.remove(id, bounds);
        }
        if let Some(distance) = filed.distance {
            self.by_distance.remove(&(distance.to_bits(), id));
        }
        self.killed_count -= usize::from(filed.is_killed);
    }

    fn put_in(&mut self, id: ThingId, filed: Filed) {
        if let Some(bounds) = filed.bounds {
            self.grid.insert(id, bounds);
            self.extent = Some(self.extent.map_or(bounds, |extent| extent.with(bounds)));
        }
        if let Some(distance) = filed.distance {
            self.by_distance.insert((distance.to_bits(), id));
        }
        self.killed_count += usize::from(filed.is_killed);
    }
}

impl Filing for Index {
    type Own = Record;
    const IS_PLACED: bool = true;

    fn refile(&mut self, id: ThingId, thing: &mut Thing<Record>, is_removed: bool) {
        let is_gone = thing.status == Status::Gone;
        // A new record that is as its level has it is no news.
        let is_news = thing.own.filed.is_some() || thing.may_differ();
        if let (true, Some(edited)) = (is_news, &mut *self.edited.borrow_mut()) {
            edited.insert(thing.own.name.clone());
        }
        let now = (!is_removed).then(|| Filed {
            bounds: (!is_gone).then(|| bounds_of(thing)),
            distance: if is_gone { None } else { thing.own.distance() },
            is_killed: is_gone || thing.is_corpse(),
        });
        let before = std::mem::replace(&mut thing.own.filed, now);
        if before == now {
            return;
        }
        match before {
            Some(before) => self.take_out(id, before),
            None => _ = self.by_name.insert(thing.own.name.clone(), id),
        }
        match now {
            Some(now) => self.put_in(id, now),
            None => _ = self.by_name.remove(&thing.own.name),
        }
    }

    fn slot(_own: &Record) -> Option<usize> {
        None
    }

    fn authored_place(own: &Record) -> Option<Affine3A> {
        Some(own.authored)
    }

    fn anchor(own: &Record) -> Option<&Rc<Anchor>> {
        Some(&own.group.anchor)
    }
}

impl Records {
    pub(super) fn named(&self, name: &str) -> Option<ThingId> {
        self.filing().by_name.get(name).copied()
    }

    /// Files again those whose bounds have changed, as when their scene has been measured.
    pub(super) fn refile_where(&self, has_changed: impl Fn(&Record) -> bool) {
        let ids: Vec<_> = self.things().iter().filter(|(_, thing)| has_changed(&thing.own)).map(|(id, _)| id).collect();
        for id in ids {
            self.edit(id, |_| {});
        }
    }

    /// A name that is made from the place, so that it is the same in every run. It is either new, or that of a record
    /// which the script is adding again after a load.
    pub(super) fn name_for_added(&self, file: &Rc<SceneFile>, frame: Affine3A) -> Option<String> {
        let centimetres = (frame.translation * 100.0).round().to_array().map(|it| it as i64);
        let mut hasher = FxHasher::default();
        centimetres.hash(&mut hasher);
        let hash = hasher.finish();
        let things = self.things();
        let can_be_used = |name: &String| {
            let known = self.named(name).map(|id| &things[id].own);
            known.is_none_or(|it| it.may_be_added_again && !it.is_dropped_item() && Rc::ptr_eq(&it.file, file))
        };
        // After a few on one spot it counts on from the number of records, or a heap of n coins would take n² tries.
        let offsets = (0..8).chain(things.len()..);
        offsets.map(|offset| format!("{ADDED_PREFIX}{:x}", hash.wrapping_add(offset as u64))).find(can_be_used)
    }
}
