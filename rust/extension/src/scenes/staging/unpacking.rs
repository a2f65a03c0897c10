//! Making a scene's nodes from its files, a few at a time. They get no parent and no script yet.

use std::cell::Cell;
use std::rc::Rc;

use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::object::ConnectFlags;
use godot::classes::{ClassDb, SceneState};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashMap;
use spawn_budget_core::scenes::{ScriptReport, ScriptedNode};

use crate::engine::{direct, name, object_from};
use crate::scenes::findings::{Classes, Property, ScriptFacts, copy_of, emptied, is_array_of_objects, typed_like};
use crate::space::DIMENSIONS;

pub struct UnpackedNode {
    pub node: Gd<Node>,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub is_scenery: bool,
    owner: Option<usize>,
    script: Option<Rc<ScriptFacts>>,
    /// What it gets with its script.
    exports: Cell<Vec<(StringName, Variant)>>,
    is_emitter: bool,
}

impl UnpackedNode {
    pub fn needs_callbacks(&self) -> bool {
        self.script.is_some() || self.is_emitter
    }
}

/// One scene file that is being read.
struct File {
    state: Gd<SceneState>,
    path: GString,
    next: i32,
    root: Option<usize>,
    /// The copies of its local resources.
    local: FxHashMap<InstanceId, Gd<Resource>>,
}

#[derive(Default)]
pub struct Unpacking {
    pub nodes: Vec<UnpackedNode>,
    /// For nodes that are only measured: scripts, and whatever else could fail, are left out.
    is_lenient: bool,
    open: Vec<File>,
    by_name: FxHashMap<(usize, StringName), usize>,
    scenery: FxHashMap<StringName, bool>,
    /// What needs all nodes and scripts to be there. A connection is its file, its index there, and its two ends.
    references: Cell<Vec<(usize, StringName, Variant)>>,
    connections: Vec<(Gd<SceneState>, i32, usize, usize)>,
    groups: Vec<(usize, GString)>,
}

impl Unpacking {
    pub fn of(scene: &PackedScene) -> Self {
        let mut unpacking = Self::default();
        unpacking.open_file(scene);
        unpacking
    }

    pub fn lenient(scene: &PackedScene) -> Self {
        let mut unpacking = Self::of(scene);
        unpacking.is_lenient = true;
        unpacking
    }

    /// True when all is read. It fails with what only `instantiate()` would get right.
    pub fn step(&mut self, entries: usize, classes: &Classes) -> Result<bool, String> {
        for _ in 0..entries {
            let Some(File { state, next, root, .. }) = self.open.last() else { break };
            let state = state.clone();
            let index = *next;
            let root = *root;
            let node = if index >= state.get_node_count() {
                let root = self.close_file();
                if self.open.is_empty() {
                    break;
                }
                root.map(|root| (root, true))
            } else if state.is_node_instance_placeholder(index) {
                if !self.is_lenient {
                    return Err("it holds a placeholder".into());
                }
                Some((self.create(name!(c"Node"))?, true))
            } else if let Some(nested) = state.get_node_instance(index) {
                self.open_file(&nested);
                continue;
            } else {
                match state.get_node_type(index) {
                    class if class.is_empty() => self.find(root, &state.get_node_path(index)).map(|node| (node, false)),
                    class => Some((self.create(&class)?, true)),
                }
            };
            self.finish_entry(node, classes)?;
        }
        Ok(self.open.is_empty())
    }

    /// The caller has to free them.
    pub fn take_nodes(&mut self) -> Vec<Gd<Node>> {
        std::mem::take(&mut self.nodes).into_iter().map(|it| it.node).collect()
    }

    /// The node and, if asked, all below it, parents first.
    pub fn below(&self, index: usize, with_children: bool) -> Vec<usize> {
        let mut all = Vec::new();
        let mut pending = vec![index];
        while let Some(index) = pending.pop() {
            all.push(index);
            if with_children {
                pending.extend(self.nodes[index].children.iter().rev());
            }
        }
        all
    }

