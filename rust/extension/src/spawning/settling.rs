//! `settle`: a larger budget, even in a pause, until all that is in range is there.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::requests;

use crate::engine::{can_process_unpaused, emit, is_paused, name};
use crate::lives::Lives;

pub struct Settling {
    lives: Rc<Lives>,
    current: Cell<Option<Settle>>,
}

#[derive(Clone, Copy)]
struct Settle {
    settling: requests::Settling,
    /// The count of accepted requests at the end of the last frame.
    accepted: u64,
}

impl Settling {
    pub fn new(lives: Rc<Lives>) -> Self {
        Self { lives, current: Cell::default() }
    }

    /// 0 is no limit.
    pub fn begin(&self, milliseconds_per_frame: f64) {
        let accepted = self.lives.population.borrow().totals().accepted;
        self.current.set(Some(Settle { settling: requests::Settling::default(), accepted }));
        self.raise_budget(Some(if milliseconds_per_frame > 0.0 { milliseconds_per_frame } else { f64::INFINITY }));
    }

    pub fn is_active(&self) -> bool {
        self.current.get().is_some()
    }

    pub fn progress(&self) -> f64 {
        self.current.get().map_or(1.0, |it| it.settling.progress())
    }

    /// Whether the node runs now, or would but for a pause that settling lifts.
    pub fn may_run(&self, node: &Gd<Node>) -> bool {
        node.is_inside_tree() && (node.can_process() || (self.is_active() && can_process_unpaused(node.clone())))
    }

    /// Whether a pause holds the queue.
    pub fn is_held_by_a_pause(&self) -> bool {
        !self.is_active() && is_paused()
    }

    /// At the end of a frame. `other_work_left` counts the steps that are in no queue of the population.
    pub fn note_frame(&self, other_work_left: usize) {
        let Some(Settle { mut settling, accepted }) = self.current.get() else { return };
        let population = self.lives.population.borrow();
        // What was asked for in this very frame does not count, or a steady stream would never end.
        let fresh = (population.totals().accepted - accepted) as usize;
        let spawns_left = population.waiting().saturating_sub(fresh + population.held().len());
        let left = other_work_left + spawns_left + population.despawns_waiting();
        let is_short_of_time = self.lives.scheduler.last_frame.get().budgeted.time_slice_hit;
        let is_over = settling.note_frame(left, if is_short_of_time { population.live_count() } else { 0 });
        let accepted = population.totals().accepted;
        drop(population);
        if is_over {
            self.current.set(None);
            self.raise_budget(None);
            emit(self.lives.server, name!(c"settled"), &[]);
        } else {
            self.current.set(Some(Settle { settling, accepted }));
        }
    }

    fn raise_budget(&self, to: Option<f64>) {
        self.lives.scheduler.budget.borrow_mut().raised_to = to;
        self.lives.population.borrow_mut().set_settling(to.is_some());
    }
}
