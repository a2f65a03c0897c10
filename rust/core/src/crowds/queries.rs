//! Finding members by place, through the grid.

use glam::{Vec2, Vec3};

use super::body::{Body, GONE, PROMOTED, SOLID, flat};
use super::members::{Crowd, MemberId};
use super::steering::nearest;

/// A stretch is looked up in pieces of this many cells.
const PIECE_IN_CELLS: f32 = 4.0;
/// A promoted member stays so until it is this many times as far as it had to be, or as another that waits.
const HYSTERESIS: f32 = 1.25;
const ALL_SHARES: [f32; 2] = [f32::NEG_INFINITY, f32::INFINITY];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MemberHit {
    pub member: MemberId,
    /// How much of the stretch came before it.
    pub share: f32,
    /// `None` where the stretch began inside.
    pub normal: Option<Vec3>,
}

impl Crowd {
    /// Sorts in those that were added or moved, if they have become too many to look at one by one.
    pub fn prepare_for_queries(&mut self) {
        if self.has_many_unsorted() {
            self.sort();
        }
    }

    /// By their positions, and in the order of their ids.
    pub fn within(&self, centre: Vec3, radius: f32) -> Vec<MemberId> {
        let mut found = Vec::new();
        self.visit_within(centre, radius, |body, _| found.push(self.id_in(body.slot())));
        found.sort_unstable();
        found
    }

    pub fn nearest(&self, point: Vec3, max_distance: f32) -> Option<MemberId> {
        let mut best = None;
        let mut radius = self.grid.shape.cell_size();
        let grid_width = radius * (self.grid.shape.cells() as f32).sqrt();
        loop {
            let is_last = radius >= max_distance.min(grid_width);
            self.visit_within(point, if is_last { max_distance } else { radius }, |body, distance_squared| {
                let found = (distance_squared.to_bits(), self.id_in(body.slot()));
                best = Some(best.unwrap_or(found).min(found));
            });
            if is_last || best.is_some() {
                return best.map(|(_, id)| id);
            }
            radius *= 2.0;
        }
    }

    /// Away from the centre. The shove dies down.
    pub fn push_within(&mut self, centre: Vec3, radius: f32, speed: f32) {
        for id in self.within(centre, radius) {
            let away = self.body(id).map(|body| (body.at - flat(centre)).normalize_or(-body.facing()));
            self.shove(id, away.unwrap_or_default() * speed, true);
        }
    }

    /// Fills `chosen` with up to `most` who should be promoted, the nearest to any of the points first. Those that
    /// are promoted, or whose instance `is_requested`, count as nearer than they are.
    pub fn choose_nearest(
        &self,
        points: &[Vec3],
        distance: f32,
        most: usize,
        is_requested: impl Fn(MemberId) -> bool,
        chosen: &mut Vec<(f32, MemberId)>,
    ) {
        chosen.clear();
        for (index, point) in points.iter().enumerate() {
            self.visit_within(*point, distance * HYSTERESIS, |body, distance_squared| {
                if points.len() > 1 && nearest(points, body).0 != index {
                    return;
                }
                let id = self.id_in(body.slot());
                let far = distance_squared.sqrt();
                if body.is(PROMOTED) || is_requested(id) {
                    chosen.push((far / HYSTERESIS - 2.0 * self.rules.radius, id));
                } else if far <= distance {
                    chosen.push((far, id));
                }
            });
        }
        let order = |a: &(f32, MemberId), b: &(f32, MemberId)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        if chosen.len() > most {
            chosen.select_nth_unstable_by(most, order);
            chosen.truncate(most);
        }
        chosen.sort_unstable_by(order);
    }

