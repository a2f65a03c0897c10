//! What is known of one PackedScene.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use godot::prelude::*;

use super::costs::Costs;
use super::findings::{SceneTemplate, StateWalk, Verdict, root_class};
use super::staging::SceneStaging;
use super::stock::SceneStock;
use crate::engine::internals::Internal;
use crate::engine::{StateCell, messages};
use crate::scheduler::Account;
use crate::space::{Dimension, RootKind};

pub struct Scene {
    /// First, so that its instances are freed before `packed` is let go.
    pub stock: SceneStock,
    pub packed: Gd<PackedScene>,
    pub costs: Costs,
    pub account: Rc<Account>,
    pub freed_by_game: Cell<u64>,
    pub was_released: Cell<bool>,
    /// Why an instance was last freed in place of being reused.
    pub last_retirement: StateCell<Option<String>>,
    /// Whether it has been drawn where nobody sees, so that its shaders are compiled.
    pub is_warm: Cell<bool>,
    pub(super) staging: SceneStaging,
    pub(super) survey: OnceCell<Verdict>,
    /// Made from the first instance.
    pub(super) template: OnceCell<Rc<SceneTemplate>>,
    /// Whether it is queued for the analysis, or in the middle of it.
    pub(super) awaits_analysis: Cell<bool>,
    /// A reason not to pool it that no analysis shows.
    pub(super) discovered_obstacle: StateCell<Option<String>>,
    kind: Cell<Option<RootKind>>,
    has_synchronizer: OnceCell<bool>,
    may_have_synchronizer: OnceCell<bool>,
}

impl Scene {
    pub(super) fn new(packed: &Gd<PackedScene>) -> Self {
        let can_pool = [Internal::TweenText, Internal::CallableText, Internal::ObjectAge, Internal::EngineGroups]
            .into_iter()
            .all(Internal::holds);
        let obstacle = (!can_pool).then(|| "This version of Godot failed a self-check. Update SpawnBudget.".into());
        Self {
            stock: SceneStock::default(),
            packed: packed.clone(),
            costs: Costs::default(),
            account: Account::new(messages::scene_label(packed)),
            freed_by_game: Cell::default(),
            was_released: Cell::default(),
            last_retirement: StateCell::default(),
            is_warm: Cell::default(),
            staging: SceneStaging::default(),
            survey: OnceCell::new(),
            template: OnceCell::new(),
            awaits_analysis: Cell::default(),
            discovered_obstacle: StateCell::new(obstacle),
            kind: Cell::default(),
            has_synchronizer: OnceCell::new(),
            may_have_synchronizer: OnceCell::new(),
        }
    }

    pub fn label(&self) -> String {
        messages::scene_label(&self.packed)
    }

    /// `None` for a scene that has no root.
    pub fn kind(&self) -> Option<RootKind> {
        if self.kind.get().is_none() {
            self.kind.set(root_class(&self.packed).map(|class| RootKind::of_class(&class)));
        }
        self.kind.get()
    }

    pub fn dimension(&self) -> Option<&'static dyn Dimension> {
        self.kind()?.dimension()
    }

    pub(super) fn is_held_by_the_game(&self) -> bool {
        self.packed.get_reference_count() > 1
    }

    /// False until an instance shows otherwise.
    pub fn is_unpoolable(&self) -> bool {
        self.discovered_obstacle.borrow().is_some()
            || self.reported_obstacle().is_some()
            || self.template.get().is_some_and(|it| !it.options.pooled)
    }

    /// The game is written for `queue_free()` and `is_instance_valid()`, which a parked instance would mislead.
    pub fn ends_by_freeing(&self) -> bool {
        let Some(survey) = self.survey.get() else { return false };
        let is_freed = survey.calls_queue_free || self.freed_by_game.get() > 0;
        is_freed && !survey.knows_the_pool && !self.was_released.get()
    }

    pub fn why_not_pooled(&self) -> Option<String> {
        self.discovered_obstacle.borrow().clone().or_else(|| self.reported_obstacle().cloned())
    }

    /// Whether Godot would replicate its instances while a network peer is set.
    pub fn has_synchronizer(&self) -> bool {
        *self.has_synchronizer.get_or_init(|| {
            StateWalk::of(&self.packed).any(|entry| entry.state.get_node_type(entry.index) == "MultiplayerSynchronizer")
        })
    }

    /// True of any large scene, whose files would take a long frame to go through.
    pub fn may_have_synchronizer(&self) -> bool {
        const MOST_NODES: usize = 100;
        let is_large = || StateWalk::of(&self.packed).nth(MOST_NODES).is_some();
        *self.may_have_synchronizer.get_or_init(|| is_large() || self.has_synchronizer())
    }

    fn reported_obstacle(&self) -> Option<&String> {
        self.template.get()?.report()?.obstacle.as_ref()
    }
}
