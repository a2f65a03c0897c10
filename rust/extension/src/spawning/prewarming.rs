//! Filling pools and stocks ahead of need, as budgeted work.
//!
//! A request becomes one wish for each scene. Once its scene has been surveyed, a wish becomes a target in the queue.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::Offer;
use spawn_budget_core::scenes::PrewarmQueue;
use spawn_budget_core::sources::SourceId;

use super::Parents;
use super::shader_warming::ShaderWarming;
use crate::engine::{NodeRef, StateCell, Stopwatch, emit, messages, name, requested_count};
use crate::lives::SpawnParent;
use crate::scenes::{FreeList, Pool, Scene};
use crate::scheduler::{Payer, Worker};

/// Kept until the next tick, because its parent may still be setting up its children.
pub enum PrewarmRequest {
    Scene(Gd<PackedScene>, usize),
    Source(SourceId),
    /// It builds nothing, but a loading screen that awaits `prewarm_finished` must still go on.
    Refused,
}

impl PrewarmRequest {
    /// Gives a message for one that is refused.
    pub fn of_a_call(scene: Option<Gd<PackedScene>>, count: i64) -> Self {
        let Some(scene) = scene else {
            messages::error("SpawnBudget.prewarm: the scene is null. Pass a PackedScene.".into());
            return Self::Refused;
        };
        requested_count("SpawnBudget.prewarm", count).map_or(Self::Refused, |count| Self::Scene(scene, count))
    }
}

/// It waits until the scene is known well enough to choose between its pool and its stock.
pub struct Wish {
    pub scene: Rc<Scene>,
    pub parent: Option<Rc<SpawnParent>>,
    pub count: usize,
    /// The counts of several sources add up, and those of calls do not.
    pub is_from_a_source: bool,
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

enum Step {
    /// With its predicted cost.
    Survey(Rc<Scene>, f64),
    Plan,
    Build(Target),
    WarmShaders,
}

pub struct Prewarming {
    pool: Rc<Pool>,
    parents: Rc<Parents>,
    requests: StateCell<Vec<PrewarmRequest>>,
    wishes: StateCell<VecDeque<Wish>>,
    queue: StateCell<PrewarmQueue<Target>>,
    shaders: ShaderWarming,
    owes_signal: Cell<bool>,
}

impl Worker for Prewarming {
    fn offer(&self) -> Option<Offer> {
        Some(Offer::costing(match self.next_step()? {
            Step::Survey(_, cost) => cost,
            Step::Plan => 0.0,
            Step::Build(target) => target.scene().costs.prewarm.predict(),
            Step::WarmShaders => f64::INFINITY,
        }))
    }

    fn work(&self) -> Payer {
        match self.next_step() {
            Some(Step::Survey(scene, _)) => {
                self.pool.survey_a_step(&scene);
                Payer::from(&scene.account)
            }
            Some(Step::Plan) => {
                self.plan_next_wish();
                Payer::default()
            }
            Some(Step::Build(target)) => self.build_one(&target),
            Some(Step::WarmShaders) => self.shaders.begin_next(&self.pool, &self.parents).unwrap_or_default(),
            None => Payer::default(),
        }
    }
}

impl Prewarming {
    pub fn new(pool: Rc<Pool>, parents: Rc<Parents>) -> Self {
        Self {
            pool,
            parents,
            requests: StateCell::default(),
            wishes: StateCell::default(),
            queue: StateCell::default(),
            shaders: ShaderWarming::default(),
            owes_signal: Cell::default(),
        }
    }

    pub fn request(&self, request: PrewarmRequest) {
        self.requests.borrow_mut().push(request);
        self.owes_signal.set(true);
    }

    pub fn progress(&self) -> f64 {
        self.queue.borrow().progress(self.unplanned())
    }

    pub fn left(&self) -> usize {
        self.queue.borrow().left() + self.unplanned()
    }

    /// Takes up what has been asked for since the last frame.
    pub fn begin_frame(&self, wishes_of_source: impl Fn(SourceId) -> Vec<Wish>) {
        for request in self.requests.take() {
            let wishes = match request {
                PrewarmRequest::Scene(scene, count) => self.wish_for(&scene, count).into_iter().collect(),
                PrewarmRequest::Refused => Vec::new(),
                PrewarmRequest::Source(source) => wishes_of_source(source),
            };
            for wish in wishes {
                if self.pool.settings.get().warms_shaders
                    && let Some(parent) = &wish.parent
                {
                    self.shaders.plan(&wish.scene, parent);
                }
                self.wishes.borrow_mut().push_back(wish);
            }
        }
        self.shaders.advance();
    }

    /// Emits `prewarm_finished` if all is done.
    pub fn end_frame(&self) {
        if self.owes_signal.get() && self.unplanned() == 0 && self.next_target().is_none() {
            self.owes_signal.set(false);
            self.queue.take();
            emit(self.parents.lives.server, name!(c"prewarm_finished"), &[]);
        }
    }

    pub fn cancel(&self) {
        self.requests.take();
        self.wishes.take();
        self.queue.take();
        self.shaders.cancel();
    }

