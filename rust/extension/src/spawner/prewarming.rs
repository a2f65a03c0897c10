//! Filling pools ahead of need, as budgeted work.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::Offer;
use spawn_budget_core::pool::PrewarmQueue;
use spawn_budget_core::spawner::{SourceId, share_by_weight};

use super::{SpawnParent, Spawner};
use crate::engine::{NodeRef, StateCell, Stopwatch, emit, messages, name};
use crate::pool::FreeList;
use crate::scheduler::Worker;

/// Kept until the next tick, because its parent may still be setting up its children.
pub enum PrewarmRequest {
    Scene(Option<Gd<PackedScene>>, usize),
    Source(SourceId),
}

#[derive(Clone)]
struct Target(Rc<SpawnParent>, Rc<FreeList>);

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.1, &other.1)
    }
}

#[derive(Default)]
pub(super) struct Prewarming {
    requests: StateCell<Vec<PrewarmRequest>>,
    queue: StateCell<PrewarmQueue<Target>>,
    owes_signal: Cell<bool>,
}

struct Prewarmer<'a>(&'a Spawner);

impl Worker for Prewarmer<'_> {
    fn offer(&self) -> Option<Offer> {
        Some(Offer::costing(self.0.next_to_prewarm()?.scene.costs.prewarm.predict()))
    }

    fn work(&self) {
        let (Some(free_list), stopwatch) = (self.0.next_to_prewarm(), Stopwatch::start()) else { return };
        self.0.prewarming.queue.borrow_mut().count_one();
        self.0.pool.prewarm_one(&free_list);
        free_list.scene.costs.prewarm.record(stopwatch);
    }
}

impl Spawner {
    pub fn prewarm(&self, request: PrewarmRequest) {
        if matches!(request, PrewarmRequest::Scene(None, _)) {
            messages::error("SpawnBudget.prewarm: the scene is null. Pass a PackedScene.".into());
        }
        self.prewarming.requests.borrow_mut().push(request);
        self.prewarming.owes_signal.set(true);
    }

    pub fn prewarm_progress(&self) -> f64 {
        let size = |request: &_| if let PrewarmRequest::Scene(_, count) = request { (*count).max(1) } else { 1 };
        self.prewarming.queue.borrow().progress(self.prewarming.requests.borrow().iter().map(size).sum())
    }

    /// Plans what has been asked for since the last frame.
    pub fn prewarm_worker(&self) -> impl Worker {
        for request in self.prewarming.requests.take() {
            match request {
                PrewarmRequest::Scene(scene, count) => scene.and_then(|scene| self.plan_scene(&scene, count)),
                PrewarmRequest::Source(source) => self.plan_source(source),
            };
        }
        Prewarmer(self)
    }

    pub fn report_prewarming(&self) {
        let is_planned = self.prewarming.requests.borrow().is_empty();
        if is_planned && self.next_to_prewarm().is_none() && self.prewarming.owes_signal.take() {
            self.prewarming.queue.take();
            emit(self.server, name!(c"prewarm_finished"), &[]);
        }
    }

    pub(super) fn cancel_prewarming(&self) {
        self.prewarming.requests.take();
        self.prewarming.queue.take();
    }

    fn next_to_prewarm(&self) -> Option<Rc<FreeList>> {
        let members = |Target(parent, list): &Target| {
            (list.parked() < list.limit(self.pool.settings.get()) && parent.parent_node().is_some())
                .then(|| list.members())
        };
        // Dropped after the borrow: the last reference to a scene may be among them.
        let mut done = Vec::new();
        self.prewarming.queue.borrow_mut().next(members, &mut done).map(|target| target.1.clone())
    }

    fn plan_scene(&self, packed: &Gd<PackedScene>, count: usize) -> Option<()> {
        let scene = self.pool.scene(packed);
        let refuse = |problem: &String| {
            let scene = scene.label();
            messages::error(format!(
                "Scene \"{scene}\" {problem} and is not prewarmed. Use a scene whose root is a Node3D."
            ));
        };
        let parent = self.parent_for(scene.dimension().inspect_err(refuse).ok()?, NodeRef::default(), None)?;
        self.plan(parent, packed, count, |free_list| free_list.list.borrow().in_use() + count)
    }

    fn plan_source(&self, id: SourceId) -> Option<()> {
        let (link, spatial) = self.source(id)?;
        let parent =
            self.parent_for(spatial.dimension(), link.read(|it| it.options())?.spawn_parent, Some(&link.node()?))?;
        let choices = link.choices();
        let weights: Vec<_> = choices.iter().map(|choice| choice.weight).collect();
        let max_alive = self.population.borrow().get_source(id)?.rules.max_alive;
        for (choice, share) in choices.iter().zip(share_by_weight(&weights, max_alive)) {
            self.plan(parent.clone(), &choice.scene, share, |free_list| {
                free_list
                    .list
                    .borrow_mut()
                    .goal_with_source(share, free_list.configured_limit(self.pool.settings.get()))
            });
        }
        Some(())
    }

    fn plan(
        &self,
        parent: Rc<SpawnParent>,
        packed: &Gd<PackedScene>,
        least_limit: usize,
        goal: impl Fn(&FreeList) -> usize,
    ) -> Option<()> {
        let scene = self.pool.scene(packed);
        let container = (!parent.replicates(&scene)).then(|| self.container_of(&parent))??;
        let free_list = self.pool.free_list(container.instance_id(), &scene);
        let (goal, mut list) = (goal(&free_list), free_list.list.borrow_mut());
        list.least_limit = list.least_limit.max(least_limit);
        self.prewarming.queue.borrow_mut().add(Target(parent, free_list.clone()), list.members, goal);
        Some(())
    }
}
