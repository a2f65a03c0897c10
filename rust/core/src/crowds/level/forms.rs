//! The two forms that every shape is cut into, and how a member's body or a line meets each.

use glam::{Vec2, Vec3};

use crate::Bounds;
use crate::crowds::body::flat;

/// A point this far outside a floor is still on it, so that nobody falls through a seam.
const SEAM: f32 = 0.002;

/// An upright cylinder: a member's body, or a slice of it.
#[derive(Clone, Copy, Debug)]
pub(in crate::crowds) struct Column {
    pub at: Vec2,
    pub radius: f32,
    pub bottom: f32,
    pub top: f32,
}

impl Column {
    #[inline]
    pub fn bounds(&self) -> Bounds {
        let (min, max) = (self.at - self.radius, self.at + self.radius);
        Bounds { min: Vec3::new(min.x, self.bottom, min.y), max: Vec3::new(max.x, self.top, max.y) }
    }

    /// 0 for a point inside.
    #[inline]
    pub fn distance_squared(&self, point: Vec3) -> f32 {
        let aside = (flat(point).distance(self.at) - self.radius).max(0.0);
        let upright = (self.bottom - point.y).max(point.y - self.top).max(0.0);
        aside * aside + upright * upright
    }
}

/// How a column overlaps a wall.
#[derive(Clone, Copy, Debug)]
pub(in crate::crowds) struct Contact {
    /// The way out, and how far that is.
    pub normal: Vec2,
    pub depth: f32,
    /// The column's very middle is in the wall.
    pub is_inside: bool,
}

/// Which sides of a mesh's faces stop things.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sides {
    Front,
    Both,
    /// The front, and what is just behind it is inside a solid.
    Closed,
}

/// An upright wall, with a convex outline that is grown by `radius`. Corners may repeat, down to a line or a point.
#[derive(Clone, Copy, Debug)]
pub(super) struct Prism {
    pub corners: [Vec2; 4],
    pub radius: f32,
    pub bottom: f32,
    pub top: f32,
}

/// Anticlockwise from the front.
#[derive(Clone, Copy, Debug)]
pub(super) struct Face {
    pub corners: [Vec3; 3],
    pub sides: Sides,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Form {
    Prism(Prism),
    Face(Face),
}

#[inline]
pub(in crate::crowds) fn closest_on([start, end]: [Vec2; 2], point: Vec2) -> Vec2 {
    start + (end - start) * ((point - start).dot(end - start) / start.distance_squared(end).max(1e-12)).clamp(0.0, 1.0)
}

/// The nearest point on the edge of a convex outline, and whether the point is inside that.
#[inline]
fn closest_on_outline(corners: &[Vec2], point: Vec2) -> (Vec2, bool) {
    let mut best = Vec2::INFINITY;
    let mut turns = [false; 2];
    let mut area = 0.0;
    let mut start = corners[corners.len() - 1];
    for &end in corners {
        let closest = closest_on([start, end], point);
        let is_nearer = closest.distance_squared(point) < best.distance_squared(point);
        best = std::hint::select_unpredictable(is_nearer, closest, best);
        let turn = (end - start).perp_dot(point - start);
        turns = [turns[0] | (turn > 0.0), turns[1] | (turn < 0.0)];
        area += (start - corners[0]).perp_dot(end - corners[0]);
        start = end;
    }
    (best, turns[0] != turns[1] && area.abs() > 1e-4)
}

/// 0 inside.
#[inline]
fn distance_to_outline(corners: &[Vec2], point: Vec2) -> f32 {
    let (closest, is_inside) = closest_on_outline(corners, point);
    if is_inside { 0.0 } else { closest.distance(point) }
}

impl Form {
    pub fn bounds(&self) -> Bounds {
        match self {
            Self::Prism(Prism { corners, radius, bottom, top }) => {
                let around = |at: &Vec2| Column { at: *at, radius: *radius, bottom: *bottom, top: *top }.bounds();
                corners.iter().map(around).fold(Bounds::EMPTY, Bounds::with)
            }
            Self::Face(Face { corners: [a, b, c], .. }) => Bounds::between(*a, *b).with(Bounds::between(*c, *c)),
        }
    }

    pub fn distance_from_above(&self, point: Vec2) -> f32 {
        match self {
            Self::Prism(prism) => distance_to_outline(&prism.corners, point) - prism.radius,
            Self::Face(face) => distance_to_outline(&face.corners.map(flat), point),
        }
    }

    /// From any side.
    pub fn touches(&self, column: &Column) -> bool {
        match self {
            Self::Prism(prism) => {
                prism.bottom <= column.top
                    && prism.top >= column.bottom
                    && self.distance_from_above(column.at) <= column.radius
            }
            Self::Face(face) => {
                let (outline, count) = face.between(column.bottom, column.top);
                count > 0 && distance_to_outline(&outline[..count], column.at) <= column.radius
            }
        }
    }

    /// For a column whose bounds touch this form's.
    #[inline]
    pub fn contact(&self, column: &Column) -> Option<Contact> {
        match self {
            Self::Prism(prism) => prism.contact(column),
            Self::Face(face) => face.contact(column),
        }
    }

    /// A prism does not cut a line that ends inside it: a character's origin is often in the wall that it leans on.
    pub fn cuts(&self, from: Vec3, to: Vec3) -> bool {
        match self {
            Self::Prism(prism) => prism.cuts(from, to) && !prism.cuts(to, to),
            Self::Face(face) => face.cuts(from, to),
        }
    }
}

impl Prism {
    #[inline]
    pub fn covers(&self, point: Vec2) -> bool {
        distance_to_outline(&self.corners, point) <= self.radius + SEAM
    }

