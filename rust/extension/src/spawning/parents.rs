//! Choosing where instances live, and noticing when that place goes.

use std::cell::Cell;
use std::rc::Rc;

use godot::classes::node::ProcessMode;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::WorldId;

use super::Requests;
use super::container::{ContainerMaker, match_container};
use crate::classes::Running;
use crate::engine::{NodeRef, StateCell, direct, in_tree, is_idle, lineage, name, scene_tree, set_connected};
use crate::lives::{Lives, SpawnParent};
use crate::space::RootKind;

pub struct Parents {
    /// The autoload's `default_parent`.
    pub default: Cell<NodeRef<Node>>,
    pub(super) lives: Rc<Lives>,
    requests: Rc<Requests>,
    containers: ContainerMaker,
    open: StateCell<FxHashMap<(InstanceId, RootKind), Rc<SpawnParent>>>,
}

impl Running for Parents {}

impl Parents {
    pub fn new(lives: Rc<Lives>, requests: Rc<Requests>) -> Self {
        Self {
            default: Cell::default(),
            lives,
            requests,
            containers: ContainerMaker::default(),
            open: StateCell::default(),
        }
    }

    /// The chosen parent, or else the default for something that `cause` asks for. `None` when that is freed or
    /// outside the tree.
    pub fn find(&self, kind: RootKind, chosen: NodeRef<Node>, cause: Option<&Gd<Node>>) -> Option<Rc<SpawnParent>> {
        let (node, is_chosen) =
            if chosen.was_set() { (in_tree(&chosen.get()?)?, true) } else { self.default_for(kind, cause)? };
        let id = node.instance_id_unchecked();
        if let Some(parent) = self.open.borrow().get(&(id, kind)) {
            return Some(parent.clone());
        }
        let on_exit = self.lives.receiver.method(name!(c"parent_exiting")).bind(&[id.to_variant()]);
        let world = world_of(kind, &node);
        let parent = Rc::new(SpawnParent::open(node, kind, world, is_chosen, on_exit));
        self.open.borrow_mut().insert((id, kind), parent.clone());
        Some(parent)
    }

    /// Closes a parent that was already on its way out when it was first used, and follows the edits of the others.
    pub fn tidy(&self) {
        let all: Vec<_> = self.open.borrow().values().cloned().collect();
        for parent in &all {
            match_container(parent);
        }
        let lost: Vec<_> = all.iter().filter(|parent| parent.node().is_none()).map(|parent| parent.id()).collect();
        for id in lost {
            self.close(id);
        }
    }

    /// The parent's container, made on first use, or the parent itself where there is none. `None` while the parent
    /// cannot take it.
    pub(super) fn container_of(&self, parent: &SpawnParent) -> Option<Gd<Node>> {
        if parent.kind == RootKind::Placeless {
            return self.parent_as_holder(parent);
        }
        let node = parent.node()?;
        let Some(container) = parent.container.get().get() else { return self.add_container(parent, node) };
        if parent.kind.minds_the_order() {
            match_container(parent);
        }
        let container = in_tree(&container);
        if container.is_none() {
            self.close(parent.id());
        }
        container
    }

    pub(super) fn holder_for(&self, parent: &SpawnParent, is_direct_child: bool) -> Option<Gd<Node>> {
        if is_direct_child { self.parent_as_holder(parent) } else { self.container_of(parent) }
    }

    /// For an instance that goes directly under the parent. Renew the exit marker once it is there.
    pub(super) fn parent_as_holder(&self, parent: &SpawnParent) -> Option<Gd<Node>> {
        let node = parent.node().filter(is_settled)?;
        self.watch_children_of(&node);
        Some(node)
    }

    /// The parent is leaving the tree: its instances, parked ones and requests go with it.
    pub(super) fn close(&self, id: InstanceId) {
        let closed = RootKind::ALL.map(|kind| self.open.borrow_mut().remove(&(id, kind)));
        // All are closed before any handler runs.
        for parent in closed.iter().flatten() {
            parent.close();
        }
        for parent in closed.iter().flatten() {
            self.empty(parent);
        }
    }

