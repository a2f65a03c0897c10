//! One scene, analysed once from an instance that has not yet entered the tree.

use glam::Vec3;
use godot::classes::Script;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashMap;

use super::authored::{Authored, Numbering};
use super::classes::{Classes, Property};
use super::connections::{self, Link};
use super::findings::{self, Finding};

use super::handlers::HandlerSet;
use super::options::Options;
use super::snapshot::{Snapshot, Values};
use crate::engine::internals::groups::game_groups;
use crate::engine::name;
use crate::space::spatial;

/// The methods that the pool calls, where a script has them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Callbacks {
    pub spawned_hook: bool,
    pub returned_hook: bool,
    pub enter_tree: bool,
    pub exit_tree: bool,
    pub notification: bool,
}

/// One node of the scene.
pub(super) struct NodeTemplate {
    pub name: StringName,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// Whether the engine keeps children of its own under it.
    pub has_internal_children: bool,
    pub callbacks: Callbacks,
    pub groups: Vec<StringName>,
    pub links: Vec<Link>,
    pub handlers: HandlerSet,
    /// The authored values of the held properties, where they differ from the parked ones.
    pub held: Values,
    pub snapshot: Snapshot,
}

pub(super) struct SceneTemplate {
    /// Parents first, as nodes enter the tree.
    pub parts: Vec<NodeTemplate>,
    /// Children first, as nodes become ready.
    pub ready_order: Vec<usize>,
    pub resources: Vec<Snapshot>,
    pub options: Options,
    pub findings: Vec<Finding>,
    pub poolable: bool,
    pub has_colliders: bool,

    pub root_scale: Vec3,
    pub root_properties: FxHashMap<StringName, VariantType>,
    /// Root variables whose setters would misbehave on a reused instance.
    pub unsafe_to_set: Vec<StringName>,
}

impl SceneTemplate {
    /// `nodes` comes from `nodes_from`.
    pub fn analyse(packed: &Gd<PackedScene>, nodes: &[Gd<Node>], classes: &Classes) -> Self {
        let (root, mut numbering) = (&nodes[0], Numbering::default());
        numbering.parts.extend(nodes.iter().enumerate().map(|(index, node)| (node.instance_id(), index)));
        let mut saved = SavedValues::default();
        collect_saved_values(packed, root, &mut saved);

        let mut parts: Vec<_> =
            nodes.iter().map(|node| NodeTemplate::read(node, &saved, &mut numbering, classes)).collect();
        for index in 1..parts.len() {
            if let Some(parent) = parts[index].parent {
                parts[parent].children.push(index);
            }
        }
        let mut resources = Vec::new();
        while let Some(resource) = numbering.resources.get(resources.len()).cloned() {
            resources.push(read_resource(&resource.upcast(), &mut numbering, classes));
        }

        let options = Options::of(root);
        let report = findings::examine(nodes, &parts, &numbering.resources, options);
        Self {
            ready_order: children_first(&parts),
            resources,
            options,
            poolable: !report.findings.iter().any(|finding| finding.prevents_pooling),
            findings: report.findings,
            unsafe_to_set: report.unsafe_root_variables,
            has_colliders: parts.iter().any(|part| part.handlers.collides()),

            root_scale: spatial(root).map_or(Vec3::ONE, |root| root.scale()),
            root_properties: Property::list(&root.get_property_list())
                .into_iter()
                .map(|it| (it.name, it.kind))
                .collect(),
            parts,
        }
    }
}

