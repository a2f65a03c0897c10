//! One instance of a scene, through all its lives.

use std::cell::{Cell, OnceCell};
use std::rc::{Rc, Weak};

use glam::Vec3;
use godot::prelude::*;

use super::findings::{AuthoredNode, Callbacks, NodeTemplate, Owned, SceneTemplate, Snapshot};
use super::reuse::{FreeList, Suspension};
use super::scene::Scene;
use super::staging::Pieces;
use crate::engine::{StateCell, direct, messages, name};
use crate::space::{Pose, RootKind, Spatial, spatial};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Live, or on its way into or out of a life.
    Out,
    JustParked,
    Free,
    /// Parked until the budget frees it.
    Unwanted,
}

pub struct Instance {
    pub id: InstanceId,
    pub spatial: Option<Spatial>,
    /// Where it counts as being.
    pub body: Option<Spatial>,
    pub scene: Rc<Scene>,
    pub template: Rc<SceneTemplate>,
    pub holder: Option<InstanceId>,
    pub state: Cell<State>,
    /// Its scripts are off, so its next life starts with `_init` and `_ready`.
    pub stripped: Cell<bool>,
    pub needs_restoring: Cell<bool>,
    /// The count of physics steps from which it may be reused.
    pub reusable_at: Cell<u64>,
    /// The name that the tree gave its root.
    pub root_name: StateCell<StringName>,
    /// What to undo at the next wake-up, without the full reset.
    pub suspension: StateCell<Option<Box<Suspension>>>,
    /// It is freed once it has been parked.
    pub is_unwanted: Cell<bool>,
    pub was_parked_unanalysed: Cell<bool>,
    /// For one that arrived in stages, and leaves so.
    pub pieces: Cell<Option<Box<Pieces>>>,
    /// Its local-to-scene resources, once the analysis has told where they are.
    resources: OnceCell<Box<[Option<Gd<Resource>>]>>,
    /// One for each part of the template.
    nodes: StateCell<Box<[Gd<Node>]>>,
    free_list: Weak<FreeList>,
}

impl Instance {
    /// `nodes` are one for each part of the template.
    pub fn new(
        nodes: Vec<Gd<Node>>,
        scene: &Rc<Scene>,
        template: Rc<SceneTemplate>,
        free_list: Option<&Rc<FreeList>>,
    ) -> Self {
        let instance = Self {
            id: nodes[0].instance_id_unchecked(),
            spatial: spatial(&nodes[0]),
            body: spatial(&nodes[template.body]),
            scene: scene.clone(),
            holder: free_list.map(|free_list| free_list.holder),
            state: Cell::new(State::Out),
            stripped: Cell::new(false),
            needs_restoring: Cell::new(false),
            reusable_at: Cell::new(0),
            root_name: StateCell::default(),
            suspension: StateCell::default(),
            was_parked_unanalysed: Cell::new(false),
            is_unwanted: Cell::new(false),
            pieces: Cell::default(),
            resources: OnceCell::new(),
            nodes: StateCell::new(nodes.into()),
            free_list: free_list.map(Rc::downgrade).unwrap_or_default(),
            template,
        };
        if let Some(free_list) = free_list {
            free_list.list.borrow_mut().members += 1;
            instance.find_resources(false);
        }
        instance
    }

    pub fn root(&self) -> Option<Gd<Node>> {
        self.node(0)
    }

    pub fn kind(&self) -> RootKind {
        self.spatial.map_or(RootKind::Placeless, |root| root.dimension().kind())
    }

    pub fn authored_pose(&self) -> Option<Pose> {
        self.template.root_pose
    }

    pub fn authored_scale(&self) -> Vec3 {
        self.template.root_scale
    }

    /// Its body's, or its root's once that has gone.
    pub fn position(&self) -> Option<Vec3> {
        self.body?.position().or_else(|| self.spatial?.position())
    }

    /// Its root's, moved to where its body is.
    pub fn frame(&self) -> Option<glam::Affine3A> {
        let mut frame = self.spatial?.frame()?;
        frame.translation += glam::Vec3A::from(self.position()? - Vec3::from(frame.translation)).with_y(0.0);
        frame.is_finite().then_some(frame)
    }

    pub fn came_in_stages(&self) -> bool {
        let pieces = self.pieces.take();
        (pieces.is_some(), self.pieces.set(pieces)).0
    }

    pub fn has_particles(&self) -> bool {
        self.template.has_particles
    }

    pub fn colliders(&self) -> usize {
        self.template.colliders
    }

    pub fn is_restored(&self) -> bool {
        !self.needs_restoring.get()
    }

    /// False while it waits for the analysis of its scene.
    pub fn can_wake(&self) -> bool {
        !self.stripped.get() || self.template.authored.get().is_some()
    }

    /// Whether waking it moves its root among its siblings, or takes it out of the tree for a moment.
    pub fn needs_idle_parent(&self) -> bool {
        self.kind().minds_the_order() || self.template.parts[0].handlers.reenters()
    }

    pub fn queue_free(&self) {
        if let Some(mut root) = self.root() {
            root.queue_free();
        }
    }

    /// Stops as soon as `goes_on` says that the life has ended.
    pub fn call_spawned_hooks(&self, source: &Variant, was_pooled: bool, goes_on: impl Fn() -> bool) {
        let arguments = [source.clone(), was_pooled.to_variant()];
        let signature = || format!("(source: {}, was_pooled: bool)", self.kind().class("SpawnSource"));
        self.call_hooks(|has| has.spawned_hook && goes_on(), name!(c"_on_spawned_from_pool"), &arguments, signature);
    }

