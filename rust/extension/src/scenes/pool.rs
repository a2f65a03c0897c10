//! The owner of every scene and of each job's state, and the calls that concern more than one job.

use std::cell::Cell;
use std::rc::Rc;

use glam::Vec3;
use godot::classes::Script;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::findings::{Classes, ScriptFacts};
use super::freeing::Freeing;
use super::handlers::HandlerContext;
use super::parking::Parking;
use super::reuse::Reuse;
use super::scene::Scene;
use super::stock::Stocking;
use super::tweens::Tweens;
use crate::classes::Running;
use crate::engine::StateCell;
use crate::scheduler::Scheduler;

#[derive(Clone, Copy, Debug, Default)]
pub struct PoolSettings {
    pub enabled: bool,
    pub max_parked_per_scene: usize,
    pub move_parked: bool,
    pub park_location: Vec3,
    /// In seconds. 0 is never.
    pub trim_after: f64,
    pub warms_shaders: bool,
}

#[derive(Default)]
pub struct Pool {
    pub settings: Cell<PoolSettings>,
    /// How many instances have been made, samples aside.
    pub allocations: Cell<u64>,
    pub scheduler: Rc<Scheduler>,
    /// Game time, in seconds.
    pub now: Cell<f64>,
    /// The autoload.
    pub(super) server: Option<InstanceId>,
    pub(super) classes: Classes,
    /// By their PackedScene.
    scenes: StateCell<FxHashMap<InstanceId, Rc<Scene>>>,
    pub(super) reuse: Reuse,
    pub(super) stock: Stocking,
    pub(super) parking: Parking,
    pub(super) freeing: Freeing,
    pub(super) tweens: Tweens,
    pub(super) context: HandlerContext,
}

impl Running for Pool {}

impl Pool {
    pub fn of_server(server: InstanceId) -> Self {
        Self { server: Some(server), ..Self::default() }
    }

    pub fn scene(&self, packed: &Gd<PackedScene>) -> Rc<Scene> {
        self.scenes
            .borrow_mut()
            .entry(packed.instance_id_unchecked())
            .or_insert_with(|| Rc::new(Scene::new(packed)))
            .clone()
    }

    pub fn facts_of(&self, script: Gd<Script>) -> Rc<ScriptFacts> {
        self.classes.of_script(script)
    }

    pub fn scenes(&self) -> Vec<Rc<Scene>> {
        self.scenes.borrow().values().cloned().collect()
    }

    pub fn stocked_count(&self) -> usize {
        self.scenes.borrow().values().map(|scene| scene.stock.count()).sum()
    }

    pub fn configure(&self, change: impl FnOnce(&mut PoolSettings)) {
        let mut settings = self.settings.get();
        change(&mut settings);
        self.settings.set(settings);
        for free_list in self.free_lists() {
            self.note_surplus(&free_list);
        }
    }

    /// Whether a node is leaving the tree only because the pool is putting it back at once.
    pub fn is_reentering(&self, node: InstanceId) -> bool {
        self.context.is_reentering(node)
    }

    /// Called once for each physics step that really ran.
    pub fn physics_stepped(&self) {
        self.context.physics_stepped();
    }

    /// One of the scene's instances will not be reused, so a stock of fresh ones may pay.
    pub fn note_used_up(&self, scene: &Rc<Scene>) {
        self.stock.note_used_up(scene);
    }

    /// An instance that was meant to be reused is freed. The `pools` command shows `cause`.
    pub(super) fn note_retirement(&self, scene: &Rc<Scene>, cause: String) {
        scene.last_retirement.replace(Some(cause));
        self.note_used_up(scene);
    }

    /// Leaves all that is parked under `holder`, or all that is parked or stocked, for the budget to free.
    pub fn discard_parked(&self, holder: Option<InstanceId>) {
        let is_meant = |other: InstanceId| holder.is_none_or(|holder| holder == other);
        for free_list in holder.map_or_else(|| self.free_lists(), |holder| self.free_lists_under(holder)) {
            self.discard_free_list(&free_list);
        }
        for instance in self.parking.unsettled().into_iter().chain(self.waiting_for_tweens()) {
            if instance.holder.is_none_or(is_meant) {
                instance.is_unwanted.set(true);
            }
        }
        self.forget_count_of_bound_calls();
        if holder.is_none() {
            self.discard_stocks();
        }
    }

    /// Shrinks what has been idle, and lets go of the scenes that nobody else holds.
    pub fn tidy(&self) {
        self.trim_idle_free_lists();
        self.trim_idle_stocks();
        let is_unused = |scene: &Rc<Scene>| {
            Rc::strong_count(scene) == 1 && !scene.is_held_by_the_game() && scene.stock.count() == 0
        };
        // Dropped after the borrow, because dropping a resource can run user code.
        let unused: Vec<_> = self.scenes.borrow_mut().extract_if(|_, scene| is_unused(scene)).collect();
        drop(unused);
    }

    /// Whether what was last used at that game time is due to be trimmed.
    pub(super) fn is_idle(&self, last_used: f64) -> bool {
        let trim_after = self.settings.get().trim_after;
        trim_after > 0.0 && self.now.get() - last_used >= trim_after
    }
}
