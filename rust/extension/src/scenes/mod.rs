//! Instances that outlive their lives: parked in the tree, reset, and woken as if new.
//!
//! The pool knows nothing of the spawner. Nearly every step here can run user code, so each works on an `Rc` and takes
//! its borrows for a single statement.

mod callbacks;
mod check;
mod classes;
mod connections;
mod dimensions;
mod findings;
mod freeing;
mod handlers;
mod instance;
mod reuse;
mod scene;
mod spawn_properties;
mod staging;
mod stock;

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use glam::Vec3;
use godot::classes::Engine;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::{StateCell, direct, nodes_from};
use crate::scheduler::Scheduler;
use findings::SceneTemplate;
use handlers::HandlerContext;
use instance::State;

pub use check::{check_root, check_scene};
pub use dimensions::{WarmUp, new_warm_up};
pub use findings::{Misfit, fits, misfit, property_misfit, root_class};
pub use handlers::NodeHandler;
pub use instance::Instance;
pub use reuse::FreeList;
pub use scene::Scene;
pub use spawn_properties::{Carried, SpawnProperties, set_as_authored, typed_like};
pub use staging::{Footing, Measures, Measuring, Stage, StagedBuild};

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
    pub hits: Cell<u64>,
    pub stock_hits: Cell<u64>,
    pub allocations: Cell<u64>,
    pub scheduler: Rc<Scheduler>,
    /// Game time, for what has been idle.
    pub now: Cell<f64>,
    classes: findings::Classes,
    scenes: StateCell<FxHashMap<InstanceId, Rc<Scene>>>,
    /// By the node that holds the instances, and their scene.
    free_lists: StateCell<FxHashMap<(InstanceId, InstanceId), Rc<FreeList>>>,
    /// Every instance that is parked, on a free list or not, by its root.
    parked: StateCell<FxHashMap<InstanceId, Rc<Instance>>>,
    /// Parked, but their tweens still run.
    just_parked: StateCell<Vec<Rc<Instance>>>,
    unrestored: StateCell<VecDeque<Weak<Instance>>>,
    /// They wait for the analysis of their scene.
    unrestorable: StateCell<Vec<Weak<Instance>>>,
    unanalysed: StateCell<VecDeque<Rc<Scene>>>,
    sampled: StateCell<Option<reuse::Sampled>>,
    stocking: stock::Stocking,
    freeing: freeing::Freeing,
    tweens: reuse::Tweens,
    exceptions: reuse::Exceptions,
    context: HandlerContext,
}

impl Pool {
    pub fn scene(&self, packed: &Gd<PackedScene>) -> Rc<Scene> {
        self.scenes.borrow_mut().entry(packed.instance_id()).or_insert_with(|| Rc::new(Scene::new(packed))).clone()
    }

    pub fn scenes(&self) -> Vec<Rc<Scene>> {
        self.scenes.borrow().values().cloned().collect()
    }

    pub fn configure(&self, change: impl FnOnce(&mut PoolSettings)) {
        let mut settings = self.settings.get();
        change(&mut settings);
        self.settings.set(settings);
        self.free_lists().iter().for_each(|free_list| self.note_surplus(free_list));
    }

    pub fn free_list(&self, holder: InstanceId, scene: &Rc<Scene>) -> Rc<FreeList> {
        let key = (holder, scene.packed.instance_id());
        self.free_lists
            .borrow_mut()
            .entry(key)
            .or_insert_with(|| {
                Rc::new(FreeList {
                    holder,
                    scene: scene.clone(),
                    awaits_trimming: Cell::default(),
                    list: StateCell::default(),
                })
            })
            .clone()
    }

    pub fn free_lists(&self) -> Vec<Rc<FreeList>> {
        self.free_lists.borrow().values().cloned().collect()
    }

    /// A fresh instance, outside the tree. With a free list, it returns there when its life ends.
    pub fn build(&self, scene: &Rc<Scene>, free_list: Option<&Rc<FreeList>>) -> Option<Rc<Instance>> {
        free_list.inspect(|free_list| free_list.list.borrow_mut().note_use(self.now.get()));
        self.adopt(self.draw(scene)?, scene, free_list)
    }

