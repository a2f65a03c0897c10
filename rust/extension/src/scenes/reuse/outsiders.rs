//! Nodes that still hold on to a parked instance, such as a RemoteTransform3D. A freed one's id would mean nothing to
//! them.
//!
//! Nothing lists who holds a node. So while anything is pooled, all that could are known. They are looked at a few in
//! each frame, and an instance is reused once all have been seen since it was parked.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use spawn_budget_core::scenes::{Lap, Rounds};

use crate::classes::{HearsAddedNodes, Receiver};
use crate::engine::{StateCell, direct, in_tree, muted, name};
use crate::scenes::handlers::{Outsider, collision_exceptions, stop_ignoring, target_of_remote};
use crate::scenes::instance::{Instance, State};
use crate::scenes::pool::Pool;

const LOOKS_PER_STEP: usize = 128;
/// Each costs a call for every collider that is restored.
const MOST_CASTS: usize = 64;

/// The laps that a parked instance waits for.
#[derive(Clone, Copy, Default)]
pub struct Laps {
    remotes: Lap,
    bodies: Lap,
}

#[derive(Default)]
pub(super) struct Outsiders {
    /// To the tree's `node_added`, while anything is pooled.
    is_listening: Cell<bool>,
    by_class: StateCell<FxHashMap<StringName, Option<Outsider>>>,
    known: StateCell<FxHashSet<InstanceId>>,
    /// When this many are known, those that have left the tree are forgotten.
    clean_up_at: Cell<usize>,
    remotes: StateCell<Rounds<Gd<Node>>>,
    bodies: StateCell<Rounds<Gd<Node>>>,
    /// Those that are part of no instance, with their depth, and nearest the tree's root first, as a player's are.
    casts: StateCell<Vec<(usize, Gd<Node>)>>,
}

impl Outsiders {
    /// Forgets it where it has not.
    fn stays(&self, node: &Gd<Node>) -> bool {
        let is_there = direct::node::is_inside_tree(node);
        if !is_there {
            self.known.borrow_mut().remove(&node.instance_id_unchecked());
        }
        is_there
    }

    /// Those that have left the tree cost next to nothing, and do not count.
    fn take_next(&self, rounds: &StateCell<Rounds<Gd<Node>>>) -> Vec<Gd<Node>> {
        let mut rounds = rounds.borrow_mut();
        let mut next = Vec::new();
        while next.len() < LOOKS_PER_STEP
            && let Some(node) = rounds.take_next()
        {
            if self.stays(&node) {
                next.extend(direct::alive(&node));
                rounds.push(node);
            }
        }
        next
    }

    fn clean_up(&self) {
        self.remotes.borrow_mut().retain(|node| self.stays(node));
        self.bodies.borrow_mut().retain(|node| self.stays(node));
        self.casts.borrow_mut().retain(|(_, node)| self.stays(node));
        self.clean_up_at.set(2 * self.known.borrow().len() + LOOKS_PER_STEP);
    }
}

impl HearsAddedNodes for Pool {
    fn note_node_added(&self, id: InstanceId) {
        let outsiders = &self.reuse.outsiders;
        let Some(node) = direct::from_id::<Node>(id) else { return };
        let class = direct::class_name(&node);
        let Some(kind) = *outsiders.by_class.borrow_mut().entry(class).or_insert_with(|| Outsider::of(&node)) else {
            return;
        };
        let is_in_an_instance = || direct::lineage_ids(&node).any(|above| self.is_a_container(above));
        // Instances have these by the thousand, and seldom aim them at each other.
        let is_left_out = matches!(kind, Outsider::Cast | Outsider::Attachment) && is_in_an_instance();
        if is_left_out || !outsiders.known.borrow_mut().insert(id) {
            return;
        }
        match kind {
            Outsider::Remote | Outsider::Attachment => outsiders.remotes.borrow_mut().push(node),
            Outsider::Body => outsiders.bodies.borrow_mut().push(node),
            Outsider::Cast => {
                let depth = direct::lineage_ids(&node).count();
                let mut casts = outsiders.casts.borrow_mut();
                let position = casts.partition_point(|(other, _)| *other <= depth);
                casts.insert(position, (depth, node));
            }
        }
        if outsiders.known.borrow().len() >= outsiders.clean_up_at.get() {
            outsiders.clean_up();
        }
    }
}

