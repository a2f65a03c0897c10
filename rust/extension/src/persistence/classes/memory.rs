//! SpawnBudgetMemory: its properties, its key, and its joining and leaving `Memories`.

use std::rc::Rc;

use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::classes::{Membership, Presence, Running, missing_plugin_warning, refresh_in_editor, setters};
use crate::engine::{lineage, messages, nodes_from};
use crate::persistence::active_memory::ActiveMemory;
use crate::persistence::instance_state::MemorySettings;
use crate::persistence::memories::Memories;
use crate::persistence::source_memory::SourceMemory;
use crate::persistence::subject::{MemoryCounts, Subject, SubjectNode};
use crate::sources::{SpawnSource, SpawnSource2D};
use crate::space::{THREE_D, TWO_D};
use crate::spawner::Feature;

/// These go by name, because the features are above this layer. Each has a twin whose name ends with "2D".
const STREAMER_CLASS: &str = "SpawnBudgetStreamer";
const PARENT_CLASSES: [&str; 4] = ["SpawnSource", "SpawnBudgetDirector", "SpawnBudgetCrowd", STREAMER_CLASS];
const NO_PARENT: &str = "It remembers nothing here. Make it a child of a source, a director, a streamer or a crowd.";

/// Makes its parent remember who was killed, and bring back the others as themselves.
///
/// Add it as a child of a source, a director, a streamer or a crowd, 2D or 3D. What it holds lasts across distance
/// and level changes, and is in `SpawnBudget.save_world()`.
///
/// ```gdscript
/// var memory := SpawnBudgetMemory.new()
/// memory.remembered_properties = ["health", "Inventory:items"]
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct SpawnBudgetMemory {
    /// Its name in the saved world, as of entering the tree. Empty means its parent's place in the level,
    /// which holds when that is renamed or moved in the editor.
    #[export]
    #[var(set)]
    key: GString,

    /// Such as `health`, or `Inventory:items` for a child's. They are set before `_ready`, and again after it.
    #[export]
    #[var(set)]
    remembered_properties: PackedStringArray,

    /// Off, each comes back where a new one would.
    #[export]
    #[var(set)]
    #[init(val = true)]
    remember_transform: bool,

    /// After this much game time with no viewer there, its parent starts afresh. 0 is never.
    #[export(range = (0.0, 3600.0, 1.0, or_greater, suffix = "s"))]
    #[var(set)]
    forget_after: f64,

    membership: Option<(Membership<Feature<Memories>>, Rc<ActiveMemory>)>,
    /// Tells, when it enters the tree again, whether the world was loaded meanwhile.
    load_count_at_leaving: Option<u64>,
    base: Base<Node>,
}

setters!(SpawnBudgetMemory {
    set_key => key: [GString],
    set_remembered_properties => remembered_properties: [PackedStringArray],
    set_remember_transform => remember_transform: [bool],
    set_forget_after => forget_after: [f64],
}
    /// Its parent starts afresh: the killed come back, and the living are replaced.
    #[func(gd_self)]
    fn forget(this: Gd<Self>) {
        let Some((memories, active)) = this.bind().open() else { return };
        memories.forget(&memories.spawner, &active);
    }

    /// How many are away, and will come back as themselves.
    #[func]
    fn get_remembered_count(&self) -> i64 {
        self.counts().away as i64
    }

    /// How many were killed, and have not been replaced.
    #[func]
    fn get_killed_count(&self) -> i64 {
        self.counts().killed as i64
    }

    /// Its configuration warnings, each with its fix.
    #[func]
    fn get_warnings(&self) -> PackedStringArray {
        self.warnings().iter().map(GString::from).collect()
    }
);

#[godot_api]
impl INode for SpawnBudgetMemory {
    fn on_notification(&mut self, what: NodeNotification) {
        match Presence::from_notification(what) {
            Some(Presence::Arrives | Presence::Reborn) => self.join(),
            Some(Presence::Leaves) => self.leave(),
            None => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.get_warnings()
    }
}

impl SpawnBudgetMemory {
    fn open(&self) -> Option<(Rc<Feature<Memories>>, Rc<ActiveMemory>)> {
        let (membership, active) = self.membership.as_ref()?;
        let (memories, ()) = membership.open("SpawnBudgetMemory")?;
        Some((memories, active.clone()))
    }

