//! Giving a record's instance what the level says of it.

use std::rc::Rc;

use godot::classes::object::ConnectFlags;
use godot::prelude::*;

use super::records::{Overrides, Record};
use super::sharing::limit_visibility;
use super::stored::Connection;
use crate::engine::{NodeRef, Valid, direct};
use crate::lives::LifeObserver;
use crate::scenes::{Carried, set_as_authored};
use crate::space::spatial;

/// Goes with a record's request and its life.
#[derive(Clone)]
pub(super) struct RecordObserver {
    streamer: Option<InstanceId>,
    overrides: Option<Rc<Overrides>>,
    parent: NodeRef<Node>,
    /// Its name, where its scene has a MultiplayerSynchronizer that has to be kept from far peers.
    synchronized: Option<Rc<str>>,
}

impl RecordObserver {
    pub fn new(streamer: Option<InstanceId>, record: &Record, is_synchronized: bool) -> Rc<Self> {
        let synchronized = is_synchronized.then(|| record.name.clone());
        Rc::new(Self { streamer, overrides: record.overrides.clone(), parent: record.group.node, synchronized })
    }

    /// The root is not under its parent yet, so a path that leads out of it is followed from the parent.
    fn find_node(&self, root: &Gd<Node>, path: &NodePath) -> Option<Gd<Node>> {
        match path.to_string().strip_prefix("..") {
            Some(rest) => self.parent.get()?.get_node_or_null(&format!(".{rest}")),
            None if path.is_absolute() => self.parent.get()?.get_node_or_null(path),
            None => root.valid()?.get_node_or_null(path),
        }
    }
}

impl LifeObserver for RecordObserver {
    fn carried(&self) -> Option<Rc<dyn Carried>> {
        (self.overrides.is_some() || self.synchronized.is_some()).then(|| Rc::new(self.clone()) as Rc<dyn Carried>)
    }

    fn node(&self) -> Option<InstanceId> {
        self.streamer
    }

    fn is_scenery(&self) -> bool {
        true
    }
}

impl Carried for RecordObserver {
    fn names(&self) -> Vec<StringName> {
        Vec::new()
    }

    fn set_on(&self, root: &Gd<Node>) {
        if let Some((name, streamer)) = self.synchronized.as_ref().zip(self.streamer.and_then(direct::from_id)) {
            limit_visibility(root, &streamer, name, true);
        }
        let Some(overrides) = &self.overrides else { return };
        if let Some((root, turn)) = spatial(root).zip(overrides.turn) {
            root.set_turn(turn);
        }
        for (name, value) in &overrides.values {
            set_as_authored(root, name, value, |path: &NodePath| self.find_node(root, path));
        }
        let Some(mut root) = root.valid() else { return };
        for group in &overrides.groups {
            root.add_to_group_ex(group).persistent(true).done();
        }
        for Connection { signal, listener, flags } in &overrides.connections {
            if root.has_signal(signal) && listener.is_valid() && !root.is_connected(signal, listener) {
                root.connect_flags(signal, listener, ConnectFlags::from_ord(*flags));
            }
        }
    }

    /// As for a plain child, what `_ready` has set stands.
    fn finish(&self, _root: &Gd<Node>) {}
}
