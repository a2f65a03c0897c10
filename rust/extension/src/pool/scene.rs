//! What is known of one PackedScene.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use godot::classes::ClassDb;
use godot::prelude::*;

use super::template::SceneTemplate;
use crate::engine::internals::Internal;
use crate::engine::{StateCell, messages};
use crate::scheduler::CostMeter;
use crate::space::{DIMENSIONS, Dimension};

#[derive(Default)]
pub struct Costs {
    pub spawn_new: CostMeter,
    pub spawn_reused: CostMeter,
    pub restore_and_spawn: CostMeter,
    /// Announcing the end of a life.
    pub despawn: CostMeter,
    pub park: CostMeter,
    pub restore: CostMeter,
    pub free: CostMeter,
    pub prewarm: CostMeter,
}

pub struct Scene {
    pub packed: Gd<PackedScene>,
    pub costs: Costs,
    /// Made from the first instance.
    pub(super) template: OnceCell<Rc<SceneTemplate>>,
    /// Something that no analysis shows.
    pub(super) discovered_obstacle: StateCell<Option<String>>,
    dimension: Cell<Option<&'static dyn Dimension>>,
    has_synchronizer: OnceCell<bool>,
}

impl Scene {
    pub(super) fn new(packed: &Gd<PackedScene>) -> Self {
        let can_pool =
            [Internal::TweenText, Internal::CallableText, Internal::EngineGroups].into_iter().all(Internal::holds);
        let obstacle = (!can_pool).then(|| "This version of Godot failed a self-check. Update SpawnBudget.".into());
        Self {
            packed: packed.clone(),
            costs: Costs::default(),
            template: OnceCell::new(),
            discovered_obstacle: StateCell::new(obstacle),
            dimension: Cell::default(),
            has_synchronizer: OnceCell::new(),
        }
    }

    pub fn label(&self) -> String {
        messages::scene_label(&self.packed)
    }

    /// As [`dimension_of`], but a good answer is remembered.
    pub fn dimension(&self) -> Result<&'static dyn Dimension, String> {
        self.dimension.get().map_or_else(|| dimension_of(&self.packed).inspect(|it| self.dimension.set(Some(*it))), Ok)
    }

    pub(super) fn is_held_by_the_game(&self) -> bool {
        self.packed.get_reference_count() > 1
    }

    /// False until an instance shows otherwise.
    pub fn is_unpoolable(&self) -> bool {
        self.discovered_obstacle.borrow().is_some() || self.template.get().is_some_and(|template| !template.poolable)
    }

    pub fn why_not_pooled(&self) -> Option<String> {
        let analysed =
            || self.template.get()?.findings.iter().find(|finding| finding.prevents_pooling).map(ToString::to_string);
        self.discovered_obstacle.borrow().clone().or_else(analysed)
    }

    /// Whether Godot would replicate its instances while a network peer is set.
    pub fn has_synchronizer(&self) -> bool {
        *self.has_synchronizer.get_or_init(|| has_synchronizer(&self.packed))
    }
}

fn has_synchronizer(scene: &Gd<PackedScene>) -> bool {
    let Some(state) = scene.get_state() else { return false };
    (0..state.get_node_count()).any(|node| {
        state.get_node_type(node) == "MultiplayerSynchronizer"
            || state.get_node_instance(node).is_some_and(|it| has_synchronizer(&it))
    })
}

/// Fails with why the scene cannot be spawned, worded to follow its name: "has a Node2D root".
pub fn dimension_of(scene: &Gd<PackedScene>) -> Result<&'static dyn Dimension, String> {
    let state = scene.get_state().filter(|state| state.get_node_count() > 0).ok_or("has no root")?;
    if let Some(base) = state.get_node_instance(0) {
        return dimension_of(&base);
    }
    let (class, classes) = (state.get_node_type(0), ClassDb::singleton());
    let fits = |it: &&dyn Dimension| classes.class_exists(&class) && classes.is_parent_class(&class, it.root_class());
    DIMENSIONS.into_iter().find(fits).ok_or_else(|| format!("has a {class} root"))
}
