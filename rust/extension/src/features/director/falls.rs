//! An instance that has fallen out of the world is replaced, or its fight could never end.

use rustc_hash::FxHashMap;
use spawn_budget_core::Place;
use spawn_budget_core::director::Fall;
use spawn_budget_core::lives::{LifeId, Reason};

use super::state::{DirectorState, Setup};
use crate::spawner::Spawner;

#[derive(Default)]
pub(super) struct Falls {
    next_look: f64,
    deep_ones: FxHashMap<LifeId, Fall>,
}

impl DirectorState {
    pub(super) fn replace_the_fallen(&self, spawner: &Spawner, setup: &Setup) {
        let (mut population, mut falls) = (spawner.population.borrow_mut(), self.falls.borrow_mut());
        if population.now() < falls.next_look || !self.encounter.borrow().is_running() {
            return;
        }
        falls.next_look = population.now() + Fall::SECONDS_PER_LOOK;
        let up = setup.dimension.up();
        let heights =
            setup.sources.iter().filter_map(|source| Some(population.source_place(*source)?.position.dot(up)));
        let Some(lowest) = heights.reduce(f32::min) else { return };
        let look_at = |id: &LifeId| {
            let life = population.get_life(*id).filter(|life| !life.is_member)?;
            let position = life.data.position().filter(|position| position.dot(up) < lowest - Fall::DEPTH)?;
            let is_alone =
                population.viewers.distance(Place { position, ..life.place }).is_none_or(|it| it > Fall::DEPTH);
            is_alone.then(|| (*id, Fall::seen(falls.deep_ones.get(id).copied(), position.dot(up))))
        };
        let deep_ones: Vec<_> = self.lives().iter().filter_map(look_at).collect();
        deep_ones
            .iter()
            .filter(|(_, fall)| fall.is_endless())
            .for_each(|(id, _)| population.queue_despawn(*id, Reason::Recycled));
        falls.deep_ones = deep_ones.into_iter().collect();
    }
}
