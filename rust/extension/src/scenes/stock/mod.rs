//! Fresh instances that are made ahead of time, outside the tree, for scenes whose instances are not reused.
//!
//! This file keeps each scene's stock and takes from it. `surveying` finds out whether a scene may be stocked, and
//! `filling` makes instances in the time that a frame has left over.

mod filling;
mod surveying;

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use godot::prelude::*;
use spawn_budget_core::scenes::Stock;

use super::findings::Classes;
use super::pool::Pool;
use super::scene::Scene;
use super::strays::free_unused;
use crate::engine::{StateCell, direct};
use crate::scheduler::Payer;
use surveying::OpenSurvey;

/// A scene that only we hold is kept this long after its last use, for a game that loads it anew for each spawn.
const GRACE_SECONDS: f64 = 2.0;

#[derive(Default)]
pub(super) struct Stocking {
    /// The scenes that may need a survey or more instances.
    queue: StateCell<VecDeque<Weak<Scene>>>,
    surveys: StateCell<Vec<OpenSurvey>>,
    hits: Cell<u64>,
}

impl Stocking {
    pub fn note_used_up(&self, scene: &Rc<Scene>) {
        scene.stock.is_used_up.set(true);
        self.enqueue(scene);
    }

    fn enqueue(&self, scene: &Rc<Scene>) {
        if !scene.stock.is_queued.replace(true) {
            self.queue.borrow_mut().push_back(Rc::downgrade(scene));
        }
    }
}

/// The stock of one scene.
#[derive(Default)]
pub struct SceneStock {
    pub roots: StateCell<Stock<Gd<Node>>>,
    /// Some instance of the scene never came back.
    is_used_up: Cell<bool>,
    /// Whether [`Stocking::queue`] has the scene.
    is_queued: Cell<bool>,
}

impl SceneStock {
    pub fn count(&self) -> usize {
        self.roots.borrow().ready.len()
    }
}

impl Drop for SceneStock {
    fn drop(&mut self) {
        let classes = Classes::default();
        for root in &self.roots.take().ready {
            free_unused(root, &classes);
        }
    }
}

impl Pool {
    /// How many instances have been taken from a stock.
    pub fn stock_hits(&self) -> u64 {
        self.stock.hits.get()
    }

    /// For `SpawnBudget.instantiate`.
    pub fn hand_out(&self, scene: &Rc<Scene>) -> Option<Gd<Node>> {
        scene.stock.is_used_up.set(true);
        self.scheduler.charged(Payer::from(&scene.account), || self.take_stocked_or_instantiate(scene))
    }

    pub(super) fn take_stocked_or_instantiate(&self, scene: &Rc<Scene>) -> Option<Gd<Node>> {
        self.discard_if_outdated(scene);
        let stocked = scene.stock.roots.borrow_mut().draw(self.now.get());
        self.stock.enqueue(scene);
        let Some(root) = stocked.as_ref().and_then(direct::alive) else { return self.instantiate(scene) };
        self.stock.hits.update(|hits| hits + 1);
        Some(root)
    }

    /// Its instances hold the values that some project settings had when they were made.
    fn discard_if_outdated(&self, scene: &Rc<Scene>) {
        if scene.survey.get().is_some_and(|verdict| verdict.settings.have_changed()) {
            let outdated = std::mem::take(&mut scene.stock.roots.borrow_mut().ready);
            for root in outdated {
                self.free_unused_later(vec![root], scene);
            }
        }
    }

    pub(super) fn discard_stocks(&self) {
        for scene in self.scenes() {
            self.trim_stock(&scene, false);
        }
    }

    pub(super) fn trim_idle_stocks(&self) {
        for scene in self.scenes() {
            let Stock { last_used, prewarmed, .. } = *scene.stock.roots.borrow();
            let is_held = scene.is_held_by_the_game();
            let is_wanted = is_held || prewarmed > 0 || self.now.get() - last_used < GRACE_SECONDS;
            if self.is_idle(last_used) || !is_wanted {
                self.trim_stock(&scene, is_held);
            }
        }
    }

    fn trim_stock(&self, scene: &Rc<Scene>, keeps_prewarmed: bool) {
        let surplus = scene.stock.roots.borrow_mut().trim(keeps_prewarmed);
        for root in surplus {
            self.free_unused_later(vec![root], scene);
        }
    }
}
