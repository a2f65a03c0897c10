//! The node that kept places are relative to, so that they hold when a level is moved.

use std::cell::Cell;

use glam::{Affine3A, Vec3};
use godot::prelude::*;

use crate::space::{Dimension, Pose, Spatial};

#[derive(Default)]
pub struct Anchor {
    node: Cell<Option<Spatial>>,
    /// From its space to its node's.
    offset: Affine3A,
    /// Its frame when it was last in the tree.
    last_frame: Cell<Affine3A>,
    /// How far the game has shifted its world without moving the node.
    unfollowed_shift: Cell<Vec3>,
    /// A shift of this frame, and where the node was before any. The game may move its nodes before or after it tells.
    new_shift: Cell<Vec3>,
    origin_before_shift: Cell<Vec3>,
}

impl Anchor {
    /// For a node that stood at `frame` in this anchor's space. The space moves with the node from there.
    pub fn following(node: Option<Spatial>, frame: Affine3A) -> Self {
        let offset = if frame.inverse().is_finite() { frame.inverse() } else { Affine3A::IDENTITY };
        Self { node: Cell::new(node), offset, ..Self::default() }
    }

    pub fn set(&self, node: Option<Spatial>) {
        self.node.set(node);
        self.origin_before_shift.set(self.node_frame().translation.into());
    }

    /// From its space to the world's.
    pub fn frame(&self) -> Affine3A {
        let mut frame = self.node_frame();
        frame.translation += glam::Vec3A::from(self.total_shift(frame.translation.into()));
        frame * self.offset
    }

    pub fn pose_of(&self, place: Affine3A, dimension: &dyn Dimension) -> Option<Pose> {
        Some(dimension.pose_of(self.frame() * place)).filter(|pose| pose.is_in_reach())
    }

    /// The node's frame in its space.
    pub fn place_of(&self, node: Spatial) -> Option<Affine3A> {
        // A child's own transform has no rounding from a trip through world space.
        let place = if self.is_parent_of(node) && !node.is_top_level() {
            self.offset.inverse() * node.local_pose()?.frame()
        } else {
            self.frame().inverse() * node.frame()?
        };
        place.is_finite().then_some(place)
    }

    pub fn note_shift(&self, offset: Vec3) {
        self.new_shift.update(|shift| shift + offset);
    }

    /// Call it in the first tick after a shift.
    pub fn settle_shift(&self) {
        let origin = self.node_frame().translation.into();
        self.unfollowed_shift.set(self.total_shift(origin));
        self.new_shift.set(Vec3::ZERO);
        self.origin_before_shift.set(origin);
    }

    fn total_shift(&self, origin: Vec3) -> Vec3 {
        let shift = self.new_shift.get();
        let has_followed = origin.distance(self.origin_before_shift.get()) > shift.length() / 2.0;
        self.unfollowed_shift.get() + if has_followed { Vec3::ZERO } else { shift }
    }

    /// One that is scaled to nothing counts as not moved.
    fn node_frame(&self) -> Affine3A {
        if let Some(frame) = self.node.get().and_then(|node| node.frame()).filter(|it| it.inverse().is_finite()) {
            self.last_frame.set(frame);
        }
        self.last_frame.get()
    }

    fn is_parent_of(&self, node: Spatial) -> bool {
        let parent: Option<Gd<Node>> = node.node().and_then(|node| node.get_parent());
        let is_unshifted = self.unfollowed_shift.get() == Vec3::ZERO && self.new_shift.get() == Vec3::ZERO;
        is_unshifted && parent.is_some() && parent == self.node.get().and_then(|anchor| anchor.node())
    }
}
