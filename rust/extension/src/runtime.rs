//! Owns the parts of one running game, and is the order of a frame.

use std::cell::Cell;
use std::rc::Rc;

use glam::Vec3;
use godot::classes::Engine;
use godot::prelude::*;

use crate::classes::Running;
use crate::engine::{is_paused, scoped};
use crate::features::crowds::Crowds;
use crate::features::director::Directors;
use crate::features::jobs::Jobs;
use crate::features::network::Network;
use crate::features::projectiles::Projectiles;
use crate::features::streaming::Streamers;
use crate::features::ticks::{Pass, Ticks};
use crate::persistence::Memories;
use crate::scenes::Pool;
use crate::scheduler::{Payer, Scheduler};
use crate::space::Dimension;
use crate::spawner::{Feature, Spawner};

/// How many frames pass between two looks for what is idle or gone.
const TIDY_INTERVAL: u64 = 30;

pub struct Runtime {
    pub server: InstanceId,
    pub network: Rc<Feature<Network>>,
    pub memories: Rc<Feature<Memories>>,
    pub streamers: Rc<Feature<Streamers>>,
    pub crowds: Rc<Feature<Crowds>>,
    pub directors: Rc<Feature<Directors>>,
    pub jobs: Rc<Feature<Jobs>>,
    pub ticks: Rc<Feature<Ticks>>,
    pub projectiles: Rc<Feature<Projectiles>>,
    pub spawner: Rc<Spawner>,
    pub pool: Rc<Pool>,
    pub scheduler: Rc<Scheduler>,
    is_ticking: Cell<bool>,
}

impl Runtime {
    pub fn new(server: InstanceId) -> Self {
        let spawner = Spawner::new(server).start();
        let streamers = Feature::<Streamers>::start_on(&spawner);
        spawner.sources.placer.floors.get_or_init(|| streamers.state.clone());
        Self {
            server,
            network: Feature::start_on(&spawner),
            memories: Feature::start_on(&spawner),
            streamers,
            crowds: Feature::start_on(&spawner),
            directors: Feature::start_on(&spawner),
            jobs: Feature::start_on(&spawner),
            ticks: Feature::start_on(&spawner),
            projectiles: Feature::start_on(&spawner),
            pool: spawner.pool.clone(),
            scheduler: spawner.scheduler.clone(),
            spawner,
            is_ticking: Cell::default(),
        }
    }

    /// `show` is for the tools, whose time counts towards the tick.
    pub fn tick(&self, delta: f64, show: impl FnOnce()) {
        let Some(_ticking) = self.begin_tick() else { return };
        let Self { spawner, scheduler, .. } = self;
        scheduler.note_step_is_over();
        scheduler.end_pass();
        scheduler.timed(|| spawner.sources.read_viewers());
        self.ticks.run(spawner, Pass::Process, delta);
        self.projectiles.draw(spawner);
        self.crowds.promote(spawner);
        scheduler.timed(|| {
            if !is_paused() {
                spawner.lives.advance_time(delta);
                self.directors.tick(spawner, delta);
            } else if spawner.settling.is_active() {
                self.directors.bring_back_in_a_pause(spawner);
            }
            let is_held = spawner.settling.is_held_by_a_pause();
            if !is_held {
                self.ask_for_what_is_near(delta);
            }
            spawner.requests.reorder();
            self.spend_budget(is_held);
            if Engine::singleton().get_process_frames().is_multiple_of(TIDY_INTERVAL) {
                spawner.parents.tidy();
                self.pool.tidy();
            }
        });
        self.crowds.draw(spawner);
        scheduler.timed(show);
        scheduler.close_frame();
        spawner.population.borrow_mut().close_frame();
        self.report_settling();
        scheduler.end_pass();
    }

    pub fn physics_tick(&self, delta: f64) {
        let Some(_ticking) = self.begin_tick() else { return };
        let Self { spawner, scheduler, .. } = self;
        self.ticks.run(spawner, Pass::Physics, delta);
        scheduler.timed(|| {
            let is_paused = is_paused();
            if !is_paused {
                self.pool.physics_stepped();
            }
            if !spawner.settling.is_held_by_a_pause() {
                spawner.sources.place_waiting();
            }
            if !is_paused {
                self.directors.physics_tick(spawner);
            }
        });
        self.network.receive(spawner, delta);
        self.crowds.physics_tick(spawner, delta as f32);
        self.projectiles.physics_tick(spawner, delta, &|world| self.crowds.as_targets(world));
        self.network.send(spawner);
        scheduler.end_pass();
        scheduler.note_step_begins();
    }

    pub fn move_world(&self, offset: Vec3, dimension: &dyn Dimension) {
        self.spawner.shift_origin(offset, dimension);
        for director in self.directors.all() {
            director.forget_points();
        }
        self.projectiles.shift_origin(offset, dimension);
        self.crowds.shift_origin(offset, dimension);
        self.memories.shift_origin(offset, dimension);
        self.ticks.finish_glides();
    }

    fn ask_for_what_is_near(&self, delta: f64) {
        let spawner = &self.spawner;
        self.streamers.tick(spawner);
        // This also runs while `settle` lifts a pause, in which no game time passes.
        self.memories.tick(spawner, if is_paused() { 0.0 } else { delta });
        spawner.sources.fill();
        spawner.lives.scan_rings();
        spawner.spawning.move_markers();
    }

    fn spend_budget(&self, is_paused: bool) {
        let Self { spawner, scheduler, pool, .. } = self;
        let Spawner { lives, spawning, prewarming, sources, .. } = &**spawner;
        lives.scan_corpses(is_paused);
        let queue_worker = spawning.worker(is_paused, |request| sources.point_still_holds(request));
        spawning.abandon_cancelled_arrivals();
        prewarming.begin_frame(|source| sources.prewarm_wishes(source));
        scheduler.charged(Payer::default(), || {
            pool.look_at_tweens();
            pool.look_at_outsiders();
        });
        let growth = scheduler.follow_the_frame();
        spawner.population.borrow_mut().grow_counts(growth);
        // In the order of their priority.
        scheduler.serve([
            &lives.despawn_worker(is_paused),
            &lives.corpse_worker(is_paused),
            &queue_worker,
            &spawning.arrival_worker(is_paused),
            &self.streamers.measuring_worker(spawner),
            &self.jobs.worker(spawner),
            &pool.restoring_worker(),
            &pool.freeing_worker(),
            &**prewarming,
            &self.jobs.availability_worker(self.server, scheduler),
            &pool.stock_worker(),
        ]);
        prewarming.end_frame();
        scheduler.clock.note_budget_is_spent(&lives.receiver);
    }

    fn report_settling(&self) {
        let Spawner { settling, sources, spawning, prewarming, .. } = &*self.spawner;
        // Waiting for a streamer's file is no stall, however long it takes, so such a frame does not count.
        if settling.is_active()
            && let Some(to_stream) = self.streamers.left()
        {
            let to_ask_for = to_stream + self.directors.yet_to_return(&self.spawner) + sources.lacking();
            settling.note_frame(to_ask_for + spawning.arrival_steps_left() + prewarming.left());
        }
    }

    /// Keeps a script from starting one tick inside another.
    fn begin_tick(&self) -> Option<impl Drop> {
        (!self.is_ticking.get()).then(|| scoped(&self.is_ticking, true))
    }
}
