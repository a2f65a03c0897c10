//! Filling pools ahead of need, as upkeep.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::spawner::{SourceId, share_by_weight};

use super::Home;
use crate::engine::{NodeRef, Stopwatch, emit, messages, name};
use crate::pool::Shelf;
use crate::runtime::Runtime;

/// Kept until the next tick, because its parent may still be setting up its children.
pub enum Wish {
    Scene(Option<Gd<PackedScene>>, usize),
    Source(SourceId),
}

struct Job {
    home: Rc<Home>,
    shelf: Rc<Shelf>,
    /// It is done when the shelf has this many members, parked or not.
    goal: usize,
    left: usize,
}

#[derive(Default)]
pub(super) struct Prewarming {
    wishes: RefCell<Vec<Wish>>,
    jobs: RefCell<VecDeque<Job>>,
    planned: Cell<usize>,
    owes_signal: Cell<bool>,
}

impl Runtime {
    pub fn prewarm(&self, wish: Wish) {
        if matches!(wish, Wish::Scene(None, _)) {
            messages::error("SpawnBudget.prewarm: the scene is null. Pass a PackedScene.".into());
        }
        self.spawning.prewarming.wishes.borrow_mut().push(wish);
        self.spawning.prewarming.owes_signal.set(true);
    }

    pub fn prewarm_progress(&self) -> f64 {
        let state = &self.spawning.prewarming;
        let unplanned = |wish: &Wish| if let Wish::Scene(_, count) = wish { (*count).max(1) } else { 1 };
        let wished: usize = state.wishes.borrow().iter().map(unplanned).sum();
        let left = wished + state.jobs.borrow().iter().map(|job| job.left).sum::<usize>();
        if left == 0 { 1.0 } else { 1.0 - left as f64 / (wished + state.planned.get()) as f64 }
    }

    pub fn report_prewarming(&self) {
        let state = &self.spawning.prewarming;
        if state.wishes.borrow().is_empty() && self.predict_prewarming().is_none() && state.owes_signal.take() {
            state.planned.set(0);
            emit(self.server, name!(c"prewarm_finished"), &[]);
        }
    }

    pub(super) fn cancel_prewarming(&self) {
        self.spawning.prewarming.wishes.take();
        self.spawning.prewarming.jobs.take();
    }

    pub(super) fn plan_prewarming(&self) {
        for wish in self.spawning.prewarming.wishes.take() {
            match wish {
                Wish::Scene(scene, count) => scene.and_then(|scene| self.plan_scene(&scene, count)),
                Wish::Source(source) => self.plan_source(source),
            };
        }
    }

    /// Drops the jobs that are done, or can never be, on the way.
    pub(super) fn predict_prewarming(&self) -> Option<f64> {
        let mut jobs = self.spawning.prewarming.jobs.borrow_mut();
        loop {
            let job = jobs.front_mut()?;
            job.left = job.left.min(job.goal.saturating_sub(job.shelf.members.get()));
            if job.left > 0
                && job.shelf.len() < job.shelf.limit(self.pool.settings.get())
                && job.home.parent_node().is_some()
            {
                return Some(job.shelf.scene.costs.prewarm.predict());
            }
            jobs.pop_front();
        }
    }

    pub(super) fn prewarm_next(&self) -> bool {
        let mut jobs = self.spawning.prewarming.jobs.borrow_mut();
        let Some(job) = jobs.front_mut() else { return false };
        job.left = job.left.saturating_sub(1);
        let (shelf, stopwatch) = (job.shelf.clone(), Stopwatch::start());
        drop(jobs);
        let was_built = self.pool.prewarm_one(&shelf);
        shelf.scene.costs.prewarm.record(stopwatch);
        was_built
    }

    fn plan_scene(&self, scene: &Gd<PackedScene>, count: usize) -> Option<()> {
        let home = self.home_for(NodeRef::default(), None)?;
        let shelf = self.shelf_to_prewarm(&home, scene)?;
        let goal = shelf.members.get() - shelf.len() + count;
        self.add_job(home, shelf, goal, count);
        Some(())
    }

    /// Sources that share a pool add up, as far as its limit.
    fn plan_source(&self, id: SourceId) -> Option<()> {
        let node = self.source_node(id)?;
        let (choices, parent) = (node.bind().choices(), node.bind().spawn_parent);
        let home = self.home_for(parent, Some(&node.upcast()))?;
        let weights: Vec<_> = choices.iter().map(|choice| choice.weight).collect();
        let max_alive = self.ledger.borrow().get_source(id)?.rules.max_alive;
        for (choice, share) in choices.iter().zip(share_by_weight(&weights, max_alive)) {
            let Some(shelf) = self.shelf_to_prewarm(&home, &choice.scene) else { continue };
            shelf.wanted_by_sources.update(|wanted| wanted + share);
            let goal = shelf.wanted_by_sources.get().min(shelf.limit(self.pool.settings.get()).max(share));
            self.add_job(home.clone(), shelf, goal, share);
        }
        Some(())
    }

    fn shelf_to_prewarm(&self, home: &Home, packed: &Gd<PackedScene>) -> Option<Rc<Shelf>> {
        let scene = self.pool.scene(packed);
        if let Some(problem) = scene.root_problem() {
            messages::error(format!(
                "Scene \"{}\" {problem} and is not prewarmed. Use a scene whose root is a Node3D.",
                scene.label()
            ));
            return None;
        }
        let container = (!home.replicates(&scene)).then(|| self.container_of(home))??;
        Some(self.pool.shelf(container.instance_id(), &scene))
    }

    fn add_job(&self, home: Rc<Home>, shelf: Rc<Shelf>, goal: usize, least_limit: usize) {
        let state = &self.spawning.prewarming;
        shelf.least_limit.update(|limit| limit.max(least_limit));
        let mut jobs = state.jobs.borrow_mut();
        let promised: usize = jobs.iter().filter(|job| Rc::ptr_eq(&job.shelf, &shelf)).map(|job| job.left).sum();
        let left = goal.saturating_sub(shelf.members.get() + promised);
        state.planned.update(|planned| planned + left);
        jobs.extend((left > 0).then_some(Job { home, shelf, goal, left }));
    }
}
