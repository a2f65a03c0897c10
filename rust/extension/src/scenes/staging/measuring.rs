//! A scene's size and what it stands on, from its files. No script runs.

use std::rc::Rc;

use glam::{Affine3A, Vec3};
use spawn_budget_core::Bounds;

use super::unpacking::Unpacking;
use crate::scenes::Pool;
use crate::scenes::scene::Scene;
use crate::space::{Dimension, Pose};

const NODES_PER_STEP: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Footing {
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
    pub footing: Footing,
    /// Its root's own transform.
    pub frame: Affine3A,
}

pub struct Measuring {
    scene: Rc<Scene>,
    unpacking: Unpacking,
    is_unpacked: bool,
    /// The nodes that are yet to be measured, each with its parent's frame.
    pending: Vec<(usize, Affine3A)>,
    measures: Measures,
}

impl Measuring {
    pub fn of(scene: &Rc<Scene>) -> Self {
        let measures = Measures {
            bounds: Bounds::between(Vec3::ZERO, Vec3::ZERO),
            footing: Footing::Free,
            frame: Affine3A::IDENTITY,
        };
        let (unpacking, pending) = (Unpacking::lenient(&scene.packed), vec![(0, Affine3A::IDENTITY)]);
        Self { scene: scene.clone(), unpacking, is_unpacked: false, pending, measures }
    }

    /// The last step gives the result.
    pub fn step(&mut self, pool: &Pool, dimension: &dyn Dimension) -> Option<Measures> {
        if !self.is_unpacked {
            self.is_unpacked = self.unpacking.step(NODES_PER_STEP, &pool.classes).unwrap_or(true);
            return None;
        }
        for _ in 0..NODES_PER_STEP {
            let Some((index, above)) = self.pending.pop() else { return Some(self.finish(pool)) };
            let Some(part) = self.unpacking.nodes.get(index) else { continue };
            let own =
                dimension.spatial(&part.node).and_then(|it| it.local_pose()).map_or(Affine3A::IDENTITY, Pose::frame);
            let (frame, measures) = (if index == 0 { above } else { above * own }, &mut self.measures);
            let extent = dimension
                .scenes()
                .extent_of(&part.node)
                .map(|it| it.transformed(frame))
                .filter(|it| it.size().is_finite());
            measures.bounds = extent.map_or(measures.bounds, |extent| measures.bounds.with(extent));
            measures.frame = if index == 0 { own } else { measures.frame };
            if dimension.scenes().is_floor(&part.node) {
                measures.footing = Footing::Floor;
            } else if measures.footing == Footing::Free && dimension.is_moving_body(&part.node) {
                measures.footing = Footing::Body;
            }
            self.pending.extend(part.children.iter().map(|child| (*child, frame)));
        }
        None
    }

    /// A large scene's nodes are left for the budget to free.
    fn finish(&mut self, pool: &Pool) -> Measures {
        if self.unpacking.nodes.len() > 4 * NODES_PER_STEP {
            let nodes: Vec<_> = std::mem::take(&mut self.unpacking.nodes).into_iter().map(|it| it.node).collect();
            pool.push_unwanted(nodes[0].instance_id_unchecked(), nodes, &self.scene);
        }
        self.measures
    }
}
