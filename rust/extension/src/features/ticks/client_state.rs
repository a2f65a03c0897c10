//! One client's running state.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::WorldId;
use spawn_budget_core::ticks::skipping::Span;
use spawn_budget_core::ticks::{Pace, StaggerSlot};

use super::Ticks;
use super::dimensions::{CharacterBody, character_body};
use super::glide::Glide;
use super::hazards::Hazards;
use super::pass::{Pass, PassTime};
use super::profile::Profile;
use super::ranking::Ranking;
use super::sliding::Sliding;
use super::throttled::Tasks;
use crate::engine::{StateCell, lineage};
use crate::space::{Dimension, Spatial};
use crate::spawner::Spawner;

/// Nodes that are added under a throttled parent are found after this many calls.
const CALLS_PER_SEARCH: u32 = 32;

/// The client's properties, copied out so that it is not bound while user code runs.
#[derive(Clone, Copy, Default)]
pub struct ClientSettings {
    pub enabled: bool,
    pub can_process: bool,
    /// By [`Pass`].
    pub passes: [bool; 2],
    pub animation: bool,
    pub sprites: bool,
    pub watches_all: bool,
    pub smooth_node: Option<Spatial>,
}

#[derive(Default)]
struct PassState {
    /// The pace that this pass's nodes are really at. It takes on the client's at the end of this pass.
    pace: Cell<Pace>,
    /// The game time since their last call.
    owed: Cell<f64>,
    /// The most of that which one call may stand for.
    horizon: Cell<f64>,
    /// Counts up to `CALLS_PER_SEARCH`.
    calls: Cell<u32>,
    tasks: Tasks,
}

pub struct ClientState {
    pub node: InstanceId,
    pub parent: Gd<Node>,
    pub dimension: &'static dyn Dimension,
    /// The parent, if it is a CharacterBody.
    pub body: Option<Rc<dyn CharacterBody>>,
    /// The node whose position counts as the client's, and its world. See [`anchor_of`].
    pub anchor: Option<(Spatial, WorldId)>,
    /// The parent's.
    pub script: Option<InstanceId>,
    pub profile: StateCell<Option<Profile>>,
    pub(super) ranking: StateCell<Option<Ranking>>,
    /// Found when it is first to be throttled.
    pub(super) hazards: StateCell<Option<Hazards>>,
    /// It runs at full rate though its tier is slower.
    pub(super) is_held: Cell<bool>,
    /// Why it is held, or else why its scripts are.
    pub(super) cause: StateCell<Option<Rc<str>>>,
    pub tier: Cell<usize>,
    pub pace: Cell<Pace>,
    /// The seconds that are left of `wake`.
    pub awake_for: Cell<f64>,
    pub settings: Cell<ClientSettings>,
    pub sliding: Sliding,
    slot: Cell<Option<StaggerSlot>>,
    has_departed: Cell<bool>,
    passes: [PassState; 2],
    pub(super) glide: Glide,
}

/// The nearest node with a place at or above a client's parent.
pub fn anchor_of(dimension: &dyn Dimension, parent: &Gd<Node>) -> Option<Spatial> {
    lineage(parent.clone()).find_map(|node| dimension.spatial(&node))
}

impl ClientState {
    pub fn new(node: InstanceId, parent: Gd<Node>, dimension: &'static dyn Dimension) -> Self {
        Self {
            node,
            dimension,
            body: if dimension.spatial(&parent).is_some() { character_body(&parent) } else { None },
            anchor: anchor_of(dimension, &parent).map(|anchor| (anchor, anchor.dimension().world_of(&parent))),
            script: parent.get_script().map(|script| script.instance_id()),
            parent,
            profile: StateCell::default(),
            ranking: StateCell::default(),
            hazards: StateCell::default(),
            is_held: Cell::default(),
            cause: StateCell::default(),
            tier: Cell::default(),
            pace: Cell::default(),
            awake_for: Cell::default(),
            settings: Cell::default(),
            sliding: Sliding::default(),
            slot: Cell::default(),
            has_departed: Cell::default(),
            passes: Default::default(),
            glide: Glide::default(),
        }
    }

    pub fn is_present(&self) -> bool {
        !self.has_departed.get()
    }

    pub(super) fn why_at_full_rate(&self) -> Option<Rc<str>> {
        self.cause.borrow().clone()
    }

