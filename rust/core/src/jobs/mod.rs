//! The order of the game's jobs: overdue ones first, then by group, and within one as they came.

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
    arrival: u64,
    /// Tells its present place in a line from earlier ones.
    stay: u32,
}

#[derive(Debug)]
pub struct JobQueue<T> {
    entries: SlotMap<JobId, Entry<T>>,
    /// A job that leaves keeps its place, which is dropped when met.
    lines: Vec<(GroupId, VecDeque<(JobId, u32)>)>,
    /// New, changed or set aside. They join a line at the next frame, so a job that queues jobs cannot hold a frame up.
    outside: Vec<(JobId, u32)>,
    deadlines: Timers<JobId>,
    turns: GroupTurns,
    arrivals: u64,
}

impl<T> Default for JobQueue<T> {
    fn default() -> Self {
        let (entries, lines, outside, deadlines, turns) = Default::default();
        Self { entries, lines, outside, deadlines, turns, arrivals: 0 }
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
        let id = self.entries.insert(Entry { data, group: GroupId::default(), arrival: self.arrivals, stay: 0 });
        self.outside.push((id, 0));
        id
    }

    pub fn remove(&mut self, id: JobId) -> Option<T> {
        self.deadlines.cancel(id);
        self.entries.remove(id).map(|entry| entry.data)
    }

    /// Takes it out of its line until the next frame, and into that of `group`.
    pub fn set_aside(&mut self, id: JobId, group: GroupId) {
        self.deadlines.cancel(id);
        if let Some(entry) = self.entries.get_mut(id) {
            (entry.group, entry.stay) = (group, entry.stay.wrapping_add(1));
            self.outside.push((id, entry.stay));
        }
    }

    pub fn begin_frame(&mut self, deadline_of: impl Fn(&T) -> Option<f64>) {
        for place @ (id, stay) in self.outside.drain(..) {
            let Some(entry) = self.entries.get(id).filter(|entry| entry.stay == stay) else { continue };
            deadline_of(&entry.data).into_iter().for_each(|deadline| self.deadlines.set(id, deadline));
            let known = self.lines.iter().position(|(group, _)| *group == entry.group);
            let index = known.unwrap_or_else(|| (self.lines.len(), self.lines.push((entry.group, VecDeque::new()))).0);
            let line = &mut self.lines[index].1;
            let is_later =
                |(other, _): &(JobId, u32)| self.entries.get(*other).is_some_and(|it| it.arrival > entry.arrival);
            let position = line.back().filter(|last| is_later(last)).and_then(|_| line.iter().position(is_later));
            line.insert(position.unwrap_or(line.len()), place);
        }
    }

    pub fn next(&mut self, now: f64, budget: &Budget) -> Option<(JobId, Need)> {
        if let Some(id) = self.deadlines.next_due(now) {
            return Some((id, Need::Overdue));
        }
        let entries = &self.entries;
        self.lines.retain_mut(|(_, line)| {
            while line.pop_front_if(|(id, stay)| entries.get(*id).is_none_or(|it| it.stay != *stay)).is_some() {}
            !line.is_empty()
        });
        let heads = self.lines.iter().map(|(group, line)| (self.turns.rank(*group, budget), line[0].0));
        let (rank, id) = heads.min_by_key(|(rank, id)| (rank.unwrap_or(u64::MAX), entries[*id].arrival))?;
        Some((id, if rank.is_some() { Need::Normal } else { Need::Held }))
    }

    pub fn note_served(&mut self, id: JobId, budget: &Budget) {
        self.entries.get(id).inspect(|entry| self.turns.note(entry.group, budget));
    }
}
