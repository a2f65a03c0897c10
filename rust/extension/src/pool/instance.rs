//! One instance of a scene, through all its lives.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use glam::Vec3;
use godot::prelude::*;

use super::authored::Owned;
use super::classes::Classes;
use super::suspension::Suspension;
use super::template::{Callbacks, NodeTemplate, SceneTemplate};
use super::{FreeList, Scene};
use crate::engine::{StateCell, direct, messages, name, nodes_from};
use crate::space::Spatial;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    /// Live, or on its way into or out of a life.
    Out,
    JustParked,
    Free,
    /// Parked until the budget frees it.
    Unwanted,
}

pub struct Instance {
    pub id: InstanceId,
    pub spatial: Spatial,
    pub scene: Rc<Scene>,
    pub(super) template: Rc<SceneTemplate>,
    pub(super) holder: Option<InstanceId>,
    pub(super) state: Cell<State>,
    /// Its scripts are off, so its next life starts with `_init` and `_ready`.
    pub(super) stripped: Cell<bool>,
    pub(super) needs_restoring: Cell<bool>,
    /// The count of physics steps from which it may be reused.
    pub(super) reusable_at: Cell<u64>,
    /// The name that the tree gave its root.
    pub(super) root_name: StateCell<StringName>,
    /// What to undo at the next wake-up, without the full reset.
    pub(super) suspension: StateCell<Option<Box<Suspension>>>,
    pub(super) resources: Box<[Option<Gd<Resource>>]>,
    root: Gd<Node>,
    /// One for each part of the template.
    nodes: StateCell<Box<[Gd<Node>]>>,
    free_list: Weak<FreeList>,
}

impl Instance {
    pub(super) fn new(
        root: Gd<Node>,
        spatial: Spatial,
        scene: &Rc<Scene>,
        free_list: Option<&Rc<FreeList>>,
        classes: &Classes,
    ) -> Self {
        let nodes = nodes_from(root.clone());
        let fits = |template: &&Rc<SceneTemplate>| {
            template.parts.len() == nodes.len()
                && template.parts.iter().zip(&nodes).all(|(part, node)| part.name == node.get_name())
        };
        // An instance unlike the first, as after a new `pack()`, gets a template of its own and is not pooled.
        let template = (scene.template.get().filter(fits).cloned())
            .unwrap_or_else(|| Rc::new(SceneTemplate::analyse(&scene.packed, &nodes, classes)));
        let is_typical = Rc::ptr_eq(scene.template.get_or_init(|| template.clone()), &template);
        let free_list = free_list.filter(|_| is_typical && !scene.is_unpoolable());
        if let Some(free_list) = free_list {
            free_list.list.borrow_mut().members += 1;
        }
        Self {
            id: root.instance_id(),
            spatial,
            scene: scene.clone(),
            holder: free_list.map(|free_list| free_list.holder),
            state: Cell::new(State::Out),
            stripped: Cell::new(false),
            needs_restoring: Cell::new(false),
            reusable_at: Cell::new(0),
            root_name: StateCell::default(),
            suspension: StateCell::default(),
            resources: if free_list.is_some() { find_resources(&template, &nodes) } else { Box::default() },
            root,
            nodes: StateCell::new(nodes.into()),
            free_list: free_list.map(Rc::downgrade).unwrap_or_default(),
            template,
        }
    }

    pub fn root(&self) -> Option<Gd<Node>> {
        direct::alive(&self.root)
    }

    pub fn authored_scale(&self) -> Vec3 {
        self.template.root_scale
    }

    pub fn is_restored(&self) -> bool {
        !self.needs_restoring.get()
    }

    /// Whether waking it takes its root out of the tree for a moment.
    pub fn needs_idle_parent(&self) -> bool {
        self.template.parts[0].handlers.reenters()
    }

    pub fn free(&self) {
        if let Some(root) = self.root() {
            root.free();
        }
    }

    pub fn queue_free(&self) {
        if let Some(mut root) = self.root() {
            root.queue_free();
        }
    }

    /// Stops as soon as `goes_on` says that the life has ended.
    pub fn call_spawned_hooks(&self, source: &Variant, was_pooled: bool, goes_on: impl Fn() -> bool) {
        let arguments = [source.clone(), was_pooled.to_variant()];
        let signature = "(source: SpawnSource, was_pooled: bool)";
        self.call_hooks(|has| has.spawned_hook && goes_on(), name!(c"_on_spawned_from_pool"), &arguments, signature);
    }

