//! What in a script defeats pooling.

use super::outline::Outline;

/// What is known of the node that has the script.
pub struct ScriptedNode<'a> {
    pub is_root: bool,
    pub full_reset: bool,
    /// The script's variables, each with whether the scene sets it.
    pub variables: &'a dyn Fn() -> Vec<(String, bool)>,
    pub has_method: &'a dyn Fn(&str) -> bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct ScriptReport {
    /// Each is a cause and its fix, and whether it keeps the whole scene out of the pool.
    pub findings: Vec<(String, bool)>,
    /// Root variables whose setters would misbehave on a reused instance.
    pub unsafe_to_set: Vec<String>,
}

impl ScriptReport {
    fn add(&mut self, text: impl Into<String>, prevents_pooling: bool) {
        self.findings.push((text.into(), prevents_pooling));
    }
}

impl Outline {
    pub fn report(&self, node: &ScriptedNode) -> ScriptReport {
        let mut report = ScriptReport::default();
        if self.makes_unbound_tweens() {
            let text = "its script makes a tween on the tree or on a node outside the scene, \
                        which would run on into the next life. Use create_tween() on the node itself.";
            report.add(text, node.full_reset);
        }
        if !node.full_reset {
            return report;
        }
        if self.mentions("add_user_signal") {
            report.add("its script calls add_user_signal, which cannot be undone. Declare the signal.", true);
        }
        if self.lines().any(reads_the_nodes_contact_count) {
            let text = "its script reads get_contact_count(), which is the last life's until physics has run. \
                        Use get_colliding_bodies() or body_entered.";
            report.add(text, true);
        }
        if self.named("_notification").count() > 1 {
            let text = "its script and a base script both have _notification, and the pool can reach only one. \
                        Use _enter_tree and _exit_tree in one of them.";
            report.add(text, true);
        }
        self.add_readiness_tests(node, &mut report);
        report
    }

    /// A reused node never left the tree, so `is_node_ready()` and `is_inside_tree()` are true from its first moment.
    pub fn add_readiness_tests(&self, node: &ScriptedNode, report: &mut ScriptReport) {
        if !(self.mentions("is_node_ready") || self.mentions("is_inside_tree")) {
            return;
        }
        // A new root is not ready until its children are, so their `_ready` could tell too.
        let early: &[&str] = if node.is_root { &["_init", "_enter_tree"] } else { &["_init", "_enter_tree", "_ready"] };
        for callback in early.iter().filter(|callback| self.reaches(callback, "is_node_ready", node.has_method)) {
            let text = format!(
                "its {callback} tests is_node_ready(), which stays true on a reused instance. \
                 Await the ready signal without the test."
            );
            report.add(text, true);
        }
        for (variable, is_set_by_scene) in (node.variables)() {
            let reaches = |test: &&str| self.setter_reaches(&variable, test, node.has_method);
            let Some(test) = ["is_node_ready", "is_inside_tree"].into_iter().find(reaches) else { continue };
            let consequence =
                if is_set_by_scene { "" } else { " A spawn that sets it in properties gets a new instance." };
            let text = format!(
                "the setter of {variable} tests {test}(), which stays true on a reused instance. \
                 Test one of the @onready variables for null instead.{consequence}"
            );
            if is_set_by_scene || node.is_root {
                report.add(text, is_set_by_scene);
            }
            if node.is_root {
                report.unsafe_to_set.push(variable);
            }
        }
    }
}

/// That of the state which physics hands to `_integrate_forces` is always of this step, and so is no concern.
fn reads_the_nodes_contact_count(line: &[String]) -> bool {
    let is_of_a_state = |at: usize| at > 0 && line[at - 1].contains("state");
    line.iter().enumerate().any(|(at, word)| word == "get_contact_count" && !is_of_a_state(at))
}
