//! A chaser's part of a decision: which target it takes, which way leads there, and whether it strikes.

use glam::Vec2;

use super::avoiding::Intent;
use super::body::{ATTACKING, Body, DETOURING, HALTED, NO_POLYGON, NONE, flat};
use super::kind::{Kind, Victim};
use super::navigation::{Course, Crossing, FIRST_CROSSING};
use super::rules::Purpose;
use super::steering::Decision;
use super::walking::{Footing, Walking};

/// It steps onto a link from this far beyond its radius.
const LINK_REACH: f32 = 0.3;

impl Decision<'_> {
    /// `nearest` is the target that is nearest in a straight line.
    #[inline]
    pub fn chase(&mut self, body: &mut Body, nearest: usize, speed: f32) -> Option<Intent> {
        let rules = &self.kind.rules;
        let course = self.course(body, nearest);
        let goal = self.pursuit.position_of(course.target)?;
        self.quarry = Some(course.target);
        let (at, facing) = (body.at, body.facing());
        let along = |way: Vec2, speed: f32| Intent { way: way.normalize_or(facing), speed };
        let offset = flat(goal) - at;
        let distance = offset.length();
        let to_aim = course.aim.map_or(offset, |aim| aim - at);
        if course.crossing != NONE && to_aim.length() < rules.radius + LINK_REACH {
            if self.has_room_beyond(course.crossing) {
                body.set_polygon(FIRST_CROSSING + course.crossing);
            }
            return Some(Intent::standing(facing));
        }
        if course.detour > rules.reach + rules.radius {
            let arriving = if course.crossing == NONE { speed } else { to_aim.length() / self.seconds };
            return Some(along(to_aim, speed.min(arriving)));
        }
        if distance > rules.reach {
            let way_round = self.pursuit.ring_of(course.target).way_round(-offset, rules, body.number());
            let pace = speed.min((distance - 0.9 * rules.reach) / self.seconds);
            return Some(way_round.map_or_else(|| along(to_aim, pace), |way| along(way, speed)));
        }
        let key = self.pursuit.key_of(course.target);
        if !self.walking.can_strike(body.position(), goal, key)? {
            // A wall or a floor is between them, which there may be a way round.
            body.set(DETOURING, true);
            return Some(along(to_aim, speed.min(to_aim.length() / self.seconds)));
        }
        if (goal.y - body.y).abs() <= rules.reach + rules.height {
            body.set(ATTACKING, true);
            self.victim = Some(Victim::Target(key));
        }
        Some(along(offset, 0.0))
    }

    /// Nobody gives way on a link, so they wait before it while one who has crossed stands at its end.
    #[cold]
    fn has_room_beyond(&self, crossing: u32) -> bool {
        let Kind { rules, walker, pursuit, .. } = self.kind;
        let Some(Crossing { ends: [start, end], .. }) = self.all.navmesh.crossing(crossing, walker.navigation_layers)
        else {
            return true;
        };
        let mut has_room = true;
        self.all.visit_near(flat(*end), Vec2::splat(1.5 * rules.radius), |other| {
            let has_crossed = other.position().distance(*end) < other.position().distance(*start).min(rules.height);
            // Those who chase another target may be waiting to cross the other way.
            has_room &= !(has_crossed && other.is(HALTED) && self.all.kinds[other.kind()].pursuit == *pursuit);
        });
        has_room
    }

    #[inline]
    fn course(&self, body: &mut Body, nearest: usize) -> Course {
        let pursuit = self.pursuit;
        if body.is(DETOURING) {
            let detours = &pursuit.detours[self.kind.detours];
            let walking = Walking { walker: self.walking.walker.breaking(&self.kind.rules), ..self.walking };
            detours.want();
            match detours
                .course(&walking, Footing::of(body))
                .filter(|course| pursuit.position_of(course.target).is_some())
            {
                Some(course @ Course { aim: Some(aim), .. }) => {
                    return Course { aim: Some(self.wriggle(body, aim)), ..course };
                }
                _ => body.set(DETOURING, false),
            }
        }
        let by_navmesh =
            if body.polygon() == NO_POLYGON { None } else { pursuit.course(&self.all.navmesh, body, nearest) };
        by_navmesh.unwrap_or(Course { target: nearest, aim: None, detour: 0.0, crossing: NONE })
    }

    /// A detour is only as fine as its cells, and may lead straight at a corner. So now and then, one that is getting
    /// nowhere tries another direction, unless it is only waiting in a queue.
    fn wriggle(&self, body: &Body, aim: Vec2) -> Vec2 {
        const TICKS_PER_ROUND: u32 = 96;
        const TICKS_OF_WRIGGLING: u32 = 32;
        let rules = &self.kind.rules;
        let clock = self.all.ticks.wrapping_add(body.number().wrapping_mul(37));
        let way = aim - body.at;
        if clock % TICKS_PER_ROUND >= TICKS_OF_WRIGGLING || body.velocity.dot(way) > 0.5 * rules.speed * way.length() {
            return aim;
        }
        let mut is_in_a_queue = false;
        self.all.visit_near(body.at, Vec2::splat(2.5 * rules.radius), |other| {
            is_in_a_queue |= other.is(HALTED) && way.dot(other.at - body.at) > 0.0;
        });
        if is_in_a_queue {
            return aim;
        }
        let share = 2.0 * rules.random(Purpose::Heading, body.number() ^ (clock / TICKS_PER_ROUND) << 20) - 1.0;
        body.at + way.rotate(Vec2::from_angle(1.1_f32.copysign(share) + 1.5 * share))
    }

    /// Whether a wall that it may break, or that is part of its target, is right in its way. If so it attacks that.
    pub fn attacks_a_wall(&mut self, body: &mut Body, intent: Intent) -> Option<bool> {
        let rules = &self.kind.rules;
        let Some(quarry) = self.quarry.filter(|_| intent.speed > 0.0) else { return Some(false) };
        let key = self.pursuit.key_of(quarry);
        let footing = Footing::of(body);
        // A navmesh that was baked around the wall keeps it from touching that.
        let is_at_the_edge = footing.polygon != NO_POLYGON && {
            let ahead = body.at + intent.way * rules.radius;
            self.all.navmesh.walk(footing.polygon, body.at, ahead, self.kind.walker.navigation_layers).0 != ahead
        };
        let depth = if is_at_the_edge { rules.reach.min(2.0) } else { 0.3 * rules.radius };
        let victim_of = |solid: u64, layers: u64| {
            if self.all.level.is_part_of(solid, key) {
                return Some(Victim::Target(key));
            }
            (layers & u64::from(rules.breakable_mask) != 0).then_some(Victim::Wall(solid))
        };
        let Some(victim) = self.walking.first_ahead(footing, intent.way, depth, victim_of)? else { return Some(false) };
        self.victim = Some(victim);
        body.set(ATTACKING, true);
        Some(true)
    }
}
