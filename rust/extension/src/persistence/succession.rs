//! A level that is replaced by a new copy of itself, which enters the tree before the old one has left, as in a
//! crossfade. The new copy's memories begin empty, and take over when the old ones go.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::saves::Record;

use super::active_memory::ActiveMemory;
use super::memories::Memories;
use crate::engine::{lineage, scene_tree};
use crate::space::spatial;
use crate::spawner::Spawner;

/// In metres.
const SAME_PLACE: f32 = 0.01;

impl Memories {
    /// For one that is leaving the tree. Runs user code.
    pub(super) fn successor_of(&self, spawner: &Spawner, old: &ActiveMemory) -> Option<Rc<ActiveMemory>> {
        let namesakes = self.with_key(&old.name().0);
        let [new] = &namesakes[..] else { return None };
        let new_node = new.node.get()?;
        let old_node = old.node.get()?;
        let level_name = new.identity.borrow().level_name.clone();
        // Copies that the game has named are different places.
        let is_named_alike =
            level_name.is_none() || level_name == old.identity.borrow().level_name || level_name == Some(old.name().1);
        if new.arrival.get() < old.arrival.get() || !is_named_alike || new.is_leaving(spawner) {
            return None;
        }
        let is_the_new_level = scene_tree()?
            .get_current_scene()
            .is_some_and(|level| level.is_ancestor_of(&new_node) && !level.is_ancestor_of(&old_node));
        let takes_over = is_the_new_level || (stand_together(new_node, old_node) && !has_progress(spawner, new));
        takes_over.then(|| new.clone())
    }
}

/// Whether two nodes are in two copies of one scene file.
pub(super) fn are_in_copies_of_a_level(one: &ActiveMemory, other: &ActiveMemory) -> bool {
    let level_of = |active: &ActiveMemory| std::iter::successors(active.node.get(), |node| node.get_owner()).last();
    let (Some(one), Some(other)) = (level_of(one), level_of(other)) else { return false };
    let file = one.get_scene_file_path();
    one != other && !file.is_empty() && file == other.get_scene_file_path()
}

fn stand_together(one: Gd<Node>, other: Gd<Node>) -> bool {
    let place_of = |node: Gd<Node>| lineage(node).find_map(|node| spatial(&node)?.place());
    match (place_of(one), place_of(other)) {
        (Some(one), Some(other)) => one.world == other.world && one.position.distance(other.position) < SAME_PLACE,
        (one, other) => one.is_none() && other.is_none(),
    }
}

/// Whether anything has happened there that taking over would undo.
fn has_progress(spawner: &Spawner, active: &ActiveMemory) -> bool {
    let is_changed = |record: &Record| {
        record.killed.is_some() || record.state.is_some() || record.extra.iter().any(|it| !it.freed.is_empty())
    };
    active.subject.counts(spawner).killed > 0 || active.subject.snapshot(spawner).records.iter().any(is_changed)
}