    /// Their owners must be above them by now.
    pub fn set_owners(&self, index: usize, with_children: bool) {
        for node in self.below(index, with_children).into_iter().map(|index| &self.nodes[index]) {
            if let Some(owner) = node.owner.and_then(|owner| direct::alive(&self.nodes[owner].node))
                && let Some(mut node) = direct::alive(&node.node)
                && owner.is_ancestor_of(&node)
            {
                node.set_owner(&owner);
            }
        }
    }

    pub fn install_script(&self, index: usize) {
        let UnpackedNode { node, script: Some(script), exports, .. } = &self.nodes[index] else { return };
        if direct::object::get_script(node).is_nil()
            && let Some(mut node) = direct::alive(node)
        {
            node.set_script(&script.script);
        }
        for (name, value) in exports.take() {
            self.set(index, &name, value);
        }
    }

    /// Sets the references to nodes, and makes the connections and the groups of scripted nodes.
    pub fn link(&self) {
        for (index, name, value) in self.references.take() {
            let Some(mut node) = direct::alive(&self.nodes[index].node) else { continue };
            let current = node.get(&name);
            // An array of paths that is meant as one.
            if current.get_type() == VariantType::ARRAY && !is_array_of_objects(&current) {
                self.set(index, &name, value);
                continue;
            }
            let resolve =
                |item: Variant| item.try_to::<NodePath>().map_or(item, |it| node.get_node_or_null(&it).to_variant());
            let resolved = if current.get_type() == VariantType::ARRAY
                && let Ok(paths) = value.try_to::<AnyArray>()
            {
                let nodes = emptied(&current);
                for path in paths.iter_shared() {
                    nodes.call("append", &[resolve(path)]);
                }
                nodes
            } else {
                resolve(value)
            };
            node.set(&name, &resolved);
        }
        for (index, group) in &self.groups {
            if let Some(mut node) = direct::alive(&self.nodes[*index].node) {
                node.add_to_group_ex(&StringName::from(group)).persistent(true).done();
            }
        }
        for (state, index, source, target) in &self.connections {
            let [Some(mut source), Some(target)] = [source, target].map(|end| direct::alive(&self.nodes[*end].node))
            else {
                continue;
            };
            let signal = state.get_connection_signal(*index);
            let binds = state.get_connection_binds(*index);
            let callable = target.callable(&state.get_connection_method(*index));
            let callable = if binds.is_empty() { callable } else { callable.bindv(&binds) };
            let callable = match state.get_connection_unbinds(*index) {
                0 => callable,
                count => callable.unbind(count as usize),
            };
            if source.has_signal(&signal) && !source.is_connected(&signal, &callable) {
                source.connect_flags(
                    &signal,
                    &callable,
                    ConnectFlags::from_ord(state.get_connection_flags(*index) as u64) | ConnectFlags::PERSIST,
                );
            }
        }
    }

    fn open_file(&mut self, scene: &PackedScene) {
        if let Some(state) = scene.get_state() {
            self.open.push(File { state, path: scene.get_path(), next: 0, root: None, local: FxHashMap::default() });
        }
    }

    fn close_file(&mut self) -> Option<usize> {
        let File { state, path, root, local, .. } = self.open.pop()?;
        for index in 0..state.get_connection_count() {
            let ends = [state.get_connection_source(index), state.get_connection_target(index)];
            if let [Some(source), Some(target)] = ends.map(|end| self.find(root, &end)) {
                self.nodes[source].is_emitter |= ["ready", "tree_entered", "tree_exiting", "tree_exited"]
                    .contains(&state.get_connection_signal(index).to_string().as_str());
                self.connections.push((state.clone(), index, source, target));
            }
        }
        for mut resource in local.into_values() {
            let _ = resource.try_call("setup_local_to_scene", &[]);
        }
        if let Some(root) = root
            && !path.contains("::")
            && let Some(mut root) = direct::alive(&self.nodes[root].node)
        {
            root.set_scene_file_path(&path);
        }
        root
    }

