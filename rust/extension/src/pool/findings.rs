//! What in a scene defeats pooling.

use std::fmt;

use godot::classes::Script;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::pool::Outline;

use super::options::Options;
use super::scripts::outline_of;
use super::template::{NodeTemplate, script_variables};

const USE_RELEASE: &str = "A freed instance cannot be reused. Use SpawnBudget.release_or_free(node) instead.";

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
        if outline.mentions("queue_free") {
            self.add(root, node, false, format!("its script calls queue_free. {USE_RELEASE}"));
        }
        if outline.makes_unbound_tweens() {
            let text = "its script makes a tween on the tree, which would run on into the next life. \
                        Use create_tween() in place of get_tree().create_tween().";
            self.add(root, node, options.full_reset, text.into());
        }
        if !options.full_reset {
            return;
        }
        if outline.mentions("add_user_signal") {
            self.add(
                root,
                node,
                true,
                "its script calls add_user_signal, which cannot be undone. Declare the signal.".into(),
            );
        }
        if outline.mentions("get_contact_count") {
            let text = "its script reads get_contact_count(), which is the last life's until physics has run. \
                        Use get_colliding_bodies() or body_entered.";
            self.add(root, node, true, text.into());
        }
        if outline.mentions("is_node_ready") || outline.mentions("is_inside_tree") {
            self.examine_readiness_tests(root, node, part, outline);
        }
    }

    /// A reused node never left the tree, so `is_node_ready()` and `is_inside_tree()` are true from its first moment.
    fn examine_readiness_tests(&mut self, root: &Gd<Node>, node: &Gd<Node>, part: &NodeTemplate, outline: &Outline) {
        let is_function = |name: &str| node.has_method(name);
        let early = ["_init", "_enter_tree"].into_iter().chain(part.parent.map(|_| "_ready"));
        for callback in early.filter(|callback| outline.reaches(callback, "is_node_ready", is_function)) {
            let text = format!(
                "its {callback} tests is_node_ready(), which stays true on a reused instance. \
                 Await the ready signal without the test."
            );
            self.add(root, node, true, text);
        }
        for variable in part.snapshot.script.iter().flat_map(script_variables).map(|variable| variable.name) {
            let reaches = |test: &&str| outline.setter_reaches(&variable.to_string(), test, is_function);
            let Some(test) = ["is_node_ready", "is_inside_tree"].into_iter().find(reaches) else { continue };
            let is_set_by_scene = part.snapshot.exports.iter().any(|(name, _)| *name == variable);
            let consequence =
                if is_set_by_scene { "" } else { " A spawn that sets it in properties gets a new instance." };
            let text = format!(
                "the setter of {variable} tests {test}(), which stays true on a reused instance. \
                 Test one of the @onready variables for null instead.{consequence}"
            );
            if is_set_by_scene || part.parent.is_none() {
                self.add(root, node, is_set_by_scene, text);
            }
            if part.parent.is_none() {
                self.unsafe_root_variables.push(variable);
            }
        }
    }
}
