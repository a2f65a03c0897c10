//! A source's configuration warnings.

use godot::prelude::*;
use spawn_budget_core::spawner::{Blocker, Scatter};

use super::SpawnSource;
use crate::classes::warnings::Warnings;
use crate::spawner::SourceNode;

pub(super) fn source_warnings(source: &SpawnSource) -> Warnings {
    let (mut warnings, placement) = (Warnings::of_entries(source.choices()), source.placement());
    warnings.is_direct_child = source.direct_child;
    // A director may bring entries of its own, and rings do not apply under one.
    let is_directed = is_directed(&source.base().clone().upcast());
    if warnings.choices.is_empty() && !is_directed {
        warnings.own.push(Blocker::NoEntries.to_string());
    }

    if matches!(placement.scatter, Scatter::Path { .. }) && !placement.path.is_some_and(|path| path.has_path()) {
        warnings.own.push(Blocker::NoPath.to_string());
    }
    warnings.own.extend(source.rules().rings.warning(placement.scatter).filter(|_| !is_directed));
    warnings
}

/// Asks by class name and property, so that a source need not know the director's type.
fn is_directed(source: &Gd<Node>) -> bool {
    const DIRECTOR: &str = "SpawnBudgetDirector";
    let lists_it = |director: Gd<Node>| director.get("sources").call("has", &[source.to_variant()]).booleanize();
    let scene = source.get_owner().or_else(|| source.get_parent());
    source.get_parent().is_some_and(|parent| parent.is_class(DIRECTOR))
        || scene.is_some_and(|scene| {
            scene.find_children_ex("*").type_(DIRECTOR).owned(false).done().iter_shared().any(lists_it)
        })
}
