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

impl Motion {
    fn frame(&self) -> Affine3A {
        let share = self.ticks_done as f32 / self.ticks as f32;
        let (from_scale, from_rotation, from_position) = self.from.to_scale_rotation_translation();
        let (to_scale, to_rotation, to_position) = self.to.to_scale_rotation_translation();
        Affine3A::from_scale_rotation_translation(
            from_scale.lerp(to_scale, share),
            from_rotation.slerp(to_rotation, share),
            from_position.lerp(to_position, share),
        )
    }
}

#[derive(Default)]
pub(super) struct Glide(Cell<Option<Box<Motion>>>);

impl Glide {
    /// Puts the node at rest for a call, and returns where it was seen. `None` for one that is not below `parent`.
    pub fn interrupt(&self, node: Spatial, parent: &Gd<Node>) -> Option<Affine3A> {
        let child = node.node()?;
        if !parent.is_instance_valid() || !parent.is_ancestor_of(&child) {
            return None;
        }
        let seen_at = node.frame()?;
        self.finish();
        Some(seen_at)
    }

    /// After the call: puts the node back where it was seen, to reach its new place in so many ticks.
    pub fn resume(&self, node: Spatial, from: Affine3A, ticks: u32) {
        if let Some(to) = node.frame()
            && !from.abs_diff_eq(to, 1e-5)
            && let Some(rest) = node.local_pose()
        {
            self.0.set(Some(Box::new(Motion { node, rest, from, to, ticks_done: 0, ticks })));
            node.set_frame(from);
        }
    }

    /// By one physics tick.
    #[inline]
    pub fn advance(&self) {
        let Some(mut motion) = self.0.take() else { return };
        if motion.ticks_done >= motion.ticks {
            self.0.set(Some(motion));
            return;
        }
        motion.ticks_done += 1;
        let node = motion.node;
        let frame = motion.frame();
        // Put back first, because moving the node may notify a script, which may end the glide.
        self.0.set(Some(motion));
        if frame.is_finite() {
            node.set_frame(frame);
        }
    }

    pub fn finish(&self) {
        if let Some(motion) = self.0.take() {
            motion.node.set_local_pose(motion.rest);
        }
    }
}
