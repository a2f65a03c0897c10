//! Ending the life of an instance that came in stages, so that the budget can free its scenery in pieces.
//!
//! All that acts leaves the tree at once, and its scripts end. The scenery stays in the tree meanwhile, unless
//! something could tell: then the root is freed as any is, and the scenery is taken out of it between its leaving the
//! tree and its children's end.

use std::cell::Cell;
use std::rc::Rc;

use godot::classes::object::ConnectFlags;
use godot::prelude::*;
use rustc_hash::FxHashSet;

use super::build::Late;
use super::has_game_listeners;
use crate::engine::internals::groups::leave_groups;
use crate::engine::{direct, lineage, name, nodes_from, object_from, scene_tree};
use crate::scenes::findings::Connection;
use crate::scenes::freeing::free_last_first;
use crate::scenes::instance::Instance;
use crate::scenes::pool::Pool;
use crate::space::Pose;

pub(super) struct Piece {
    pub node: Gd<Node>,
    /// As it was made, so that a memory can name it once it is gone.
    pub name: StringName,
    /// Among the pieces. The root is its own.
    pub parent: usize,
    pub is_sliced: bool,
    /// It is sliced or a holder, and neither it nor any node above it acts.
    pub is_still: bool,
}

/// The nodes that a staged instance was put together from.
#[derive(Default)]
pub struct Pieces {
    /// Parents first.
    pub(super) all: Vec<Piece>,
    pub(super) late: Vec<Late>,
    /// Where the root was put, if it entered the tree before its scenery.
    pub(super) entered_at: Option<Pose>,
}

/// An instance as the game has left it.
#[derive(Default)]
struct Remains {
    /// The pieces that can wait for the budget, parents first.
    scenery: Vec<usize>,
    /// Their other children, which go at once.
    others: Vec<Gd<Node>>,
}

impl Pieces {
    pub fn take_nodes(&mut self) -> Vec<Gd<Node>> {
        self.late.clear();
        std::mem::take(&mut self.all).into_iter().map(|piece| piece.node).collect()
    }

    /// With all below it.
    pub(super) fn add_sliced(&mut self, node: Gd<Node>, parent: usize, is_still: bool) {
        let index = self.all.len();
        let children = direct::node::get_child_count(&node, false) as i32;
        self.all.push(Piece { name: direct::node::get_name(&node), node, parent, is_sliced: true, is_still });
        for at in 0..children {
            if let Some(child) = self.all[index].node.get_child(at) {
                self.add_sliced(child, index, is_still);
            }
        }
    }

    /// The paths of the sliced pieces that have been freed or taken out of the instance, without their children.
    pub fn lost_slices(&self) -> Vec<String> {
        let mut lost = Vec::new();
        let mut is_there = vec![true; self.all.len()];
        let Some(root) = self.all.first().and_then(|root| direct::alive(&root.node)) else { return lost };
        for (index, piece) in self.all.iter().enumerate().skip(1) {
            let is_in_place =
                direct::node::get_parent(&piece.node) == Some(self.all[piece.parent].node.instance_id_unchecked());
            let is_inside = is_in_place || direct::alive(&piece.node).is_some_and(|node| root.is_ancestor_of(&node));
            is_there[index] =
                is_there[piece.parent] && is_inside && !direct::object::is_queued_for_deletion(&piece.node);
            if piece.is_sliced && is_there[piece.parent] && !is_there[index] {
                lost.push(self.path_to(index));
            }
        }
        lost
    }

    pub fn has_slice(&self, node: &Gd<Node>) -> bool {
        self.all.iter().any(|piece| piece.is_sliced && piece.node.instance_id_unchecked() == node.instance_id())
    }

    fn path_to(&self, mut index: usize) -> String {
        let mut names = Vec::new();
        while index > 0 {
            names.push(self.all[index].name.to_string());
            index = self.all[index].parent;
        }
        names.reverse();
        names.join("/")
    }

    /// Only pieces that `may_wait` count as scenery, and only if the game has not moved them or given them a script.
    fn remains(&self, may_wait: impl Fn(&Piece) -> bool) -> Remains {
        const PREFETCHED: usize = 4;
        let mut remains = Remains::default();
        let mut is_inside = vec![false; self.all.len()];
        let mut waits = vec![false; self.all.len()];
        // The children of each piece that are not accounted for.
        let mut unknown = vec![0; self.all.len()];
        for (index, piece) in self.all.iter().enumerate() {
            if let Some(ahead) = self.all.get(index + PREFETCHED) {
                direct::prefetch(&ahead.node);
            }
            let parent = &self.all[piece.parent];
            let is_in_place = || direct::node::get_parent(&piece.node) == Some(parent.node.instance_id_unchecked());
            is_inside[index] = index == 0 || (is_inside[piece.parent] && is_in_place());
            if !is_inside[index] {
                continue;
            }
            let is_under_one_that_goes = index > 0 && may_wait(parent) && !waits[piece.parent];
            waits[index] =
                may_wait(piece) && !is_under_one_that_goes && direct::object::get_script(&piece.node).is_nil();
            if waits[index] {
                remains.scenery.push(index);
                unknown[index] = direct::node::get_child_count(&piece.node, false);
            }
            if index > 0 && waits[piece.parent] {
                unknown[piece.parent] -= 1;
                if !waits[index] {
                    remains.others.push(piece.node.clone());
                }
            }
        }
        if unknown.iter().any(|count| *count > 0) {
            let inside = self.all.iter().zip(is_inside).filter(|(_, is_inside)| *is_inside);
            let known: FxHashSet<_> = inside.map(|(piece, _)| piece.node.instance_id_unchecked()).collect();
            for &index in remains.scenery.iter().filter(|index| unknown[**index] > 0) {
                let children = self.all[index].node.get_children();
                remains.others.extend(children.iter_shared().filter(|child| !known.contains(&child.instance_id())));
            }
        }
        remains
    }

