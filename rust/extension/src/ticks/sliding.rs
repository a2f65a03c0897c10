//! `move_and_slide()` takes the engine's delta, not the script's. Called once in N ticks it covers 1/N of the way, and
//! this makes up the rest.

use std::cell::Cell;

use godot::classes::CharacterBody3D;
use godot::prelude::*;

use crate::engine::direct::character_body as character;
use crate::engine::direct::node_3d::get_global_position;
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
        let start = get_global_position(&body);
        let airborne_velocity = (!character::is_on_floor(&body)).then(|| character::get_velocity(&body));
        self.0.set(Some(Call { ticks: ticks as f32, airborne_velocity, has_slid: false }));
        callback();
        let Some((call, body)) = self.0.take().filter(|call| !call.has_slid).zip(in_tree(&body)) else { return };
        let moved = get_global_position(&body) - start;
        if moved != Vector3::ZERO
            && moved.distance_to(character::get_position_delta(&body)) < SAME_MOVE.min(moved.length() / 2.0)
        {
            slide(&body, call, call.ticks - 1.0);
        }
    }

    /// For the client's own `move_and_slide`.
    pub fn slide_for_whole_call(&self, body: &Gd<CharacterBody3D>) -> bool {
        let Some(call) = self.0.get() else { return character::move_and_slide(body) };
        self.0.set(Some(Call { has_slid: true, ..call }));
        slide(body, call, call.ticks)
    }
}

fn slide(body: &Gd<CharacterBody3D>, call: Call, ticks: f32) -> bool {
    let (velocity, up, snap) =
        (character::get_velocity(body), character::get_up_direction(body), character::get_floor_snap_length(body));
    // The script has added all its gravity at once. At full rate the earlier ticks would have been slower.
    let gained = call
        .airborne_velocity
        .filter(|_| !character::is_on_floor(body))
        .map_or(0.0, |before| (velocity - before).dot(up).min(0.0));
    character::set_velocity(body, velocity * ticks - up * gained * (call.ticks - 1.0) / 2.0);
    // A longer step down a slope has further to drop.
    character::set_floor_snap_length(body, snap * f64::from(ticks.max(1.0)));
    let collided = character::move_and_slide(body);

    let slid = character::get_velocity(body) / ticks;
    character::set_floor_snap_length(body, snap);
    let is_unhindered = !collided && !character::is_on_floor(body);
    character::set_velocity(body, if is_unhindered { velocity } else { slid });
    collided
}
