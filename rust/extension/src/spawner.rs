//! The parts that every feature stands on, in one place to hand around.

use std::ops::Deref;
use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::lives::Reason;

use crate::classes::Running;
use crate::lives::{Lives, SharedPopulation};
use crate::scenes::Pool;
use crate::scheduler::Scheduler;
use crate::sources::Sources;
use crate::space::{Dimension, ViewerReader};
use crate::spawning::{Parents, Prewarming, Requests, Settling, Spawning};

/// Each field may use those after it.
pub struct Spawner {
    pub sources: Rc<Sources>,
    pub settling: Rc<Settling>,
    pub prewarming: Rc<Prewarming>,
    pub spawning: Rc<Spawning>,
    pub parents: Rc<Parents>,
    pub requests: Rc<Requests>,
    pub lives: Rc<Lives>,
    pub viewers: Rc<ViewerReader>,
    pub population: SharedPopulation,
    pub pool: Rc<Pool>,
    pub scheduler: Rc<Scheduler>,
}

impl Running for Spawner {}

impl Spawner {
    pub fn new(server: InstanceId) -> Self {
        let pool = Pool::of_server(server).start();
        let viewers = Rc::<ViewerReader>::default();
        let lives = Lives::new(server, pool.clone()).start();
        let requests = Requests::new(lives.clone()).start();
        let parents = Parents::new(lives.clone(), requests.clone()).start();
        let spawning = Rc::new(Spawning::new(lives.clone(), requests.clone(), parents.clone()));
        let prewarming = Rc::new(Prewarming::new(pool.clone(), parents.clone()));
        let settling = Rc::new(Settling::new(lives.clone()));
        let sources = Sources::new(&requests, &parents, &spawning, &prewarming, &settling, &viewers).start();
        let population = lives.population.clone();
        let scheduler = pool.scheduler.clone();
        Self { sources, settling, prewarming, spawning, parents, requests, lives, viewers, population, pool, scheduler }
    }

    /// Cancels every request and ends every life. What is parked or stocked is freed under the budget.
    pub fn clear_all(&self) {
        let instances = self.lives.instance_lives();
        for &life in &instances {
            self.lives.mark_unwanted(life);
        }
        self.population.borrow_mut().cancel_where(|_| true);
        self.prewarming.cancel();
        self.pool.discard_parked(None);
        self.lives.end_all(&instances, Reason::Cleared);
        let members: Vec<_> =
            self.population.borrow().lives().filter(|(_, life)| life.is_member).map(|(id, _)| id).collect();
        self.lives.end_all(&members, Reason::Cleared);
        self.requests.announce_cancellations();
    }

    /// `None` leaves that ceiling alone.
    pub fn set_ceilings(&self, spawns: Option<usize>, despawns: Option<usize>, milliseconds: Option<f64>) {
        let limits = &mut self.population.borrow_mut().limits;
        limits.spawns.most = spawns.unwrap_or(limits.spawns.most);
        limits.despawns.most = despawns.unwrap_or(limits.despawns.most);
        if let Some(milliseconds) = milliseconds {
            self.scheduler.budget.borrow_mut().max_milliseconds = milliseconds;
        }
    }

    /// For a game that has moved its world.
    pub fn shift_origin(&self, offset: Vec3, dimension: &dyn Dimension) {
        self.population.borrow_mut().shift_origin(
            offset,
            |world| dimension.has_world(world),
            |data| data.pose = data.pose.map(|pose| pose.with_position(pose.position() + offset)),
        );
    }
}

/// One feature's state in the running game, with the spawner. This is what the feature's classes look up.
pub struct Feature<State> {
    pub state: Rc<State>,
    pub spawner: Rc<Spawner>,
}

impl<State: 'static> Running for Feature<State> {}

impl<State: Default + 'static> Feature<State> {
    pub fn start_on(spawner: &Rc<Spawner>) -> Rc<Self> {
        Self { state: Rc::default(), spawner: spawner.clone() }.start()
    }
}

impl<State> Deref for Feature<State> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}