    /// Whether something could tell the remains' going bit by bit from `free()`.
    fn is_exit_watched(&self, remains: &Remains) -> bool {
        let holders = remains.scenery.iter().map(|index| &self.all[*index]).take_while(|piece| !piece.is_sliced);
        let others = remains.others.iter().cloned().flat_map(nodes_from);
        let is_ours = |listener: &Connection| {
            listener.target().is_some_and(|it| it.get_script().is_none() && it.get_class().begins_with("SpawnBudget"))
        };
        let listeners = |parent: Gd<Node>| Connection::from_signal(&parent, name!(c"child_exiting_tree"));
        let parents_listeners = self.all[0].node.get_parent().map(listeners).unwrap_or_default();
        parents_listeners.iter().any(|listener| listener.is_the_games() && !is_ours(listener))
            || scene_tree().is_some_and(|tree| has_game_listeners(&tree, name!(c"node_removed")))
            || holders.map(|piece| piece.node.clone()).chain(others).any(|node| hears_of_exits(&node))
    }

    /// Returns the slices' nodes, parents first, which are left to be freed.
    fn free_all_but_slices(mut self: Box<Self>, mut root: Gd<Node>) -> Vec<Gd<Node>> {
        let slices = Rc::new(Cell::new(Vec::new()));
        let taken = slices.clone();
        // As the last listener, it runs when the game has heard all of the exit.
        let take_slices = Callable::from_fn("take_slices", move |_| taken.set(self.take_out_slices()));
        root.connect_flags(name!(c"tree_exited"), &take_slices, ConnectFlags::ONE_SHOT);
        root.free();
        slices.take()
    }

    fn take_out_slices(&mut self) -> Vec<Gd<Node>> {
        let remains = self.remains(|piece| piece.is_sliced);
        free_last_first(&remains.others);
        for piece in remains.scenery.iter().map(|index| &self.all[*index]) {
            if !self.all[piece.parent].is_sliced {
                detach(&piece.node);
            }
        }
        self.keep(&remains.scenery);
        self.take_nodes()
    }

    /// Keeps only these, and leaves the others to whoever frees them.
    fn keep(&mut self, indices: &[usize]) {
        let mut wanted = indices.iter().peekable();
        let all = std::mem::take(&mut self.all).into_iter().enumerate();
        self.all = all.filter(|(index, _)| wanted.next_if_eq(&index).is_some()).map(|(_, piece)| piece).collect();
    }
}

fn hears_of_exits(node: &Gd<Node>) -> bool {
    let is_told = |script: Gd<Object>| {
        !script.is_class("GDScript")
            || node.has_method(name!(c"_exit_tree"))
            || node.has_method(name!(c"_notification"))
    };
    object_from(&direct::object::get_script(node)).is_some_and(is_told)
        || [name!(c"tree_exiting"), name!(c"tree_exited"), name!(c"child_exiting_tree")]
            .into_iter()
            .any(|signal| has_game_listeners(node, signal))
}

/// For nodes outside the tree, where only a script could still act. Returns all else of them, parents first.
fn free_the_scripted(tops: &[Gd<Node>]) -> Vec<Gd<Node>> {
    let nodes: Vec<_> = tops.iter().filter_map(direct::alive).flat_map(nodes_from).collect();
    for node in nodes.iter().rev().filter_map(direct::alive) {
        if !direct::object::get_script(&node).is_nil() {
            for child in node.get_children().iter_shared() {
                detach(&child);
            }
            node.free();
        }
    }
    nodes.iter().filter_map(direct::alive).collect()
}

fn detach(node: &Gd<Node>) {
    if let Some(node) = direct::alive(node)
        && let Some(mut parent) = node.get_parent()
    {
        parent.remove_child(&node);
    }
}

impl Instance {
    pub fn came_in_stages(&self) -> bool {
        let pieces = self.pieces.take();
        let has_pieces = pieces.is_some();
        self.pieces.set(pieces);
        has_pieces
    }
}

impl Pool {
    /// True if it has left the root and its scenery in the tree. Otherwise the caller frees the root, if it is still
    /// there.
    pub(in crate::scenes) fn begin_taking_down(&self, instance: &Instance) -> bool {
        let Some(mut pieces) = instance.pieces.take() else { return false };
        let Some(root) = instance.root().filter(|root| !root.is_queued_for_deletion()) else { return false };
        let mut remains = pieces.remains(|piece| piece.is_still);
        if remains.scenery.first() != Some(&0) || pieces.is_exit_watched(&remains) {
            self.free_each_later(pieces.free_all_but_slices(root), &instance.scene);
            return false;
        }

        // As in `free()`, all leave the tree, the last first, before any is freed.
        let place_in_tree = |node: &Gd<Node>| {
            let mut place: Vec<_> = lineage(node.clone()).map(|it| direct::node::get_index(&it, true)).collect();
            place.reverse();
            place
        };
        remains.others.sort_by_cached_key(place_in_tree);
        for node in remains.others.iter().rev() {
            detach(node);
        }
        self.free_each_later(free_the_scripted(&remains.others), &instance.scene);
        pieces.keep(&remains.scenery);
        let holders = pieces.all.iter().take_while(|piece| !piece.is_sliced).map(|piece| &piece.node);
        for holder in holders.clone().filter_map(direct::alive) {
            leave_groups(&holder, |_| {});
        }
        self.tweens.kill_those_bound_to(holders.filter_map(direct::alive));
        instance.pieces.set(Some(pieces));
        true
    }
}
