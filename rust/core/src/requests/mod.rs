//! Accepting, ordering and ending requests.
//!
//! A request waits in one `queue` for a point, and then in another to be spawned. `settling` tells a loading screen
//! when the waiting is over.

mod queue;
mod settling;

use slotmap::SlotMap;

use crate::lives::DespawnRing;
use crate::population::{Host, Population};
use crate::sources::SourceId;
use crate::{Budget, GroupId, Need, Place};
use queue::Ticket;

pub(crate) use queue::Queues;
pub use settling::Settling;

slotmap::new_key_type! {
    pub struct RequestId;
}

/// Keeps every score finite, and puts a request without weight behind all that have one.
const LEAST_WEIGHT: f32 = 1e-9;
/// Once a viewer has moved this many metres since the last scoring, the queues are scored again without waiting.
const VIEWER_JUMP: f32 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Destination {
    At(Place),
    /// Somewhere around here: a point has yet to be found.
    Around(Place),
}

impl Destination {
    pub fn place(self) -> Place {
        let (Self::At(place) | Self::Around(place)) = self;
        place
    }
}

/// What is asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Order {
    pub destination: Destination,
    pub weight: f32,
    pub essential: bool,
    pub ring: DespawnRing,
    pub source: Option<SourceId>,
    /// For a slot of a source that fills itself: the position of the entry in its list.
    pub entry: Option<usize>,
    /// For a member of a crowd, which counts for its source and under no ceiling.
    pub is_member: bool,
    pub group: GroupId,
}

#[derive(Debug)]
pub struct Request<T> {
    pub order: Order,
    pub data: T,
    arrival: u64,
    /// Raised whenever it leaves a queue, which makes its ticket there stale.
    generation: u32,
    /// Its index in its source's list of requests.
    index_in_source: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Population,
    QueueFull,
    GroupFull,
    NoParent,
    Invalid,
    TooDeep,
}

impl Refusal {
    /// The `reason` of the server's `refused` signal.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Population => "max_population reached",
            Self::QueueFull => "max_queue_length reached",
            Self::GroupFull => "max_population of its budget_group reached",
            Self::NoParent => "parent absent or busy",
            Self::Invalid => "invalid request",
            Self::TooDeep => "immediate spawns nested too deeply",
        }
    }
}

pub(crate) fn is_current<T>(requests: &SlotMap<RequestId, Request<T>>, ticket: &Ticket) -> bool {
    requests.get(ticket.request).is_some_and(|request| request.generation == ticket.generation)
}

impl<H: Host> Population<H> {
    pub fn count_refusal(&mut self) {
        self.totals.refused += 1;
    }

    /// Queues a request, or counts the refusal and hands the data back.
    pub fn request(&mut self, order: Order, data: H::Request) -> Result<RequestId, (Refusal, H::Request)> {
        if let Err(refusal) = self.room_in_queue(order.essential, order.group) {
            self.count_refusal();
            return Err((refusal, data));
        }
        let arrival = self.admit();
        self.waiting_members += usize::from(order.is_member);
        self.count_member(order.group, 1);
        let id = self.requests.insert(Request { order, data, arrival, generation: 0, index_in_source: 0 });
        if let Some(source) = self.sources.edit(order.source) {
            self.requests[id].index_in_source = source.requests.len();
            source.requests.push(id);
            source.slots.take(order.entry);
        }
        self.direct(id, order.destination);
        Ok(id)
    }

    /// Gives a waiting request its point, or takes it away again. The request keeps its order of arrival.
    pub fn direct(&mut self, id: RequestId, destination: Destination) {
        let Some(request) = self.requests.get_mut(id) else { return };
        request.order.destination = destination;
        request.generation = request.generation.wrapping_add(1);
        let Order { weight, group, .. } = request.order;
        let mut ticket = Ticket {
            request: id,
            generation: request.generation,
            arrival: request.arrival,
            place: destination.place(),
            weight: if weight >= LEAST_WEIGHT { weight.min(1.0 / LEAST_WEIGHT) } else { LEAST_WEIGHT },
            score: 0.0,
        };
        ticket.rescore(self.viewers.of(ticket.place.world), self.limits.visible_weight_multiplier);
        let queue = match destination {
            Destination::At(_) => &mut self.placed,
            Destination::Around(_) => &mut self.unplaced,
        };
        queue.push(group, ticket, self.requests.len(), |ticket| is_current(&self.requests, ticket));
    }

    /// It is spawned after this much game time, whatever the budget.
    pub fn set_deadline(&mut self, id: RequestId, seconds: f64) {
        self.deadlines.set(id, self.now + seconds);
    }

    /// Takes it out of its queue. It goes on waiting, for the host to spawn or cancel.
    pub fn set_aside(&mut self, id: RequestId) {
        if let Some(request) = self.requests.get_mut(id) {
            request.generation = request.generation.wrapping_add(1);
        }
    }

    /// It returns to its queue after this much game time.
    pub fn hold(&mut self, id: RequestId, seconds: f64) {
        if self.requests.contains_key(id) {
            self.set_aside(id);
            self.held.set(id, self.now + seconds);
        }
    }

    pub fn held(&self) -> impl ExactSizeIterator<Item = RequestId> {
        self.held.keys()
    }