    fn create(&mut self, class: &StringName) -> Result<usize, String> {
        let is_known = self.scenery.contains_key(class) || ClassDb::singleton().is_parent_class(class, "Node");
        let node = if is_known { object_from(&ClassDb::singleton().instantiate(class)) } else { None };
        let node = node.ok_or_else(|| format!("the class {class} is missing"))?;
        let is_scenery = *self.scenery.entry(class.clone()).or_insert_with(|| {
            let class = class.to_string();
            ["Node", "SpawnBudgetPoolOptions"].contains(&class.as_str())
                || DIMENSIONS.iter().any(|it| it.staging().is_scenery(&class))
        });
        self.nodes.push(UnpackedNode {
            node,
            is_scenery,
            parent: None,
            children: Vec::new(),
            owner: None,
            script: None,
            exports: Cell::default(),
            is_emitter: false,
        });
        Ok(self.nodes.len() - 1)
    }

    /// `node` is the entry's, with whether this entry adds it. An override of a node that has gone has none.
    fn finish_entry(&mut self, node: Option<(usize, bool)>, classes: &Classes) -> Result<(), String> {
        let Some(file) = self.open.last_mut() else { return Ok(()) };
        let state = file.state.clone();
        let entry = file.next;
        file.next += 1;
        let Some((index, is_new)) = node else { return Ok(()) };
        let root = Some(*file.root.get_or_insert(index));
        let mut node = direct::alive(&self.nodes[index].node).ok_or("a part of it was freed")?;
        for at in 0..state.get_node_property_count(entry) {
            let name = state.get_node_property_name(entry, at);
            let value = state.get_node_property_value(entry, at);
            if !self.is_lenient {
                self.read_value(index, name, value, classes)?;
            } else if name != *name!(c"script") && value.get_type() != VariantType::NODE_PATH {
                self.set(index, &name, value);
            }
        }
        for group in state.get_node_groups(entry).to_vec() {
            match self.nodes[index].script {
                Some(_) => self.groups.push((index, group)),
                None => node.add_to_group_ex(&StringName::from(&group)).persistent(true).done(),
            }
        }
        let name = state.get_node_name(entry);
        if is_new {
            node.set_name(&GString::from(&name));
        }
        if is_new && entry > 0 {
            let parent = self.find(root, &state.get_node_path_ex(entry).for_parent(true).done());
            let parent = parent.ok_or_else(|| format!("the parent of {name} has vanished"))?;
            let siblings = &mut self.nodes[parent].children;
            siblings.insert(
                usize::try_from(state.get_node_index(entry)).map_or(siblings.len(), |at| at.min(siblings.len())),
                index,
            );
            self.nodes[index].parent = Some(parent);
            self.nodes[index].owner = self.find(root, &state.get_node_owner_path(entry));
            self.by_name.insert((parent, name), index);
        }
        Ok(())
    }

    fn read_value(&mut self, index: usize, name: StringName, value: Variant, classes: &Classes) -> Result<(), String> {
        if name == *name!(c"script") {
            let script = object_from(&value).map(|script| classes.of_script(script));
            if let Some(script) = &script {
                check_script(script, index == 0)?;
            }
            self.nodes[index].script = script;
            return Ok(());
        }
        let value = self.localised(&value, 0)?;
        let own = &mut self.nodes[index];
        let variable = own.script.as_ref().and_then(|script| script.variables().iter().find(|it| it.name == name));
        let is_path = |item: &Variant| item.get_type() == VariantType::NODE_PATH;
        let is_reference = match value.get_type() {
            VariantType::NODE_PATH => variable.map_or_else(
                || own.node.get(&name).is_nil() && !name.contains("/"),
                |it| it.kind == VariantType::OBJECT,
            ),
            VariantType::ARRAY => value.to::<AnyArray>().iter_shared().any(|item| is_path(&item)),
            VariantType::DICTIONARY
                if value.to::<AnyDictionary>().iter_shared().any(|(key, item)| is_path(&key) || is_path(&item)) =>
            {
                return Err(format!("the dictionary {name} holds node paths"));
            }
            _ => false,
        };
        if is_reference {
            self.references.get_mut().push((index, name, value));
        } else if variable.is_some() {
            own.exports.get_mut().push((name, value));
        } else {
            self.set(index, &name, value);
        }
        Ok(())
    }

