//! Finding the bounds of a streamer's scenes, a step at a time under the budget.

use std::rc::Rc;

use godot::classes::ResourceLoader;
use godot::prelude::*;
use spawn_budget_core::Offer;

use super::Streamers;
use super::files::SceneFile;
use super::records::distance_from;
use super::state::StreamerState;
use crate::scenes::{Measures, Measuring, Pool, misfit};
use crate::scheduler::{Payer, Worker};
use crate::space::Dimension;
use crate::spawner::Spawner;

const MILLISECONDS_PER_STEP: f64 = 0.1;

struct MeasuringWorker<'a> {
    streamers: &'a Streamers,
    spawner: &'a Spawner,
}

impl Worker for MeasuringWorker<'_> {
    fn offer(&self) -> Option<Offer> {
        let has_work = self.streamers.awake.borrow().iter().any(|state| state.files.has_one_to_measure());
        has_work.then(|| Offer::costing(MILLISECONDS_PER_STEP))
    }

    fn work(&self) -> Payer {
        let state = self.streamers.awake.borrow().iter().find(|state| state.files.has_one_to_measure()).cloned();
        if let Some(state) = state {
            state.measure_a_step(self.spawner);
        }
        Payer::default()
    }
}

impl Streamers {
    pub fn measuring_worker<'a>(&'a self, spawner: &'a Spawner) -> impl Worker {
        MeasuringWorker { streamers: self, spawner }
    }
}

impl StreamerState {
    /// Queues the scene for the worker if it has no measures.
    pub(super) fn measure_if_needed(&self, spawner: &Spawner, file: &Rc<SceneFile>, scene: &Gd<PackedScene>) {
        let is_queued = || self.files.to_measure.borrow().iter().any(|(other, _)| Rc::ptr_eq(other, file));
        if file.measures.get().is_none() && !is_queued() {
            if let Some(node) = self.spatial() {
                file.distance.set(distance_of(scene, node.dimension()));
            }
            let measuring = Measuring::of(&spawner.pool.scene(scene));
            self.files.to_measure.borrow_mut().insert(0, (file.clone(), measuring));
        }
    }

    fn measure_a_step(&self, spawner: &Spawner) {
        let Some((file, mut measuring)) = self.files.to_measure.borrow_mut().pop() else { return };
        let Some(dimension) = self.setup().map(|setup| setup.node.dimension()) else { return };
        let Some(measures) = measuring.step(&spawner.pool, dimension) else {
            self.files.to_measure.borrow_mut().push((file, measuring));
            return;
        };
        file.measures.get_or_init(|| measures);
        self.records.refile_where(|record| Rc::ptr_eq(&record.file, &file));
        self.search_again();
    }
}

/// Loads a scene and takes every step, whatever the budget. It comes with its `stream_distance`.
pub(super) fn measure_at_once(
    pool: &Pool,
    path: &GString,
    dimension: &dyn Dimension,
) -> Option<(Measures, Option<f32>)> {
    if !ResourceLoader::singleton().exists(path) {
        return None;
    }
    let scene = try_load::<PackedScene>(path).ok().filter(|scene| misfit(scene, dimension.kind(), None).is_none())?;
    let mut measuring = Measuring::of(&pool.scene(&scene));
    loop {
        if let Some(measures) = measuring.step(pool, dimension) {
            return Some((measures, distance_of(&scene, dimension)));
        }
    }
}

/// The metadata `stream_distance` of the scene's root, in metres.
pub(super) fn distance_of(scene: &Gd<PackedScene>, dimension: &dyn Dimension) -> Option<f32> {
    let state = scene.get_state().filter(|state| state.get_node_count() > 0)?;
    let is_the_one = |index: &i32| state.get_node_property_name(0, *index) == "metadata/stream_distance";
    match (0..state.get_node_property_count(0)).find(is_the_one) {
        Some(index) => distance_from(&state.get_node_property_value(0, index), dimension),
        None => distance_of(&state.get_node_instance(0)?, dimension),
    }
}
