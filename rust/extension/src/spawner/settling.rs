//! `settle`: a larger budget, even in a pause, until all that is in range is there.

use spawn_budget_core::spawner::Settling;

use super::Spawner;
use crate::engine::{can_process_unpaused, emit, is_paused, name};

#[derive(Clone, Copy)]
pub(super) struct Settle {
    settling: Settling,
    /// The count of accepted requests at the end of the last frame.
    accepted: u64,
}

impl Spawner {
    /// 0 is no limit.
    pub fn settle(&self, milliseconds_per_frame: f64) {
        let accepted = self.population.borrow().totals().accepted;
        self.settling.set(Some(Settle { settling: Settling::default(), accepted }));
        self.raise_budget(Some(if milliseconds_per_frame > 0.0 { milliseconds_per_frame } else { f64::INFINITY }));
    }

    pub fn settle_progress(&self) -> f64 {
        self.settling.get().map_or(1.0, |it| it.settling.progress())
    }

    /// Whether the node runs now, or would but for a pause that settling lifts.
    pub fn may_run(&self, node: &godot::obj::Gd<godot::classes::Node>) -> bool {
        node.is_inside_tree()
            && (node.can_process() || (self.settling.get().is_some() && can_process_unpaused(node.clone())))
    }

    /// Whether a pause holds the queue.
    pub fn is_held_by_a_pause(&self) -> bool {
        self.settling.get().is_none() && is_paused()
    }

    /// At the end of a frame. `others_left` is what features have yet to ask for, or `None` while they wait
    /// for a file, which is no stall however long it takes.
    pub fn report_settling(&self, others_left: impl FnOnce() -> Option<usize>) {
        let Some(Settle { mut settling, accepted }) = self.settling.get() else { return };
        let Some(others_left) = others_left() else { return };
        let population = self.population.borrow();
        // What was asked for in this very frame does not count, or a steady stream would never end.
        let fresh = (population.totals().accepted - accepted) as usize;
        let waiting =
            population.waiting().saturating_sub(fresh + population.held().len()) + population.despawns_waiting();
        let lacking: usize = self.shortfalls.borrow().iter().map(|shortfall| shortfall.count).sum();
        let left = others_left + waiting + lacking + self.arrival_steps_left() + self.prewarming_left();
        let is_short_of_time = self.scheduler.last_frame.get().budgeted.time_slice_hit;
        let is_over = settling.note_frame(left, if is_short_of_time { population.live_count() } else { 0 });
        self.settling.set((!is_over).then_some(Settle { settling, accepted: population.totals().accepted }));
        drop(population);
        if is_over {
            self.raise_budget(None);
            emit(self.server, name!(c"settled"), &[]);
        }
    }

    fn raise_budget(&self, to: Option<f64>) {
        self.scheduler.budget.borrow_mut().raised_to = to;
        self.population.borrow_mut().set_settling(to.is_some());
    }
}
