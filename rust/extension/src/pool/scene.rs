//! What is known of one PackedScene.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use godot::classes::ClassDb;
use godot::prelude::*;
use spawn_budget_core::Cost;

use super::template::SceneTemplate;
use crate::engine::{Stopwatch, messages};

/// A cost that is learnt by doing the work.
#[derive(Default)]
pub struct CostMeter(Cell<Cost>);

impl CostMeter {
    pub fn predict(&self) -> f64 {
        self.0.get().predict()
    }

    pub fn record(&self, since: Stopwatch) {
        let mut cost = self.0.get();
        cost.record(since.milliseconds());
        self.0.set(cost);
    }
}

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
    /// Something that only showed when an instance was restored.
    pub(super) discovered_obstacle: RefCell<Option<String>>,
    has_good_root: Cell<bool>,
    has_synchronizer: OnceCell<bool>,
}

impl Scene {
    pub(super) fn new(packed: &Gd<PackedScene>) -> Self {
        Self {
            packed: packed.clone(),
            costs: Costs::default(),
            template: OnceCell::new(),
            discovered_obstacle: RefCell::default(),
            has_good_root: Cell::new(false),
            has_synchronizer: OnceCell::new(),
        }
    }

    pub fn label(&self) -> String {
        messages::scene_label(&self.packed)
    }

    /// As [`root_problem`], but a good answer is remembered.
    pub fn root_problem(&self) -> Option<String> {
        let problem = if self.has_good_root.get() { None } else { root_problem(&self.packed) };
        self.has_good_root.set(problem.is_none());
        problem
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

/// Why the scene cannot be spawned, worded to follow its name: "has a Node2D root".
pub fn root_problem(scene: &Gd<PackedScene>) -> Option<String> {
    let Some(state) = scene.get_state().filter(|state| state.get_node_count() > 0) else {
        return Some("has no root".into());
    };
    if let Some(base) = state.get_node_instance(0) {
        return root_problem(&base);
    }
    let class = state.get_node_type(0);
    let classes = ClassDb::singleton();
    let is_3d = classes.class_exists(&class) && classes.is_parent_class(&class, "Node3D");
    (!is_3d).then(|| format!("has a {class} root"))
}
