//! The `unique_id` that Godot 4.6 and later save with each node. Only a scene's file tells it.

use std::rc::Rc;

use godot::classes::ResourceLoader;
use godot::classes::resource_loader::CacheMode;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::{StateCell, muted};

/// The ids of one scene file, with those of the scenes that it inherits.
#[derive(Default)]
pub struct Table {
    by_path: FxHashMap<String, usize>,
    by_id: FxHashMap<usize, String>,
    /// The scenes that it instances, by the id of each one's root. Only [`Table::of`] has them.
    instances: FxHashMap<usize, Gd<PackedScene>>,
}

impl Table {
    pub(super) fn of(scene: &Gd<PackedScene>) -> Self {
        let Some(state) = scene.get_state().filter(|state| state.get_node_count() > 0) else { return Self::default() };
        let mut table = state.get_node_instance(0).map(|base| Self::of(&base)).unwrap_or_default();
        let bundled = scene.get("_bundled").try_to::<VarDictionary>().unwrap_or_default();
        let ids: PackedInt32Array = bundled.get("node_ids").and_then(|ids| ids.try_to().ok()).unwrap_or_default();
        for (index, id) in (0..state.get_node_count()).zip(ids.as_slice()).skip(1) {
            // A node that only has overrides here has its id in another file.
            let is_made_here = !state.get_node_type(index).is_empty()
                || state.is_node_instance_placeholder(index)
                || state.get_node_instance(index).is_some();
            if is_made_here && let Ok(id @ 1..) = usize::try_from(*id) {
                let path = state.get_node_path(index).to_string().trim_start_matches("./").to_owned();
                table.by_path.insert(path.clone(), id);
                table.by_id.insert(id, path);
                if let Some(instance) = state.get_node_instance(index) {
                    table.instances.insert(id, instance);
                }
            }
        }
        table
    }

    /// The path and the id of each, and its scene if it is an instance.
    pub(super) fn nodes(&self) -> Vec<(String, usize, Option<Gd<PackedScene>>)> {
        self.by_id.iter().map(|(id, path)| (path.clone(), *id, self.instances.get(id).cloned())).collect()
    }

    pub fn id_of(&self, path: &str) -> Option<usize> {
        self.by_path.get(path).copied()
    }

    pub fn has_id(&self, id: usize) -> bool {
        self.by_id.contains_key(&id)
    }
}

/// The tables of the scenes that are in the tree.
#[derive(Default)]
pub struct Tables {
    /// By file, each with the roots that it has been read or checked for.
    by_file: StateCell<FxHashMap<GString, (Rc<Table>, InstanceId)>>,
}

impl Tables {
    /// For the root of an instanced scene. `expected` is the path of a node that came from its file. May run a script.
    pub fn of(&self, root: &Gd<Node>, expected: Option<&str>) -> Rc<Table> {
        let file = root.get_scene_file_path();
        let root = root.instance_id();
        let fits = |table: &Table| table.by_id.is_empty() || expected.is_none_or(|path| table.id_of(path).is_some());
        let known = self.by_file.borrow().get(&file).cloned();
        let table = match known {
            Some((table, read_for)) if read_for == root || (read_for.lookup_validity() && fits(&table)) => table,
            _ => {
                let table = read(&file, CacheMode::REUSE);
                // The cache may hold an older version of the file than the one that this root was made from.
                Rc::new(if fits(&table) { table } else { read(&file, CacheMode::IGNORE) })
            }
        };
        self.by_file.borrow_mut().insert(file, (table.clone(), root));
        table
    }

    pub fn forget_those_unloaded(&self) {
        self.by_file.borrow_mut().retain(|_, (_, root)| root.lookup_validity());
    }
}

fn read(file: &GString, cache_mode: CacheMode) -> Table {
    let mut loader = ResourceLoader::singleton();
    if file.is_empty() || file.contains("::") || !loader.exists(file) {
        return Table::default();
    }
    let scene = muted(|| loader.load_ex(file).cache_mode(cache_mode).done());
    let table = scene.and_then(|scene| scene.try_cast().ok()).map(|scene| Table::of(&scene)).unwrap_or_default();
    // Holding those scenes would keep their files loaded.
    Table { instances: FxHashMap::default(), ..table }
}

/// The ids of the nodes that were saved below one node, by their path from it.
#[derive(Clone, Default)]
pub struct NodeIds {
    /// Each file that may have them, with the path that leads to the node there.
    files: Vec<(Rc<Table>, String)>,
}

impl NodeIds {
    pub(super) fn below(node: &Gd<Node>, tables: &Tables) -> Self {
        let mut files = Vec::new();
        for root in std::iter::successors(Some(node.clone()), |node| node.get_owner()) {
            if !root.get_scene_file_path().is_empty() {
                let prefix = if root == *node { String::new() } else { format!("{}/", root.get_path_to(node)) };
                files.push((tables.of(&root, None), prefix));
            }
        }
        Self { files }
    }

    pub fn id_of(&self, path: &str) -> Option<usize> {
        let with_ids = self.files.iter().filter(|(table, _)| !table.by_id.is_empty());
        with_ids.into_iter().find_map(|(table, prefix)| table.id_of(&format!("{prefix}{path}")))
    }

    pub fn path_of(&self, id: usize) -> Option<&str> {
        self.files.iter().find_map(|(table, prefix)| table.by_id.get(&id)?.strip_prefix(prefix))
    }
}
