//! One crowd's running state, and drawing it.

use std::cell::Cell;

use glam::Vec3;
use godot::classes::Engine;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::WorldId;
use spawn_budget_core::crowds::{Action, Clips, Crowd, DrawTime, MemberId, Threads};
use spawn_budget_core::lives::{LifeId, Reason};
use spawn_budget_core::saves::Record;

use super::look::{CrowdDrawing, CrowdLook};
use super::promotion::{PromotionRules, Promotions};
use crate::engine::{Link, StateCell, emit};
use crate::space::Spatial;
use crate::spawner::Spawner;

/// A crowd's node as its state sees it, whatever its class.
pub trait CrowdNode {
    /// `None` outside the tree.
    fn setup(&self) -> Option<Setup>;
    fn look(&self) -> Option<CrowdLook>;
    fn animation(&self, action: Action) -> StringName;
}

/// The node's properties, copied out so that it is not bound while user code runs.
pub struct Setup {
    pub node: Spatial,
    pub world: WorldId,
    pub can_process: bool,
    /// `None` stands for one that is missing.
    pub targets: Vec<Option<Spatial>>,
    pub uses_navigation: bool,
    pub collision_layer: u32,
    pub promotion: PromotionRules,
}

#[derive(Default)]
pub struct CrowdState {
    pub node: Cell<Option<Link<dyn CrowdNode>>>,
    pub members: StateCell<Crowd>,
    /// How many the last frame drew.
    pub drawn: Cell<usize>,
    pub(super) is_present: Cell<bool>,
    /// The lives of the members that came from a source.
    pub(super) lives: StateCell<FxHashMap<MemberId, LifeId>>,
    /// Those that scripts added as its level was loaded, and that a new game has again. `None` until a memory has
    /// looked.
    pub(super) first_members: StateCell<Option<Vec<Record>>>,
    pub(super) promotions: Promotions,
    /// Where its targets were in the last tick.
    pub(super) targets: StateCell<Vec<Vec3>>,
    /// Whether the last physics tick moved them, so that drawing has two places to go between.
    pub(super) is_moving: Cell<bool>,
    /// How many of the members' deaths have been told to their sources.
    pub(super) settled_deaths: Cell<usize>,
    clips: Cell<Clips>,
    drawing: StateCell<Option<Box<dyn CrowdDrawing>>>,
}

impl CrowdState {
    pub(super) fn setup(&self) -> Option<Setup> {
        if !self.is_present.get() {
            return None;
        }
        self.node.get()?.read(|node| node.setup())?
    }

    pub(super) fn look(&self) -> Option<CrowdLook> {
        self.node.get()?.read(|node| node.look())?
    }

    pub(super) fn has_work(&self) -> bool {
        !self.members.borrow().is_idle() || self.drawn.get() > 0 || !self.promotions.is_empty()
    }

    pub(super) fn emit(&self, signal: &StringName, arguments: &[Variant]) {
        if let Some(node) = self.node.get() {
            emit(node.id, signal, arguments);
        }
    }

    pub(super) fn draw_time(&self) -> DrawTime {
        let share =
            if self.is_moving.get() { Engine::singleton().get_physics_interpolation_fraction() as f32 } else { 1.0 };
        self.members.borrow().draw_time(self.clips.get(), share)
    }

    pub(super) fn draw(&self, spawner: &Spawner, setup: &Setup, threads: &Threads) {
        // Taken out, because `set_look` may run a script. A crowd that is hidden or has no look drops it.
        let drawing = self.drawing.take();
        self.drawn.set(0);
        let Some(look) = self.look() else { return };
        if !setup.node.is_shown() {
            return;
        }
        let mut drawing = drawing.unwrap_or_else(|| setup.node.dimension().crowds().new_drawing());
        let clips = drawing.set_look(setup.node, look);
        self.clips.set(clips);
        self.members.borrow_mut().rules.death_seconds = clips[Action::Death as usize].map_or(0.0, |clip| clip.seconds);
        let time = self.draw_time();
        let population = spawner.population.borrow();
        self.drawn.set(drawing.show(&self.members.borrow(), population.viewers.of(setup.world), &time, threads));
        drop(population);
        self.drawing.replace(self.is_present.get().then_some(drawing));
    }

    /// For a crowd that leaves the tree. Members that came from a source are removed, and their sources will replace
    /// them. The others are demoted, and stay for its return.
    pub(super) fn unload(&self, spawner: &Spawner) {
        self.drawing.take();
        self.drawn.set(0);
        self.settle_deaths(Some(spawner));
        let mut lives: Vec<_> = self.lives.borrow().values().copied().collect();
        lives.sort_unstable();
        spawner.lives.end_all(&lives, Reason::Unloaded);
        self.demote_all(spawner);
    }
}
