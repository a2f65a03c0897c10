//! The end of a life, whoever causes it.

use std::rc::Rc;

use godot::prelude::*;
use slotmap::Key;
use spawn_budget_core::spawner::{LifeId, Reason, Source, SourceId};

use super::{LiveInstance, SpawnParent, Spawner};
use crate::engine::{NodeRef, Stopwatch, direct, scoped};

/// Where each handler of `despawned` releases the next instance, deeper ones are told at the end of the frame.
const DEEPEST_ANNOUNCEMENT: u32 = 16;

impl Spawner {
    /// The life of a live instance, by its root.
    pub fn life_of(&self, root: InstanceId) -> Option<Rc<LiveInstance>> {
        self.lives.borrow().get(&root).filter(|live| live.end.get().is_none()).cloned()
    }

    /// As [`Self::life_of`], or a corpse.
    pub(super) fn stay_of(&self, root: InstanceId) -> Option<Rc<LiveInstance>> {
        self.lives.borrow().get(&root).filter(|live| live.is_present()).cloned()
    }

    pub fn life_by_id(&self, life: LifeId) -> Option<Rc<LiveInstance>> {
        self.population.borrow().get_life(life)?.data.live().cloned()
    }

    pub fn roots_of<Root: Inherits<Node>>(&self, lives: &[LifeId]) -> Array<Gd<Root>> {
        lives.iter().filter_map(|life| self.life_by_id(*life)?.instance.root()?.try_cast().ok()).collect()
    }

    pub fn life_number(&self, root: InstanceId) -> i64 {
        self.life_of(root).map_or(0, |live| live.id.get().data().as_ffi() as i64)
    }

    pub fn is_alive(&self, object: InstanceId) -> bool {
        self.is_all_above(object, |live| live.end.get().is_none())
    }

    /// Alive, a corpse, or part of either.
    pub fn is_present(&self, object: InstanceId) -> bool {
        self.is_all_above(object, LiveInstance::is_present)
    }

    fn is_all_above(&self, object: InstanceId, holds: impl Fn(&LiveInstance) -> bool) -> bool {
        let Ok(node) = Gd::<Node>::try_from_instance_id(object) else { return object.lookup_validity() };
        let lives = self.lives.borrow();
        direct::lineage_ids(&node).all(|id| {
            !direct::object::is_queued_for_deletion(&id)
                && lives.get(&id).map_or_else(|| !self.pool.is_parked(id), |it| holds(it))
        })
    }

    pub fn release(&self, root: InstanceId) -> bool {
        self.stay_of(root).is_some_and(|live| self.end(&live, Reason::Released))
    }

    pub fn release_or_free(&self, node: InstanceId) {
        match self.stay_of(node) {
            Some(live) => drop(self.end(&live, Reason::Released)),
            None if self.is_present(node) => {
                drop(Gd::<Node>::try_from_instance_id(node).map(|mut node| node.queue_free()))
            }
            None => {}
        }
    }

    /// The instance stops counting at once, and is parked at the end of the frame. False if it was ending already.
    pub fn end(&self, live: &Rc<LiveInstance>, reason: Reason) -> bool {
        let has_ended = self.end_quietly(live, reason);
        if has_ended && !live.is_being_born.get() && self.may_announce() {
            self.announce(live);
        }
        has_ended
    }

    /// Ends them all before anyone is told, so that no handler can turn the loss of another into a kill.
    pub fn end_all(&self, lives: &[Rc<LiveInstance>], reason: Reason) {
        let ended: Vec<_> = lives.iter().filter(|live| self.end_quietly(live, reason)).collect();
        if self.may_announce() {
            ended.into_iter().filter(|live| !live.is_being_born.get()).for_each(|live| self.announce(live));
        }
    }

    pub(super) fn may_announce(&self) -> bool {
        self.announce_depth.get() < DEEPEST_ANNOUNCEMENT
    }

