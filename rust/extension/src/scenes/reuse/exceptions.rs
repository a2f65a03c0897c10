//! Collision exceptions that bodies outside the pool have with a parked one. A freed body's would end with it.
//!
//! Nothing lists the bodies that have an exception with a given one, so the tree is walked for them.

use std::cell::Cell;

use godot::classes::Engine;
use godot::prelude::*;
use rustc_hash::FxHashSet;
use spawn_budget_core::{Need, Offer};

use crate::engine::{StateCell, direct, name};
use crate::scenes::handlers::collision_exceptions;
use crate::scenes::instance::Instance;
use crate::scenes::pool::Pool;
use crate::scheduler::{Payer, Worker};
use crate::space::Movers;

const MOST_BODIES: usize = 64;
const SECONDS_PER_WALK: f64 = 2.0;
const SLICE_MILLISECONDS: f64 = 0.1;

/// A body outside the pool, and one that it does not collide with.
struct Exception {
    body: Gd<Node>,
    other: InstanceId,
}

#[derive(Default)]
pub(super) struct Exceptions {
    outside_bodies: Movers,
    wants_a_walk: Cell<bool>,
    /// In game time.
    next_walk: Cell<f64>,
    known: StateCell<Vec<Exception>>,
    /// The process frame in which `known` was read.
    read_in: Cell<Option<u64>>,
}

impl Exceptions {
    pub fn request_walk(&self, now: f64) {
        self.wants_a_walk.set(now >= self.next_walk.get());
    }

    fn read(&self) {
        let mut known = Vec::new();
        for body in self.outside_bodies.bodies(MOST_BODIES) {
            for other in collision_exceptions(&body).into_iter().flatten() {
                known.push(Exception { body: body.clone(), other: other.instance_id() });
            }
        }
        self.known.replace(known);
    }
}

struct WalkingWorker<'a>(&'a Pool);

impl Worker for WalkingWorker<'_> {
    fn offer(&self) -> Option<Offer> {
        let is_wanted = self.0.reuse.exceptions.wants_a_walk.get();
        is_wanted.then_some(Offer { milliseconds: SLICE_MILLISECONDS, need: Need::Spare })
    }

    fn work(&self) -> Payer {
        self.0.walk_a_slice();
        Payer::default()
    }
}

impl Pool {
    /// Finds the bodies outside the pool, for as long as instances with colliders are being reused.
    pub fn walking_worker(&self) -> impl Worker {
        WalkingWorker(self)
    }

    pub(super) fn end_exceptions_with(&self, instance: &Instance) {
        let exceptions = &self.reuse.exceptions;
        let frame = Some(Engine::singleton().get_process_frames());
        if exceptions.read_in.replace(frame) != frame {
            self.walk_a_slice();
            exceptions.read();
        }
        let with_it: Vec<_> = exceptions.known.borrow_mut().extract_if(.., |it| instance.owns(it.other)).collect();
        for Exception { body, other } in with_it {
            if let Some(mut body) = direct::alive(&body)
                && let Ok(other) = Gd::<Node>::try_from_instance_id(other)
            {
                body.call(name!(c"remove_collision_exception_with"), vslice![other]);
            }
        }
    }

    fn walk_a_slice(&self) {
        let exceptions = &self.reuse.exceptions;
        let holders: FxHashSet<_> = self.reuse.free_lists.borrow().keys().map(|(holder, _)| *holder).collect();
        let is_done = exceptions.outside_bodies.walk_a_slice(|node| !holders.contains(&node.instance_id_unchecked()));
        if is_done {
            exceptions.wants_a_walk.set(false);
            exceptions.next_walk.set(self.now.get() + SECONDS_PER_WALK);
        }
    }
}
