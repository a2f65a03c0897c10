//! Reuse: parking an instance in the tree, restoring it, and waking it as if it were new.
//!
//! An instance goes round through `park`, a `free_list`, `restore` and `wake`. Under `RESET_NONE`, `suspension` stands
//! in for the reset. `upkeep` and `analysing` do the slow steps under the budget, and `trimming` picks the instances
//! that are too many. `added`, `bound_calls`, `outsiders`, `siblings` and `tweened` each mend one thing that would tell
//! a reused instance from a new one. `set_aside` keeps a large pool from slowing the engine.

mod added;
mod analysing;
mod bound_calls;
mod free_list;
mod outsiders;
mod park;
mod restore;
mod set_aside;
mod siblings;
mod suspension;
mod trimming;
mod tweened;
mod upkeep;
mod wake;

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::{Rc, Weak};

use crate::engine::StateCell;
use analysing::Analysing;
use bound_calls::BoundCalls;
use outsiders::Outsiders;
use tweened::Tweened;
use upkeep::Upkeep;

pub use free_list::FreeList;
pub(super) use outsiders::Laps;
pub(super) use set_aside::SetAside;
pub(super) use suspension::Suspension;

#[derive(Default)]
pub(super) struct Reuse {
    /// By the ids of the node that holds the instances, and of their PackedScene.
    free_lists: StateCell<BTreeMap<(i64, i64), Rc<FreeList>>>,
    /// The free lists that may be over their limit.
    with_surplus: StateCell<VecDeque<Weak<FreeList>>>,
    upkeep: Upkeep,
    analysing: Analysing,
    outsiders: Outsiders,
    tweened: Tweened,
    bound_calls: BoundCalls,
    hits: Cell<u64>,
}
