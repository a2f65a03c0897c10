//! From a level's children to records.
//!
//! The editor saves a streamed child as Godot's own placeholder, so that loading the level neither instantiates it nor loads
//! its file. A level that the editor has not saved works too: its children are made, read and freed before they enter the tree.

use std::rc::Rc;

use glam::{Affine3A, Vec3};
use godot::classes::{ClassDb, InstancePlaceholder, Os};
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::{Bounds, Unit};

use super::eligibility::{Children, is_a_placeholder, is_within, stored_connections, stored_properties};
use super::files::SceneFile;
use super::records::{Overrides, Record};
use super::state::{StreamerState, frame_of};
use crate::engine::files::file_named;
use crate::engine::{Valid, names_in, object_from};
use crate::scenes::{Footing, Measures, Measuring, Pool};
use crate::space::{Dimension, Pose, Spatial};

const FOOTINGS: [Footing; 3] = [Footing::Free, Footing::Floor, Footing::Body];

/// What the editor saves with a streamer, because a placeholder cannot tell.
#[derive(Clone, Default)]
pub struct Notes {
    /// For each scene, 19 numbers: its bounds, its root's transform and its footing.
    pub measures: VarDictionary,
    /// For each child's path, the signals that are connected.
    pub signals: VarDictionary,
}

/// The children that are marked as placeholders while the editor saves, each with its real path.
#[derive(Default)]
pub struct SavedFlags(Vec<(Gd<Node>, GString)>);

impl SavedFlags {
    pub fn set(streamer: &Gd<Node>, dimension: &dyn Dimension) -> (Self, Notes) {
        let (mut flags, mut notes, pool) = (Self::default(), Notes::default(), Pool::default());
        let (level, mut names) = (
            streamer.get_tree_or_null().and_then(|it| it.get_edited_scene_root()).filter(|it| is_within(it, streamer)),
            FxHashMap::default(),
        );
        let level = level.or_else(|| streamer.get_owner());
        // A placeholder takes these for its own, so a child that overrides one is saved as it is.
        let of_a_node =
            stored_properties(&ClassDb::singleton().class_get_property_list("Node")).into_iter().map(|(name, _)| name);
        let (own_names, mut originals) = (of_a_node.chain(["script".into()]).collect::<Vec<_>>(), FxHashMap::default());
        for mut child in Children::of(streamer, dimension.kind()).streamed {
            let path = child.get_scene_file_path();
            // By its UID, because the editor does not correct a placeholder's path when the file is moved.
            let name: &GString = names.entry(path.clone()).or_insert_with(|| {
                let name = Some(file_named(&path).uid)
                    .filter(|uid| !uid.is_empty())
                    .map_or(path.clone(), |uid| GString::from(&uid));
                measure(&pool, &path, dimension).inspect(|it| notes.measures.set(&name, &numbers_of(it)));
                name
            });
            let signals: PackedStringArray =
                outgoing(&child).iter().map(|(signal, ..)| GString::from(signal)).collect();
            (!signals.is_empty()).then(|| notes.signals.set(&streamer.get_path_to(&child), &signals));
            let original =
                originals.entry(path.clone()).or_insert_with(|| try_load::<PackedScene>(&path).ok()?.instantiate());
            if child.get_owner() == level
                && original
                    .as_ref()
                    .is_some_and(|original| own_names.iter().all(|it| child.get(it) == original.get(it)))
            {
                child.set_scene_instance_load_placeholder(true);
                child.set_scene_file_path(name);
                flags.0.push((child, path));
            }
        }
        originals.into_values().flatten().for_each(Gd::free);
        (flags, notes)
    }

    /// For a level that the editor has just opened. Its children are ordinary there, also when they are dragged elsewhere.
    pub fn clear_all(streamer: &Gd<Node>, dimension: &dyn Dimension) {
        let Children { streamed, .. } = Children::of(streamer, dimension.kind());
        streamed.into_iter().for_each(|mut child| child.set_scene_instance_load_placeholder(false));
    }

    pub fn undo(self) {
        for (mut child, path) in self.0.into_iter().filter(|(child, _)| child.is_instance_valid()) {
            child.set_scene_instance_load_placeholder(false);
            child.set_scene_file_path(&path);
        }
    }
}

impl Notes {
    /// Just before the engine makes the level's connections, which it would refuse for a signal that is missing.
    pub fn give_signals_to_placeholders(&self, streamer: &Gd<Node>) {
        for (path, signals) in self.signals.iter_shared() {
            let child = path
                .try_to::<NodePath>()
                .ok()
                .and_then(|path| streamer.get_node_or_null(&path))
                .filter(is_a_placeholder);
            for (mut child, signal) in signals
                .try_to::<PackedStringArray>()
                .unwrap_or_default()
                .to_vec()
                .into_iter()
                .filter_map(|it| Some((child.clone()?, it)))
            {
                (!child.has_signal(&StringName::from(&signal))).then(|| child.add_user_signal(&signal));
            }
        }
    }

