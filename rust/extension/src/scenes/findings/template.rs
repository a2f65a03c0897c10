//! The shape of one scene, read from its first instance. It is quick to read, and enough to park an instance by.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::analysis::AuthoredScene;
use super::classes::{Classes, NodeClass, Property, ScriptFacts};
use super::options::Options;
use super::report::{self, Report};
use crate::engine::{direct, name, object_from};
use crate::scenes::handlers::HandlerSet;
use crate::space::{DIMENSIONS, Pose, spatial};

/// The methods that the pool calls, where a script has them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Callbacks {
    pub spawned_hook: bool,
    pub returned_hook: bool,
    pub enter_tree: bool,
    pub exit_tree: bool,
    pub notification: bool,
}

/// One node of the scene, which is also called a part.
pub struct NodeTemplate {
    pub index: usize,
    pub name: StringName,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub class: Rc<NodeClass>,
    pub script: Option<Rc<ScriptFacts>>,
    pub callbacks: Callbacks,
    pub handlers: Rc<HandlerSet>,
    /// Whether the engine keeps children of its own under it.
    pub has_internal_children: bool,
    /// A script added it while the scene was instantiated.
    pub is_unowned: bool,
}

pub struct SceneTemplate {
    /// Parents first, as nodes enter the tree.
    pub parts: Vec<NodeTemplate>,
    /// Children first, as nodes become ready.
    pub ready_order: Vec<usize>,
    pub options: Options,
    pub colliders: usize,
    pub has_scripts: bool,
    pub has_spawned_hooks: bool,
    pub has_particles: bool,
    /// The part whose position counts as the instance's. It is the root, unless that is no collider and has one moving
    /// body as a child, which may leave it behind.
    pub body: usize,
    /// The moving bodies below the root, and the parts between them and the root.
    pub movable: Vec<usize>,
    pub root_scale: Vec3,
    pub root_pose: Option<Pose>,
    /// What restoring needs. The analysis fills it in, under the budget.
    pub authored: OnceCell<AuthoredScene>,
    report: OnceCell<Report>,
    root_properties: OnceCell<FxHashMap<StringName, VariantType>>,
}

impl SceneTemplate {
    /// `nodes` are parents first, and have not run `_enter_tree`. Where some are left out, their children count as
    /// their parents'.
    pub fn read(nodes: &[Gd<Node>], classes: &Classes) -> Self {
        let parts = read_parts(nodes, classes);
        let options = parts[0].children.iter().find(|child| parts[**child].class.name == "SpawnBudgetPoolOptions");
        Self {
            body: body_of(&parts, nodes),
            movable: movable_of(&parts, nodes),
            has_particles: parts.iter().any(|part| part.class.is_particles),
            ready_order: children_first(&parts),
            options: Options::of(options.map(|index| &nodes[*index])),
            colliders: parts.iter().filter(|part| part.handlers.collides()).count(),
            has_scripts: parts.iter().any(|part| part.script.is_some()),
            has_spawned_hooks: parts.iter().any(|part| part.callbacks.spawned_hook),
            root_pose: spatial(&nodes[0]).and_then(|root| root.local_pose()),
            root_scale: spatial(&nodes[0]).map_or(Vec3::ONE, |root| root.scale()),
            authored: OnceCell::new(),
            report: OnceCell::new(),
            root_properties: OnceCell::new(),
            parts,
        }
    }

    /// The analysis's, else an early one, else none.
    pub fn report(&self) -> Option<&Report> {
        self.authored.get().map(|authored| &authored.report).or(self.report.get())
    }

    /// Finds most of what defeats pooling without the analysis, from any instance that is whole.
    pub fn examine_once(&self, nodes: impl FnOnce() -> Vec<Gd<Node>>) {
        if self.report().is_none() {
            let _ = self.report.set(report::examine(self, &nodes(), &[], &[]));
        }
    }

    pub fn root_properties(&self, root: &Gd<Node>) -> &FxHashMap<StringName, VariantType> {
        // Not read inside `get_or_init`: listing can run a script, which may come back here.
        if self.root_properties.get().is_none() {
            let all = Property::list(&root.get_property_list());
            let _ = self.root_properties.set(all.into_iter().map(|it| (it.name, it.kind)).collect());
        }
        self.root_properties.get_or_init(FxHashMap::default)
    }

