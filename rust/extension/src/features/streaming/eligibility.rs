//! Which of a streamer's children can be streamed, and why another cannot.

use godot::builtin::AnyArray;
use godot::classes::object::ConnectFlags;
use godot::classes::{AnimationMixer, ClassDb};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::{direct, lineage, name, nodes_from, object_from};
use crate::space::RootKind;

/// The instanced scenes below a streamer, at any depth of plain grouping nodes.
#[derive(Default)]
pub struct Children {
    /// In the game, those that the editor saved are placeholders.
    pub streamed: Vec<Gd<Node>>,
    /// Each with the cause and the fix.
    pub ordinary: Vec<(Gd<Node>, String)>,
}

pub(super) fn is_a_placeholder(node: &Gd<Node>) -> bool {
    direct::class_name(node) == *name!(c"InstancePlaceholder")
}

pub(super) fn stored_properties(list: &Array<VarDictionary>) -> Vec<(StringName, VariantType)> {
    let read = |entry: VarDictionary| {
        let is_stored = entry.get("usage")?.try_to::<i64>().ok()? as u64 & PropertyUsageFlags::STORAGE.ord() != 0;
        is_stored.then_some((
            entry.get("name")?.try_to_relaxed().ok()?,
            VariantType::from_ord(entry.get("type")?.try_to().ok()?),
        ))
    };
    list.iter_shared().filter_map(read).collect()
}

/// Those that a scene file holds. Each is a signal, a listener and flags.
pub(super) fn stored_connections(list: &Array<VarDictionary>) -> impl Iterator<Item = (Signal, Callable, i64)> {
    let read = |it: VarDictionary| {
        Some((
            it.get("signal")?.try_to().ok()?,
            it.get("callable")?.try_to().ok()?,
            it.get("flags")?.try_to::<i64>().ok()?,
        ))
    };
    list.iter_shared().filter_map(read).filter(|(.., flags)| *flags as u64 & ConnectFlags::PERSIST.ord() != 0)
}

pub(super) fn is_within(root: &Gd<Node>, node: &Gd<Node>) -> bool {
    node == root || root.is_ancestor_of(node)
}

impl Children {
    pub fn of(streamer: &Gd<Node>, kind: RootKind) -> Self {
        let (mut children, mut instances, mut groups) = (Self::default(), Vec::new(), vec![streamer.clone()]);
        while let Some(group) = groups.pop() {
            for child in group.get_children().iter_shared() {
                if is_a_placeholder(&child) {
                    children.streamed.extend((child.get_child_count() == 0).then_some(child));
                } else if !child.get_scene_file_path().is_empty() {
                    instances.push(child);
                } else if ["Node", kind.root_class()].iter().any(|it| child.get_class() == *it) {
                    groups.push(child);
                } else if !child.is_class("SpawnBudgetMemory") {
                    children.ordinary.push((child, "is no instanced scene. Save its branch as a scene".into()));
                }
            }
        }
        let referrers = if instances.is_empty() { FxHashMap::default() } else { referrers_of(streamer, &instances) };
        for child in instances {
            let referrer = referrers.get(&child.instance_id()).map(|it| {
                format!("is referred to by \"{it}\", which would lose it when it goes. Use get_instance() or a group")
            });
            match obstacle(&child, kind).or(referrer) {
                Some(cause) => children.ordinary.push((child, cause)),
                None => children.streamed.push(child),
            }
        }
        children
    }
}

fn obstacle(child: &Gd<Node>, kind: RootKind) -> Option<String> {
    let owner = child.get_owner();
    let is_added = |node: &Gd<Node>| node.get_owner().is_some_and(|it| !is_within(child, &it));
    Some(match () {
        _ if !child.is_class(kind.root_class()) => {
            format!("has a {} root. Use a scene whose root is a {}", child.get_class(), kind.root_class())
        }
        _ if owner.is_some_and(|owner| owner.is_editable_instance(child)) => {
            "has Editable Children on. Turn it off, or make an inherited scene".into()
        }
        _ if child.get_children().iter_shared().any(|it| is_added(&it)) => {
            "has children that this level added. Move them into its scene".into()
        }
        _ if child.is_unique_name_in_owner() => {
            "has a unique name, which a script may look for while it is away. Take that off".into()
        }
        _ => return None,
    })
}

/// For each instance that a property, an animation or a connection from outside points into, that node's name.
fn referrers_of(streamer: &Gd<Node>, instances: &[Gd<Node>]) -> FxHashMap<InstanceId, StringName> {
    let roots: FxHashSet<_> = instances.iter().map(Gd::instance_id).collect();
    let (mut found, mut by_type) = (FxHashMap::default(), FxHashMap::default());
    let mut note = |from: &Gd<Node>, to: Gd<Node>| {
        let root = lineage(to).find(|it| roots.contains(&it.instance_id())).filter(|root| !is_within(root, from));
        root.inspect(|root| _ = found.entry(root.instance_id()).or_insert_with(|| from.get_name()));
    };
    for root in instances {
        for (signal, ..) in stored_connections(&root.get_incoming_connections()) {
            signal.object().and_then(|it| it.try_cast().ok()).inspect(|from| note(from, root.clone()));
        }
    }
    let level =
        std::iter::successors(Some(streamer.clone()), |it| it.get_owner()).last().unwrap_or_else(|| streamer.clone());
    let is_inside_one = |node: &Gd<Node>| node.get_owner().is_some_and(|it| roots.contains(&it.instance_id()));
    for node in nodes_from(level).iter().filter(|it| !is_inside_one(it) && !is_a_placeholder(it)) {
        let script = node.get_script();
        let names: &Vec<_> =
            by_type.entry((direct::class_name(node), script.as_ref().map(Gd::instance_id))).or_insert_with(|| {
                let lists = [
                    Some(ClassDb::singleton().class_get_property_list(&direct::class_name(node))),
                    script.map(|it| it.get_script_property_list()),
                ];
                let may_refer = |(_, kind): &(_, VariantType)| {
                    [VariantType::OBJECT, VariantType::NODE_PATH, VariantType::ARRAY].contains(kind)
                };
                lists.iter().flatten().flat_map(stored_properties).filter(may_refer).map(|(name, _)| name).collect()
            });
        let items_of =
            |value: Variant| value.try_to::<AnyArray>().map_or(vec![value], |items| items.iter_shared().collect());
        let target_of = |item: Variant| match item.try_to::<NodePath>() {
            Ok(path) => (!path.is_absolute() && !path.is_empty()).then(|| node.get_node_or_null(&path))?,
            Err(_) => object_from(&item),
        };
        names
            .iter()
            .flat_map(|name| items_of(node.get(name)))
            .filter_map(target_of)
            .chain(animated_by(node))
            .for_each(|to| note(node, to));
    }
    found
}

fn animated_by(node: &Gd<Node>) -> Vec<Gd<Node>> {
    let Ok(mixer) = node.clone().try_cast::<AnimationMixer>() else { return Vec::new() };
    let Some(base) = mixer.get_node_or_null(&mixer.get_root_node()) else { return Vec::new() };
    let animations = mixer
        .get_animation_list()
        .to_vec()
        .into_iter()
        .filter_map(|name| mixer.get_animation(&StringName::from(&name)));
    let paths = animations.flat_map(|it| (0..it.get_track_count()).map(move |track| it.track_get_path(track)));
    paths.filter(|path| !path.is_absolute()).filter_map(|path| base.get_node_or_null(&path)).collect()
}
