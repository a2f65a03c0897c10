//! The steps of all the handlers that cover one node.

use godot::classes::node::ProcessMode;
use godot::prelude::*;

use super::HANDLERS;
use super::context::HandlerContext;
use super::dimensions::HANDLERS_BY_DIMENSION;
use super::handler::{NodeHandler, Obstacle, ParkedValue, Undo, Waking, parked_value};
use crate::engine::direct::Watchlist;
use crate::engine::{direct, name};

pub struct HandlerSet {
    pub parked_values: Vec<ParkedValue>,
    pub restored_at_parking: Vec<StringName>,
    pub starts_when_ready: bool,
    /// Whether a handler has anything to do at parking or waking.
    pub acts: bool,
    /// `parked_values`, last first, which is the order in which parking sets them.
    watchlist: Watchlist,
    is_root: bool,
    handlers: Vec<&'static dyn NodeHandler>,
}

/// What a property was before it got its parked value.
pub struct ReplacedValue {
    node: Gd<Node>,
    property: StringName,
    value: Variant,
}

impl ReplacedValue {
    pub fn put_back(self) {
        direct::object::set(&self.node, &self.property, &self.value);
    }
}

impl HandlerSet {
    /// A Node3D or a CanvasItem inherits visibility only from a parent of the same kind. One whose parent is of another
    /// kind `starts_a_family`, and so is hidden itself.
    pub fn of(node: &Gd<Node>, is_root: bool, starts_a_family: bool) -> Self {
        let all = HANDLERS_BY_DIMENSION.into_iter().flatten().chain(HANDLERS);
        let handlers: Vec<_> = all.copied().filter(|handler| handler.covers(node)).collect();
        let process_mode = if is_root { ProcessMode::DISABLED } else { ProcessMode::INHERIT };
        let mut parked_values = vec![parked_value("process_mode", process_mode)];
        if starts_a_family || (is_root && node.has_method("is_visible_in_tree")) {
            parked_values.push(parked_value("visible", false));
        }
        parked_values.extend(handlers.iter().flat_map(|handler| handler.parked_values(node)));
        let restored_at_parking =
            handlers.iter().flat_map(|handler| handler.restored_at_parking()).map(|&name| name.into()).collect();
        Self {
            watchlist: Watchlist::new(node, parked_values.iter().rev().map(|it| (&it.property, Some(&it.value)))),
            parked_values,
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

    pub fn is_slow_to_leave(&self) -> bool {
        self.handlers.iter().any(|handler| handler.is_slow_to_leave())
    }

    pub fn has_parked_value(&self, property: &StringName) -> bool {
        self.parked_values.iter().any(|it| it.property == *property)
    }

    /// Whether the common restore must leave the property alone.
    pub fn manages(&self, node: &Gd<Node>, property: &StringName) -> bool {
        self.has_parked_value(property)
            || (self.is_root && is_part_of_the_pose(node, property))
            || self.handlers.iter().any(|handler| handler.skips(node, &property.to_string()))
    }

    pub fn obstacle(&self, node: &Gd<Node>) -> Option<Obstacle> {
        for handler in &self.handlers {
            if let Some(obstacle) = handler.obstacle(node) {
                return Some(obstacle);
            }
            if self.is_root
                && let Some(obstacle) = handler.obstacle_as_root()
            {
                return Some(obstacle);
            }
        }
        None
    }

    /// Notes in `replaced` what they were before.
    pub fn set_parked_values(&self, node: &Gd<Node>, mut replaced: Option<&mut Vec<ReplacedValue>>) {
        for index in self.watchlist.suspects(node.instance_id_unchecked()) {
            let ParkedValue { property, value: parked } = &self.parked_values[self.parked_values.len() - 1 - index];
            let Some(node) = direct::alive(node) else { return };
            let id = node.instance_id_unchecked();
            if replaced.is_some() || !self.watchlist.is_plain(index) {
                let value = direct::object::get(&id, property);
                if value == *parked {
                    continue;
                }
                if let Some(replaced) = &mut replaced {
                    replaced.push(ReplacedValue { node, property: property.clone(), value });
                }
            }
            direct::object::set(&id, property, parked);
        }
    }

    pub fn before_prewarming(&self, node: &Gd<Node>) -> Vec<Undo> {
        self.handlers.iter().filter_map(|handler| handler.before_prewarming(node)).collect()
    }

    pub fn needs_a_new_node(&self, node: &Gd<Node>) -> bool {
        self.handlers.iter().any(|handler| !(self.is_root && handler.resets_a_root()) && handler.needs_a_new_node(node))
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

    pub fn moved(&self, node: &Gd<Node>, waking: Waking, context: &HandlerContext) {
        self.each(node, |handler| handler.moved(node, waking, context));
    }

    pub fn place(&self, node: &Gd<Node>) {
        self.each(node, |handler| handler.place(node));
    }

    pub fn woken(&self, node: &Gd<Node>, waking: Waking, context: &HandlerContext) {
        self.each(node, |handler| handler.woken(node, waking, context));
    }

    /// Any step may reach user code that frees the node or takes it out of the tree.
    fn each(&self, node: &Gd<Node>, step: impl Fn(&dyn NodeHandler)) {
        for handler in &self.handlers {
            if !direct::node::is_inside_tree(node) {
                return;
            }
            step(*handler);
        }
    }
}

fn is_part_of_the_pose(root: &Gd<Node>, property: &StringName) -> bool {
    let is_of_a_2d_pose =
        || ["position", "rotation", "scale", "skew"].iter().any(|part| *property == *part) && root.is_class("Node2D");
    (property == name!(c"transform") && root.is_class("Node3D")) || is_of_a_2d_pose()
}
