//! A character body's straight walk. `move_and_slide()` goes one tick's way whatever the script's `delta` is, so the
//! way of the skipped ticks is made up before the call, once physics has shown that nothing lies on it.

use std::cell::Cell;
use std::rc::Rc;

use glam::Vec3;
use spawn_budget_core::ticks::skipping::{Span, seconds_for_a_step};
use spawn_budget_core::ticks::{FLOOR_CLEARANCE, FLOOR_REACH, Stride};

use super::dimensions::CharacterBody;

/// A call of the client's own `move_and_slide`.
#[derive(Clone, Copy)]
struct ClientSlide {
    asked_velocity: Vec3,
    collided: bool,
}

/// What a client's `move_and_slide` shares with the callback that is running.
#[derive(Default)]
pub struct Sliding {
    /// A slide whose way is known to be clear, and how it comes out.
    cleared: Cell<Option<(ClientSlide, Stride)>>,
    last: Cell<Option<ClientSlide>>,
}

impl Sliding {
    /// For the client's `move_and_slide`. It asks physics nothing if the body walks on as in the last call.
    pub fn slide(&self, body: &dyn CharacterBody) -> bool {
        let asked_velocity = body.velocity();
        let collided = match self.cleared.take() {
            Some((slide, stride)) if slide.asked_velocity == asked_velocity => {
                body.shift(stride.step);
                body.set_velocity(stride.velocity);
                slide.collided
            }
            _ => body.slide(),
        };
        self.last.set(Some(ClientSlide { asked_velocity, collided }));
        collided
    }
}

/// The motion of one script's body.
pub(super) struct Walk {
    body: Rc<dyn CharacterBody>,
    last: Cell<Option<Stride>>,
    /// If that made the whole of the last stride.
    client_slide: Cell<Option<ClientSlide>>,
    is_steady: Cell<bool>,
}

impl Walk {
    pub fn new(body: Rc<dyn CharacterBody>) -> Self {
        Self { body, last: Cell::default(), client_slide: Cell::default(), is_steady: Cell::default() }
    }

    /// Takes the body along the way of the skipped ticks. False, and it stays, if something could have happened there.
    pub fn make_up(&self, span: Span, sliding: &Sliding) -> bool {
        let Some(stride) = self.last.get() else { return false };
        if stride.step == Vec3::ZERO {
            return true;
        }
        let way = stride.way_in(span.skipped());
        let client_slide = if stride.delta == span.delta { self.client_slide.get() } else { None };
        if !self.is_clear(&stride, if client_slide.is_some() { way + stride.step } else { way }) {
            self.is_steady.set(false);
            return false;
        }
        self.body.shift(way);
        sliding.cleared.set(client_slide.map(|slide| (slide, stride)));
        true
    }

    /// Runs a callback that slides the body for one tick of `delta`. Returns the horizon that its motion allows.
    pub fn follow(&self, delta: f64, thickness: f32, sliding: &Sliding, callback: impl FnOnce()) -> f64 {
        let start = self.body.position();
        sliding.last.take();
        callback();
        sliding.cleared.take();
        let stride = start.and_then(|start| self.stride_from(start, delta));
        let is_repeated = stride.zip(self.last.replace(stride)).is_some_and(|(now, last)| now.repeats(&last));
        let was_steady = self.is_steady.take();
        let Some(stride) = stride else { return 0.0 };
        // What the body touches may move, or start to. That is looked at once, and then by `make_up` as it walks.
        if !is_repeated || !(was_steady || self.is_clear(&stride, stride.step)) {
            return 0.0;
        }
        self.is_steady.set(true);
        let slide = sliding.last.take();
        let is_the_only_one = slide.is_some() && stride.is_one_slide_of(self.body.position_delta());
        self.client_slide.set(if is_the_only_one { slide } else { None });
        seconds_for_a_step(stride.step.length(), delta, thickness)
    }

    fn stride_from(&self, start: Vec3, delta: f64) -> Option<Stride> {
        let body = &self.body;
        let end = body.position()?;
        Stride::new(start, end, delta, body.velocity(), body.floor_normal(), body.is_on_wall_or_ceiling())
    }

    fn is_clear(&self, stride: &Stride, way: Vec3) -> bool {
        let lift = stride.floor_normal.unwrap_or_default() * FLOOR_CLEARANCE;
        (way == Vec3::ZERO || !self.body.would_collide(lift, way)) && self.has_firm_floor(stride, way)
    }

    /// So far from where the body is. True of one that is off the floor.
    fn has_firm_floor(&self, stride: &Stride, offset: Vec3) -> bool {
        let Some(normal) = stride.floor_normal else { return true };
        self.body.would_land_on_firm_ground(offset - normal * FLOOR_REACH, -normal * FLOOR_CLEARANCE)
    }
}
