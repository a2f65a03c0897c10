//! The order of the game's jobs: overdue ones first, then by group, and within a group as they came.

use std::collections::VecDeque;

use slotmap::SlotMap;

use crate::{Budget, GroupId, GroupTurns, Need, Timers};

slotmap::new_key_type! {
    pub struct JobId;
}

#[derive(Debug)]
struct Entry<T> {
    data: T,
    group: GroupId,
    /// Its number in the order in which all jobs came.
    arrival: u64,
    /// Grows each time that it is set aside, which makes its earlier tickets stale.
    version: u32,
}

/// A job's place in a line. A job that leaves is not searched for: its ticket goes stale, and is dropped when met.
#[derive(Clone, Copy, Debug)]
struct Ticket {
    id: JobId,
    version: u32,
}

/// The jobs of one group, as they came.
#[derive(Debug)]
struct Line {
    group: GroupId,
    tickets: VecDeque<Ticket>,
}

#[derive(Debug)]
pub struct JobQueue<T> {
    entries: SlotMap<JobId, Entry<T>>,
    lines: Vec<Line>,
    /// New, changed or set aside. They join a line at the next frame, so a job that queues jobs cannot hold a frame up.
    for_next_frame: Vec<Ticket>,
    deadlines: Timers<JobId>,
    turns: GroupTurns,
    arrivals: u64,
}

impl<T> Default for JobQueue<T> {
    fn default() -> Self {
        Self {
            entries: SlotMap::default(),
            lines: Vec::new(),
            for_next_frame: Vec::new(),
            deadlines: Timers::default(),
            turns: GroupTurns::default(),
            arrivals: 0,
        }
    }
}

impl Ticket {
    /// `None` if it is stale.
    fn entry_in<T>(self, entries: &SlotMap<JobId, Entry<T>>) -> Option<&Entry<T>> {
        entries.get(self.id).filter(|entry| entry.version == self.version)
    }
}

impl Line {
    /// Before those that came later, so that a job which was set aside keeps its place.
    fn insert<T>(&mut self, ticket: Ticket, arrival: u64, entries: &SlotMap<JobId, Entry<T>>) {
        let came_later = |other: &Ticket| entries.get(other.id).is_some_and(|entry| entry.arrival > arrival);
        // Most belong at the back, which takes no search.
        if self.tickets.back().is_some_and(came_later)
            && let Some(position) = self.tickets.iter().position(came_later)
        {
            self.tickets.insert(position, ticket);
        } else {
            self.tickets.push_back(ticket);
        }
    }
}

impl<T> JobQueue<T> {
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&self, id: JobId) -> Option<&T> {
        self.entries.get(id).map(|entry| &entry.data)
    }

    pub fn add(&mut self, data: T) -> JobId {
        self.arrivals += 1;
        let id = self.entries.insert(Entry { data, group: GroupId::default(), arrival: self.arrivals, version: 0 });
        self.for_next_frame.push(Ticket { id, version: 0 });
        id
    }

    pub fn remove(&mut self, id: JobId) -> Option<T> {
        self.deadlines.cancel(id);
        self.entries.remove(id).map(|entry| entry.data)
    }

    /// Takes it out of its line until the next frame, when it joins that of `group`.
    pub fn set_aside(&mut self, id: JobId, group: GroupId) {
        self.deadlines.cancel(id);
        if let Some(entry) = self.entries.get_mut(id) {
            entry.group = group;
            entry.version = entry.version.wrapping_add(1);
            self.for_next_frame.push(Ticket { id, version: entry.version });
        }
    }

    pub fn begin_frame(&mut self, deadline_of: impl Fn(&T) -> Option<f64>) {
        for ticket in self.for_next_frame.drain(..) {
            let Some(entry) = ticket.entry_in(&self.entries) else { continue };
            if let Some(deadline) = deadline_of(&entry.data) {
                self.deadlines.set(ticket.id, deadline);
            }
            if let Some(line) = self.lines.iter_mut().find(|line| line.group == entry.group) {
                line.insert(ticket, entry.arrival, &self.entries);
            } else {
                self.lines.push(Line { group: entry.group, tickets: VecDeque::from([ticket]) });
            }
        }
    }

    /// The job whose turn it is. It stays in the queue until it is removed or set aside.
    pub fn next(&mut self, now: f64, budget: &Budget) -> Option<(JobId, Need)> {
        if let Some(id) = self.deadlines.next_due(now) {
            return Some((id, Need::Overdue));
        }
        self.drop_stale_fronts();
        // A group that has used up its share has no rank, and comes last.
        let fronts = self.lines.iter().map(|line| (self.turns.rank(line.group, budget), line.tickets[0].id));
        let (rank, id) = fronts.min_by_key(|(rank, id)| (rank.unwrap_or(u64::MAX), self.entries[*id].arrival))?;
        Some((id, if rank.is_some() { Need::Normal } else { Need::Held }))
    }

    /// Afterwards each line starts with a job that is waiting there.
    fn drop_stale_fronts(&mut self) {
        for line in &mut self.lines {
            while line.tickets.front().is_some_and(|ticket| ticket.entry_in(&self.entries).is_none()) {
                line.tickets.pop_front();
            }
        }
        self.lines.retain(|line| !line.tickets.is_empty());
    }

    pub fn note_served(&mut self, id: JobId, budget: &Budget) {
        if let Some(entry) = self.entries.get(id) {
            self.turns.note(entry.group, budget);
        }
    }
}
