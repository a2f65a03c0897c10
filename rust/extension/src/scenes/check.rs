//! `check_scene`: the findings of the analysis, as text.

use std::rc::Rc;

use godot::prelude::*;

use super::findings::{Analysis, Classes, SceneTemplate, Survey, cautions, each_once, root_class};
use super::pool::Pool;
use super::spawn_properties::{SpawnProperties, no_death_signal};
use super::strays::free_unused;
use crate::engine::{messages, nodes_from};

/// Instantiates the scene once, outside the tree, so `_init` runs and nothing else. A source's warning sign passes no
/// `pool`, and so leaves out why the scene is not stocked: that is slower, but no mistake.
pub fn check_scene(packed: &Gd<PackedScene>, pool: Option<&Pool>, is_direct_child: bool) -> Vec<String> {
    if root_class(packed).is_none() {
        return vec![format!("Scene \"{}\" has no root. Pack a node into it.", messages::scene_label(packed))];
    }
    let Some(root) = packed.instantiate() else { return Vec::new() };
    let nodes = nodes_from(root.clone());
    let own_classes = Classes::default();
    let classes = pool.map_or(&own_classes, |pool| &pool.classes);
    let template = Rc::new(SceneTemplate::read(&nodes, classes));
    let mut analysis = Analysis::new(packed, template.clone(), nodes);
    while analysis.step(classes) {}
    free_unused(&root, classes);

    let mut findings = Vec::new();
    // A scene that opts out has nothing left to fix, and a direct child is never pooled.
    if template.options.pooled
        && !is_direct_child
        && let Some(report) = template.report()
    {
        findings.extend(each_once(&report.findings));
    }
    findings.extend(each_once(&cautions(&template, is_direct_child)));
    if let Some(pool) = pool {
        let scene = pool.scene(packed);
        findings.extend(scene.discovered_obstacle.borrow().clone());
        findings.extend(Survey::of(packed).finish(classes).obstacles);
        findings.extend(pool.why_too_slow_to_stock(&scene));
    }
    findings
}

/// The properties and the signal that a source or an entry names, and the scene's root lacks. It instantiates the
/// scene, as [`check_scene`] does.
pub fn check_root(packed: &Gd<PackedScene>, properties: &SpawnProperties, death_signal: &StringName) -> Vec<String> {
    if properties.is_empty() && death_signal.is_empty() {
        return Vec::new();
    }
    let Some(root) = packed.instantiate() else { return Vec::new() };
    let scene = messages::scene_label(packed);
    let of_a_key = |(name, problem)| format!("\"{name}\" in properties is skipped for scene \"{scene}\": {problem}");
    let mut findings: Vec<_> = properties.unknown_keys(&root).into_iter().map(of_a_key).collect();
    if !death_signal.is_empty() && !root.has_signal(death_signal) {
        findings.push(format!("No kill is counted at death: {}", no_death_signal(&scene, death_signal)));
    }
    free_unused(&root, &Classes::default());
    findings
}
