//! A projectile node as its set sees it, whatever its class.

use godot::prelude::*;
use spawn_budget_core::projectiles::Forces;

use super::dimensions::Look;
use super::impacts::Hit;
use super::physics::Filter;
use crate::scenes::fits;
use crate::space::{RootKind, Spatial};

pub trait ProjectileNode {
    /// `None` while it is outside the tree or parked.
    fn setup(&self) -> Option<Setup>;
    fn resources(&self) -> Resources;
}

/// The node's properties, copied out so that it is not bound while user code runs.
#[derive(Clone, Copy)]
pub struct Setup {
    pub forces: Forces,
    pub lifetime: f32,
    pub filter: Filter,
    pub pierce_count: usize,
    pub bounce_count: usize,
    pub bounciness: f32,
    pub skips_empty_space: bool,
    pub can_process: bool,
    pub capacity: usize,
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
