//! Finding members by place, through the grid.

use glam::{Affine3A, Vec2, Vec3};

use super::body::{Body, GONE, INERT, LANDED, SOLID, at_height, flat};
use super::kind::{Kind, MemberId};
use super::level::{Geometry, Volume, shares_between_heights};
use super::members::Crowd;
use super::simulation::{KindId, Simulation};

/// A stretch is looked up in pieces of this many cells.
const PIECE_IN_CELLS: f32 = 4.0;
const ALL_SHARES: [f32; 2] = [f32::NEG_INFINITY, f32::INFINITY];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MemberHit {
    pub kind: KindId,
    pub member: MemberId,
    /// How much of the stretch came before it.
    pub share: f32,
    /// `None` where the stretch began inside.
    pub normal: Option<Vec3>,
    /// How far the member moved during the whole stretch.
    pub shift: Vec3,
}

impl Crowd<'_> {
    /// By their positions, and in the order of their ids.
    pub fn within(&mut self, centre: Vec3, radius: f32) -> Vec<MemberId> {
        self.all.prepare_for_queries();
        let mut found = Vec::new();
        self.visit_within(centre, radius, |body, _| found.push(self.own().id_of(body)));
        found.sort_unstable();
        found
    }

    /// Those whose bodies the ball touches, in the order of their ids.
    pub fn touching_ball(&mut self, centre: Vec3, radius: f32) -> Vec<MemberId> {
        if radius < 0.0 { Vec::new() } else { self.touching_volume(&Volume::ball(centre, radius.min(1e9))) }
    }

    /// The same for any shape.
    pub fn touching(&mut self, geometry: &Geometry, frame: Affine3A) -> Vec<MemberId> {
        self.touching_volume(&Volume::new(geometry, frame))
    }

    fn touching_volume(&mut self, volume: &Volume) -> Vec<MemberId> {
        self.all.prepare_for_queries();
        let mut found = Vec::new();
        self.all.visit_touching(volume, self.own().widest(), |kind| kind == self.kind, |_, id| found.push(id));
        found.sort_unstable();
        found
    }

    pub fn nearest(&mut self, point: Vec3, max_distance: f32) -> Option<MemberId> {
        self.all.prepare_for_queries();
        self.all.nearest_that(point, max_distance, |body| body.kind() == self.kind).map(|(id, _)| id)
    }

    pub(super) fn visit_within(&self, centre: Vec3, radius: f32, mut visit: impl FnMut(&Body, f32)) {
        self.all.visit_near(flat(centre), Vec2::splat(radius * 1.0001), |body| {
            let distance_squared = body.position().distance_squared(centre);
            if body.kind() == self.kind && distance_squared <= radius * radius && radius >= 0.0 {
                visit(body, distance_squared);
            }
        });
    }
}

impl Simulation {
    /// Sorts in those that were added or moved, if they have become too many to look at one by one.
    pub fn prepare_for_queries(&mut self) {
        if self.has_many_unsorted() {
            self.sort();
        }
    }

    /// The radius of the widest member on those collision layers. `None` if there is no member on them.
    #[inline]
    pub fn widest_on(&self, mask: u32) -> Option<f32> {
        let kinds = self.kinds.iter().filter(|kind| kind.rules.collision_layer & mask != 0 && kind.count() > 0);
        kinds.map(Kind::widest).reduce(f32::max)
    }

    /// The nearest member that `sweep` could meet on those layers, and how far its position is.
    pub fn nearest_on(
        &self,
        point: Vec3,
        max_distance: f32,
        mask: u32,
        accepts: impl Fn(MemberId) -> bool,
    ) -> Option<(MemberId, f32)> {
        self.widest_on(mask)?;
        self.nearest_that(point, max_distance, |body| {
            let kind = &self.kinds[body.kind()];
            !body.is(SOLID) && kind.rules.collision_layer & mask != 0 && accepts(kind.id_of(body))
        })
    }

    /// Half way up the member, whatever its crowd.
    #[inline]
    pub fn middle_of(&self, member: MemberId) -> Option<Vec3> {
        self.kinds.iter().find_map(|kind| {
            let column = kind.column_of(&self.bodies[kind.index_of(member)?]);
            Some(at_height(column.at, column.bottom.midpoint(column.top)))
        })
    }

