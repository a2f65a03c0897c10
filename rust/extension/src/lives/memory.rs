//! What a memory needs of lives: to follow each from its spawn to its end, and to bring it back as itself.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::lives::{LifeId, LifeState, Reason};
use spawn_budget_core::requests::RequestId;
use spawn_budget_core::saves::{Identity, Record};

use super::Lives;
use crate::engine::direct;
use crate::scenes::{Carried, Instance};
use crate::space::Pose;

/// Follows one thing for a memory or a streamer, through one request and one life. As [`Carried`] it notes what the
/// instance began with, and gives it what was kept. Only those methods and `read_state` run user code.
pub trait Follower: Carried {
    fn accepted(&self, request: RequestId);
    fn cancelled(&self);
    /// `instance` is `None` for a member of a crowd.
    fn born(&self, life: LifeId, instance: Option<&Rc<Instance>>);
    /// It was killed, and its corpse stays.
    fn died(&self);
    fn corpse_ring(&self) -> CorpseRing;
    /// Its body is leaving. Returns whether a slot of its source is to be kept for it.
    fn left(&self, snapshot: LifeSnapshot, reason: Reason) -> bool;
    /// Another memory follows it from now on.
    fn let_go(&self);
    /// Follows `left`, while the instance is still whole and before the game is told.
    fn read_state(&self);
    /// For a memory inside the instance: whose the instance is, and what that knows it by. `None` for a streamed one,
    /// which is known by its path.
    fn owner_and_tag(&self) -> Option<(Identity, usize)>;
    /// The same for all followers of one memory.
    fn memory_id(&self) -> *const ();
    fn keeper(&self) -> Option<Rc<dyn Keeper>>;
}

/// What a memory does for a member of a crowd, whose values have no node for most of its life. It runs user code.
pub trait Keeper {
    /// Puts the remembered values of its instance into the record.
    fn capture(&self, root: &Gd<Node>, record: &mut Record);
    /// Gives those to its next instance.
    fn carrying(&self, record: &Record) -> Rc<dyn Carried>;
    /// What `set_member_data` gave it.
    fn write_data(&self, data: &Variant, record: &mut Record);
    fn read_data(&self, record: &Record) -> Option<Variant>;
}

/// When a corpse is left behind. It has to be further out than where its memory brings it back.
pub enum CorpseRing {
    /// Nothing brings it back.
    Usual,
    OfSource,
    /// Its streamer removes it.
    Never,
}

/// A source's memory.
pub trait SlotMemory {
    /// For a life that holds this slot, and did not come back from the memory. A member of a crowd has no `scene`.
    /// Runs no user code.
    fn follow(&self, slot: usize, scene: Option<InstanceId>) -> Option<Rc<dyn Follower>>;
}

/// A life as it is now.
pub struct LifeSnapshot {
    /// `None` for a member of a crowd.
    pub instance: Option<Rc<Instance>>,
    /// It is entering the tree, and has no state of its own yet.
    pub is_entering: bool,
    pub position: Option<Vec3>,
    /// For a member of a crowd, in world space.
    pub member: Option<Record>,
    /// The game time at which its `release_after` runs out.
    pub expires: Option<f64>,
}

/// Goes with the request for one that comes back.
#[derive(Clone)]
pub struct Returning {
    /// Where its `_ready` runs. Without one it is placed as any other.
    pub pose: Option<Pose>,
    /// Where it will stand after that.
    pub position: Option<Vec3>,
    /// Its root will stand elsewhere than at `pose`.
    pub has_moved: bool,
    /// The slot that was kept for it.
    pub slot: Option<usize>,
    /// For one that was a member of a crowd, in world space.
    pub member: Option<Rc<Record>>,
    /// It comes as a corpse, and the game is told neither of a spawn nor of a kill.
    pub is_corpse: bool,
    pub follower: Rc<dyn Follower>,
}