impl NodeTemplate {
    fn read(node: &Gd<Node>, saved: &SavedValues, numbering: &mut Numbering, classes: &Classes) -> Self {
        let object = node.clone().upcast::<Object>();
        let parent = node.get_parent().and_then(|parent| numbering.parts.get(&parent.instance_id()).copied());
        let handlers = HandlerSet::of(node, parent.is_none());
        let class = classes.get(&StringName::from(&node.get_class()));
        let mut snapshot = Snapshot::take(&object, &class, numbering, |property| handlers.manages(node, property));
        snapshot.exports = read_exports(node, &snapshot, saved.get(&node.instance_id()), numbering);
        let held = handlers
            .holds
            .iter()
            .map(|hold| (hold, node.get(&hold.property)))
            .filter(|(hold, now)| hold.parked != *now);
        let scripted = |method: &StringName| snapshot.script.is_some() && node.has_method(method);
        Self {
            name: node.get_name(),
            parent,
            children: Vec::new(),
            has_internal_children: node.is_class("Skeleton3D")
                || node.get_child_count_ex().include_internal(true).done() != node.get_child_count(),
            callbacks: Callbacks {
                spawned_hook: scripted(name!(c"_on_spawned_from_pool")),
                returned_hook: scripted(name!(c"_on_returned_to_pool")),
                enter_tree: scripted(name!(c"_enter_tree")),
                exit_tree: scripted(name!(c"_exit_tree")),
                notification: scripted(name!(c"_notification")),
            },
            groups: game_groups(node),
            links: connections::authored_links(&object, &snapshot, numbering),
            held: held.map(|(hold, now)| (hold.property.clone(), numbering.capture(&now))).collect(),
            handlers,
            snapshot,
        }
    }
}

/// What the scene files set on each node, base and nested scenes first.
type SavedValues = FxHashMap<InstanceId, Vec<(StringName, Variant)>>;

fn collect_saved_values(packed: &Gd<PackedScene>, root: &Node, saved: &mut SavedValues) {
    let Some(state) = packed.get_state() else { return };
    for index in 0..state.get_node_count() {
        let Some(node) = root.get_node_or_null(&state.get_node_path(index)) else { continue };
        if let Some(nested) = state.get_node_instance(index) {
            collect_saved_values(&nested, &node, saved);
        }
        let values = (0..state.get_node_property_count(index)).map(|property| {
            (state.get_node_property_name(index, property), state.get_node_property_value(index, property))
        });
        saved.entry(node.instance_id()).or_default().extend(values);
    }
}

pub(super) fn script_variables(script: &Gd<Script>) -> Vec<Property> {
    Property::list(&script.get_script_property_list())
}

/// Plain values are the file's, because a setter may have changed them. Objects and collections are the instance's,
/// because only there are node paths resolved, local resources copied and arrays typed.
fn read_exports(
    node: &Gd<Node>,
    snapshot: &Snapshot,
    saved: Option<&Vec<(StringName, Variant)>>,
    numbering: &mut Numbering,
) -> Values {
    let (Some(script), Some(saved)) = (&snapshot.script, saved) else { return Vec::new() };
    let variables = script_variables(script);
    let sets_its_own = node.has_method("_set");
    let is_the_scripts = |name: &StringName| {
        variables.iter().any(|variable| variable.name == *name)
            || (sets_its_own && !snapshot.tracks(name) && name != name!(c"script") && !name.begins_with("metadata/"))
    };
    let read = |(name, in_file): &(StringName, Variant)| {
        let on_node = node.get(name);
        let is_plain = on_node.get_type() == in_file.get_type() && in_file.get_type().ord() < VariantType::OBJECT.ord();
        (name.clone(), if is_plain { Authored::Shared(in_file.clone()) } else { numbering.capture(&on_node) })
    };
    saved.iter().filter(|(name, _)| is_the_scripts(name)).map(read).collect()
}

fn read_resource(resource: &Gd<Object>, numbering: &mut Numbering, classes: &Classes) -> Snapshot {
    let class = classes.get(&StringName::from(&resource.get_class()));
    let mut snapshot = Snapshot::take(resource, &class, numbering, |_| false);
    let variables = snapshot.script.as_ref().map(script_variables).unwrap_or_default();
    for variable in variables.into_iter().filter(|variable| variable.has(PropertyUsageFlags::STORAGE)) {
        let value = numbering.capture(&resource.get(&variable.name));
        snapshot.exports.push((variable.name, value));
    }
    snapshot
}

fn children_first(parts: &[NodeTemplate]) -> Vec<usize> {
    let (mut order, mut pending) = (Vec::with_capacity(parts.len()), vec![0]);
    while let Some(index) = pending.pop() {
        order.push(index);
        pending.extend(&parts[index].children);
    }
    order.reverse();
    order
}
