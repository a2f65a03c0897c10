//! The engine's side of the core's table of lives. An instance and a member of a crowd are each one row of it.
//!
//! Every life comes in through `Lives::begin` (in `birth.rs`) and ends through `Lives::record_end` (in `ending.rs`).
//! Everything else holds a `LifeId`, and asks the table again after any call that can run user code.

mod birth;
mod classes;
mod corpses;
mod despawning;
mod ending;
mod life;
mod members;
mod memory;
mod node_in_life;
mod notices;
mod options;
mod parent;
mod parking;
mod queries;
mod request;
mod timers;

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::OwnerIndex;
use spawn_budget_core::lives::LifeId;
use spawn_budget_core::population::{Host, Population};

use crate::classes::{Receiver, Running};
use crate::engine::StateCell;
use crate::scenes::Pool;
use crate::scheduler::Scheduler;

pub use birth::Admission;
pub use classes::{SpawnBudgetGroup, apply_group_changes, death_listener};
pub use life::{LifeData, LifeObserver, SourceData};
pub use members::{MemberHost, MemberHostNode, Origin};
pub use memory::{CorpseRing, Follower, Keeper, LifeSnapshot, Returning, SlotMemory};
pub use node_in_life::NodeInLife;
pub use options::{Kept, Progress, RequestHandle, SharedProgress, SpawnOptions};
pub use parent::SpawnParent;
pub use request::{Placing, PointAnchor, RequestData, Telegraph};

pub struct InGodot;

impl Host for InGodot {
    type Source = SourceData;
    type Request = RequestData;
    type Life = LifeData;
}

pub type SharedPopulation = Rc<StateCell<Population<InGodot>>>;

pub struct Lives {
    pub population: SharedPopulation,
    pub pool: Rc<Pool>,
    pub scheduler: Rc<Scheduler>,
    pub receiver: Receiver,
    /// The autoload, which emits the signals that concern every life.
    pub server: InstanceId,
    /// Off, the budget neither spawns nor despawns.
    pub is_enabled: Cell<bool>,
    pub freed_by_game: Cell<u64>,
    /// For the nodes that scripts pass in. An instance is here from its spawn until it is parked.
    by_root: StateCell<FxHashMap<InstanceId, LifeId>>,
    by_parent: StateCell<OwnerIndex<InstanceId, LifeId>>,
    colliders: Cell<usize>,
    parking: parking::Parking,
    corpses: corpses::Corpses,
    timers: timers::ReleaseTimers,
    /// How many calls of `send_notices` are on the stack.
    notice_depth: Cell<u32>,
    /// The container that an instance is leaving at this moment.
    busy_holder: Cell<Option<InstanceId>>,
    groups: classes::KnownGroups,
}

impl Running for Lives {}

impl Lives {
    pub fn new(server: InstanceId, pool: Rc<Pool>) -> Self {
        Self {
            population: Rc::default(),
            scheduler: pool.scheduler.clone(),
            pool,
            receiver: Receiver::default(),
            server,
            is_enabled: Cell::default(),
            freed_by_game: Cell::default(),
            by_root: StateCell::default(),
            by_parent: StateCell::default(),
            colliders: Cell::default(),
            parking: Default::default(),
            corpses: Default::default(),
            timers: Default::default(),
            notice_depth: Cell::default(),
            busy_holder: Cell::default(),
            groups: Default::default(),
        }
    }
}
