//! Moves a visual child smoothly between the steps of its throttled parent, one step behind.

use std::cell::RefCell;

use glam::Affine3A;
use godot::prelude::*;

use crate::engine::{NodeRef, affine_of, transform_of};
use crate::runtime::in_tree;

struct Motion {
    node: Gd<Node3D>,
    /// Its own local transform, which scripts and animations see while they run.
    rest: Transform3D,
    from: Affine3A,
    to: Affine3A,
    ticks_done: u32,
    ticks: u32,
}

#[derive(Default)]
pub(super) struct Glide(RefCell<Option<Motion>>);

impl Glide {
    /// Puts the node at rest for a call, and returns where it was seen.
    pub fn interrupt(&self, node: NodeRef<Node3D>, parent: &Gd<Node>) -> Option<Affine3A> {
        let node = in_tree(&node.get()?).filter(|node| parent.is_instance_valid() && parent.is_ancestor_of(node))?;
        let seen_at = affine_of(node.get_global_transform());
        self.finish();
        Some(seen_at)
    }

    pub fn resume(&self, node: NodeRef<Node3D>, from: Affine3A, ticks: u32) {
        let Some(mut node) = node.get().as_ref().and_then(in_tree) else { return };
        let (rest, to) = (node.get_transform(), affine_of(node.get_global_transform()));
        if !from.abs_diff_eq(to, 1e-5) {
            self.0.replace(Some(Motion { node: node.clone(), rest, from, to, ticks_done: 0, ticks }));
            node.set_global_transform(transform_of(from));
        }
    }

    #[inline]
    pub fn advance(&self) {
        let mut motion = self.0.borrow_mut();
        let Some(gliding) = motion.as_mut().filter(|motion| motion.ticks_done < motion.ticks) else { return };
        gliding.ticks_done += 1;
        let share = gliding.ticks_done as f32 / gliding.ticks as f32;
        let [from, to] = [gliding.from, gliding.to].map(|end| end.to_scale_rotation_translation());
        let between = Affine3A::from_scale_rotation_translation(
            from.0.lerp(to.0, share),
            from.1.slerp(to.1, share),
            from.2.lerp(to.2, share),
        );
        let node = in_tree(&gliding.node).filter(|_| between.is_finite());
        drop(motion);
        if let Some(mut node) = node {
            node.set_global_transform(transform_of(between));
        }
    }

    pub fn finish(&self) {
        if let Some(mut motion) = self.0.take().filter(|motion| motion.node.is_instance_valid()) {
            motion.node.set_transform(motion.rest);
        }
    }
}
