//! The nodes that a streamer's children stand under. A game may move one, and its children move with it.

use std::cell::Cell;
use std::rc::Rc;

use glam::Affine3A;
use godot::prelude::*;

use super::state::StreamerState;
use crate::engine::NodeRef;
use crate::persistence::Anchor;

const LOOKS_PER_FRAME: usize = 16;
/// In metres. One that is nearer than this to where it was has not moved.
const LEAST_MOVE: f32 = 0.01;

/// A grouping node, or the streamer itself.
#[derive(Default)]
pub(super) struct Group {
    pub node: NodeRef<Node>,
    /// Its space is the streamer's, as the level was made.
    pub anchor: Rc<Anchor>,
    /// From there to the streamer's space as it is now.
    pub drift: Cell<Affine3A>,
}

impl StreamerState {
    /// Looks at the next few groups. True if one has moved.
    pub(super) fn follow_groups(&self) -> bool {
        let groups = self.groups.borrow();
        let to_streamer = self.location.get().frame.inverse();
        let first = self.frames.get() as usize * LOOKS_PER_FRAME;
        let mut moved = Vec::new();
        for turn in 0..LOOKS_PER_FRAME.min(groups.len()) {
            let group = &groups[first.wrapping_add(turn) % groups.len()];
            let drift = to_streamer * group.anchor.frame();
            if drift.is_finite() && !drift.abs_diff_eq(group.drift.get(), LEAST_MOVE) {
                group.drift.set(drift);
                moved.push(group);
            }
        }
        if !moved.is_empty() {
            self.records.refile_where(|record| moved.iter().any(|group| Rc::ptr_eq(group, &record.group)));
            self.search_again();
        }
        !moved.is_empty()
    }
}
