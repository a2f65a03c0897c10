//! One client's running state.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::CharacterBody3D;
use godot::prelude::*;
use spawn_budget_core::WorldId;
use spawn_budget_core::ticks::{Pace, Shift};

use super::glide::Glide;
use super::members::Members;
use super::profile::TickGroupProfile;
use super::ranking::Standing;
use super::sliding::Sliding;
use super::{Beat, Lane, Ticks};
use crate::engine::{NodeRef, lineage, world_of};
use crate::runtime::Runtime;

/// Nodes that are added under a throttled parent are found after this many calls.
const CALLS_PER_SEARCH: u32 = 32;

#[derive(Clone, Copy, Default)]
pub(super) struct Choices {
    pub enabled: bool,
    pub can_process: bool,
    /// By [`Lane`].
    pub lanes: [bool; 2],
    pub animation: bool,
    pub watches_all: bool,
    pub smooth_node: NodeRef<Node3D>,
}

#[derive(Default)]
struct LaneState {
    /// The pace that this lane's nodes are really at. It follows the client's in the lane's own pass.
    pace: Cell<Pace>,
    owed: Cell<f64>,
    calls: Cell<u32>,
    members: Members,
}

pub(super) struct Throttle {
    pub node: InstanceId,
    pub parent: Gd<Node>,
    /// The parent, if it is one.
    pub body: Option<Gd<CharacterBody3D>>,
    /// The nearest Node3D, whose place is the client's.
    pub anchor: Option<Gd<Node3D>>,
    pub world: WorldId,
    pub script: Option<InstanceId>,
    pub profile: RefCell<Option<Gd<TickGroupProfile>>>,
    pub standing: RefCell<Option<Standing>>,
    pub tier: Cell<usize>,
    pub pace: Cell<Pace>,
    pub awake_for: Cell<f64>,
    pub choices: Cell<Choices>,
    pub sliding: Sliding,
    shift: Cell<Option<Shift>>,
    has_departed: Cell<bool>,
    lanes: [LaneState; 2],
    glide: Glide,
}

/// The nearest Node3D at or above a client's parent.
pub(super) fn anchor_of(parent: &Gd<Node>) -> Option<Gd<Node3D>> {
    lineage(parent.clone()).find_map(|node| node.try_cast().ok())
}

impl Throttle {
    pub fn new(node: InstanceId, parent: Gd<Node>) -> Self {
        Self {
            node,
            body: parent.clone().try_cast().ok(),
            anchor: anchor_of(&parent),
            world: world_of(&parent),
            script: parent.get_script().map(|script| script.instance_id()),
            parent,
            profile: RefCell::default(),
            standing: RefCell::default(),
            tier: Cell::default(),
            pace: Cell::default(),
            awake_for: Cell::default(),
            choices: Cell::default(),
            sliding: Sliding::default(),
            shift: Cell::default(),
            has_departed: Cell::default(),
            lanes: Default::default(),
            glide: Glide::default(),
        }
    }

    pub fn is_present(&self) -> bool {
        !self.has_departed.get()
    }

    /// Hands the nodes back, to be taken again under the new choices. The time that they are owed is kept.
    pub fn choose(&self, choices: Choices) {
        self.choices.set(choices);
        self.glide.finish();
        for lane in &self.lanes {
            lane.members.hand_back();
            lane.pace.set(Pace::Full);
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
            let mut rota = ticks.rota.borrow_mut();
            self.shift.take().into_iter().for_each(|shift| rota.leave(shift));
            self.shift.set(if let Pace::Every(period) = pace { Some(rota.join(period)) } else { None });
        }
    }

    #[inline]
    pub fn run(self: &Rc<Self>, ticks: &Ticks, runtime: &Runtime, beat: Beat) {
        let lane = &self.lanes[beat.lane as usize];
        let (was, choices) = (lane.pace.get(), self.choices.get());
        let wanted = if choices.enabled && choices.can_process { self.pace.get() } else { Pace::Full };
        if was == Pace::Full && wanted == Pace::Full {
            return lane.owed.set(if choices.can_process { 0.0 } else { lane.owed.get() });
        }
        if matches!(was, Pace::Every(_)) {
            lane.owed.update(|owed| owed + beat.delta);
            let is_due = |shift: Shift| match beat.lane {
                Lane::Physics => shift.is_due_at(beat.to as u64),
                Lane::Process => shift.is_due_between(beat.from, beat.to),
            };
            // A change of pace settles what is owed, so no time is lost to it.
            if was != wanted || self.shift.get().is_some_and(is_due) {
                ticks.being_called.replace(Rc::downgrade(self));
                self.call(lane, beat);
            }
            if beat.lane == Lane::Physics {
                self.glide.advance();
            }
        }
        // The call may have removed the client, or changed its choices.
        if lane.pace.get() == was && self.is_present() {
            self.follow(wanted, lane, ticks, runtime, beat.lane);
        }
    }

    fn call(&self, lane: &LaneState, beat: Beat) {
        let owed = lane.owed.take();
        lane.calls.update(|calls| calls + 1);
        if lane.members.is_empty() {
            return;
        }
        let smooth_node = self.choices.get().smooth_node;
        let seen_at = self.glide.interrupt(smooth_node, &self.parent);
        lane.members.call(owed, beat, &self.sliding);
        if let (Some(seen_at), Some(shift)) = (seen_at, self.shift.get().filter(|_| lane.pace.get() != Pace::Full)) {
            self.glide.resume(smooth_node, seen_at, shift.period);
        }
    }

    fn follow(&self, wanted: Pace, lane: &LaneState, ticks: &Ticks, runtime: &Runtime, kind: Lane) {
        let was = lane.pace.replace(wanted);
        if wanted == Pace::Full {
            self.glide.finish();
            lane.members.hand_back();
        } else if was == Pace::Full || lane.calls.get() >= CALLS_PER_SEARCH {
            // Not all at once, though all may have arrived at once.
            lane.calls.set(if was == Pace::Full { self.node.to_i64() as u32 % CALLS_PER_SEARCH } else { 0 });
            lane.members.take_over(&self.parent, kind, self.choices.get(), ticks, runtime);
        }
    }
}
