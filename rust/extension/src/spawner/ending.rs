//! The end of a life, whoever causes it.

use std::rc::Rc;

use godot::prelude::*;
use slotmap::Key;
use spawn_budget_core::spawner::{LifeId, Reason, SourceId};

use super::{Home, Living};
use crate::engine::{NodeRef, Stopwatch, lineage};
use crate::runtime::Runtime;

/// Where each handler of `despawned` releases the next instance, deeper ones are told at the end of the frame.
const DEEPEST_ANNOUNCEMENT: u32 = 16;

impl Runtime {
    /// The life of a live instance, by its root.
    pub fn living(&self, root: InstanceId) -> Option<Rc<Living>> {
        self.spawning.lives.borrow().get(&root).filter(|living| living.end.get().is_none()).cloned()
    }

    pub fn living_by_id(&self, life: LifeId) -> Option<Rc<Living>> {
        self.ledger.borrow().get_life(life).map(|life| life.data.living.clone())
    }

    pub fn life_number(&self, root: InstanceId) -> i64 {
        self.living(root).map_or(0, |living| living.id.get().data().as_ffi() as i64)
    }

    pub fn is_alive(&self, object: InstanceId) -> bool {
        let Ok(node) = Gd::<Node>::try_from_instance_id(object) else { return object.lookup_validity() };
        let lives = self.spawning.lives.borrow();
        lineage(node).all(|node| {
            let id = node.instance_id_unchecked();
            !node.is_queued_for_deletion()
                && lives.get(&id).map_or_else(|| !self.pool.is_parked(id), |it| it.end.get().is_none())
        })
    }

    pub fn release(&self, root: InstanceId) -> bool {
        self.living(root).is_some_and(|living| self.end(&living, Reason::Released))
    }

    pub fn release_or_free(&self, node: InstanceId) {
        match self.living(node) {
            Some(living) => drop(self.end(&living, Reason::Released)),
            None if self.is_alive(node) => {
                drop(Gd::<Node>::try_from_instance_id(node).map(|mut node| node.queue_free()))
            }
            None => {}
        }
    }

    /// The instance stops counting at once, and is parked at the end of the frame. False if it was ending already.
    pub fn end(&self, living: &Rc<Living>, reason: Reason) -> bool {
        let has_ended = self.end_quietly(living, reason);
        if has_ended && !living.is_being_born.get() && self.spawning.announce_depth.get() < DEEPEST_ANNOUNCEMENT {
            self.announce(living);
        }
        has_ended
    }

    /// Ends them all before anyone is told, so that no handler can turn the loss of another into a kill.
    pub fn end_all(&self, lives: &[Rc<Living>], reason: Reason) {
        let ended: Vec<_> = lives.iter().filter(|living| self.end_quietly(living, reason)).collect();
        if self.spawning.announce_depth.get() < DEEPEST_ANNOUNCEMENT {
            ended.into_iter().filter(|living| !living.is_being_born.get()).for_each(|living| self.announce(living));
        }
    }

    pub fn clear_all(&self) {
        let lives = self.lives_where(|_| true);
        lives.iter().for_each(|living| living.is_unwanted.set(true));
        self.ledger.borrow_mut().cancel_where(|_| true);
        self.cancel_prewarming();
        self.pool.discard_parked(None);
        self.end_all(&lives, Reason::Cleared);
        self.tell_the_cancelled();
    }

    pub(super) fn despawn_source(&self, source: SourceId) {
        let mut ledger = self.ledger.borrow_mut();
        ledger.cancel_where(|request| request.order.source == Some(source));
        ledger.lives_of(source).into_iter().for_each(|life| ledger.doom(life, Reason::Cleared));
        drop(ledger);
        self.tell_the_cancelled();
    }

    pub(super) fn remove_source(&self, source: SourceId, keep_instances: bool) {
        let orphans = self.ledger.borrow_mut().remove_source(source);
        let orphans: Vec<_> = orphans.into_iter().filter_map(|life| self.living_by_id(life)).collect();
        if keep_instances {
            orphans.iter().for_each(|living| living.source.set(NodeRef::default()));
        } else {
            self.end_all(&orphans, Reason::Unloaded);
        }
        self.tell_the_cancelled();
    }

