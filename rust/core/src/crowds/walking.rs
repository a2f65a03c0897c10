//! Where a body of a member's size can go: round walls, over floors, and within the navmesh. Each answer is `None`
//! where the level has yet to be read.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::body::{Body, NO_POLYGON, at_height, flat};
use super::level::{Column, Level, OBSTACLE_SHIFT, Touch};
use super::navigation::{FIRST_CROSSING, Navmesh};
use super::rules::Rules;
use crate::Bounds;

/// A stride is tested for walls in legs of at least this length. A short one is a single leg.
const LEG: f32 = 1.0;
const LONGEST_SINGLE_LEG: f32 = 2.0;
const MOST_LEGS: usize = 256;
/// Near a wall it is taken in steps of so many radii, which can pass none.
const STEP_IN_RADII: f32 = 0.7;
/// In radii. It steps over a gap in the ground that it could not fall into.
const WIDEST_CRACK: f32 = 2.0;
const MOST_PUSHES: usize = 4;
/// It may overlap a wall by so many radii, which lets it settle in a corner.
const LEEWAY: f32 = 0.05;
/// The rise of the steepest floor that it walks up.
const STEEPEST: f32 = 1.05;
/// No floor is looked for further up or down than this.
const FLOOR_REACH: f32 = 20.0;
/// A navmesh cuts through hills. A floor that is further from it than this is another storey.
const NAVMESH_SLACK: f32 = 2.0;
/// One that is further from the navmesh than this walks straight on until it is that near.
const NAVMESH_PULL: f32 = 4.0;
/// A blow is aimed this far above its target's origin, which is often on the floor.
const AIM_HEIGHT: f32 = 0.15;

/// A member's size, and what it heeds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Walker {
    pub radius: f32,
    pub height: f32,
    /// The highest that it steps onto.
    pub step: f32,
    /// The layers that stop it, obstacles included, and those that it stands on.
    pub walls: u64,
    pub floors: u64,
    /// A wall that is on one of these layers does not stop it, whatever else that is on.
    pub passes: u32,
    /// 0 where it has no navmesh to keep to.
    pub navigation_layers: u32,
}

impl Walker {
    pub fn of(rules: &Rules, navmesh: &Navmesh) -> Self {
        let colliders = rules.wall_mask | rules.breakable_mask;
        // An agent avoids the obstacles on the first layer unless it is told otherwise.
        let obstacles = if rules.navigation_layers == 0 { 0 } else { rules.navigation_layers | 1 };
        Self {
            radius: rules.radius,
            height: rules.height,
            step: (rules.height / 5.0).max((rules.height / 2.0).min(0.35)),
            walls: u64::from(colliders) | u64::from(obstacles) << OBSTACLE_SHIFT,
            floors: rules.ground_mask.map_or(0, |ground| u64::from(ground | colliders)),
            passes: 0,
            navigation_layers: if navmesh.is_present() { rules.navigation_layers } else { 0 },
        }
    }

    /// For finding a way, which may lead through what it can break.
    pub fn breaking(self, rules: &Rules) -> Self {
        Self { passes: rules.breakable_mask, ..self }
    }

