//! Where a body of a member's size can go: round walls, and over the floors of `floors.rs`. Each answer is
//! `None` where the level has yet to be read.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::body::{Body, NO_POLYGON, at_height};
use super::level::{Column, Level, Touch};
use super::navigation::{FIRST_CROSSING, Navmesh};
use super::walker::Walker;
use crate::Bounds;

/// A stride is tested for walls in legs of at least this length. A short one is a single leg.
const LEG: f32 = 1.0;
const LONGEST_SINGLE_LEG: f32 = 2.0;
const MOST_LEGS: usize = 256;
/// Near a wall it is taken in steps of so many radii, which can pass none.
pub(super) const STEP_IN_RADII: f32 = 0.7;
const MOST_PUSHES: usize = 4;
/// It may overlap a wall by so many radii, which lets it settle in a corner.
const LEEWAY: f32 = 0.05;
/// The rise of the steepest floor that it walks up.
pub(super) const STEEPEST: f32 = 1.05;
/// A blow is aimed this far above its target's origin, which is often on the floor.
const AIM_HEIGHT: f32 = 0.15;

#[derive(Clone, Copy, Debug)]
pub(super) struct Footing {
    pub at: Vec2,
    pub y: f32,
    pub polygon: u32,
}

impl Footing {
    /// One that is on a link is in no polygon.
    #[inline]
    pub fn of(body: &Body) -> Self {
        Self {
            at: body.at,
            y: body.y,
            polygon: if body.polygon() < FIRST_CROSSING { body.polygon() } else { NO_POLYGON },
        }
    }

