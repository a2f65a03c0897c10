//! The steps of all the handlers that cover one node.

use godot::classes::node::ProcessMode;
use godot::prelude::*;

use super::HANDLERS;
use super::context::HandlerContext;
use super::dimensions::HANDLERS_BY_DIMENSION;
use super::handler::{NodeHandler, Obstacle, ParkedValue, Undo, Waking, hold};
use crate::engine::direct::Watchlist;
use crate::engine::{direct, name};

pub struct HandlerSet {
    pub holds: Vec<ParkedValue>,
    pub restored_at_parking: Vec<StringName>,
    pub starts_when_ready: bool,
    /// Whether a handler has anything to do at parking or waking.
    pub acts: bool,
    /// The holds in the order of parking, last first.
    watchlist: Watchlist,
    is_root: bool,
    handlers: Vec<&'static dyn NodeHandler>,
}

/// The value that a hold replaced.
pub struct ReplacedValue {
    node: Gd<Node>,
    property: StringName,
    value: Variant,
}

impl ReplacedValue {
    pub fn release(self) {
        if let Some(mut node) = direct::alive(&self.node) {
            node.set(&self.property, &self.value);
        }
    }
}

impl HandlerSet {
    /// Visibility is inherited only from a parent of the same family, so a node that starts one is hidden itself.
    pub fn of(node: &Gd<Node>, is_root: bool, starts_a_family: bool) -> Self {
        let all = HANDLERS_BY_DIMENSION.into_iter().flatten().chain(HANDLERS);
        let handlers: Vec<_> = all.copied().filter(|handler| handler.covers(node)).collect();
        let mut holds = vec![hold("process_mode", if is_root { ProcessMode::DISABLED } else { ProcessMode::INHERIT })];
        if starts_a_family || (is_root && node.has_method("is_visible_in_tree")) {
            holds.push(hold("visible", false));
        }
        holds.extend(handlers.iter().flat_map(|handler| handler.holds(node)));
        let restored_at_parking =
            handlers.iter().flat_map(|handler| handler.restored_at_parking()).map(|&name| name.into()).collect();
        Self {
            watchlist: Watchlist::new(node, holds.iter().rev().map(|hold| (&hold.property, Some(&hold.parked)))),
            holds,
            restored_at_parking,
            acts: handlers.iter().any(|handler| handler.acts()),
            starts_when_ready: handlers.iter().any(|handler| handler.starts_when_ready(node)),
            is_root,
            handlers,
        }
    }

    pub fn collides(&self) -> bool {
        self.handlers.iter().any(|handler| handler.collides())
    }

    pub fn reenters(&self) -> bool {
        self.handlers.iter().any(|handler| handler.reenters())
    }

    pub fn holds(&self, property: &StringName) -> bool {
        self.holds.iter().any(|hold| hold.property == *property)
    }

    /// Whether the common restore must leave the property alone.
    pub fn manages(&self, node: &Gd<Node>, property: &StringName) -> bool {
        self.holds(property)
            || (self.is_root && is_part_of_the_pose(node, property))
            || self.handlers.iter().any(|handler| handler.skips(node, &property.to_string()))
    }

    pub fn obstacle(&self, node: &Gd<Node>) -> Option<Obstacle> {
        self.handlers
            .iter()
            .find_map(|handler| handler.obstacle(node).or_else(|| handler.obstacle_as_root().filter(|_| self.is_root)))
    }

    /// Sets the parked values, and notes in `held` what they replaced.
    pub fn hold(&self, node: &Gd<Node>, mut held: Option<&mut Vec<ReplacedValue>>) {
        for index in self.watchlist.suspects(node.instance_id_unchecked()) {
            let ParkedValue { property, parked } = &self.holds[self.holds.len() - 1 - index];
            let Some(node) = direct::alive(node) else { return };
            let value = direct::object::get(&node, property);
            if value != *parked {
                if let Some(held) = &mut held {
                    held.push(ReplacedValue { node: node.clone(), property: property.clone(), value });
                }
                direct::object::set(&node, property, parked);
            }
        }
    }

    pub fn before_prewarming(&self, node: &Gd<Node>) -> Vec<Undo> {
        self.handlers.iter().filter_map(|handler| handler.before_prewarming(node)).collect()
    }

    pub fn is_spent(&self, node: &Gd<Node>) -> bool {
        !self.is_root && self.handlers.iter().any(|handler| handler.is_spent(node))
    }

    pub fn life_ends(&self, node: &Gd<Node>, context: &HandlerContext) {
        self.each(node, |handler| handler.life_ends(node, context));
    }

    pub fn parked(&self, node: &Gd<Node>) {
        self.each(node, |handler| handler.parked(node));
    }

    pub fn stop(&self, node: &Gd<Node>) {
        self.each(node, |handler| handler.stop(node));
    }

    pub fn will_restore(&self, node: &Gd<Node>, value: &Variant, is_restored: &dyn Fn(&StringName) -> bool) {
        self.each(node, |handler| handler.will_restore(node, value, is_restored));
    }

    pub fn moved(&self, node: &Gd<Node>, context: &HandlerContext) {
        self.each(node, |handler| handler.moved(node, context));
    }

    pub fn place(&self, node: &Gd<Node>) {
        self.each(node, |handler| handler.place(node));
    }

    pub fn woken(&self, node: &Gd<Node>, waking: Waking, context: &HandlerContext) {
        self.each(node, |handler| handler.woken(node, waking, context));
    }

    /// Any step may reach user code that frees the node or takes it out of the tree.
    fn each(&self, node: &Gd<Node>, step: impl Fn(&dyn NodeHandler)) {
        self.handlers.iter().take_while(|_| direct::node::is_inside_tree(node)).for_each(|handler| step(*handler));
    }
}

fn is_part_of_the_pose(root: &Gd<Node>, property: &StringName) -> bool {
    let is_flat =
        || ["position", "rotation", "scale", "skew"].iter().any(|part| *property == *part) && root.is_class("Node2D");
    (property == name!(c"transform") && root.is_class("Node3D")) || is_flat()
}
