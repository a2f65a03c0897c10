//! Collision exceptions that bodies outside the pool have with a parked one. A freed body's would end with it.

use std::cell::Cell;

use godot::classes::Engine;
use godot::prelude::*;
use rustc_hash::FxHashSet;
use spawn_budget_core::{Need, Offer};

use crate::engine::{StateCell, direct, name};
use crate::scenes::Pool;
use crate::scenes::handlers::collision_exceptions;
use crate::scenes::instance::Instance;
use crate::scheduler::{Payer, Worker};
use crate::space::Movers;

const MOST_BODIES: usize = 64;
const SECONDS_PER_WALK: f64 = 2.0;
const SLICE_MILLISECONDS: f64 = 0.1;

#[derive(Default)]
pub struct Exceptions {
    outsiders: Movers,
    wants_a_walk: Cell<bool>,
    next_walk: Cell<f64>,
    /// The frame of the last look, and who had an exception with whom.
    looked_in: Cell<Option<u64>>,
    pairs: StateCell<Vec<(Gd<Node>, InstanceId)>>,
}

struct Walker<'a>(&'a Pool);

impl Worker for Walker<'_> {
    fn offer(&self) -> Option<Offer> {
        self.0.exceptions.wants_a_walk.get().then_some(Offer { milliseconds: SLICE_MILLISECONDS, need: Need::Spare })
    }

    fn work(&self) -> Payer {
        self.0.walk_a_slice();
        Payer::default()
    }
}

impl Pool {
    /// Finds the bodies outside the pool, for as long as instances with colliders are being reused.
    pub fn walking_worker(&self) -> impl Worker {
        Walker(self)
    }

    pub fn want_outsiders_known(&self) {
        self.exceptions.wants_a_walk.set(self.now.get() >= self.exceptions.next_walk.get());
    }

    fn walk_a_slice(&self) {
        let holders: FxHashSet<_> = self.free_lists.borrow().keys().map(|(holder, _)| *holder).collect();
        if self.exceptions.outsiders.walk_a_slice(|node| !holders.contains(&node.instance_id_unchecked())) {
            self.exceptions.wants_a_walk.set(false);
            self.exceptions.next_walk.set(self.now.get() + SECONDS_PER_WALK);
        }
    }

    pub fn end_exceptions_with(&self, instance: &Instance) {
        let Exceptions { outsiders, looked_in, pairs, .. } = &self.exceptions;
        let frame = Some(Engine::singleton().get_process_frames());
        if looked_in.replace(frame) != frame {
            self.walk_a_slice();
            let with_others = |body: Gd<Node>| {
                let others: Vec<_> = collision_exceptions(&body).into_iter().flatten().collect();
                others.into_iter().map(move |other| (body.clone(), other.instance_id()))
            };
            pairs.replace(outsiders.bodies(MOST_BODIES).into_iter().flat_map(with_others).collect());
        }
        let own: Vec<_> = pairs.borrow_mut().extract_if(.., |(_, other)| instance.owns(*other)).collect();
        for (body, other) in own {
            if let Some((mut body, other)) = direct::alive(&body).zip(Gd::<Node>::try_from_instance_id(other).ok()) {
                body.call(name!(c"remove_collision_exception_with"), vslice![other]);
            }
        }
    }
}
