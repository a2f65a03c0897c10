//! A source's configuration warnings.

use godot::prelude::*;
use spawn_budget_core::sources::{Blocker, Scatter, SourceRules, share_among};
use spawn_budget_paired::paired;

use super::{SpawnSource, SpawnSource2D};
use crate::lives::SpawnBudgetGroup;
use crate::sources::classes::warnings::{Warnings, exact_total, too_many_exact};
use crate::sources::source::{Choice, SourceNode};
use crate::space::{UNIT_2D, UNIT_3D};

#[paired]
pub(super) fn source_warnings_3d(source: &SpawnSource) -> Warnings {
    let mut warnings = Warnings::of_entries(source.choices());
    let placement = source.placement();
    warnings.is_direct_child = source.direct_child;
    // A director may bring entries of its own, and rings do not apply under one.
    let is_directed = is_directed(&source.base().clone().upcast());
    if warnings.choices.is_empty() && !is_directed {
        warnings.own.push(Blocker::NoEntries.worded(UNIT_3D));
    }

    if matches!(placement.scatter, Scatter::Path { .. }) && !placement.path.is_some_and(|path| path.has_path()) {
        warnings.own.push(Blocker::NoPath.worded(UNIT_3D));
    }
    #[cfg(IS_2D)]
    if let Some(layer) = source.allowed_tiles.get()
        && !layer.get_tile_set().is_some_and(|tile_set| {
            let data = &source.allowed_tile_data;
            data.is_empty() || tile_set.get_custom_data_layer_by_name(data) >= 0
        })
    {
        warnings.own.push(Blocker::NoTiles.to_string());
    }
    if let Some(crowd) = source.target_crowd.0.get() {
        let capacity = crowd.get("capacity").try_to().unwrap_or(i64::MAX);
        let options = source.options();
        let is_its_own = |choice: &Choice| !choice.crowd.is_set() || choice.entry.is_class("PackedScene");
        let goes_there = |choice: &Choice| is_its_own(choice) && options.crowd_for(choice).is_set();
        if !warnings.choices.is_empty() && !warnings.choices.iter().any(goes_there) {
            warnings.own.push(
                "Its target_crowd gets no members, because no entry has that crowd's scene. \
                 Set an entry's crowd, or remove the entries."
                    .into(),
            );
        }
        if source.max_alive > capacity && !is_directed && warnings.choices.iter().all(goes_there) {
            warnings.own.push(format!(
                "Its max_alive is {}, and its target_crowd holds only {capacity}. Raise the crowd's capacity.",
                source.max_alive
            ));
        }
    }
    warnings.properties.push((source.properties.0.clone(), warnings.choices.clone()));
    if !is_directed {
        check_filling(&mut warnings, &source.rules(), placement.scatter, source.budget_group.as_ref());
    }
    warnings
}

/// For a source that fills itself.
fn check_filling(warnings: &mut Warnings, rules: &SourceRules, scatter: Scatter, group: Option<&Gd<SpawnBudgetGroup>>) {
    if let Some(warning) = rules.rings.warning(scatter, rules.unit) {
        warnings.own.push(warning);
    }
    let exact = exact_total(&warnings.choices);
    if exact > rules.max_alive {
        warnings.own.push(too_many_exact(exact, "max_alive", rules.max_alive));
    }
    if let Some(timed) = warnings.choices.iter().find(|choice| choice.rules.has_window()) {
        warnings.own.push(format!(
            "Its entry {} has active times, which only a director's clock can keep. \
             Put this source under a director, or set them to 0.",
            timed.index
        ));
    }
    if !rules.essential {
        let entries: Vec<_> = warnings.choices.iter().map(|choice| choice.rules).collect();
        let when_full = share_among(&entries, rules.max_alive).iter().sum();
        warnings.check_ceilings(when_full, "max_alive", group);
    }
}

/// Asks by class name and property, so that a source need not know the director's type.
pub(super) fn is_directed(source: &Gd<Node>) -> bool {
    let class = if source.is_class("Node2D") { "SpawnBudgetDirector2D" } else { "SpawnBudgetDirector" };
    let lists_it = |director: Gd<Node>| director.get("sources").call("has", &[source.to_variant()]).booleanize();
    let lists_none = |director: &Gd<Node>| {
        director.get("sources").try_to::<AnyArray>().is_ok_and(|list| list.iter_shared().all(|it| !it.booleanize()))
    };
    if let Some(parent) = source.get_parent()
        && parent.is_class(class)
        && (lists_none(&parent) || lists_it(parent))
    {
        return true;
    }
    let Some(scene) = source.get_owner().or_else(|| source.get_parent()) else { return false };
    let directors = scene.find_children_ex("*").type_(class).owned(false).done();
    directors.iter_shared().any(lists_it)
}