impl Lives {
    /// Of a life that counts, or a corpse. For a member that is promoted, this runs user code.
    pub fn snapshot(&self, life: LifeId) -> Option<LifeSnapshot> {
        let population = self.population.borrow();
        let row = population.row(life).filter(|row| row.state().is_present())?;
        let instance = row.data.of_instance().map(|it| it.instance.clone());
        let is_entering = matches!(row.state(), LifeState::Entering { .. });
        let position = row.data.position();
        drop(population);
        let expires = instance.as_ref().and_then(|instance| self.timers.due_time(instance.id));
        let member = self.member(life).and_then(|(host, member)| host.save(self, member));
        Some(LifeSnapshot { instance, is_entering, position, member, expires })
    }

    /// A life that has none gets one now if it is owed one, as when its memory came after it.
    pub fn follower_of(&self, life: LifeId) -> Option<Rc<dyn Follower>> {
        let population = self.population.borrow();
        let row = population.row(life)?;
        if row.data.follower.is_some() || !row.state().is_counted() {
            return row.data.follower.clone();
        }
        let source = row.source.and_then(|source| population.get_source(source));
        let of_source = source.and_then(|source| source.data.memory.clone()).zip(row.slot());
        let observer = row.data.observer.clone();
        let scene = row.data.of_instance().map(|it| it.instance.scene.packed.instance_id_unchecked());
        drop(population);
        let follower = match of_source {
            Some((memory, slot)) => memory.follow(slot, scene)?,
            None => observer?.follow()?,
        };
        self.set_follower(life, follower.clone());
        Some(follower)
    }

    /// For one that passes to another memory. The first lets go of it.
    pub fn replace_follower(&self, life: LifeId, follower: Rc<dyn Follower>) {
        if let Some(earlier) = self.known_follower(life) {
            earlier.let_go();
        }
        self.set_follower(life, follower);
    }

    pub fn set_follower(&self, life: LifeId, follower: Rc<dyn Follower>) {
        let mut population = self.population.borrow_mut();
        let Some(data) = population.life_data_mut(life) else { return };
        let instance = data.of_instance().map(|it| it.instance.clone());
        let _earlier = data.follower.replace(follower.clone());
        drop(population);
        follower.born(life, instance.as_ref());
    }

    /// Call it just before the life stops counting, or its corpse is removed.
    pub(super) fn tell_follower(&self, life: LifeId, next: LifeState, reason: Reason) {
        if next == LifeState::Corpse {
            if let Some(follower) = self.follower_of(life) {
                follower.died();
            }
            return;
        }
        // One that is killed before anything has followed it leaves nothing to keep.
        let follower = if reason.is_remembered() { self.follower_of(life) } else { self.known_follower(life) };
        let Some(follower) = follower else { return };
        let Some(snapshot) = self.snapshot(life) else { return };
        let keeps_its_slot = follower.left(snapshot, reason);
        self.edit_instance(life, |it| {
            it.notices.unread = Some(follower.clone());
            it.is_gone_for_good = !reason.is_remembered();
        });

        let mut population = self.population.borrow_mut();
        let Some(row) = population.get_life(life) else { return };
        let Some((source, slot)) = row.source.zip(row.slot()) else { return };
        let is_adopted = row.data.observer.is_some();
        if keeps_its_slot {
            population.keep_slot(source, slot, true);
        } else if reason.is_remembered() && is_adopted {
            // A director has adopted it and brings it back, so its source must not replace it.
            population.write_off_slot(source, slot);
        }
    }

    pub(super) fn give_kept_slot(&self, life: LifeId, slot: usize) {
        let mut population = self.population.borrow_mut();
        if let Some(source) = population.get_life(life).and_then(|row| row.source) {
            population.keep_slot(source, slot, false);
            population.give_slot(life, slot);
        }
    }

    pub fn known_follower(&self, life: LifeId) -> Option<Rc<dyn Follower>> {
        self.population.borrow().row(life).and_then(|row| row.data.follower.clone())
    }

    /// Whether the node is part of an instance that will not come back.
    pub fn is_part_of_a_kill(&self, node: &Gd<Node>) -> bool {
        direct::lineage_ids(node).any(|id| {
            let Some(life) = self.by_root.borrow().get(&id).copied() else { return false };
            self.known_follower(life).is_some()
                && (self.is_doomed(life) || self.read_instance(life, |it| it.is_gone_for_good) == Some(true))
        })
    }
}
