//! A scene's size, and whether it is a floor or needs one, from its files. No script runs.

use std::rc::Rc;

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use spawn_budget_core::Bounds;

use super::bare_nodes::BareNodes;
use crate::scenes::pool::Pool;
use crate::scenes::scene::Scene;
use crate::space::{Dimension, Pose};

const NODES_PER_STEP: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PhysicsRole {
    Free,
    /// It has static colliders.
    Floor,
    /// It has none, and a body that would fall.
    Body,
}

#[derive(Clone, Copy, Debug)]
pub struct Measures {
    /// In its root's space.
    pub bounds: Bounds,
    pub physics_role: PhysicsRole,
    /// Its root's own transform.
    pub frame: Affine3A,
}

impl Measures {
    /// `frame` is the node's, in its root's space.
    fn add(&mut self, node: &Gd<Node>, frame: Affine3A, dimension: &dyn Dimension) {
        let extent = dimension.staging().extent_of(node).map(|extent| extent.transformed(frame));
        if let Some(extent) = extent.filter(|extent| extent.size().is_finite()) {
            self.bounds = self.bounds.with(extent);
        }
        if dimension.staging().is_floor(node) {
            self.physics_role = PhysicsRole::Floor;
        } else if self.physics_role == PhysicsRole::Free && dimension.is_moving_body(node) {
            self.physics_role = PhysicsRole::Body;
        }
    }
}

pub struct Measuring {
    scene: Rc<Scene>,
    bare: BareNodes,
    are_all_made: bool,
    /// The nodes that are yet to be measured, each with its parent's frame.
    pending: Vec<(usize, Affine3A)>,
    measures: Measures,
}

impl Measuring {
    pub fn of(scene: &Rc<Scene>) -> Self {
        let measures = Measures {
            bounds: Bounds::between(Vec3::ZERO, Vec3::ZERO),
            physics_role: PhysicsRole::Free,
            frame: Affine3A::IDENTITY,
        };
        Self {
            scene: scene.clone(),
            bare: BareNodes::of(&scene.packed),
            are_all_made: false,
            pending: vec![(0, Affine3A::IDENTITY)],
            measures,
        }
    }

    /// The last step gives the result.
    pub fn step(&mut self, pool: &Pool, dimension: &dyn Dimension) -> Option<Measures> {
        if !self.are_all_made {
            self.are_all_made = self.bare.step(NODES_PER_STEP);
            return None;
        }
        for _ in 0..NODES_PER_STEP {
            let Some((index, above)) = self.pending.pop() else { return Some(self.finish(pool)) };
            let Some(part) = self.bare.nodes.get(index) else { continue };
            let pose = dimension.spatial(&part.node).and_then(|it| it.local_pose());
            let own = pose.map_or(Affine3A::IDENTITY, Pose::frame);
            if index == 0 {
                self.measures.frame = own;
            }
            let frame = if index == 0 { above } else { above * own };
            self.measures.add(&part.node, frame, dimension);
            self.pending.extend(part.children.iter().map(|child| (*child, frame)));
        }
        None
    }

    /// A large scene's nodes are left for the budget to free.
    fn finish(&mut self, pool: &Pool) -> Measures {
        if self.bare.nodes.len() > 4 * NODES_PER_STEP {
            pool.free_each_later(self.bare.take_nodes(), &self.scene);
        }
        self.measures
    }
}
