//! Moves a visual child smoothly between the steps of its throttled parent, one step behind.

use std::cell::Cell;

use glam::Affine3A;
use godot::prelude::*;

use crate::space::{Pose, Spatial};

struct Motion {
    node: Spatial,
    /// Its own local transform, which scripts and animations see while they run.
    rest: Pose,
    from: Affine3A,
    to: Affine3A,
    ticks_done: u32,
    ticks: u32,
}

#[derive(Default)]
pub(super) struct Glide(Cell<Option<Box<Motion>>>);

impl Glide {
    /// Puts the node at rest for a call, and returns where it was seen.
    pub fn interrupt(&self, node: Spatial, parent: &Gd<Node>) -> Option<Affine3A> {
        node.node().filter(|node| parent.is_instance_valid() && parent.is_ancestor_of(node))?;
        node.frame().inspect(|_| self.finish())
    }

    pub fn resume(&self, node: Spatial, from: Affine3A, ticks: u32) {
        if let Some((to, rest)) = node.frame().filter(|to| !from.abs_diff_eq(*to, 1e-5)).zip(node.local_pose()) {
            self.0.set(Some(Box::new(Motion { node, rest, from, to, ticks_done: 0, ticks })));
            node.set_frame(from);
        }
    }

    #[inline]
    pub fn advance(&self) {
        let Some(mut motion) = self.0.take() else { return };
        let step = (motion.ticks_done < motion.ticks).then(|| {
            motion.ticks_done += 1;
            let share = motion.ticks_done as f32 / motion.ticks as f32;
            let [from, to] = [motion.from, motion.to].map(|end| end.to_scale_rotation_translation());
            let (scale, rotation) = (from.0.lerp(to.0, share), from.1.slerp(to.1, share));
            (motion.node, Affine3A::from_scale_rotation_translation(scale, rotation, from.2.lerp(to.2, share)))
        });
        self.0.set(Some(motion));
        step.filter(|(_, frame)| frame.is_finite()).inspect(|(node, frame)| node.set_frame(*frame));
    }

    pub fn finish(&self) {
        self.0.take().inspect(|motion| motion.node.set_local_pose(motion.rest));
    }
}