    pub fn call_returned_hooks(&self) {
        self.call_hooks(|has| has.returned_hook, name!(c"_on_returned_to_pool"), &[], || "()".into());
    }

    /// Call it once the root is in the tree.
    pub fn remember_name(&self) {
        if let Some(root) = self.root() {
            self.root_name.replace(root.get_name());
        }
    }

    pub fn was_renamed(&self) -> bool {
        self.root().is_some_and(|root| direct::node::get_name(&root) != *self.root_name.borrow())
    }

    pub fn owns(&self, node: InstanceId) -> bool {
        (0..self.template.parts.len()).any(|index| self.node_id(index) == node)
    }

    pub fn free_list(&self) -> Option<Rc<FreeList>> {
        self.free_list.upgrade()
    }

    pub fn node(&self, index: usize) -> Option<Gd<Node>> {
        direct::alive(self.nodes.borrow().get(index)?)
    }

    pub fn node_id(&self, index: usize) -> InstanceId {
        self.nodes.borrow()[index].instance_id_unchecked()
    }

    pub fn replace_node(&self, index: usize, node: Gd<Node>) {
        self.nodes.borrow_mut()[index] = node;
    }

    /// Parents first. Each node is looked up as its turn comes, so one that user code frees meanwhile is skipped.
    pub fn parts(&self) -> impl DoubleEndedIterator<Item = (&NodeTemplate, Gd<Node>)> {
        self.parts_where(|_| true)
    }

    pub fn parts_where(
        &self,
        wanted: impl Fn(&NodeTemplate) -> bool,
    ) -> impl DoubleEndedIterator<Item = (&NodeTemplate, Gd<Node>)> {
        let parts = self.template.parts.iter().enumerate().filter(move |(_, part)| wanted(part));
        parts.filter_map(|(index, part)| Some((part, self.node(index)?)))
    }

    pub fn all_nodes(&self) -> Vec<Gd<Node>> {
        self.parts().map(|(_, node)| node).collect()
    }

    /// `None` before the analysis.
    pub fn authored(&self, part: &NodeTemplate) -> Option<&AuthoredNode> {
        self.template.authored.get()?.parts.get(part.index)
    }

    pub fn authored_parts(
        &self,
        wanted: impl Fn(&AuthoredNode) -> bool,
    ) -> impl Iterator<Item = (&AuthoredNode, Gd<Node>)> {
        let parts = self.template.authored.get().into_iter().flat_map(|authored| authored.parts.iter().enumerate());
        parts.filter(move |(_, part)| wanted(part)).filter_map(|(index, part)| Some((part, self.node(index)?)))
    }

    pub fn has_resources(&self) -> bool {
        self.resources.get().is_some()
    }

    /// Its local resources, each with its signals.
    pub fn resources(&self) -> impl DoubleEndedIterator<Item = (&Snapshot, &[StringName], Gd<Resource>)> {
        let known = self.template.authored.get().zip(self.resources.get());
        let all = known.into_iter().flat_map(|(authored, own)| authored.resources.iter().zip(own));
        all.filter_map(|((snapshot, signals), own)| Some((snapshot, &signals[..], own.clone()?)))
    }

    /// After a life the game may have swapped one. False unless each is still the copy that was made for this instance.
    pub fn find_resources(&self, has_lived: bool) -> bool {
        let Some(authored) = self.template.authored.get() else { return false };
        let mut found = vec![None; authored.resources.len()];
        for (part, node) in self.authored_parts(|_| !authored.resources.is_empty()) {
            part.snapshot.find_resources(&node.upcast(), &mut found);
        }
        for (index, (snapshot, _)) in authored.resources.iter().enumerate() {
            found[index].clone().inspect(|resource| snapshot.find_resources(&resource.clone().upcast(), &mut found));
        }
        let is_own = |(index, resource): (usize, &Option<Gd<Resource>>)| {
            let scene =
                resource.as_ref().filter(|_| !found[..index].contains(resource)).and_then(|it| it.get_local_scene());
            scene.is_some_and(|scene| self.owns(scene.instance_id()))
        };
        (!has_lived || found.iter().enumerate().all(is_own)) && self.resources.set(found.into()).is_ok()
    }

    pub fn block_signals(&self) {
        self.parts().for_each(|(_, node)| direct::object::set_block_signals(&node, true));
    }

    /// Whether every authored node is still there, and under its own parent.
    pub fn is_whole(&self) -> bool {
        self.missing_part().is_none()
    }

    pub fn missing_part(&self) -> Option<&NodeTemplate> {
        let nodes = self.nodes.borrow();
        nodes.iter().for_each(direct::prefetch);
        self.template.parts.iter().find(|part| {
            let node = &nodes[part.index];
            let parent = part.parent.map(|parent| nodes[parent].instance_id_unchecked()).or(self.holder);
            parent.is_none() || direct::node::get_parent(node) != parent || direct::object::is_queued_for_deletion(node)
        })
    }

    fn call_hooks(
        &self,
        wanted: impl Fn(Callbacks) -> bool,
        hook: &StringName,
        arguments: &[Variant],
        signature: impl Fn() -> String,
    ) {
        for &index in self.template.ready_order.iter().filter(|_| self.template.has_scripts) {
            let part = &self.template.parts[index];
            if wanted(part.callbacks)
                && let Some(mut node) = self.node(index)
                && node.try_call(hook, arguments).is_err()
                && node.is_instance_valid()
                && node.has_method(hook)
            {
                let (scene, signature) = (self.scene.label(), signature());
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
        self.resources.get().and_then(|all| all.get(index)).cloned().flatten().to_variant()
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if let Some(free_list) = self.free_list() {
            free_list.list.borrow_mut().members -= 1;
        }
    }
}
