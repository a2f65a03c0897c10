//! Putting away the instances whose lives have ended, at the moment when `queue_free()` would have freed them.

use spawn_budget_core::lives::{LifeId, LifeState};

use super::Lives;
use crate::engine::{StateCell, Stopwatch, name};

#[derive(Default)]
pub(super) struct Parking {
    due: StateCell<Vec<Visit>>,
}

struct Visit {
    life: LifeId,
    /// The frame's budget has set time aside for it.
    is_prepaid: bool,
}

impl Lives {
    /// Runs after the frame's deferred calls, with no script and no physics callback on the stack.
    pub(super) fn park_ended(&self) {
        self.scheduler.charged_late(|| {
            let so_far = Stopwatch::start();
            let mut prepaid_milliseconds = 0.0;
            for Visit { life, is_prepaid } in self.parking.due.take() {
                let Some(scene) = self.read_instance(life, |it| it.instance.scene.clone()) else { continue };
                let stopwatch = Stopwatch::start();
                self.park(life, so_far);
                let milliseconds = stopwatch.milliseconds();
                self.scheduler.bill(&scene.account, milliseconds);
                if is_prepaid {
                    prepaid_milliseconds += milliseconds;
                }
            }
            self.pool.settle();
            prepaid_milliseconds
        });
    }

    pub(super) fn visit_at_end_of_frame(&self, life: LifeId) {
        if self.parking.due.borrow().is_empty() {
            self.receiver.call_at_end_of_frame(name!(c"park_ended"));
        }
        self.parking.due.borrow_mut().push(Visit { life, is_prepaid: false });
    }

    /// For a life that the budget has just ended.
    pub(super) fn note_parking_is_prepaid(&self, life: LifeId) {
        if let Some(visit) = self.parking.due.borrow_mut().iter_mut().rfind(|visit| visit.life == life) {
            visit.is_prepaid = true;
        }
    }

    fn park(&self, life: LifeId, so_far: Stopwatch) {
        self.send_notices(life);
        // A corpse is visited only for its notices, and a handler may have freed any instance.
        if !matches!(self.state(life), Some(LifeState::Ended(_))) {
            return;
        }
        self.send_last_notices(life);
        let read = self.read_instance(life, |it| (it.instance.clone(), it.parent.clone(), it.is_direct_child));
        let Some((instance, parent, is_direct_child)) = read else { return };
        let costs = &instance.scene.costs;
        let has_time_to_free = || {
            let cost = costs.free.typical().or(costs.instantiate.typical()).unwrap_or(f64::INFINITY);
            self.scheduler.budget.borrow().fits(so_far.milliseconds() + cost)
        };
        if (instance.is_unwanted.get() && has_time_to_free())
            || (is_direct_child && !instance.came_in_stages())
            || parent.replicates(&instance.scene)
        {
            self.pool.free_now(&instance);
        } else {
            self.pool.put_away(&instance);
            if parent.kind.dimension().is_none() {
                parent.renew_exit_marker();
            }
        }
        self.remove_row(life);
    }
}
