//! Crowds: the engine's side of the core's members. It reads targets and the level, draws, and promotes.
//!
//! The crowds of one world share a `world.rs`, which holds their simulation and keeps its copy of the level up to date
//! through `readers.rs`. Each crowd node (`classes/`) has a `CrowdState` (`state.rs`), which the other files give their
//! methods:
//!
//! - `stepping.rs` is the physics tick, `targets.rs` reads whom they chase, `damage.rs` has health and death, and
//!   `outcomes.rs` tells the game what a tick has brought.
//! - `choosing.rs` picks who gets an instance or a body, `stand_ins.rs` keeps track of those, and `promotion.rs` and
//!   `bodies.rs` keep each in step with its member.
//! - `hitboxes.rs` and `dimensions/rays.rs` let the game's weapons hit members.
//! - `hosting.rs` shows the crowd to sources, `as_targets.rs` to projectiles and `memory.rs` to a memory.
//!   `belongings.rs` has a member's data and remembered values.
//! - `sharing.rs` shows it on other peers.
//! - `look.rs` says what it needs of the renderer. `dimensions/` has all that differs between 2D and 3D.

mod as_targets;
mod belongings;
mod bodies;
mod choosing;
mod classes;
mod damage;
mod dimensions;
mod hitboxes;
mod hosting;
mod look;
mod memory;
mod outcomes;
mod promotion;
mod readers;
mod sharing;
mod stand_ins;
mod state;
mod stepping;
mod targets;
mod world;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use glam::Vec3;
use spawn_budget_core::WorldId;
use spawn_budget_core::crowds::Threads;

use crate::engine::{StateCell, Stopwatch};
use crate::space::{Bodiless, Dimension, Spatial};
use crate::spawner::Spawner;
use hitboxes::HitboxState;
use state::{CrowdState, Setup};
use world::{CrowdWorld, Purpose};

/// The crowds in the tree.
#[derive(Default)]
pub struct Crowds {
    pub last_frame_milliseconds: Cell<f64>,
    all: StateCell<Vec<Rc<CrowdState>>>,
    /// Each has at least one of them.
    worlds: StateCell<Vec<Rc<CrowdWorld>>>,
    hitboxes: StateCell<Vec<Rc<HitboxState>>>,
    ray_keys: dimensions::RayKeys,
    /// Started once a world has enough members to need them.
    threads: OnceCell<Threads>,
    no_threads: Threads,
    is_announcing: Cell<bool>,
    /// Of this frame so far.
    milliseconds: Cell<f64>,
}

impl Crowds {
    pub fn member_count(&self) -> usize {
        self.worlds.borrow().iter().map(|world| world.simulation.borrow().count()).sum()
    }

    pub fn promoted_count(&self) -> usize {
        self.all.borrow().iter().map(|it| it.promotions.live_count()).sum()
    }

    fn add(&self, state: &Rc<CrowdState>, node: Spatial, world: WorldId) {
        state.is_present.set(true);
        self.all.borrow_mut().push(state.clone());
        self.move_into(state, node, world);
    }

    /// Runs user code.
    fn remove(&self, spawner: &Spawner, state: &Rc<CrowdState>) {
        state.is_present.set(false);
        self.all.borrow_mut().retain(|other| !Rc::ptr_eq(other, state));
        state.move_into(Rc::default());
        self.drop_empty_worlds();
        state.unload(spawner);
    }

    fn move_into(&self, state: &Rc<CrowdState>, node: Spatial, id: WorldId) {
        let purpose = state.purpose();
        let has_room = |world: &&Rc<CrowdWorld>| {
            world.id == Some(id) && world.purpose == purpose && world.simulation.borrow().has_room_for_a_kind()
        };
        let known = self.worlds.borrow().iter().find(has_room).cloned();
        let world = known.clone().unwrap_or_else(|| Rc::new(CrowdWorld::new(id, node, purpose)));
        if known.is_none() {
            self.worlds.borrow_mut().push(world.clone());
        }
        state.move_into(world);
        self.drop_empty_worlds();
    }

    fn drop_empty_worlds(&self) {
        let (kept, empty): (Vec<_>, Vec<_>) = self.worlds.take().into_iter().partition(|world| world.has_crowds());
        self.worlds.replace(kept);
        // With no borrow open, because their readers hold resources.
        drop(empty);
    }

    /// The members that projectiles can hit in that world.
    pub fn as_targets(&self, id: WorldId) -> Vec<Rc<dyn Bodiless>> {
        let mut found = Vec::new();
        for world in
            self.worlds.borrow().iter().filter(|world| world.id == Some(id) && world.purpose != Purpose::Pickups)
        {
            let mut simulation = world.simulation.borrow_mut();
            if simulation.count() > 0 {
                simulation.prepare_for_queries();
                found.push(world.clone() as Rc<dyn Bodiless>);
            }
        }
        found
    }

    pub fn shift_origin(&self, offset: Vec3, dimension: &dyn Dimension) {
        for world in self.worlds() {
            if world.id.is_some_and(|id| dimension.has_world(id)) {
                world.shift_origin(offset);
            }
        }
    }

    /// Call it before the budget is spent, which spawns the instances that this asks for.
    pub fn promote(&self, spawner: &Spawner) {
        self.timed(|| {
            for (state, setup) in self.with_setups(CrowdState::may_have_stand_ins) {
                // One whose instance was killed since the physics tick counts in this frame, as a plain instance does.
                state.settle_deaths(Some(spawner));
                state.choose_stand_ins(spawner, &setup);
            }
        });
    }

    /// Call it after the budget is spent, so that a member is drawn until the very frame in which its instance is.
    pub fn draw(&self, spawner: &Spawner) {
        self.timed(|| {
            let all = self.all.borrow().clone();
            for state in all.iter().filter(|state| state.is_present.get()) {
                state.announce_promotions(&spawner.lives);
            }
            for state in all.iter().filter(|state| state.has_work()) {
                state.prepare_drawing();
            }
            for world in self.worlds() {
                world.draw(spawner, self.threads_for(&world));
            }
        });
        self.last_frame_milliseconds.set(self.milliseconds.take());
    }

    /// A copy, because a signal's handler may add and remove crowds.
    fn worlds(&self) -> Vec<Rc<CrowdWorld>> {
        self.worlds.borrow().clone()
    }

    /// Goes over a copy of the list, and reads each setup only at its turn, because a signal's handler may add, edit
    /// and remove crowds.
    fn with_setups(&self, wanted: impl Fn(&CrowdState) -> bool) -> impl Iterator<Item = (Rc<CrowdState>, Setup)> {
        let all: Vec<_> = self.all.borrow().iter().filter(|state| wanted(state)).cloned().collect();
        all.into_iter().filter_map(|state| state.setup().map(|setup| (state, setup)))
    }

    fn threads_for(&self, world: &CrowdWorld) -> &Threads {
        let is_large = Threads::are_worthwhile_for(world.simulation.borrow().count());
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
