//! The steps of all the kinds that cover one node.

use godot::classes::node::ProcessMode;
use godot::prelude::*;

use super::{Context, Hold, KINDS, Kind, Obstacle, Undo, Waking, hold};
use crate::engine::direct::{self, Watchlist};
use crate::engine::name;
use crate::pool::snapshot::Snapshot;

pub(in crate::pool) struct Treatment {
    pub holds: Vec<Hold>,
    pub restored_at_parking: Vec<StringName>,
    pub starts_when_ready: bool,
    /// The holds in the order of parking, last first.
    watchlist: Watchlist,
    is_root: bool,
    kinds: Vec<&'static dyn Kind>,
}

/// The value that a hold replaced.
pub(in crate::pool) struct Held {
    node: Gd<Node>,
    property: StringName,
    value: Variant,
}

impl Held {
    pub fn release(self) {
        if let Some(mut node) = direct::alive(&self.node) {
            node.set(&self.property, &self.value);
        }
    }
}

impl Treatment {
    pub fn of(node: &Gd<Node>, is_root: bool) -> Self {
        let kinds: Vec<_> = KINDS.iter().copied().filter(|kind| kind.covers(node)).collect();
        let mut holds = vec![hold("process_mode", if is_root { ProcessMode::DISABLED } else { ProcessMode::INHERIT })];
        // Visibility is inherited only from a parent of the same family.
        let starts_a_family =
            |class: &str| node.is_class(class) && !node.get_parent().is_some_and(|parent| parent.is_class(class));
        if is_root || starts_a_family("Node3D") || starts_a_family("CanvasItem") {
            holds.push(hold("visible", false));
        }
        holds.extend(kinds.iter().flat_map(|kind| kind.holds(node)));
        let restored_at_parking =
            kinds.iter().flat_map(|kind| kind.restored_at_parking()).map(|&name| name.into()).collect();
        Self {
            watchlist: Watchlist::new(node, holds.iter().rev().map(|hold| (&hold.property, Some(&hold.parked)))),
            holds,
            restored_at_parking,
            starts_when_ready: kinds.iter().any(|kind| kind.starts_when_ready(node)),
            is_root,
            kinds,
        }
    }

    pub fn has_kinds(&self) -> bool {
        !self.kinds.is_empty()
    }

    pub fn holds(&self, property: &StringName) -> bool {
        self.holds.iter().any(|hold| hold.property == *property)
    }

    /// Whether the common restore must leave the property alone.
    pub fn manages(&self, node: &Gd<Node>, property: &StringName) -> bool {
        self.holds(property)
            || (self.is_root && property == name!(c"transform"))
            || self.kinds.iter().any(|kind| kind.skips(node, &property.to_string()))
    }

    pub fn obstacle(&self, node: &Gd<Node>) -> Option<Obstacle> {
        self.kinds.iter().find_map(|kind| kind.obstacle(node))
    }

    /// Sets the parked values, and notes in `held` what they replaced.
    pub fn hold(&self, node: &Gd<Node>, mut held: Option<&mut Vec<Held>>) {
        for index in self.watchlist.suspects(node.instance_id_unchecked()) {
            let Hold { property, parked } = &self.holds[self.holds.len() - 1 - index];
            let Some(mut node) = direct::alive(node) else { return };
            let value = node.get(property);
            if value != *parked {
                if let Some(held) = &mut held {
                    held.push(Held { node: node.clone(), property: property.clone(), value });
                }
                node.set(property, parked);
            }
        }
    }

    pub fn before_prewarming(&self, node: &Gd<Node>) -> Vec<Undo> {
        self.kinds.iter().filter_map(|kind| kind.before_prewarming(node)).collect()
    }

    pub fn is_spent(&self, node: &Gd<Node>) -> bool {
        !self.is_root && self.kinds.iter().any(|kind| kind.is_spent(node))
    }

    pub fn life_ends(&self, node: &Gd<Node>, context: &Context) {
        self.each(node, |kind| kind.life_ends(node, context));
    }

    pub fn parked(&self, node: &Gd<Node>) {
        self.each(node, |kind| kind.parked(node));
    }

    pub fn stop(&self, node: &Gd<Node>) {
        self.each(node, |kind| kind.stop(node));
    }

    pub fn will_restore(&self, node: &Gd<Node>, value: &Variant, snapshot: &Snapshot) {
        self.each(node, |kind| kind.will_restore(node, value, snapshot));
    }

    pub fn moved(&self, node: &Gd<Node>, context: &Context) {
        self.each(node, |kind| kind.moved(node, context));
    }

    pub fn place(&self, node: &Gd<Node>) {
        self.each(node, |kind| kind.place(node));
    }

    pub fn woken(&self, node: &Gd<Node>, waking: Waking, context: &Context) {
        self.each(node, |kind| kind.woken(node, waking, context));
    }

    /// Any step may reach user code that frees the node or takes it out of the tree.
    fn each(&self, node: &Gd<Node>, step: impl Fn(&dyn Kind)) {
        self.kinds.iter().take_while(|_| direct::node::is_inside_tree(node)).for_each(|kind| step(*kind));
    }
}
