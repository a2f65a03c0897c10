//! From a level's children to records, as the streamer enters the tree in the game.
//!
//! A child that the editor saved is a placeholder. A level that the editor has not saved works too: its children are
//! instantiated with it, and are read and freed before they enter the tree.

use std::rc::Rc;

use glam::Affine3A;
use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::InstancePlaceholder;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::Unit;

use super::eligibility::Children;
use super::files::{Files, SceneFile};
use super::groups::Group;
use super::placeholders::{EditorNotes, instantiate};
use super::records::{Overrides, Record};
use super::saved_measures::FileFacts;
use super::state::{StreamerState, frame_of};
use super::stored::{is_within, outgoing_connections, outgoing_connections_of, stored_properties};
use crate::engine::{Valid, object_from};
use crate::persistence::Anchor;
use crate::space::{Dimension, Pose, Spatial};

impl StreamerState {
    /// Call it as the streamer enters the tree, before its children do. Runs user code.
    pub(super) fn take_children(&self, streamer: Spatial, notes: &EditorNotes, facts: &FileFacts) {
        let Some(node) = streamer.node() else { return };
        let dimension = streamer.dimension();
        let scratch_node = dimension.new_top_level_node();
        let Some(scratch) = dimension.spatial(&scratch_node) else { return };
        let mut reader =
            Reader { files: &self.files, notes, facts, dimension, scratch, originals: FxHashMap::default() };
        let mut groups = FxHashMap::default();
        let mut taken = Vec::new();
        let Children { streamed, ordinary } = Children::of(&node, dimension.kind());
        self.ordinary_children.replace(ordinary.into_iter().map(|(child, cause)| ((&child).into(), cause)).collect());
        for child in streamed {
            let Some(parent) = child.valid().and_then(|child| child.get_parent()) else { continue };
            let (place, group) =
                groups.entry(parent.instance_id()).or_insert_with(|| self.new_group(streamer, &parent));
            let name: Rc<str> = format!("{}{}", place.path_prefix, child.get_name()).into();
            let read = match child.clone().try_cast::<InstancePlaceholder>() {
                Ok(placeholder) => Some(reader.read_placeholder(&placeholder, &name)),
                Err(instance) => reader.read_instance(&instance),
            };
            if let Some(ReadChild { file, local_frame, overrides }) = read
                && local_frame.is_finite()
            {
                let record = Record::new(name, file, group.clone(), place.frame * local_frame);
                self.records.insert(record.with_overrides(overrides, dimension), None);
                taken.push(child);
            }
        }
        let originals = reader.originals.into_values().map(|original| original.root);
        for node in taken.into_iter().rev().chain(originals).chain([scratch_node]) {
            if node.is_instance_valid() {
                node.free();
            }
        }
    }

    fn new_group(&self, streamer: Spatial, node: &Gd<Node>) -> (GroupPlace, Rc<Group>) {
        let place = GroupPlace::of(streamer, node);
        if streamer.node().as_ref() == Some(node) {
            return (place, self.own_group());
        }
        let anchor = Anchor::following(streamer.dimension().spatial(node), place.frame);
        let group = Rc::new(Group { node: node.into(), anchor: Rc::new(anchor), ..Group::default() });
        self.groups.borrow_mut().push(group.clone());
        (place, group)
    }
}

/// Where a grouping node is below the streamer. The default is the streamer itself.
#[derive(Default)]
struct GroupPlace {
    /// Its path, with a slash at the end.
    path_prefix: String,
    /// In the streamer's space.
    frame: Affine3A,
}

impl GroupPlace {
    fn of(streamer: Spatial, group: &Gd<Node>) -> Self {
        let Some(parent) = group.get_parent() else { return Self::default() };
        if streamer.node().as_ref() == Some(group) {
            return Self::default();
        }
        let above = Self::of(streamer, &parent);
        let frame = match streamer.dimension().spatial(group).and_then(|group| group.local_pose()) {
            Some(own) => above.frame * own.frame(),
            // A plain Node passes no transform on, so its children are placed in global space.
            None => frame_of(streamer).inverse(),
        };
        Self { path_prefix: format!("{}{}/", above.path_prefix, group.get_name()), frame }
    }
}

/// What a record needs of a child.
struct ReadChild {
    file: Rc<SceneFile>,
    /// Relative to its parent.
    local_frame: Affine3A,
    overrides: Overrides,
}

/// A new instance of a scene, to tell what a child overrides.
struct Original {
    root: Gd<Node>,
    /// Its stored properties, without its transform.
    properties: Vec<StringName>,
}

struct Reader<'a> {
    files: &'a Files,
    notes: &'a EditorNotes,
    facts: &'a FileFacts,
    dimension: &'static dyn Dimension,
    /// A node that turns a placeholder's stored position, rotation and so on into a transform.
    scratch: Spatial,
    /// By the scene's path.
    originals: FxHashMap<GString, Original>,
}

