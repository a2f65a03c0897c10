//! Sources, requests and lives: the engine's side of the core's population.

mod announce;
mod arrivals;
mod corpses;
mod ending;
mod filling;
mod followed;
mod inspection;
mod keeping;
mod known;
mod members;
mod parents;
mod placing;
mod point_filter;
mod prewarming;
mod requests;
mod settling;
mod source;
mod spawning;
mod submitting;
mod telegraphs;
mod timers;
mod warming;
mod workers;

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;

use godot::prelude::*;
use parents::SpawnParent;
use rustc_hash::FxHashMap;
use spawn_budget_core::Timers;
use spawn_budget_core::spawner::{Host, LifeId, Population, Reason, Refusal, RequestId, Shortfall};

use crate::engine::{NodeRef, StateCell};
use crate::pool::{Carried, Pool};
use crate::scheduler::Scheduler;
use crate::space::{Dimension, RootKind, Spatial, ViewerReader};

pub use announce::LiveInstance;
pub use filling::{OrderOptions, ReadySource};
pub use followed::Followed;
pub use inspection::PoolRow;
pub use keeping::{Keeper, Recall, Sighting};
pub use known::Known;
pub use members::Herd;
pub use placing::{Floors, Placement, Placer};
pub use point_filter::PointFilter;
pub use prewarming::PrewarmRequest;
pub use requests::{Kept, Progress, RequestHandle, SharedProgress, SpawnOptions};
pub use source::{Alarm, Choice, SourceData, SourceNode, SourceOptions};
pub use telegraphs::Telegraph;

pub struct InGodot;

impl Host for InGodot {
    type Source = SourceData;
    type Request = requests::RequestData;
    type Life = LifeData;
}

pub enum LifeData {
    Instance {
        /// Beside the population's record, so that the ring scan follows one pointer fewer.
        body: Option<Spatial>,
        live: Rc<LiveInstance>,
    },
    Member(members::Member),
}

impl LifeData {
    pub fn position(&self) -> Option<glam::Vec3> {
        match self {
            Self::Instance { body, live } => {
                (*body)?.position().or_else(|| live.instance.position()).filter(|position| position.is_finite())
            }
            Self::Member(member) => member.herd.position(member.id),
        }
    }

    fn live(&self) -> Option<&Rc<LiveInstance>> {
        if let Self::Instance { live, .. } = self { Some(live) } else { None }
    }
}

/// A feature that orders spawns and follows what becomes of them. It runs no user code.
pub trait LifeObserver {
    /// What the instance is given before its `_ready` and again after it.
    fn carried(&self) -> Option<Rc<dyn Carried>> {
        None
    }

    fn keeper(&self) -> Option<Rc<dyn Keeper>> {
        None
    }

    /// Emits `spawned(node)` and `despawned(node, reason)`, after the source and before the server.
    fn node(&self) -> Option<InstanceId> {
        None
    }

    /// It belongs to the level, as if it had been placed by hand, so things may be put on it.
    fn is_scenery(&self) -> bool {
        false
    }

    fn accepted(&self, _request: RequestId) {}
    fn cancelled(&self);
    fn born(&self, life: LifeId);
    fn ended(&self, life: LifeId, reason: Reason);
}

/// What the spawner needs a Godot class for.
pub trait SpawnerCallbacks {
    /// Calls [`Spawner::notice_exit`].
    fn child_exiting(&self) -> Callable;
    /// Calls [`Spawner::close_parent`].
    fn parent_exiting(&self, parent: InstanceId) -> Callable;
    /// Calls [`Spawner::mark_dead`], whatever its arguments.
    fn death_listener(&self, life: LifeId) -> Callable;
    /// Calls [`Spawner::park_ended`] when `queue_free()` would act.
    fn park_at_end_of_frame(&self);
    fn new_container(&self, parent: InstanceId, kind: RootKind) -> Gd<Node>;
}

