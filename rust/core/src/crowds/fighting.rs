//! Crowds that fight each other. A crowd's `Front` says roughly where its enemies are, and a member that has come near
//! them looks in the grid for the very nearest.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use glam::{IVec3, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::avoiding::Intent;
use super::body::{ATTACKING, Body, DETOURING, NO_POLYGON, NONE, flat};
use super::grid::nearest_whole;
use super::kind::Kind;
use super::members::Crowd;
use super::pursuit::{Pursuit, Target};
use super::rules::Behavior;
use super::simulation::{KindId, Simulation};
use super::steering::{Decision, Struck};
use super::stepping::level_for;
use super::walking::Footing;
use crate::Bounds;
use crate::PointTree;

/// A crowd looks for its enemies once in so many ticks, and half as often from each of these numbers of them on.
const TICKS_PER_LOOK: u32 = 8;
const MANY_ENEMIES: [usize; 2] = [4000, 10_000];
const LONGEST_RECOVERY: f32 = 1.0;
/// One enemy stands for all those in a cell this wide. They are no further from it than `SPREAD` until the next look.
const CELL: f32 = 2.0;
const SPREAD: f32 = 3.3;
/// A member picks its own foe from this far beyond its reach.
const LUNGE: f32 = 0.5;
/// Paths lead to so many of the enemies, who are picked anew this often.
const MOST_GOALS: usize = 32;
const TICKS_PER_PICK: u32 = 32;

#[derive(Debug, Default)]
pub(super) struct Front {
    /// The enemies that may be in sight of a member, and the bounds of where they can be seen from.
    enemies: PointTree,
    seen_from: Option<Bounds>,
    /// Scratch space: the first enemy in each cell.
    cells: FxHashMap<IVec3, Vec3>,
    /// The ways to enemies that cannot be walked straight at. They are searched for until this tick.
    pursuit: Pursuit,
    wanted_until: AtomicU32,
    goals: Vec<Target>,
}

impl Crowd<'_> {
    pub fn set_enemies(&mut self, enemies: impl IntoIterator<Item = KindId>) {
        let list = &mut self.all.kinds[self.kind].enemies;
        list.clear();
        list.extend(enemies.into_iter().map(|KindId(index)| index));
    }
}

impl Simulation {
    pub(super) fn advance_fronts(&mut self) {
        for index in 0..self.kinds.len() {
            let kind = &mut self.kinds[index];
            if kind.enemies.is_empty() || kind.is_paused || kind.count() == 0 {
                kind.front = None;
                continue;
            }
            let is_new = kind.front.is_none();
            let mut front = kind.front.take().unwrap_or_default();
            let kind = &self.kinds[index];
            let halvings = MANY_ENEMIES.iter().filter(|many| front.enemies.points().len() > **many).count();
            // Each crowd in another tick, so that no frame has them all.
            if is_new || self.ticks.wrapping_add(5 * index as u32).is_multiple_of(TICKS_PER_LOOK << halvings) {
                self.look_for_enemies(kind, &mut front);
            }
            if (front.wanted_until.get_mut().wrapping_sub(self.ticks) as i32) > 0 {
                if front.goals.is_empty() || self.ticks.is_multiple_of(TICKS_PER_PICK) {
                    let points = front.enemies.points();
                    let picked = points.iter().step_by(points.len().div_ceil(MOST_GOALS).max(1));
                    front.goals.clear();
                    front.goals.extend(picked.zip(1..).map(|((position, _), key)| Target { key, position: *position }));
                }
                front.pursuit.advance_alone(&front.goals, kind, &self.level, &self.navmesh);
            } else if !front.goals.is_empty() {
                front.goals.clear();
                front.pursuit = Pursuit::default();
            }
            self.kinds[index].front = Some(front);
        }
    }

    fn positions_of<'a>(&'a self, kind: &'a Kind) -> impl Iterator<Item = Vec3> + 'a {
        kind.indices.iter().filter(|index| **index != NONE).map(|index| self.bodies[*index as usize].position())
    }

