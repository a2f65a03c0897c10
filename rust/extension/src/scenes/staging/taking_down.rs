//! Ending the life of an instance that came in stages, so that the budget can free it in pieces.

use godot::prelude::*;

use crate::engine::direct;
use crate::scenes::callbacks::run_exit_callbacks;
use crate::scenes::freeing::free_last_first;
use crate::scenes::instance::Instance;
use crate::scenes::pool::Pool;

/// The nodes by which a staged instance is taken down, parents first.
pub struct Pieces {
    /// They entered the tree early, and are freed under the budget.
    pub(super) scenery: Vec<Gd<Node>>,
    /// They entered at the end, and are freed at once.
    pub(super) acting: Vec<Gd<Node>>,
}

impl Pieces {
    pub fn into_scenery(self) -> Vec<Gd<Node>> {
        self.scenery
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
    /// Ends its scripts and all that acts at once, and leaves the scenery. False for one that did not come in stages.
    pub(in crate::scenes) fn begin_taking_down(&self, instance: &Instance) -> bool {
        let Some(pieces) = instance.pieces.take() else { return false };
        run_exit_callbacks(instance);
        let mut added = Vec::new();
        for (_, node) in instance.parts() {
            added.extend(node.get_children().iter_shared().filter(|child| direct::node::get_owner(child).is_none()));
        }
        free_last_first(&added);
        self.end_scripts(instance, |_| true);
        free_last_first(&pieces.acting);
        instance.pieces.set(Some(pieces));
        true
    }
}
