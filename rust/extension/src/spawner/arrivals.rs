//! Requests whose scene is built over several frames. They count as waiting until it is whole.

use godot::prelude::*;
use spawn_budget_core::Offer;
use spawn_budget_core::spawner::{Refusal, RequestId};

use super::Spawner;
use super::requests::{Kept, RequestData};
use crate::engine::{Stopwatch, messages};
use crate::pool::{Stage, StagedBuild};
use crate::scheduler::{Payer, Worker};

pub(super) struct Arrival {
    request: RequestId,
    build: StagedBuild,
}

struct Arrivals<'a> {
    spawner: &'a Spawner,
    is_paused: bool,
}

impl Worker for Arrivals<'_> {
    fn offer(&self) -> Option<Offer> {
        let (arrivals, population) = (self.spawner.arrivals.borrow(), self.spawner.population.borrow());
        let Arrival { request, build } = arrivals.front().filter(|_| !self.is_paused && self.spawner.enabled.get())?;
        let Some(costs) = population.get_request(*request).map(|request| &request.data.scene.costs) else {
            return Some(Offer::costing(0.0));
        };
        Some(population.limits.spawns.offer(if build.is_ready() { &costs.last_stage } else { &costs.stage }.predict()))
    }

    fn work(&self) -> Payer {
        let spawner = self.spawner;
        let Some(mut arrival) = spawner.arrivals.borrow_mut().pop_front() else { return Payer::default() };
        let (request, was_ready, payer) =
            (arrival.request, arrival.build.is_ready(), spawner.take_turn(arrival.request));
        // Other work of this frame may have cancelled it.
        let is_wanted = spawner.population.borrow().get_request(request).is_some();
        let stage = if was_ready && is_wanted { Stage::Ready } else { spawner.step(&mut arrival) };
        match stage {
            Stage::GoesOn | Stage::Ready => spawner.arrivals.borrow_mut().push_front(arrival),
            Stage::Unfit(_) | Stage::Lost => arrival.build.abandon(&spawner.pool),
        }
        match stage {
            Stage::Lost => drop(spawner.cancel(request)),
            _ if was_ready || matches!(stage, Stage::Unfit(_)) => spawner.spawn_waiting(request),
            _ => {}
        }
        payer
    }
}

impl Spawner {
    /// Gives up those whose request has been cancelled.
    pub fn arrival_worker(&self, is_paused: bool) -> impl Worker {
        for arrival in self.arrivals.take() {
            match self.population.borrow().get_request(arrival.request) {
                Some(_) => self.arrivals.borrow_mut().push_back(arrival),
                None => arrival.build.abandon(&self.pool),
            }
        }
        Arrivals { spawner: self, is_paused }
    }

    pub(super) fn may_stage(&self, data: &RequestData) -> bool {
        (data.is_staged || data.scene.wants_stages())
            && (!data.is_direct_child || data.name.is_some())
            && data.herd.is_none()
            && data.scene.dimension().is_some_and(|it| it.kind() == data.spawn_parent.kind)
            && StagedBuild::is_worthwhile(&data.scene, self.scheduler.budget.borrow().ceiling())
            && !data.spawn_parent.replicates(&data.scene)
    }

    /// False for a request that is spawned in one go.
    pub(super) fn begin_arrival(&self, request: RequestId) -> bool {
        let mut population = self.population.borrow_mut();
        let Some(data) = population.get_request(request).map(|it| &it.data).filter(|data| self.may_stage(data)) else {
            return false;
        };
        let (mut build, parent) = (StagedBuild::new(&data.scene), data.spawn_parent.parent_node());
        build.name = data.name.clone();
        population.set_aside(request);
        drop(population);
        parent.zip(build.name.as_ref()).inspect(|(parent, name)| self.free_the_name(parent, name));
        self.arrivals.borrow_mut().push_back(Arrival { request, build });
        true
    }

    /// What has been built for the request, with all its steps done.
    pub(super) fn complete_arrival(&self, request: RequestId) -> Result<Option<StagedBuild>, Refusal> {
        let index = self.arrivals.borrow().iter().position(|arrival| arrival.request == request);
        let Some(mut arrival) = index.and_then(|index| self.arrivals.borrow_mut().remove(index)) else {
            return Ok(None);
        };
        while !arrival.build.is_ready() {
            if let stage @ (Stage::Unfit(_) | Stage::Lost) = self.step(&mut arrival) {
                arrival.build.abandon(&self.pool);
                return if matches!(stage, Stage::Lost) { Err(Refusal::Invalid) } else { Ok(None) };
            }
        }
        Ok(Some(arrival.build))
    }

    pub(super) fn arrival_steps_left(&self) -> usize {
        self.arrivals.borrow().iter().map(|arrival| arrival.build.steps_left()).sum()
    }

    fn step(&self, arrival: &mut Arrival) -> Stage {
        let read = self.population.borrow().get_request(arrival.request).and_then(|request| {
            Some((
                request.data.scene.clone(),
                request.data.spawn_parent.clone(),
                request.data.pose?,
                request.data.kept == Kept::Scale,
            ))
        });
        let Some((scene, spawn_parent, pose, keeps_scale)) = read else { return Stage::Lost };
        let (Some(holder), stopwatch): (Option<Gd<Node>>, _) = (
            if arrival.build.name.is_some() { spawn_parent.parent_node() } else { self.container_of(&spawn_parent) },
            Stopwatch::start(),
        ) else {
            return Stage::Lost;
        };
        let stage = arrival.build.step(&self.pool, &holder, pose, keeps_scale);
        scene.costs.stage.record(stopwatch);
        if let Stage::Unfit(cause) = &stage {
            scene.cannot_be_staged.set(true);
            messages::warn(format!("Scene \"{}\" arrives in one go, not in stages: {cause}", scene.label()));
        }
        stage
    }
}
