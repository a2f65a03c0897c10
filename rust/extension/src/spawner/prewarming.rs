//! Filling pools ahead of need, as upkeep.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::spawner::{SourceId, share_by_weight};

use super::SpawnParent;
use crate::engine::{NodeRef, Stopwatch, emit, messages, name};
use crate::pool::FreeList;
use crate::runtime::Runtime;

/// Kept until the next tick, because its parent may still be setting up its children.
pub enum PrewarmRequest {
    Scene(Option<Gd<PackedScene>>, usize),
    Source(SourceId),
}

struct Job {
    spawn_parent: Rc<SpawnParent>,
    free_list: Rc<FreeList>,
    /// It is done when the free list has this many members, parked or not.
    goal: usize,
    left: usize,
}

#[derive(Default)]
pub(super) struct Prewarming {
    requests: RefCell<Vec<PrewarmRequest>>,
    jobs: RefCell<VecDeque<Job>>,
    planned: Cell<usize>,
    owes_signal: Cell<bool>,
}

impl Runtime {
    pub fn prewarm(&self, request: PrewarmRequest) {
        if matches!(request, PrewarmRequest::Scene(None, _)) {
            messages::error("SpawnBudget.prewarm: the scene is null. Pass a PackedScene.".into());
        }
        self.spawning.prewarming.requests.borrow_mut().push(request);
        self.spawning.prewarming.owes_signal.set(true);
    }

    pub fn prewarm_progress(&self) -> f64 {
        let state = &self.spawning.prewarming;
        let unplanned =
            |request: &PrewarmRequest| if let PrewarmRequest::Scene(_, count) = request { (*count).max(1) } else { 1 };
        let requested: usize = state.requests.borrow().iter().map(unplanned).sum();
        let left = requested + state.jobs.borrow().iter().map(|job| job.left).sum::<usize>();
        if left == 0 { 1.0 } else { 1.0 - left as f64 / (requested + state.planned.get()) as f64 }
    }

    pub fn report_prewarming(&self) {
        let state = &self.spawning.prewarming;
        if state.requests.borrow().is_empty() && self.predict_prewarming().is_none() && state.owes_signal.take() {
            state.planned.set(0);
            emit(self.server, name!(c"prewarm_finished"), &[]);
        }
    }

    pub(super) fn cancel_prewarming(&self) {
        self.spawning.prewarming.requests.take();
        self.spawning.prewarming.jobs.take();
    }

    pub(super) fn plan_prewarming(&self) {
        for request in self.spawning.prewarming.requests.take() {
            match request {
                PrewarmRequest::Scene(scene, count) => scene.and_then(|scene| self.plan_scene(&scene, count)),
                PrewarmRequest::Source(source) => self.plan_source(source),
            };
        }
    }

    /// Drops the jobs that are done, or can never be, on the way.
    pub(super) fn predict_prewarming(&self) -> Option<f64> {
        let mut jobs = self.spawning.prewarming.jobs.borrow_mut();
        loop {
            let job = jobs.front_mut()?;
            job.left = job.left.min(job.goal.saturating_sub(job.free_list.members.get()));
            if job.left > 0
                && job.free_list.len() < job.free_list.limit(self.pool.settings.get())
                && job.spawn_parent.parent_node().is_some()
            {
                return Some(job.free_list.scene.costs.prewarm.predict());
            }
            jobs.pop_front();
        }
    }

    pub(super) fn prewarm_next(&self) -> bool {
        let mut jobs = self.spawning.prewarming.jobs.borrow_mut();
        let Some(job) = jobs.front_mut() else { return false };
        job.left = job.left.saturating_sub(1);
        let (free_list, stopwatch) = (job.free_list.clone(), Stopwatch::start());
        drop(jobs);
        let was_built = self.pool.prewarm_one(&free_list);
        free_list.scene.costs.prewarm.record(stopwatch);
        was_built
    }

    fn plan_scene(&self, scene: &Gd<PackedScene>, count: usize) -> Option<()> {
        let spawn_parent = self.parent_for(NodeRef::default(), None)?;
        let free_list = self.free_list_to_prewarm(&spawn_parent, scene)?;
        let goal = free_list.members.get() - free_list.len() + count;
        self.add_job(spawn_parent, free_list, goal, count);
        Some(())
    }

    /// Sources that share a pool add up, as far as its limit.
    fn plan_source(&self, id: SourceId) -> Option<()> {
        let node = self.source_node(id)?;
        let (choices, parent) = (node.bind().choices(), node.bind().spawn_parent);
        let spawn_parent = self.parent_for(parent, Some(&node.upcast()))?;
        let weights: Vec<_> = choices.iter().map(|choice| choice.weight).collect();
        let max_alive = self.population.borrow().get_source(id)?.rules.max_alive;
        for (choice, share) in choices.iter().zip(share_by_weight(&weights, max_alive)) {
            let Some(free_list) = self.free_list_to_prewarm(&spawn_parent, &choice.scene) else { continue };
            free_list.wanted_by_sources.update(|wanted| wanted + share);
            let goal = free_list.wanted_by_sources.get().min(free_list.limit(self.pool.settings.get()).max(share));
            self.add_job(spawn_parent.clone(), free_list, goal, share);
        }
        Some(())
    }

    fn free_list_to_prewarm(&self, spawn_parent: &SpawnParent, packed: &Gd<PackedScene>) -> Option<Rc<FreeList>> {
        let scene = self.pool.scene(packed);
        if let Some(problem) = scene.root_problem() {
            messages::error(format!(
                "Scene \"{}\" {problem} and is not prewarmed. Use a scene whose root is a Node3D.",
                scene.label()
            ));
            return None;
        }
        let container = (!spawn_parent.replicates(&scene)).then(|| self.container_of(spawn_parent))??;
        Some(self.pool.free_list(container.instance_id(), &scene))
    }

    fn add_job(&self, spawn_parent: Rc<SpawnParent>, free_list: Rc<FreeList>, goal: usize, least_limit: usize) {
        let state = &self.spawning.prewarming;
        free_list.least_limit.update(|limit| limit.max(least_limit));
        let mut jobs = state.jobs.borrow_mut();
        let promised: usize =
            jobs.iter().filter(|job| Rc::ptr_eq(&job.free_list, &free_list)).map(|job| job.left).sum();
        let left = goal.saturating_sub(free_list.members.get() + promised);
        state.planned.update(|planned| planned + left);
        jobs.extend((left > 0).then_some(Job { spawn_parent, free_list, goal, left }));
    }
}
