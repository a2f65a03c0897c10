//! Which of a streamer's children can be streamed, and why another cannot.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::{AnimationMixer, ClassDb, Script};
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::stored::{is_a_placeholder, is_within, stored_connections, stored_properties};
use crate::engine::{direct, lineage, nodes_from, object_from};
use crate::space::RootKind;

/// The types of the properties that can lead to a node.
const REFERRING_TYPES: [VariantType; 4] =
    [VariantType::DICTIONARY, VariantType::OBJECT, VariantType::NODE_PATH, VariantType::ARRAY];

/// The instanced scenes below a streamer, at any depth of plain grouping nodes.
#[derive(Default)]
pub(super) struct Children {
    /// In the game, those that the editor saved are placeholders.
    pub streamed: Vec<Gd<Node>>,
    /// Those that stay ordinary nodes, each with the cause and the fix.
    pub ordinary: Vec<(Gd<Node>, String)>,
}

impl Children {
    pub fn of(streamer: &Gd<Node>, kind: RootKind) -> Self {
        let mut children = Self::default();
        let mut instances = Vec::new();
        let mut groups = vec![streamer.clone()];
        while let Some(group) = groups.pop() {
            for child in group.get_children().iter_shared() {
                if is_a_placeholder(&child) {
                    if child.get_child_count() == 0 {
                        children.streamed.push(child);
                    }
                } else if !child.get_scene_file_path().is_empty() {
                    instances.push(child);
                } else if ["Node", kind.root_class()].iter().any(|class| child.get_class() == *class) {
                    groups.push(child);
                } else if !child.is_class("SpawnBudgetMemory") {
                    children.ordinary.push((child, "is no instanced scene. Save its branch as a scene".into()));
                }
            }
        }
        if instances.is_empty() {
            return children;
        }
        let referrers = Referrers::find(streamer, &instances);
        for child in instances {
            match obstacle(&child, kind).or_else(|| referrers.obstacle(&child)) {
                Some(cause) => children.ordinary.push((child, cause)),
                None => children.streamed.push(child),
            }
        }
        children
    }
}

/// What about the instance itself keeps it from being streamed, and the fix.
fn obstacle(child: &Gd<Node>, kind: RootKind) -> Option<String> {
    if !child.is_class(kind.root_class()) {
        return Some(format!("has a {} root. Use a scene whose root is a {}", child.get_class(), kind.root_class()));
    }
    if child.get_owner().is_some_and(|owner| owner.is_editable_instance(child)) {
        return Some("has Editable Children on. Turn it off, or make an inherited scene".into());
    }
    let is_from_the_level = |node: Gd<Node>| node.get_owner().is_some_and(|owner| !is_within(child, &owner));
    if child.get_children().iter_shared().any(is_from_the_level) {
        return Some("has children that this level added. Move them into its scene".into());
    }
    if child.is_unique_name_in_owner() {
        return Some("has a unique name, which a script may look for while it is away. Take that off".into());
    }
    None
}

/// The nodes of a level that point into a streamer's instances from outside: by a connection, a property or an
/// animation.
struct Referrers {
    roots: FxHashSet<InstanceId>,
    /// For each instance's root, the name of the first that was found.
    names: FxHashMap<InstanceId, StringName>,
}

impl Referrers {
    fn find(streamer: &Gd<Node>, instances: &[Gd<Node>]) -> Self {
        let mut referrers =
            Self { roots: instances.iter().map(Gd::instance_id).collect(), names: FxHashMap::default() };
        for root in instances {
            for connection in stored_connections(&root.get_incoming_connections()) {
                if let Some(emitter) = connection.signal.object().and_then(|object| object.try_cast().ok()) {
                    referrers.note(&emitter, root.clone());
                }
            }
        }
        let mut properties_by_type = FxHashMap::default();
        for node in &nodes_from(outermost_owner(streamer)) {
            let is_inside_an_instance = node.get_owner().is_some_and(|it| referrers.roots.contains(&it.instance_id()));
            if is_inside_an_instance || is_a_placeholder(node) {
                continue;
            }
            let script = node.get_script();
            let node_type = (direct::class_name(node), script.as_ref().map(Gd::instance_id));
            let properties = properties_by_type.entry(node_type).or_insert_with(|| referring_properties(node, script));
            for target in animated_by(node) {
                referrers.note(node, target);
            }
            for property in properties.iter() {
                for item in items_of(node.get(property)) {
                    if let Some(target) = target_of(node, &item) {
                        referrers.note(node, target);
                    }
                }
            }
        }
        referrers
    }

    fn note(&mut self, from: &Gd<Node>, to: Gd<Node>) {
        if let Some(root) = lineage(to).find(|node| self.roots.contains(&node.instance_id()))
            && !is_within(&root, from)
        {
            self.names.entry(root.instance_id()).or_insert_with(|| from.get_name());
        }
    }

    fn obstacle(&self, child: &Gd<Node>) -> Option<String> {
        let name = self.names.get(&child.instance_id())?;
        Some(format!("is referred to by \"{name}\", which would lose it when it goes. Use get_instance() or a group"))
    }
}

fn outermost_owner(node: &Gd<Node>) -> Gd<Node> {
    let mut node = node.clone();
    while let Some(owner) = node.get_owner() {
        node = owner;
    }
    node
}

/// The stored properties of the node's class and script that can lead to another node.
fn referring_properties(node: &Gd<Node>, script: Option<Gd<Script>>) -> Vec<StringName> {
    let mut properties = stored_properties(&ClassDb::singleton().class_get_property_list(&direct::class_name(node)));
    if let Some(script) = script {
        properties.extend(stored_properties(&script.get_script_property_list()));
    }
    properties.into_iter().filter(|it| REFERRING_TYPES.contains(&it.kind)).map(|it| it.name).collect()
}

/// An array's items, a dictionary's keys and values, or any other value by itself.
fn items_of(value: Variant) -> Vec<Variant> {
    if let Ok(pairs) = value.try_to::<AnyDictionary>() {
        return pairs.iter_shared().flat_map(|(key, item)| [key, item]).collect();
    }
    match value.try_to::<AnyArray>() {
        Ok(items) => items.iter_shared().collect(),
        Err(_) => vec![value],
    }
}

/// The node that a value of one of this node's properties leads to.
fn target_of(node: &Gd<Node>, value: &Variant) -> Option<Gd<Node>> {
    match value.try_to::<NodePath>() {
        Ok(path) if path.is_absolute() || path.is_empty() => None,
        Ok(path) => node.get_node_or_null(&path),
        Err(_) => object_from(value),
    }
}

/// For an AnimationMixer, the nodes that its tracks lead to.
fn animated_by(node: &Gd<Node>) -> Vec<Gd<Node>> {
    let Ok(mixer) = node.clone().try_cast::<AnimationMixer>() else { return Vec::new() };
    let Some(base) = mixer.get_node_or_null(&mixer.get_root_node()) else { return Vec::new() };
    let mut targets = Vec::new();
    for name in mixer.get_animation_list().as_slice() {
        let Some(animation) = mixer.get_animation(&StringName::from(name)) else { continue };
        for track in 0..animation.get_track_count() {
            let path = animation.track_get_path(track);
            if !path.is_absolute()
                && let Some(target) = base.get_node_or_null(&path)
            {
                targets.push(target);
            }
        }
    }
    targets
}
