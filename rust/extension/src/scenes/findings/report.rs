//! What in a scene defeats pooling.

use godot::prelude::*;
use spawn_budget_core::scenes::{Caution, ScriptedNode};

use super::analysis::AuthoredNode;
use super::template::{NodeTemplate, SceneTemplate};

const NOT_POOLED: &str = " The scene is not pooled.";
const NOT_STOCKED: &str = " The scene is not stocked.";

#[derive(Clone, Debug)]
pub struct Finding {
    node: String,
    /// The cause, then the fix.
    text: String,
    /// What follows for the scene. Empty if it is pooled and stocked all the same.
    verdict: &'static str,
}

impl Finding {
    fn at(template: &SceneTemplate, index: usize, text: impl Into<String>, prevents_pooling: bool) -> Self {
        let verdict = if prevents_pooling { NOT_POOLED } else { "" };
        Self { node: template.path_to(index), text: text.into(), verdict }
    }

    pub(super) fn of_the_stock(node: String, text: String) -> Self {
        Self { node, text, verdict: NOT_STOCKED }
    }
}

/// As text. What is found in several nodes is said once, of the first.
pub fn each_once<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<String> {
    let mut counted: Vec<(&Finding, usize)> = Vec::new();
    for finding in findings {
        match counted.iter_mut().find(|(first, _)| first.text == finding.text && first.verdict == finding.verdict) {
            Some((_, others)) => *others += 1,
            None => counted.push((finding, 0)),
        }
    }
    let describe = |(Finding { node, text, verdict }, others): (&Finding, usize)| {
        let others = if others > 0 { format!(" and {others} more") } else { String::new() };
        format!("Node \"{node}\"{others}: {text}{verdict}")
    };
    counted.into_iter().map(describe).collect()
}

#[derive(Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    /// The findings that prevent pooling.
    pub obstacle: Option<String>,
    /// Root variables whose setters would misbehave on a reused instance.
    pub unsafe_to_set: Vec<StringName>,
}

impl Report {
    fn add_obstacle(&mut self, template: &SceneTemplate, index: usize, text: impl Into<String>) {
        self.findings.push(Finding::at(template, index, text, true));
    }

    fn examine_node(&mut self, template: &SceneTemplate, part: &NodeTemplate, node: &Gd<Node>) {
        let full_reset = template.options.full_reset;
        if let Some(obstacle) = part.handlers.obstacle(node)
            && (full_reset || obstacle.even_without_reset)
        {
            self.add_obstacle(template, part.index, obstacle.text);
        }
        if full_reset && part.is_unowned {
            let text = "a child is added by an _init or a setter, which a reused instance would run inside the tree. \
                        Add it in _ready, or save it in the scene.";
            self.add_obstacle(template, part.parent.unwrap_or(0), text);
        }
    }

    fn examine_script(&mut self, template: &SceneTemplate, part: &NodeTemplate, authored: Option<&AuthoredNode>) {
        let Some(script) = &part.script else { return };
        let full_reset = template.options.full_reset;
        let outline = match script.outline() {
            Ok(outline) => outline,
            Err(text) => {
                if full_reset {
                    self.add_obstacle(template, part.index, text);
                }
                return;
            }
        };
        let exports = authored.map_or(&[][..], |authored| &authored.snapshot.exports);
        let is_set = |variable: &StringName| exports.iter().any(|(name, _)| name == variable);
        let variables = || script.variables().iter().map(|it| (it.name.to_string(), is_set(&it.name))).collect();
        let of_script =
            outline.report(&ScriptedNode { is_root: part.parent.is_none(), full_reset, variables: &variables });
        for (text, prevents_pooling) in of_script.findings {
            self.findings.push(Finding::at(template, part.index, text, prevents_pooling));
        }
        self.unsafe_to_set.extend(of_script.unsafe_to_set.iter().map(StringName::from));
    }
}

/// Before the analysis there is nothing `authored`, and no `resources`.
pub(super) fn examine(
    template: &SceneTemplate,
    nodes: &[Gd<Node>],
    authored: &[AuthoredNode],
    resources: &[Gd<Resource>],
) -> Report {
    let mut report = Report::default();
    if template.options.pooled {
        for (node, part) in nodes.iter().zip(&template.parts) {
            report.examine_node(template, part, node);
            report.examine_script(template, part, authored.get(part.index));
        }
    } else {
        report.add_obstacle(template, 0, "its SpawnBudgetPoolOptions has pooled off.");
    }
    let is_foreign = |it: &&Gd<Resource>| it.get_script().is_some_and(|script| !script.is_class("GDScript"));
    if template.options.full_reset
        && let Some(resource) = resources.iter().find(is_foreign)
    {
        let class = resource.get_class();
        let text = format!("a local {class} has a script that is not GDScript. Use RESET_NONE and the hooks.");
        report.add_obstacle(template, 0, text);
    }
    let obstacles = each_once(report.findings.iter().filter(|finding| finding.verdict == NOT_POOLED));
    report.obstacle = (!obstacles.is_empty()).then(|| obstacles.join(" "));
    report
}

/// What works differently in a spawned instance. It is for `check_scene` alone.
pub fn cautions(template: &SceneTemplate, is_direct_child: bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    for part in &template.parts {
        let Some(script) = &part.script else { continue };
        let Ok(outline) = script.outline() else { continue };
        let depth = std::iter::successors(part.parent, |above| template.parts[*above].parent).count();
        for (caution, line) in outline.cautions(depth) {
            if is_direct_child && caution == Caution::Parent {
                continue;
            }
            let line = line.map(|line| format!("line {line} of ")).unwrap_or_default();
            findings.push(Finding::at(template, part.index, format!("{line}its script {}", caution.text()), false));
        }
    }
    findings
}
