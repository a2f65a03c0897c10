//! The queue of requests: accepting, refusing and cancelling, and telling whoever waits.

use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;
use spawn_budget_core::OwnerIndex;
use spawn_budget_core::lives::{LifeId, Reason};
use spawn_budget_core::requests::{Order, Refusal, Request, RequestId};

use crate::classes::Running;
use crate::engine::{StateCell, emit, name};
use crate::lives::{LifeData, Lives, Progress, RequestData, SharedPopulation};
use crate::scheduler::Payer;
use crate::space::Pose;

pub struct Requests {
    pub lives: Rc<Lives>,
    population: SharedPopulation,
    /// By the node of their parent, and by that of their observer.
    by_node: StateCell<OwnerIndex<InstanceId, RequestId>>,
    /// The frame in which each reason for refusal was last signalled.
    refusals_signalled: StateCell<Vec<(Refusal, u64)>>,
}

impl Running for Requests {}

impl Requests {
    pub fn new(lives: Rc<Lives>) -> Self {
        Self {
            population: lives.population.clone(),
            lives,
            by_node: StateCell::default(),
            refusals_signalled: StateCell::default(),
        }
    }

    /// Queues it, or counts a refusal, which is left for the caller to signal. Runs no user code.
    pub fn add(&self, order: Order, data: RequestData) -> Result<RequestId, Refusal> {
        let options = data.options.clone();
        let nodes = [Some(data.parent.id()), options.observer.as_ref().and_then(|observer| observer.node())];
        let accepted = self.population.borrow_mut().request(order, data);
        let request = accepted.map_err(|(refusal, _)| refusal)?;
        for node in nodes.into_iter().flatten() {
            self.by_node.borrow_mut().add(node, request, |other| self.is_waiting(other));
        }
        if options.max_wait_seconds > 0.0 {
            self.population.borrow_mut().set_deadline(request, options.max_wait_seconds);
        }
        if let Some(handle) = &options.handle {
            handle.progress.set(Progress::Waiting(request));
        }
        if let Some(observer) = &options.observer {
            observer.accepted(request);
        }
        if let Some(follower) = options.follower() {
            follower.accepted(request);
        }
        Ok(request)
    }

    pub fn set_pose(&self, request: RequestId, pose: Pose) {
        if let Some(data) = self.population.borrow_mut().request_data_mut(request) {
            data.pose = Some(pose);
        }
    }

    /// False if it was not waiting.
    pub fn cancel(&self, request: RequestId) -> bool {
        let was_waiting = self.population.borrow_mut().cancel(request);
        self.announce_cancellations();
        was_waiting
    }

    pub fn cancel_where(&self, is_unwanted: impl FnMut(&Request<RequestData>) -> bool) {
        self.population.borrow_mut().cancel_where(is_unwanted);
        self.announce_cancellations();
    }

    pub fn cancel_observed_by(&self, node: Option<InstanceId>) {
        if let Some(id) = node {
            self.withdraw_of(id, |request| request.options.observer.as_ref().is_some_and(|it| it.node() == node));
            self.announce_cancellations();
        }
    }

    /// Cancels some of those whose parent or observer is that node. Follow it with [`Self::announce_cancellations`].
    pub(super) fn withdraw_of(&self, node: InstanceId, is_unwanted: impl Fn(&RequestData) -> bool) {
        let requests = self.by_node.borrow_mut().of(node, |request| self.is_waiting(request));
        let mut population = self.population.borrow_mut();
        for request in requests {
            if population.get_request(request).is_some_and(|request| is_unwanted(&request.data)) {
                population.cancel(request);
            }
        }
    }

    fn is_waiting(&self, request: RequestId) -> bool {
        self.population.borrow().get_request(request).is_some()
    }

    /// Follows every change to the population that may cancel requests. All are marked before any handler runs.
    pub fn announce_cancellations(&self) {
        let cancelled = self.population.borrow_mut().take_cancelled();
        for data in &cancelled {
            if let Some(observer) = &data.options.observer {
                observer.cancelled();
            }
            if let Some(follower) = data.options.follower() {
                follower.cancelled();
            }
            if let Some(handle) = &data.options.handle {
                handle.progress.set(Progress::Cancelled);
            }
        }
        for data in &cancelled {
            self.remove_marker(data.marker());
        }
        for handle in cancelled.iter().filter_map(|data| data.options.handle.as_ref()) {
            emit(handle.object.instance_id_unchecked(), name!(c"finished"), &[Variant::nil()]);
        }
    }

    /// Counts a refusal and signals it.
    pub fn refuse(&self, scene: Option<&Gd<PackedScene>>, refusal: Refusal) {
        self.population.borrow_mut().count_refusal();
        self.signal_refusal(scene, refusal);
    }

    /// At most once a frame for each reason.
    pub fn signal_refusal(&self, scene: Option<&Gd<PackedScene>>, refusal: Refusal) {
        let frame = Engine::singleton().get_process_frames();
        let mut signalled = self.refusals_signalled.borrow_mut();
        if signalled.contains(&(refusal, frame)) {
            return;
        }
        signalled.retain(|(_, then)| *then == frame);
        signalled.push((refusal, frame));
        drop(signalled);
        emit(self.lives.server, name!(c"refused"), &[scene.cloned().to_variant(), refusal.reason().to_variant()]);
    }

    /// Notes that the request's group has been served, and returns who pays for that.
    pub fn take_turn(&self, request: RequestId) -> Payer {
        let mut population = self.population.borrow_mut();
        population.note_turn(request, &self.lives.scheduler.budget.borrow());
        population.get_request(request).map(|request| request.data.payer()).unwrap_or_default()
    }

    /// Makes room if the ceiling was lowered, and keeps the order true to where the viewers are.
    pub fn reorder(&self) {
        self.population.borrow_mut().enforce_ceiling(LifeData::position);
        self.announce_cancellations();
        self.population.borrow_mut().rescore_if_due();
    }

    /// Takes away what marked the point of an announced spawn.
    pub(super) fn remove_marker(&self, marker: Option<LifeId>) {
        if let Some(marker) = marker
            && self.lives.is_counted(marker)
        {
            self.lives.end(marker, Reason::Cleared);
        }
    }
}
