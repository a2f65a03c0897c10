//! A director's configuration warnings.

use spawn_budget_core::spawner::Blocker;

use super::SpawnBudgetDirector;
use crate::classes::warnings::{Warnings, exact_total, too_many_exact};
use crate::director::{DirectorNode, NO_SOURCES};
use crate::pool::dimension_of;
use crate::spawner::SourceNode;

impl SpawnBudgetDirector {
    pub(super) fn warnings(&self) -> Warnings {
        let (mut warnings, sources, rules) = (Warnings::of_entries(self.choices()), self.source_nodes(), self.rules());
        warnings.own.extend(rules.problem().map(|problem| problem.to_string()));
        let in_use = if warnings.choices.is_empty() {
            sources.iter().flat_map(|source| source.bind().choices().0).collect()
        } else {
            warnings.choices.clone()
        };
        if sources.is_empty() {
            warnings.own.push(NO_SOURCES.into());
        } else if in_use.is_empty() {
            warnings.own.push(Blocker::NoEntries.to_string());
        }
        warnings.properties =
            sources.iter().map(|source| (source.bind().options().properties, warnings.choices.clone())).collect();
        let exact = exact_total(&in_use);
        warnings.own.extend(rules.limit_below(exact).map(|(property, most)| too_many_exact(exact, property, most)));
        let is_all_exact = in_use.iter().all(|choice| choice.rules.exact_count > 0);
        if let Some((property, count)) =
            rules.peak().filter(|(_, count)| !self.essential && (!is_all_exact || *count <= exact))
        {
            warnings.check_ceilings(count, property, None);
        }
        if self.warning_scene.is_some() && self.warning_seconds <= 0.0 {
            warnings.own.push("Its warning_scene is never shown. Set warning_seconds above 0.".into());
        }
        let problem = self.warning_scene.as_ref().and_then(|scene| dimension_of(scene).err());
        warnings
            .own
            .extend(problem.map(|problem| format!("Its warning_scene {problem}. Use a scene whose root is a Node3D.")));
        if self.auto_start && self.dormant_distance > 0.0 && self.activation_distance > self.dormant_distance {
            warnings.own.push("It is still dormant when activation_distance starts it. Raise dormant_distance above activation_distance.".into());
        }
        warnings
    }
}
