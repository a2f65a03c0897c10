//! Finding out whose a memory is, from where its parent stands in the tree and in the scene files.

use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::saves::{Address, IN_FILE, Identity, UNIQUE_ID};

use super::node_ids::{Table, Tables};
use crate::engine::files::file_named;
use crate::engine::{StateCell, lineage};
use crate::lives::Lives;

/// Godot's made-up names start with it, and no other name can have it.
const MADE_UP: char = '@';

/// One or more names on the way from a level to a memory's parent.
struct Step {
    path: String,
    id: Option<usize>,
}

/// The last child with no name that was counted.
#[derive(Clone, Copy)]
struct Counted {
    child: InstanceId,
    index: i32,
    order: usize,
}

#[derive(Default)]
pub(super) struct Identities {
    pub tables: Tables,
    /// By parent and class. Thousands of siblings that enter the tree in turn then cost one look each.
    counted: StateCell<FxHashMap<(InstanceId, String), Counted>>,
}

/// With the scene files that were on the way.
pub(super) struct Found {
    pub identity: Identity,
    pub tables: Vec<Rc<Table>>,
}

impl Identities {
    /// For a memory with no `key`. It may load a scene's file again, which can run a script.
    pub fn of(&self, owner: &Gd<Node>, lives: &Lives) -> Found {
        let mut found = Found { identity: Identity::default(), tables: Vec::new() };
        // The innermost first.
        let mut steps = Vec::new();
        let mut steps_inside = None;
        let mut node = owner.clone();
        let top = loop {
            let life = lives.life_of(node.instance_id());
            let is_streamed = life.is_some() && !lives.is_actor(node.instance_id());
            let keeper = life.and_then(|life| lives.follower_of(life)?.owner_and_tag());
            if is_streamed || keeper.is_some() {
                steps_inside.get_or_insert(steps.len());
            }
            if let Some((keeper, tag)) = keeper {
                steps.push(Step { path: format!("{MADE_UP}{tag}"), id: None });
                break Some(keeper);
            }
            let has_a_file = !node.get_scene_file_path().is_empty();
            let above = if is_streamed { file_around(&node) } else { node.get_owner() };
            if let Some(above) = above {
                if has_a_file && steps_inside.is_none() {
                    found.identity.alone.push(address_in(&node, &steps));
                }
                let path = above.get_path_to(&node).to_string();
                let table = self.tables.of(&above, Some(path.as_str()).filter(|_| !is_streamed));
                steps.push(Step { id: table.id_of(&path), path });
                found.tables.push(table);
                node = above;
            } else if let Some(parent) = node.get_parent().filter(|_| is_streamed || !has_a_file) {
                steps.push(Step { path: self.name_of(&node, &parent), id: None });
                node = parent;
            } else {
                break None;
            }
        };

        let identity = &mut found.identity;
        if let Some(keeper) = top {
            let (path, ids) = joined(&steps);
            let has_ids = !ids.is_empty() || !keeper.address.ids.is_empty();
            let above = if keeper.address.ids.is_empty() { &keeper.address.key } else { &keeper.address.ids };
            let ids = if has_ids { format!("{above}/{}", if ids.is_empty() { &path } else { &ids }) } else { ids };
            identity.address = Address { key: format!("{}/{path}", keeper.address.key), ids, ..keeper.address };
            identity.level_name = keeper.level_name;
        } else {
            identity.address = address_in(&node, &steps);
            identity.level_name = Some(node.get_name().to_string()).filter(|name| !name.starts_with(MADE_UP));
        }
        if let Some(count) = steps_inside {
            identity.inside = joined(&steps[count..]).0;
        }
        found
    }

    /// For a memory that has a `key`.
    pub fn with_key(key: String, owner: &Gd<Node>) -> Found {
        let level = std::iter::successors(Some(owner.clone()), |node| node.get_owner()).last();
        let under = level.map(|level| nearest_file(lineage(level))).unwrap_or_default();
        let identity = Identity { address: Address { key, under, ..Address::default() }, ..Identity::default() };
        Found { identity, tables: Vec::new() }
    }

    pub fn forget_those_unloaded(&self) {
        self.tables.forget_those_unloaded();
        self.counted.borrow_mut().retain(|_, counted| counted.child.lookup_validity());
    }

    /// In place of a name that Godot made up: its class, and how many such came before it under that parent.
    fn name_of(&self, node: &Gd<Node>, parent: &Gd<Node>) -> String {
        let is_unnamed = |node: &Gd<Node>| node.get_name().to_string().starts_with(MADE_UP);
        if !is_unnamed(node) {
            return node.get_name().to_string();
        }
        let class = node.get_class();
        let key = (parent.instance_id(), class.to_string());
        let child_at = |index: i32| parent.get_child_ex(index).include_internal(true).done();
        let own_index = node.get_index_ex().include_internal(true).done();
        let last = self.counted.borrow().get(&key).copied();
        let still_holds = |Counted { child, index, .. }: &Counted| {
            *index <= own_index && child_at(*index).is_some_and(|it| it.instance_id() == *child)
        };
        let (from, before) = last.filter(still_holds).map_or((0, 0), |last| (last.index, last.order));
        let is_of_its_kind = |sibling: &Gd<Node>| is_unnamed(sibling) && sibling.get_class() == class;
        let order = before + (from..own_index).filter_map(child_at).filter(is_of_its_kind).count();
        self.counted.borrow_mut().insert(key, Counted { child: node.instance_id(), index: own_index, order });
        format!("{MADE_UP}{class}{MADE_UP}{order}")
    }
}

/// The root of the scene whose file a streamed child was placed in.
fn file_around(child: &Gd<Node>) -> Option<Gd<Node>> {
    let parent = child.get_parent()?;
    if parent.get_scene_file_path().is_empty() { parent.get_owner() } else { Some(parent) }
}

fn nearest_file(nodes: impl Iterator<Item = Gd<Node>>) -> String {
    nodes.map(|node| node.get_scene_file_path()).find(|file| !file.is_empty()).unwrap_or_default().to_string()
}

/// Where `level` has no file, it is the root of the whole tree.
fn address_in(level: &Gd<Node>, steps: &[Step]) -> Address {
    let (path, ids) = joined(steps);
    let file = file_named(&level.get_scene_file_path());
    if file.path.is_empty() {
        return Address { key: format!("/{}/{path}", level.get_name()), ids, ..Address::default() };
    }
    let key = format!("{}{IN_FILE}{}", file.path, if path.is_empty() { "." } else { &path });
    Address { key, uid: file.uid, ids, under: nearest_file(lineage(level.clone()).skip(1)) }
}

/// The path of names, and that of ids, which is empty where no step has one.
fn joined(steps: &[Step]) -> (String, String) {
    let names: Vec<_> = steps.iter().rev().map(|step| step.path.as_str()).collect();
    if steps.iter().all(|step| step.id.is_none()) {
        return (names.join("/"), String::new());
    }
    let by_id = |step: &Step| step.id.map_or_else(|| step.path.clone(), |id| format!("{UNIQUE_ID}{id}"));
    (names.join("/"), steps.iter().rev().map(by_id).collect::<Vec<_>>().join("/"))
}
