//! Where instances live, and noticing when that place goes.

use std::cell::Cell;
use std::rc::Rc;

use godot::classes::node::{InternalMode, ProcessMode};

use godot::prelude::*;
use spawn_budget_core::WorldId;

use super::Spawner;
use crate::engine::{NodeRef, direct, in_tree, is_idle, lineage, name, scene_tree};
use crate::pool::Scene;
use crate::space::RootKind;

pub(super) struct SpawnParent {
    /// It may have been freed.
    node: Gd<Node>,
    pub world: WorldId,
    /// Each kind has its own container, and a placeless one has none.
    pub kind: RootKind,
    /// A parent that the user chose passes on its process mode. Under any other, instances pause with the tree.
    is_chosen: bool,
    container: Cell<NodeRef<Node>>,
    /// Children leave the tree last in, first out. This one is added after the instances or their container, so its
    /// exit warns of the parent's while every instance is still whole.
    exit_marker: Cell<NodeRef<Node>>,
    is_open: Cell<bool>,
}

impl SpawnParent {
    fn id(&self) -> InstanceId {
        self.node.instance_id_unchecked()
    }

    pub fn parent_node(&self) -> Option<Gd<Node>> {
        self.is_open.get().then(|| in_tree(&self.node))?
    }

    /// The node that its pooled instances are right under.
    pub fn holder_id(&self) -> Option<InstanceId> {
        if self.kind == RootKind::Placeless { Some(self.id()) } else { self.container.get().id() }
    }

    fn match_container(&self) -> Option<()> {
        self.kind.dimension()?.match_container(&self.container.get().get()?, &self.parent_node()?);
        Some(())
    }

    /// Godot replicates on entering and leaving the tree, so such an instance is never parked.
    pub fn replicates(&self, scene: &Scene) -> bool {
        let may_be_watched = || direct::object::has_connections(&self.id(), name!(c"child_entered_tree"));
        let Some(parent) = (scene.has_synchronizer() || may_be_watched()).then(|| self.parent_node()).flatten() else {
            return false;
        };
        let peer = parent.get_multiplayer().and_then(|multiplayer| multiplayer.get_multiplayer_peer());
        let is_online = peer.is_some_and(|peer| !peer.is_class("OfflineMultiplayerPeer"));
        is_online && (scene.has_synchronizer() || is_watched_by_a_spawner(&parent))
    }
}

impl Spawner {
    /// `None` when the parent is freed or outside the tree.
    pub(super) fn parent_for(
        &self,
        kind: RootKind,
        chosen: NodeRef<Node>,
        source: Option<&Gd<Node>>,
    ) -> Option<Rc<SpawnParent>> {
        let (parent, is_chosen) = match chosen.was_set() {
            true => (in_tree(&chosen.get()?)?, true),
            false => self.default_parent(kind, source)?,
        };
        if let Some(spawn_parent) = self.parents.borrow().get(&(parent.instance_id(), kind)) {
            return Some(spawn_parent.clone());
        }
        let spawn_parent = Rc::new(SpawnParent {
            node: parent.clone(),
            world: world_of(kind, &parent),
            kind,
            is_chosen,
            container: Cell::default(),
            exit_marker: Cell::default(),
            is_open: Cell::new(true),
        });
        set_connected(&parent, name!(c"tree_exiting"), &self.callbacks.parent_exiting(spawn_parent.id()), true);
        self.parents.borrow_mut().insert((spawn_parent.id(), kind), spawn_parent.clone());
        Some(spawn_parent)
    }

    /// The parent's container, made on first use, or the parent itself where there is none. `None` while the parent
    /// cannot take it.
    pub(super) fn container_of(&self, spawn_parent: &SpawnParent) -> Option<Gd<Node>> {
        if spawn_parent.kind == RootKind::Placeless {
            return self.parent_as_holder(spawn_parent);
        }
        let mut parent = spawn_parent.parent_node()?;
        if let Some(container) = spawn_parent.container.get().get() {
            spawn_parent.kind.minds_the_order().then(|| spawn_parent.match_container());
            return in_tree(&container).or_else(|| {
                self.close_parent(spawn_parent.id());
                None
            });
        }
        if !is_settled(&parent) {
            return None;
        }
        let mut container = self.callbacks.new_container(spawn_parent.id(), spawn_parent.kind);
        container.set_name("SpawnBudgetInstances");
        container.set_process_mode(if spawn_parent.is_chosen { ProcessMode::INHERIT } else { ProcessMode::PAUSABLE });
        container.connect(name!(c"child_exiting_tree"), &self.callbacks.child_exiting());
        spawn_parent.container.set(Some(container.clone()).into());
        spawn_parent.match_container();
        parent.add_child_ex(&container).force_readable_name(true).done();
        self.add_exit_marker(spawn_parent);
        in_tree(&container).filter(|_| spawn_parent.is_open.get())
    }

    pub(super) fn holder_for(&self, spawn_parent: &SpawnParent, is_direct_child: bool) -> Option<Gd<Node>> {
        if is_direct_child { self.parent_as_holder(spawn_parent) } else { self.container_of(spawn_parent) }
    }

    /// For an instance that goes directly under the parent. Call [`Self::add_exit_marker`] once it is there.
    pub(super) fn parent_as_holder(&self, spawn_parent: &SpawnParent) -> Option<Gd<Node>> {
        let parent = spawn_parent.parent_node().filter(is_settled)?;
        set_connected(&parent, name!(c"child_exiting_tree"), &self.callbacks.child_exiting(), true);
        Some(parent)
    }

