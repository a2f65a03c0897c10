//! Instances that outlive their lives: parked in the tree, reset, and woken as if new.
//!
//! The pool knows nothing of the spawner. Nearly every step here can run user code, so each works on an `Rc` and takes
//! its borrows for a single statement.

mod added;
mod authored;
mod callbacks;
mod check;
mod classes;
mod connections;
mod findings;
mod free_list;

mod handlers;
mod instance;
mod options;
mod park;
mod restore;
mod scene;

mod snapshot;
mod spawn_properties;
mod suspension;
mod template;
mod tweens;
mod upkeep;
mod wake;

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use glam::Vec3;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::StateCell;
use crate::space::handler::HandlerContext;
use crate::space::spatial;
pub use check::check_scene;
pub use free_list::FreeList;
pub use handlers::{NOTIFICATION_PARKED, NOTIFICATION_REBORN, NOTIFICATION_RESUMED};
pub use instance::Instance;
use instance::State;
pub use scene::{Scene, dimension_of};

pub use spawn_properties::SpawnProperties;

#[derive(Clone, Copy, Debug, Default)]
pub struct PoolSettings {
    pub enabled: bool,
    pub max_parked_per_scene: usize,
    pub move_parked: bool,
    pub park_location: Vec3,
}

#[derive(Default)]
pub struct Pool {
    pub settings: Cell<PoolSettings>,
    pub hits: Cell<u64>,
    pub allocations: Cell<u64>,
    classes: classes::Classes,
    scenes: StateCell<FxHashMap<InstanceId, Rc<Scene>>>,
    /// By the node that holds the instances, and their scene.
    free_lists: StateCell<FxHashMap<(InstanceId, InstanceId), Rc<FreeList>>>,
    /// Every instance that is parked, on a free list or not, by its root.
    parked: StateCell<FxHashMap<InstanceId, Rc<Instance>>>,
    /// Parked, but their tweens still run.
    just_parked: StateCell<Vec<Rc<Instance>>>,
    unrestored: StateCell<VecDeque<Weak<Instance>>>,
    unwanted: StateCell<VecDeque<Weak<Instance>>>,
    tweens: tweens::Tweens,
    context: HandlerContext,
}

impl Pool {
    pub fn scene(&self, packed: &Gd<PackedScene>) -> Rc<Scene> {
        self.scenes.borrow_mut().entry(packed.instance_id()).or_insert_with(|| Rc::new(Scene::new(packed))).clone()
    }

    /// Lets go of the scenes that nobody else holds, so that an unloaded level's assets can be freed.
    pub fn forget_unused_scenes(&self) {
        let is_unused = |scene: &Rc<Scene>| Rc::strong_count(scene) == 1 && !scene.is_held_by_the_game();
        let idle: Vec<_> = self
            .free_lists
            .borrow_mut()
            .extract_if(|_, free_list| Rc::strong_count(free_list) == 1 && free_list.is_unused())
            .collect();
        drop(idle);
        let unused: Vec<_> = self.scenes.borrow_mut().extract_if(|_, scene| is_unused(scene)).collect();
        drop(unused);
    }

    pub fn free_list(&self, holder: InstanceId, scene: &Rc<Scene>) -> Rc<FreeList> {
        let key = (holder, scene.packed.instance_id());
        self.free_lists
            .borrow_mut()
            .entry(key)
            .or_insert_with(|| Rc::new(FreeList { holder, scene: scene.clone(), list: StateCell::default() }))
            .clone()
    }

    pub fn free_lists(&self) -> Vec<Rc<FreeList>> {
        self.free_lists.borrow().values().cloned().collect()
    }

    /// Instantiates the scene, outside the tree. With a free list, the instance returns there when its life ends.
    pub fn build(&self, scene: &Rc<Scene>, free_list: Option<&Rc<FreeList>>) -> Option<Rc<Instance>> {
        let mut node = scene.packed.instantiate()?;
        let Some(spatial) = spatial(&node) else {
            node.queue_free();
            return None;
        };
        self.allocations.set(self.allocations.get() + 1);
        Some(Rc::new(Instance::new(node, spatial, scene, free_list, &self.classes)))
    }

    /// The parked instance that the free list's next spawn would get.
    pub fn peek(&self, free_list: &FreeList) -> Option<Rc<Instance>> {
        let next = free_list.list.borrow().next().cloned();
        next.filter(|instance| self.settings.get().enabled && instance.reusable_at.get() <= self.context.steps())
    }

    /// Takes a parked instance, restored and ready to wake.
    pub fn take(&self, free_list: &FreeList) -> Option<Rc<Instance>> {
        while let Some(instance) = self.peek(free_list) {
            self.forget(instance.id);
            if instance.is_whole() && self.restore(&instance) {
                self.hits.set(self.hits.get() + 1);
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

    pub fn is_parked(&self, root: InstanceId) -> bool {
        self.parked.borrow().contains_key(&root)
    }

    /// Whether a node is leaving the tree only because the pool is putting it back at once.
    pub fn is_reentering(&self, node: InstanceId) -> bool {
        self.context.is_reentering(node)
    }

    /// Stops tracking a parked instance.
    pub fn forget(&self, root: InstanceId) {
        let Some(instance) = self.parked.borrow_mut().remove(&root) else { return };
        if instance.state.replace(State::Out) == State::Free
            && let Some(free_list) = instance.free_list()
        {
            free_list.list.borrow_mut().remove(|other| Rc::ptr_eq(other, &instance));
        }
    }

    /// Frees, when `queue_free()` would, all that is parked under `holder`, or everywhere.
    pub fn discard_parked(&self, holder: Option<InstanceId>) {
        let matches = |other: InstanceId| holder.is_none_or(|holder| holder == other);
        let free_lists: Vec<_> = self.free_lists().into_iter().filter(|free_list| matches(free_list.holder)).collect();
        let _until_freed: Vec<_> = free_lists.iter().map(|free_list| free_list.list.borrow_mut().clear()).collect();
        let is_held = |instance: &Rc<Instance>| instance.holder.is_none_or(matches);
        let discarded: Vec<_> = self.parked.borrow_mut().extract_if(|_, instance| is_held(instance)).collect();
        for (_, instance) in discarded {
            instance.state.set(State::Out);
            instance.queue_free();
        }
    }

    /// Called once for each physics step that really ran.
    pub fn physics_stepped(&self) {
        self.context.physics_stepped();
    }
}