    /// Searches ever wider, until it finds one.
    fn nearest_that(&self, point: Vec3, max_distance: f32, accepts: impl Fn(&Body) -> bool) -> Option<(MemberId, f32)> {
        let mut best = None::<(f32, MemberId)>;
        let mut radius = self.grid.shape.cell_size();
        let grid_width = radius * (self.grid.shape.cells() as f32).sqrt();
        loop {
            let is_last = radius >= max_distance.min(grid_width);
            let reach = if is_last { max_distance } else { radius };
            let mut least = if reach >= 0.0 { reach * reach } else { return None };
            self.visit_near(flat(point), Vec2::splat(reach * 1.0001), |body| {
                let distance_squared = body.position().distance_squared(point);
                if distance_squared <= least && accepts(body) {
                    let found = (distance_squared, self.kinds[body.kind()].id_of(body));
                    best = Some(best.filter(|best| *best < found).unwrap_or(found));
                    least = distance_squared;
                }
            });
            if is_last || best.is_some() {
                return best.map(|(distance_squared, id)| (id, distance_squared.sqrt()));
            }
            radius *= 2.0;
        }
    }

    /// Adds the members on those layers whose bodies the shape touches.
    pub fn add_touching(&self, geometry: &Geometry, frame: Affine3A, mask: u32, found: &mut Vec<(KindId, MemberId)>) {
        if let Some(widest) = self.widest_on(mask) {
            let is_wanted = |kind: usize| self.kinds[kind].rules.collision_layer & mask != 0;
            self.visit_touching(&Volume::new(geometry, frame), widest, is_wanted, |kind, id| found.push((kind, id)));
        }
    }

    fn visit_touching(
        &self,
        volume: &Volume,
        widest: f32,
        is_wanted: impl Fn(usize) -> bool,
        mut visit: impl FnMut(KindId, MemberId),
    ) {
        if !volume.bounds.size().is_finite() {
            return;
        }
        self.visit_near(flat(volume.bounds.centre()), flat(volume.bounds.size()) * 0.5001 + widest, |body| {
            let kind = &self.kinds[body.kind()];
            if is_wanted(body.kind()) && volume.touches(&kind.column_of(body)) {
                visit(KindId(body.kind()), kind.id_of(body));
            }
        });
    }

    /// The first member on those layers, as an upright cylinder, that a ball of this radius meets on the stretch.
    /// Meanwhile the members go the last `share_of_step` of the way that they came in the last step.
    #[inline]
    pub fn sweep(
        &self,
        [from, to]: [Vec3; 2],
        radius: f32,
        share_of_step: f32,
        mask: u32,
        accepts: impl Fn(&MemberHit) -> bool,
    ) -> Option<MemberHit> {
        let motion = to - from;
        let width = self.widest_on(mask)? + radius + self.longest_step * share_of_step;
        let seconds = self.seconds * share_of_step;
        let pieces = (flat(motion).abs().max_element() / (PIECE_IN_CELLS * self.grid.shape.cell_size())) as u32;
        let pieces = if pieces as usize > self.bodies.len() / 16 { 1 } else { pieces + 1 };
        let half_piece = flat(motion) / (2 * pieces) as f32;
        let extent = half_piece.abs() + width + 1e-3;
        let mut best = None::<MemberHit>;
        for piece in 0..pieces {
            let centre = flat(from) + half_piece * (2 * piece + 1) as f32;
            self.visit_near(centre, extent, |body| {
                let kind = &self.kinds[body.kind()];
                let column = kind.column_of(body);
                let heights = [-radius, column.top - column.bottom + radius];
                let has_moved = body.is(LANDED) && !body.is(INERT);
                let shift = if has_moved { body.motion() * seconds } else { Vec3::ZERO };
                if !body.is(SOLID)
                    && kind.rules.collision_layer & mask != 0
                    && let Some((share, normal)) =
                        enter_cylinder(from + shift - body.position(), motion - shift, column.radius + radius, heights)
                    && best.is_none_or(|best| share <= best.share)
                {
                    let hit = MemberHit { kind: KindId(body.kind()), member: kind.id_of(body), share, normal, shift };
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
        self.visit_indices_near(centre, extent, |index| visit(&self.bodies[index]));
    }

    #[inline]
    pub(super) fn visit_indices_near(&self, centre: Vec2, extent: Vec2, mut visit: impl FnMut(usize)) {
        let mut visit_run = |run: std::ops::Range<usize>| {
            for (body, index) in self.bodies[run.clone()].iter().zip(run) {
                if (body.at - centre).abs().cmple(extent).all() & !body.is(GONE) {
                    visit(index);
                }
            }
        };
        let reach = extent + self.drift + self.drift_of_promoted;
        self.grid.visit_runs(centre - reach, centre + reach, &mut visit_run);
        visit_run(self.grid.sorted_count()..self.bodies.len());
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
