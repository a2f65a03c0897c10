//! Requests whose scene is built over several frames. They count as waiting until it is whole.

use spawn_budget_core::Offer;
use spawn_budget_core::requests::{Refusal, RequestId};

use super::Spawning;
use super::spawn::Spawn;
use crate::engine::{Stopwatch, messages};
use crate::lives::{Admission, RequestData};
use crate::scenes::{Stage, StagedBuild};
use crate::scheduler::{Payer, Worker};

pub(super) struct Arrival {
    request: RequestId,
    build: StagedBuild,
}

struct ArrivalBuilder<'a> {
    spawning: &'a Spawning,
    is_paused: bool,
}

impl Worker for ArrivalBuilder<'_> {
    fn offer(&self) -> Option<Offer> {
        if self.is_paused || !self.spawning.lives.is_enabled.get() {
            return None;
        }
        let arrivals = self.spawning.arrivals.borrow();
        let arrival = arrivals.front()?;
        let population = self.spawning.population.borrow();
        let Some(request) = population.get_request(arrival.request) else { return Some(Offer::costing(0.0)) };
        let meter = arrival.build.meter_of_next_step(&request.data.scene);
        Some(population.limits.spawns.offer(meter.predict()))
    }

    fn work(&self) -> Payer {
        let spawning = self.spawning;
        let Some(mut arrival) = spawning.arrivals.borrow_mut().pop_front() else { return Payer::default() };
        let request = arrival.request;
        let payer = spawning.requests.take_turn(request);
        // Other work of this frame may have cancelled it, which `build_a_step` reports.
        if arrival.build.is_ready() && spawning.population.borrow().get_request(request).is_some() {
            spawning.arrivals.borrow_mut().push_front(arrival);
            spawning.spawn_waiting(request);
            return payer;
        }
        match spawning.build_a_step(&mut arrival) {
            Stage::GoesOn | Stage::Ready => spawning.arrivals.borrow_mut().push_front(arrival),
            Stage::Unfit(_) => {
                arrival.build.abandon(&spawning.pool);
                spawning.spawn_waiting(request);
            }
            Stage::Lost => {
                arrival.build.abandon(&spawning.pool);
                spawning.requests.cancel(request);
            }
        }
        payer
    }
}

impl Spawning {
    /// Gives up the builds whose request has been cancelled.
    pub fn abandon_cancelled_arrivals(&self) {
        for arrival in self.arrivals.take() {
            let is_wanted = self.population.borrow().get_request(arrival.request).is_some();
            if is_wanted {
                self.arrivals.borrow_mut().push_back(arrival);
            } else {
                arrival.build.abandon(&self.pool);
            }
        }
    }

    pub fn arrival_worker(&self, is_paused: bool) -> impl Worker {
        ArrivalBuilder { spawning: self, is_paused }
    }

    pub fn arrival_steps_left(&self) -> usize {
        self.arrivals.borrow().iter().map(|arrival| arrival.build.steps_left()).sum()
    }

    pub(super) fn may_stage(&self, data: &RequestData) -> bool {
        let options = &data.options;
        (options.is_staged || data.scene.wants_stages())
            && (!options.is_direct_child || options.name.is_some())
            && options.crowd.is_none()
            && options.returning.as_ref().is_none_or(|returning| !returning.has_moved)
            && data.scene.dimension().is_some_and(|it| it.kind() == data.parent.kind)
            && StagedBuild::is_worthwhile(&data.scene, self.scheduler.budget.borrow().sure_ceiling())
            && !data.parent.replicates(&data.scene)
    }

    /// False for a request that is spawned in one go.
    pub(super) fn begin_arrival(&self, request: RequestId) -> bool {
        let mut population = self.population.borrow_mut();
        let Some(data) = population.get_request(request).map(|it| &it.data).filter(|data| self.may_stage(data)) else {
            return false;
        };
        let mut build = StagedBuild::new(&data.scene);
        build.name = data.options.name.clone();
        let parent = data.parent.node();
        population.set_aside(request);
        drop(population);
        if let Some((parent, name)) = parent.zip(build.name.as_ref()) {
            self.free_the_name(&parent, name);
        }
        self.arrivals.borrow_mut().push_back(Arrival { request, build });
        true
    }

    /// What has been built for the request, with all its steps done. `None` for one that is spawned in one go.
    pub(super) fn complete_arrival(&self, request: RequestId) -> Result<Option<StagedBuild>, Refusal> {
        let index = self.arrivals.borrow().iter().position(|arrival| arrival.request == request);
        let Some(mut arrival) = index.and_then(|index| self.arrivals.borrow_mut().remove(index)) else {
            return Ok(None);
        };
        while !arrival.build.is_ready() {
            let outcome = match self.build_a_step(&mut arrival) {
                Stage::GoesOn | Stage::Ready => continue,
                Stage::Unfit(_) => Ok(None),
                Stage::Lost => Err(Refusal::Invalid),
            };
            arrival.build.abandon(&self.pool);
            return outcome;
        }
        Ok(Some(arrival.build))
    }

    fn build_a_step(&self, arrival: &mut Arrival) -> Stage {
        let request = arrival.request;
        let read = |it: &RequestData| Spawn::of(Admission::Waiting(request), it);
        let spawn = self.population.borrow().get_request(request).and_then(|it| read(&it.data));
        let Some(spawn) = spawn else { return Stage::Lost };
        let Spawn { scene, parent, .. } = &spawn;
        let holder = if arrival.build.name.is_some() { parent.node() } else { self.parents.container_of(parent) };
        let Some(holder) = holder else { return Stage::Lost };
        let stopwatch = Stopwatch::start();
        let meter = arrival.build.meter_of_next_step(scene);
        let stage = arrival.build.step(&self.pool, &holder, |instance| spawn.pose_for(instance));
        meter.record(stopwatch);
        if let Stage::Unfit(cause) = &stage {
            scene.note_unfit_for_stages();
            if let Some(cause) = cause {
                messages::warn(format!("Scene \"{}\" arrives in one go, not in stages: {cause}", scene.label()));
            }
        }
        stage
    }
}