    pub fn next_to_place(&mut self, budget: &Budget) -> Option<RequestId> {
        let (id, _) = self.unplaced.best(budget, |ticket| is_current(&self.requests, ticket))?;
        Some(id)
    }

    pub fn next_to_spawn(&mut self, budget: &Budget) -> Option<(RequestId, Need)> {
        if let Some(id) = self.deadlines.next_due(self.now) {
            return Some((id, Need::Overdue));
        }
        let (id, is_held) = self.placed.best(budget, |ticket| is_current(&self.requests, ticket))?;
        Some((id, if is_held { Need::Held } else { self.limits.spawns.offer(0.0).need }))
    }

    /// Its group has had a turn at being placed, or at being spawned.
    pub fn note_turn(&mut self, id: RequestId, budget: &Budget) {
        let Some(request) = self.requests.get(id) else { return };
        let queues = match request.order.destination {
            Destination::At(_) => &mut self.placed,
            Destination::Around(_) => &mut self.unplaced,
        };
        queues.turns.note(request.order.group, budget);
    }

    pub fn get_request(&self, id: RequestId) -> Option<&Request<H::Request>> {
        self.requests.get(id)
    }

    pub fn request_data_mut(&mut self, id: RequestId) -> Option<&mut H::Request> {
        self.requests.get_mut(id).map(|request| &mut request.data)
    }

    /// The points of the requests that have one.
    pub fn waiting_points(&self) -> impl Iterator<Item = Place> {
        let queued =
            self.placed.tickets().filter(|ticket| is_current(&self.requests, ticket)).map(|ticket| ticket.place);
        queued.chain(self.held_points())
    }

    pub fn has_waiting_point_near(&self, place: Place, radius: f32) -> bool {
        let is_near = |other: Place| {
            other.position.distance_squared(place.position) < radius * radius && other.world == place.world
        };
        self.placed.tickets().any(|ticket| is_near(ticket.place) && is_current(&self.requests, ticket))
            || self.held_points().any(is_near)
    }

    fn held_points(&self) -> impl Iterator<Item = Place> {
        self.held().map(|id| self.requests[id].order.destination.place())
    }

    /// Its data then waits in [`Self::take_cancelled`].
    pub fn cancel(&mut self, id: RequestId) -> bool {
        let Some(request) = self.withdraw(id) else { return false };
        self.totals.cancelled += 1;
        if let Some(source) = self.sources.edit(request.order.source) {
            source.slots.give_up(request.order.entry);
        }
        self.cancelled.push(request.data);
        true
    }

    pub fn cancel_where(&mut self, mut unwanted: impl FnMut(&Request<H::Request>) -> bool) {
        let ids: Vec<_> = self.requests.iter().filter(|(_, request)| unwanted(request)).map(|(id, _)| id).collect();
        for id in ids {
            self.cancel(id);
        }
    }

    /// As [`Self::cancel_where`], among one source's requests.
    pub fn cancel_of_source(&mut self, source: SourceId, unwanted: impl Fn(&Order) -> bool) {
        for id in self.sources.get(source).map(|source| source.requests.clone()).unwrap_or_default() {
            if unwanted(&self.requests[id].order) {
                self.cancel(id);
            }
        }
    }

    /// The data of the requests cancelled since the last call, for the host to tell whoever waits on them.
    pub fn take_cancelled(&mut self) -> Vec<H::Request> {
        std::mem::take(&mut self.cancelled)
    }

    /// Does one frame's share of keeping the order true to where the viewers are.
    pub fn rescore_if_due(&mut self) {
        let has_jumped = self.rescored_for.travel_to(&self.viewers) >= VIEWER_JUMP;
        if has_jumped || self.now - self.rescored_at >= self.limits.rescore_interval {
            self.rescored_at = self.now;
            self.rescored_for.remember(&self.viewers);
            self.unplaced.outdate_scores();
            self.placed.outdate_scores();
        }
        for queue in [&mut self.unplaced, &mut self.placed] {
            queue.rescore_a_batch(&self.viewers, self.limits.visible_weight_multiplier);
        }
    }

    pub(crate) fn rescore_all(&mut self) {
        for queue in [&mut self.unplaced, &mut self.placed] {
            queue.outdate_scores();
            while queue.rescore_a_batch(&self.viewers, self.limits.visible_weight_multiplier) {}
        }
    }

    /// Counts one acceptance and returns its number.
    pub(crate) fn admit(&mut self) -> u64 {
        if self.under_the_ceiling() <= self.limits.max_population {
            self.admitted_under = self.limits.max_population;
        }
        self.totals.accepted += 1;
        self.totals.accepted
    }

    pub(crate) fn withdraw(&mut self, id: RequestId) -> Option<Request<H::Request>> {
        let request = self.requests.remove(id)?;
        self.deadlines.cancel(id);
        self.waiting_members -= usize::from(request.order.is_member);
        self.held.cancel(id);
        self.count_member(request.order.group, -1);
        if let Some(source) = self.sources.edit(request.order.source) {
            source.requests.swap_remove(request.index_in_source);
            if let Some(moved) = source.requests.get(request.index_in_source) {
                self.requests[*moved].index_in_source = request.index_in_source;
            }
        }
        Some(request)
    }
}
