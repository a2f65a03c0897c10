//! One instance of a scene, through all its lives.

use std::cell::{Cell, OnceCell};
use std::rc::{Rc, Weak};

use glam::Vec3;
use godot::prelude::*;

use super::findings::{AuthoredNode, InstanceObjects, NodeTemplate, SceneTemplate};
use super::reuse::{FreeList, Laps, SetAside, Suspension};
use super::scene::Scene;
use super::staging::Pieces;
use crate::engine::internals::age::Age;
use crate::engine::{StateCell, direct};
use crate::space::{Pose, RootKind, Spatial, spatial};

/// Where the pool has an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    /// Live, or on its way into or out of a life.
    InUse,
    /// Until `Pool::settle`, and while it waits for tweens from outside.
    JustParked,
    OnFreeList,
    /// Parked until the budget frees it.
    AwaitsFreeing,
}

/// How far an instance is from a new one. In all but the first its scripts are off, so its next life starts with
/// `_init` and `_ready`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Condition {
    /// New, live, or parked under `RESET_NONE`.
    Scripted,
    /// Nothing waits to be restored: it was prewarmed or has been restored, or it is being taken down.
    Clean,
    /// Its properties are those of its last life.
    Unrestored,
    /// It was also parked before its scene had been analysed, so restoring has a part of parking to make up for.
    ParkedBeforeAnalysis,
}

pub struct Instance {
    /// Its root's.
    pub id: InstanceId,
    pub spatial: Option<Spatial>,
    /// The node whose position counts as the instance's. See [`SceneTemplate::body`].
    pub body: Option<Spatial>,
    pub scene: Rc<Scene>,
    /// It is not to be reused when its life ends. This can be decided in any [`State`], and is never taken back.
    pub is_unwanted: Cell<bool>,
    pub(super) template: Rc<SceneTemplate>,
    /// The node that it is parked under. `None` for one that has no free list.
    pub(super) holder: Option<InstanceId>,
    pub(super) state: Cell<State>,
    pub(super) condition: Cell<Condition>,
    /// The count of physics steps from which it may be reused.
    pub(super) reusable_at: Cell<u64>,
    /// Its latest life began after this.
    pub(super) life_began: Cell<Age>,
    /// It is not reused before these have passed.
    pub(super) laps: Cell<Laps>,
    /// Nor while a call of the autoload that is bound to it may still be connected.
    pub(super) awaits_listing: Cell<bool>,
    /// Nor while it is being got ready, which can set off the game's handlers of the tree's signals.
    pub(super) is_in_hand: Cell<bool>,
    /// For each part, the hash of the connections to it when they last held none of the game's.
    pub(super) harmless_connections: Box<[Cell<u32>]>,
    /// The name that the tree gave its root.
    pub(super) root_name: StateCell<StringName>,
    /// What to undo at the next wake-up, under `RESET_NONE`.
    pub(super) suspension: StateCell<Option<Box<Suspension>>>,
    pub(super) set_aside: StateCell<Vec<SetAside>>,
    /// For one that arrived in stages, and leaves so.
    pub(super) pieces: Cell<Option<Box<Pieces>>>,
    /// Its local-to-scene resources, once the analysis has told where they are.
    pub(super) local_resources: OnceCell<Box<[Option<Gd<Resource>>]>>,
    /// One for each part of the template.
    nodes: StateCell<Box<[Gd<Node>]>>,
    free_list: Weak<FreeList>,
}

impl Instance {
    /// `nodes` are one for each part of the template.
    pub(super) fn new(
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
            is_unwanted: Cell::new(false),
            holder: free_list.map(|free_list| free_list.holder),
            state: Cell::new(State::InUse),
            condition: Cell::new(Condition::Scripted),
            reusable_at: Cell::new(0),
            life_began: Cell::default(),
            laps: Cell::default(),
            awaits_listing: Cell::new(false),
            is_in_hand: Cell::new(false),
            harmless_connections: nodes.iter().map(|_| Cell::new(0)).collect(),
            root_name: StateCell::default(),
            suspension: StateCell::default(),
            set_aside: StateCell::default(),
            pieces: Cell::default(),
            local_resources: OnceCell::new(),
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

    pub fn has_particles(&self) -> bool {
        self.template.has_particles
    }

    pub fn colliders(&self) -> usize {
        self.template.colliders
    }

    pub fn is_restored(&self) -> bool {
        matches!(self.condition.get(), Condition::Scripted | Condition::Clean)
    }

    /// Whether its scripts are off.
    pub(super) fn is_stripped(&self) -> bool {
        self.condition.get() != Condition::Scripted
    }

    pub fn queue_free(&self) {
        if let Some(mut root) = self.root() {
            root.queue_free();
        }
    }

    /// Call it once the root is in the tree.
    pub(super) fn remember_name(&self) {
        if let Some(root) = self.root() {
            self.root_name.replace(direct::node::get_name(&root));
        }
    }

    pub(super) fn was_renamed(&self) -> bool {
        self.root().is_some_and(|root| direct::node::get_name(&root) != *self.root_name.borrow())
    }

    pub(super) fn owns(&self, node: InstanceId) -> bool {
        self.index_of(node).is_some()
    }

    pub(super) fn index_of(&self, node: InstanceId) -> Option<usize> {
        self.nodes.borrow().iter().position(|own| own.instance_id_unchecked() == node)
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

    pub(super) fn all_nodes(&self) -> Vec<Gd<Node>> {
        self.parts().map(|(_, node)| node).collect()
    }

    /// `None` before the analysis.
    pub(super) fn authored(&self, part: &NodeTemplate) -> Option<&AuthoredNode> {
        self.template.authored.get()?.parts.get(part.index)
    }

    /// Empty before the analysis.
    pub(super) fn authored_parts(
        &self,
        wanted: impl Fn(&AuthoredNode) -> bool,
    ) -> impl Iterator<Item = (&AuthoredNode, Gd<Node>)> {
        let parts = self.template.authored.get().map_or(&[][..], |authored| &authored.parts);
        let parts = parts.iter().enumerate().filter(move |(_, part)| wanted(part));
        parts.filter_map(|(index, part)| Some((part, self.node(index)?)))
    }

    /// Whether every authored node is still there, and under its own parent.
    pub(super) fn is_whole(&self) -> bool {
        self.missing_part().is_none()
    }

    pub(super) fn missing_part(&self) -> Option<&NodeTemplate> {
        let nodes = self.nodes.borrow();
        for node in nodes.iter() {
            direct::prefetch(node);
        }
        self.template.parts.iter().find(|part| {
            let node = &nodes[part.index];
            let parent = part.parent.map(|parent| nodes[parent].instance_id_unchecked()).or(self.holder);
            parent.is_none() || direct::node::get_parent(node) != parent || direct::object::is_queued_for_deletion(node)
        })
    }
}

impl InstanceObjects for Instance {
    fn node_value(&self, index: usize) -> Variant {
        self.node(index).to_variant()
    }

    fn resource_value(&self, index: usize) -> Variant {
        self.local_resources.get().and_then(|all| all.get(index)).cloned().flatten().to_variant()
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if let Some(free_list) = self.free_list() {
            free_list.list.borrow_mut().members -= 1;
        }
    }
}
