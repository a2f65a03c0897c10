//! The signal `budget_available`, for loops that the game runs itself.

use std::cell::Cell;

use godot::prelude::*;
use spawn_budget_core::Offer;

use super::Jobs;
use crate::engine::{emit, name};
use crate::scheduler::{Payer, Scheduler, Worker};

#[derive(Default)]
pub(super) struct Availability {
    is_due: Cell<bool>,
    /// A frame whose budget is spent before the workers run goes without the signal, but never two in a row.
    was_withheld: Cell<bool>,
}

struct Announcer<'a> {
    availability: &'a Availability,
    server: InstanceId,
}

impl Worker for Announcer<'_> {
    fn offer(&self) -> Option<Offer> {
        self.availability.is_due.get().then_some(Offer::costing(0.0))
    }

    fn work(&self) -> Payer {
        self.availability.is_due.set(false);
        self.availability.was_withheld.set(false);
        emit(self.server, name!(c"budget_available"), &[]);
        Payer::default()
    }
}

impl Jobs {
    pub fn availability_worker(&self, server: InstanceId, scheduler: &Scheduler) -> impl Worker {
        let Availability { is_due, was_withheld } = &self.availability;
        let is_awaited =
            Gd::<Object>::try_from_instance_id(server).is_ok_and(|it| it.has_connections(name!(c"budget_available")));
        if !is_awaited {
            is_due.set(false);
        } else if scheduler.budget.borrow().fits(0.0) {
            is_due.set(true);
        } else {
            is_due.set(was_withheld.get());
            was_withheld.set(true);
        }
        Announcer { availability: &self.availability, server }
    }
}
