//! Running one script's callback for a span of ticks, with the result that a call in each of them would give.
//!
//! After each call, the script is steady if that call changed nothing but its timers, its sums of `delta` and a
//! straight walk. Only then are ticks skipped, and only up to its horizon, such as the tick before a timer runs out.

use std::cell::Cell;
use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::scenes::TickPlan;
use spawn_budget_core::ticks::skipping::{Span, direction_of, may_have_restarted, seconds_before, seconds_for_a_step};

use super::client_state::ClientState;
use super::dimensions::{character_body, thinnest_collider};
use super::sliding::{Sliding, Walk};
use super::watching::{WatchedCountdown, WatchedPlace, fingerprint};
use crate::space::Spatial;

/// A [`TickPlan`], in the engine's types.
pub(super) struct Plan {
    watched: Vec<WatchedPlace>,
    countdowns: Vec<WatchedCountdown>,
    takes_long_delta: bool,
    reads_a_position: bool,
    pub slides: bool,
    pub sets_pose: bool,
}

impl Plan {
    pub fn new(plan: TickPlan) -> Self {
        let TickPlan { takes_long_delta, reads_a_position, slides, sets_pose, .. } = plan;
        // A long delta advances a timer by itself.
        let needed = plan.countdowns.iter().filter(|countdown| !takes_long_delta || !countdown.bounds.is_empty());
        let countdowns = needed.map(WatchedCountdown::new).collect();
        let watched = plan.watched.iter().map(WatchedPlace::new).collect();
        Self { watched, countdowns, takes_long_delta, reads_a_position, slides, sets_pose }
    }

    fn is_always_steady(&self) -> bool {
        self.watched.is_empty()
            && self.countdowns.is_empty()
            && !self.slides
            && !self.sets_pose
            && !self.reads_a_position
    }
}

pub(super) trait Callback {
    /// Runs user code.
    fn invoke(&self, delta: f64);
    /// Whether the engine would call it in another tick.
    fn goes_on(&self) -> bool;
}

/// A timer after the last call.
#[derive(Clone, Copy, Default)]
struct Reading {
    value: f64,
    /// See [`direction_of`].
    direction: f64,
}

pub(super) struct Stepper {
    node: Gd<Node>,
    plan: Rc<Plan>,
    /// For a script that slides its body.
    walk: Option<Walk>,
    /// For one that moves its node without physics.
    spatial: Option<Spatial>,
    /// For one that reads a position: the node that is the client's place, and where that was after the last call.
    anchor: Option<(Spatial, Cell<Option<Vec3>>)>,
    /// Of the client's thinnest collider, in metres.
    thickness: f32,
    readings: Vec<Cell<Reading>>,
    fingerprint: Cell<Option<u64>>,
    /// The most seconds that the next call may stand for.
    horizon: Cell<f64>,
    is_paused: Cell<bool>,
}

impl Stepper {
    pub fn new(node: &Gd<Node>, plan: Rc<Plan>, client: &ClientState, subtree: &[Gd<Node>]) -> Self {
        let anchor = if plan.reads_a_position { client.anchor } else { None };
        Self {
            node: node.clone(),
            walk: if plan.slides { character_body(node).map(Walk::new) } else { None },
            spatial: if plan.sets_pose && !plan.slides { client.dimension.spatial(node) } else { None },
            anchor: anchor.map(|(anchor, _)| (anchor, Cell::default())),
            thickness: if plan.slides || plan.sets_pose { thinnest_collider(subtree) } else { f32::INFINITY },
            readings: vec![Cell::default(); plan.countdowns.len()],
            fingerprint: Cell::default(),
            horizon: Cell::new(if plan.is_always_steady() { f64::INFINITY } else { 0.0 }),
            is_paused: Cell::default(),
            plan,
        }
    }

    pub fn has_the_plan_of(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.plan, &other.plan)
    }

    pub fn horizon(&self) -> f64 {
        if self.is_paused.get() { f64::INFINITY } else { self.horizon.get() }
    }

    /// For a turn in which the script is not to be called. What was known of it no longer holds.
    pub fn pause(&self) {
        self.is_paused.set(true);
        if !self.plan.is_always_steady() {
            self.horizon.set(0.0);
        }
    }

    /// Runs user code.
    pub fn run(&self, span: Span, sliding: &Sliding, callback: &impl Callback) {
        self.is_paused.set(false);
        let is_within_horizon = span.seconds <= self.horizon.get();
        if span.skipped() == 0.0 || (is_within_horizon && self.walk.as_ref().is_none_or(|it| it.make_up(span, sliding)))
        {
            self.step(span, sliding, callback);
            return;
        }
        let (count, delta) = span.steps_in(span.seconds);
        for index in 0..count {
            if index > 0 && !callback.goes_on() {
                return;
            }
            self.step(Span { seconds: delta, delta }, sliding, callback);
        }
    }

    /// One call, which stands for the whole span.
    fn step(&self, span: Span, sliding: &Sliding, callback: &impl Callback) {
        let delta = if self.plan.takes_long_delta { span.seconds } else { span.delta };
        self.read_countdowns(span);
        let start = self.spatial.and_then(|spatial| spatial.position());
        let mut horizon = f64::INFINITY;
        match &self.walk {
            Some(walk) => horizon = walk.follow(span.delta, self.thickness, sliding, || callback.invoke(delta)),
            None => callback.invoke(delta),
        }
        if let Some(start) = start
            && let Some(end) = self.spatial.and_then(|spatial| spatial.position())
        {
            horizon = seconds_for_a_step(start.distance(end), span.seconds, self.thickness);
        }
        if let Some((anchor, last)) = &self.anchor {
            let now = anchor.position();
            if last.replace(now) != now {
                horizon = 0.0;
            }
        }
        if !self.plan.watched.is_empty() {
            let now = fingerprint(&self.plan.watched, &self.node);
            if self.fingerprint.replace(now) != now || now.is_none() {
                horizon = 0.0;
            }
        }
        self.horizon.set(horizon.min(self.follow_countdowns(span, delta)));
    }

    /// Before a call that gets only one tick's delta, it counts the skipped ticks for the script.
    fn read_countdowns(&self, span: Span) {
        for (countdown, reading) in self.plan.countdowns.iter().zip(&self.readings) {
            let last = reading.get();
            let mut value = countdown.value(&self.node);
            if !self.plan.takes_long_delta && span.skipped() > 0.0 && last.direction != 0.0 {
                value = span.counted(value, last.direction, span.skipped());
                countdown.set_value(&self.node, value);
            }
            reading.set(Reading { value, ..last });
        }
    }

    /// After a call that got `delta`. Returns the horizon that the timers allow.
    fn follow_countdowns(&self, span: Span, delta: f64) -> f64 {
        let mut horizon = f64::INFINITY;
        for (countdown, reading) in self.plan.countdowns.iter().zip(&self.readings) {
            let before = reading.get().value;
            let mut value = countdown.value(&self.node);
            let Some(direction) = direction_of(before, value, delta) else {
                reading.set(Reading { value, direction: 0.0 });
                horizon = 0.0;
                continue;
            };
            if self.plan.takes_long_delta && span.skipped() > 0.0 && direction != 0.0 {
                value = span.counted(before, direction, delta);
                countdown.set_value(&self.node, value);
            }
            reading.set(Reading { value, direction });
            for bound in countdown.bounds(&self.node) {
                horizon = horizon.min(seconds_before(value, direction, bound, span.delta));
                if countdown.restarts && may_have_restarted(value, direction, bound, span.delta) {
                    horizon = 0.0;
                }
            }
        }
        horizon
    }
}
