//! A director's configuration warnings.

use spawn_budget_core::sources::Blocker;
use spawn_budget_paired::paired;

use super::director::{SpawnBudgetDirector, SpawnBudgetDirector2D};
use crate::features::director::blocker::no_sources;
use crate::features::director::state::DirectorNode;
use crate::scenes::property_misfit;
use crate::sources::{SourceNode, Warnings, exact_total, too_many_exact};
use crate::space::{RootKind, UNIT_2D, UNIT_3D};

#[paired]
impl SpawnBudgetDirector {
    pub(super) fn warnings(&self) -> Warnings {
        let mut warnings = Warnings::of_entries(self.choices());
        let sources = self.source_nodes();
        let rules = self.rules();
        if let Some(problem) = rules.problem() {
            warnings.own.push(problem.to_string());
        }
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
        if let Some((property, most)) = rules.limit_below(exact) {
            warnings.own.push(too_many_exact(exact, property, most));
        }
        let (property, peak) = rules.peak();
        let is_exempt = self.essential
            || in_use.iter().any(|choice| choice.crowd.is_set())
            || sources.iter().any(|source| source.bind().options().crowd.is_set());
        let can_reach_peak = peak <= exact || in_use.iter().any(|choice| choice.rules.exact_count == 0);
        if !is_exempt && can_reach_peak {
            warnings.check_ceilings(peak, property, None);
        }

        if let Some(scene) = &self.warning_scene {
            if self.warning_seconds <= 0.0 {
                warnings.own.push("Its warning_scene is never shown. Set warning_seconds above 0.".into());
            }
            if let Some(misfit) = property_misfit("Its warning_scene", scene, RootKind::ThreeD) {
                warnings.own.push(misfit);
            }
        }
        if self.auto_start && self.dormant_distance > 0.0 && self.activation_distance > self.dormant_distance {
            warnings.own.push(
                "It is still dormant when activation_distance starts it. Raise dormant_distance above \
                 activation_distance."
                    .into(),
            );
        }
        warnings
    }
}
