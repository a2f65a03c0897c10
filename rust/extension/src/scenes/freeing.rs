//! Freeing instances, at once or under the budget, fast enough to keep memory bounded.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::{Need, Offer};

use super::instance::{Instance, State};
use super::pool::Pool;
use super::scene::Scene;
use super::strays::Strays;
use crate::engine::{StateCell, Stopwatch, direct};
use crate::scheduler::{Payer, Worker};

/// An instance with more nodes is freed in pieces, from its last leaf.
const MOST_NODES_AT_ONCE: usize = 64;
const PIECES_PER_STEP: usize = 16;
/// While more than this many wait to be freed, each new instance makes one of them overdue.
const TOLERATED_BACKLOG: usize = 256;

/// An instance that is to be freed.
struct Unwanted {
    root: InstanceId,
    /// Parents first.
    pieces: Vec<Gd<Node>>,
    scene: Rc<Scene>,
    milliseconds_so_far: f64,
    /// Last, since a script may free its own.
    _strays: Strays,
}

impl Drop for Unwanted {
    /// When the game quits, nothing else frees what is outside the tree.
    fn drop(&mut self) {
        for piece in self.pieces.iter().filter_map(direct::alive) {
            if piece.get_parent().is_none() {
                piece.free();
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Freeing {
    unwanted: StateCell<VecDeque<Unwanted>>,
    /// How many are to be freed whatever the budget.
    overdue: Cell<usize>,
}

impl Freeing {
    fn push(&self, root: InstanceId, pieces: Vec<Gd<Node>>, strays: Strays, scene: &Rc<Scene>) {
        let unwanted = Unwanted { root, pieces, scene: scene.clone(), milliseconds_so_far: 0.0, _strays: strays };
        self.unwanted.borrow_mut().push_back(unwanted);
    }

    fn predict_next(&self) -> Option<f64> {
        let unwanted = self.unwanted.borrow();
        let Unwanted { pieces, scene, .. } = unwanted.front()?;
        let meter = if pieces.len() > 1 { &scene.costs.free_piece } else { &scene.costs.free };
        Some(meter.predict())
    }
}

/// Frees what is queued, and then the surplus of the free lists.
struct FreeingWorker<'a>(&'a Pool);

impl Worker for FreeingWorker<'_> {
    fn offer(&self) -> Option<Offer> {
        let pool = self.0;
        let of_a_surplus = || Some(pool.next_surplus()?.scene.costs.free.predict());
        let Some(milliseconds) = pool.freeing.predict_next().or_else(of_a_surplus) else {
            pool.freeing.overdue.set(0);
            return None;
        };
        Some(Offer { milliseconds, need: if pool.freeing.overdue.get() > 0 { Need::Overdue } else { Need::Normal } })
    }

    fn work(&self) -> Payer {
        let pool = self.0;
        let stopwatch = Stopwatch::start();
        let is_queue_empty = pool.freeing.unwanted.borrow().is_empty();
        if is_queue_empty && let Some(surplus) = pool.next_surplus() {
            pool.free_later(&surplus);
        }
        let Some(mut next) = pool.freeing.unwanted.borrow_mut().pop_front() else { return Payer::default() };
        let scene = next.scene.clone();
        let is_in_pieces = next.pieces.len() > 1;
        let pieces = next.pieces.split_off(next.pieces.len().saturating_sub(PIECES_PER_STEP));
        free_last_first(&pieces);
        if is_in_pieces {
            scene.costs.free_piece.record(stopwatch);
        }
        next.milliseconds_so_far += stopwatch.milliseconds();
        if next.pieces.is_empty() {
            scene.costs.free.record_milliseconds(next.milliseconds_so_far);
            let _freed = pool.parking.remove(next.root);
            pool.freeing.overdue.update(|count| count.saturating_sub(1));
        } else {
            pool.freeing.unwanted.borrow_mut().push_front(next);
        }
        Payer::from(&scene.account)
    }
}

impl Pool {
    pub fn freeing_worker(&self) -> impl Worker {
        FreeingWorker(self)
    }

    pub fn free_now(&self, instance: &Instance) {
        if let Some(root) = instance.root().filter(|root| !root.is_queued_for_deletion()) {
            let stopwatch = Stopwatch::start();
            root.free();
            instance.scene.costs.free.record(stopwatch);
        }
        if !instance.is_unwanted.get() {
            self.note_used_up(&instance.scene);
        }
    }

    /// Takes those that wait to be freed out of a holder that is about to go, and would free them all in one frame.
    pub fn detach_unwanted(&self, holder: &Gd<Node>) {
        let children: Vec<_> = holder.get_children().iter_shared().collect();
        for child in children.iter().filter_map(direct::alive) {
            if self.parking.get(child.instance_id()).is_some_and(|it| it.state.get() == State::AwaitsFreeing) {
                holder.clone().remove_child(&child);
            }
        }
    }

    /// For a parked instance.
    pub(super) fn free_later(&self, instance: &Rc<Instance>) {
        self.forget(instance.id);
        if instance.state.replace(State::AwaitsFreeing) == State::AwaitsFreeing {
            return;
        }
        self.parking.add(instance);
        let is_large = instance.is_stripped() && instance.template.parts.len() > MOST_NODES_AT_ONCE;
        let pieces = match instance.pieces.take() {
            Some(mut pieces) => pieces.take_nodes(),
            None if is_large => instance.all_nodes(),
            None => Vec::from_iter(instance.root()),
        };
        self.freeing.push(instance.id, pieces, Strays::default(), &instance.scene);
    }

    /// For the nodes of an instance that never lived, parents first. The root is freed with all of them in one step,
    /// unless they are many and `may_split`.
    pub(super) fn free_nodes_later(&self, mut nodes: Vec<Gd<Node>>, may_split: bool, scene: &Rc<Scene>) {
        if !may_split || nodes.len() <= MOST_NODES_AT_ONCE {
            nodes.truncate(1);
        }
        self.free_unused_later(nodes, scene);
    }

    /// For nodes that never lived and need not be under their root, which is the first.
    pub(super) fn free_unused_later(&self, nodes: Vec<Gd<Node>>, scene: &Rc<Scene>) {
        if let Some(root) = nodes.first() {
            let strays = Strays::of(root, &self.classes);
            self.freeing.push(root.instance_id_unchecked(), nodes, strays, scene);
        }
    }

    /// For what is left of an instance that has lived.
    pub(super) fn free_each_later(&self, nodes: Vec<Gd<Node>>, scene: &Rc<Scene>) {
        if let Some(root) = nodes.first() {
            self.freeing.push(root.instance_id_unchecked(), nodes, Strays::default(), scene);
        }
    }

    /// Memory grows only by new instances, so it is they that pay for a backlog.
    pub(super) fn note_new_instance(&self) {
        let surplus = self.surplus_count();
        let backlog = self.freeing.unwanted.borrow().len() + surplus;
        if backlog > TOLERATED_BACKLOG + self.freeing.overdue.get() {
            self.freeing.overdue.update(|count| count + 1);
        }
    }
}

/// Skips those that have gone meanwhile, with their parent or through a script.
pub(super) fn free_last_first(nodes: &[Gd<Node>]) {
    for node in nodes.iter().rev().filter_map(direct::alive) {
        node.free();
    }
}
