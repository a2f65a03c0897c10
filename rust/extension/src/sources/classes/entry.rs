//! The entry resource, and which of a list of entries can be spawned.

use godot::prelude::*;
use spawn_budget_core::sources::EntryRules;

use crate::classes::{ObjectList, PropertyMap, clamped, setters};
use crate::engine::count_from;
use crate::scenes::{Misfit, misfit, root_class};
use crate::sources::source::{Choice, TargetCrowd};
use crate::space::RootKind;

/// One scene that a source or a director may spawn, and how often it is picked.
///
/// ```gdscript
/// var entry := SpawnBudgetEntry.new()
/// entry.scene = preload("res://enemy.tscn")
/// entry.weight = 3.0
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct SpawnBudgetEntry {
    /// The scene to spawn. Its root is a Node3D, or a Node2D for the 2D classes.
    #[export]
    #[var(set)]
    scene: Option<Gd<PackedScene>>,
    /// A crowd, from the source or director that lists this entry. The entry then adds members to that, and needs no
    /// scene.
    #[export]
    #[var(set, hint = NODE_PATH_VALID_TYPES, hint_string = "SpawnBudgetCrowd,SpawnBudgetCrowd2D")]
    crowd: NodePath,
    /// Its share of the picks, against the weights of the other entries. 0 skips it, unless it has an `exact_count`.
    #[export(range = (0.0, 10.0, 0.01, or_greater))]
    #[var(set)]
    #[init(val = 1.0)]
    weight: f64,
    /// Off skips it.
    #[export]
    #[var(set)]
    #[init(val = true)]
    enabled: bool,
    /// Set on the root of each instance before its `_ready`, over the source's own `properties`.
    #[export]
    properties: PropertyMap,
    /// A signal of the root, such as `died`, that counts the kill and leaves the body, as `SpawnBudget.mark_dead` does.
    #[export]
    #[var(set)]
    death_signal_name: StringName,
    /// Above 0: exactly this many in each wave or full source, whatever its weight. The other entries fill the rest.
    #[export_group(name = "Waves")]
    #[export(range = (0.0, 100.0, or_greater))]
    #[var(set)]
    exact_count: i64,
    /// The most that one source or director has alive at once. 0 is no limit.
    #[export(range = (0.0, 100.0, or_greater))]
    #[var(set)]
    alive_limit: i64,
    /// Under a director, it is not picked before the director's clock reads this.
    #[export(range = (0.0, 600.0, 0.1, or_greater, suffix = "s"))]
    #[var(set)]
    active_from_seconds: f64,
    /// Under a director, it is not picked once the director's clock reads this. 0 is never.
    #[export(range = (0.0, 600.0, 0.1, or_greater, suffix = "s"))]
    #[var(set)]
    active_until_seconds: f64,
    /// In place of its scene, while it has a crowd and none. A save knows the entry by this scene's name.
    stand_in: Option<(NodePath, Gd<PackedScene>)>,
    base: Base<Resource>,
}

setters!(SpawnBudgetEntry {
    set_scene => scene: [Option<Gd<PackedScene>>],
    set_crowd => crowd: [NodePath],
    set_weight => weight: [f64],
    set_enabled => enabled: [bool],
    set_death_signal_name => death_signal_name: [StringName],
    set_exact_count => exact_count: [i64]; clamped,
    set_alive_limit => alive_limit: [i64]; clamped,
    set_active_from_seconds => active_from_seconds: [f64],
    set_active_until_seconds => active_until_seconds: [f64],
}
    /// Whether it can be picked: it is enabled, and has a weight or an `exact_count`, and a crowd or a scene with a
    /// Node3D or Node2D root.
    #[func]
    fn is_usable(&self) -> bool {
        let root = self.scene.as_ref().and_then(|scene| root_class(scene));
        let has_a_dimension = |class: StringName| RootKind::of_class(&class).dimension().is_some();
        self.enabled && self.rules().is_usable() && root.map_or(!self.crowd.is_empty(), has_a_dimension)
    }
);

