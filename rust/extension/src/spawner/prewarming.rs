//! Filling pools and stocks ahead of need, as budgeted work.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::Offer;
use spawn_budget_core::pool::PrewarmQueue;
use spawn_budget_core::spawner::{SourceId, share_among};

use super::{SpawnParent, Spawner};
use crate::engine::{NodeRef, StateCell, Stopwatch, emit, messages, name};
use crate::pool::{FreeList, Scene};
use crate::scheduler::{Payer, Worker};

/// Kept until the next tick, because its parent may still be setting up its children.
pub enum PrewarmRequest {
    Scene(Option<Gd<PackedScene>>, usize),
    Source(SourceId),
}

/// It waits until the scene is known well enough to choose between its pool and its stock.
#[derive(Clone)]
struct Wish {
    scene: Rc<Scene>,
    parent: Option<Rc<SpawnParent>>,
    count: usize,
    /// Sources add up, and a call does not.
    is_from_a_source: bool,
}

#[derive(Clone)]
enum Target {
    Pool(Rc<SpawnParent>, Rc<FreeList>),
    Stock(Rc<Scene>),
}

impl Target {
    fn scene(&self) -> &Rc<Scene> {
        match self {
            Self::Pool(_, list) => &list.scene,
            Self::Stock(scene) => scene,
        }
    }
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Pool(_, a), Self::Pool(_, b)) => Rc::ptr_eq(a, b),
            (Self::Stock(a), Self::Stock(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}

#[derive(Default)]
pub(super) struct Prewarming {
    requests: StateCell<Vec<PrewarmRequest>>,
    wishes: StateCell<VecDeque<Wish>>,
    queue: StateCell<PrewarmQueue<Target>>,
    owes_signal: Cell<bool>,
}

enum Step {
    Survey(Rc<Scene>, f64),
    Plan,
    Build(Target),
    Warm,
}

struct Prewarmer<'a>(&'a Spawner);