    fn counts(&self) -> MemoryCounts {
        self.open().map(|(memories, active)| active.subject.counts(&memories.spawner)).unwrap_or_default()
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::from_iter(missing_plugin_warning());
        let parent = self.base().get_parent();
        if !parent.as_ref().is_some_and(can_have_a_memory) {
            warnings.push(NO_PARENT.into());
        }
        let node = self.to_gd().upcast::<Node>();
        let has_the_same_key = |other: &Gd<Node>| {
            *other != node
                && other.is_class("SpawnBudgetMemory")
                && other.get("key") == self.key.to_variant()
                && (!self.key.is_empty() || other.get_parent() == parent)
        };
        if let Some(other) = nodes_from(level_of(node.clone())).into_iter().find(has_the_same_key) {
            warnings.push(format!("\"{}\" has the same key. Give each its own.", messages::path_of(&other)));
        }
        warnings
    }

    fn edited(&mut self) {
        refresh_in_editor(self.base_mut().upcast_mut());
        let Some((_, active)) = self.open() else { return };
        let listed = self.remembered_properties.as_slice();
        active.forget_after.set(self.forget_after);
        let properties = listed.iter().map(|name| name.to_string().trim().to_owned()).collect();
        active.set_settings(MemorySettings::new(active.node, properties, self.remember_transform));
    }

    fn join(&mut self) {
        let Some(memories) = Feature::<Memories>::for_node(&self.base()) else { return };
        if self.membership.is_some() {
            return;
        }
        let node = self.to_gd().upcast::<Node>();
        let Some(parent) = self.base().get_parent() else { return };
        let Some(subject) = subject_of(&parent) else {
            // Gives up the bind: a Logger may hear the message.
            let _reentrant = self.base_mut();
            messages::warn(format!("{}: {NO_PARENT}", messages::describe(&node)));
            return;
        };
        let active = ActiveMemory::new(&node, subject);
        let key = self.key.to_string();
        self.membership = Some((Membership::new(&memories, ()), active.clone()));
        self.edited();
        let has_missed_a_load = self.load_count_at_leaving.is_some_and(|count| count != memories.load_count());
        let is_attached = {
            // Gives up the bind: restoring ends the parent's instances, and their handlers may use this memory.
            let _reentrant = self.base_mut();
            memories.attach(&memories.spawner, &active, key, has_missed_a_load)
        };
        if !is_attached {
            self.membership = None;
        }
    }

    fn leave(&mut self) {
        let Some((memories, active)) = self.open() else { return };
        self.membership = None;
        self.load_count_at_leaving = Some(memories.load_count());
        // Gives up the bind: detaching reads the instances, whose scripts may use this memory.
        let _reentrant = self.base_mut();
        memories.detach(&memories.spawner, &active);
    }
}

fn can_have_a_memory(node: &Gd<Node>) -> bool {
    PARENT_CLASSES.contains(&node.get_class().to_string().trim_end_matches("2D"))
}

fn subject_of(parent: &Gd<Node>) -> Option<Rc<dyn Subject>> {
    let level = parent.get_owner().or_else(|| parent.get_tree().get_current_scene());
    parent.clone().try_dynify::<dyn SubjectNode>().ok()?.dyn_bind().subject(level)
}

#[paired]
#[godot_dyn]
impl SubjectNode for SpawnSource {
    fn subject(&self, level: Option<Gd<Node>>) -> Option<Rc<dyn Subject>> {
        Some(Rc::new(SourceMemory::new(self.id()?, THREE_D, level)))
    }
}

/// The root of the outermost scene that has the node in its file.
fn level_of(mut node: Gd<Node>) -> Gd<Node> {
    while let Some(above) = scene_above(&node) {
        node = above;
    }
    node
}

/// The node's owner. What a streamer spawns has none, and belongs to that streamer. A node that was made in code
/// belongs to the nearest streamer or instanced scene above it.
fn scene_above(node: &Gd<Node>) -> Option<Gd<Node>> {
    let belongs_to = |ancestor: &Gd<Node>| {
        ancestor.get_class().to_string().starts_with(STREAMER_CLASS)
            || (node.get_scene_file_path().is_empty() && !ancestor.get_scene_file_path().is_empty())
    };
    node.get_owner().or_else(|| lineage(node.clone()).skip(1).find(belongs_to))
}
