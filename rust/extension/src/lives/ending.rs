//! The one way for a life to end, whoever causes it.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::lives::{End, LifeId, LifeState, Reason};

use super::{Lives, SpawnParent};
use crate::engine::{NodeRef, scoped};

impl Lives {
    /// It stops counting at once, and an instance is parked at the end of the frame. False if it was ending already.
    pub fn end(&self, life: LifeId, reason: Reason) -> bool {
        self.end_as(life, End::Removal(reason))
    }

    /// Ends them all before anyone is told, so that no handler can turn the loss of another into a kill.
    pub fn end_all(&self, lives: &[LifeId], reason: Reason) {
        let mut ended = Vec::with_capacity(lives.len());
        for &life in lives {
            if self.record_end(life, End::Removal(reason)) {
                ended.push(life);
            }
        }
        // Instances first: dismissing a member ends the instance that stands in for it, which tells the game too.
        ended.sort_by_cached_key(|life| self.is_member(*life));
        for life in ended {
            self.tell_of_end(life);
        }
    }

    /// False for anything but a live instance or a corpse.
    pub fn release(&self, root: InstanceId) -> bool {
        self.present_life_of(root).is_some_and(|life| self.end(life, Reason::Released))
    }

    pub fn release_or_free(&self, node: InstanceId) {
        if let Some(life) = self.present_life_of(node) {
            self.end(life, Reason::Released);
        } else if self.is_present(node)
            && let Ok(mut node) = Gd::<Node>::try_from_instance_id(node)
        {
            node.queue_free();
        }
    }

    /// A child is leaving a container. If it is ours, the game has freed it or taken it away.
    pub fn notice_exit(&self, root: InstanceId) {
        if self.pool.is_reentering(root) {
            return;
        }
        self.pool.forget(root);
        let Some(life) = self.by_root.borrow().get(&root).copied() else { return };
        let read = self.read_instance(life, |it| (it.instance.clone(), it.parent.holder_id(), it.is_direct_child));
        let Some((instance, holder, is_direct_child)) = read else { return };
        let _busy = scoped(&self.busy_holder, if is_direct_child { None } else { holder });
        if self.record_end(life, End::Exit(Reason::Freed)) {
            self.freed_by_game.update(|count| count + 1);
            instance.scene.freed_by_game.update(|count| count + 1);
            self.pool.note_used_up(&instance.scene);
        }
        self.send_last_notices(life);
        self.remove_row(life);
    }

    /// Their parent is about to leave the tree, so there is no end of the frame to wait for.
    pub fn unload_under(&self, parent: &Rc<SpawnParent>) {
        let mut unloaded = Vec::new();
        let lives = self.by_parent.borrow_mut().of(parent.id(), |life| self.state(life).is_some());
        for life in lives {
            let instance = self.read_instance(life, |it| Rc::ptr_eq(&it.parent, parent).then(|| it.instance.clone()));
            if let Some(instance) = instance.flatten() {
                self.record_end(life, End::Exit(Reason::Unloaded));
                unloaded.push((life, instance));
            }
        }
        for (life, instance) in unloaded {
            self.send_last_notices(life);
            self.remove_row(life);
            instance.queue_free();
        }
    }

    /// Its source has gone, and it lives on without one.
    pub fn forget_source_of(&self, life: LifeId) {
        if let Some(data) = self.population.borrow_mut().life_data_mut(life) {
            data.source = NodeRef::default();
        }
    }

    pub(super) fn end_as(&self, life: LifeId, end: End) -> bool {
        let has_changed = self.record_end(life, end);
        if has_changed {
            self.tell_of_end(life);
        }
        has_changed
    }

    /// Frees the row of a life that has ended, once its body needs nothing more.
    pub(super) fn remove_row(&self, life: LifeId) {
        // Dropped after the borrows: it may hold the last reference to a scene.
        let Some(row) = self.population.borrow_mut().remove_life(life) else { return };
        let Some(root) = row.data.of_instance().map(|it| it.instance.id) else { return };
        let mut by_root = self.by_root.borrow_mut();
        if by_root.get(&root) == Some(&life) {
            by_root.remove(&root);
        }
    }

    /// All the bookkeeping of an end, with nobody told yet. False where it changes nothing. It runs no user code, but
    /// for reading a promoted member's values.
    fn record_end(&self, life: LifeId, end: End) -> bool {
        let Some(state) = self.state(life) else { return false };
        let Some(mut next) = state.after(end) else { return false };
        match next.reason() {
            Some(mut reason) if state.is_counted() => {
                if !reason.is_kill() && self.is_doomed(life) {
                    // The game killed it first, and its `queue_free()` has only yet to act.
                    reason = Reason::Freed;
                    next = LifeState::Ended(reason);
                }
                self.tell_follower(life, next, reason);
                if !self.is_counted(life) {
                    return false;
                }
                self.stop_counting(life, next, reason);
            }
            _ => {
                if state == LifeState::Corpse {
                    self.tell_follower(life, next, if self.is_doomed(life) { Reason::Freed } else { end.reason() });
                }
                self.population.borrow_mut().set_life_state(life, next);
            }
        }
        if let LifeState::Ended(reason) = next {
            self.plan_for_body(life, end, reason);
        }
        true
    }

    fn stop_counting(&self, life: LifeId, next: LifeState, reason: Reason) {
        if next == LifeState::Corpse {
            self.add_corpse(life);
        }
        let mut population = self.population.borrow_mut();
        population.set_life_state(life, next);
        let Some(data) = population.life_data_mut(life) else { return };
        let observer = data.observer.clone();
        let body = data.of_instance_mut().map(|it| (it.instance.clone(), it.death_listener.take()));
        drop(population);

        if let Some((instance, death_listener)) = body {
            self.colliders.update(|count| count - instance.colliders());
            if let Some((signal, listener)) = death_listener
                && let Some(mut root) = instance.root()
                && root.has_signal(&signal)
                && root.is_connected(&signal, &listener)
            {
                root.disconnect(&signal, &listener);
            }
        }
        if let Some(observer) = observer {
            observer.ended(life, reason);
        }
    }

    fn plan_for_body(&self, life: LifeId, end: End, reason: Reason) {
        let Some(instance) = self.read_instance(life, |it| it.instance.clone()) else { return };
        if let End::Removal(asked) = end {
            self.timers.cancel(instance.id);
            if asked == Reason::Released {
                instance.scene.was_released.set(true);
            }
            self.pool.expect_back(&instance);
            self.visit_at_end_of_frame(life);
        } else if !reason.is_kill() {
            // A node that the game only took away lives on, and so does its timer.
            self.timers.cancel(instance.id);
        }
    }

    fn tell_of_end(&self, life: LifeId) {
        let Some(state) = self.state(life) else { return };
        if state.is_counted() {
            // Postponed: `finish_birth` comes back to it.
        } else if self.is_member(life) {
            self.dismiss_member(life);
        } else if self.may_send_notices() {
            self.send_notices(life);
        } else if state == LifeState::Corpse {
            self.visit_at_end_of_frame(life);
        }
    }
}
