//! Collision exceptions that bodies outside the pool have with a parked one. A freed body's would end with it.

use std::cell::Cell;

use godot::classes::Engine;
use godot::prelude::*;
use rustc_hash::FxHashSet;

use super::{Instance, Pool};
use crate::engine::{StateCell, direct, name};
use crate::space::{DIMENSIONS, Movers};

#[derive(Default)]
pub(super) struct Exceptions {
    outsiders: Movers,
    /// The frame of the last look, and who had an exception with whom.
    looked_in: Cell<Option<u64>>,
    pairs: StateCell<Vec<(Gd<Node>, InstanceId)>>,
}

impl Pool {
    pub(super) fn end_exceptions_with(&self, instance: &Instance) {
        let Exceptions { outsiders, looked_in, pairs } = &self.exceptions;
        let frame = Some(Engine::singleton().get_process_frames());
        if looked_in.replace(frame) != frame {
            let holders: FxHashSet<_> = self.free_lists.borrow().keys().map(|(holder, _)| *holder).collect();
            outsiders.walk_a_slice(|node| !holders.contains(&node.instance_id_unchecked()));
            let with_others = |body: Gd<Node>| {
                let others: Vec<_> =
                    DIMENSIONS.iter().flat_map(|it| it.collision_exceptions(&body)).flatten().collect();
                others.into_iter().map(move |other| (body.clone(), other.instance_id()))
            };
            pairs.replace(outsiders.bodies().into_iter().flat_map(with_others).collect());
        }
        let own: Vec<_> = pairs.borrow_mut().extract_if(.., |(_, other)| instance.owns(*other)).collect();
        for (body, other) in own {
            if let Some((mut body, other)) = direct::alive(&body).zip(Gd::<Node>::try_from_instance_id(other).ok()) {
                body.call(name!(c"remove_collision_exception_with"), vslice![other]);
            }
        }
    }
}
