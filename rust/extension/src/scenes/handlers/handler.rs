//! What a class of node needs beyond the pool's common steps.

use godot::prelude::*;

use super::context::HandlerContext;

/// A property's value while parked.
pub struct ParkedValue {
    pub property: StringName,
    pub value: Variant,
}

pub fn parked_value(property: &str, value: impl ToGodot) -> ParkedValue {
    ParkedValue { property: property.into(), value: value.to_variant() }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waking {
    /// After the full reset, or from prewarming.
    Reborn,
    /// As it left, under `RESET_NONE`.
    Resumed,
    /// It was never parked.
    Relocated,
}

/// Why a node cannot be pooled, and the fix.
pub struct Obstacle {
    pub text: String,
    /// It cannot even be made inert.
    pub even_without_reset: bool,
}

/// Takes back a step.
pub type Undo = Box<dyn FnOnce()>;

/// The steps are listed in the order of a cycle. Those marked "full reset" are skipped under `RESET_NONE`.
pub trait NodeHandler {
    fn covers(&self, node: &Gd<Node>) -> bool;

    fn obstacle(&self, _node: &Gd<Node>) -> Option<Obstacle> {
        None
    }

    fn obstacle_as_root(&self) -> Option<Obstacle> {
        None
    }

    /// Whether it has anything to do at parking or waking, and not only in restoring.
    fn acts(&self) -> bool {
        true
    }

    /// Whether physics has to forget it before it is reused.
    fn collides(&self) -> bool {
        false
    }

    /// Whether [`Self::moved`] takes it out of the tree for a moment.
    fn reenters(&self) -> bool {
        false
    }

    /// Whether leaving the tree takes it longer, the more of its class are in the tree.
    fn is_slow_to_leave(&self) -> bool {
        false
    }

    /// Stored properties that the common restore must leave alone.
    fn skips(&self, _node: &Gd<Node>, _property: &str) -> bool {
        false
    }

    /// Full reset: after `_exit_tree`, while the node is still in the physics world.
    fn life_ends(&self, _node: &Gd<Node>, _context: &HandlerContext) {}

    /// Set at parking, and set back in this order at wake-up.
    fn parked_values(&self, _node: &Gd<Node>) -> Vec<ParkedValue> {
        Vec::new()
    }

    /// Keeps a prewarmed node quiet while it enters the tree.
    fn before_prewarming(&self, _node: &Gd<Node>) -> Option<Undo> {
        None
    }

    /// Once it is disabled and hidden, and again whenever it has re-entered the tree while parked.
    fn parked(&self, _node: &Gd<Node>) {}

    /// Full reset: its signals are blocked and its script is gone.
    fn stop(&self, _node: &Gd<Node>) {}

    /// Full reset: properties that cannot wait for the restore.
    fn restored_at_parking(&self) -> &'static [&'static str] {
        &[]
    }

    /// Full reset: whether only a new node would be like a new node.
    fn needs_a_new_node(&self, _node: &Gd<Node>) -> bool {
        false
    }

    /// Full reset: a root cannot be swapped for a new node, so one that needs that is retired, unless this is true.
    fn resets_a_root(&self) -> bool {
        false
    }

    /// Full reset: one of its properties is about to lose this value.
    fn will_restore(&self, _node: &Gd<Node>, _value: &Variant, _is_restored: &dyn Fn(&StringName) -> bool) {}

    /// The root is at its new place; scripts are not back yet.
    fn moved(&self, _node: &Gd<Node>, _waking: Waking, _context: &HandlerContext) {}

    /// Just before it is enabled.
    fn place(&self, _node: &Gd<Node>) {}

    /// Enabled and shown, before `_enter_tree`.
    fn woken(&self, _node: &Gd<Node>, _waking: Waking, _context: &HandlerContext) {}

    /// Full reset: whether the engine starts it by itself on `NOTIFICATION_READY`.
    fn starts_when_ready(&self, _node: &Gd<Node>) -> bool {
        false
    }
}
