//! Making a scene's nodes from its files, a few at a time, to be measured. They get no parent, script or path.

use godot::classes::{ClassDb, SceneState};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::{direct, name, object_from};
use crate::scenes::findings::typed_like;

pub struct BareNode {
    pub node: Gd<Node>,
    pub children: Vec<usize>,
}

/// One scene file that is being read.
struct File {
    state: Gd<SceneState>,
    next: i32,
    root: Option<usize>,
}

#[derive(Default)]
pub struct BareNodes {
    pub nodes: Vec<BareNode>,
    open: Vec<File>,
    by_name: FxHashMap<(usize, StringName), usize>,
}

impl BareNodes {
    pub fn of(scene: &PackedScene) -> Self {
        let mut nodes = Self::default();
        nodes.open_file(scene);
        nodes
    }

    /// True when all is read.
    pub fn step(&mut self, entries: usize) -> bool {
        for _ in 0..entries {
            let Some(File { state, next, root }) = self.open.last() else { break };
            let state = state.clone();
            let index = *next;
            let root = *root;
            let node = if index >= state.get_node_count() {
                self.open.pop();
                root.map(|root| (root, true))
            } else if let Some(nested) = state.get_node_instance(index) {
                self.open_file(&nested);
                continue;
            } else {
                match state.get_node_type(index) {
                    class if !class.is_empty() || state.is_node_instance_placeholder(index) => {
                        Some((self.create(&class), true))
                    }
                    _ => self.find(root, &state.get_node_path(index)).map(|node| (node, false)),
                }
            };
            self.finish_entry(node);
        }
        self.open.is_empty()
    }

    /// The caller has to free them.
    pub fn take_nodes(&mut self) -> Vec<Gd<Node>> {
        std::mem::take(&mut self.nodes).into_iter().map(|it| it.node).collect()
    }

    fn open_file(&mut self, scene: &PackedScene) {
        if let Some(state) = scene.get_state() {
            self.open.push(File { state, next: 0, root: None });
        }
    }

    /// A plain Node stands for a placeholder, and for a class that is missing.
    fn create(&mut self, class: &StringName) -> usize {
        let classes = ClassDb::singleton();
        let node = if classes.is_parent_class(class, "Node") { object_from(&classes.instantiate(class)) } else { None };
        self.nodes.push(BareNode { node: node.unwrap_or_else(Node::new_alloc), children: Vec::new() });
        self.nodes.len() - 1
    }

    /// `node` is the entry's, with whether this entry adds it. An override of a node that has gone has none.
    fn finish_entry(&mut self, node: Option<(usize, bool)>) {
        let Some(file) = self.open.last_mut() else { return };
        let state = file.state.clone();
        let entry = file.next;
        file.next += 1;
        let Some((index, is_new)) = node else { return };
        let root = Some(*file.root.get_or_insert(index));
        for at in 0..state.get_node_property_count(entry) {
            let name = state.get_node_property_name(entry, at);
            let value = state.get_node_property_value(entry, at);
            if name != *name!(c"script") && value.get_type() != VariantType::NODE_PATH {
                self.set(index, &name, value);
            }
        }
        if is_new
            && entry > 0
            && let Some(parent) = self.find(root, &state.get_node_path_ex(entry).for_parent(true).done())
        {
            self.nodes[parent].children.push(index);
            self.by_name.insert((parent, state.get_node_name(entry)), index);
        }
    }

    fn set(&self, index: usize, name: &StringName, value: Variant) {
        let Some(mut node) = direct::alive(&self.nodes[index].node) else { return };
        let is_collection = matches!(value.get_type(), VariantType::ARRAY | VariantType::DICTIONARY);
        let value = if is_collection { typed_like(&node.get(name), &value) } else { value };
        node.set(name, &value);
    }

    fn find(&self, root: Option<usize>, path: &NodePath) -> Option<usize> {
        if path.is_empty() {
            return None;
        }
        let mut names = (0..path.get_name_count()).map(|at| path.get_name(at)).filter(|name| name != name!(c"."));
        names.try_fold(root?, |parent, name| self.by_name.get(&(parent, name)).copied())
    }
}

impl Drop for BareNodes {
    fn drop(&mut self) {
        for node in self.nodes.iter().filter_map(|it| direct::alive(&it.node)) {
            node.free();
        }
    }
}
