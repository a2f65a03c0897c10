//! Waiting requests, lowest score first.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use super::RequestId;
use crate::{Budget, GroupId, GroupTurns, Place, Viewers, WorldViewers};

/// A request's entry in a queue. It carries all that a score needs, so re-scoring reads one dense array.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ticket {
    pub request: RequestId,
    /// The ticket is stale once this differs from the request's.
    pub generation: u32,
    pub arrival: u64,
    pub place: Place,
    pub weight: f32,
    pub score: f32,
}

impl Ticket {
    #[inline]
    pub fn rescore(&mut self, viewers: Option<&WorldViewers>, visible_multiplier: f32) {
        let position = self.place.position;
        self.score = match viewers {
            Some(world) => {
                let boost = if world.sees(position, 0.0) { visible_multiplier } else { 1.0 };
                world.distance_squared(position).sqrt() / (self.weight * boost)
            }
            None => 1.0 / self.weight,
        };
    }
}

impl Ord for Ticket {
    /// The greatest is served first. Scores are never negative, so their bits order as they do.
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |ticket: &Self| u128::from(ticket.score.to_bits()) << 64 | u128::from(ticket.arrival);
        key(other).cmp(&key(self))
    }
}

impl PartialOrd for Ticket {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Ticket {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Ticket {}

/// A long queue is kept in batches of this many tickets, and one batch is re-scored in a frame.
const BATCH: usize = 2048;
/// Finding the best ticket looks at every batch, so past this many they grow instead.
const MOST_BATCHES: usize = 32;

/// A request that leaves does not take its ticket out, which would be linear: stale tickets are dropped when met.
#[derive(Debug, Default)]
struct Queue {
    batches: Vec<BinaryHeap<Ticket>>,
    next_to_rescore: usize,
    left_to_rescore: usize,
}

impl Queue {
    fn push(&mut self, ticket: Ticket) {
        if let Some(with_room) = self.batches.iter_mut().find(|batch| batch.len() < BATCH) {
            with_room.push(ticket);
        } else if self.batches.len() < MOST_BATCHES {
            self.batches.push([ticket].into());
        } else if let Some(smallest) = self.batches.iter_mut().min_by_key(|batch| batch.len()) {
            smallest.push(ticket);
        }
    }

    fn best(&mut self, is_current: impl Fn(&Ticket) -> bool) -> Option<Ticket> {
        loop {
            let batch = self.batches.iter_mut().max_by(|a, b| a.peek().cmp(&b.peek()))?;
            let ticket = batch.peek()?;
            if is_current(ticket) {
                return Some(*ticket);
            }
            batch.pop();
        }
    }

    /// Keeps stale tickets from outnumbering `waiting` requests while nothing is served.
    fn compact(&mut self, waiting: usize, is_current: impl Fn(&Ticket) -> bool) {
        if self.batches.iter().map(BinaryHeap::len).sum::<usize>() > 2 * waiting + 64 {
            for batch in &mut self.batches {
                batch.retain(&is_current);
            }
        }
    }

    fn outdate_scores(&mut self) {
        self.left_to_rescore = self.batches.len();
    }

    /// Re-scores the next outdated batch that has tickets. False when there was none.
    fn rescore_a_batch(&mut self, viewers: &Viewers, visible_multiplier: f32) -> bool {
        while self.left_to_rescore > 0 {
            self.left_to_rescore -= 1;
            self.next_to_rescore = (self.next_to_rescore + 1) % self.batches.len();
            let batch = &mut self.batches[self.next_to_rescore];
            if !batch.is_empty() {
                let mut lookup = viewers.lookup();
                edit_tickets(batch, |ticket| ticket.rescore(lookup(ticket.place.world), visible_multiplier));
                return true;
            }
        }
        false
    }

    fn tickets(&self) -> impl Iterator<Item = &Ticket> {
        self.batches.iter().flatten()
    }
}

/// Edits them in their own storage, and builds the heap again.
fn edit_tickets(batch: &mut BinaryHeap<Ticket>, mut edit: impl FnMut(&mut Ticket)) {
    let mut tickets = std::mem::take(batch).into_vec();
    for ticket in &mut tickets {
        edit(ticket);
    }
    *batch = tickets.into();
}

/// One queue for each budget group.
#[derive(Debug, Default)]
pub(crate) struct Queues {
    all: Vec<(GroupId, Queue)>,
    pub turns: GroupTurns,
}

impl Queues {
    pub fn push(&mut self, group: GroupId, ticket: Ticket, waiting: usize, is_current: impl Fn(&Ticket) -> bool) {
        let index = match self.all.iter().position(|(other, _)| *other == group) {
            Some(index) => index,
            None => {
                // Groups come and go, so the empty queues are dropped whenever one is added.
                self.all.retain_mut(|(_, queue)| queue.best(&is_current).is_some());
                self.all.push((group, Queue::default()));
                self.all.len() - 1
            }
        };
        let (_, queue) = &mut self.all[index];
        queue.compact(waiting, is_current);
        queue.push(ticket);
    }

    /// The request whose turn it is, and whether its group has had its share of the frame.
    pub fn best(&mut self, budget: &Budget, is_current: impl Fn(&Ticket) -> bool) -> Option<(RequestId, bool)> {
        let heads = self
            .all
            .iter_mut()
            .filter_map(|(group, queue)| Some((queue.best(&is_current)?, self.turns.rank(*group, budget))));
        let (ticket, rank) = heads.min_by_key(|(ticket, rank)| (rank.unwrap_or(u64::MAX), Reverse(*ticket)))?;
        Some((ticket.request, rank.is_none()))
    }

    /// Scores stay as they are.
    pub fn edit_places(&mut self, edit: impl Fn(&mut Place)) {
        for batch in self.all.iter_mut().flat_map(|(_, queue)| &mut queue.batches) {
            edit_tickets(batch, |ticket| edit(&mut ticket.place));
        }
    }

    pub fn outdate_scores(&mut self) {
        for (_, queue) in &mut self.all {
            queue.outdate_scores();
        }
    }

    /// One of each group's. False when there was none.
    pub fn rescore_a_batch(&mut self, viewers: &Viewers, visible_multiplier: f32) -> bool {
        let mut rescored_any = false;
        for (_, queue) in &mut self.all {
            rescored_any |= queue.rescore_a_batch(viewers, visible_multiplier);
        }
        rescored_any
    }

    pub fn tickets(&self) -> impl Iterator<Item = &Ticket> {
        self.all.iter().flat_map(|(_, queue)| queue.tickets())
    }
}