impl Worker for Prewarmer<'_> {
    fn offer(&self) -> Option<Offer> {
        Some(Offer::costing(match self.0.next_prewarming_step()? {
            Step::Survey(_, cost) => cost,
            Step::Plan => 0.0,
            Step::Build(target) => target.scene().costs.prewarm.predict(),
            Step::Warm => f64::INFINITY,
        }))
    }

    fn work(&self) -> Payer {
        let (Spawner { pool, prewarming, .. }, stopwatch) = (self.0, Stopwatch::start());
        match self.0.next_prewarming_step() {
            Some(Step::Survey(scene, _)) => (pool.survey_a_step(&scene), Payer::from(&scene.account)).1,
            Some(Step::Plan) => (self.0.plan_next_wish(), Payer::default()).1,
            Some(Step::Build(target)) => {
                prewarming.queue.borrow_mut().count_one();
                match &target {
                    Target::Pool(_, list) => pool.prewarm_one(list),
                    Target::Stock(scene) => pool.stock_one(scene),
                };
                target.scene().costs.prewarm.record(stopwatch);
                Payer::from(&target.scene().account)
            }
            Some(Step::Warm) => self.0.begin_warming().unwrap_or_default(),
            None => Payer::default(),
        }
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
        self.prewarming.queue.borrow().progress(self.unplanned())
    }

    pub(super) fn prewarming_left(&self) -> usize {
        self.prewarming.queue.borrow().left() + self.unplanned()
    }

    /// Takes up what has been asked for since the last frame.
    pub fn prewarm_worker(&self) -> impl Worker {
        for request in self.prewarming.requests.take() {
            match request {
                PrewarmRequest::Scene(scene, count) => scene.map(|scene| self.wish_for_scene(&scene, count)),
                PrewarmRequest::Source(source) => self.wish_for_source(source),
            };
        }
        self.warming.advance();
        Prewarmer(self)
    }

    pub fn report_prewarming(&self) {
        let is_done = || self.unplanned() == 0 && self.next_to_prewarm().is_none();
        if self.prewarming.owes_signal.get() && is_done() {
            self.prewarming.owes_signal.set(false);
            self.prewarming.queue.take();
            emit(self.server, name!(c"prewarm_finished"), &[]);
        }
    }

    pub(super) fn cancel_prewarming(&self) {
        self.prewarming.requests.take();
        self.prewarming.wishes.take();
        self.prewarming.queue.take();
        self.warming.cancel();
    }

    fn unplanned(&self) -> usize {
        let size = |request: &_| if let PrewarmRequest::Scene(_, count) = request { (*count).max(1) } else { 1 };
        let wished: usize = self.prewarming.wishes.borrow().iter().map(|wish| wish.count.max(1)).sum();
        self.prewarming.requests.borrow().iter().map(size).sum::<usize>() + wished + self.warming.left()
    }

    fn next_prewarming_step(&self) -> Option<Step> {
        self.prewarming.owes_signal.get().then_some(())?;
        let wished = self.prewarming.wishes.borrow().front().map(|wish| {
            (wish.scene.clone(), wish.count > 0 && wish.parent.as_ref().and_then(|it| it.parent_node()).is_some())
        });
        let for_a_wish = wished.and_then(|(scene, may_pool)| match self.pool.predict_survey(&scene) {
            Some(cost) => Some(Step::Survey(scene, cost)),
            None => (!may_pool || self.pool.wants_stock(&scene) || !self.pool.request_analysis(&scene))
                .then_some(Step::Plan),
        });
        for_a_wish
            .or_else(|| self.next_to_prewarm().map(Step::Build))
            .or_else(|| self.warming.can_begin().then_some(Step::Warm))
    }

    fn next_to_prewarm(&self) -> Option<Target> {
        let members = |target: &Target| match target {
            Target::Pool(parent, list) => (list.parked() < list.limit(self.pool.settings.get())
                && parent.parent_node().is_some())
            .then(|| list.members()),
            Target::Stock(scene) => Some(scene.stock.borrow().ready.len()),
        };
        // Dropped after the borrow: the last reference to a scene may be among them.
        let mut done = Vec::new();
        self.prewarming.queue.borrow_mut().next(members, &mut done).cloned()
    }

    fn wish_for_scene(&self, packed: &Gd<PackedScene>, count: usize) {
        let scene = self.pool.scene(packed);
        if !packed.can_instantiate() {
            let scene = scene.label();
            return messages::error(format!(
                "Scene \"{scene}\" has no root and is not prewarmed. Pack a node into it."
            ));
        }
        let parent = scene.dimension().and_then(|it| self.parent_for(it.kind(), NodeRef::default(), None));
        self.wish(Wish { scene, parent, count, is_from_a_source: false });
    }

    fn wish_for_source(&self, id: SourceId) -> Option<()> {
        let (link, spatial) = self.source(id)?;
        let parent = self.parent_for(
            spatial.dimension().kind(),
            link.read(|it| it.options())?.spawn_parent,
            Some(&link.node()?),
        )?;
        let choices = link.read(|it| it.options())?.herd.is_none().then(|| link.choices())?;
        let entries: Vec<_> = choices.iter().map(|choice| choice.rules).collect();
        let max_alive = self.population.borrow().get_source(id)?.rules.max_alive;
        for (choice, count) in choices.iter().zip(share_among(&entries, max_alive)) {
            let scene = self.pool.scene(&choice.scene);
            link.read(|it| it.options())?.is_direct_child.then(|| self.pool.note_used_up(&scene));
            self.wish(Wish { scene, parent: Some(parent.clone()), count, is_from_a_source: true });
        }
        Some(())
    }

    fn wish(&self, wish: Wish) {
        wish.parent.iter().for_each(|parent| self.plan_warming(&wish.scene, parent));
        self.prewarming.wishes.borrow_mut().push_back(wish);
    }

    fn plan_next_wish(&self) -> Option<()> {
        let Wish { scene, parent, count, is_from_a_source } = self.prewarming.wishes.borrow_mut().pop_front()?;
        let (settings, now) = (self.pool.settings.get(), self.pool.now.get());
        if parent.as_ref().is_some_and(|parent| parent.replicates(&scene)) {
            self.pool.note_used_up(&scene);
        }
        let (target, members, goal) = if self.pool.wants_stock(&scene) {
            let mut stock = scene.stock.borrow_mut();
            let goal =
                if is_from_a_source { stock.goal_with_source(count, settings.max_parked_per_scene) } else { count };
            (stock.prewarmed, stock.last_used) = (stock.prewarmed.max(goal), now);
            (Target::Stock(scene.clone()), stock.ready.len(), goal)
        } else {
            let parent = parent.filter(|parent| !parent.replicates(&scene))?;
            let free_list = self.pool.free_list(self.container_of(&parent)?.instance_id(), &scene);
            let (configured, mut list) = (free_list.configured_limit(settings), free_list.list.borrow_mut());
            list.note_use(now);
            let own = if is_from_a_source { list.goal_with_source(count, configured) } else { count };
            (list.least_limit, list.prewarmed) = (list.least_limit.max(count), list.prewarmed.max(own));
            (
                Target::Pool(parent, free_list.clone()),
                list.members,
                if is_from_a_source { own } else { list.in_use() + own },
            )
        };
        self.prewarming.queue.borrow_mut().add(target, members, goal);
        Some(())
    }
}
