//! What the configuration warnings of several classes share.

use godot::classes::ProjectSettings;
use godot::prelude::*;
use spawn_budget_core::spawner::Blocker;

use super::service::Service;
use crate::engine::messages;
use crate::pool;
use crate::spawner::Choice;

pub fn missing_plugin_warning() -> Option<String> {
    let is_enabled = ProjectSettings::singleton().has_setting("autoload/SpawnBudget") || Service::current().is_some();
    (!is_enabled).then(|| Blocker::NoServer.to_string())
}

/// What is wrong with a node itself, and the scenes that are yet to be checked.
pub struct Warnings {
    pub own: Vec<String>,
    pub choices: Vec<Choice>,
    pub is_direct_child: bool,
}

impl Warnings {
    pub fn of_entries((choices, problems): (Vec<Choice>, Vec<String>)) -> Self {
        let problems = problems.into_iter().map(|problem| format!("Its {problem}"));
        Self { own: missing_plugin_warning().into_iter().chain(problems).collect(), choices, is_direct_child: false }
    }

    /// Adds the findings of `check_scene`, which runs each scene's `_init`: the node must not be bound.
    pub fn with_scenes_checked(self) -> PackedStringArray {
        let findings = |choice: &Choice| {
            let scene = messages::scene_label(&choice.scene);
            pool::check_scene(&choice.scene, None, self.is_direct_child)
                .into_iter()
                .map(move |finding| format!("{scene}: {finding}"))
        };
        self.own
            .iter()
            .cloned()
            .chain(self.choices.iter().flat_map(findings))
            .map(|text| GString::from(&text))
            .collect()
    }
}