impl Pool {
    /// Whoever else listens to `node_added` has to share it.
    pub fn receiver(&self) -> &Receiver {
        &self.context.receiver
    }

    /// Once a frame, and whenever an instance is wanted that waits for it.
    pub fn look_at_outsiders(&self) {
        let outsiders = &self.reuse.outsiders;
        for remote in outsiders.take_next(&outsiders.remotes) {
            // Only a new id makes it let go: setting the same path again does nothing.
            if let Some(instance) = target_of_remote(&remote).and_then(|target| self.parked_around(&target)) {
                self.retire_parked(
                    &instance,
                    "a RemoteTransform or a BoneAttachment3D still pointed at it. Clear its path first.",
                );
            }
        }
        let bodies = outsiders.take_next(&outsiders.bodies);
        if bodies.is_empty() {
            return;
        }
        let with_exceptions = |body| collision_exceptions(body).into_iter().flatten().map(move |other| (body, other));
        // The engine complains of each exception with a body that has been freed.
        for (body, other) in muted(|| bodies.iter().flat_map(with_exceptions).collect::<Vec<_>>()) {
            if self.parked_around(&other).is_some_and(|instance| instance.is_stripped())
                && let Some(mut body) = in_tree(body)
            {
                body.call(name!(c"remove_collision_exception_with"), vslice![other]);
            }
        }
    }

    /// Whether anything but this addon is connected to the tree's `node_added`.
    pub(in crate::scenes) fn is_node_added_heard(&self, tree: &Gd<SceneTree>) -> bool {
        self.context.receiver.are_added_nodes_heard_by_the_game(tree)
    }

    pub(super) fn begin_laps_for(&self, instance: &Instance) -> Laps {
        self.start_listening();
        let outsiders = &self.reuse.outsiders;
        let has_bodies = instance.colliders() > 0 && instance.is_stripped();
        let bodies = if has_bodies { outsiders.bodies.borrow_mut().begin_lap() } else { Lap::default() };
        Laps { remotes: outsiders.remotes.borrow_mut().begin_lap(), bodies }
    }

    pub(super) fn have_passed(&self, laps: Laps) -> bool {
        let outsiders = &self.reuse.outsiders;
        outsiders.remotes.borrow().has_passed(laps.remotes) && outsiders.bodies.borrow().has_passed(laps.bodies)
    }

    pub(super) fn end_exceptions_of_casts(&self, instance: &Instance) {
        let casts = self.reuse.outsiders.casts.borrow();
        let nearest: Vec<_> = casts.iter().filter_map(|(_, cast)| direct::alive(cast)).take(MOST_CASTS).collect();
        drop(casts);
        if !nearest.is_empty() {
            for (_, node) in instance.parts_where(|part| part.handlers.collides()) {
                stop_ignoring(&node, &nearest);
            }
        }
    }

    /// For when nothing is pooled any more. Listening adds a little to every node that enters the tree.
    pub(super) fn stop_listening(&self) {
        if self.reuse.outsiders.is_listening.take() {
            self.context.receiver.stop_hearing_added_nodes::<Self>();
        }
    }

    fn start_listening(&self) {
        if !self.reuse.outsiders.is_listening.replace(true) {
            self.context.receiver.hear_added_nodes::<Self>();
        }
    }

    fn is_a_container(&self, node: InstanceId) -> bool {
        self.free_lists_under(node).iter().any(|free_list| free_list.scene.dimension().is_some())
    }

    fn parked_around(&self, node: &Gd<Node>) -> Option<Rc<Instance>> {
        direct::lineage_ids(node).find_map(|above| self.parking.get(above))
    }

    pub(super) fn retire_parked(&self, instance: &Rc<Instance>, cause: &str) {
        if instance.state.get() != State::AwaitsFreeing {
            self.note_retirement(&instance.scene, cause.into());
            self.free_later(instance);
        }
    }
}
