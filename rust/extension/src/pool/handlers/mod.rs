//! What each kind of node needs beyond the common steps. Supporting another kind is one new file and one line in `HANDLERS`.

mod addon_nodes;
mod animatable_bodies;
mod animation;
mod areas;
mod audio;
mod cameras;
mod canvas;
mod casts;
mod character_bodies;
mod colliders;
mod context;
mod followers;
mod instance_uniforms;
mod joints;
mod navigation;
mod notifiers;
mod particles;
mod ragdolls;
mod rigid_bodies;
mod set;
mod synchronizers;
mod timers;
mod unsupported;

use godot::obj::Inherits;
use godot::prelude::*;

use super::snapshot::Snapshot;
use crate::engine::direct;

pub use addon_nodes::{NOTIFICATION_PARKED, NOTIFICATION_REBORN, NOTIFICATION_RESUMED};
pub(super) use colliders::collides;
pub(super) use context::{Context, owners_below};
pub(super) use set::{HandlerSet, ReplacedValue};

/// A node gets the steps of every kind that covers it, in this order.
const HANDLERS: &[&dyn NodeHandler] = &[
    &colliders::Colliders,
    &character_bodies::CharacterBodies,
    &animatable_bodies::AnimatableBodies,
    &rigid_bodies::RigidBodies,
    &areas::Areas,
    &joints::Joints,
    &ragdolls::Ragdolls,
    &casts::Casts,
    &animation::Players,
    &animation::Trees,
    &animation::Sprites,
    &audio::Audio,
    &particles::Particles,
    &timers::Timers,
    &navigation::Agents,
    &navigation::Scenery,
    &canvas::Canvas,
    &instance_uniforms::InstanceUniforms,
    &cameras::Cameras,
    &notifiers::Notifiers,
    &followers::Followers,
    &synchronizers::Synchronizers,
    &addon_nodes::AddonNodes,
    &unsupported::Unsupported,
];

/// A property's value while parked.
pub(super) struct ParkedValue {
    pub property: StringName,
    pub parked: Variant,
}

fn hold(property: &str, parked: impl ToGodot) -> ParkedValue {
    ParkedValue { property: property.into(), parked: parked.to_variant() }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Waking {
    /// After the full reset, or from prewarming.
    Reborn,
    /// As it left, under `RESET_NONE`.
    Resumed,
    /// It was never parked.
    Relocated,
}

/// Why a node cannot be pooled, and the fix.
pub(super) struct Obstacle {
    pub text: String,
    /// It cannot even be made inert.
    pub even_without_reset: bool,
}

/// Takes back a step.
pub(super) type Undo = Box<dyn FnOnce()>;

/// The steps are listed in the order of a cycle. Those marked "full reset" are skipped under `RESET_NONE`.
trait NodeHandler {
    fn covers(&self, node: &Gd<Node>) -> bool;

    fn obstacle(&self, _node: &Gd<Node>) -> Option<Obstacle> {
        None
    }

    /// Stored properties that the common restore must leave alone.
    fn skips(&self, _node: &Gd<Node>, _property: &str) -> bool {
        false
    }

    /// Full reset: after `_exit_tree`, while the node is still in the physics world.
    fn life_ends(&self, _node: &Gd<Node>, _context: &Context) {}

    /// Set at parking, and set back in this order at wake-up.
    fn holds(&self, _node: &Gd<Node>) -> Vec<ParkedValue> {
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
    fn is_spent(&self, _node: &Gd<Node>) -> bool {
        false
    }

    /// Full reset: one of its properties is about to lose this value.
    fn will_restore(&self, _node: &Gd<Node>, _value: &Variant, _snapshot: &Snapshot) {}

    /// The root is at its new place; scripts are not back yet.
    fn moved(&self, _node: &Gd<Node>, _context: &Context) {}

    /// Just before it is enabled.
    fn place(&self, _node: &Gd<Node>) {}

    /// Enabled and shown, before `_enter_tree`.
    fn woken(&self, _node: &Gd<Node>, _waking: Waking, _context: &Context) {}

    /// Full reset: whether the engine starts it by itself on `NOTIFICATION_READY`.
    fn starts_when_ready(&self, _node: &Gd<Node>) -> bool {
        false
    }
}

fn is_any(node: &Gd<Node>, classes: &[&str]) -> bool {
    classes.iter().any(|class| node.is_class(*class))
}

fn cast<T: Inherits<Node>>(node: &Gd<Node>) -> Option<Gd<T>> {
    direct::alive(node)?.try_cast().ok()
}
