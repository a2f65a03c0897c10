//! Reads and writes `_bundled`, the property in which a PackedScene is saved. It has a version, and a scene of another
//! version, or with a key that is not known here, is not read.

use godot::builtin::AnyArray;
use godot::prelude::*;
use spawn_budget_core::scenes::staging::{Bundle, Excerpt};

use crate::engine::name::name;

const VERSION: i32 = 3;
const KEYS: &str = "names variants node_count nodes node_ids conn_count conns node_paths id_paths editable_instances \
    base_scene version";

/// What the numbers of a [`Bundle`] are indices into.
pub struct SceneTables {
    pub names: PackedStringArray,
    pub values: AnyArray,
    pub paths: AnyArray,
    pub editable: AnyArray,
    /// Since Godot 4.6, the ids by which a renamed node is found: one for each node, and a list for each path.
    node_ids: PackedInt32Array,
    id_paths: Option<AnyArray>,
    file: GString,
}

impl SceneTables {
    pub fn of(scene: &PackedScene) -> Option<(Self, Bundle)> {
        let all: VarDictionary = scene.get(name!(c"_bundled")).try_to().ok()?;
        let get = |key: &str| all.get(key).unwrap_or_default();
        let is_known = |key: Variant| KEYS.split(' ').any(|known| key.stringify() == known);
        if get("version") != VERSION.to_variant() || !all.keys_array().iter_shared().all(is_known) {
            return None;
        }
        let [nodes, connections] = ["nodes", "conns"].map(|key| get(key).try_to::<PackedInt32Array>().ok());
        let base_scene = get("base_scene").try_to::<u32>().ok().map(|index| index as usize);
        let bundle = Bundle::decode(nodes?.to_vec(), connections?.as_slice(), base_scene)?;
        let tables = Self {
            names: get("names").try_to().ok()?,
            values: get("variants").try_to().ok()?,
            paths: get("node_paths").try_to().ok()?,
            editable: get("editable_instances").try_to().ok()?,
            node_ids: get("node_ids").try_to().unwrap_or_default(),
            id_paths: get("id_paths").try_to().ok(),
            file: scene.get_path(),
        };
        (get("node_count") == (bundle.node_count() as i64).to_variant()).then_some((tables, bundle))
    }

    pub fn pack_slice(&self, excerpt: &Excerpt) -> Gd<PackedScene> {
        self.pack(excerpt, &VarArray::new().to_variant(), |_| None)
    }

    /// Its instances have the file's `scene_file_path`. `frame_of` gives the frame of a value that is a scene.
    pub fn pack_frame(&self, excerpt: &Excerpt, frame_of: impl Fn(usize) -> Option<Variant>) -> Gd<PackedScene> {
        let mut scene = self.pack(excerpt, &self.editable.to_variant(), frame_of);
        scene.call("set_path_cache", vslice![self.file]);
        scene
    }

    fn pack(
        &self,
        excerpt: &Excerpt,
        editable: &Variant,
        frame_of: impl Fn(usize) -> Option<Variant>,
    ) -> Gd<PackedScene> {
        let name = |row: &Option<usize>| row.and_then(|row| self.names.get(row)).unwrap_or_else(|| "Node".into());
        let value = |&(row, is_frame): &(usize, bool)| if is_frame { frame_of(row) } else { self.values.get(row) };
        let id = |entry: &Option<usize>| entry.and_then(|entry| self.node_ids.get(entry)).unwrap_or(0);
        let id_path = |row: &usize| {
            let path = self.id_paths.as_ref().and_then(|paths| paths.get(*row));
            path.unwrap_or_else(|| PackedInt32Array::new().to_variant())
        };
        let values: VarArray = excerpt.values.rows.iter().map(|row| value(row).unwrap_or_default()).collect();
        let paths: VarArray = excerpt.paths.rows.iter().map(|row| self.paths.get(*row).unwrap_or_default()).collect();

        let mut all = VarDictionary::new();
        let mut set = |key: &str, value: Variant| all.set(&key.to_variant(), &value);
        set("version", VERSION.to_variant());
        set("names", excerpt.names.rows.iter().map(name).collect::<PackedStringArray>().to_variant());
        set("variants", values.to_variant());
        set("node_count", (excerpt.entries.len() as i64).to_variant());
        set("nodes", PackedInt32Array::from(excerpt.nodes.as_slice()).to_variant());
        set("node_ids", excerpt.entries.iter().map(id).collect::<PackedInt32Array>().to_variant());
        set("conn_count", (excerpt.connection_count as i64).to_variant());
        set("conns", PackedInt32Array::from(excerpt.connections.as_slice()).to_variant());
        set("node_paths", paths.to_variant());
        set("id_paths", excerpt.paths.rows.iter().map(id_path).collect::<VarArray>().to_variant());
        set("editable_instances", editable.clone());
        if let Some(base_scene) = excerpt.base_scene {
            set("base_scene", base_scene.to_variant());
        }
        let mut scene = PackedScene::new_gd();
        scene.set(name!(c"_bundled"), &all.to_variant());
        scene
    }
}
