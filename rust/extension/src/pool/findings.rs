//! What in a scene defeats pooling.

use std::fmt;

use godot::classes::Script;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::pool::{Outline, ScriptedNode, USE_RELEASE};

use super::options::Options;
use super::template::{NodeTemplate, script_variables};
use crate::engine::internals::scripts::outline_of;

#[derive(Clone, Debug)]
pub(super) struct Finding {
    pub node: String,
    /// The cause, then the fix.
    pub text: String,
    /// Otherwise the scene is pooled, and only the instances that this happens to are lost.
    pub prevents_pooling: bool,
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.prevents_pooling { " The scene is not pooled." } else { "" };
        write!(formatter, "Node \"{}\": {}{verdict}", self.node, self.text)
    }
}

#[derive(Default)]
pub(super) struct Report {
    pub findings: Vec<Finding>,
    pub unsafe_root_variables: Vec<StringName>,
}

pub(super) fn examine(
    nodes: &[Gd<Node>],
    parts: &[NodeTemplate],
    resources: &[Gd<Resource>],
    options: Options,
) -> Report {
    let mut report = Report::default();
    let root = &nodes[0];
    if !options.pooled {
        report.add(root, root, true, "its SpawnBudgetPoolOptions has pooled off.".into());
        return report;
    }
    let mut outlines = FxHashMap::default();
    for (node, part) in nodes.iter().zip(parts) {
        if let Some(obstacle) = part.handlers.obstacle(node).filter(|it| options.full_reset || it.even_without_reset) {
            report.add(root, node, true, obstacle.text);
        }
        if options.full_reset && part.parent.is_some() && node.get_owner().is_none() {
            let text = "a child is added by an _init or a setter, which a reused instance would run inside the tree. \
                        Add it in _ready, or save it in the scene.";
            report.add(root, &node.get_parent().unwrap_or(node.clone()), true, text.into());
        }
        for link in part.links.iter().filter(|link| link.method == "queue_free") {
            report.add(
                root,
                node,
                false,
                format!("its signal {} is connected to queue_free. {USE_RELEASE}", link.signal),
            );
        }
        if let Some(script) = &part.snapshot.script {
            let outline = outlines.entry(script.instance_id()).or_insert_with(|| readable_outline(script));
            report.examine_script(root, node, part, outline, options);
        }
    }
    let is_foreign =
        |resource: &&Gd<Resource>| resource.get_script().is_some_and(|script| !script.is_class("GDScript"));
    if options.full_reset
        && let Some(resource) = resources.iter().find(is_foreign)
    {
        let text = format!(
            "a local {} has a script that is not GDScript. Use RESET_NONE and the hooks.",
            resource.get_class()
        );
        report.add(root, root, true, text);
    }
    report
}

/// The track of an animation that calls `queue_free`. Only `check_scene` looks: it costs more than it is worth at a spawn.
pub(super) fn freeing_track(node: &Gd<Node>, root: &Gd<Node>, animation: &StringName) -> Finding {
    let text = format!("its animation \"{animation}\" calls queue_free. {USE_RELEASE}");
    Finding { node: label(root, node), text, prevents_pooling: false }
}

fn readable_outline(script: &Gd<Script>) -> Result<Outline, &'static str> {
    if !script.is_class("GDScript") {
        return Err("its script is not GDScript, so it cannot be given fresh variables. Use RESET_NONE and the hooks.");
    }
    outline_of(script).ok_or("its script cannot be read in this export. Set the export's GDScript mode to Text.")
}

fn label(root: &Gd<Node>, node: &Gd<Node>) -> String {
    if node == root { root.get_name().to_string() } else { root.get_path_to(node).to_string() }
}

impl Report {
    fn add(&mut self, root: &Gd<Node>, node: &Gd<Node>, prevents_pooling: bool, text: String) {
        self.findings.push(Finding { node: label(root, node), text, prevents_pooling });
    }

    fn examine_script(
        &mut self,
        root: &Gd<Node>,
        node: &Gd<Node>,
        part: &NodeTemplate,
        outline: &Result<Outline, &str>,
        options: Options,
    ) {
        let outline = match outline {
            Ok(outline) => outline,
            Err(text) if options.full_reset => return self.add(root, node, true, (*text).into()),
            Err(_) => return,
        };
        let is_set_by_scene = |variable: &StringName| part.snapshot.exports.iter().any(|(name, _)| name == variable);
        let variables = || {
            let all = part.snapshot.script.iter().flat_map(script_variables);
            all.map(|variable| (variable.name.to_string(), is_set_by_scene(&variable.name))).collect()
        };
        let habits = outline.habits(&ScriptedNode {
            is_root: part.parent.is_none(),
            full_reset: options.full_reset,
            variables: &variables,
            has_method: &|name| node.has_method(name),
        });
        habits.findings.into_iter().for_each(|(text, prevents_pooling)| self.add(root, node, prevents_pooling, text));
        self.unsafe_root_variables.extend(habits.unsafe_to_set.iter().map(StringName::from));
    }
}