    pub fn position(&self) -> Vec3 {
        at_height(self.at, self.y)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Stride {
    pub end: Footing,
    /// It did not end where it was meant to.
    pub is_hindered: bool,
    /// It had to be taken in small steps.
    pub is_careful: bool,
    /// It met a wall, or the brink of the ground.
    pub has_touched: bool,
    /// It began in a wall, and ends at the nearest free spot.
    pub has_escaped: bool,
    /// It made little of its way. The caller sets this.
    pub is_stopped: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Walking<'a> {
    pub level: &'a Level,
    pub navmesh: &'a Navmesh,
    pub walker: Walker,
}

impl Walking<'_> {
    /// As far towards the point as it gets, sliding along what is in its way.
    #[inline]
    pub fn stride(&self, from: Footing, to: Vec2) -> Option<Stride> {
        let mut stride = Stride {
            end: from,
            is_hindered: false,
            is_careful: false,
            has_touched: false,
            has_escaped: false,
            is_stopped: false,
        };
        let length = from.at.distance(to);
        let longest = LEG.max(2.5 * self.walker.radius);
        if length <= longest.max(LONGEST_SINGLE_LEG) {
            self.take_leg(&mut stride, to, length)?;
        } else {
            self.take_legs(&mut stride, to, length, longest)?;
        }
        Some(stride)
    }

    #[cold]
    fn take_legs(&self, stride: &mut Stride, to: Vec2, length: f32, longest: f32) -> Option<()> {
        let count = (length / longest).ceil();
        let leg = (to - stride.end.at) / count;
        for index in 0..(count as usize).min(MOST_LEGS) {
            let before = stride.end.at;
            if self.take_leg(stride, before + leg, length / count).is_none() {
                stride.is_hindered = true;
                return (index > 0).then_some(());
            }
            if stride.has_escaped || stride.end.at == before {
                break;
            }
        }
        stride.is_hindered |= count as usize > MOST_LEGS;
        Some(())
    }

    #[inline]
    fn take_leg(&self, stride: &mut Stride, to: Vec2, length: f32) -> Option<()> {
        let from = stride.end;
        let Walker { radius, step, lift, floors, navigation_layers, .. } = self.walker;
        let is_on_the_mesh = from.polygon != NO_POLYGON;
        let (at, polygon) = if is_on_the_mesh {
            self.navmesh.walk(from.polygon, from.at, to, navigation_layers)
        } else {
            (to, NO_POLYGON)
        };
        if let Some((floor, layers)) = self.level.clearing_at(from.at.min(at) - radius, from.at.max(at) + radius) {
            let floor = floor + lift;
            let stands_on_it = floors & u64::from(layers) != 0 && (floor - from.y).abs() <= step;
            let is_level = || {
                !is_on_the_mesh
                    || (self.navmesh.height(polygon, at) - from.y).abs() <= if stands_on_it { 1.0 } else { 0.0 }
            };
            if (stands_on_it || floor == f32::NEG_INFINITY) && is_level() {
                stride.is_hindered |= at != to;
                stride.end = Footing { at, y: if stands_on_it { floor } else { from.y }, polygon };
                return Some(());
            }
        }
        self.take_leg_among_things(stride, [at, to], length)
    }

    /// `at` is as near to `to` as the navmesh lets it come.
    fn take_leg_among_things(&self, stride: &mut Stride, [at, to]: [Vec2; 2], length: f32) -> Option<()> {
        let from = stride.end;
        let Walker { radius, height, step, walls, .. } = self.walker;
        let swept = Bounds {
            min: at_height(from.at.min(at) - radius, from.y + step),
            max: at_height(from.at.max(at) + radius, from.y + height + length),
        };
        if !self.level.may_have_walls(swept, walls)?
            && let Some(end) = self.move_over_floor(from, to, length)?
            && end.y >= from.y - step
            && (end.polygon != NO_POLYGON || self.has_no_gap(from, end)?)
        {
            stride.is_hindered |= end.at != to;
            stride.end = end;
            return Some(());
        }
        self.take_steps(stride, to, length)
    }

    fn take_steps(&self, stride: &mut Stride, to: Vec2, length: f32) -> Option<()> {
        let count = (length / (STEP_IN_RADII * self.walker.radius)).ceil().max(1.0);
        let shift = (to - stride.end.at) / count;
        stride.is_careful = true;
        for _ in 0..count as usize {
            let before = stride.end.at;
            self.take_step(stride, shift)?;
            stride.is_hindered |= stride.end.at != before + shift;
            if stride.has_escaped || stride.end.at == before {
                break;
            }
        }
        Some(())
    }

    fn take_step(&self, stride: &mut Stride, shift: Vec2) -> Option<()> {
        let from = stride.end;
        let radius = self.walker.radius;
        let mut at = from.at + shift;
        let mut is_free = false;
        for _ in 0..MOST_PUSHES {
            let Some(Touch { contact, .. }) = self.deepest_touch(at, from.y, shift)? else {
                is_free = true;
                break;
            };
            stride.has_touched = true;
            // No further than this, or one wall could push it through another.
            at = from.at
                + (at + contact.normal * (contact.depth + 0.002 * radius) - from.at).clamp_length_max(0.9 * radius);
        }
        let mut end = self.move_over_floor(from, at, from.at.distance(at))?;
        if end.is_none() {
            stride.has_touched = true;
            end = self.move_along_brink(from, at - from.at)?;
        }
        if let Some(mut end) = end {
            let is_checked = is_free && end.at == at;
            let has_changed_height = (end.y - from.y).abs() > 0.01;
            if (is_checked && !has_changed_height) || self.fits(end.at, end.y, shift)? {
                stride.end = end;
                return Some(());
            }
            // It stays on a ledge until all of it is over the edge.
            if end.y < from.y && (is_checked || self.fits(end.at, from.y, shift)?) {
                end.y = from.y;
                stride.end = end;
                return Some(());
            }
        }
        stride.has_touched = true;
        if let Some(touch) = self.deepest_touch(from.at, from.y, Vec2::ZERO)?
            && touch.contact.depth > 2.0 * LEEWAY * radius
            && let Some(free) = self.nearest_free_spot(from, touch)?
        {
            stride.end = free;
            stride.has_escaped = true;
        }
        Some(())
    }

    /// How far it gets that way before anything hinders it, up to `most`.
    pub fn free_length(&self, mut from: Footing, way: Vec2, most: f32) -> f32 {
        let mut length = 0.0;
        while length < most
            && let Some(stride) = self.stride(from, from.at + way * LEG)
        {
            length += (stride.end.at - from.at).dot(way).max(0.0);
            if stride.is_hindered {
                break;
            }
            from = stride.end;
        }
        length
    }

    /// Whether it can walk straight to a point nearby, give or take a brush with a wall.
    pub fn gets_to(&self, from: Footing, point: Vec2) -> bool {
        self.stride(from, point).is_some_and(|stride| stride.end.at.distance(point) <= 0.05 * self.walker.radius)
    }

    /// Whether one that is this much wider might touch a wall there.
    pub fn is_near_a_wall(&self, footing: Footing, margin: f32) -> Option<bool> {
        let Walker { radius, height, step, walls, .. } = self.walker;
        let column =
            Column { at: footing.at, radius: radius + margin, bottom: footing.y + step, top: footing.y + height };
        self.level.may_have_walls(column.bounds(), walls)
    }

    fn fits(&self, at: Vec2, y: f32, motion: Vec2) -> Option<bool> {
        Some(self.deepest_touch(at, y, motion)?.is_none_or(|it| it.contact.depth <= LEEWAY * self.walker.radius))
    }

    fn deepest_touch(&self, at: Vec2, y: f32, motion: Vec2) -> Option<Option<Touch>> {
        let mut deepest = None::<Touch>;
        self.visit_touches(at, y, motion, |touch| {
            if deepest.is_none_or(|deepest| touch.contact.depth > deepest.contact.depth)
                && !self.is_a_stair(at, y, &touch)
            {
                deepest = Some(touch);
            }
        })?;
        Some(deepest)
    }

    fn visit_touches(&self, at: Vec2, y: f32, motion: Vec2, mut visit: impl FnMut(Touch)) -> Option<()> {
        let Walker { radius, height, step, walls, passes, .. } = self.walker;
        self.level.visit_touches(&Column { at, radius, bottom: y + step, top: y + height }, motion, walls, |touch| {
            if touch.layers & u64::from(passes) == 0 {
                visit(touch);
            }
        })
    }

    /// Whether the wall is only a step above the floor at its foot, which is higher than the floor under the member.
    fn is_a_stair(&self, at: Vec2, y: f32, touch: &Touch) -> bool {
        let Walker { radius, step, floors, .. } = self.walker;
        if touch.top > y + 2.0 * step + STEEPEST * radius || touch.contact.is_inside || floors & touch.layers == 0 {
            return false;
        }
        let foot = at - touch.contact.normal * (radius - touch.contact.depth - 0.03).max(0.0);
        // From just under the top, which is a floor too.
        self.level
            .storey_at(at_height(foot, touch.top - 0.003), floors)
            .is_some_and(|storey| touch.top - storey.below <= step)
    }

    /// For one that a door has closed on, or that was put in a wall. No other wall may be on the way there.
    #[cold]
    fn nearest_free_spot(&self, from: Footing, touch: Touch) -> Option<Option<Footing>> {
        const DISTANCES_IN_RADII: [f32; 13] = [0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.5, 7.0, 10.0, 16.0, 26.0, 40.0];
        const DIRECTIONS: usize = 12;
        const CRUSHED_IN_RADII: f32 = 0.2;
        let radius = self.walker.radius;
        let from = Footing { polygon: NO_POLYGON, ..from };
        let (mut around, mut crushing) = (Vec::new(), Vec::new());
        self.visit_touches(from.at, from.y, Vec2::ZERO, |Touch { contact, solid, .. }| {
            around.extend(contact.is_inside.then_some(solid));
            crushing.extend((contact.depth > CRUSHED_IN_RADII * radius).then_some(solid));
        })?;
        let distances = if around.is_empty() { &DISTANCES_IN_RADII[..7] } else { &DISTANCES_IN_RADII[..] };
        let mut hidden = None;
        for (distance, turn) in distances.iter().flat_map(|it| (0..DIRECTIONS).map(move |turn| (it * radius, turn))) {
            let angle = turn.div_ceil(2) as f32 * TAU / DIRECTIONS as f32 * if turn % 2 == 0 { 1.0 } else { -1.0 };
            let at = from.at + touch.contact.normal.rotate(Vec2::from_angle(angle)) * distance;
            if self.deepest_touch(at, from.y, Vec2::ZERO)?.is_some() {
                continue;
            }
            let spot = Footing { at, ..from };
            if self.sees(from.position(), spot.position(), |solid| around.contains(&solid))? {
                return Some(Some(spot));
            }
            // In the depth of a wall that is made of several solids, every way out leads through another. So it does for
            // one that a door has wedged against a wall.
            let passes = |solid| !around.is_empty() || crushing.contains(&solid);
            if hidden.is_none() && self.sees(from.position(), spot.position(), passes)? {
                hidden = Some(spot);
            }
        }
        Some(hidden)
    }

    /// What `choose` makes of the first wall that is within `depth` ahead and faces it.
    pub fn first_ahead<T>(
        &self,
        from: Footing,
        way: Vec2,
        depth: f32,
        choose: impl Fn(u64, u64) -> Option<T>,
    ) -> Option<Option<T>> {
        let count = (depth / (STEP_IN_RADII * self.walker.radius)).ceil().max(1.0);
        for index in 1..=count as usize {
            let at = from.at + way * depth * index as f32 / count;
            let mut chosen = None;
            let mut is_blocked = false;
            self.visit_touches(at, from.y, way, |touch| {
                if touch.contact.normal.dot(way) < -0.5 && !self.is_a_stair(at, from.y, &touch) {
                    // A door's obstacle may be a little larger than the door.
                    is_blocked |= touch.layers & self.walker.colliders() != 0;
                    chosen = chosen.take().or_else(|| choose(touch.solid, touch.layers));
                }
            })?;
            if is_blocked {
                return Some(chosen);
            }
        }
        Some(None)
    }

    /// Whether nothing that it could not step over is between two places to stand, but for what it `passes`.
    pub fn sees(&self, from: Vec3, to: Vec3, passes: impl Fn(u64) -> bool) -> Option<bool> {
        let knee = Vec3::Y * (self.walker.step + 0.05);
        self.level.is_clear(from + knee, to + knee, self.walker.walls, passes)
    }

    /// Whether no wall or floor is between its chest and the target, but for the target's own.
    pub fn can_strike(&self, feet: Vec3, target: Vec3, key: u64) -> Option<bool> {
        let chest = feet + Vec3::Y * (self.walker.height / 2.0);
        let passes = |solid| self.level.is_part_of(solid, key);
        self.level.is_clear(chest, target + Vec3::Y * AIM_HEIGHT, self.walker.colliders(), passes)
    }
}
