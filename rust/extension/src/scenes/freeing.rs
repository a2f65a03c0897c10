//! Freeing under the budget, and keeping memory bounded.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use godot::prelude::*;
use spawn_budget_core::{Need, Offer};

use super::Pool;
use super::instance::{Instance, State};
use super::reuse::FreeList;
use super::scene::Scene;
use crate::engine::{StateCell, Stopwatch, direct};
use crate::scheduler::{Payer, Worker};

/// A larger instance is freed this many pieces at a time, from its last leaf.
const PIECES_PER_STEP: usize = 16;
const MOST_NODES_AT_ONCE: usize = 64;
/// While more than this many wait to be freed, each new instance makes one of them overdue.
const TOLERATED_BACKLOG: usize = 256;
/// A scene that only we hold is kept this long after its last use, for a game that loads it for each one.
const GRACE_SECONDS: f64 = 2.0;

/// An instance that is to be freed.
struct Unwanted {
    root: InstanceId,
    /// Parents first.
    pieces: Vec<Gd<Node>>,
    scene: Rc<Scene>,
    milliseconds_so_far: f64,
}

impl Drop for Unwanted {
    /// When the game quits, nothing else frees what is outside the tree.
    fn drop(&mut self) {
        self.pieces.iter().filter_map(direct::alive).filter(|it| it.get_parent().is_none()).for_each(Gd::free);
    }
}

#[derive(Default)]
pub struct Freeing {
    unwanted: StateCell<VecDeque<Unwanted>>,
    with_surplus: StateCell<VecDeque<Weak<FreeList>>>,
    overdue: Cell<usize>,
}

struct Freer<'a>(&'a Pool);

impl Worker for Freer<'_> {
    fn offer(&self) -> Option<Offer> {
        let freeing = &self.0.freeing;
        let first = freeing.unwanted.borrow().front().map(|it| (it.scene.clone(), it.pieces.len()));
        let Some((scene, pieces)) = first.or_else(|| self.0.next_surplus().map(|it| (it.scene.clone(), 1))) else {
            freeing.overdue.set(0);
            return None;
        };
        let milliseconds = if pieces > 1 { &scene.costs.free_piece } else { &scene.costs.free }.predict();
        Some(Offer { milliseconds, need: if freeing.overdue.get() > 0 { Need::Overdue } else { Need::Normal } })
    }

    fn work(&self) -> Payer {
        let (pool, stopwatch) = (self.0, Stopwatch::start());
        if pool.freeing.unwanted.borrow().is_empty() {
            pool.next_surplus().inspect(|surplus| pool.free_later(surplus));
        }
        let Some(mut next) = pool.freeing.unwanted.borrow_mut().pop_front() else { return Payer::default() };
        let (scene, is_in_pieces) = (next.scene.clone(), next.pieces.len() > 1);
        let pieces = next.pieces.split_off(next.pieces.len().saturating_sub(PIECES_PER_STEP));
        pieces.iter().rev().filter_map(direct::alive).for_each(Gd::free);
        is_in_pieces.then(|| scene.costs.free_piece.record(stopwatch));
        next.milliseconds_so_far += stopwatch.milliseconds();
        if next.pieces.is_empty() {
            scene.costs.free.record_milliseconds(next.milliseconds_so_far);
            let _freed = pool.parked.borrow_mut().remove(&next.root);
            pool.freeing.overdue.update(|count| count.saturating_sub(1));
        } else {
            pool.freeing.unwanted.borrow_mut().push_front(next);
        }
        Payer::from(&scene.account)
    }
}

impl Pool {
    pub fn freeing_worker(&self) -> impl Worker {
        Freer(self)
    }

    /// Leaves all that is parked under `holder`, or all that is parked or stocked, for the budget to free.
    pub fn discard_parked(&self, holder: Option<InstanceId>) {
        let is_meant = |other: InstanceId| holder.is_none_or(|holder| holder == other);
        for free_list in self.free_lists().into_iter().filter(|free_list| is_meant(free_list.holder)) {
            let parked = free_list.list.borrow_mut().clear();
            parked.iter().for_each(|instance| self.free_later(instance));
        }
        let just_parked = self.just_parked.borrow().clone();
        just_parked.iter().filter(|it| it.holder.is_none_or(is_meant)).for_each(|it| it.is_unwanted.set(true));
        self.scenes().iter().filter(|_| holder.is_none()).for_each(|scene| self.trim_stock(scene, false));
    }

    /// The holder is about to be freed, and would free them all in one go.
    pub fn detach_unwanted(&self, holder: &Gd<Node>) {
        for child in holder.get_children().iter_shared().collect::<Vec<_>>().iter().filter_map(direct::alive) {
            if self.parked.borrow().get(&child.instance_id()).is_some_and(|it| it.state.get() == State::Unwanted) {
                holder.clone().remove_child(&child);
            }
        }
    }