    pub fn call_returned_hooks(&self) {
        self.call_hooks(|has| has.returned_hook, name!(c"_on_returned_to_pool"), &[], "()");
    }

    /// Call it once the root is in the tree.
    pub(super) fn remember_name(&self) {
        if let Some(root) = self.root() {
            self.root_name.replace(root.get_name());
        }
    }

    pub(super) fn was_renamed(&self) -> bool {
        self.root().is_some_and(|root| direct::node::get_name(&root) != *self.root_name.borrow())
    }

    pub(super) fn owns(&self, node: InstanceId) -> bool {
        (0..self.template.parts.len()).any(|index| self.node_id(index) == node)
    }

    pub(super) fn free_list(&self) -> Option<Rc<FreeList>> {
        self.free_list.upgrade()
    }

    pub(super) fn node(&self, index: usize) -> Option<Gd<Node>> {
        direct::alive(self.nodes.borrow().get(index)?)
    }

    pub(super) fn node_id(&self, index: usize) -> InstanceId {
        self.nodes.borrow()[index].instance_id_unchecked()
    }

    pub(super) fn replace_node(&self, index: usize, node: Gd<Node>) {
        self.nodes.borrow_mut()[index] = node;
    }

    /// Parents first. Each node is looked up as its turn comes, so one that user code frees meanwhile is skipped.
    pub(super) fn parts(&self) -> impl DoubleEndedIterator<Item = (&NodeTemplate, Gd<Node>)> {
        self.parts_where(|_| true)
    }

    pub(super) fn parts_where(
        &self,
        wanted: impl Fn(&NodeTemplate) -> bool,
    ) -> impl DoubleEndedIterator<Item = (&NodeTemplate, Gd<Node>)> {
        let parts = self.template.parts.iter().enumerate().filter(move |(_, part)| wanted(part));
        parts.filter_map(|(index, part)| Some((part, self.node(index)?)))
    }

    pub(super) fn block_signals(&self) {
        self.parts().for_each(|(_, node)| direct::object::set_block_signals(&node, true));
    }

    /// Whether every authored node is still there, and under its own parent.
    pub(super) fn is_whole(&self) -> bool {
        let nodes = self.nodes.borrow();
        nodes.iter().for_each(direct::prefetch);
        self.template.parts.iter().zip(nodes.iter()).all(|(part, node)| {
            let spawn_parent = part.parent.map(|parent| nodes[parent].instance_id_unchecked()).or(self.holder);
            spawn_parent.is_some()
                && direct::node::get_parent(node) == spawn_parent
                && !direct::object::is_queued_for_deletion(node)
        })
    }

    fn call_hooks(
        &self,
        wanted: impl Fn(Callbacks) -> bool,
        hook: &StringName,
        arguments: &[Variant],
        signature: &str,
    ) {
        for &index in &self.template.ready_order {
            let part = &self.template.parts[index];
            if wanted(part.callbacks)
                && let Some(mut node) = self.node(index)
                && node.try_call(hook, arguments).is_err()
                && node.is_instance_valid()
                && node.has_method(hook)
            {
                let scene = self.scene.label();
                messages::error(format!(
                    "Scene \"{scene}\", node \"{}\": {hook} has the wrong parameters and is not called. \
                     Declare it as {hook}{signature}.",
                    part.name
                ));
            }
        }
    }
}

impl Owned for Instance {
    fn part_value(&self, index: usize) -> Variant {
        self.node(index).to_variant()
    }

    fn resource_value(&self, index: usize) -> Variant {
        self.resources.get(index).cloned().flatten().to_variant()
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if let Some(free_list) = self.free_list() {
            free_list.list.borrow_mut().members -= 1;
        }
    }
}

fn find_resources(template: &SceneTemplate, nodes: &[Gd<Node>]) -> Box<[Option<Gd<Resource>>]> {
    let mut found = vec![None; template.resources.len()];
    if !found.is_empty() {
        for (part, node) in template.parts.iter().zip(nodes) {
            part.snapshot.find_resources(&node.clone().upcast(), &mut found);
        }
        for (index, snapshot) in template.resources.iter().enumerate() {
            if let Some(resource) = found[index].clone() {
                snapshot.find_resources(&resource.upcast(), &mut found);
            }
        }
    }
    found.into()
}
