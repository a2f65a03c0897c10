//! What is known of one PackedScene.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::scenes::Stock;

use super::findings::{SceneTemplate, StateWalk, Verdict, root_class};
use crate::engine::internals::Internal;
use crate::engine::{StateCell, direct, messages, name};
use crate::scheduler::{Account, CostMeter};
use crate::space::{Dimension, RootKind};

#[derive(Default)]
pub struct Costs {
    pub instantiate: CostMeter,
    /// A whole spawn, by where its instance came from.
    pub spawn_new: CostMeter,
    pub spawn_stocked: CostMeter,
    pub spawn_reused: CostMeter,
    pub restore_and_spawn: CostMeter,
    /// Announcing the end of a life.
    pub despawn: CostMeter,
    pub park: CostMeter,
    pub restore: CostMeter,
    pub free: CostMeter,
    pub prewarm: CostMeter,
    /// One slice of each.
    pub analysis: CostMeter,
    pub stage: CostMeter,
    pub last_stage: CostMeter,
    pub free_piece: CostMeter,
}

impl Costs {
    /// What ending a life takes at the end of its frame.
    pub fn predict_end(&self) -> f64 {
        [&self.park, &self.free]
            .into_iter()
            .map(CostMeter::predict)
            .find(|cost| cost.is_finite())
            .unwrap_or(f64::INFINITY)
    }

    /// A whole life's, as far as each has been measured. The time that the game takes to free one is not seen.
    pub fn of_a_new_and_a_reused_life(&self) -> [Option<f64>; 2] {
        let total = |first: Option<f64>, rest: &[&CostMeter]| {
            Some(first? + rest.iter().filter_map(|it| it.typical()).sum::<f64>())
        };
        let stocked = total(self.spawn_stocked.typical(), &[&self.instantiate]);
        let restored = total(self.spawn_reused.typical(), &[&self.restore]);
        [
            total(stocked.or(self.spawn_new.typical()), &[&self.free]),
            total(restored.or(self.restore_and_spawn.typical()), &[&self.park]),
        ]
    }
}

pub struct Scene {
    pub packed: Gd<PackedScene>,
    pub costs: Costs,
    pub account: Rc<Account>,
    pub stock: StateCell<Stock<Gd<Node>>>,
    pub freed_by_game: Cell<u64>,
    pub was_released: Cell<bool>,
    /// Why an instance was last freed in place of being reused.
    pub last_retirement: StateCell<Option<String>>,
    /// Some instance of it never came back.
    pub is_used_up: Cell<bool>,
    pub survey: OnceCell<Verdict>,
    /// Whether the pool's queues have it.
    pub awaits_analysis: Cell<bool>,
    pub awaits_stocking: Cell<bool>,
    /// Whether it has been drawn where nobody sees.
    pub is_warm: Cell<bool>,
    /// Whether its options ask for stages, and whether it has been found unfit for them.
    wants_stages: OnceCell<bool>,
    pub cannot_be_staged: Cell<bool>,
    /// Made from the first instance.
    pub template: OnceCell<Rc<SceneTemplate>>,
    /// Something that no analysis shows.
    pub discovered_obstacle: StateCell<Option<String>>,
    kind: Cell<Option<RootKind>>,
    has_synchronizer: OnceCell<bool>,
}

impl Scene {
    pub fn new(packed: &Gd<PackedScene>) -> Self {
        let can_pool =
            [Internal::TweenText, Internal::CallableText, Internal::EngineGroups].into_iter().all(Internal::holds);
        let obstacle = (!can_pool).then(|| "This version of Godot failed a self-check. Update SpawnBudget.".into());
        Self {
            packed: packed.clone(),
            costs: Costs::default(),
            account: Account::new(messages::scene_label(packed)),
            stock: StateCell::default(),
            freed_by_game: Cell::default(),
            was_released: Cell::default(),
            last_retirement: StateCell::default(),
            is_used_up: Cell::default(),
            survey: OnceCell::new(),
            awaits_analysis: Cell::default(),
            awaits_stocking: Cell::default(),
            is_warm: Cell::default(),
            wants_stages: OnceCell::new(),
            cannot_be_staged: Cell::default(),
            template: OnceCell::new(),
            discovered_obstacle: StateCell::new(obstacle),
            kind: Cell::default(),
            has_synchronizer: OnceCell::new(),
        }
    }

