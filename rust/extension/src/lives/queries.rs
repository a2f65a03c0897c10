//! Reading the table. Nothing here runs user code.

use std::rc::Rc;

use godot::prelude::*;
use slotmap::Key;
use spawn_budget_core::Place;
use spawn_budget_core::lives::{LifeId, LifeState};

use super::life::InstanceLife;
use super::{LifeObserver, Lives};
use crate::engine::direct;
use crate::scenes::Instance;

impl Lives {
    /// The life of a live instance, by its root.
    pub fn life_of(&self, root: InstanceId) -> Option<LifeId> {
        self.by_root.borrow().get(&root).copied().filter(|life| self.is_counted(*life))
    }

    /// As [`Self::life_of`], or a corpse.
    pub fn present_life_of(&self, root: InstanceId) -> Option<LifeId> {
        self.by_root.borrow().get(&root).copied().filter(|life| self.state(*life).is_some_and(LifeState::is_present))
    }

    /// 0 for anything but a live instance.
    pub fn life_number(&self, root: InstanceId) -> i64 {
        self.life_of(root).map_or(0, |life| life.data().as_ffi() as i64)
    }

    pub fn is_counted(&self, life: LifeId) -> bool {
        self.state(life).is_some_and(LifeState::is_counted)
    }

    /// `None` for a member, and once the life counts no more.
    pub fn instance(&self, life: LifeId) -> Option<Rc<Instance>> {
        Some(self.population.borrow().get_life(life)?.data.of_instance()?.instance.clone())
    }

    /// As [`Self::instance`], or a corpse's.
    pub fn present_instance(&self, life: LifeId) -> Option<Rc<Instance>> {
        let population = self.population.borrow();
        Some(population.row(life).filter(|row| row.state().is_present())?.data.of_instance()?.instance.clone())
    }

    pub fn root(&self, life: LifeId) -> Option<Gd<Node>> {
        self.instance(life)?.root()
    }

    pub fn roots<Root: Inherits<Node>>(&self, lives: &[LifeId]) -> Array<Gd<Root>> {
        lives.iter().filter_map(|life| self.root(*life)?.try_cast().ok()).collect()
    }

    pub fn source_of(&self, life: LifeId) -> Option<Gd<Node>> {
        self.population.borrow().row(life)?.data.source.get()
    }

    /// As `is_instance_valid()`, where a released, dead or parked instance counts as freed, with all its parts.
    pub fn is_alive(&self, object: InstanceId) -> bool {
        self.holds_for_all_above(object, LifeState::is_counted)
    }

    /// The same, where a corpse is not freed yet.
    pub fn is_present(&self, object: InstanceId) -> bool {
        self.holds_for_all_above(object, LifeState::is_present)
    }

    /// Whether it is the root of an instance that moves about, unlike the scenery that a streamer brings.
    pub fn is_actor(&self, root: InstanceId) -> bool {
        let Some(life) = self.by_root.borrow().get(&root).copied() else { return false };
        self.population.borrow().row(life).is_some_and(|row| !row.data.is_scenery())
    }

    /// Of the instances and corpses that are no scenery.
    pub fn places_of_actors(&self) -> Vec<Place> {
        let population = self.population.borrow();
        let mut places = Vec::new();
        for life in self.by_root.borrow().values() {
            if let Some(row) = population.row(*life)
                && row.state().is_present()
                && !row.data.is_scenery()
                && let Some(body) = row.data.of_instance()
                && let Some(position) = body.instance.position()
            {
                places.push(Place { world: body.parent.world, position });
            }
        }
        places
    }

    /// Of all instances that have not been parked, in an order that does not depend on the engine's ids, so that a run
    /// can be replayed.
    pub fn instance_lives(&self) -> Vec<LifeId> {
        let mut lives: Vec<_> = self.by_root.borrow().values().copied().collect();
        lives.sort_unstable();
        lives
    }

    /// In the live instances.
    pub fn collider_count(&self) -> usize {
        self.colliders.get()
    }

    /// Whether an instance is leaving this container. Probing a busy one would show an error in the editor's debugger.
    pub fn is_known_to_be_busy(&self, holder: InstanceId) -> bool {
        self.busy_holder.get() == Some(holder)
    }

    /// The life is followed from now on as if the observer had ordered it. False if another follows it.
    pub fn observe(&self, life: LifeId, observer: Rc<dyn LifeObserver>) -> bool {
        let mut population = self.population.borrow_mut();
        let Some(data) = population.life_data_mut(life).filter(|data| data.observer.is_none()) else { return false };
        data.observer = Some(observer);
        population.lift_ring(life);
        true
    }

    /// Its instance is freed when its life ends, and not parked.
    pub fn mark_unwanted(&self, life: LifeId) {
        self.read_instance(life, |it| it.instance.is_unwanted.set(true));
    }

    /// `None` once its row has been freed.
    pub(super) fn state(&self, life: LifeId) -> Option<LifeState> {
        Some(self.population.borrow().row(life)?.state())
    }

    /// For a life in any state. The table is borrowed meanwhile.
    pub(super) fn read_instance<R>(&self, life: LifeId, read: impl FnOnce(&InstanceLife) -> R) -> Option<R> {
        self.population.borrow().row(life)?.data.of_instance().map(read)
    }

    pub(super) fn edit_instance<R>(&self, life: LifeId, edit: impl FnOnce(&mut InstanceLife) -> R) -> Option<R> {
        self.population.borrow_mut().life_data_mut(life)?.of_instance_mut().map(edit)
    }

    fn holds_for_all_above(&self, object: InstanceId, holds: impl Fn(LifeState) -> bool) -> bool {
        let Some(node) = direct::from_id::<Node>(object) else { return object.lookup_validity() };
        let by_root = self.by_root.borrow();
        direct::lineage_ids(&node).all(|id| {
            let state = by_root.get(&id).and_then(|life| self.state(*life));
            !direct::object::is_queued_for_deletion(&id) && state.map_or_else(|| !self.pool.is_parked(id), &holds)
        })
    }
}
