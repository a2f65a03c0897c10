//! Where an instance goes when its life ends: it is parked for reuse, parked to be freed later, or freed at once.
//!
//! Never put one away inside a physics callback or from a script's stack.

use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::scenes::reusable_at;

use super::instance::{Instance, State};
use super::pool::Pool;
use super::reuse::FreeList;
use crate::engine::{StateCell, Stopwatch, is_in_physics_frame};

#[derive(Default)]
pub(super) struct Parking {
    /// Every instance that is parked, on a free list or not, by its root.
    instances: StateCell<FxHashMap<InstanceId, Rc<Instance>>>,
    /// Those that wait for [`Pool::settle`]. Their tweens still run.
    just_parked: StateCell<Vec<Rc<Instance>>>,
}

impl Parking {
    pub fn add(&self, instance: &Rc<Instance>) {
        self.instances.borrow_mut().insert(instance.id, instance.clone());
    }

    /// Returns it, so that it is dropped after the borrow.
    pub fn remove(&self, root: InstanceId) -> Option<Rc<Instance>> {
        self.instances.borrow_mut().remove(&root)
    }

    pub fn get(&self, root: InstanceId) -> Option<Rc<Instance>> {
        self.instances.borrow().get(&root).cloned()
    }

    pub fn unsettled(&self) -> Vec<Rc<Instance>> {
        self.just_parked.borrow().clone()
    }
}

impl Pool {
    /// Parks the instance, or frees it where it cannot be parked. [`Pool::settle`] must follow a batch of these.
    pub fn put_away(&self, instance: &Rc<Instance>) {
        let stopwatch = Stopwatch::start();
        let is_reusable = self.check_for_reuse(instance);
        let is_parked = if is_reusable { self.park_for_reuse(instance) } else { self.begin_taking_down(instance) };
        if !is_parked || instance.root().is_none() {
            self.free_now(instance);
            return;
        }
        if is_reusable {
            self.move_away(instance);
        }
        instance.reusable_at.set(reusable_at(self.context.steps(), instance.colliders() > 0, is_in_physics_frame()));
        instance.state.set(State::JustParked);
        self.parking.add(instance);
        self.parking.just_parked.borrow_mut().push(instance.clone());
        instance.scene.costs.park.record(stopwatch);
    }

    /// Kills the tweens of the instances just parked, and puts each on its free list or leaves it to be freed.
    pub fn settle(&self) {
        let batch = self.parking.just_parked.take();
        self.kill_tweens_of(&batch);
        let tweens = self.outside_tweens(&batch);
        for instance in batch.iter().filter(|instance| instance.state.get() == State::JustParked) {
            if self.list_to_keep_on(instance).is_none() || !self.wait_for_tweens(instance, &tweens) {
                self.keep_or_free(instance);
            }
        }
    }

    pub(super) fn keep_or_free(&self, instance: &Rc<Instance>) {
        if let Some(free_list) = self.list_to_keep_on(instance) {
            self.begin_checks_for(instance);
            self.add_to_free_list(instance, &free_list);
        } else {
            self.free_later(instance);
        }
    }

    fn list_to_keep_on(&self, instance: &Instance) -> Option<Rc<FreeList>> {
        let free_list = instance.free_list()?;
        (free_list.configured_limit(self.settings.get()).is_some() && !instance.is_unwanted.get()).then_some(free_list)
    }

    pub fn is_parked(&self, root: InstanceId) -> bool {
        self.parking.instances.borrow().contains_key(&root)
    }

    /// Stops tracking a parked instance, unless it waits to be freed.
    pub fn forget(&self, root: InstanceId) {
        let Some(instance) = self.parking.get(root) else { return };
        if instance.state.get() == State::AwaitsFreeing {
            return;
        }
        self.parking.remove(root);
        if instance.state.replace(State::InUse) == State::OnFreeList
            && let Some(free_list) = instance.free_list()
        {
            free_list.remove(&instance);
        }
    }

    /// Only of the stripped ones: under `RESET_NONE` a tween goes on in the next life.
    fn kill_tweens_of(&self, batch: &[Rc<Instance>]) {
        let stripped = || batch.iter().filter(|instance| instance.is_stripped());
        if stripped().next().is_none() {
            return;
        }
        let unrenamed: Vec<_> = stripped().filter(|instance| !instance.was_renamed()).collect();
        self.tweens.kill_those_bound_to(stripped().flat_map(|instance| instance.parts().map(|(_, node)| node)));
        // `kill_those_bound_to` renames nodes for a moment. A name that Godot made up cannot be set, so such a root
        // gets a slightly different one back.
        for instance in unrenamed {
            if instance.was_renamed() {
                instance.remember_name();
            }
        }
    }
}
