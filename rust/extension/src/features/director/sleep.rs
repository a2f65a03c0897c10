//! Dormancy, and sleep.
//!
//! A director is dormant while no viewer is within its `dormant_distance`. One that is dormant or not running sleeps,
//! and is not ticked, until it is edited or directed, a source of its moves or goes, or the viewers have come far
//! enough that they might start it.

use std::rc::Rc;

use spawn_budget_core::Odometer;

use super::Directors;
use super::state::{DirectorState, Setup, is_viewer_within, viewer_distance};
use crate::spawner::Spawner;

/// An encounter that is under way goes dormant only at this many times its distance, so that a viewer on the edge does
/// not empty and fill it by turns.
const DORMANCY_LEEWAY: f32 = 1.05;

impl Directors {
    pub(super) fn find_awake(&self, spawner: &Spawner) -> Vec<Rc<DirectorState>> {
        let all = self.all.borrow();
        let mut odometer = self.odometer.borrow_mut();
        let has_restarted = !odometer.follow(&spawner.population.borrow().viewers);
        // One is woken in each frame anyway, because nothing tells when a script changes an array that it kept.
        self.ticks.update(|ticks| ticks.wrapping_add(1));
        if !all.is_empty() {
            all[self.ticks.get() % all.len()].alarm.ring();
        }
        let mut awake = Vec::new();
        for state in all.iter() {
            let reading = state.alarm.0.get();
            if reading != Odometer::AT_ONCE && (reading <= odometer.metres || has_restarted) {
                state.set_alarm(spawner, &odometer);
            }
            if state.alarm.0.get() == Odometer::AT_ONCE {
                awake.push(state.clone());
            }
        }
        awake
    }
}

impl DirectorState {
    pub(super) fn try_to_sleep(&self, spawner: &Spawner, setup: &Setup, odometer: &Odometer) {
        let is_active = self.encounter.borrow().is_active();
        self.wakes_within.set(self.auto_starts_within(setup).or(is_active.then_some(setup.dormant_distance)));
        let may_have_to_despawn = !self.roles.borrow().is_empty() && setup.dormant_distance > 0.0;
        let has_work = (is_active && !self.is_dormant()) || may_have_to_despawn;
        if !has_work && !setup.has_absent_sources {
            self.set_alarm(spawner, odometer);
        }
    }

    /// For when a viewer could first be within `wakes_within`, which is at once if one is.
    fn set_alarm(&self, spawner: &Spawner, odometer: &Odometer) {
        let Some(metres) = self.wakes_within.get() else {
            self.alarm.0.set(f64::INFINITY);
            return;
        };
        let driven = self.driven.borrow();
        let nearest =
            driven.iter().filter_map(|source| viewer_distance(spawner, *source)).fold(f32::INFINITY, f32::min);
        let is_far = metres > 0.0 && nearest > metres;
        self.alarm.0.set(if is_far { odometer.reading_at(nearest, metres) } else { Odometer::AT_ONCE });
    }

    /// Returns whether it is dormant.
    pub(super) fn update_dormancy(&self, spawner: &Spawner, setup: &Setup) -> bool {
        let has_begun = self.encounter.borrow().elapsed() > 0.0 || !self.roles.borrow().is_empty();
        let leeway = if has_begun && !self.is_dormant() { DORMANCY_LEEWAY } else { 1.0 };
        let is_dormant = !is_viewer_within(spawner, setup, setup.dormant_distance * leeway);
        self.is_dormant.set(is_dormant);
        is_dormant
    }

    /// What waits is cancelled and the living are despawned under the budget. All of them are owed.
    pub(super) fn lie_dormant(&self, spawner: &Spawner) {
        self.cancel_requests(spawner);
        for (life, role) in self.roles.borrow().iter() {
            // Any other stays, because it would not come back as it was.
            if self.has_an_entry_for(*role) {
                spawner.population.borrow_mut().banish(*life);
            }
        }
    }
}
