//! A projectile node as its set sees it, whatever its class.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::{Bounds, projectiles};

use super::dimensions::Look;
use super::impacts::Hit;
use super::patterns::Child;
use super::physics::Filter;
use crate::lives::NodeInLife;
use crate::scenes::fits;
use crate::space::{RootKind, Spatial};

pub const MOST_TIME_SCALE: f64 = 100.0;

pub trait ProjectileNode {
    /// `None` while it is outside the tree.
    fn setup(&self) -> Option<Setup>;
    fn resources(&self) -> Resources;
}

pub type Kind = projectiles::Kind<Traits>;

/// What a projectile keeps of its node and its pattern, beside its motion.
pub struct Traits {
    pub combat: Combat,
    /// Of the emitter. A projectile from `fire_from` has its own.
    pub shooter: Option<NodeInLife>,
    pub child: Option<Child>,
    /// Its emitter was mirrored, and so are its turns and its children.
    pub is_mirrored: bool,
    /// In co-op, for one that each peer fires for itself from the same pattern.
    pub play_tag: Option<u32>,
    /// It only shows one of the authority's.
    pub is_a_replica: bool,
}

impl Traits {
    pub fn of(combat: Combat) -> Self {
        Self { combat, shooter: None, child: None, is_mirrored: false, play_tag: None, is_a_replica: false }
    }
}

/// The default hits nothing.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Combat {
    pub filter: Filter,
    pub pierce_count: usize,
    pub bounce_count: usize,
    pub bounciness: f32,
    pub damage: f64,
    pub graze_radius: f32,
    pub homing_rate: f32,
    pub homing_distance: f32,
}

/// What firing needs of the node.
#[derive(Clone)]
pub struct Ammunition {
    pub kind: Rc<Kind>,
    pub lifetime: f32,
    pub capacity: usize,
    pub refuses_when_full: bool,
}

/// The node's properties, copied out so that it is not bound while user code runs.
#[derive(Clone)]
pub struct Setup {
    pub ammunition: Ammunition,
    pub bounds: Option<Bounds>,
    pub time_scale: f64,
    pub skips_empty_space: bool,
    pub has_an_impact_scene: bool,
    pub can_process: bool,
    pub node: Spatial,
    /// Makes the argument of the `hit` signal.
    pub hit_object: fn(Hit) -> Variant,
}

/// The properties in the node's Look group.
pub struct Resources {
    pub look: Option<Look>,
    pub visual_scene: Option<Gd<PackedScene>>,
    pub impact_scene: Option<Gd<PackedScene>>,
    pub impact_lifetime: f64,
}

impl Setup {
    /// Whether the scene's root is of the node's dimension, with a warning if not. The kind that the pool knows, if it
    /// does, spares reading the scene.
    pub(super) fn accepts(&self, property: &str, scene: &Gd<PackedScene>, known_kind: Option<RootKind>) -> bool {
        let kind = self.node.dimension().kind();
        known_kind == Some(kind) || self.node.node().is_some_and(|node| fits(&node, property, scene, kind))
    }
}