    /// Hands the nodes back, to be taken again under the new settings. The time that they are owed is kept.
    pub fn apply_settings(&self, settings: ClientSettings) {
        self.settings.set(settings);
        self.hazards.take();
        self.glide.finish();
        for pass in &self.passes {
            pass.tasks.hand_back();
            pass.pace.set(Pace::Full);
        }
    }

    pub fn depart(&self, ticks: &Ticks) {
        self.apply_settings(ClientSettings::default());
        self.set_pace(ticks, Pace::Full);
        self.has_departed.set(true);
        ticks.has_departures.set(true);
    }

    pub fn set_pace(&self, ticks: &Ticks, pace: Pace) {
        if self.pace.replace(pace) != pace {
            let mut stagger = ticks.stagger.borrow_mut();
            if let Some(slot) = self.slot.take() {
                stagger.leave(slot);
            }
            self.slot.set(if let Pace::Every(period) = pace { Some(stagger.join(period)) } else { None });
        }
    }

    #[inline]
    pub(super) fn run(self: &Rc<Self>, ticks: &Ticks, spawner: &Spawner, time: PassTime) {
        let pass = &self.passes[time.pass as usize];
        let was = pass.pace.get();
        let settings = self.settings.get();
        let wanted = if settings.enabled && settings.can_process { self.pace.get() } else { Pace::Full };
        if was == Pace::Full && wanted == Pace::Full {
            if settings.can_process {
                pass.owed.set(0.0);
            }
            return;
        }
        if matches!(was, Pace::Every(_)) {
            pass.owed.update(|owed| owed + time.delta);
            let is_due = |slot: StaggerSlot| match time.pass {
                Pass::Physics => slot.is_due_at(time.to as u64),
                Pass::Process => slot.is_due_between(time.from, time.to),
            };
            // A change of pace makes the call at once, so no owed time is lost to it. With a delta of 0 the call waits,
            // because `move_and_slide()` would go nowhere.
            let is_its_turn = time.delta > 0.0 && self.slot.get().is_some_and(is_due);
            let cannot_wait = time.delta > 0.0 && pass.owed.get() + time.delta > pass.horizon.get();
            if was != wanted || is_its_turn || cannot_wait {
                pass.calls.update(|calls| calls + u32::from(is_its_turn));
                ticks.being_called.replace(Rc::downgrade(self));
                self.call(pass, time);
            }
            if time.pass == Pass::Physics {
                self.glide.advance();
            }
        }
        // The call may have removed the client, or changed its settings.
        if pass.pace.get() == was && self.is_present() {
            self.apply_pace(wanted, time.pass, ticks, spawner);
        }
    }

    fn call(&self, pass: &PassState, time: PassTime) {
        let owed = pass.owed.take();
        if pass.tasks.is_empty() {
            return;
        }
        let smooth_node = self.settings.get().smooth_node;
        let seen_at = smooth_node.and_then(|node| self.glide.interrupt(node, &self.parent));
        pass.tasks.call(Span { seconds: owed, delta: time.delta }, &self.sliding);
        pass.horizon.set(pass.tasks.horizon());
        if let Some(node) = smooth_node
            && let Some(seen_at) = seen_at
            && let Some(slot) = self.slot.get()
            && pass.pace.get() != Pace::Full
        {
            let ticks_to_horizon = (pass.horizon.get() / time.delta) as u32;
            self.glide.resume(node, seen_at, ticks_to_horizon.min(slot.period).max(1));
        }
    }

    /// Hands the pass's nodes back to the engine, or takes them from it.
    fn apply_pace(&self, wanted: Pace, pass: Pass, ticks: &Ticks, spawner: &Spawner) {
        let state = &self.passes[pass as usize];
        let was = state.pace.replace(wanted);
        if wanted == Pace::Full {
            self.glide.finish();
            state.tasks.hand_back();
        } else if was == Pace::Full || state.calls.get() >= CALLS_PER_SEARCH {
            // Each starts at a count of its own, so that clients that were slowed together do not search together.
            state.calls.set(if was == Pace::Full { self.node.to_i64() as u32 % CALLS_PER_SEARCH } else { 0 });
            state.tasks.take_over(self, pass, ticks);
            state.horizon.set(state.tasks.horizon());
            ticks.gate.build_if_needed(spawner.lives.server);
        }
    }
}
