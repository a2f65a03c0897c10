//! Reuse: parking an instance in the tree, restoring it, and waking it as if it were new.
//!
//! An instance goes round through `park`, a `free_list`, `restore` and `wake`. Under `RESET_NONE`, `suspension` stands
//! in for the reset. `upkeep` and `analysing` do the slow steps under the budget, and `trimming` picks the instances
//! that are too many. `added`, `exceptions` and `siblings` each mend one thing that would tell a reused instance from
//! a new one.

mod added;
mod analysing;
mod exceptions;
mod free_list;
mod park;
mod restore;
mod siblings;
mod suspension;
mod trimming;
mod upkeep;
mod wake;

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::StateCell;
use analysing::Analysing;
use exceptions::Exceptions;
use upkeep::Upkeep;

pub use free_list::FreeList;
pub(super) use suspension::Suspension;

#[derive(Default)]
pub(super) struct Reuse {
    /// By the node that holds the instances, and their PackedScene.
    free_lists: StateCell<FxHashMap<(InstanceId, InstanceId), Rc<FreeList>>>,
    /// The free lists that may be over their limit.
    with_surplus: StateCell<VecDeque<Weak<FreeList>>>,
    upkeep: Upkeep,
    analysing: Analysing,
    exceptions: Exceptions,
    hits: Cell<u64>,
}