    fn measures_of(&self, name: &GString) -> Option<Measures> {
        let numbers = self.measures.get(name)?.try_to::<PackedFloat32Array>().ok()?;
        let numbers = Some(numbers.as_slice()).filter(|all| all.len() == 19 && all.iter().all(|it| it.is_finite()))?;
        let bounds = Bounds::between(Vec3::from_slice(numbers), Vec3::from_slice(&numbers[3..]));
        Some(Measures {
            bounds,
            frame: Affine3A::from_cols_slice(&numbers[6..]),
            footing: *FOOTINGS.get(numbers[18] as usize)?,
        })
    }
}

fn numbers_of(Measures { bounds, footing, frame }: &Measures) -> PackedFloat32Array {
    let corners = bounds.min.to_array().into_iter().chain(bounds.max.to_array());
    corners.chain(frame.to_cols_array()).chain([*footing as u8 as f32]).collect()
}

pub(super) fn are_alike(a: &Measures, b: &Measures) -> bool {
    numbers_of(a).as_slice().iter().zip(numbers_of(b).as_slice()).all(|(a, b)| (a - b).abs() < 0.1)
}

fn measure(pool: &Pool, path: &GString, dimension: &dyn Dimension) -> Option<Measures> {
    let mut measuring = Measuring::of(&pool.scene(&try_load::<PackedScene>(path).ok()?));
    std::iter::repeat_with(|| measuring.step(pool, dimension)).flatten().next()
}

/// Its stored connections to nodes outside it.
fn outgoing(child: &Gd<Node>) -> Vec<(StringName, Callable, i64)> {
    connections_of(child, names_in(&child.get_signal_list()))
}

fn connections_of(child: &Gd<Node>, signals: Vec<StringName>) -> Vec<(StringName, Callable, i64)> {
    let is_outside = |listener: &Callable| {
        listener.object().and_then(|it| it.try_cast().ok()).is_some_and(|it| !is_within(child, &it))
    };
    let of_signal = |name: &StringName| stored_connections(&child.get_signal_connection_list(name)).collect::<Vec<_>>();
    let all = signals.iter().filter(|name| child.has_signal(*name) && child.has_connections(*name)).flat_map(of_signal);
    all.filter(|(_, listener, _)| is_outside(listener))
        .map(|(signal, listener, flags)| (signal.name(), listener, flags))
        .collect()
}

/// Reads children into records.
struct Reader<'a> {
    notes: &'a Notes,
    pool: &'a Pool,
    dimension: &'static dyn Dimension,
    /// For turning stored properties into a transform.
    scratch: Spatial,
    /// A new instance of each scene, to tell what a child overrides, with its stored properties.
    originals: FxHashMap<GString, (Gd<Node>, Vec<StringName>)>,
}

impl Reader<'_> {
    fn placeholder(
        &self,
        child: &Gd<InstancePlaceholder>,
        file: &SceneFile,
        signals: Option<Variant>,
    ) -> (Affine3A, Overrides) {
        let mut overrides = Overrides { groups: child.get_groups().iter_shared().collect(), ..Overrides::default() };
        self.scratch.set_local_pose(self.dimension.pose_of(file.measures.get().map(|it| it.frame).unwrap_or_default()));
        for (name, value) in child.clone().get_stored_values().iter_shared() {
            let name: StringName = name.try_to_relaxed().unwrap_or_default();
            match is_part_of_the_pose(self.dimension, &name) {
                true => self.scratch.node().into_iter().for_each(|mut node| node.set(&name, &value)),
                false => overrides.values.push((name, value)),
            }
        }
        if let Some(signals) = signals.and_then(|it| it.try_to::<PackedStringArray>().ok()) {
            let mut signals: Vec<_> = signals.as_slice().iter().map(StringName::from).collect();
            signals.dedup();
            overrides.connections = connections_of(&child.clone().upcast(), signals);
        }
        let metadata = |key: StringName| (StringName::from(&format!("metadata/{key}")), child.get_meta(&key));
        overrides.values.extend(child.get_meta_list().iter_shared().map(metadata));
        (self.scratch.local_pose().map(Pose::frame).unwrap_or_default(), overrides)
    }

    fn instance(&mut self, child: &Gd<Node>, file: &SceneFile) -> Option<(Affine3A, Overrides)> {
        let path = child.get_scene_file_path();
        if !self.originals.contains_key(&path) {
            measure(self.pool, &path, self.dimension).map(|it| file.measures.set(it));
            let original = try_load::<PackedScene>(&path).ok()?.instantiate()?;
            self.originals.insert(path.clone(), (original.clone(), self.names_of(&original)));
        }
        let (original, names) = self.originals.get(&path)?;
        let is_usual = child.get_script() == original.get_script() && child.get_meta_list() == original.get_meta_list();
        let own_names = (!is_usual).then(|| self.names_of(child));
        let differing = own_names
            .as_ref()
            .unwrap_or(names)
            .iter()
            .map(|name| (name, child.get(name)))
            .filter(|(name, value)| *value != original.get(*name));
        let mut values: Vec<_> =
            differing.filter_map(|(name, value)| Some((name.clone(), as_stored(child, &value)?))).collect();
        values.sort_by_key(|(name, _)| *name != "script");
        let groups = child.get_groups().iter_shared().filter(|group| !original.is_in_group(group)).collect();
        Some((
            self.dimension.spatial(child)?.local_pose()?.frame(),
            Overrides { values, groups, connections: outgoing(child) },
        ))
    }

    fn names_of(&self, node: &Gd<Node>) -> Vec<StringName> {
        let names = stored_properties(&node.get_property_list()).into_iter().map(|(name, _)| name);
        names.filter(|name| !is_part_of_the_pose(self.dimension, name)).collect()
    }
}