    pub(super) fn add_exit_marker(&self, spawn_parent: &SpawnParent) {
        let on_exit = self.callbacks.parent_exiting(spawn_parent.id());
        if let Some(old) = spawn_parent.exit_marker.take().get() {
            set_connected(&old, name!(c"tree_exiting"), &on_exit, false);
            old.clone().queue_free();
        }
        let Some(mut parent) = spawn_parent.parent_node() else { return };
        let mut exit_marker = Node::new_alloc();
        exit_marker.connect(name!(c"tree_exiting"), &on_exit);
        spawn_parent.exit_marker.set(Some(exit_marker.clone()).into());
        parent.add_child_ex(&exit_marker).internal(InternalMode::BACK).done();
    }

    /// The parent is leaving the tree: its instances, parked ones and requests go with it.
    pub fn close_parent(&self, parent: InstanceId) {
        let closed = RootKind::ALL.map(|kind| self.parents.borrow_mut().remove(&(parent, kind)));
        closed.iter().flatten().for_each(|spawn_parent| spawn_parent.is_open.set(false));
        closed.into_iter().flatten().for_each(|spawn_parent| self.close(spawn_parent));
    }

    fn close(&self, spawn_parent: Rc<SpawnParent>) {
        let parent = spawn_parent.id();
        let on_exit = self.callbacks.parent_exiting(parent);
        for node in
            [Gd::<Node>::try_from_instance_id(parent).ok(), spawn_parent.exit_marker.get().get()].iter().flatten()
        {
            set_connected(node, name!(c"tree_exiting"), &on_exit, false);
        }
        self.population.borrow_mut().cancel_where(|request| Rc::ptr_eq(&request.data.spawn_parent, &spawn_parent));
        self.unload_lives_in(&spawn_parent);
        spawn_parent.holder_id().inspect(|holder| self.pool.discard_parked(Some(*holder)));
        let holds_only_ours = |container: &Gd<Node>| {
            container
                .get_children()
                .iter_shared()
                .all(|child| child.is_queued_for_deletion() || self.pool.is_parked(child.instance_id()))
        };
        for mut node in
            [spawn_parent.container.get().get().filter(holds_only_ours), spawn_parent.exit_marker.get().get()]
                .into_iter()
                .flatten()
        {
            node.queue_free();
        }
        self.announce_cancellations();
    }

    pub fn close_parent_if_held_by(&self, parent: InstanceId, container: InstanceId) {
        let holds_it =
            |kind| self.parents.borrow().get(&(parent, kind)).is_some_and(|it| it.holder_id() == Some(container));
        if RootKind::ALL.into_iter().any(holds_it) {
            self.close_parent(parent);
        }
    }

    /// Closes one that was already announcing its exit when it was first used, and follows the edits of the others.
    pub fn tidy_parents(&self) {
        let all: Vec<_> = self.parents.borrow().values().cloned().collect();
        all.iter().for_each(|spawn_parent| _ = spawn_parent.match_container());
        let is_lost = |spawn_parent: &&Rc<SpawnParent>| spawn_parent.parent_node().is_none();
        let lost: Vec<_> = all.iter().filter(is_lost).map(|spawn_parent| spawn_parent.id()).collect();
        lost.into_iter().for_each(|parent| self.close_parent(parent));
    }

    /// The parent, and whether the user chose it.
    fn default_parent(&self, kind: RootKind, source: Option<&Gd<Node>>) -> Option<(Gd<Node>, bool)> {
        let is_usable = |parent: &Gd<Node>| {
            parent.is_inside_tree() && source.is_none_or(|source| world_of(kind, source) == world_of(kind, parent))
        };
        let chosen = self.default_parent.get().get().filter(is_usable).map(|parent| (parent, true));
        let automatic = || scene_tree()?.get_current_scene().filter(is_usable).or_else(|| level_of(kind, source?));
        chosen.or_else(|| Some((automatic()?, false)))
    }
}

fn world_of(kind: RootKind, node: &Node) -> WorldId {
    kind.dimension().map(|it| it.world_of(node)).unwrap_or_default()
}

/// The viewport that owns the node's world or, in the main world, the node's topmost ancestor below it.
fn level_of(kind: RootKind, node: &Gd<Node>) -> Option<Gd<Node>> {
    let world = world_of(kind, node);
    let line: Vec<_> = lineage(node.clone()).skip(1).collect();
    let in_world = line.iter().take_while(|ancestor| world_of(kind, ancestor) == world).count();
    let top = if in_world == line.len() { in_world.saturating_sub(2) } else { in_world.checked_sub(1)? };
    line.get(top).cloned()
}

/// Whether the parent is idle, and neither on its way into the tree nor out of it.
fn is_settled(parent: &Gd<Node>) -> bool {
    let last_child = (parent.get_child_count_ex().include_internal(true).done() > 0)
        .then(|| parent.get_child_ex(-1).include_internal(true).done())
        .flatten();
    parent.is_node_ready() && last_child.is_none_or(|child| child.is_inside_tree()) && is_idle(parent)
}

fn is_watched_by_a_spawner(parent: &Node) -> bool {
    parent.get_signal_connection_list(name!(c"child_entered_tree")).iter_shared().any(|connection| {
        let listener = connection.get("callable").and_then(|callable| callable.try_to::<Callable>().ok()?.object());
        listener.is_some_and(|listener| listener.is_class("MultiplayerSpawner"))
    })
}

fn set_connected(node: &Gd<Node>, signal: &StringName, callable: &Callable, wanted: bool) {
    match (node.is_connected(signal, callable), wanted) {
        (false, true) => drop(node.clone().connect(signal, callable)),
        (true, false) => node.clone().disconnect(signal, callable),
        _ => {}
    }
}