    /// Shrinks what has been idle, and lets go of the scenes that nobody else holds.
    pub fn tidy(&self) {
        let (now, trim_after) = (self.now.get(), self.settings.get().trim_after);
        let is_idle = |since: f64| trim_after > 0.0 && now - since >= trim_after;
        for free_list in self.free_lists().iter().filter(|it| is_idle(it.list.borrow().last_used)) {
            free_list.list.borrow_mut().trim(free_list.scene.is_held_by_the_game());
            self.note_surplus(free_list);
        }
        let is_empty = |list: &Rc<FreeList>| Rc::strong_count(list) == 1 && list.members() == 0;
        let empty: Vec<_> = self.free_lists.borrow_mut().extract_if(|_, list| is_empty(list)).collect();
        drop(empty);
        for scene in self.scenes() {
            let (last_used, prewarmed) = {
                let stock = scene.stock.borrow();
                (stock.last_used, stock.prewarmed)
            };
            let is_held = scene.is_held_by_the_game();
            if is_idle(last_used) || !(is_held || prewarmed > 0 || now - last_used < GRACE_SECONDS) {
                self.trim_stock(&scene, is_held);
            }
        }
        let is_unused = |scene: &Rc<Scene>| {
            Rc::strong_count(scene) == 1 && !scene.is_held_by_the_game() && scene.stock.borrow().ready.is_empty()
        };
        let unused: Vec<_> = self.scenes.borrow_mut().extract_if(|_, scene| is_unused(scene)).collect();
        drop(unused);
    }

    /// For a parked instance.
    pub fn free_later(&self, instance: &Rc<Instance>) {
        self.forget(instance.id);
        if instance.state.replace(State::Unwanted) != State::Unwanted {
            self.parked.borrow_mut().insert(instance.id, instance.clone());
            let is_large = instance.stripped.get() && instance.template.parts.len() > MOST_NODES_AT_ONCE;
            let own = || if is_large { instance.all_nodes() } else { Vec::from_iter(instance.root()) };
            self.push_unwanted(instance.id, instance.pieces.take().map_or_else(own, |it| it.early), &instance.scene);
        }
    }

    /// For nodes that never lived, parents first. Unless they may be freed one by one, the root alone.
    pub fn free_nodes_later(&self, mut nodes: Vec<Gd<Node>>, may_split: bool, scene: &Rc<Scene>) {
        nodes.truncate(if may_split && nodes.len() > MOST_NODES_AT_ONCE { usize::MAX } else { 1 });
        nodes
            .first()
            .map(Gd::instance_id_unchecked)
            .into_iter()
            .for_each(|root| self.push_unwanted(root, std::mem::take(&mut nodes), scene));
    }

    pub fn push_unwanted(&self, root: InstanceId, pieces: Vec<Gd<Node>>, scene: &Rc<Scene>) {
        self.freeing.unwanted.borrow_mut().push_back(Unwanted {
            root,
            pieces,
            scene: scene.clone(),
            milliseconds_so_far: 0.0,
        });
    }

    pub fn note_surplus(&self, free_list: &Rc<FreeList>) {
        if free_list.parked() > free_list.limit(self.settings.get()) && !free_list.awaits_trimming.replace(true) {
            self.freeing.with_surplus.borrow_mut().push_back(Rc::downgrade(free_list));
        }
    }

    /// Memory grows only by new instances, so it is they that pay for a backlog.
    pub fn note_new_instance(&self) {
        let surplus_of = |list: Rc<FreeList>| list.parked().saturating_sub(list.limit(self.settings.get()));
        let surplus: usize = self.freeing.with_surplus.borrow().iter().filter_map(Weak::upgrade).map(surplus_of).sum();
        if self.freeing.unwanted.borrow().len() + surplus > TOLERATED_BACKLOG + self.freeing.overdue.get() {
            self.freeing.overdue.update(|count| count + 1);
        }
    }

    fn trim_stock(&self, scene: &Rc<Scene>, keeps_prewarmed: bool) {
        let surplus = scene.stock.borrow_mut().trim(keeps_prewarmed);
        surplus.into_iter().for_each(|root| self.free_nodes_later(vec![root], false, scene));
    }

    fn next_surplus(&self) -> Option<Rc<Instance>> {
        loop {
            if let Some(free_list) = { self.freeing.with_surplus.borrow().front()?.upgrade() } {
                match free_list.list.borrow().surplus(free_list.configured_limit(self.settings.get())) {
                    Some(surplus) => return Some(surplus.clone()),
                    None => free_list.awaits_trimming.set(false),
                }
            }
            self.freeing.with_surplus.borrow_mut().pop_front();
        }
    }
}
