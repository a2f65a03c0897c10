//! Naming what a save holds for a loaded level and has found no owner there.

use std::cell::Cell;

use godot::classes::Os;
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Memories;
use crate::engine::{StateCell, lineage, messages, nodes_from, scene_tree};
use crate::spawner::Spawner;

/// A level's scripts get this long to make their sources and to set their entries.
const FRAMES_UNTIL_A_LOOK: u32 = 30;
const MOST_NAMED: usize = 8;

#[derive(Default)]
pub(super) struct Reporting {
    frames_left: Cell<Option<u32>>,
    current_scene: Cell<Option<InstanceId>>,
    /// By key: the level in which a memory was last. If the game has freed it there, a save that has it is no fault.
    last_seen_in: StateCell<FxHashMap<String, InstanceId>>,
    /// What has been warned of.
    told: StateCell<FxHashSet<String>>,
}

impl Reporting {
    pub fn note_owner(&self, key: &str, owner: &Gd<Node>) {
        if let Some(level) = lineage(owner.clone()).find(is_a_level) {
            self.last_seen_in.borrow_mut().insert(key.to_owned(), level.instance_id());
        }
    }

    pub fn look_soon(&self) {
        if Os::singleton().is_debug_build() {
            self.frames_left.set(Some(FRAMES_UNTIL_A_LOOK));
        }
    }
}

impl Memories {
    /// `with_generated` adds the records that no script has added in this run.
    pub fn unclaimed(&self, spawner: &Spawner, with_generated: bool) -> Vec<String> {
        let mut names = self.memories_without_an_owner();
        for active in self.all().iter().filter(|active| !active.is_set_aside()) {
            let key = active.identity.borrow().address.key.clone();
            names.extend(active.subject.unclaimed(spawner, with_generated).iter().map(|it| format!("{key}: {it}")));
        }
        names
    }

    pub(super) fn report_now_and_then(&self, spawner: &Spawner) {
        let reporting = &self.reporting;
        if self.archive.borrow().has_unclaimed() {
            let scene = scene_tree().and_then(|tree| tree.get_current_scene()).map(|scene| scene.instance_id());
            if reporting.current_scene.replace(scene) != scene {
                reporting.look_soon();
            }
        }
        let Some(frames_left) = reporting.frames_left.get() else { return };
        reporting.frames_left.set(frames_left.checked_sub(1));
        if frames_left > 0 {
            return;
        }
        let mut names = self.unclaimed(spawner, false);
        names.retain(|name| !reporting.last_seen_in.borrow().get(name).is_some_and(|level| level.lookup_validity()));
        names.retain(|name| reporting.told.borrow_mut().insert(name.clone()));
        if !names.is_empty() {
            let rest = if names.len() > MOST_NAMED {
                format!(" and {} more", names.len() - MOST_NAMED)
            } else {
                String::new()
            };
            names.truncate(MOST_NAMED);
            messages::warn(format!(
                "The saved world has state that nothing in the level has claimed: \"{}\"{rest}. It is kept for the \
                 next save. If its node was replaced, give the new one's SpawnBudgetMemory the old key.",
                names.join("\", \"")
            ));
        }
    }

    fn memories_without_an_owner(&self) -> Vec<String> {
        let waiting: Vec<_> =
            self.archive.borrow().never_claimed().map(|it| (it.address(), it.inside.clone())).collect();
        if waiting.is_empty() {
            return Vec::new();
        }
        let Some(root) = scene_tree().and_then(|tree| tree.get_root()) else {
            return Vec::new();
        };
        let mut levels = FxHashMap::default();
        for node in nodes_from(root.upcast()) {
            if is_a_level(&node) {
                levels.insert(node.get_scene_file_path().to_string(), node);
            }
        }
        let mut names = Vec::new();
        for (address, inside) in waiting {
            let level = levels.get(address.file().unwrap_or(&address.under));
            let is_loaded = level.is_some_and(|level| inside.is_empty() || level.get_node_or_null(&inside).is_some());
            // Where another has that key, this is for a copy of the level that is not loaded.
            let is_for_a_copy =
                self.with_key(&address.key).iter().any(|it| it.identity.borrow().address.ids == address.ids);
            if is_loaded && !is_for_a_copy {
                names.push(address.key);
            }
        }
        names
    }
}

/// A scene that is placed in another is part of that, and has memories of its own.
fn is_a_level(node: &Gd<Node>) -> bool {
    node.get_owner().is_none() && !node.get_scene_file_path().is_empty()
}
