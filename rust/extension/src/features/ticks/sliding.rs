//! `move_and_slide()` takes the engine's delta, not the script's. Called once in N ticks it covers 1/N of the way, and
//! this makes up the rest.

use std::cell::Cell;

use glam::Vec3;

use super::dimensions::CharacterBody;

/// How closely a move must match the body's last slide to be taken for one, in metres.
const SAME_MOVE: f32 = 1e-3;

/// The call of a script's callback that is running.
#[derive(Clone, Copy)]
struct Call {
    /// How many of the engine's deltas it stands for.
    ticks: f32,
    /// The velocity at its start, if the body was in the air.
    airborne_velocity: Option<Vec3>,
    /// Whether the script has called the client's `move_and_slide`.
    has_slid: bool,
}

#[derive(Default)]
pub struct Sliding(Cell<Option<Call>>);

impl Sliding {
    /// Runs a script's callback, then slides the body the rest of the way if the script slid it once.
    pub fn around(&self, body: Option<&dyn CharacterBody>, ticks: f64, callback: impl FnOnce()) {
        let is_throttled = ticks > 1.001 && ticks.is_finite();
        let start = if is_throttled { body.and_then(|body| body.position()) } else { None };
        let (Some(body), Some(start)) = (body, start) else {
            callback();
            return;
        };

        let airborne_velocity = (!body.is_on_floor()).then(|| body.velocity());
        self.0.set(Some(Call { ticks: ticks as f32, airborne_velocity, has_slid: false }));
        callback();
        let Some(call) = self.0.take().filter(|call| !call.has_slid) else { return };
        let Some(end) = body.position() else { return };
        let moved = end - start;
        if moved != Vec3::ZERO && moved.distance(body.position_delta()) < SAME_MOVE.min(moved.length() / 2.0) {
            slide(body, call, call.ticks - 1.0);
        }
    }

    /// For the client's own `move_and_slide`.
    pub fn slide_for_whole_call(&self, body: &dyn CharacterBody) -> bool {
        let Some(call) = self.0.get() else { return body.slide() };
        self.0.set(Some(Call { has_slid: true, ..call }));
        slide(body, call, call.ticks)
    }
}

/// Slides the body once, as far as it would go in so many ticks. True if it collided.
fn slide(body: &dyn CharacterBody, call: Call, ticks: f32) -> bool {
    let velocity = body.velocity();
    let up = body.up();
    // The script has added all its gravity at once. At full rate the earlier ticks would have been slower.
    let gained = match call.airborne_velocity {
        Some(before) if !body.is_on_floor() => (velocity - before).dot(up).min(0.0),
        _ => 0.0,
    };
    body.set_velocity(velocity * ticks - up * gained * (call.ticks - 1.0) / 2.0);
    // A longer step down a slope has further to drop.
    let collided = body.slide_snapping(ticks.max(1.0));
    let slid = body.velocity() / ticks;
    let is_unhindered = !collided && !body.is_on_floor();
    body.set_velocity(if is_unhindered { velocity } else { slid });
    collided
}
