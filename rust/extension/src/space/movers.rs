//! The bodies in the tree that move. Godot has no list of them, so the tree is walked, a slice at a time.

use std::cell::Cell;

use glam::Vec3;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::spatial::Spatial;
use super::{DIMENSIONS, spatial};
use crate::engine::{StateCell, direct, scene_tree};

const NODES_PER_SLICE: usize = 128;
/// In metres a tick. A slower body cannot pass a projectile between two ticks: it covers it, and is hit from inside.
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

/// A node whose children the walk is going through, from the last to the first.
struct Visit {
    node: Gd<Node>,
    children_left: i32,
}

impl Visit {
    fn of(node: Gd<Node>) -> Self {
        Self { children_left: child_count(&node), node }
    }

    fn next_child(&mut self) -> Option<Gd<Node>> {
        // The game may have removed children, or freed the node, since the last slice.
        self.children_left = self.children_left.min(child_count(&self.node)) - 1;
        if self.children_left >= 0 { self.node.get_child(self.children_left) } else { None }
    }
}

fn child_count(node: &Gd<Node>) -> i32 {
    direct::node::get_child_count(node, false) as i32
}

#[derive(Clone, Copy)]
struct Body {
    id: InstanceId,
    spatial: Spatial,
}

#[derive(Default)]
pub struct Movers {
    /// The walk's stack.
    pending: StateCell<Vec<Visit>>,
    /// Of the last whole walk.
    bodies: StateCell<Vec<Body>>,
    /// Of the walk so far.
    found: StateCell<Vec<Body>>,

    watched: StateCell<FxHashMap<InstanceId, Mover>>,
    cursor: Cell<usize>,
}

impl Movers {
    pub fn walk_a_slice(&self) {
        let mut pending = self.pending.borrow_mut();
        let mut found = self.found.borrow_mut();
        if pending.is_empty()
            && let Some(root) = scene_tree().and_then(|tree| tree.get_root())
        {
            pending.push(Visit::of(root.upcast()));
        }
        for _ in 0..NODES_PER_SLICE {
            let Some(visit) = pending.last_mut() else { break };
            let Some(node) = visit.next_child() else {
                pending.pop();
                continue;
            };
            let is_mover = DIMENSIONS.iter().any(|dimension| dimension.is_moving_body(&node));
            if is_mover && let Some(spatial) = spatial(&node) {
                found.push(Body { id: node.instance_id_unchecked(), spatial });
            }
            pending.push(Visit::of(node));
        }
        if pending.is_empty() {
            self.bodies.replace(found.drain(..).collect());
        }
    }

    /// Call it in each physics tick. Those that are fast are followed, and the others take turns at being timed.
    pub fn fast_ones(&self) -> Vec<Mover> {
        let mut watched = self.watched.borrow_mut();
        let bodies = self.bodies.borrow();
        watched.retain(|_, mover| {
            let position = mover.spatial.position().unwrap_or(mover.position);
            mover.shift = position - mover.position;
            mover.position = position;
            (FAST..FASTEST).contains(&mover.shift.length())
        });
        let mut fast: Vec<_> = watched.values().copied().collect();
        fast.sort_unstable_by_key(|mover| mover.id);
        for _ in 0..SLOW_LOOKS_PER_TICK.min(bodies.len()) {
            self.cursor.update(|cursor| (cursor + 1) % bodies.len());
            let Body { id, spatial } = bodies[self.cursor.get()];
            if let Some(position) = spatial.position() {
                watched.insert(id, Mover { id, spatial, position, shift: Vec3::ZERO });
            }
        }
        fast
    }

    /// For a tick in which [`Self::fast_ones`] is not called.
    pub fn lose_track(&self) {
        self.watched.borrow_mut().clear();
    }
}