impl SpawnBudgetEntry {
    fn rules(&self) -> EntryRules {
        EntryRules {
            weight: if self.weight > 0.0 { self.weight.clamp(1e-30, 1e30) as f32 } else { 0.0 },
            exact_count: count_from(self.exact_count),
            alive_limit: count_from(self.alive_limit),
            active_from: self.active_from_seconds,
            active_until: self.active_until_seconds,
        }
    }

    fn edited(&mut self) {
        if self.stand_in.as_ref().is_none_or(|(path, _)| *path != self.crowd) {
            let last = self.crowd.get_name_count().checked_sub(1).map(|last| self.crowd.get_name(last));
            self.stand_in = last.map(|name| (self.crowd.clone(), scene_called(&format!("Members of {name}"))));
        }
        self.base_mut().emit_changed();
    }
}

/// Whose list it is: the kind that it spawns, and its class's name in 3D.
pub type ListOwner = (RootKind, &'static str);

/// Entries that are empty, off or weightless are skipped in silence, and one whose scene cannot be spawned is reported.
pub fn usable_entries(
    entries: &ObjectList<SpawnBudgetEntry>,
    lister: &Node,
    owner: ListOwner,
) -> (Vec<Choice>, Vec<String>) {
    entries_where(entries, lister, owner, |entry| entry.enabled && entry.rules().is_usable())
}

/// With those that are off or have no weight, whose instances may still have to come back.
pub fn all_entries(entries: &ObjectList<SpawnBudgetEntry>, lister: &Node, owner: ListOwner) -> Vec<Choice> {
    let (choices, _problems) = entries_where(entries, lister, owner, |_| true);
    choices
}

fn entries_where(
    entries: &ObjectList<SpawnBudgetEntry>,
    lister: &Node,
    (kind, class): ListOwner,
    wanted: fn(&SpawnBudgetEntry) -> bool,
) -> (Vec<Choice>, Vec<String>) {
    let mut choices = Vec::new();
    let mut problems = Vec::new();
    for (index, entry) in entries.slots().into_iter().enumerate() {
        let Some(entry) = entry else { continue };
        let bound = entry.bind();
        let rules = bound.rules();
        if !wanted(&bound) {
            continue;
        }
        let stand_in = || Some(bound.stand_in.as_ref()?.1.clone());
        let Some(scene) = bound.scene.clone().or_else(stand_in) else { continue };
        let (path, is_sceneless) = (bound.crowd.clone(), bound.scene.is_none());
        drop(bound);
        if !is_sceneless && let Some(Misfit { problem, fix }) = misfit(&scene, kind, Some(class)) {
            problems.push(format!("entry {index} {problem} and is skipped. {fix}"));
            continue;
        }
        let crowd = if path.is_empty() { TargetCrowd::Unset } else { crowd_at(&path, lister, kind) };
        if matches!(crowd, TargetCrowd::Missing) {
            let class = kind.class("SpawnBudgetCrowd");
            problems
                .push(format!("entry {index} names the crowd \"{path}\", and no {class} is there. Correct the path."));
        }
        choices.push(Choice {
            entry: entry.upcast(),
            scene,
            index,
            rules,
            summoner: Default::default(),
            crowd,
            is_sceneless,
        });
    }
    (choices, problems)
}

pub fn names_a_crowd(entries: &ObjectList<SpawnBudgetEntry>) -> bool {
    entries.objects().iter().any(|entry| !entry.bind().crowd.is_empty())
}

fn crowd_at(path: &NodePath, lister: &Node, kind: RootKind) -> TargetCrowd {
    let can_be_followed = godot::init::is_main_thread() && (lister.is_inside_tree() || !path.is_absolute());
    let node = if can_be_followed { lister.get_node_or_null(path) } else { None };
    TargetCrowd::of(node.filter(|node| node.is_class(&kind.class("SpawnBudgetCrowd"))))
}

/// A scene that is never spawned. It names members in a save, and the cost of placing them in the overlay.
pub(super) fn scene_called(name: &str) -> Gd<PackedScene> {
    let mut root = Node::new_alloc();
    let mut scene = PackedScene::new_gd();
    root.set_name(name);
    scene.pack(&root);
    root.free();
    scene
}