    pub fn clear_all(&self) {
        let lives = self.lives_where(|_| true);
        lives.iter().for_each(|live| live.instance.is_unwanted.set(true));
        self.population.borrow_mut().cancel_where(|_| true);
        self.cancel_prewarming();
        self.pool.discard_parked(None);
        self.end_all(&lives, Reason::Cleared);
        let members: Vec<_> =
            self.population.borrow().lives().filter(|(_, it)| it.is_member).map(|(id, _)| id).collect();
        self.end_lives(&members, Reason::Cleared);
        self.announce_cancellations();
    }

    pub fn despawn_source(&self, source: SourceId) {
        let mut population = self.population.borrow_mut();
        population.cancel_where(|request| request.order.source == Some(source));
        population.lives_of(source).into_iter().for_each(|life| population.queue_despawn(life, Reason::Cleared));
        drop(population);
        self.remove_corpses(self.corpses_of(source));
        self.announce_cancellations();
    }

    pub fn remove_source(&self, source: SourceId, keep_instances: bool) {
        let corpses = self.corpses_of(source);
        let orphans = self.population.borrow_mut().remove_source(source);
        let members: Vec<_> = orphans.iter().copied().filter(|life| self.is_member(*life)).collect();
        let orphans: Vec<_> = orphans.into_iter().filter_map(|life| self.life_by_id(life)).chain(corpses).collect();
        if keep_instances {
            orphans.iter().for_each(|live| live.source.set(NodeRef::default()));
        } else {
            self.end_all(&orphans, Reason::Unloaded);
            self.end_lives(&members, Reason::Unloaded);
        }
        self.announce_cancellations();
    }

    pub fn corpses_of(&self, source: SourceId) -> Vec<Rc<LiveInstance>> {
        let node = self.source(source).map(|(link, _)| link.id);
        self.corpses_where(|corpse| node.is_some() && corpse.source.get().id() == node)
    }

    /// Their parent is about to leave the tree, so there is no end of the frame to wait for.
    pub(super) fn unload_lives_in(&self, spawn_parent: &Rc<SpawnParent>) {
        let lives = self.lives_where(|live| Rc::ptr_eq(&live.spawn_parent, spawn_parent));
        lives.iter().for_each(|live| self.record_end(live, live.postponed_end.get().unwrap_or(Reason::Unloaded)));
        for live in &lives {
            self.announce_exit(live);
            live.instance.queue_free();
        }
    }

    /// A child is leaving a container. If it is ours, the game has freed it or taken it away.
    pub fn notice_exit(&self, root: InstanceId) {
        if self.pool.is_reentering(root) {
            return;
        }
        self.pool.forget(root);
        let Some(live) = self.lives.borrow().get(&root).cloned() else { return };
        let _busy = scoped(&self.busy_holder, live.spawn_parent.holder_id().filter(|_| !live.is_direct_child));
        if live.is_present() {
            let scene = &live.instance.scene;
            [&self.freed_by_game, &scene.freed_by_game].iter().for_each(|count| count.update(|count| count + 1));
            self.pool.note_used_up(scene);
            self.record_end(&live, live.postponed_end.get().unwrap_or(Reason::Freed));
        }
        self.announce_exit(&live);
    }

    /// Runs after the frame's deferred calls, with no script and no physics callback on the stack.
    pub fn park_ended(&self) {
        self.scheduler.charged_late(|| {
            let (mut prepaid, so_far) = (0.0, Stopwatch::start());
            for live in self.ended.take() {
                let stopwatch = Stopwatch::start();
                self.park(&live, so_far);
                self.scheduler.bill(&live.instance.scene.account, stopwatch.milliseconds());
                prepaid += if live.is_prepaid.get() { stopwatch.milliseconds() } else { 0.0 };
            }
            Gd::try_from_instance_id(self.server).ok().inspect(|server| self.pool.cut_calls_about_the_parked(server));
            self.pool.settle();
            prepaid
        });
    }

    /// In an order that does not depend on the engine's ids, so that a run can be replayed.
    fn lives_where(&self, wanted: impl Fn(&LiveInstance) -> bool) -> Vec<Rc<LiveInstance>> {
        let mut lives: Vec<_> = self.lives.borrow().values().filter(|it| wanted(it)).cloned().collect();
        lives.sort_unstable_by_key(|live| live.id.get());
        lives
    }

