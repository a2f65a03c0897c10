//! Waiting requests, lowest score first.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use super::RequestId;
use crate::{Budget, GroupId, GroupTurns, Place, Viewers, WorldViewers};

/// One stay of a request in a queue. It carries all that a score needs, so re-scoring reads one dense array.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ticket {
    pub request: RequestId,
    /// Tells this stay from the request's earlier ones.
    pub stay: u32,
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
        let has_room = self.batches.iter().position(|batch| batch.len() < BATCH);
        let smallest = || (0..self.batches.len()).min_by_key(|index| self.batches[*index].len());
        match has_room.or_else(|| smallest().filter(|_| self.batches.len() == MOST_BATCHES)) {
            Some(index) => self.batches[index].push(ticket),
            None => self.batches.push([ticket].into()),
        }
    }

    fn best(&mut self, is_current: impl Fn(&Ticket) -> bool) -> Option<Ticket> {
        loop {
            let batch = self.batches.iter_mut().max_by(|a, b| a.peek().cmp(&b.peek()))?;
            match batch.peek()? {
                ticket if is_current(ticket) => return Some(*ticket),
                _ => batch.pop(),
            };
        }
    }

    /// Keeps stale tickets from outnumbering `waiting` requests while nothing is served.
    fn compact(&mut self, waiting: usize, is_current: impl Fn(&Ticket) -> bool) {
        if self.batches.iter().map(BinaryHeap::len).sum::<usize>() > 2 * waiting + 64 {
            self.batches.iter_mut().for_each(|batch| batch.retain(&is_current));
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
                let (mut tickets, mut lookup) = (std::mem::take(batch).into_vec(), viewers.lookup());
                tickets.iter_mut().for_each(|ticket| ticket.rescore(lookup(ticket.place.world), visible_multiplier));
                *batch = tickets.into();
                return true;
            }
        }
        false
    }

    fn tickets(&self) -> impl Iterator<Item = &Ticket> {
        self.batches.iter().flatten()
    }
}

/// One queue for each budget group.
#[derive(Debug, Default)]
pub(crate) struct Queues {
    all: Vec<(GroupId, Queue)>,
    pub turns: GroupTurns,
}

impl Queues {
    pub fn push(&mut self, group: GroupId, ticket: Ticket, waiting: usize, is_current: impl Fn(&Ticket) -> bool) {
        let index = self.all.iter().position(|(other, _)| *other == group).unwrap_or_else(|| {
            self.all.retain_mut(|(_, queue)| queue.best(&is_current).is_some());
            (self.all.len(), self.all.push((group, Queue::default()))).0
        });
        self.all[index].1.compact(waiting, is_current);
        self.all[index].1.push(ticket);
    }

    /// With whether its group has had its share of the frame.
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
            let mut tickets = std::mem::take(batch).into_vec();
            tickets.iter_mut().for_each(|ticket| edit(&mut ticket.place));
            *batch = tickets.into();
        }
    }

    pub fn outdate_scores(&mut self) {
        self.all.iter_mut().for_each(|(_, queue)| queue.outdate_scores());
    }

    /// One of each group's. False when there was none.
    pub fn rescore_a_batch(&mut self, viewers: &Viewers, visible_multiplier: f32) -> bool {
        self.all.iter_mut().fold(false, |any, (_, queue)| queue.rescore_a_batch(viewers, visible_multiplier) | any)
    }

    pub fn tickets(&self) -> impl Iterator<Item = &Ticket> {
        self.all.iter().flat_map(|(_, queue)| queue.tickets())
    }
}