    /// The first member, as an upright cylinder, that a ball of this radius meets on the stretch.
    #[inline]
    pub fn sweep(&self, from: Vec3, to: Vec3, radius: f32, accepts: impl Fn(&MemberHit) -> bool) -> Option<MemberHit> {
        let motion = to - from;
        let width = self.rules.radius + radius;
        let heights = [-radius, self.rules.height + radius];
        let pieces = (flat(motion).abs().max_element() / (PIECE_IN_CELLS * self.grid.shape.cell_size())) as u32;
        let pieces = if pieces as usize > self.bodies.len() / 16 { 1 } else { pieces + 1 };
        let half_piece = flat(motion) / (2 * pieces) as f32;
        let extent = half_piece.abs() + width + 1e-3;
        let mut best = None::<MemberHit>;
        for piece in 0..pieces {
            let centre = flat(from) + half_piece * (2 * piece + 1) as f32;
            self.visit_near(centre, extent, |body| {
                if !body.is(SOLID)
                    && let Some((share, normal)) = enter_cylinder(from - body.position(), motion, width, heights)
                {
                    let hit = MemberHit { member: self.id_in(body.slot()), share, normal };
                    if best.is_none_or(|best| (share, hit.member) < (best.share, best.member)) && accepts(&hit) {
                        best = Some(hit);
                    }
                }
            });
            if best.is_some_and(|hit| hit.share * pieces as f32 <= (piece + 1) as f32) {
                break;
            }
        }
        best
    }

    /// Every member in the rectangle.
    #[inline]
    pub(super) fn visit_near(&self, centre: Vec2, extent: Vec2, mut visit: impl FnMut(&Body)) {
        let mut visit_all = |bodies: &[Body]| {
            for body in bodies.iter().filter(|body| (body.at - centre).abs().cmple(extent).all() & !body.is(GONE)) {
                visit(body);
            }
        };
        let reach = extent + self.drift + self.drift_of_promoted;
        self.grid.visit_runs(centre - reach, centre + reach, |run| visit_all(&self.bodies[run]));
        visit_all(&self.bodies[self.grid.sorted_count()..]);
    }

    fn visit_within(&self, centre: Vec3, radius: f32, mut visit: impl FnMut(&Body, f32)) {
        self.visit_near(flat(centre), Vec2::splat(radius * 1.0001), |body| {
            let distance_squared = body.position().distance_squared(centre);
            if distance_squared <= radius * radius && radius >= 0.0 {
                visit(body, distance_squared);
            }
        });
    }
}

/// Where a point that starts at `start` from a cylinder's foot enters it: the share of the motion, and the normal.
fn enter_cylinder(start: Vec3, motion: Vec3, radius: f32, heights: [f32; 2]) -> Option<(f32, Option<Vec3>)> {
    let across = shares_within_radius(flat(start), flat(motion), radius)?;
    let upright = shares_between_heights(start.y, motion.y, heights)?;
    let enters = across[0].max(upright[0]);
    let leaves = across[1].min(upright[1]);
    let normal = || {
        if across[0] >= upright[0] {
            (start + motion * enters).with_y(0.0).normalize_or_zero()
        } else {
            Vec3::Y * -motion.y.signum()
        }
    };
    let is_met = enters <= leaves && enters <= 1.0 && leaves >= 0.0;
    is_met.then(|| (enters.max(0.0), (enters >= 0.0).then(normal)))
}

/// From which share of its motion to which a point is within `radius` of the origin.
#[inline]
fn shares_within_radius(start: Vec2, motion: Vec2, radius: f32) -> Option<[f32; 2]> {
    if motion.length_squared() < 1e-12 {
        return (start.length_squared() <= radius * radius).then_some(ALL_SHARES);
    }
    let closest = -start.dot(motion) / motion.length_squared();
    let spare = radius * radius - (start + motion * closest).length_squared();
    (spare >= 0.0).then(|| {
        let half = (spare / motion.length_squared()).sqrt();
        [closest - half, closest + half]
    })
}

/// From which share of its rise to which a point is between two heights.
#[inline]
fn shares_between_heights(start: f32, rise: f32, [bottom, top]: [f32; 2]) -> Option<[f32; 2]> {
    if rise.abs() < 1e-6 {
        return (bottom..=top).contains(&start).then_some(ALL_SHARES);
    }
    let in_order = if rise > 0.0 { [bottom, top] } else { [top, bottom] };
    Some(in_order.map(|height| (height - start) / rise))
}
