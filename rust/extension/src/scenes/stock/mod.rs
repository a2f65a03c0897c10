//! Fresh instances that are made ahead of time, outside the tree, for scenes whose instances do not come back.

use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use godot::prelude::*;
use spawn_budget_core::{Need, Offer};

use super::Pool;
use super::findings::Survey;
use super::scene::Scene;
use crate::engine::{StateCell, Stopwatch, direct};
use crate::scheduler::{Payer, Worker};

/// A step of a survey is a few entries or one script, which is too uneven to be worth learning.
const SURVEY_STEP_MILLISECONDS: f64 = 0.1;

#[derive(Default)]
pub struct Stocking {
    queue: StateCell<VecDeque<Weak<Scene>>>,
    surveys: StateCell<Vec<(Weak<Scene>, Survey)>>,
}

struct Stocker<'a>(&'a Pool);

impl Worker for Stocker<'_> {
    fn offer(&self) -> Option<Offer> {
        Some(Offer { milliseconds: self.0.next_to_stock()?.1, need: Need::Spare })
    }

    fn work(&self) -> Payer {
        let Some((scene, _)) = self.0.next_to_stock() else { return Payer::default() };
        if scene.survey.get().is_none() {
            self.0.survey_a_step(&scene);
        } else if !self.0.stock_one(&scene) {
            scene.stock.borrow_mut().forget_demand();
        }
        // The scenes take turns.
        let mut queue = self.0.stocking.queue.borrow_mut();
        let turns = queue.len().min(1);
        queue.rotate_left(turns);
        Payer::from(&scene.account)
    }
}

impl Pool {
    pub fn stock_worker(&self) -> impl Worker {
        Stocker(self)
    }

    /// A fresh instance outside the tree: from the stock, else made now.
    pub fn draw(&self, scene: &Rc<Scene>) -> Option<Gd<Node>> {
        let stocked = scene.stock.borrow_mut().draw(self.now.get()).as_ref().and_then(direct::alive);
        self.consider_stocking(scene);
        stocked.inspect(|_| self.stock_hits.update(|hits| hits + 1)).or_else(|| self.instantiate(scene))
    }

    /// For `SpawnBudget.instantiate`.
    pub fn hand_out(&self, scene: &Rc<Scene>) -> Option<Gd<Node>> {
        scene.is_used_up.set(true);
        self.scheduler.charged(Payer::from(&scene.account), || self.draw(scene))
    }

    /// One of its instances will not come back.
    pub fn note_used_up(&self, scene: &Rc<Scene>) {
        scene.is_used_up.set(true);
        self.consider_stocking(scene);
    }

    fn consider_stocking(&self, scene: &Rc<Scene>) {
        if !scene.awaits_stocking.replace(true) {
            self.stocking.queue.borrow_mut().push_back(Rc::downgrade(scene));
        }
    }

    pub fn stock_one(&self, scene: &Scene) -> bool {
        let Some(root) = self.instantiate(scene) else { return false };
        let mut stock = scene.stock.borrow_mut();
        stock.ready.push(root);
        stock.last_used = self.now.get();
        true
    }

    /// What its next step is predicted to cost. `None` once it has been surveyed.
    pub fn predict_survey(&self, scene: &Scene) -> Option<f64> {
        scene.survey.get().is_none().then_some(SURVEY_STEP_MILLISECONDS)
    }

    pub fn survey_a_step(&self, scene: &Rc<Scene>) {
        let mut surveys = self.stocking.surveys.take();
        surveys.retain(|(other, _)| other.strong_count() > 0);
        let begun = surveys.iter().position(|(other, _)| other.as_ptr() == Rc::as_ptr(scene));
        let mut survey = begun.map_or_else(|| Survey::of(&scene.packed), |index| surveys.swap_remove(index).1);
        match survey.step(&self.classes) {
            Some(verdict) => drop(scene.survey.set(verdict)),
            None => surveys.push((Rc::downgrade(scene), survey)),
        }
        self.stocking.surveys.replace(surveys);
    }

    /// Whether some of its instances will not come back. False until it has been surveyed.
    pub fn wants_stock(&self, scene: &Scene) -> bool {
        let is_pooled = self.settings.get().enabled && !scene.is_unpoolable() && scene.dimension().is_some();
        scene.survey.get().is_some_and(|verdict| verdict.obstacle.is_none())
            && (!is_pooled || scene.is_used_up.get() || scene.ends_by_freeing())
    }

    pub fn instantiate(&self, scene: &Scene) -> Option<Gd<Node>> {
        self.make_uncounted(scene).inspect(|_| {
            self.allocations.update(|count| count + 1);
            self.note_new_instance();
        })
    }

    /// For a sample, which never lives.
    pub fn make_uncounted(&self, scene: &Scene) -> Option<Gd<Node>> {
        let stopwatch = Stopwatch::start();
        scene.packed.instantiate().inspect(|_| scene.costs.instantiate.record(stopwatch))
    }

    /// A scene that is dearer than a whole frame is left out: making it ahead would be a hitch of ours.
    fn next_to_stock(&self) -> Option<(Rc<Scene>, f64)> {
        loop {
            let front = self.stocking.queue.borrow().front()?.upgrade();
            let cost = front.as_ref().and_then(|scene| {
                // One that only might free itself has yet to show that it does.
                let is_short = || {
                    self.wants_stock(scene)
                        && (scene.is_used_up.get() || !scene.ends_by_freeing())
                        && scene.stock.borrow().is_short()
                };
                self.predict_survey(scene).or_else(|| is_short().then(|| scene.costs.instantiate.predict()))
            });
            match cost.filter(|cost| self.scheduler.budget.borrow().could_ever_fit(*cost)) {
                Some(cost) => return Some((front?, cost)),
                None => front.inspect(|scene| scene.awaits_stocking.set(false)),
            };
            self.stocking.queue.borrow_mut().pop_front();
        }
    }
}