    /// The walls that stop blows too.
    fn colliders(&self) -> u64 {
        self.walls & u64::from(u32::MAX)
    }
}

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
        let Walker { radius, step, floors, navigation_layers, .. } = self.walker;
        let is_on_the_mesh = from.polygon != NO_POLYGON;
        let (at, polygon) = if is_on_the_mesh {
            self.navmesh.walk(from.polygon, from.at, to, navigation_layers)
        } else {
            (to, NO_POLYGON)
        };
        if let Some((floor, layers)) = self.level.clearing_at(from.at.min(at) - radius, from.at.max(at) + radius) {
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

    /// Whether the floor between two footings has no gap that could be too wide to step over.
    #[inline]
    fn has_no_gap(&self, from: Footing, end: Footing) -> Option<bool> {
        if self.walker.floors == 0 {
            return Some(true);
        }
        let count = (from.at.distance(end.at) / ((WIDEST_CRACK - STEP_IN_RADII) * self.walker.radius)) as usize + 1;
        for index in 1..count {
            let at = from.at.lerp(end.at, index as f32 / count as f32);
            if !self.has_floor_at(at, from.y.max(end.y))? {
                return Some(false);
            }
        }
        Some(true)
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

    fn move_along_brink(&self, from: Footing, shift: Vec2) -> Option<Option<Footing>> {
        let [along_x, along_z] = [shift.with_y(0.0), shift.with_x(0.0)];
        for part in if shift.x.abs() > shift.y.abs() { [along_x, along_z] } else { [along_z, along_x] } {
            if let Some(end) = self.move_over_floor(from, from.at + part, part.length())? {
                return Some(Some(end));
            }
        }
        Some(None)
    }

    /// Within the navmesh, and with no regard to walls. The inner `None` is for a step off the last floor.
    #[inline]
    fn move_over_floor(&self, from: Footing, to: Vec2, length: f32) -> Option<Option<Footing>> {
        let Walker { step, floors, navigation_layers, .. } = self.walker;
        let highest = from.y + step + STEEPEST * length;
        if from.polygon != NO_POLYGON {
            let (at, polygon) = self.navmesh.walk(from.polygon, from.at, to, navigation_layers);
            return Some(Some(Footing { at, y: self.floor_on_mesh(polygon, at, highest)?, polygon }));
        }
        let at_y = |y| Some(Some(Footing { at: to, y, polygon: NO_POLYGON }));
        if floors == 0 {
            return at_y(from.y);
        }
        let storey = self.level.storey_at(at_height(to, highest), floors)?;
        if storey.below >= from.y - FLOOR_REACH {
            return at_y(storey.below);
        }
        if self.walker.colliders() != 0 && length > 0.0 && self.has_floor_at(from.at, from.y)? {
            let beyond = from.at + (to - from.at).normalize_or_zero() * WIDEST_CRACK * self.walker.radius;
            return if self.has_floor_at(beyond, from.y)? { at_y(from.y) } else { Some(None) };
        }
        at_y(if storey.above <= from.y + FLOOR_REACH { storey.above } else { from.y })
    }

    pub fn has_floor_at(&self, at: Vec2, y: f32) -> Option<bool> {
        if self.walker.floors == 0 {
            return Some(false);
        }
        Some(self.level.storey_at(at_height(at, y + self.walker.step), self.walker.floors)?.below >= y - FLOOR_REACH)
    }

    /// The highest floor up to `highest` that belongs to the polygon, or else the polygon's own height.
    #[inline]
    fn floor_on_mesh(&self, polygon: u32, at: Vec2, highest: f32) -> Option<f32> {
        let on_mesh = self.navmesh.height(polygon, at);
        if self.walker.floors == 0 {
            return Some(on_mesh);
        }
        let storey = self.level.storey_at(at_height(at, highest), self.walker.floors)?;
        let is_near = |floor: &f32| (floor - on_mesh).abs() <= NAVMESH_SLACK;
        Some([storey.below, storey.above].into_iter().find(is_near).unwrap_or(on_mesh))
    }

    /// For a point on the navmesh, which hovers.
    pub fn floor_near(&self, point: Vec3) -> f32 {
        let storey = if self.walker.floors == 0 {
            None
        } else {
            self.level.storey_at(point + Vec3::Y * 0.3, self.walker.floors)
        };
        storey.map(|it| it.below).filter(|floor| point.y - floor <= NAVMESH_SLACK).unwrap_or(point.y)
    }

    /// Where one stands that is at this point. Beside the navmesh, also the nearest point on it that no wall hides.
    /// One that `lands` is put on the nearest floor, and any other keeps its height.
    pub fn footing_at(&self, point: Vec3, lands: bool) -> Option<(Footing, Option<Vec2>)> {
        let Walker { step, navigation_layers, .. } = self.walker;
        let at = flat(point);
        let locate = |y| {
            if navigation_layers == 0 {
                None
            } else {
                self.navmesh.locate(at_height(at, y), NAVMESH_PULL, navigation_layers)
            }
        };
        let mut nearest = locate(point.y);
        let is_level_with = |y: f32, on_mesh: Vec3| (on_mesh.y - y).abs() <= NAVMESH_SLACK;
        let mut y = point.y;
        let is_on_the_mesh =
            nearest.is_some_and(|(polygon, it)| self.navmesh.holds(polygon, at) && is_level_with(y, it));
        if !is_on_the_mesh {
            // Where there is no floor, the navmesh is the ground, at whatever height.
            let floor = self.floor_to_land_on(point)?.or(nearest.map(|(_, on_mesh)| on_mesh.y)).unwrap_or(y);
            if (floor - y).abs() > step {
                nearest = locate(floor);
            }
            nearest = nearest.filter(|(_, on_mesh)| is_level_with(floor, *on_mesh));
            y = if lands { floor } else { y };
        }
        let off_the_mesh = Footing { at, y, polygon: NO_POLYGON };
        let Some((polygon, on_mesh)) = nearest else { return Some((off_the_mesh, None)) };
        if self.navmesh.holds(polygon, at) {
            let floor = if lands { self.floor_on_mesh(polygon, at, y.max(on_mesh.y) + step)? } else { y };
            return Some((Footing { at, y: floor, polygon }, None));
        }
        let is_in_sight = self.sees(off_the_mesh.position(), on_mesh.with_y(on_mesh.y.max(y)), |_| false)?;
        Some((off_the_mesh, is_in_sight.then_some(flat(on_mesh))))
    }

    /// The nearest spot to a target where a member could stand.
    pub fn footing_near(&self, point: Vec3) -> Option<Footing> {
        let (mut footing, way_onto_the_mesh) = self.footing_at(point, true)?;
        if let Some(at) = way_onto_the_mesh {
            (footing, _) = self.footing_at(at_height(at, footing.y), true)?;
        }
        Some(self.stride(footing, footing.at)?.end)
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

    /// False for one that hangs over a ledge.
    pub fn stands_on_the_floor(&self, footing: Footing) -> Option<bool> {
        Some(self.move_over_floor(footing, footing.at, 0.0)?.is_none_or(|it| footing.y - it.y <= self.walker.step))
    }

    fn floor_to_land_on(&self, point: Vec3) -> Option<Option<f32>> {
        /// One that is put in the air is more likely meant to fall than to rise.
        const RISING_COST: f32 = 3.0;
        let Walker { step, height, floors, .. } = self.walker;
        if floors == 0 {
            return Some(None);
        }
        let storey = self.level.storey_at(point + Vec3::Y * step, floors)?;
        let has_no_headroom = storey.above - storey.below < height;
        let is_above_nearer = RISING_COST * (storey.above - point.y) < point.y - storey.below;
        let floor = if has_no_headroom || is_above_nearer { storey.above } else { storey.below };
        Some(((floor - point.y).abs() <= FLOOR_REACH).then_some(floor))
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
        let radius = self.walker.radius;
        let from = Footing { polygon: NO_POLYGON, ..from };
        let mut around = Vec::new();
        self.visit_touches(from.at, from.y, Vec2::ZERO, |it| around.extend(it.contact.is_inside.then_some(it.solid)))?;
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
            hidden = hidden.or(Some(spot));
        }
        // In the depth of a wall that is made of several solids, every way out leads through another.
        Some(if around.is_empty() { None } else { hidden })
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
    fn sees(&self, from: Vec3, to: Vec3, passes: impl Fn(u64) -> bool) -> Option<bool> {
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
