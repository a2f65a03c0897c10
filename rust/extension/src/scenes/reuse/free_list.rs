//! The parked instances that wait for another life: adding one, and taking the next.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;

use crate::engine::{StateCell, is_in_physics_frame, scoped};
use crate::scenes::instance::{Condition, Instance, State};
use crate::scenes::pool::{Pool, PoolSettings};
use crate::scenes::scene::Scene;

/// The parked instances of one scene under one parent.
pub struct FreeList {
    /// The node that the instances are right under.
    pub(in crate::scenes) holder: InstanceId,
    pub scene: Rc<Scene>,
    /// Whether `Reuse::with_surplus` has it.
    pub(super) awaits_trimming: Cell<bool>,
    pub list: StateCell<spawn_budget_core::scenes::FreeList<Rc<Instance>>>,
}

impl FreeList {
    fn new(holder: InstanceId, scene: &Rc<Scene>) -> Self {
        Self { holder, scene: scene.clone(), awaits_trimming: Cell::default(), list: StateCell::default() }
    }

    /// The game's node that the instances are under, directly or in a container.
    pub fn parent(&self) -> Option<Gd<Node>> {
        let holder = Gd::<Node>::try_from_instance_id(self.holder).ok()?;
        if self.scene.dimension().is_some() { holder.get_parent() } else { Some(holder) }
    }

    pub fn parked(&self) -> usize {
        self.list.borrow().parked()
    }

    pub fn members(&self) -> usize {
        self.list.borrow().members
    }

    pub fn limit(&self, settings: PoolSettings) -> usize {
        self.list.borrow().limit(self.configured_limit(settings))
    }

    /// `None` for a scene that is not pooled.
    pub fn configured_limit(&self, settings: PoolSettings) -> Option<usize> {
        let own = self.scene.template.get().and_then(|template| template.options.max_parked);
        (settings.enabled && !self.scene.is_unpoolable()).then(|| own.unwrap_or(settings.max_parked_per_scene))
    }

    pub(in crate::scenes) fn note_use(&self, now: f64) {
        self.list.borrow_mut().note_use(now);
    }

    pub(in crate::scenes) fn remove(&self, instance: &Rc<Instance>) {
        self.list.borrow_mut().remove(|other| Rc::ptr_eq(other, instance));
    }
}

impl Pool {
    pub fn free_list(&self, holder: InstanceId, scene: &Rc<Scene>) -> Rc<FreeList> {
        let key = (holder.to_i64(), scene.packed.instance_id_unchecked().to_i64());
        self.reuse.free_lists.borrow_mut().entry(key).or_insert_with(|| Rc::new(FreeList::new(holder, scene))).clone()
    }

    pub fn free_lists(&self) -> Vec<Rc<FreeList>> {
        self.reuse.free_lists.borrow().values().cloned().collect()
    }

    pub(in crate::scenes) fn free_lists_under(&self, holder: InstanceId) -> Vec<Rc<FreeList>> {
        let keys = (holder.to_i64(), i64::MIN)..=(holder.to_i64(), i64::MAX);
        self.reuse.free_lists.borrow().range(keys).map(|(_, free_list)| free_list.clone()).collect()
    }

    /// Those that wait for another life.
    pub fn parked_count(&self) -> usize {
        self.reuse.free_lists.borrow().values().map(|free_list| free_list.parked()).sum()
    }

    /// How many instances have been taken from a free list.
    pub fn reuse_hits(&self) -> u64 {
        self.reuse.hits.get()
    }

    /// The parked instance that the free list's next spawn would get.
    pub fn peek(&self, free_list: &FreeList) -> Option<Rc<Instance>> {
        let instance = free_list.list.borrow().next().cloned()?;
        // Such a one has yet to get back its `restored_at_parking` properties, which a physics callback may not set.
        let must_wait_for_idle_time =
            || instance.condition.get() == Condition::ParkedBeforeAnalysis && is_in_physics_frame();
        let is_usable = self.settings.get().enabled
            && instance.can_wake()
            && !instance.is_in_hand.get()
            && !instance.scene.is_unpoolable()
            && instance.reusable_at.get() <= self.context.steps()
            && self.have_passed(instance.laps.get())
            && !must_wait_for_idle_time();
        is_usable.then_some(instance)
    }

    /// A spawn that wants the list's next instance pays for a step of what that waits for.
    pub fn hurry_checks_for(&self, free_list: &FreeList) {
        let laps = free_list.list.borrow().next().map(|instance| instance.laps.get());
        if laps.is_some_and(|laps| !self.have_passed(laps)) {
            self.look_at_outsiders();
        }
    }

    /// For one that has lived. It is not reused while anything may still hold on to that life.
    pub(in crate::scenes) fn begin_checks_for(&self, instance: &Rc<Instance>) {
        instance.laps.set(self.begin_laps_for(instance));
        self.await_listing(instance);
    }

    /// Takes a parked instance, restored and ready to wake.
    pub fn take(&self, free_list: &FreeList) -> Option<Rc<Instance>> {
        while let Some(instance) = self.peek(free_list) {
            if !self.get_ready_to_leave_the_list(&instance) {
                break;
            }
            self.forget(instance.id);
            instance.put_slow_parts_back();
            if instance.is_whole() && self.restore(&instance) {
                self.reuse.hits.update(|hits| hits + 1);
                free_list.note_use(self.now.get());
                return Some(instance);
            }
            self.free_later(&instance);
        }
        None
    }

    fn get_ready_to_leave_the_list(&self, instance: &Instance) -> bool {
        let _in_hand = scoped(&instance.is_in_hand, true);
        let is_free_of_calls = !instance.awaits_listing.get() || self.cut_bound_calls_if_worthwhile();
        // A handler may have cleared the pool meanwhile.
        is_free_of_calls && instance.try_to_come_last() && instance.state.get() == State::OnFreeList
    }

    /// One beyond the limit can be reused until it is freed, and is restored only if it is.
    pub(in crate::scenes) fn add_to_free_list(&self, instance: &Rc<Instance>, free_list: &Rc<FreeList>) {
        instance.state.set(State::OnFreeList);
        let is_ready = instance.reusable_at.get() == 0 && instance.is_restored();
        free_list.list.borrow_mut().add(instance.clone(), is_ready);
        free_list.note_use(self.now.get());
        self.note_surplus(free_list);
        if !instance.is_restored() && free_list.parked() <= free_list.limit(self.settings.get()) {
            self.reuse.upkeep.enqueue(instance);
        }
        if !instance.can_wake() {
            self.request_analysis(&instance.scene);
        }
    }
}
