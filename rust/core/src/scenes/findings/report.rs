//! What in a script defeats pooling.

use super::outline::Outline;
use super::syntax::{Declaration, Expression};
use super::vocabulary::is_among;

const SERVERS: &str = "PhysicsServer2D PhysicsServer3D RenderingServer NavigationServer2D NavigationServer3D";
/// The start of their methods for what stands for a node.
const OF_A_NODE: &str = "body_ area_ joint_ instance_ canvas_item_set agent_ region_ link_ obstacle_";
/// The usual way to teleport a body. The pool sets the same state for each life.
const SET_AT_EACH_WAKING: &str = "body_set_state";

/// What is known of the node that has the script.
pub struct ScriptedNode<'a> {
    pub is_root: bool,
    pub full_reset: bool,
    /// The script's variables, each with whether the scene sets it.
    pub variables: &'a dyn Fn() -> Vec<(String, bool)>,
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
        if self.uses("add_user_signal") {
            report.add("its script calls add_user_signal, which cannot be undone. Declare the signal.", true);
        }
        if self.all_declarations().into_iter().any(|(class, it)| class.reads_a_nodes_contact_count(it)) {
            let text = "its script reads get_contact_count(), which is the last life's until physics has run. \
                        Use get_colliding_bodies() or body_entered.";
            report.add(text, true);
        }
        if let Some(method) = self.call_that_changes_a_node_in_a_server() {
            let text = format!(
                "its script calls {method} on a server, which no property shows or undoes. \
                 Set the node's property, or use RESET_NONE."
            );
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

    /// A server's method that sets something, in a script that asks a node for its RID.
    fn call_that_changes_a_node_in_a_server(&self) -> Option<&str> {
        let is_a_server = |receiver: &Expression| SERVERS.split(' ').any(|server| self.is_inherited(receiver, server));
        let changes = |method: &str| {
            OF_A_NODE.split(' ').any(|start| method.starts_with(start))
                && ["_set_", "_add_", "_remove_", "_clear_", "_attach_"].iter().any(|verb| method.contains(verb))
                && !is_among(SET_AT_EACH_WAKING, method)
        };
        let has_a_rid = || ["get_rid", "get_instance", "get_canvas_item"].into_iter().any(|getter| self.uses(getter));
        let call = self.mentions().into_iter().find(|it| changes(it.name) && is_a_server(it.receiver))?;
        has_a_rid().then_some(call.name)
    }

    /// A reused node never left the tree, so `is_node_ready()` and `is_inside_tree()` are true from its first moment.
    fn add_readiness_tests(&self, node: &ScriptedNode, report: &mut ScriptReport) {
        if !(self.uses("is_node_ready") || self.uses("is_inside_tree")) {
            return;
        }
        // A new root is not ready until its children are, so their `_ready` could tell too.
        let early: &[&str] = if node.is_root { &["_init", "_enter_tree"] } else { &["_init", "_enter_tree", "_ready"] };
        let tests = |name: &&&str| {
            self.named(name).filter_map(Declaration::function).any(|callback| self.reaches(callback, "is_node_ready"))
        };
        for callback in early.iter().filter(tests) {
            let text = format!(
                "its {callback} tests is_node_ready(), which stays true on a reused instance. \
                 Await the ready signal without the test."
            );
            report.add(text, true);
        }
        for (variable, is_set_by_scene) in (node.variables)() {
            let Some(setter) = self.variable(&variable).and_then(|it| it.setter.as_ref()) else { continue };
            let reaches = |test: &&str| self.reaches(setter, test);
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

    /// That of the state which physics hands to `_integrate_forces` is always of this step, and so is no concern.
    fn reads_a_nodes_contact_count(&self, declaration: &Declaration) -> bool {
        let mentions = self.mentions_in(declaration);
        mentions
            .iter()
            .any(|it| it.may_be("get_contact_count") && !self.is_a_physics_state(it.receiver, declaration, 2))
    }

    /// A parameter is one by its type, or by what each call passes, followed through so many `callers`.
    fn is_a_physics_state(&self, value: &Expression, within: &Declaration, callers: usize) -> bool {
        let parameters = within.function().map_or(&[][..], |function| &function.parameters);
        let Some(index) = parameters.iter().position(|it| Expression::Local(it.local) == *value) else { return false };
        if within.name == "_integrate_forces" || parameters[index].type_name.starts_with("PhysicsDirectBodyState") {
            return true;
        }
        let mut passed = Vec::new();
        for caller in &self.declarations {
            let calls = self.mentions_in(caller).into_iter().filter(|it| it.is_own && it.name == within.name);
            passed.extend(calls.map(|call| (call.arguments.and_then(|arguments| arguments.get(index)), caller)));
        }
        callers > 0
            && !passed.is_empty()
            && passed.iter().all(|(it, caller)| it.is_some_and(|it| self.is_a_physics_state(it, caller, callers - 1)))
    }
}
