//! Counting the bytes of the last second.

use std::collections::VecDeque;

#[derive(Default)]
pub struct Traffic {
    /// Of each tick, the present one last.
    ticks: VecDeque<usize>,
    this_tick: usize,
}

impl Traffic {
    pub fn add(&mut self, bytes: usize) {
        self.this_tick += bytes;
    }

    pub fn end_tick(&mut self, ticks_per_second: u64) {
        self.ticks.push_back(std::mem::take(&mut self.this_tick));
        self.ticks.drain(..self.ticks.len().saturating_sub(ticks_per_second as usize));
    }

    pub fn per_second(&self) -> i64 {
        self.ticks.iter().sum::<usize>() as i64
    }
}
