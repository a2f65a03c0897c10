//! What is left to prewarm, and how far that has come.

use std::collections::VecDeque;

#[derive(Debug)]
struct Job<List> {
    list: List,
    /// It is done when the list has this many members, parked or not.
    goal: usize,
    left: usize,
}

#[derive(Debug)]
pub struct PrewarmQueue<List> {
    jobs: VecDeque<Job<List>>,
    planned: usize,
}

impl<List> Default for PrewarmQueue<List> {
    fn default() -> Self {
        Self { jobs: VecDeque::new(), planned: 0 }
    }
}

impl<List: PartialEq> PrewarmQueue<List> {
    /// Plans what the list's `members`, and the jobs before this one, leave to do.
    pub fn add(&mut self, list: List, members: usize, goal: usize) {
        let promised: usize = self.jobs.iter().filter(|job| job.list == list).map(|job| job.left).sum();
        let left = goal.saturating_sub(members + promised);
        self.planned += left;
        if left > 0 {
            self.jobs.push_back(Job { list, goal, left });
        }
    }

    /// The list to build one for. `members` is `None` for one that can take no more. Jobs that are done go to `done`.
    pub fn next(&mut self, members: impl Fn(&List) -> Option<usize>, done: &mut Vec<List>) -> Option<&List> {
        while let Some(job) = self.jobs.front_mut() {
            job.left = members(&job.list).map_or(0, |members| job.left.min(job.goal.saturating_sub(members)));
            if job.left > 0 {
                break;
            }
            if let Some(job) = self.jobs.pop_front() {
                done.push(job.list);
            }
        }
        self.jobs.front().map(|job| &job.list)
    }

    /// Counts one of the next list's, whether or not it could be built.
    pub fn count_one(&mut self) {
        if let Some(job) = self.jobs.front_mut() {
            job.left = job.left.saturating_sub(1);
        }
    }

    pub fn left(&self) -> usize {
        self.jobs.iter().map(|job| job.left).sum()
    }

    /// From 0 to 1, with `unplanned` more to come.
    pub fn progress(&self, unplanned: usize) -> f64 {
        let left = unplanned + self.left();
        if left == 0 { 1.0 } else { 1.0 - left as f64 / (unplanned + self.planned) as f64 }
    }
}
