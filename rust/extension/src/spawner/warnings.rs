//! A source's configuration warnings.

use godot::classes::Path3D;
use godot::prelude::*;
use spawn_budget_core::spawner::{Blocker, Rings, Scatter};

use super::placing::Placement;
use super::{Choice, SpawnSource};
use crate::engine::messages;
use crate::pool;
use crate::runtime::missing_plugin_warning;

/// Between filling and despawning, a viewer needs this much room to pace in without anything flickering.
const LEAST_DEAD_BAND: f32 = 5.0;

/// What is wrong with a node itself, and the scenes that are yet to be checked.
pub struct Warnings {
    pub own: Vec<String>,
    pub choices: Vec<Choice>,
}

impl Warnings {
    /// Adds the findings of `check_scene`, which runs each scene's `_init`: the node must not be bound.
    pub fn with_scenes_checked(self) -> PackedStringArray {
        let findings = |choice: &Choice| {
            let scene = messages::scene_label(&choice.scene);
            pool::check_scene(&choice.scene, None).into_iter().map(move |finding| format!("{scene}: {finding}"))
        };
        self.own.into_iter().chain(self.choices.iter().flat_map(findings)).map(|text| GString::from(&text)).collect()
    }
}

pub(super) fn source_warnings(source: &SpawnSource) -> Warnings {
    let mut warnings: Vec<_> = missing_plugin_warning().into_iter().collect();
    let (choices, placement) =
        (source.choices_reporting(|problem| warnings.push(format!("Its {problem}"))), source.placement());
    // A director may bring entries of its own, and rings do not apply under one.
    let is_directed = is_directed(&source.base().clone().upcast());
    if choices.is_empty() && !is_directed {
        warnings.push(Blocker::NoEntries.to_string());
    }
    let has_length = |path: &Gd<Path3D>| path.get_curve().is_some_and(|curve| curve.get_baked_length() > 0.0);
    if matches!(placement.scatter, Scatter::Path { .. }) && !placement.path.as_ref().is_some_and(has_length) {
        warnings.push(Blocker::NoPath.to_string());
    }
    warnings.extend(ring_warning(source.rules().rings, &placement).filter(|_| !is_directed));
    Warnings { own: warnings, choices }
}

fn ring_warning(stored: Rings, placement: &Placement) -> Option<String> {
    let rings = stored.in_force(1.0);
    let reach = match placement.scatter {
        Scatter::Circle { inner_radius, radius } => radius.max(inner_radius),
        Scatter::Box { extents } => extents.length(),
        Scatter::Point | Scatter::Path { .. } => 0.0,
    };
    let least = rings.spawn_in + LEAST_DEAD_BAND;
    match () {
        _ if rings != stored => {
            Some("The rings are out of order. Make ring_spawn_in <= ring_keep_alive <= ring_despawn.".into())
        }
        _ if reach > rings.despawn => Some(format!(
            "The scatter area reaches {reach:.0} m, beyond the despawn ring. Shrink it, or raise ring_despawn."
        )),
        _ if rings.despawn < least => Some(format!(
            "The band between filling and despawning is so narrow that instances will flicker. Raise ring_despawn to {least:.0} m or more."
        )),
        _ => None,
    }
}

/// Asks by class name and property, so that the spawner need not know the director's type.
fn is_directed(source: &Gd<Node>) -> bool {
    const DIRECTOR: &str = "SpawnBudgetDirector";
    let lists_it = |director: Gd<Node>| director.get("sources").call("has", &[source.to_variant()]).booleanize();
    let scene = source.get_owner().or_else(|| source.get_parent());
    source.get_parent().is_some_and(|parent| parent.is_class(DIRECTOR))
        || scene.is_some_and(|scene| {
            scene.find_children_ex("*").type_(DIRECTOR).owned(false).done().iter_shared().any(lists_it)
        })
}