    fn adopt(&self, root: Gd<Node>, scene: &Rc<Scene>, free_list: Option<&Rc<FreeList>>) -> Option<Rc<Instance>> {
        let nodes = nodes_from(direct::alive(&root)?);
        let template = self.template_of(scene, &nodes);
        let free_list = free_list.filter(|_| template.is_ok() && !scene.is_unpoolable());
        Some(Rc::new(Instance::new(nodes, scene, template.unwrap_or_else(|own| own), free_list)))
    }

    /// An instance unlike the first, as after a new `pack()`, fails with a template of its own.
    fn template_of(&self, scene: &Scene, nodes: &[Gd<Node>]) -> Result<Rc<SceneTemplate>, Rc<SceneTemplate>> {
        let read = || Rc::new(SceneTemplate::read(nodes, &self.classes));
        let Some(known) = scene.template.get() else {
            let first = read();
            (!first.options.pooled).then(|| first.examine_once(Vec::new));
            return Ok(scene.template.get_or_init(|| first).clone());
        };
        let fits = known.parts.len() == nodes.len()
            && known.parts.iter().zip(nodes).all(|(part, node)| part.name == direct::node::get_name(node));
        if fits { Ok(known.clone()) } else { Err(read()) }
    }

    /// For an instance from `build` or `take` whose spawn has been called off.
    pub fn give_back(&self, instance: &Rc<Instance>) {
        match instance.root() {
            Some(root) if root.is_inside_tree() && instance.stripped.get() => self.free_later(instance),
            _ => instance.queue_free(),
        }
    }

    /// The parked instance that the free list's next spawn would get.
    pub fn peek(&self, free_list: &FreeList) -> Option<Rc<Instance>> {
        let next = free_list.list.borrow().next().cloned();
        next.filter(|instance| {
            self.settings.get().enabled
                && instance.can_wake()
                && !instance.scene.is_unpoolable()
                && instance.reusable_at.get() <= self.context.steps()
                // Parking would have restored what a physics callback may not.
                && !(instance.was_parked_unanalysed.get() && Engine::singleton().is_in_physics_frame())
        })
    }

    /// Takes a parked instance, restored and ready to wake.
    pub fn take(&self, free_list: &FreeList) -> Option<Rc<Instance>> {
        while let Some(instance) = self.peek(free_list) {
            self.forget(instance.id);
            if instance.is_whole() && self.restore(&instance) {
                self.hits.set(self.hits.get() + 1);
                free_list.list.borrow_mut().note_use(self.now.get());
                return Some(instance);
            }
            self.free_later(&instance);
        }
        None
    }

    /// Those that wait for another life.
    pub fn parked_count(&self) -> usize {
        self.free_lists.borrow().values().map(|free_list| free_list.parked()).sum()
    }

    pub fn stocked_count(&self) -> usize {
        self.scenes.borrow().values().map(|scene| scene.stock.borrow().ready.len()).sum()
    }

    pub fn is_parked(&self, root: InstanceId) -> bool {
        self.parked.borrow().contains_key(&root)
    }

    /// Whether a node is leaving the tree only because the pool is putting it back at once.
    pub fn is_reentering(&self, node: InstanceId) -> bool {
        self.context.is_reentering(node)
    }

    /// Stops tracking a parked instance, unless it waits to be freed.
    pub fn forget(&self, root: InstanceId) {
        let Some(instance) = self.parked.borrow().get(&root).filter(|it| it.state.get() != State::Unwanted).cloned()
        else {
            return;
        };
        self.parked.borrow_mut().remove(&root);
        if instance.state.replace(State::Out) == State::Free
            && let Some(free_list) = instance.free_list()
        {
            free_list.list.borrow_mut().remove(|other| Rc::ptr_eq(other, &instance));
        }
    }

    /// Called once for each physics step that really ran.
    pub fn physics_stepped(&self) {
        self.context.physics_stepped();
    }
}