pub struct Spawner {
    pub pool: Rc<Pool>,
    pub scheduler: Rc<Scheduler>,
    pub population: StateCell<Population<InGodot>>,
    pub enabled: Cell<bool>,
    pub default_parent: Cell<NodeRef<Node>>,
    pub freed_by_game: Cell<u64>,
    pub overdue: Cell<u64>,
    /// What ranks a 2D request against a 3D one.
    pub pixels_per_metre: Cell<f32>,
    pub placer: placing::Placer,
    /// It emits the signals that concern every life.
    server: InstanceId,
    callbacks: Rc<dyn SpawnerCallbacks>,
    viewers: ViewerReader,
    /// By root, from the start of a life until the instance is parked.
    lives: StateCell<FxHashMap<InstanceId, Rc<LiveInstance>>>,
    live_colliders: Cell<usize>,
    /// The container that an instance is leaving. Probing a busy one would show an error in the editor's debugger.
    busy_holder: Cell<Option<InstanceId>>,
    /// Ended, and waiting for the end of the frame.
    ended: StateCell<Vec<Rc<LiveInstance>>>,
    parents: StateCell<FxHashMap<(InstanceId, RootKind), Rc<SpawnParent>>>,
    shortfalls: StateCell<Vec<Shortfall>>,
    timers: StateCell<Timers<InstanceId>>,
    /// The timers of nodes below an instance's root, each with that root and its life.
    timed_parts: StateCell<FxHashMap<InstanceId, (InstanceId, LifeId)>>,
    corpses: corpses::Corpses,
    prewarming: prewarming::Prewarming,
    warming: warming::Warming,
    arrivals: StateCell<VecDeque<arrivals::Arrival>>,
    settling: Cell<Option<settling::Settle>>,
    /// The frame in which each reason for refusal was last signalled.
    refusals_signalled: StateCell<Vec<(Refusal, u64)>>,
    /// How many immediate spawns, and how many announcements, are on the stack.
    spawn_depth: Cell<u32>,
    announce_depth: Cell<u32>,
}

impl Spawner {
    pub fn new(server: InstanceId, pool: Rc<Pool>, callbacks: Rc<dyn SpawnerCallbacks>) -> Self {
        Self {
            scheduler: pool.scheduler.clone(),
            pool,
            server,
            callbacks,
            population: StateCell::default(),
            enabled: Cell::default(),
            default_parent: Cell::default(),
            freed_by_game: Cell::default(),
            overdue: Cell::default(),
            pixels_per_metre: Cell::default(),
            placer: Default::default(),
            viewers: ViewerReader::default(),
            lives: StateCell::default(),
            live_colliders: Cell::default(),
            busy_holder: Cell::default(),
            ended: StateCell::default(),
            parents: StateCell::default(),
            shortfalls: StateCell::default(),
            timers: StateCell::default(),
            timed_parts: StateCell::default(),
            corpses: Default::default(),
            prewarming: Default::default(),
            warming: Default::default(),
            arrivals: StateCell::default(),
            settling: Cell::default(),
            refusals_signalled: StateCell::default(),
            spawn_depth: Cell::default(),
            announce_depth: Cell::default(),
        }
    }

    /// For a game that has moved its world.
    pub fn shift_origin(&self, offset: glam::Vec3, dimension: &dyn Dimension) {
        self.population.borrow_mut().shift_origin(
            offset,
            |world| dimension.has_world(world),
            |data| {
                data.pose = data.pose.map(|pose| pose.with_position(pose.position() + offset));
            },
        );
    }

    /// The instance is followed from now on as if the observer had ordered it. False if another follows it.
    pub fn observe(&self, live: &LiveInstance, observer: Rc<dyn LifeObserver>) -> bool {
        live.observer.set(observer).inspect(|()| self.population.borrow_mut().lift_ring(live.id.get())).is_ok()
    }

    pub fn read_viewers(&self) {
        self.viewers.read(&mut self.population.borrow_mut().viewers);
    }
}
