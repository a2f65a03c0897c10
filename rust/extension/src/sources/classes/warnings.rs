//! What the configuration warnings of several classes share.

use godot::classes::ProjectSettings;
use godot::prelude::*;
use rustc_hash::FxHashSet;

use crate::classes::{Running, missing_plugin_warning};
use crate::engine::{count_from, messages};
use crate::lives::{Lives, SpawnBudgetGroup};
use crate::scenes::{SpawnProperties, check_root, check_scene};
use crate::sources::source::Choice;

/// What is wrong with a node itself, and the scenes that are yet to be checked.
pub struct Warnings {
    pub own: Vec<String>,
    pub choices: Vec<Choice>,
    pub is_direct_child: bool,
    /// Each source's `properties`, with the entries that it spawns.
    pub properties: Vec<(AnyDictionary, Vec<Choice>)>,
}

impl Warnings {
    pub fn of_entries((choices, problems): (Vec<Choice>, Vec<String>)) -> Self {
        let mut own = Vec::new();
        if let Some(warning) = missing_plugin_warning() {
            own.push(warning);
        }
        for problem in problems {
            own.push(format!("Its {problem}"));
        }
        for choice in choices.iter().filter(|choice| choice.rules.is_never_active()) {
            own.push(format!(
                "Its entry {} is never active. \
                 Raise its active_until_seconds above its active_from_seconds, or set it to 0.",
                choice.index
            ));
        }
        Self { own, choices, is_direct_child: false, properties: Vec::new() }
    }

    /// For a node that wants this many alive at once, because of that property.
    pub fn check_ceilings(&mut self, count: usize, property: &str, group: Option<&Gd<SpawnBudgetGroup>>) {
        let overall = max_population();
        let of_group = group.and_then(|group| group.get("max_population").try_to().ok()).map(count_from);
        let ceilings = [
            (of_group.filter(|most| *most > 0), "its budget_group's max_population"),
            (overall, "the setting spawn_budget/budget/max_population"),
        ];
        for (most, name) in ceilings {
            if let Some(most) = most
                && count > most
            {
                self.own.push(format!(
                    "Its {property} is {count}, and {name} holds only {most}. \
                     Lower the first, raise the second, or turn essential on."
                ));
                return;
            }
        }
    }

    /// Adds the findings of `check_scene`, which runs each scene's `_init`: the node must not be bound.
    pub fn with_scenes_checked(self) -> PackedStringArray {
        let mut all = self.own;
        for (shared, choices) in &self.properties {
            for choice in choices.iter().filter(|choice| !choice.is_sceneless) {
                let own = choice.entry.get("properties").try_to().unwrap_or_else(|_| shared.clone());
                let death_signal = choice.entry.get("death_signal_name").try_to_relaxed().unwrap_or_default();
                all.extend(check_root(&choice.scene, &SpawnProperties::layered([shared, &own]), &death_signal));
            }
        }
        for choice in self.choices.iter().filter(|choice| !choice.is_sceneless) {
            let scene = messages::scene_label(&choice.scene);
            for finding in check_scene(&choice.scene, None, self.is_direct_child) {
                all.push(format!("{scene}: {finding}"));
            }
        }
        let mut seen = FxHashSet::default();
        all.iter().filter(|text| seen.insert(*text)).map(GString::from).collect()
    }
}

/// The running game's, or else the project setting.
fn max_population() -> Option<usize> {
    if let Some(lives) = Lives::current() {
        return Some(lives.population.borrow().limits.max_population);
    }
    let setting = ProjectSettings::singleton().get_setting_with_override("spawn_budget/budget/max_population");
    setting.try_to_relaxed().ok().map(count_from)
}

pub fn exact_total(choices: &[Choice]) -> usize {
    choices.iter().map(|choice| choice.rules.exact_count).sum()
}

pub fn too_many_exact(total: usize, property: &str, most: usize) -> String {
    format!("Its exact counts add up to {total}, and {property} is {most}, so the last are left out. Raise {property}.")
}
