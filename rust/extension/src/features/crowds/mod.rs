//! Crowds: the engine's side of the core's members. It reads targets and the navmesh, draws, and promotes.
//!
//! Each crowd node (`classes/`) has a `CrowdState` (`state.rs`), which the other files give their methods:
//!
//! - `stepping.rs` is the physics tick, and `damage.rs` has health, death and removal.
//! - `choosing.rs` picks who is promoted to an instance, and `promotion.rs` follows that instance.
//! - `hosting.rs` shows the crowd to sources and projectiles, and `memory.rs` to a memory.
//! - `look.rs` and `navigation.rs` say what it needs of the engine, and `dimensions/` does that in 2D and 3D.

mod choosing;
mod classes;
mod damage;
mod dimensions;
mod hosting;
mod look;
mod memory;
mod navigation;
mod promotion;
mod state;
mod stepping;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use glam::Vec3;
use rustc_hash::FxHashMap;
use spawn_budget_core::WorldId;
use spawn_budget_core::crowds::Threads;

use crate::engine::{StateCell, Stopwatch};
use crate::space::{Bodiless, Dimension};
use crate::spawner::Spawner;
use navigation::NavmeshReader;
use state::{CrowdState, Setup};

/// The crowds in the tree.
#[derive(Default)]
pub struct Crowds {
    pub last_frame_milliseconds: Cell<f64>,
    all: StateCell<Vec<Rc<CrowdState>>>,
    navmeshes: StateCell<FxHashMap<WorldId, Box<dyn NavmeshReader>>>,
    /// Started once a crowd is large enough to need them.
    threads: OnceCell<Threads>,
    no_threads: Threads,
    /// Of this frame so far.
    milliseconds: Cell<f64>,
}

impl Crowds {
    pub fn member_count(&self) -> usize {
        self.all.borrow().iter().map(|it| it.members.borrow().count()).sum()
    }

    pub fn promoted_count(&self) -> usize {
        self.all.borrow().iter().map(|it| it.promoted_count()).sum()
    }

    pub fn add(&self, state: &Rc<CrowdState>) {
        state.is_present.set(true);
        self.all.borrow_mut().push(state.clone());
    }

    /// Runs user code.
    pub fn remove(&self, spawner: &Spawner, state: &Rc<CrowdState>) {
        state.is_present.set(false);
        self.all.borrow_mut().retain(|other| !Rc::ptr_eq(other, state));
        state.unload(spawner);
    }

    /// The crowds that projectiles with this collision mask can hit.
    pub fn on_layers(&self, world: WorldId, mask: u32) -> Vec<Rc<dyn Bodiless>> {
        let mut found = Vec::new();
        for (state, setup) in self.with_setups(|state| state.members.borrow().count() > 0) {
            if setup.world == world && setup.collision_layer & mask != 0 {
                state.members.borrow_mut().prepare_for_queries();
                found.push(state as Rc<dyn Bodiless>);
            }
        }
        found
    }

    pub fn shift_origin(&self, offset: Vec3, dimension: &dyn Dimension) {
        self.navmeshes.borrow_mut().retain(|world, _| !dimension.has_world(*world));
        for (state, setup) in self.with_setups(|_| true) {
            if dimension.has_world(setup.world) {
                state.members.borrow_mut().shift_origin(offset);
                for target in state.targets.borrow_mut().iter_mut() {
                    *target += offset;
                }
            }
        }
    }

    /// Call it before the budget is spent, which spawns the instances that this asks for.
    pub fn promote(&self, spawner: &Spawner) {
        self.timed(|| {
            for (state, setup) in self.with_setups(CrowdState::has_work) {
                state.promote(spawner, &setup);
            }
        });
    }

    /// Call it after the budget is spent, so that a member is drawn until the very frame in which its instance is.
    pub fn draw(&self, spawner: &Spawner) {
        self.timed(|| {
            for (state, _) in self.with_setups(CrowdState::has_work) {
                state.announce_promotions(&spawner.lives);
            }
            for (state, setup) in self.with_setups(CrowdState::has_work) {
                state.draw(spawner, &setup, self.threads_for(&state));
            }
        });
        self.last_frame_milliseconds.set(self.milliseconds.take());
    }

    /// Goes over a copy of the list, and reads each setup only at its turn, because a signal's handler may add, edit
    /// and remove crowds.
    fn with_setups(&self, wanted: impl Fn(&CrowdState) -> bool) -> impl Iterator<Item = (Rc<CrowdState>, Setup)> {
        let all: Vec<_> = self.all.borrow().iter().filter(|state| wanted(state)).cloned().collect();
        all.into_iter().filter_map(|state| state.setup().map(|setup| (state, setup)))
    }

    fn threads_for(&self, state: &CrowdState) -> &Threads {
        let is_large = Threads::are_worthwhile_for(state.members.borrow().count());
        if is_large { self.threads.get_or_init(Threads::for_this_machine) } else { &self.no_threads }
    }

    /// Does nothing while there is no crowd.
    fn timed(&self, work: impl FnOnce()) {
        if !self.all.borrow().is_empty() {
            let stopwatch = Stopwatch::start();
            work();
            self.milliseconds.update(|so_far| so_far + stopwatch.milliseconds());
        }
    }
}
