//! `move_and_slide()` takes the engine's delta, not the script's. Called once in N ticks it covers 1/N of the way, and
//! this makes up the rest.

use std::cell::Cell;

use godot::classes::CharacterBody3D;
use godot::prelude::*;

use crate::runtime::in_tree;

/// How closely a move must match the body's last slide to be taken for one, in metres.
const SAME_MOVE: f32 = 1e-3;

#[derive(Clone, Copy)]
struct Call {
    /// How many of the engine's deltas it stands for.
    ticks: f32,
    /// The velocity at its start, if the body was in the air.
    airborne_velocity: Option<Vector3>,
    has_slid: bool,
}

#[derive(Default)]
pub(super) struct Sliding(Cell<Option<Call>>);

impl Sliding {
    /// Runs a script's callback, then slides the body the rest of the way if the script slid it once.
    pub fn around(&self, body: Option<&Gd<CharacterBody3D>>, ticks: f64, callback: impl FnOnce()) {
        let Some(body) = body.and_then(in_tree).filter(|_| ticks > 1.001 && ticks.is_finite()) else {
            return callback();
        };
        let start = body.get_global_position();
        let airborne_velocity = (!body.is_on_floor()).then(|| body.get_velocity());
        self.0.set(Some(Call { ticks: ticks as f32, airborne_velocity, has_slid: false }));
        callback();
        let Some((call, body)) = self.0.take().filter(|call| !call.has_slid).zip(in_tree(&body)) else { return };
        let moved = body.get_global_position() - start;
        if moved != Vector3::ZERO && moved.distance_to(body.get_position_delta()) < SAME_MOVE.min(moved.length() / 2.0)
        {
            slide(body, call, call.ticks - 1.0);
        }
    }

    /// For the client's own `move_and_slide`.
    pub fn slide_for_whole_call(&self, mut body: Gd<CharacterBody3D>) -> bool {
        let Some(call) = self.0.get() else { return body.move_and_slide() };
        self.0.set(Some(Call { has_slid: true, ..call }));
        slide(body, call, call.ticks)
    }
}

fn slide(mut body: Gd<CharacterBody3D>, call: Call, ticks: f32) -> bool {
    let (velocity, up, snap) = (body.get_velocity(), body.get_up_direction(), body.get_floor_snap_length());
    // The script has added all its gravity at once. At full rate the earlier ticks would have been slower.
    let gained = call
        .airborne_velocity
        .filter(|_| !body.is_on_floor())
        .map_or(0.0, |before| (velocity - before).dot(up).min(0.0));
    body.set_velocity(velocity * ticks - up * gained * (call.ticks - 1.0) / 2.0);
    // A longer step down a slope has further to drop.
    body.set_floor_snap_length(snap * ticks.max(1.0));
    let collided = body.move_and_slide();
    if body.is_instance_valid() {
        let slid = body.get_velocity() / ticks;
        body.set_floor_snap_length(snap);
        let is_unhindered = !collided && !body.is_on_floor();
        body.set_velocity(if is_unhindered { velocity } else { slid });
    }
    collided
}
