//! An instance that has fallen out of the world is replaced, or its encounter could never be cleared.

use rustc_hash::FxHashMap;
use spawn_budget_core::Place;
use spawn_budget_core::director::Fall;
use spawn_budget_core::lives::{LifeId, Reason};

use super::state::{DirectorState, Setup};
use crate::spawner::Spawner;

#[derive(Default)]
pub(super) struct Falls {
    /// In game time.
    next_check: f64,
    /// Those that were far below at the last check.
    far_below: FxHashMap<LifeId, Fall>,
}

impl DirectorState {
    pub(super) fn replace_the_fallen(&self, spawner: &Spawner, setup: &Setup) {
        let mut population = spawner.population.borrow_mut();
        let mut falls = self.falls.borrow_mut();
        if population.now() < falls.next_check || !self.encounter.borrow().is_running() {
            return;
        }
        falls.next_check = population.now() + Fall::SECONDS_PER_CHECK;
        let up = setup.dimension.up();
        let places = setup.sources.iter().filter_map(|source| population.source_place(*source));
        let Some(lowest_source) = places.map(|place| place.position.dot(up)).reduce(f32::min) else { return };
        let mut far_below = FxHashMap::default();
        for id in self.lives() {
            let Some(life) = population.get_life(id).filter(|life| !life.is_member) else { continue };
            let Some(position) = life.data.position() else { continue };
            let height = position.dot(up);
            let is_far_below = height < lowest_source - Fall::DEPTH
                && population.viewers.distance(Place { position, ..life.place }).is_none_or(|it| it > Fall::DEPTH);
            if !is_far_below {
                continue;
            }
            let fall = Fall::checked(falls.far_below.get(&id).copied(), height);
            if fall.is_endless() {
                population.queue_despawn(id, Reason::Recycled);
            }
            far_below.insert(id, fall);
        }
        falls.far_below = far_below;
    }
}
