use godot::prelude::*;

use super::collections::{ObjectList, PropertyMap};
use super::properties::drop_unbound;
use crate::engine::messages;
use crate::pool::dimension_of;
use crate::spawner::Choice;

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
    /// The scene to spawn. Its root must be a Node3D.
    #[export]
    #[var(set)]
    scene: Option<Gd<PackedScene>>,
    /// Its share of the picks, against the weights of the other entries. 0 skips it.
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
    base: Base<Resource>,
}

#[godot_api]
impl SpawnBudgetEntry {
    /// Whether it can be picked: it is enabled, and has a weight and a scene with a Node3D root.
    #[func]
    fn is_usable(&self) -> bool {
        self.enabled && self.weight > 0.0 && self.scene.as_ref().is_some_and(|scene| dimension_of(scene).is_ok())
    }

    #[func]
    fn set_scene(&mut self, value: Option<Gd<PackedScene>>) {
        let replaced = std::mem::replace(&mut self.scene, value);
        self.base_mut().emit_changed();
        drop_unbound(self, replaced);
    }

    #[func]
    fn set_weight(&mut self, value: f64) {
        if !value.is_finite() {
            return messages::warn("SpawnBudgetEntry: weight must be a number, so it keeps its value.".into());
        }
        self.weight = value;
        self.base_mut().emit_changed();
    }

    #[func]
    fn set_enabled(&mut self, value: bool) {
        self.enabled = value;
        self.base_mut().emit_changed();
    }
}

/// Entries that are empty, off or weightless are skipped in silence, and one whose scene cannot be spawned is reported.
pub fn usable_entries(entries: &ObjectList<SpawnBudgetEntry>) -> (Vec<Choice>, Vec<String>) {
    let mut problems = Vec::new();
    let usable = |(index, entry): (usize, Option<Gd<SpawnBudgetEntry>>)| {
        let entry = entry?;
        let (scene, weight) = {
            let entry = entry.bind();
            (
                entry.scene.clone().filter(|_| entry.enabled && entry.weight > 0.0)?,
                entry.weight.clamp(1e-30, 1e30) as f32,
            )
        };
        if let Err(problem) = dimension_of(&scene) {
            problems.push(format!("entry {index} {problem} and is skipped. Use a scene whose root is a Node3D."));
            return None;
        }
        Some(Choice { entry: entry.upcast(), scene, weight })
    };
    (entries.slots().into_iter().enumerate().filter_map(usable).collect(), problems)
}
