//! One client's running state.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::WorldId;
use spawn_budget_core::ticks::{Pace, StaggerSlot};

use super::dimensions::{CharacterBody, character_body};
use super::glide::Glide;
use super::hazards::Hazards;
use super::members::Members;
use super::profile::Profile;
use super::ranking::Ranking;
use super::sliding::Sliding;
use super::{Pass, PassTime, Surroundings, Ticks};
use crate::engine::{StateCell, lineage};
use crate::space::{Dimension, Spatial};

/// Nodes that are added under a throttled parent are found after this many calls.
const CALLS_PER_SEARCH: u32 = 32;

#[derive(Clone, Copy, Default)]
pub struct Choices {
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
    /// The pace that this pass's nodes are really at. It follows the client's in the pass's own pass.
    pace: Cell<Pace>,
    owed: Cell<f64>,
    calls: Cell<u32>,
    members: Members,
}

pub struct ClientState {
    pub node: InstanceId,
    pub parent: Gd<Node>,
    pub dimension: &'static dyn Dimension,
    /// The parent, if it is one.
    pub body: Option<Rc<dyn CharacterBody>>,
    /// The nearest node with a place, which is the client's, and its world.
    pub anchor: Option<(Spatial, WorldId)>,
    pub script: Option<InstanceId>,
    pub profile: StateCell<Option<Profile>>,
    pub(super) ranking: StateCell<Option<Ranking>>,
    /// Found when it is first to be throttled.
    pub(super) hazards: StateCell<Option<Hazards>>,
    pub(super) held_by: Cell<Option<&'static str>>,
    pub tier: Cell<usize>,
    pub pace: Cell<Pace>,
    pub awake_for: Cell<f64>,
    pub choices: Cell<Choices>,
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
            body: dimension.spatial(&parent).and_then(|_| character_body(&parent)),
            anchor: anchor_of(dimension, &parent).map(|anchor| (anchor, anchor.dimension().world_of(&parent))),
            script: parent.get_script().map(|script| script.instance_id()),
            parent,
            profile: StateCell::default(),
            ranking: StateCell::default(),
            hazards: StateCell::default(),
            held_by: Cell::default(),
            tier: Cell::default(),
            pace: Cell::default(),
            awake_for: Cell::default(),
            choices: Cell::default(),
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

    /// Hands the nodes back, to be taken again under the new choices. The time that they are owed is kept.
    pub fn choose(&self, choices: Choices) {
        self.choices.set(choices);
        self.hazards.take();
        self.glide.finish();
        for pass in &self.passes {
            pass.members.hand_back();
            pass.pace.set(Pace::Full);
        }
    }

    pub fn depart(&self, ticks: &Ticks) {
        self.choose(Choices::default());
        self.set_pace(ticks, Pace::Full);
        self.has_departed.set(true);
        ticks.has_departures.set(true);
    }

    pub fn set_pace(&self, ticks: &Ticks, pace: Pace) {
        if self.pace.replace(pace) != pace {
            let mut stagger = ticks.stagger.borrow_mut();
            self.slot.take().into_iter().for_each(|slot| stagger.leave(slot));
            self.slot.set(if let Pace::Every(period) = pace { Some(stagger.join(period)) } else { None });
        }
    }

    #[inline]
    pub(super) fn run(self: &Rc<Self>, ticks: &Ticks, around: Surroundings, time: PassTime) {
        let pass = &self.passes[time.pass as usize];
        let (was, choices) = (pass.pace.get(), self.choices.get());
        let wanted = if choices.enabled && choices.can_process { self.pace.get() } else { Pace::Full };
        if was == Pace::Full && wanted == Pace::Full {
            return pass.owed.set(if choices.can_process { 0.0 } else { pass.owed.get() });
        }
        if matches!(was, Pace::Every(_)) {
            pass.owed.update(|owed| owed + time.delta);
            let is_due = |slot: StaggerSlot| match time.pass {
                Pass::Physics => slot.is_due_at(time.to as u64),
                Pass::Process => slot.is_due_between(time.from, time.to),
            };
            // A change of pace settles what is owed, so no time is lost to it.
            // While time stands still a slide goes nowhere, so what is owed waits.
            if was != wanted || (time.delta > 0.0 && self.slot.get().is_some_and(is_due)) {
                ticks.being_called.replace(Rc::downgrade(self));
                self.call(pass, time);
            }
            if time.pass == Pass::Physics {
                self.glide.advance();
            }
        }
        // The call may have removed the client, or changed its choices.
        if pass.pace.get() == was && self.is_present() {
            self.follow(wanted, pass, ticks, around, time.pass);
        }
    }

    fn call(&self, pass: &PassState, time: PassTime) {
        let owed = pass.owed.take();
        pass.calls.update(|calls| calls + 1);
        if pass.members.is_empty() {
            return;
        }
        let seen =
            self.choices.get().smooth_node.and_then(|node| Some((node, self.glide.interrupt(node, &self.parent)?)));
        pass.members.call(owed, time, &self.sliding);
        if let (Some((smooth_node, seen_at)), Some(slot)) =
            (seen, self.slot.get().filter(|_| pass.pace.get() != Pace::Full))
        {
            self.glide.resume(smooth_node, seen_at, slot.period);
        }
    }

    fn follow(&self, wanted: Pace, pass: &PassState, ticks: &Ticks, around: Surroundings, kind: Pass) {
        let was = pass.pace.replace(wanted);
        if wanted == Pace::Full {
            self.glide.finish();
            pass.members.hand_back();
        } else if was == Pace::Full || pass.calls.get() >= CALLS_PER_SEARCH {
            // Not all at once, though all may have arrived at once.
            pass.calls.set(if was == Pace::Full { self.node.to_i64() as u32 % CALLS_PER_SEARCH } else { 0 });
            pass.members.take_over(&self.parent, kind, self.choices.get(), ticks, around);
        }
    }
}
