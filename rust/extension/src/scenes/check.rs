//! `check_scene`: the findings of the analysis, as text.

use std::rc::Rc;

use godot::prelude::*;

use super::Pool;
use super::findings::{Analysis, Classes, SceneTemplate, root_class};
use super::spawn_properties::{SpawnProperties, no_death_signal};
use crate::engine::{Valid, messages, nodes_from};

/// Instantiates the scene once, outside the tree, so `_init` runs and nothing else.
pub fn check_scene(packed: &Gd<PackedScene>, pool: Option<&Pool>, is_direct_child: bool) -> Vec<String> {
    if root_class(packed).is_none() {
        return vec![format!("Scene \"{}\" has no root. Pack a node into it.", messages::scene_label(packed))];
    }
    let Some(root) = packed.instantiate() else { return Vec::new() };
    let (nodes, own) = (nodes_from(root.clone()), Classes::default());
    let classes = pool.map_or(&own, |pool| &pool.classes);
    let mut analysis = Analysis::new(packed, Rc::new(SceneTemplate::read(&nodes, classes)), nodes);
    while analysis.step(classes).is_some() {}
    root.valid().into_iter().for_each(Gd::free);
    // A scene that opts out has nothing left to fix.
    let report = analysis.template.report().filter(|_| analysis.template.options.pooled && !is_direct_child);
    let cautions = super::findings::cautions(&analysis.template, is_direct_child);
    let findings = report.iter().flat_map(|report| &report.findings).chain(&cautions).map(ToString::to_string);
    findings.chain(pool.and_then(|pool| pool.scene(packed).discovered_obstacle.borrow().clone())).collect()
}

/// What a source or an entry asks of the scene's root in vain. It instantiates the scene, as [`check_scene`] does.
pub fn check_root(packed: &Gd<PackedScene>, properties: &SpawnProperties, death_signal: &StringName) -> Vec<String> {
    let asks_anything = !properties.is_empty() || !death_signal.is_empty();
    let Some(root) = asks_anything.then(|| packed.instantiate()).flatten() else { return Vec::new() };
    let scene = messages::scene_label(packed);
    let of_a_key = |(name, problem)| format!("\"{name}\" in properties is skipped for scene \"{scene}\": {problem}");
    let mut findings: Vec<_> = properties.unknown_keys(&root).into_iter().map(of_a_key).collect();
    if !death_signal.is_empty() && !root.has_signal(death_signal) {
        findings.push(format!("No kill is counted at death: {}", no_death_signal(&scene, death_signal)));
    }
    root.valid().into_iter().for_each(Gd::free);
    findings
}