    #[inline]
    fn contact(&self, column: &Column) -> Option<Contact> {
        let (closest, is_within_outline) = closest_on_outline(&self.corners, column.at);
        let distance = closest.distance(column.at) * if is_within_outline { -1.0 } else { 1.0 };
        let depth = column.radius + self.radius - distance;
        if depth <= 0.0 {
            return None;
        }
        let across = || (self.corners[1] - self.corners[0]).perp().normalize_or(Vec2::X);
        let normal = if distance.abs() > 1e-5 { (column.at - closest) / distance } else { across() };
        Some(Contact { normal, depth, is_inside: depth >= column.radius })
    }

    fn cuts(&self, from: Vec3, to: Vec3) -> bool {
        let Some([first, last]) = shares_between_heights(from.y, to.y - from.y, [self.bottom, self.top]) else {
            return false;
        };
        if first > 1.0 || last < 0.0 {
            return false;
        }
        let line @ [start, end] = [first.max(0.0), last.min(1.0)].map(|share| flat(from.lerp(to, share)));
        let parts = |[a, b]: [Vec2; 2], [c, d]: [Vec2; 2]| (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) < 0.0;
        let meets = |index: usize| {
            let side = [self.corners[index], self.corners[(index + 1) % 4]];
            (parts(line, side) && parts(side, line))
                || closest_on(line, side[0]).distance(side[0]) <= self.radius + SEAM
        };
        self.covers(start) || self.covers(end) || (0..4).any(meets)
    }
}

impl Face {
    /// Not of length 1.
    #[inline]
    pub fn normal(&self) -> Vec3 {
        let [a, b, c] = self.corners;
        (b - a).cross(c - a)
    }

    /// For a floor, where the point is over or under it.
    #[inline]
    pub fn height_at(&self, point: Vec2) -> Option<f32> {
        let [a, b, c] = self.corners.map(|corner| flat(corner) - point);
        let sides = [(b, c), (c, a), (a, b)];
        let weights = sides.map(|(start, end)| start.perp_dot(end - start));
        let total = (b - a).perp_dot(c - a);
        let is_within = |index: usize| {
            let (start, end) = sides[index];
            weights[index] * total.signum() >= -SEAM * (end - start).abs().element_sum()
        };
        let [first, second, third] = self.corners.map(|corner| corner.y);
        let height = || first + ((second - first) * weights[1] + (third - first) * weights[2]) / total;
        ((0..3).all(is_within) && total != 0.0).then(height)
    }

    /// From either side.
    pub fn cuts(&self, from: Vec3, to: Vec3) -> bool {
        let normal = self.normal();
        let [start, end] = [from, to].map(|point| normal.dot(point - self.corners[0]));
        if start * end >= 0.0 {
            return false;
        }
        let point = from.lerp(to, start / (start - end));
        (0..3).all(|index| {
            let side = self.corners[(index + 1) % 3] - self.corners[index];
            side.cross(point - self.corners[index]).dot(normal) >= -SEAM * side.length() * normal.length()
        })
    }

    /// The outline, from above, of the part between two heights, and its number of corners.
    #[inline]
    fn between(&self, bottom: f32, top: f32) -> ([Vec2; 6], usize) {
        let mut outline = [Vec2::ZERO; 6];
        let mut count = 0;
        for index in 0..3 {
            let (start, end) = (self.corners[index], self.corners[(index + 1) % 3]);
            if let Some([first, last]) = shares_between_heights(start.y, end.y - start.y, [bottom, top])
                && first <= 1.0
                && last >= 0.0
            {
                outline[count] = flat(start.lerp(end, first.max(0.0)));
                outline[count + 1] = flat(start.lerp(end, last.min(1.0)));
                count += 2;
            }
        }
        (outline, count)
    }

    fn contact(&self, column: &Column) -> Option<Contact> {
        /// How far behind a closed solid's face, in radii, a point is known to be inside and not beyond its far side.
        const KNOWN_DEPTH: f32 = 0.75;
        let normal = self.normal();
        // A level ceiling leaves it to the solid's sides.
        if flat(normal).length_squared() < 0.01 * normal.length_squared() {
            return None;
        }
        let (outline, count) = self.between(column.bottom, column.top);
        if count == 0 {
            return None;
        }
        let (closest, is_over_it) = closest_on_outline(&outline[..count], column.at);
        let distance = closest.distance(column.at);
        if distance >= column.radius && !is_over_it {
            return None;
        }
        let outwards = flat(normal).normalize();
        if is_over_it || distance < 1e-5 {
            return Some(Contact { normal: outwards, depth: column.radius + distance, is_inside: true });
        }
        let away = (column.at - closest) / distance;
        let front = away.dot(outwards);
        match self.sides {
            Sides::Closed if front < -0.99 && distance < KNOWN_DEPTH * column.radius => {
                Some(Contact { normal: outwards, depth: column.radius + distance, is_inside: true })
            }
            Sides::Closed | Sides::Front if front < -0.01 => None,
            _ => Some(Contact { normal: away, depth: column.radius - distance, is_inside: false }),
        }
    }
}

/// From which share of its rise to which a point is between two heights.
#[inline]
pub(in crate::crowds) fn shares_between_heights(start: f32, rise: f32, [bottom, top]: [f32; 2]) -> Option<[f32; 2]> {
    if rise.abs() < 1e-6 {
        return (bottom..=top).contains(&start).then_some([f32::NEG_INFINITY, f32::INFINITY]);
    }
    let in_order = if rise > 0.0 { [bottom, top] } else { [top, bottom] };
    Some(in_order.map(|height| (height - start) / rise))
}
