//! Owns the parts of one running game, and is the order of a frame.

use glam::Vec3;
use std::cell::Cell;
use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;

use crate::crowds::Crowds;
use crate::director::Directors;
use crate::engine::{is_paused, scoped};
use crate::jobs::Jobs;
use crate::memory::Memories;
use crate::pool::Pool;
use crate::projectiles::Projectiles;
use crate::scheduler::Scheduler;
use crate::space::Dimension;
use crate::spawner::{Spawner, SpawnerCallbacks};
use crate::streaming::Streamers;
use crate::ticks::{Pass, Surroundings, TickCallbacks, Ticks};

/// How many frames pass between two looks for what is idle or gone.
const TIDY_INTERVAL: u64 = 30;

pub struct Runtime {
    pub server: InstanceId,
    pub memories: Memories,
    pub streamers: Rc<Streamers>,
    pub crowds: Crowds,
    pub directors: Directors,
    pub jobs: Jobs,
    pub ticks: Ticks,
    pub projectiles: Projectiles,
    pub spawner: Spawner,
    pub pool: Rc<Pool>,
    pub scheduler: Rc<Scheduler>,
    callbacks: Rc<dyn TickCallbacks>,
    is_ticking: Cell<bool>,
}

impl Runtime {
    pub fn new(server: InstanceId, callbacks: Rc<impl SpawnerCallbacks + TickCallbacks + 'static>) -> Self {
        let pool = Rc::<Pool>::default();
        let scheduler = pool.scheduler.clone();
        let spawner = Spawner::new(server, pool.clone(), callbacks.clone());
        let streamers = Rc::<Streamers>::default();
        spawner.placer.floors.get_or_init(|| streamers.clone());
        let (memories, crowds, directors, jobs, ticks, projectiles, is_ticking) = Default::default();
        Self {
            server,
            memories,
            streamers,
            crowds,
            directors,
            jobs,
            ticks,
            projectiles,
            spawner,
            pool,
            scheduler,
            callbacks,
            is_ticking,
        }
    }

    /// `show` is for the tools, whose time counts towards the tick.
    pub fn tick(&self, delta: f64, show: impl FnOnce()) {
        let (Self { spawner, scheduler, pool, .. }, Some(_ticking)) = (self, self.begin_tick()) else { return };
        scheduler.note_step_is_over();
        scheduler.end_pass();
        scheduler.timed(|| spawner.read_viewers());
        self.ticks.run(self.surroundings(), Pass::Process, delta);
        self.projectiles.draw(spawner);
        self.crowds.promote(spawner);
        scheduler.timed(|| {
            if !is_paused() {
                spawner.advance(delta);
                self.directors.tick(spawner, delta);
            }
            let is_paused = spawner.is_held_by_a_pause();
            if !is_paused {
                self.streamers.tick(spawner);
                self.memories.tick(spawner, &self.streamers, if crate::engine::is_paused() { 0.0 } else { delta });
                spawner.fill_sources();
                spawner.scan_rings();
                spawner.move_markers();
            }
            spawner.reorder();
            scheduler.serve([
                &spawner.despawn_worker(is_paused),
                &spawner.burial_worker(is_paused),
                &spawner.spawn_worker(is_paused),
                &spawner.arrival_worker(is_paused),
                &self.streamers.measuring_worker(spawner),
                &self.jobs.worker(spawner),
                &pool.restoring_worker(),
                &pool.freeing_worker(),
                &spawner.prewarm_worker(),
                &self.jobs.availability_worker(self.server, scheduler),
                &pool.stock_worker(),
                &pool.walking_worker(),
            ]);
            spawner.report_prewarming();
            if Engine::singleton().get_process_frames().is_multiple_of(TIDY_INTERVAL) {
                spawner.tidy_parents();
                pool.tidy();
            }
        });
        self.crowds.draw(spawner);
        scheduler.timed(show);
        scheduler.close_frame();
        spawner.population.borrow_mut().close_frame();
        spawner.report_settling(|| self.streamers.left());
        scheduler.end_pass();
    }

    pub fn physics_tick(&self, delta: f64) {
        let Some(_ticking) = self.begin_tick() else { return };
        self.ticks.run(self.surroundings(), Pass::Physics, delta);
        self.scheduler.timed(|| {
            let is_paused = is_paused();
            (!is_paused).then(|| self.pool.physics_stepped());
            (!self.spawner.is_held_by_a_pause()).then(|| self.spawner.place_waiting());
            (!is_paused).then(|| self.directors.physics_tick(&self.spawner));
        });
        self.crowds.physics_tick(&self.spawner, delta as f32);
        self.projectiles.physics_tick(&self.spawner, delta, &|world, mask| self.crowds.on_layers(world, mask));
        self.scheduler.end_pass();
        self.scheduler.note_step_begins();
    }

    pub fn move_world(&self, offset: Vec3, dimension: &dyn Dimension) {
        self.spawner.shift_origin(offset, dimension);
        self.directors.all().iter().for_each(|director| director.forget_points());
        self.projectiles.shift_origin(offset, dimension);
        self.crowds.shift_origin(offset, dimension);
        self.ticks.finish_glides();
    }

    /// Keeps a script from starting one tick inside another.
    fn begin_tick(&self) -> Option<impl Drop> {
        (!self.is_ticking.get()).then(|| scoped(&self.is_ticking, true))
    }

    fn surroundings(&self) -> Surroundings<'_> {
        Surroundings { spawner: &self.spawner, server: self.server, callbacks: &*self.callbacks }
    }
}