    fn park(&self, live: &Rc<LiveInstance>, so_far: Stopwatch) {
        self.announce(live);
        if live.is_corpse.get() {
            return;
        }
        live.call_returned_hooks();
        if !self.is_tracked(live) {
            return;
        }
        let costs = &live.instance.scene.costs;
        let has_time = || {
            self.scheduler.budget.borrow().fits(
                so_far.milliseconds() + costs.free.typical().or(costs.instantiate.typical()).unwrap_or(f64::INFINITY),
            )
        };
        if (live.instance.is_unwanted.get() && has_time())
            || (live.is_direct_child && !live.instance.came_in_stages())
            || live.spawn_parent.replicates(&live.instance.scene)
        {
            self.pool.free_now(&live.instance);
        } else {
            self.pool.put_away(&live.instance);
            live.spawn_parent.kind.dimension().is_none().then(|| self.add_exit_marker(&live.spawn_parent));
        }
        self.untrack(live);
    }

    fn end_quietly(&self, live: &Rc<LiveInstance>, reason: Reason) -> bool {
        let was_a_corpse = live.is_corpse.take();
        if !was_a_corpse && (live.end.get().is_some() || live.postponed_end.get().is_some()) {
            return false;
        }
        if live.is_being_born.get() {
            live.postponed_end.update(|earlier| earlier.or(Some(reason)));
            return true;
        }
        self.record_end(live, reason);
        self.timers.borrow_mut().cancel(live.instance.id);
        live.instance.scene.was_released.update(|was| was || reason == Reason::Released);
        self.pool.expect_back(&live.instance);
        self.visit_at_end_of_frame(live);
        true
    }

    pub(super) fn visit_at_end_of_frame(&self, live: &Rc<LiveInstance>) {
        if self.ended.borrow().is_empty() {
            self.callbacks.park_at_end_of_frame();
        }
        self.ended.borrow_mut().push(live.clone());
    }

    /// The bookkeeping of an end. It runs no user code.
    pub(super) fn record_end(&self, live: &LiveInstance, reason: Reason) {
        if live.end.get().is_none() {
            // The game's `queue_free()` came first, and has only yet to act.
            let is_doomed = !reason.is_kill() && live.instance.root().is_some_and(|root| root.is_queued_for_deletion());
            let reason = if is_doomed { Reason::Freed } else { reason };
            live.end.set(Some(reason));
            let keeper = self.keeper_of(live.id.get(), live.observer.get()).filter(|_| reason.is_remembered());
            live.keeper.set(keeper.inspect(|keeper| _ = self.tell_keeper(live.id.get(), &**keeper)));
            self.live_colliders.update(|count| count - live.instance.colliders());
            let mut population = self.population.borrow_mut();
            let source = population
                .end_life(live.id.get(), reason)
                .filter(|life| life.holds_a_slot())
                .and_then(|life| life.source);
            live.was_the_last.set(
                reason.is_kill() && source.and_then(|id| population.get_source(id)).is_some_and(Source::is_wiped_out),
            );
            drop(population);
            // A node that the game only took away lives on, and so does its timer.
            if reason != Reason::Freed && !live.is_corpse.get() {
                self.timers.borrow_mut().cancel(live.instance.id);
            }
            if let Some((signal, listener)) = live.death_listener.take()
                && let Some(mut root) = live
                    .instance
                    .root()
                    .filter(|root| root.has_signal(&signal) && root.is_connected(&signal, &listener))
            {
                root.disconnect(&signal, &listener);
            }
            live.observer.get().inspect(|observer| observer.ended(live.id.get(), reason));
        }
    }

    /// For an instance that is leaving the tree for real.
    fn announce_exit(&self, live: &Rc<LiveInstance>) {
        live.is_corpse.set(false);
        self.announce(live);
        live.call_returned_hooks();
        self.untrack(live);
    }

    fn is_tracked(&self, live: &Rc<LiveInstance>) -> bool {
        self.lives.borrow().get(&live.instance.id).is_some_and(|tracked| Rc::ptr_eq(tracked, live))
    }

    fn untrack(&self, live: &Rc<LiveInstance>) {
        if self.is_tracked(live) {
            self.lives.borrow_mut().remove(&live.instance.id);
        }
    }
}
