//! The autoload's methods that lend the budget to the game.

use godot::builtin::AnyArray;
use godot::prelude::*;

use super::{SpawnBudgetServer, with};
use crate::engine::messages;
use crate::features::jobs::SpawnBudgetJob;

const SETTLING_MILLISECONDS: f64 = 12.0;

#[godot_api(secondary)]
impl SpawnBudgetServer {
    /// Calls `work` once, when the budget has room.
    #[func(gd_self)]
    fn queue_job(_this: Gd<Self>, work: Callable) -> Option<Gd<SpawnBudgetJob>> {
        with("SpawnBudget.queue_job", |service| Some(SpawnBudgetJob::queue(&service.jobs, work, None)))
    }

    /// Calls `work` with each item of a copy of `items`, in order, as many a frame as fit. It skips an object that has
    /// been freed or released by its turn.
    #[func(gd_self)]
    fn queue_for_each(_this: Gd<Self>, items: AnyArray, work: Callable) -> Option<Gd<SpawnBudgetJob>> {
        with("SpawnBudget.queue_for_each", |service| {
            Some(SpawnBudgetJob::queue(&service.jobs, work, Some(items.duplicate_shallow())))
        })
    }

    /// Whether this frame's budget is used up. The time between two calls counts against it, so a loop can ask on each
    /// round, and await `budget_available` when it is.
    #[func(gd_self)]
    fn is_budget_spent(_this: Gd<Self>) -> bool {
        with("SpawnBudget.is_budget_spent", |service| service.scheduler.is_spent())
    }

    /// For a loading screen or a teleport: fills all that is in range with this larger budget, also while paused.
    /// 0 is no limit. Returns the signal `settled`.
    #[func(gd_self)]
    fn settle(this: Gd<Self>, #[opt(default = SETTLING_MILLISECONDS)] milliseconds_per_frame: f64) -> Signal {
        let milliseconds = if milliseconds_per_frame >= 0.0 {
            milliseconds_per_frame
        } else {
            messages::warn(format!(
                "SpawnBudget.settle: milliseconds_per_frame must be a number of 0 or more, \
                 so {SETTLING_MILLISECONDS} is used."
            ));
            SETTLING_MILLISECONDS
        };
        with("SpawnBudget.settle", |service| service.spawner.settling.begin(milliseconds));
        Signal::from_object_signal(&this, "settled")
    }

    /// How far `settle` has come, from 0 to 1. It is 1 when there is none.
    #[func(gd_self)]
    fn get_settle_progress(_this: Gd<Self>) -> f64 {
        with("SpawnBudget.get_settle_progress", |service| service.spawner.settling.progress())
    }
}
