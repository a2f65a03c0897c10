//! Sources, requests and lives: the engine's side of the core's population.

mod announce;
mod container;
mod ending;
mod entry;
mod filling;
mod ground;
mod inspection;
mod navmesh;
mod parents;
mod placing;
mod prewarming;
mod request;
mod service;
mod source;
mod spawning;
mod submitting;
mod timers;
mod warnings;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::Random;
use spawn_budget_core::spawner::{Host, LifeId, Reason, Refusal, Shortfall};

use crate::engine::NodeRef;
use crate::pool::{Scene, SpawnProperties};
pub use announce::LiveInstance;
pub use entry::{Choice, SpawnBudgetEntry, usable_entries};
pub use filling::{OrderOptions, ReadySource, is_authority};
pub use inspection::PoolRow;
use parents::SpawnParent;
pub use prewarming::PrewarmRequest;
pub use request::SpawnBudgetRequest;
pub use source::SpawnSource;
pub use warnings::Warnings;

pub type Population = spawn_budget_core::spawner::Population<InGodot>;

pub struct InGodot;

impl Host for InGodot {
    type Source = SourceData;
    type Request = RequestData;
    type Life = LifeData;
}

pub struct SourceData {
    node: Gd<SpawnSource>,
    random: Random,
}

/// What a waiting request is for.
pub struct RequestData {
    scene: Rc<Scene>,
    spawn_parent: Rc<SpawnParent>,
    /// For a source's request, only once it has been placed.
    transform: Transform3D,
    origin: Origin,
    observer: Option<Rc<dyn LifeObserver>>,
}

enum Origin {
    Direct {
        handle: Option<Gd<SpawnBudgetRequest>>,
        properties: SpawnProperties,
    },
    /// Each request draws from its own generator, so its point does not depend on when the others are placed.
    Source {
        entry: Gd<SpawnBudgetEntry>,
        random: Random,
        attempts: usize,
    },
}

pub struct LifeData {
    /// Beside the population's record, so that the ring scan follows one pointer fewer.
    root: Gd<Node3D>,
    live: Rc<LiveInstance>,
}

/// Someone who orders spawns from a source and follows what becomes of them. It runs no user code.
pub trait LifeObserver {
    /// Emits `spawned(node)` and `despawned(node, reason)`, after the source and before the server.
    fn node(&self) -> Option<InstanceId>;
    fn accepted(&self);
    fn cancelled(&self);
    fn born(&self, life: LifeId);
    fn ended(&self, life: LifeId, reason: Reason);
}

#[derive(Default)]
pub struct Spawning {
    pub enabled: Cell<bool>,
    pub default_parent: Cell<NodeRef<Node>>,
    pub freed_by_game: Cell<u64>,
    pub placer: placing::Placer,
    /// By root, from the start of a life until the instance is parked.
    lives: RefCell<FxHashMap<InstanceId, Rc<LiveInstance>>>,
    /// Ended, and waiting for the end of the frame.
    ended: RefCell<Vec<Rc<LiveInstance>>>,
    /// By parent.
    parents: RefCell<FxHashMap<InstanceId, Rc<SpawnParent>>>,
    shortfalls: RefCell<Vec<Shortfall>>,
    timers: timers::Timers,
    prewarming: prewarming::Prewarming,
    /// The frame in which each reason for refusal was last signalled.
    refusals_signalled: RefCell<Vec<(Refusal, u64)>>,
    /// How many immediate spawns, and how many announcements, are on the stack.
    spawn_depth: Cell<u32>,
    announce_depth: Cell<u32>,
}