    fn set(&self, index: usize, name: &StringName, value: Variant) {
        let Some(mut node) = direct::alive(&self.nodes[index].node) else { return };
        let is_collection = matches!(value.get_type(), VariantType::ARRAY | VariantType::DICTIONARY);
        let value = if is_collection { typed_like(&node.get(name), &value) } else { value };
        if direct::alive(&node).is_some() {
            node.set(name, &value);
        }
    }

    /// With its own copy of each collection and of each local-to-scene resource.
    fn localised(&mut self, value: &Variant, depth: usize) -> Result<Variant, String> {
        match value.get_type() {
            VariantType::ARRAY | VariantType::DICTIONARY if depth < 16 => {
                let copy = copy_of(value);
                let keys: Vec<_> = match value.try_to::<AnyDictionary>() {
                    Ok(dictionary) => dictionary.iter_shared().map(|(key, _)| key).collect(),
                    Err(_) => (0..value.to::<AnyArray>().len() as i64).map(|at| at.to_variant()).collect(),
                };
                for key in keys {
                    copy.call("set", &[key.clone(), self.localised(&value.call("get", &[key]), depth + 1)?]);
                }
                Ok(copy)
            }
            _ => object_from::<Resource>(value)
                .filter(|it| it.is_local_to_scene())
                .map_or(Ok(value.clone()), |it| self.local_copy(&it, depth)),
        }
    }

    fn local_copy(&mut self, resource: &Gd<Resource>, depth: usize) -> Result<Variant, String> {
        if let Some(known) = self.open.last().and_then(|file| file.local.get(&resource.instance_id())) {
            return Ok(known.to_variant());
        }
        let is_plain = resource.get_script().is_none() && !resource.is_class("ViewportTexture");
        let copy = if is_plain { object_from::<Resource>(&resource.clone().call("duplicate", &[])) } else { None };
        let mut copy = copy.ok_or_else(|| format!("its local {} needs to know its scene", resource.get_class()))?;
        if let Some(file) = self.open.last_mut() {
            file.local.insert(resource.instance_id(), copy.clone());
        }
        let may_hold_one = |it: &Property| {
            it.has(PropertyUsageFlags::STORAGE) && [VariantType::OBJECT, VariantType::ARRAY].contains(&it.kind)
        };
        for property in Property::list(&resource.get_property_list()).into_iter().filter(may_hold_one) {
            let own = self.localised(&resource.get(&property.name), depth + 1)?;
            if own != copy.get(&property.name) {
                copy.set(&property.name, &own);
            }
        }
        Ok(copy.to_variant())
    }

    fn find(&self, root: Option<usize>, path: &NodePath) -> Option<usize> {
        if path.is_empty() {
            return None;
        }
        let mut names = (0..path.get_name_count()).map(|at| path.get_name(at)).filter(|name| name != name!(c"."));
        names.try_fold(root?, |parent, name| self.by_name.get(&(parent, name)).copied())
    }
}

impl Drop for Unpacking {
    /// When the game quits, nothing else frees those that have no parent.
    fn drop(&mut self) {
        for node in self.nodes.iter().filter_map(|it| direct::alive(&it.node)) {
            if node.get_parent().is_none() {
                node.free();
            }
        }
    }
}

/// A script is given to a node that is in the tree already, so it must not be one that could tell.
fn check_script(script: &ScriptFacts, is_root: bool) -> Result<(), String> {
    let path = script.script.get_path();
    let outline = script.outline().map_err(|_| format!("the script \"{path}\" is no GDScript that can be read"))?;
    let variables = || script.variables().iter().map(|it| (it.name.to_string(), true)).collect();
    let mut report = ScriptReport::default();
    outline.add_readiness_tests(
        &ScriptedNode { is_root, full_reset: true, variables: &variables, has_method: &|_| true },
        &mut report,
    );
    match outline.early_callback() {
        Some(callback) => Err(format!("the script \"{path}\" has {callback}")),
        None if report.findings.is_empty() => Ok(()),
        None => Err(format!("the script \"{path}\" tests is_node_ready() or is_inside_tree() before it is ready")),
    }
}
