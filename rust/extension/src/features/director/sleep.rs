//! A director that is dormant or not running sleeps until it is edited or directed, a source of its moves or goes, or the viewers
//! have come far enough that they might start it.

use std::rc::Rc;

use spawn_budget_core::Odometer;
use spawn_budget_core::director::Role;

use super::Directors;
use super::state::{DirectorState, Setup, is_viewer_within};
use crate::spawner::Spawner;

impl Directors {
    pub(super) fn find_awake(&self, spawner: &Spawner) -> Vec<Rc<DirectorState>> {
        let (all, mut odometer) = (self.all.borrow(), self.odometer.borrow_mut());
        let are_readings_void = !odometer.follow(&spawner.population.borrow().viewers);
        // One a frame looks anyway, because nothing tells when a script changes an array that it kept.
        self.ticks.update(|ticks| ticks.wrapping_add(1));
        all.get(self.ticks.get() % all.len().max(1)).inspect(|state| state.alarm.ring());
        let is_awake = |state: &&Rc<DirectorState>| match state.alarm.0.get() {
            Odometer::AT_ONCE => true,
            reading if reading <= odometer.metres || are_readings_void => !state.sleep_if_far(spawner, &odometer),
            _ => false,
        };
        all.iter().filter(is_awake).cloned().collect()
    }
}

impl DirectorState {
    pub(super) fn try_to_sleep(&self, spawner: &Spawner, setup: &Setup, odometer: &Odometer) {
        let starts_within = setup.starts_within.filter(|_| !self.has_been_directed.get());
        let (is_active, is_empty) = (self.encounter.borrow().is_active(), self.lives.borrow().is_empty());
        self.wakes_within.set(starts_within.or(is_active.then_some(setup.dormant_distance)));
        let has_work = (is_active && !self.is_dormant.get()) || (!is_empty && setup.dormant_distance > 0.0);
        if !has_work && !setup.has_absent_sources {
            self.sleep_if_far(spawner, odometer);
        }
    }

    pub(super) fn is_dormant_now(&self, spawner: &Spawner, setup: &Setup) -> bool {
        /// So that a viewer on the edge does not empty and fill the fight by turns.
        const LEEWAY: f32 = 1.05;
        let has_begun = self.encounter.borrow().elapsed() > 0.0 || !self.lives.borrow().is_empty();
        let metres = setup.dormant_distance * if has_begun && !self.is_dormant.get() { LEEWAY } else { 1.0 };
        self.is_dormant.set(!is_viewer_within(spawner, setup, metres));
        self.is_dormant.get()
    }

    /// What waits is cancelled and the living are despawned under the budget. All of them are owed.
    pub(super) fn lie_dormant(&self, spawner: &Spawner) {
        self.cancel_requests(spawner);
        // What cannot be brought back stays, or walking away would win the fight.
        let lives = self.lives.borrow();
        lives
            .iter()
            .filter(|(_, role)| **role != Role::Guest(None))
            .for_each(|(life, _)| spawner.population.borrow_mut().banish(*life));
    }

    fn sleep_if_far(&self, spawner: &Spawner, odometer: &Odometer) -> bool {
        let population = spawner.population.borrow();
        let distance = |source: &_| population.viewers.distance(population.source_place(*source)?);
        let nearest = || self.driven.borrow().iter().filter_map(distance).fold(f32::INFINITY, f32::min);
        let reading = match self.wakes_within.get().map(|metres| (metres, nearest())) {
            None => f64::INFINITY,
            Some((metres, nearest)) if metres > 0.0 && nearest > metres => odometer.reading_at(nearest, metres),
            Some(_) => Odometer::AT_ONCE,
        };
        self.alarm.0.set(reading);
        reading != Odometer::AT_ONCE
    }
}