/// A node becomes its path. `None` for a resource that each instance has its own copy of.
fn as_stored(child: &Gd<Node>, value: &Variant) -> Option<Variant> {
    let stored = |item: Variant| object_from::<Node>(&item).map_or(item, |node| child.get_path_to(&node).to_variant());
    match value.try_to::<godot::builtin::AnyArray>() {
        Ok(items) if items.iter_shared().any(|it| object_from::<Node>(&it).is_some()) => {
            Some(items.iter_shared().map(stored).collect::<VarArray>().to_variant())
        }
        _ if object_from::<Resource>(value)
            .is_some_and(|it| it.get_local_scene().is_some_and(|scene| is_within(child, &scene))) =>
        {
            None
        }
        _ => Some(stored(value.clone())),
    }
}

impl StreamerState {
    /// Call it as the streamer enters the tree, before its children do. Runs user code.
    pub fn take_children(&self, streamer: Spatial, notes: &Notes, pool: &Pool) -> Option<()> {
        let (node, dimension) = (streamer.node()?, streamer.dimension());
        let scratch = dimension.new_top_level_node();
        let mut reader =
            Reader { notes, pool, dimension, scratch: dimension.spatial(&scratch)?, originals: FxHashMap::default() };
        let (mut groups, mut taken) = (FxHashMap::default(), Vec::new());
        for child in Children::of(&node, dimension.kind()).streamed {
            let Some(parent) = child.valid().and_then(|it| it.get_parent()) else { continue };
            let (prefix, above) =
                &*groups.entry(parent.instance_id()).or_insert_with(|| place_of_group(streamer, &parent));
            let name: Rc<str> = format!("{prefix}{}", child.get_name()).into();
            let read = match child.clone().try_cast::<InstancePlaceholder>() {
                Ok(placeholder) => {
                    let (path, notes) = (placeholder.get_instance_path(), reader.notes);
                    let file = self.files.get(&path);
                    if let Some(measures) = file.measures.get().is_none().then(|| notes.measures_of(&path)).flatten() {
                        file.measures.get_or_init(|| measures);
                        file.is_to_be_checked.set(Os::singleton().has_feature("editor"));
                    }
                    let signals =
                        (!notes.signals.is_empty()).then(|| notes.signals.get(&NodePath::from(&*name))).flatten();
                    Some((reader.placeholder(&placeholder, &file, signals), file))
                }
                Err(child) => {
                    let file = self.files.get(&child.get_scene_file_path());
                    reader.instance(&child, &file).map(|read| (read, file))
                }
            };
            if let Some(((local, overrides), file)) = read.filter(|((local, _), _)| local.is_finite()) {
                self.records.borrow_mut().insert(Record::new(name, file, (&parent).into(), *above * local, overrides));
                taken.push(child);
            }
        }
        let originals = reader.originals.into_values().map(|(original, _)| original);
        taken.into_iter().rev().chain(originals).chain([scratch]).filter_map(|it| it.valid()).for_each(Gd::free);
        Some(())
    }
}

/// Its path below the streamer, and its frame in the streamer's space. A plain Node starts afresh, as it does for its children.
fn place_of_group(streamer: Spatial, group: &Gd<Node>) -> (String, Affine3A) {
    let Some(parent) = group.get_parent().filter(|_| streamer.node().as_ref() != Some(group)) else {
        return Default::default();
    };
    let (prefix, above) = place_of_group(streamer, &parent);
    let own = streamer.dimension().spatial(group).and_then(|it| it.local_pose());
    (
        format!("{prefix}{}/", group.get_name()),
        own.map_or_else(|| frame_of(streamer).inverse(), |own| above * own.frame()),
    )
}

/// Whether it is one of the stored properties that make up a node's transform.
fn is_part_of_the_pose(dimension: &dyn Dimension, property: &StringName) -> bool {
    let own = if dimension.kind().unit() == Unit::Pixels { "skew" } else { "quaternion" };
    ["transform", "position", "rotation", "scale", own].iter().any(|name| property == name)
}
