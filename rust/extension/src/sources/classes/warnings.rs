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
        let problems = problems.into_iter().map(|problem| format!("Its {problem}"));
        let never = choices.iter().filter(|it| it.rules.is_never_active()).map(|it| {
format!("Its entry {} is never active. Raise its active_until_seconds above its active_from_seconds, or set it to 0.", it.index) });
        let own = missing_plugin_warning().into_iter().chain(problems).chain(never).collect();
        Self { own, choices, is_direct_child: false, properties: Vec::new() }
    }

    /// For a node that wants this many alive at once, because of that property.
    pub fn check_ceilings(&mut self, count: usize, property: &str, group: Option<&Gd<SpawnBudgetGroup>>) {
        let setting = || {
            ProjectSettings::singleton()
                .get_setting_with_override("spawn_budget/budget/max_population")
                .try_to_relaxed()
                .ok()
                .map(count_from)
        };
        let overall = Lives::current().map(|it| it.population.borrow().limits.max_population).or_else(setting);
        let of_group =
            group.and_then(|it| it.get("max_population").try_to().ok()).map(count_from).filter(|most| *most > 0);
        let mut ceilings = [
            (of_group, "its budget_group's max_population"),
            (overall, "the setting spawn_budget/budget/max_population"),
        ]
        .into_iter();
        self.own.extend(ceilings.find(|(most, _)| most.is_some_and(|most| count > most)).map(|(most, name)| {
        format!("Its {property} is {count}, and {name} holds only {}. Lower the first, raise the second, or turn essential on.", most.unwrap_or(0))
    }));
    }

    /// Adds the findings of `check_scene`, which runs each scene's `_init`: the node must not be bound.
    pub fn with_scenes_checked(self) -> PackedStringArray {
        let findings = |choice: &Choice| {
            let scene = messages::scene_label(&choice.scene);
            check_scene(&choice.scene, None, self.is_direct_child)
                .into_iter()
                .map(move |finding| format!("{scene}: {finding}"))
        };
        let of_root = |shared: &AnyDictionary, choice: &Choice| {
            let own = choice.entry.get("properties").try_to().unwrap_or_else(|_| shared.clone());
            let death_signal = choice.entry.get("death_signal_name").try_to_relaxed().unwrap_or_default();
            check_root(&choice.scene, &SpawnProperties::layered([shared, &own]), &death_signal)
        };
        let of_roots = self
            .properties
            .iter()
            .flat_map(|(shared, choices)| choices.iter().flat_map(move |choice| of_root(shared, choice)));
        let mut seen = FxHashSet::default();
        let all = self.own.iter().cloned().chain(of_roots).chain(self.choices.iter().flat_map(findings));
        all.filter(|text| seen.insert(text.clone())).map(|text| GString::from(&text)).collect()
    }
}

pub fn exact_total(choices: &[Choice]) -> usize {
    choices.iter().map(|choice| choice.rules.exact_count).sum()
}

pub fn too_many_exact(total: usize, property: &str, most: usize) -> String {
    format!("Its exact counts add up to {total}, and {property} is {most}, so the last are left out. Raise {property}.")
}
