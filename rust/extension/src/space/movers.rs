//! The bodies in the tree that move. Godot has no list of them, so the tree is walked, a slice at a time.

use std::cell::Cell;

use glam::Vec3;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::spatial::Spatial;
use super::{DIMENSIONS, spatial};
use crate::engine::{StateCell, direct, scene_tree};

const NODES_PER_SLICE: usize = 128;
/// In metres a tick. A slower body still holds a projectile that it has moved onto, and is hit from inside.
const FAST: f32 = 0.3;
/// Further than this it was teleported.
const FASTEST: f32 = 50.0;
const SLOW_LOOKS_PER_TICK: usize = 64;

#[derive(Clone, Copy)]
pub struct Mover {
    pub id: InstanceId,
    spatial: Spatial,
    pub position: Vec3,
    /// Since the tick before.
    pub shift: Vec3,
}

#[derive(Default)]
pub struct Movers {
    /// Each with how many of its children are left.
    pending: StateCell<Vec<(Gd<Node>, i32)>>,
    bodies: StateCell<Vec<(InstanceId, Spatial)>>,
    /// By the walk so far, each with its depth.
    found: StateCell<Vec<(usize, InstanceId, Spatial)>>,
    watched: StateCell<FxHashMap<InstanceId, Mover>>,
    cursor: Cell<usize>,
}

impl Movers {
    /// True when a walk has ended.
    pub fn walk_a_slice(&self, enters: impl Fn(&Gd<Node>) -> bool) -> bool {
        let (mut pending, mut found) = (self.pending.borrow_mut(), self.found.borrow_mut());
        let with_children = |node: Gd<Node>| (direct::node::get_child_count(&node, false) as i32, node);
        if pending.is_empty() {
            pending.extend(
                scene_tree()
                    .and_then(|tree| tree.get_root())
                    .map(|root| with_children(root.upcast()))
                    .map(|(count, root)| (root, count)),
            );
        }
        for _ in 0..NODES_PER_SLICE {
            let Some((parent, left)) = pending.last_mut() else { break };
            *left = (*left).min(direct::node::get_child_count(parent, false) as i32) - 1;
            let Some(node) = (*left >= 0).then(|| parent.get_child(*left)).flatten() else {
                pending.pop();
                continue;
            };
            let is_mover = DIMENSIONS.iter().any(|dimension| dimension.is_moving_body(&node));
            found.extend(
                is_mover.then(|| Some((pending.len(), node.instance_id_unchecked(), spatial(&node)?))).flatten(),
            );
            pending.extend(Some(node).filter(&enters).map(with_children).map(|(count, node)| (node, count)));
        }
        if pending.is_empty() {
            found.sort_by_key(|(depth, ..)| *depth);
            self.bodies.replace(found.drain(..).map(|(_, id, body)| (id, body)).collect());
        }
        pending.is_empty()
    }

    /// As of the last whole walk, and those nearest the root first, as a player is.
    pub fn bodies(&self, most: usize) -> Vec<Gd<Node>> {
        self.bodies.borrow().iter().filter_map(|(_, body)| body.node()).take(most).collect()
    }

    /// Call it in each physics tick. Those that are fast are followed, and the others take turns at being timed.
    pub fn fast_ones(&self) -> Vec<Mover> {
        let (mut watched, bodies) = (self.watched.borrow_mut(), self.bodies.borrow());
        watched.retain(|_, mover| {
            let position = mover.spatial.position().unwrap_or(mover.position);
            (mover.shift, mover.position) = (position - mover.position, position);
            (FAST..FASTEST).contains(&mover.shift.length())
        });
        let mut fast: Vec<_> = watched.values().copied().collect();
        fast.sort_unstable_by_key(|mover| mover.id);
        for _ in 0..SLOW_LOOKS_PER_TICK.min(bodies.len()) {
            self.cursor.update(|cursor| (cursor + 1) % bodies.len());
            let (id, spatial) = bodies[self.cursor.get()];
            watched.extend(spatial.position().map(|position| (id, Mover { id, spatial, position, shift: Vec3::ZERO })));
        }
        fast
    }

    /// For a tick in which [`Self::fast_ones`] is not called.
    pub fn lose_track(&self) {
        self.watched.borrow_mut().clear();
    }
}