    fn unplanned(&self) -> usize {
        let size = |request: &PrewarmRequest| match request {
            PrewarmRequest::Scene(_, count) => (*count).max(1),
            PrewarmRequest::Source(_) | PrewarmRequest::Refused => 1,
        };
        let requested: usize = self.requests.borrow().iter().map(size).sum();
        let wished: usize = self.wishes.borrow().iter().map(|wish| wish.count.max(1)).sum();
        requested + wished + self.shaders.left()
    }

    fn next_step(&self) -> Option<Step> {
        if !self.owes_signal.get() {
            return None;
        }
        self.step_for_next_wish()
            .or_else(|| self.next_target().map(Step::Build))
            .or_else(|| self.shaders.can_begin().then_some(Step::WarmShaders))
    }

    /// `None` while the wish waits for the analysis of its scene.
    fn step_for_next_wish(&self) -> Option<Step> {
        let wishes = self.wishes.borrow();
        let wish = wishes.front()?;
        let scene = wish.scene.clone();
        let may_pool = wish.count > 0 && wish.parent.as_ref().is_some_and(|parent| parent.node().is_some());
        drop(wishes);
        if let Some(cost) = self.pool.predict_survey(&scene) {
            return Some(Step::Survey(scene, cost));
        }
        let awaits_analysis = may_pool && !self.pool.wants_stock(&scene) && self.pool.request_analysis(&scene);
        (!awaits_analysis).then_some(Step::Plan)
    }

    fn next_target(&self) -> Option<Target> {
        // `None` where it can take no more.
        let count_of = |target: &Target| match target {
            Target::Pool(parent, list) => {
                let has_room = list.parked() < list.limit(self.pool.settings.get()) && parent.node().is_some();
                has_room.then(|| list.members())
            }
            Target::Stock(scene) => Some(scene.stock.count()),
        };
        // Dropped after the borrow: the last reference to a scene may be among them.
        let mut done = Vec::new();
        self.queue.borrow_mut().next(count_of, &mut done).cloned()
    }

    fn build_one(&self, target: &Target) -> Payer {
        let stopwatch = Stopwatch::start();
        self.queue.borrow_mut().count_one();
        match target {
            Target::Pool(_, list) => self.pool.prewarm_one(list),
            Target::Stock(scene) => self.pool.stock_one(scene),
        };
        target.scene().costs.prewarm.record(stopwatch);
        Payer::from(&target.scene().account)
    }

    fn wish_for(&self, packed: &Gd<PackedScene>, count: usize) -> Option<Wish> {
        let scene = self.pool.scene(packed);
        if !packed.can_instantiate() {
            let scene = scene.label();
            messages::error(format!("Scene \"{scene}\" has no root and is not prewarmed. Pack a node into it."));
            return None;
        }
        let parent = scene.dimension().and_then(|it| self.parents.find(it.kind(), NodeRef::default(), None));
        Some(Wish { scene, parent, count, is_from_a_source: false })
    }

    fn plan_next_wish(&self) {
        let Some(wish) = self.wishes.borrow_mut().pop_front() else { return };
        let is_replicated = wish.parent.as_ref().is_some_and(|parent| parent.replicates(&wish.scene));
        if is_replicated {
            self.pool.note_used_up(&wish.scene);
        }
        if self.pool.wants_stock(&wish.scene) {
            self.plan_stock(&wish);
        } else if !is_replicated && let Some(parent) = &wish.parent {
            self.plan_pool(&wish, parent);
        }
    }

    fn plan_stock(&self, wish: &Wish) {
        let most = self.pool.settings.get().max_parked_per_scene;
        let mut stock = wish.scene.stock.roots.borrow_mut();
        let goal = if wish.is_from_a_source { stock.goal_with_source(wish.count, most) } else { wish.count };
        stock.prewarmed = stock.prewarmed.max(goal);
        stock.last_used = self.pool.now.get();
        let ready = stock.ready.len();
        drop(stock);
        self.queue.borrow_mut().add(Target::Stock(wish.scene.clone()), ready, goal);
    }

    fn plan_pool(&self, wish: &Wish, parent: &Rc<SpawnParent>) {
        let Some(container) = self.parents.container_of(parent) else { return };
        let free_list = self.pool.free_list(container.instance_id(), &wish.scene);
        let configured = free_list.configured_limit(self.pool.settings.get());
        let mut list = free_list.list.borrow_mut();
        list.note_use(self.pool.now.get());
        let wanted = if wish.is_from_a_source { list.goal_with_source(wish.count, configured) } else { wish.count };
        list.least_limit = list.least_limit.max(wish.count);
        list.prewarmed = list.prewarmed.max(wanted);
        // A source's count includes those that are alive, and a call's does not.
        let goal = if wish.is_from_a_source { wanted } else { list.in_use() + wanted };
        let members = list.members;
        drop(list);
        self.queue.borrow_mut().add(Target::Pool(parent.clone(), free_list), members, goal);
    }
}
