//! The node that instances live under.

use std::cell::Cell;

use godot::classes::node::InternalMode;
use godot::prelude::*;
use spawn_budget_core::WorldId;

use crate::engine::{NodeRef, direct, in_tree, name, set_connected};
use crate::scenes::Scene;
use crate::space::RootKind;

pub struct SpawnParent {
    pub world: WorldId,
    /// Each kind has its own container, and a placeless one has none.
    pub kind: RootKind,
    /// A parent that the user chose passes on its process mode. Under any other, instances pause with the tree.
    pub is_chosen: bool,
    pub container: Cell<NodeRef<Node>>,
    /// It may have been freed.
    node: Gd<Node>,
    /// Children leave the tree last in, first out. This one is added after the instances or their container, so its
    /// exit warns of the parent's while every instance is still whole.
    exit_marker: Cell<NodeRef<Node>>,
    on_exit: Callable,
    is_open: Cell<bool>,
}

impl SpawnParent {
    /// `on_exit` is called when the node is about to leave the tree.
    pub fn open(node: Gd<Node>, kind: RootKind, world: WorldId, is_chosen: bool, on_exit: Callable) -> Self {
        set_connected(&node, name!(c"tree_exiting"), &on_exit, true);
        Self {
            world,
            kind,
            is_chosen,
            container: Cell::default(),
            node,
            exit_marker: Cell::default(),
            on_exit,
            is_open: Cell::new(true),
        }
    }

    /// From now on it takes no instance, and does not call `on_exit`.
    pub fn close(&self) {
        self.is_open.set(false);
        for node in [direct::alive(&self.node), self.exit_marker.get().get()].iter().flatten() {
            set_connected(node, name!(c"tree_exiting"), &self.on_exit, false);
        }
    }

    pub fn id(&self) -> InstanceId {
        self.node.instance_id_unchecked()
    }

    /// `None` once it is closed or outside the tree.
    pub fn node(&self) -> Option<Gd<Node>> {
        if self.is_open.get() { in_tree(&self.node) } else { None }
    }

    pub fn is_open(&self) -> bool {
        self.is_open.get()
    }

    /// The node that its pooled instances are right under.
    pub fn holder_id(&self) -> Option<InstanceId> {
        if self.kind == RootKind::Placeless { Some(self.id()) } else { self.container.get().id() }
    }

    /// Godot replicates on entering and leaving the tree, so such an instance is never parked.
    pub fn replicates(&self, scene: &Scene) -> bool {
        if !scene.may_have_synchronizer() && !direct::object::has_connections(&self.id(), name!(c"child_entered_tree"))
        {
            return false;
        }
        let Some(parent) = self.node() else { return false };
        let peer = parent.get_multiplayer().and_then(|multiplayer| multiplayer.get_multiplayer_peer());
        let is_online = peer.is_some_and(|peer| !peer.is_class("OfflineMultiplayerPeer"));
        // A spawner also sends what came before the game went online.
        (is_online && scene.has_synchronizer()) || is_watched_by_a_spawner(&parent)
    }

    /// Call it after adding a child to the parent, so that the marker is the last child again.
    pub fn renew_exit_marker(&self) {
        self.free_exit_marker();
        let Some(mut parent) = self.node() else { return };
        let mut exit_marker = Node::new_alloc();
        exit_marker.connect(name!(c"tree_exiting"), &self.on_exit);
        self.exit_marker.set((&exit_marker).into());
        parent.add_child_ex(&exit_marker).internal(InternalMode::BACK).done();
    }

    pub fn free_exit_marker(&self) {
        if let Some(mut marker) = self.exit_marker.take().get() {
            set_connected(&marker, name!(c"tree_exiting"), &self.on_exit, false);
            marker.queue_free();
        }
    }
}

fn is_watched_by_a_spawner(parent: &Node) -> bool {
    parent.get_signal_connection_list(name!(c"child_entered_tree")).iter_shared().any(|connection| {
        let listener = connection.get("callable").and_then(|callable| callable.try_to::<Callable>().ok()?.object());
        listener.is_some_and(|listener| listener.is_class("MultiplayerSpawner"))
    })
}
