//! The instances that the game has taken from a ledger's owner, until they are freed or put back.

use std::cell::Cell;
use std::rc::Rc;

use godot::classes::object::ConnectFlags;
use godot::prelude::*;
use spawn_budget_core::lives::LifeId;

use super::follower::ThingFollower;
use super::ledger::{Filing, Ledger, Thing, ThingId};
use crate::engine::{in_tree, name};
use crate::lives::{Follower, Lives};
use crate::scenes::{Instance, SpawnProperties};

/// An instance that the game freed or took out of its parent. It may yet be put back.
pub(super) struct TakenAway<F: Filing> {
    follower: Rc<ThingFollower<F>>,
    instance: Rc<Instance>,
    /// While the handlers of its exit run it is still under its parent, and must not be taken for one that is back.
    has_left: Rc<Cell<bool>>,
}

impl<F: Filing> TakenAway<F> {
    /// `None` once it is freed, or about to be.
    fn root(&self) -> Option<Gd<Node>> {
        self.instance.root().filter(|root| !root.is_queued_for_deletion())
    }

    fn new_parent(&self) -> Option<Gd<Node>> {
        if self.has_left.get() { in_tree(&self.root()?)?.get_parent() } else { None }
    }
}

/// An instance that the game took out of its parent, and has put back.
pub struct PutBack {
    pub thing: ThingId,
    pub instance: Rc<Instance>,
    pub is_corpse: bool,
    follower: Rc<dyn Follower>,
}

impl PutBack {
    /// For the life that has been begun for it. Runs user code.
    pub fn finish(self, lives: &Lives, life: LifeId) {
        lives.replace_follower(life, self.follower);
        lives.finish_birth(life, &self.instance, false, &SpawnProperties::default());
    }
}

impl<F: Filing> Ledger<F> {
    /// For one that is on its way out of the tree.
    pub(super) fn note_taken_away(&self, follower: Rc<ThingFollower<F>>, instance: Rc<Instance>) {
        let taken = TakenAway { follower, instance, has_left: Rc::default() };
        let Some(mut root) = taken.root() else { return };
        let has_left = taken.has_left.clone();
        let note_exit = Callable::from_fn("note_exit", move |_| has_left.set(true));
        if root.is_inside_tree() {
            root.connect_flags(name!(c"tree_exited"), &note_exit, ConnectFlags::ONE_SHOT);
        } else {
            taken.has_left.set(true);
        }
        self.taken_away.borrow_mut().push(taken);
    }

    pub fn has_some_taken_away(&self) -> bool {
        !self.taken_away.borrow().is_empty()
    }

    /// Those that the game took away and has put under a parent for which `is_back` holds. Each is `Away` again.
    pub fn find_those_put_back(&self, is_back: impl Fn(&Gd<Node>) -> bool) -> Vec<PutBack> {
        let mut found = Vec::new();
        for taken in self.taken_away.take() {
            if taken.root().is_none() {
                continue;
            }
            if !taken.new_parent().is_some_and(|parent| is_back(&parent)) {
                self.taken_away.borrow_mut().push(taken);
            } else if let Some(thing) = taken.follower.revive() {
                let is_corpse = self.things().get(thing).is_some_and(Thing::is_corpse);
                found.push(PutBack { thing, instance: taken.instance, is_corpse, follower: taken.follower });
            }
        }
        found
    }

    /// Those that the game has taken away and not freed, as far as the ledger keeps the gone.
    pub fn things_taken_away(&self) -> Vec<ThingId> {
        let taken_away = self.taken_away.borrow();
        taken_away.iter().filter(|it| it.root().is_some()).filter_map(|it| it.follower.thing()).collect()
    }

    /// Those that were taken away from an earlier copy of its level can be put back here, each as `own_for` it.
    pub fn expect_back_from(self: &Rc<Self>, earlier: &Self, own_for: impl Fn(ThingId) -> Option<ThingId>) {
        for mut taken in earlier.taken_away.take() {
            if let Some(thing) = taken.follower.thing().and_then(&own_for) {
                taken.follower = taken.follower.moved_to(self, thing);
                self.taken_away.borrow_mut().push(taken);
            }
        }
    }
}
