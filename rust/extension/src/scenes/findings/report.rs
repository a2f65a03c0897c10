//! What in a scene defeats pooling.

use std::fmt;

use godot::prelude::*;
use spawn_budget_core::scenes::{Caution, ScriptedNode};

use super::analysis::AuthoredNode;
use super::template::{NodeTemplate, SceneTemplate};

#[derive(Clone, Debug)]
pub struct Finding {
    pub node: String,
    /// The cause, then the fix.
    pub text: String,
    /// Otherwise the scene is pooled all the same.
    pub prevents_pooling: bool,
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.prevents_pooling { " The scene is not pooled." } else { "" };
        write!(formatter, "Node \"{}\": {}{verdict}", self.node, self.text)
    }
}

#[derive(Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub obstacle: Option<String>,
    /// Root variables whose setters would misbehave on a reused instance.
    pub unsafe_to_set: Vec<StringName>,
}

/// Before the analysis there is nothing `authored`, and no `resources`.
pub fn examine(
    template: &SceneTemplate,
    nodes: &[Gd<Node>],
    authored: &[AuthoredNode],
    resources: &[Gd<Resource>],
) -> Report {
    let (mut report, full_reset) = (Report::default(), template.options.full_reset);
    let mut add = |index: usize, prevents_pooling: bool, text: String| {
        report.findings.push(Finding { node: template.path_to(index), text, prevents_pooling });
    };
    if !template.options.pooled {
        add(0, true, "its SpawnBudgetPoolOptions has pooled off.".into());
    }
    for (node, part) in nodes.iter().zip(&template.parts).filter(|_| template.options.pooled) {
        if let Some(obstacle) = part.handlers.obstacle(node).filter(|it| full_reset || it.even_without_reset) {
            add(part.index, true, obstacle.text);
        }
        if full_reset && part.is_unowned {
            let text = "a child is added by an _init or a setter, which a reused instance would run inside the tree. \
                        Add it in _ready, or save it in the scene.";
            add(part.parent.unwrap_or(0), true, text.into());
        }
        let Some(script) = &part.script else { continue };
        let exports = authored.get(part.index).map_or(&[][..], |authored| &authored.snapshot.exports);
        let is_set = |variable: &StringName| exports.iter().any(|(name, _)| name == variable);
        let variables = || script.variables().iter().map(|it| (it.name.to_string(), is_set(&it.name))).collect();
        let facts = ScriptedNode {
            is_root: part.parent.is_none(),
            full_reset,
            variables: &variables,
            has_method: &|name| node.has_method(name),
        };
        match script.outline().map(|outline| outline.habits(&facts)) {
            Ok(habits) => {
                habits
                    .findings
                    .into_iter()
                    .for_each(|(text, prevents_pooling)| add(part.index, prevents_pooling, text));
                report.unsafe_to_set.extend(habits.unsafe_to_set.iter().map(StringName::from));
            }
            Err(text) if full_reset => add(part.index, true, text.into()),
            Err(_) => {}
        }
    }
    let is_foreign =
        |it: &&Gd<Resource>| full_reset && it.get_script().is_some_and(|script| !script.is_class("GDScript"));
    if let Some(class) = resources.iter().find(is_foreign).map(|resource| resource.get_class()) {
        add(0, true, format!("a local {class} has a script that is not GDScript. Use RESET_NONE and the hooks."));
    }
    report.obstacle = report.findings.iter().find(|finding| finding.prevents_pooling).map(ToString::to_string);
    report
}

/// Reads source text, so it is for `check_scene` alone.
pub fn cautions(template: &SceneTemplate, is_direct_child: bool) -> Vec<Finding> {
    let of_part = |part: &NodeTemplate| {
        let (script, depth) =
            (part.script.as_ref()?, std::iter::successors(part.parent, |it| template.parts[*it].parent).count());
        let cautions = script.outline().ok()?.cautions(&script.script.get_source_code().to_string(), depth);
        let finding = |(caution, line): (Caution, Option<usize>)| Finding {
            node: template.path_to(part.index),
            text: format!(
                "{}its script {}",
                line.map(|line| format!("line {line} of ")).unwrap_or_default(),
                caution.text()
            ),
            prevents_pooling: false,
        };
        Some(
            cautions
                .into_iter()
                .filter(|(it, _)| !(is_direct_child && *it == Caution::Parent))
                .map(finding)
                .collect::<Vec<_>>(),
        )
    };
    template.parts.iter().filter_map(of_part).flatten().collect()
}
