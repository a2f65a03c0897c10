//! A record names the nodes inside its instance by their paths. It keeps their `unique_id`s too, so that it still
//! finds them after a patch has renamed or moved them.

use godot::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::Value;
use spawn_budget_core::saves::{Record, State};

use super::node_ids::Table;

/// Of every node of a scene. One in an instanced scene has the ids of all the instances above it before its own.
#[derive(Default)]
pub(super) struct InnerIds {
    by_path: FxHashMap<String, String>,
    by_ids: FxHashMap<String, String>,
}

impl InnerIds {
    pub fn of(scene: &Gd<PackedScene>) -> Self {
        let mut all = Self::default();
        all.add(scene, "", "", &mut FxHashMap::default());
        all
    }

    fn add(
        &mut self,
        scene: &Gd<PackedScene>,
        above: &str,
        ids_above: &str,
        tables: &mut FxHashMap<InstanceId, Table>,
    ) {
        let nodes = tables.entry(scene.instance_id()).or_insert_with(|| Table::of(scene)).nodes();
        for (path, id, instance) in nodes {
            let path = format!("{above}{path}");
            let ids = format!("{ids_above}{id}");
            if let Some(instance) = instance {
                self.add(&instance, &format!("{path}/"), &format!("{ids}/"), tables);
            }
            self.by_path.insert(path.clone(), ids.clone());
            self.by_ids.insert(ids, path);
        }
    }

    /// Notes the ids of the paths that the record has.
    pub fn note(&self, record: &mut Record) {
        let mut ids = Vec::new();
        for path in inner_paths(record) {
            if let Some(of_path) = self.by_path.get(&path) {
                ids.push((path, of_path.clone()));
            }
        }
        if !ids.is_empty() || record.extra.is_some() {
            record.extra_mut().ids = ids;
        }
    }

    /// Gives each node that the record has an id for the path that it has now.
    pub fn follow_renames(&self, record: &mut Record) {
        let Some(extra) = record.extra.as_deref_mut() else { return };
        let mut renames = FxHashMap::default();
        for (path, ids) in &mut extra.ids {
            if let Some(now) = self.by_ids.get(ids).filter(|now| *now != path) {
                renames.insert(std::mem::replace(path, now.clone()), now.clone());
            }
        }
        if renames.is_empty() {
            return;
        }
        for path in extra.freed.iter_mut().chain(extra.parts.iter_mut().map(|part| &mut part.path)) {
            if let Some(now) = renames.get(path) {
                path.clone_from(now);
            }
        }
        for state in [&mut record.state, &mut extra.initial] {
            *state = state.as_ref().and_then(|state| with_renames(state, &renames));
        }
    }
}

/// Each once. A listed property's is what stands before its colon, whether or not that is a node.
pub(super) fn inner_paths(record: &Record) -> Vec<String> {
    let mut paths = Vec::new();
    if let Some(extra) = &record.extra {
        paths.extend(extra.freed.iter().chain(extra.parts.iter().map(|part| &part.path)).cloned());
    }
    for state in record.state.iter().chain(record.extra.iter().flat_map(|extra| &extra.initial)) {
        let items = items_of(state);
        let names = items.iter().step_by(2).filter_map(Value::as_str);
        paths.extend(names.filter_map(|name| name.split_once(':')).map(|(path, _)| path.to_owned()));
    }
    paths.sort_unstable();
    paths.dedup();
    paths
}

fn with_renames(state: &State, renames: &FxHashMap<String, String>) -> Option<State> {
    let mut items = items_of(state);
    for name in items.iter_mut().step_by(2) {
        if let Some((path, property)) = name.as_str().and_then(|name| name.split_once(':'))
            && let Some(now) = renames.get(path)
        {
            *name = format!("{now}:{property}").into();
        }
    }
    serde_json::value::to_raw_value(&items).ok()
}

/// Names and values in turn.
fn items_of(state: &State) -> Vec<Value> {
    serde_json::from_str(state.get()).unwrap_or_default()
}
