use std::cell::Cell;
use std::rc::Rc;

use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use spawn_budget_paired::paired;

use crate::classes::{Membership, Presence, Running, missing_plugin_warning, refresh_in_editor, setters};
use crate::engine::files::file_named;
use crate::engine::{lineage, messages, nodes_from};
use crate::persistence::remembering::Remembering;
use crate::persistence::sources::of_source;
use crate::persistence::subject::{Subject, SubjectNode};
use crate::persistence::{IN_FILE, Memories, Present};
use crate::sources::{SpawnSource, SpawnSource2D};
use crate::space::{THREE_D, TWO_D};
use crate::spawner::Feature;

const PARENTS: [&str; 3] = ["SpawnSource", "SpawnBudgetDirector", "SpawnBudgetStreamer"];
const NO_PARENT: &str = "It remembers nothing here. Make it a child of a source, a director or a streamer.";

/// Makes its parent remember who was killed, and bring back the others as themselves.
///
/// Add it as a child of a source, a director or a streamer, 2D or 3D. What it holds lasts across distance and level
/// changes, and is in `SpawnBudget.save_world()`.
///
/// ```gdscript
/// var memory := SpawnBudgetMemory.new()
/// memory.remembered_properties = ["health", "Inventory:items"]
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct SpawnBudgetMemory {
    /// Its name in the saved world, as of entering the tree. Empty means the level's file and its parent's path in that.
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

    membership: Option<(Membership<Feature<Memories>>, Rc<Present>)>,
    loads_at_leaving: Option<u64>,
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
        let opened = this.bind().open();
        opened.inspect(|(feature, present)| present.restore(&feature.spawner, None, false));
    }

    /// How many are away, and will come back as themselves.
    #[func]
    fn get_remembered_count(&self) -> i64 {
        self.open().map_or(0, |(feature, present)| present.subject.counts(&feature.spawner)[0] as i64)
    }

    /// How many were killed, and have not been replaced.
    #[func]
    fn get_killed_count(&self) -> i64 {
        self.open().map_or(0, |(feature, present)| present.subject.counts(&feature.spawner)[1] as i64)
    }

    /// Its configuration warnings, each with its fix.
    #[func]
    fn get_warnings(&self) -> PackedStringArray {
        let (node, parent) = (self.to_gd().upcast::<Node>(), self.base().get_parent());
        let is_placed = parent.as_ref().is_some_and(|it| PARENTS.contains(&it.get_class().to_string().trim_end_matches("2D")));
        let is_a_twin = |other: &Gd<Node>| {
            *other != node && other.is_class("SpawnBudgetMemory") && other.get("key") == self.key.to_variant() && (!self.key.is_empty() || other.get_parent() == parent)
        };
        let twin = nodes_from(level_of(node.clone())).into_iter().find(is_a_twin);
        let twin = twin.map(|it| format!("\"{}\" has the same key. Give each its own.", messages::path_of(&it)));
        missing_plugin_warning().into_iter().chain((!is_placed).then(|| NO_PARENT.into())).chain(twin).map(|it| GString::from(&it)).collect()
    }
);

#[godot_api]
impl INode for SpawnBudgetMemory {
    fn on_notification(&mut self, what: NodeNotification) {
        match Presence::from_notification(what) {
            Some(Presence::Arrives | Presence::Reborn) => drop(self.join()),
            Some(Presence::Leaves) => drop(self.leave()),
            None => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.get_warnings()
    }
}

impl SpawnBudgetMemory {
    fn open(&self) -> Option<(Rc<Feature<Memories>>, Rc<Present>)> {
        let (membership, present) = self.membership.as_ref()?;
        Some((membership.open("SpawnBudgetMemory")?.0, present.clone()))
    }

    fn edited(&mut self) {
        refresh_in_editor(self.base_mut().upcast_mut());
        if let Some((_, present)) = self.open() {
            let properties =
                self.remembered_properties.as_slice().iter().map(|it| it.to_string().trim().to_owned()).collect();
            present.forget_after.set(self.forget_after);
            present.subject.set_remembering(Rc::new(Remembering {
                node: present.node,
                properties,
                keeps_transform: self.remember_transform,
            }));
        }
    }

    fn join(&mut self) -> Option<()> {
        let feature = Feature::<Memories>::for_node(&self.base()).filter(|_| self.membership.is_none())?;
        let (node, parent) = (self.to_gd().upcast::<Node>(), self.base().get_parent()?);
        let level = level_of(parent.clone());
        let Some(subject) = subject_of(&parent) else {
            let _reentrant = self.base_mut();
            messages::warn(format!("{}: {NO_PARENT}", messages::describe(&node)));
            return None;
        };
        let file = file_named(&level.get_scene_file_path());
        let (key, uid) = match self.key.is_empty() {
            true if file.path.is_empty() => (parent.get_path().to_string(), file.uid),
            true => (format!("{}{IN_FILE}{}", file.path, level.get_path_to(&parent)), file.uid),
            false => (self.key.to_string(), String::new()),
        };
        let present = Rc::new(Present {
            key,
            uid,
            node: (&node).into(),
            subject,
            forget_after: Cell::default(),
            away: Cell::default(),
        });
        self.membership = Some((Membership::new(&feature, ()), present.clone()));
        self.edited();
        let has_missed_a_load = self.loads_at_leaving.is_some_and(|loads| loads != feature.loads());
        // Gives up the bind: what is there already ends, and its handlers may use this memory.
        let is_attached = (self.base_mut(), feature.attach(&feature.spawner, &present, has_missed_a_load)).1;
        self.membership.take_if(|_| !is_attached);
        Some(())
    }

    fn leave(&mut self) -> Option<()> {
        let (feature, present) = self.open()?;
        (self.membership, self.loads_at_leaving) = (None, Some(feature.loads()));
        let _reentrant = self.base_mut();
        feature.detach(&feature.spawner, &present);
        Some(())
    }
}

fn subject_of(parent: &Gd<Node>) -> Option<Rc<dyn Subject>> {
    let level = parent.get_owner().or_else(|| parent.get_tree().get_current_scene());
    parent.clone().try_dynify::<dyn SubjectNode>().ok()?.dyn_bind().subject(level)
}

#[paired]
#[godot_dyn]
impl SubjectNode for SpawnSource {
    fn subject(&self, level: Option<Gd<Node>>) -> Option<Rc<dyn Subject>> {
        Some(of_source(self.id()?, THREE_D, level))
    }
}

/// The outermost scene that has it in its file. What a streamer brings is part of the streamer's level.
fn level_of(node: Gd<Node>) -> Gd<Node> {
    let above = |node: &Gd<Node>| {
        let is_a_streamer = |it: &Gd<Node>| it.get_class().to_string().starts_with(PARENTS[2]);
        let has_a_file = |it: &Gd<Node>| node.get_scene_file_path().is_empty() && !it.get_scene_file_path().is_empty();
        node.get_owner().or_else(|| lineage(node.clone()).skip(1).find(|it| is_a_streamer(it) || has_a_file(it)))
    };
    std::iter::successors(Some(node.clone()), above).last().unwrap_or(node)
}