    fn look_for_enemies(&self, kind: &Kind, front: &mut Front) {
        let around = |points: &mut dyn Iterator<Item = Vec3>| {
            points.fold(Bounds::EMPTY, |all, point| all.with(Bounds::between(point, point)))
        };
        let sight = kind.sight() + SPREAD;
        let in_sight = around(&mut self.positions_of(kind)).grown(sight);
        let enemies = kind.enemies.iter().filter_map(|index| self.kinds.get(*index));
        let near = enemies.flat_map(|enemy| self.positions_of(enemy)).filter(|at| contains(&in_sight, *at));
        front.cells.clear();
        for at in near {
            front.cells.entry(nearest_whole(flat(at) / CELL).extend((at.y / CELL) as i32)).or_insert(at);
        }
        front.enemies.fill(front.cells.values().map(|at| (*at, 0)));
        let points = front.enemies.points();
        front.seen_from = (!points.is_empty()).then(|| around(&mut points.iter().map(|(at, _)| *at)).grown(sight));
    }
}

#[inline]
fn contains(bounds: &Bounds, point: Vec3) -> bool {
    point.cmpge(bounds.min).all() & point.cmple(bounds.max).all()
}

impl Kind {
    fn sight(&self) -> f32 {
        self.rules.sight_distance.max(self.rules.reach)
    }

    /// One that has struck an enemy stands until its next blow is due, and need not look around meanwhile. This sets
    /// its level so that it decides again by then.
    #[inline]
    pub fn keeps_recovering(&self, body: &mut Body, tick: f32) -> bool {
        if !body.is(ATTACKING) || body.level() == 0 || body.motion() != Vec3::ZERO {
            return false;
        }
        let record = &self.records[body.number() as usize];
        let seconds = (self.rules.attack_interval / self.effects.pace_of(body.number())).min(LONGEST_RECOVERY);
        let ticks_left = (seconds - (self.now - record.struck_at) as f32) / tick;
        let is_recovering = record.struck_a_member && ticks_left > 0.5;
        if is_recovering {
            body.set_level(level_for(ticks_left).max(self.slowest_level_in_attack.min(2)));
        }
        is_recovering
    }
}

impl<'a> Decision<'a> {
    /// The inner `None` is for one that sees no enemy, or knows no way to it.
    #[inline]
    pub fn fight(&mut self, body: &mut Body, speed: f32, was_attacking: bool) -> Option<Option<Intent>> {
        let Some(front) = self.kind.front.as_deref() else { return Some(None) };
        // One that is in a fight most likely has its foe before it still.
        let at_hand = if was_attacking { self.foe_near(body, body.position()) } else { None };
        let Some(seen) = at_hand.map(Body::position).or_else(|| self.enemy_in_sight(body)) else { return Some(None) };
        if self.kind.rules.behavior == Behavior::Flee {
            return Some(Some(Intent::along(body.at - flat(seen), speed, body)));
        }
        let foe = at_hand.or_else(|| self.foe_near(body, seen));
        if let Some(foe) = foe
            && self.strikes_foe(body, foe)?
        {
            return Some(Some(Intent::along(foe.at - body.at, 0.0, body)));
        }
        let goal = foe.map_or(seen, Body::position);
        if !body.is(DETOURING) && self.has_a_straight_way(body, goal)? {
            self.seeks_a_foe = true;
            // The foe may be coming too, and they must not pass each other.
            let gap = (flat(goal).distance(body.at) - self.walking.walker.radius).max(0.0);
            return Some(Some(Intent::along(flat(goal) - body.at, speed.min(0.4 * gap / self.seconds), body)));
        }
        Some(self.go_round_to_enemies(body, front, speed))
    }

    /// For one that keeps its place. Gives the way that it faces, if it strikes.
    pub fn strike_foe_in_reach(&mut self, body: &mut Body) -> Option<Option<Vec2>> {
        let Some(foe) = self.enemy_in_sight(body).and_then(|seen| self.foe_near(body, seen)) else { return Some(None) };
        Some(self.strikes_foe(body, foe)?.then_some(foe.at - body.at))
    }

