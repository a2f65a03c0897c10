//! A streamer with nothing near sleeps, and is not ticked, until it is edited or moved, or the viewers have come far
//! enough that something might be near.

use std::rc::Rc;

use glam::Vec3;
use spawn_budget_core::Odometer;

use super::Streamers;
use super::state::StreamerState;
use crate::spawner::Spawner;

impl Streamers {
    pub(super) fn find_awake(&self, spawner: &Spawner) -> Vec<Rc<StreamerState>> {
        let all = self.all.borrow();
        let population = spawner.population.borrow();
        let mut odometer = self.odometer.borrow_mut();
        let has_restarted = !odometer.follow(&population.viewers);
        let has_another_scale = self.ring_scale.replace(population.limits.ring_scale) != population.limits.ring_scale;
        // One is woken in each frame anyway, because nothing tells when one of its groups is moved.
        self.ticks.update(|ticks| ticks.wrapping_add(1));
        if !all.is_empty() {
            all[self.ticks.get() % all.len()].wake();
        }
        if has_restarted || has_another_scale {
            for state in all.iter() {
                state.search_again();
            }
        }
        all.iter().filter(|state| state.alarm.0.get() < odometer.metres).cloned().collect()
    }
}

impl StreamerState {
    pub(super) fn wake(&self) {
        self.alarm.ring();
    }

    /// Call it after a tick in which it has searched as far as the odometer reads. `ring` is its widest.
    pub(super) fn try_to_sleep(&self, odometer: &Odometer, viewers: &[Vec3], ring: f32) {
        let has_work = !self.active.borrow().is_empty()
            || !self.to_request.borrow().is_empty()
            || !self.missing_floors.borrow().is_empty()
            || self.records.has_some_taken_away()
            || self.files.has_one_to_measure();
        if has_work || self.last_search.get().is_none_or(|search| search.odometer_reading != odometer.metres) {
            return;
        }
        let extent = self.records.filing().extent.map(|extent| extent.transformed(self.location.get().frame));
        let distances = extent.iter().flat_map(|extent| viewers.iter().map(|viewer| extent.distance_to(*viewer)));
        let nearest = distances.fold(f32::INFINITY, f32::min);
        // Among its records, any move wakes it.
        self.alarm.0.set(if nearest > ring { odometer.reading_at(nearest, ring) } else { odometer.metres });
    }
}