impl Reader<'_> {
    fn read_placeholder(&self, child: &Gd<InstancePlaceholder>, path: &str) -> ReadChild {
        let file = self.file_with_saved_measures(&child.get_instance_path());
        let mut overrides = Overrides { groups: child.get_groups().iter_shared().collect(), ..Overrides::default() };
        let root_frame = file.measures.get().map(|measures| measures.frame).unwrap_or_default();
        self.scratch.set_local_pose(self.dimension.pose_of(root_frame));
        for (name, value) in child.clone().get_stored_values().iter_shared() {
            let name: StringName = name.try_to_relaxed().unwrap_or_default();
            if !is_part_of_the_transform(self.dimension, &name) {
                overrides.values.push((name, value));
            } else if let Some(mut scratch) = self.scratch.node() {
                scratch.set(&name, &value);
            }
        }
        let signals = self.notes.signals_of(path);
        if !signals.is_empty() {
            overrides.connections = outgoing_connections_of(&child.clone().upcast(), &signals);
        }
        for key in child.get_meta_list().iter_shared() {
            overrides.values.push((StringName::from(&format!("metadata/{key}")), child.get_meta(&key)));
        }
        overrides.turn = self.scratch.unusual_turn();
        let local_frame = self.scratch.local_pose().map(Pose::frame).unwrap_or_default();
        ReadChild { file, local_frame, overrides }
    }

    fn file_with_saved_measures(&self, scene_name: &GString) -> Rc<SceneFile> {
        let file = self.files.get(scene_name);
        if file.measures.get().is_none()
            && let Some(saved) = self.facts.current(scene_name, self.notes.measures_of(scene_name), self.dimension)
        {
            file.measures.get_or_init(|| saved.measures);
            file.distance.set(saved.distance);
        }
        file
    }

    /// Runs user code.
    fn read_instance(&mut self, child: &Gd<Node>) -> Option<ReadChild> {
        let path = child.get_scene_file_path();
        let file = self.files.get(&path);
        if !self.originals.contains_key(&path) {
            if let Some(saved) = self.facts.measure(&file.name.path, self.dimension) {
                file.distance.set(saved.distance);
                file.measures.get_or_init(|| saved.measures);
            }
            let root = instantiate(&path)?;
            let properties = self.properties_of(&root);
            self.originals.insert(path.clone(), Original { root, properties });
        }
        let original = self.originals.get(&path)?;
        let values = self.overridden_values(child, original);
        let groups = child.get_groups().iter_shared().filter(|group| !original.root.is_in_group(group)).collect();
        let spatial = self.dimension.spatial(&child.valid()?)?;
        let local_frame = spatial.local_pose()?.frame();
        let connections = outgoing_connections(child);
        let overrides = Overrides { values, groups, connections, turn: spatial.unusual_turn() };
        Some(ReadChild { file, local_frame, overrides })
    }

    /// Runs user code.
    fn overridden_values(&self, child: &Gd<Node>, original: &Original) -> Vec<(StringName, Variant)> {
        let has_the_same_properties =
            child.get_script() == original.root.get_script() && child.get_meta_list() == original.root.get_meta_list();
        let properties = if has_the_same_properties { &original.properties } else { &self.properties_of(child) };
        let mut values = Vec::new();
        for name in properties {
            let value = child.get(name);
            if value != original.root.get(name)
                && let Some(stored) = as_stored(child, &value)
            {
                values.push((name.clone(), stored));
            }
        }
        // The script is set first, since others may be its properties.
        values.sort_by_key(|(name, _)| *name != "script");
        values
    }

    fn properties_of(&self, node: &Gd<Node>) -> Vec<StringName> {
        let names = stored_properties(&node.get_property_list()).into_iter().map(|property| property.name);
        names.filter(|name| !is_part_of_the_transform(self.dimension, name)).collect()
    }
}

/// The value as a scene file would hold it, where a node is its path. `None` for a resource that is local to the
/// child's scene, of which each instance has its own copy.
fn as_stored(child: &Gd<Node>, value: &Variant) -> Option<Variant> {
    let node_as_path = |item: Variant| match object_from::<Node>(&item) {
        Some(node) => child.get_path_to(&node).to_variant(),
        None => item,
    };
    if let Ok(items) = value.try_to::<AnyArray>()
        && items.iter_shared().any(|item| object_from::<Node>(&item).is_some())
    {
        return Some(items.iter_shared().map(node_as_path).collect::<VarArray>().to_variant());
    }
    if let Ok(pairs) = value.try_to::<AnyDictionary>()
        && pairs.iter_shared().any(|pair| [pair.0, pair.1].iter().any(|it| object_from::<Node>(it).is_some()))
    {
        let pairs = pairs.iter_shared().map(|(key, item)| (node_as_path(key), node_as_path(item)));
        return Some(pairs.collect::<VarDictionary>().to_variant());
    }
    let local_scene = object_from::<Resource>(value).and_then(|resource| resource.get_local_scene());
    if local_scene.is_some_and(|scene| is_within(child, &scene)) {
        return None;
    }
    Some(node_as_path(value.clone()))
}

/// Whether it is one of the stored properties that make up a node's transform.
fn is_part_of_the_transform(dimension: &dyn Dimension, property: &StringName) -> bool {
    let of_this_dimension = if dimension.kind().unit() == Unit::Pixels { "skew" } else { "quaternion" };
    ["transform", "position", "rotation", "scale", of_this_dimension].iter().any(|name| property == name)
}