    pub fn label(&self) -> String {
        messages::scene_label(&self.packed)
    }

    /// `None` for a scene that has no root.
    pub fn kind(&self) -> Option<RootKind> {
        self.kind.update(|known| known.or_else(|| Some(RootKind::of_class(&root_class(&self.packed)?))));
        self.kind.get()
    }

    pub fn dimension(&self) -> Option<&'static dyn Dimension> {
        self.kind()?.dimension()
    }

    pub fn is_held_by_the_game(&self) -> bool {
        self.packed.get_reference_count() > 1
    }

    /// False until an instance shows otherwise.
    pub fn is_unpoolable(&self) -> bool {
        self.discovered_obstacle.borrow().is_some()
            || self.found_obstacle().is_some()
            || self.template.get().is_some_and(|it| !it.options.pooled)
    }

    /// The game is written for `queue_free()` and `is_instance_valid()`, which a parked instance would mislead.
    pub fn ends_by_freeing(&self) -> bool {
        let is_freed = |it: &Verdict| !it.knows_the_pool && (it.calls_queue_free || self.freed_by_game.get() > 0);
        !self.was_released.get() && self.survey.get().is_some_and(is_freed)
    }

    pub fn why_not_pooled(&self) -> Option<String> {
        self.discovered_obstacle.borrow().clone().or_else(|| self.found_obstacle().cloned())
    }

    fn found_obstacle(&self) -> Option<&String> {
        self.template.get()?.report()?.obstacle.as_ref()
    }

    pub fn why_not_stocked(&self) -> Option<&String> {
        self.survey.get()?.obstacle.as_ref()
    }

    /// Whether its SpawnBudgetPoolOptions has `staged` on.
    pub fn wants_stages(&self) -> bool {
        *self.wants_stages.get_or_init(|| staged_option(&self.packed).is_some_and(|(_, staged)| staged))
    }

    /// Whether Godot would replicate its instances while a network peer is set.
    pub fn has_synchronizer(&self) -> bool {
        *self.has_synchronizer.get_or_init(|| {
            StateWalk::of(&self.packed).any(|it| it.state.get_node_type(it.index) == "MultiplayerSynchronizer")
        })
    }
}

/// The name of the options' node and its `staged`, with what an inheriting scene overrides.
fn staged_option(scene: &PackedScene) -> Option<(StringName, bool)> {
    let (state, options) =
        (scene.get_state().filter(|state| state.get_node_count() > 0)?, name!(c"SpawnBudgetPoolOptions"));
    let inherited = state.get_node_instance(0).and_then(|base| staged_option(&base));
    let is_it = |index: &i32| match &inherited {
        Some((name, _)) => state.get_node_name(*index) == *name,
        None => direct::scene_state::get_node_type(&state, (*index).into()) == *options,
    };
    let is_on_the_root = |index: &i32| state.get_node_path_ex(*index).for_parent(true).done().to_string() == ".";
    let Some(index) = (1..state.get_node_count()).filter(is_it).find(is_on_the_root) else { return inherited };
    let own = (0..state.get_node_property_count(index)).find(|at| state.get_node_property_name(index, *at) == "staged");
    let staged = own.map(|at| state.get_node_property_value(index, at).booleanize());
    Some((state.get_node_name(index), staged.or(inherited.map(|(_, staged)| staged)).unwrap_or(false)))
}

impl Drop for Scene {
    fn drop(&mut self) {
        self.stock.take().ready.iter().filter_map(direct::alive).for_each(Gd::free);
    }
}
