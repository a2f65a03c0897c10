//! A director's configuration warnings.

use spawn_budget_core::sources::Blocker;
use spawn_budget_paired::paired;

use super::{SpawnBudgetDirector, SpawnBudgetDirector2D};
use crate::features::director::blocker::no_sources;
use crate::features::director::state::DirectorNode;
use crate::scenes::property_misfit;
use crate::sources::{SourceNode, Warnings, exact_total, too_many_exact};
use crate::space::{RootKind, UNIT_2D, UNIT_3D};

#[paired]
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
            warnings.own.push(no_sources(RootKind::ThreeD));
        } else if in_use.is_empty() {
            warnings.own.push(Blocker::NoEntries.worded(UNIT_3D));
        }
        warnings.properties =
            sources.iter().map(|source| (source.bind().shared_properties(), warnings.choices.clone())).collect();
        let exact = exact_total(&in_use);
        warnings.own.extend(rules.limit_below(exact).map(|(property, most)| too_many_exact(exact, property, most)));
        let is_all_exact = in_use.iter().all(|choice| choice.rules.exact_count > 0);
        if let Some((property, count)) = rules.peak().filter(|(_, count)| {
            !self.essential
                && !sources.iter().any(|it| it.bind().options().crowd.is_set())
                && (!is_all_exact || *count <= exact)
        }) {
            warnings.check_ceilings(count, property, None);
        }
        if self.warning_scene.is_some() && self.warning_seconds <= 0.0 {
            warnings.own.push("Its warning_scene is never shown. Set warning_seconds above 0.".into());
        }
        let problem =
            self.warning_scene.as_ref().and_then(|scene| property_misfit("Its warning_scene", scene, RootKind::ThreeD));
        warnings.own.extend(problem);
        if self.auto_start && self.dormant_distance > 0.0 && self.activation_distance > self.dormant_distance {
            warnings.own.push("It is still dormant when activation_distance starts it. Raise dormant_distance above activation_distance.".into());
        }
        warnings
    }
}
