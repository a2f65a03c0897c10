//! One connection to the tree's `node_added`, for all parts that need it. With two, neither could tell cheaply whether
//! the game listens too.

use std::any::TypeId;

use godot::prelude::*;

use super::receiver::{Receiver, SpawnBudgetCallbackReceiver};
use super::running::{Running, find_part};
use crate::engine::{StateCell, direct, name, nodes_from, scene_tree, set_connected};

type Listener = (TypeId, fn(InstanceId));

thread_local! {
    static LISTENERS: StateCell<Vec<Listener>> = StateCell::default();
}

pub trait HearsAddedNodes: Running {
    /// It may hear of a node twice. It runs no user code.
    fn note_node_added(&self, node: InstanceId);
}

#[godot_api(secondary)]
impl SpawnBudgetCallbackReceiver {
    #[func]
    fn node_added(node: Variant) {
        let Some(node) = node.object_id_unchecked() else { return };
        LISTENERS.with(|listeners| {
            for (_, note) in listeners.borrow().iter() {
                note(node);
            }
        });
    }
}

impl Receiver {
    /// The part hears of all that are in the tree already, too. Listening adds a little to every node that enters.
    pub fn hear_added_nodes<Part: HearsAddedNodes>(&self) {
        let Some((tree, part)) = scene_tree().zip(find_part::<Part>()) else { return };
        let note: fn(InstanceId) = |node| {
            if let Some(part) = find_part::<Part>() {
                part.note_node_added(node);
            }
        };
        LISTENERS.with(|listeners| {
            let mut listeners = listeners.borrow_mut();
            listeners.retain(|(other, _)| *other != TypeId::of::<Part>());
            listeners.push((TypeId::of::<Part>(), note));
        });
        set_connected(&tree, name!(c"node_added"), &self.method(name!(c"node_added")), true);
        for node in tree.get_root().map(|root| nodes_from(root.upcast())).unwrap_or_default() {
            part.note_node_added(node.instance_id_unchecked());
        }
    }

    pub fn stop_hearing_added_nodes<Part: HearsAddedNodes>(&self) {
        LISTENERS.with(|listeners| listeners.borrow_mut().retain(|(other, _)| *other != TypeId::of::<Part>()));
        if LISTENERS.with(|listeners| listeners.borrow().is_empty())
            && let Some(tree) = scene_tree()
        {
            set_connected(&tree, name!(c"node_added"), &self.method(name!(c"node_added")), false);
        }
    }

    pub fn are_added_nodes_heard_by_the_game(&self, tree: &Gd<SceneTree>) -> bool {
        let signal = name!(c"node_added");
        let listener = self.method(signal);
        if !tree.is_connected(signal, &listener) {
            return direct::object::has_connections(tree, signal);
        }
        // Listing the connections would take as long as the game has awaits for the next frame.
        let mut tree = tree.clone();
        tree.disconnect(signal, &listener);
        let is_heard = direct::object::has_connections(&tree, signal);
        tree.connect(signal, &listener);
        is_heard
    }
}