    pub(super) fn close_if_held_by(&self, id: InstanceId, container: InstanceId) {
        let holds_it = |kind| self.open.borrow().get(&(id, kind)).is_some_and(|it| it.holder_id() == Some(container));
        if RootKind::ALL.into_iter().any(holds_it) {
            self.close(id);
        }
    }

    fn empty(&self, parent: &Rc<SpawnParent>) {
        let pool = &self.lives.pool;
        self.requests.withdraw_of(parent.id(), |request| Rc::ptr_eq(&request.parent, parent));
        self.lives.unload_under(parent);
        if let Some(holder) = parent.holder_id() {
            pool.discard_parked(Some(holder));
        }
        let is_ours = |child: Gd<Node>| child.is_queued_for_deletion() || pool.is_parked(child.instance_id());
        if let Some(mut container) = parent.container.get().get()
            && container.get_children().iter_shared().all(is_ours)
        {
            container.queue_free();
        }
        parent.free_exit_marker();
        self.requests.announce_cancellations();
    }

    fn add_container(&self, parent: &SpawnParent, mut node: Gd<Node>) -> Option<Gd<Node>> {
        if !is_settled(&node) {
            return None;
        }
        let on_freeing = self.lives.receiver.method(name!(c"container_freeing")).bind(vslice![parent.id()]);
        let mut container = self.containers.make(parent.kind, &on_freeing)?;
        container.set_process_mode(if parent.is_chosen { ProcessMode::INHERIT } else { ProcessMode::PAUSABLE });
        self.watch_children_of(&container);
        parent.container.set((&container).into());
        match_container(parent);
        node.add_child_ex(&container).force_readable_name(true).done();
        parent.renew_exit_marker();
        if parent.is_open() { in_tree(&container) } else { None }
    }

    fn watch_children_of(&self, holder: &Gd<Node>) {
        set_connected(holder, name!(c"child_exiting_tree"), &self.lives.receiver.method(name!(c"child_exiting")), true);
    }

    /// The parent, and whether the user chose it.
    fn default_for(&self, kind: RootKind, cause: Option<&Gd<Node>>) -> Option<(Gd<Node>, bool)> {
        let is_usable = |parent: &Gd<Node>| {
            direct::node::is_inside_tree(parent)
                && cause.is_none_or(|cause| world_of(kind, cause) == world_of(kind, parent))
        };
        if let Some(chosen) = self.default.get().get().filter(is_usable) {
            return Some((chosen, true));
        }
        let current_scene = direct::tree::get_current_scene(&scene_tree()?).and_then(direct::from_id);
        let automatic = current_scene.filter(is_usable).or_else(|| level_of(kind, cause?))?;
        Some((automatic, false))
    }
}

fn world_of(kind: RootKind, node: &Node) -> WorldId {
    kind.dimension().map(|it| it.world_of(node)).unwrap_or_default()
}

/// The viewport that owns the node's world or, in the main world, the node's topmost ancestor below it.
fn level_of(kind: RootKind, node: &Gd<Node>) -> Option<Gd<Node>> {
    let world = world_of(kind, node);
    let ancestors: Vec<_> = lineage(node.clone()).skip(1).collect();
    let in_world = ancestors.iter().take_while(|ancestor| world_of(kind, ancestor) == world).count();
    let top = if in_world == ancestors.len() { in_world.saturating_sub(2) } else { in_world.checked_sub(1)? };
    ancestors.get(top).cloned()
}

/// Whether the parent is idle, and neither on its way into the tree nor out of it.
fn is_settled(parent: &Gd<Node>) -> bool {
    let has_children = parent.get_child_count_ex().include_internal(true).done() > 0;
    let last_child = if has_children { parent.get_child_ex(-1).include_internal(true).done() } else { None };
    parent.is_node_ready() && last_child.is_none_or(|child| child.is_inside_tree()) && is_idle(parent)
}