    /// Their parent is about to leave the tree, so there is no end of the frame to wait for.
    pub(super) fn unload_lives_in(&self, home: &Rc<Home>) {
        let lives = self.lives_where(|living| Rc::ptr_eq(&living.home, home));
        lives.iter().for_each(|living| self.strike_off(living, living.postponed_end.get().unwrap_or(Reason::Unloaded)));
        for living in &lives {
            self.see_off(living);
            living.instance.queue_free();
        }
    }

    /// A child is leaving a container. If it is ours, the game has freed it or taken it away.
    pub fn notice_exit(&self, root: InstanceId) {
        if self.pool.is_reentering(root) {
            return;
        }
        self.pool.forget(root);
        let Some(living) = self.spawning.lives.borrow().get(&root).cloned() else { return };
        if living.end.get().is_none() {
            self.spawning.freed_by_game.update(|count| count + 1);
            self.strike_off(&living, living.postponed_end.get().unwrap_or(Reason::Freed));
        }
        self.see_off(&living);
    }

    /// Runs after the frame's deferred calls, with no script and no physics callback on the stack.
    pub fn park_ended(&self) {
        let (mut prepaid, whole) = (0.0, Stopwatch::start());
        let charged_before = self.budget.borrow().spent();
        for living in self.spawning.ended.take() {
            let stopwatch = Stopwatch::start();
            self.park(&living);
            living.instance.scene.costs.park.record(stopwatch);
            prepaid += if living.is_prepaid.get() { stopwatch.milliseconds() } else { 0.0 };
        }
        self.server_node().inspect(|server| self.pool.cut_calls_about_the_parked(server));
        self.pool.settle();
        self.amend_last_frame(prepaid);
        let mut budget = self.budget.borrow_mut();
        let charged_meanwhile = budget.spent() - charged_before;
        budget.charge((whole.milliseconds() - prepaid - charged_meanwhile).max(0.0));
    }

    /// In an order that does not depend on the engine's ids, so that a run can be replayed.
    fn lives_where(&self, wanted: impl Fn(&Living) -> bool) -> Vec<Rc<Living>> {
        let mut lives: Vec<_> = self.spawning.lives.borrow().values().filter(|it| wanted(it)).cloned().collect();
        lives.sort_unstable_by_key(|living| living.id.get());
        lives
    }

    fn park(&self, living: &Rc<Living>) {
        self.announce(living);
        living.call_returned_hooks();
        if !self.is_tracked(living) {
            return;
        }
        if living.is_unwanted.get() || living.home.replicates(&living.instance.scene) {
            living.instance.free();
        } else {
            self.pool.put_away(&living.instance);
        }
        self.untrack(living);
    }

    fn end_quietly(&self, living: &Rc<Living>, reason: Reason) -> bool {
        if living.end.get().is_some() || living.postponed_end.get().is_some() {
            return false;
        }
        if living.is_being_born.get() {
            living.postponed_end.set(Some(reason));
            return true;
        }
        self.strike_off(living, reason);
        let mut ended = self.spawning.ended.borrow_mut();
        if let Some(mut tree) = self.tree().filter(|_| ended.is_empty()) {
            self.relay.park_at_end_of_frame(&mut tree);
        }
        ended.push(living.clone());
        true
    }

    /// The bookkeeping of an end. It runs no user code.
    fn strike_off(&self, living: &Living, reason: Reason) {
        if living.end.get().is_none() {
            living.end.set(Some(reason));
            self.ledger.borrow_mut().end_life(living.id.get(), reason);
            // A node that the game only took away lives on, and so does its timer.
            if reason != Reason::Freed {
                self.spawning.timers.cancel(living.instance.id);
            }
            living.sponsor.iter().for_each(|sponsor| sponsor.ended(living.id.get(), reason));
        }
    }

    /// For an instance that is leaving the tree for real.
    fn see_off(&self, living: &Rc<Living>) {
        self.announce(living);
        living.call_returned_hooks();
        self.untrack(living);
    }

    fn is_tracked(&self, living: &Rc<Living>) -> bool {
        self.spawning.lives.borrow().get(&living.instance.id).is_some_and(|tracked| Rc::ptr_eq(tracked, living))
    }

    fn untrack(&self, living: &Rc<Living>) {
        if self.is_tracked(living) {
            self.spawning.lives.borrow_mut().remove(&living.instance.id);
        }
    }
}