    /// From the root, or the root's name.
    pub fn path_to(&self, index: usize) -> String {
        let upwards = std::iter::successors(Some(&self.parts[index]), |part| Some(&self.parts[part.parent?]));
        let mut names: Vec<_> =
            upwards.filter(|part| part.index > 0 || index == 0).map(|part| part.name.to_string()).collect();
        names.reverse();
        names.join("/")
    }
}

impl NodeTemplate {
    fn read(index: usize, node: &Gd<Node>, parent: Option<&Self>, classes: &Classes) -> Self {
        let class = classes.of_node(node);
        let script = object_from(&direct::object::get_script(node));
        let scripted = |method: &StringName| script.is_some() && node.has_method(method);
        let count = |internal| direct::node::get_child_count(node, internal);
        Self {
            index,
            name: direct::node::get_name(node),
            parent: parent.map(|parent| parent.index),
            children: Vec::new(),
            callbacks: Callbacks {
                spawned_hook: scripted(name!(c"_on_spawned_from_pool")),
                returned_hook: scripted(name!(c"_on_returned_to_pool")),
                enter_tree: scripted(name!(c"_enter_tree")),
                exit_tree: scripted(name!(c"_exit_tree")),
                notification: scripted(name!(c"_notification")),
            },
            script: script.map(|script| classes.of_script(script)),
            handlers: class.handlers(node, parent.map(|parent| &*parent.class)),
            has_internal_children: class.has_internal_children || count(true) != count(false),
            is_unowned: parent.is_some() && direct::node::get_owner(node).is_none(),
            class,
        }
    }
}

fn read_parts(nodes: &[Gd<Node>], classes: &Classes) -> Vec<NodeTemplate> {
    let mut parts = Vec::<NodeTemplate>::with_capacity(nodes.len());
    // The parts from the root down to the one that was read last.
    let mut branch = Vec::<usize>::new();
    for (index, node) in nodes.iter().enumerate() {
        let parent = direct::node::get_parent(node);
        let direct_parent = branch.iter().rposition(|above| Some(nodes[*above].instance_id_unchecked()) == parent);
        let depth = direct_parent.or_else(|| branch.iter().rposition(|above| nodes[*above].is_ancestor_of(node)));
        branch.truncate(depth.map_or(0, |depth| depth + 1));
        let part = NodeTemplate::read(index, node, branch.last().map(|parent| &parts[*parent]), classes);
        if let Some(parent) = part.parent {
            parts[parent].children.push(index);
        }
        parts.push(part);
        branch.push(index);
    }
    parts
}

/// See [`SceneTemplate::body`].
fn body_of(parts: &[NodeTemplate], nodes: &[Gd<Node>]) -> usize {
    let bodies: Vec<_> =
        parts[0].children.iter().copied().filter(|child| is_moving_body(&parts[*child], nodes)).collect();
    if bodies.len() == 1 && !parts[0].handlers.collides() { bodies[0] } else { 0 }
}

/// See [`SceneTemplate::movable`].
fn movable_of(parts: &[NodeTemplate], nodes: &[Gd<Node>]) -> Vec<usize> {
    let mut movable = BTreeSet::new();
    for body in parts.iter().filter(|part| is_moving_body(part, nodes)) {
        movable.extend(std::iter::successors(Some(body.index), |index| parts[*index].parent));
    }
    movable.remove(&0);
    movable.into_iter().collect()
}

fn is_moving_body(part: &NodeTemplate, nodes: &[Gd<Node>]) -> bool {
    part.handlers.collides() && DIMENSIONS.iter().any(|it| it.is_moving_body(&nodes[part.index]))
}

fn children_first(parts: &[NodeTemplate]) -> Vec<usize> {
    let mut order = Vec::with_capacity(parts.len());
    let mut pending = vec![0];
    while let Some(index) = pending.pop() {
        order.push(index);
        pending.extend(&parts[index].children);
    }
    order.reverse();
    order
}