    #[inline]
    fn enemy_in_sight(&self, body: &Body) -> Option<Vec3> {
        let front = self.kind.front.as_deref()?;
        front.seen_from.filter(|bounds| contains(bounds, body.position()))?;
        let ((position, _), _) = front.enemies.nearest(body.position(), self.kind.sight().max(self.range()))?;
        Some(*position)
    }

    /// How far from it the front may put a foe that it could nearly strike.
    fn range(&self) -> f32 {
        self.reach() + self.all.sizes.widest_of_all + LUNGE + SPREAD
    }

    fn reach(&self) -> f32 {
        self.kind.rules.reach.max(1.2 * self.walking.walker.radius)
    }

    fn foe_near(&self, body: &Body, seen: Vec3) -> Option<&'a Body> {
        let (all, range) = (self.all, self.range());
        if flat(seen).distance_squared(body.at) > range * range {
            return None;
        }
        let (centre, extent) = if range < 2.0 * SPREAD { (body.at, range - SPREAD) } else { (flat(seen), SPREAD) };
        let mut best = (None, f32::INFINITY);
        all.visit_indices_near(centre, Vec2::splat(extent), |index| {
            let other = &all.bodies[index];
            let distance = other.position().distance_squared(body.position());
            if distance < best.1 && self.kind.enemies.contains(&other.kind()) && other.identity() != body.identity() {
                best = (Some(other), distance);
            }
        });
        best.0
    }

    fn strikes_foe(&mut self, body: &mut Body, foe: &Body) -> Option<bool> {
        let its = &self.all.kinds[foe.kind()];
        let (column, walker) = (its.column_of(foe), self.walking.walker);
        // A flier reaches down to strike, and can be struck back meanwhile.
        let its_swoop = if foe.is(ATTACKING) { its.walker.lift } else { 0.0 };
        let is_level = column.bottom - its_swoop - body.y <= walker.height + self.reach()
            && body.y - column.top <= walker.lift + self.reach();
        let chest = foe.position().with_y(column.bottom.midpoint(column.top));
        let strikes = is_level
            && foe.at.distance(body.at) <= self.reach() + column.radius
            && self.walking.can_strike(body.position(), chest, 0)?;
        if strikes {
            body.set(ATTACKING, true);
            self.victim = Some(Struck::Member(foe.kind(), foe.number()));
        }
        Some(strikes)
    }

    fn has_a_straight_way(&self, body: &Body, goal: Vec3) -> Option<bool> {
        let walking = self.walking;
        let polygon = Footing::of(body).polygon;
        let stays_on_the_mesh = polygon == NO_POLYGON || {
            let (end, _) = walking.navmesh.walk(polygon, body.at, flat(goal), walking.walker.navigation_layers);
            end.distance(flat(goal)) <= self.reach()
        };
        let goal = if walking.walker.flies() { goal.with_y(goal.y.max(body.y)) } else { goal };
        Some(stays_on_the_mesh && walking.sees(body.position(), goal, |_| false)?)
    }

    fn go_round_to_enemies(&mut self, body: &mut Body, front: &'a Front, speed: f32) -> Option<Intent> {
        let until = (self.all.ticks | (TICKS_PER_PICK - 1)).wrapping_add(4 * TICKS_PER_PICK);
        // Read first, so that the threads do not fight over the cache line.
        if front.wanted_until.load(Relaxed) != until {
            front.wanted_until.store(until, Relaxed);
        }
        let pursuit = &front.pursuit;
        let (nearest, _) = pursuit.nearest(body.position())?;
        let was_detouring = body.is(DETOURING);
        body.set(DETOURING, was_detouring || body.polygon() == NO_POLYGON);
        let Some(course) = self.known_course(body, (pursuit, 0), nearest) else {
            body.set(DETOURING, was_detouring && self.nearest.is_some());
            return None;
        };
        self.take_up(pursuit, course.target);
        let goal = flat(pursuit.position_of(course.target)?);
        Some(self.follow(body, course, goal, speed))
    }
}
