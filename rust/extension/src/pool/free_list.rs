use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use godot::prelude::*;

use super::{Instance, PoolSettings, Scene};

/// The parked instances of one scene under one parent.
pub struct FreeList {
    pub holder: InstanceId,
    pub scene: Rc<Scene>,
    /// Instances that belong here, parked or not.
    pub members: Cell<usize>,
    /// Prewarming raises the limit to this.
    pub least_limit: Cell<usize>,
    /// What the sources that prewarm have asked for between them.
    pub wanted_by_sources: Cell<usize>,
    /// Oldest first: that one is the first to be restored, and the first that physics has forgotten.
    instances: RefCell<VecDeque<Rc<Instance>>>,
}

impl FreeList {
    pub(super) fn new(holder: InstanceId, scene: &Rc<Scene>) -> Self {
        Self {
            holder,
            scene: scene.clone(),
            members: Cell::new(0),
            least_limit: Cell::new(0),
            wanted_by_sources: Cell::new(0),
            instances: RefCell::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.instances.borrow().len()
    }

    pub fn limit(&self, settings: PoolSettings) -> usize {
        if !settings.enabled || self.scene.is_unpoolable() {
            return 0;
        }
        let own = self.scene.template.get().and_then(|template| template.options.max_parked);
        own.unwrap_or(settings.max_parked_per_scene).max(self.least_limit.get())
    }

    /// The free list of a scene that is not pooled never has members, and stays to tell why.
    pub(super) fn is_unused(&self) -> bool {
        let tells_why = self.scene.is_unpoolable() && self.scene.is_held_by_the_game() && self.holder.lookup_validity();
        self.members.get() == 0 && !tells_why
    }

    pub(super) fn oldest(&self) -> Option<Rc<Instance>> {
        self.instances.borrow().front().cloned()
    }

    pub(super) fn newest(&self) -> Option<Rc<Instance>> {
        self.instances.borrow().back().cloned()
    }

    pub(super) fn add(&self, instance: Rc<Instance>) {
        let mut instances = self.instances.borrow_mut();
        if instance.reusable_at.get() == 0 && instance.is_restored() {
            instances.push_front(instance);
        } else {
            instances.push_back(instance);
        }
    }

    pub(super) fn remove(&self, instance: &Rc<Instance>) {
        let mut instances = self.instances.borrow_mut();
        if instances.back().is_some_and(|newest| Rc::ptr_eq(newest, instance)) {
            instances.pop_back();
        } else if let Some(index) = instances.iter().position(|other| Rc::ptr_eq(other, instance)) {
            instances.remove(index);
        }
    }

    pub(super) fn clear(&self) {
        self.instances.take();
        self.least_limit.set(0);
        self.wanted_by_sources.set(0);
    }
}
