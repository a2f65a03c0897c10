//! The population of sources, waiting requests and lives, and the limits on it.
//!
//! Its rules are in `sources`, `requests` and `lives`.
//! Each operation leaves the population whole, so the host may run user code between any two.

use glam::Vec3;
use rustc_hash::FxHashMap;
use slotmap::{DenseSlotMap, SlotMap};

use crate::lives::{DespawnQueue, Group, Life, LifeId};
use crate::requests::{Destination, Queues, Request, RequestId};
use crate::sources::Sources;
use crate::spatial::ViewerPositions;
use crate::{GroupId, Place, Quota, Timers, Viewers, WorldId};

/// No count that a game can set goes past this, and not even essential requests do.
pub const MOST_INSTANCES: usize = 1_000_000;

/// What the host keeps with each record. The population never looks inside.
pub trait Host {
    type Source;
    type Request;
    type Life;
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub spawns: Quota,
    pub despawns: Quota,
    pub max_population: usize,
    pub max_queue_length: usize,
    /// 0 checks every instance in every frame.
    pub max_live_scans_per_frame: usize,
    pub rescore_interval: f64,
    pub visible_weight_multiplier: f32,
    pub ring_scale: f64,
    /// In metres, for 3D and then for 2D: a [`crate::Unit`] is the index.
    pub default_despawn: [f32; 2],
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            spawns: Quota::of(4),
            despawns: Quota::of(8),
            max_population: 2000,
            max_queue_length: 8192,
            max_live_scans_per_frame: 1024,
            rescore_interval: 0.25,
            visible_weight_multiplier: 2.0,
            ring_scale: 1.0,
            default_despawn: [120.0, 125.0],
        }
    }
}

/// Since the start. At every moment `accepted == spawned + cancelled + waiting`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub accepted: u64,
    pub spawned: u64,
    pub cancelled: u64,
    pub refused: u64,
}

pub struct Population<H: Host> {
    pub limits: Limits,
    pub viewers: Viewers,
    /// Game time in seconds.
    pub(crate) now: f64,
    pub(crate) totals: Totals,
    pub(crate) sources: Sources<H::Source>,
    pub(crate) requests: SlotMap<RequestId, Request<H::Request>>,
    pub(crate) unplaced: Queues,
    pub(crate) placed: Queues,
    pub(crate) groups: FxHashMap<GroupId, Group>,
    pub(crate) deadlines: Timers<RequestId>,
    /// Requests that have their point, and stay out of the queue for a while.
    pub(crate) held: Timers<RequestId>,
    pub(crate) is_settling: bool,
    pub(crate) rescored_at: f64,
    pub(crate) rescored_for: ViewerPositions,
    pub(crate) cancelled: Vec<H::Request>,
    pub(crate) lives: DenseSlotMap<LifeId, Life<H::Life>>,
    /// The lives that still count, which leaves out corpses and those that have ended.
    pub(crate) counted_lives: usize,
    pub(crate) live_members: usize,
    pub(crate) waiting_members: usize,
    pub(crate) despawns: DespawnQueue,
    pub(crate) scan_cursor: usize,
    /// The last `max_population` that was enforced or met. `enforce_ceiling` makes room only under a lower one, so
    /// essential instances that go past the ceiling push out no others.
    pub(crate) admitted_under: usize,
}

impl<H: Host> Default for Population<H> {
    fn default() -> Self {
        Self {
            limits: Limits::default(),
            viewers: Viewers::default(),
            now: 0.0,
            totals: Totals::default(),
            sources: Sources::default(),
            requests: SlotMap::default(),
            unplaced: Queues::default(),
            placed: Queues::default(),
            groups: FxHashMap::default(),
            deadlines: Timers::default(),
            held: Timers::default(),
            is_settling: false,
            rescored_at: 0.0,
            rescored_for: ViewerPositions::default(),
            cancelled: Vec::new(),
            lives: DenseSlotMap::default(),
            counted_lives: 0,
            live_members: 0,
            waiting_members: 0,
            despawns: DespawnQueue::default(),
            scan_cursor: 0,
            admitted_under: 0,
        }
    }
}

impl<H: Host> Population<H> {
    pub fn advance(&mut self, seconds: f64) {
        if seconds.is_finite() && seconds > 0.0 {
            self.now += seconds;
        }
        for id in self.held.take_due(self.now) {
            self.direct(id, self.requests[id].order.destination);
        }
    }

    pub fn close_frame(&mut self) {
        self.limits.spawns.close_frame();
        self.limits.despawns.close_frame();
    }

    /// The counts of a frame grow in proportion to its time.
    pub fn grow_counts(&mut self, growth: f64) {
        self.limits.spawns.growth = growth;
        self.limits.despawns.growth = growth;
    }

    /// While it settles, the counts are lifted, and sources ask for all that they lack, even in a pause.
    pub fn set_settling(&mut self, is_settling: bool) {
        self.is_settling = is_settling;
        self.limits.spawns.is_lifted = is_settling;
        self.limits.despawns.is_lifted = is_settling;
        for id in self.source_ids().collect::<Vec<_>>() {
            self.set_source_rules(id, self.sources.records[id].rules);
        }
    }

    /// Moves every point that is held for those worlds. Sources and viewers are nodes, and are read again.
    pub fn shift_origin(&mut self, offset: Vec3, is_moved: impl Fn(WorldId) -> bool, shift: impl Fn(&mut H::Request)) {
        for request in self.requests.values_mut() {
            let (Destination::At(place) | Destination::Around(place)) = &mut request.order.destination;
            if is_moved(place.world) {
                place.position += offset;
                shift(&mut request.data);
            }
        }
        let move_place = |place: &mut Place| {
            if is_moved(place.world) {
                place.position += offset;
            }
        };
        for life in self.lives.values_mut() {
            move_place(&mut life.place);
        }
        self.placed.edit_places(move_place);
        self.unplaced.edit_places(move_place);
    }

    pub fn now(&self) -> f64 {
        self.now
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// Without the members of crowds.
    pub fn live_count(&self) -> usize {
        self.counted_lives - self.live_members
    }

    /// What counts against `max_population`: live instances and waiting requests, without the members of crowds.
    pub(crate) fn under_the_ceiling(&self) -> usize {
        self.live_count() + self.waiting() - self.waiting_members
    }

    pub fn waiting(&self) -> usize {
        self.requests.len()
    }
}
