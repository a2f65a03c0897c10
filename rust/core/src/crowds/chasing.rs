//! A chaser's part of a decision: which target it takes, which way leads there, and whether it strikes.

use glam::Vec2;

use super::avoiding::Intent;
use super::body::{ATTACKING, Body, DETOURING, HALTED, NO_POLYGON, NONE, flat};
use super::kind::Victim;
use super::navigation::{Course, FIRST_CROSSING};
use super::pursuit::Pursuit;
use super::rules::Purpose;
use super::steering::{Decision, Struck};
use super::walker::Walker;
use super::walking::{Footing, Walking};

/// It steps onto a link from this far beyond its radius.
const LINK_REACH: f32 = 0.3;

impl<'a> Decision<'a> {
    /// `nearest` is the target that is nearest in a straight line.
    #[inline]
    pub fn chase(&mut self, body: &mut Body, nearest: usize, speed: f32) -> Option<Intent> {
        let rules = &self.kind.rules;
        let course = self.course(body, nearest);
        let goal = flat(self.pursuit.position_of(course.target)?);
        self.quarry = Some(course.target);
        let offset = goal - body.at;
        let distance = offset.length();
        let to_aim = course.aim.map_or(offset, |aim| aim - body.at);
        if course.crossing != NONE || course.detour > rules.reach + rules.radius {
            return Some(self.follow(body, course, goal, speed));
        }
        if distance > rules.reach {
            let way_round = self.pursuit.ring_of(course.target).way_round(-offset, rules, body.number());
            let pace = speed.min((distance - 0.9 * rules.reach) / self.seconds);
            let (way, speed) = way_round.map_or((to_aim, pace), |way| (way, speed));
            return Some(Intent::along(way, speed, body));
        }
        if !self.try_to_strike(body, course.target)? {
            // A wall or a floor is between them, which there may be a way round.
            body.set(DETOURING, true);
            return Some(Intent::along(to_aim, speed.min(to_aim.length() / self.seconds), body));
        }
        Some(Intent::along(offset, 0.0, body))
    }

    /// For one that keeps its place. Gives the way that it faces, if it strikes.
    pub fn strike_target_in_reach(&mut self, body: &mut Body, target: usize) -> Option<Option<Vec2>> {
        let offset = flat(self.pursuit.position_of(target)?) - body.at;
        Some((offset.length() <= self.kind.rules.reach && self.try_to_strike(body, target)?).then_some(offset))
    }

    /// False where something is between them. It strikes only if the target is not too high or too low either.
    fn try_to_strike(&mut self, body: &mut Body, target: usize) -> Option<bool> {
        let (goal, key) = (self.pursuit.position_of(target)?, self.pursuit.key_of(target));
        let Walker { height, lift, .. } = self.walking.walker;
        let is_clear = self.walking.can_strike(body.position(), goal, key)?;
        if is_clear && (goal.y - body.y).abs() <= self.kind.rules.reach + height + lift {
            body.set(ATTACKING, true);
            self.victim = Some(Struck::Thing(Victim::Target(key)));
        }
        Some(is_clear)
    }

    /// For the rest of this decision it goes by another pursuit than that of its crowd's targets.
    pub fn take_up(&mut self, pursuit: &'a Pursuit, goal: usize) {
        self.pursuit = pursuit;
        self.detours = 0;
        self.quarry = Some(goal);
    }

    /// Along the course, onto any link that starts there, and no further than to the goal.
    #[inline]
    pub fn follow(&self, body: &mut Body, course: Course, goal: Vec2, speed: f32) -> Intent {
        let to_aim = course.aim.unwrap_or(goal) - body.at;
        if course.crossing != NONE && to_aim.length() < self.walking.walker.radius + LINK_REACH {
            if self.has_room_beyond(course.crossing) {
                body.set_polygon(FIRST_CROSSING + course.crossing);
            }
            return Intent::standing(body.facing());
        }
        let has_to_stop = course.crossing != NONE || course.aim.is_none();
        Intent::along(to_aim, if has_to_stop { speed.min(to_aim.length() / self.seconds) } else { speed }, body)
    }

    #[inline]
    pub fn course(&self, body: &mut Body, nearest: usize) -> Course {
        let straight = Course { target: nearest, aim: None, detour: 0.0, crossing: NONE };
        self.known_course(body, (self.pursuit, self.detours), nearest).unwrap_or(straight)
    }

    /// By that pursuit, and its detours with that index.
    #[inline]
    pub fn known_course(
        &self,
        body: &mut Body,
        (pursuit, detours): (&Pursuit, usize),
        nearest: usize,
    ) -> Option<Course> {
        let mut by_detours = None;
        if body.is(DETOURING) {
            let detours = &pursuit.detours[detours];
            let walker = Walker { passes: self.kind.rules.breakable_mask, ..self.walking.walker };
            detours.want();
            by_detours = detours.course(&Walking { walker, ..self.walking }, Footing::of(body));
            by_detours = by_detours.filter(|course| pursuit.position_of(course.target).is_some());
            if let Some(course @ Course { aim: Some(aim), .. }) = by_detours {
                return Some(Course { aim: Some(self.wriggle(body, aim)), ..course });
            }
            body.set(DETOURING, false);
        }
        if body.polygon() == NO_POLYGON { by_detours } else { pursuit.course(&self.all.navmesh, body, nearest) }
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
        let Some(quarry) = self.quarry else { return Some(false) };
        let is_walking = intent.speed > 0.0;
        if !is_walking {
            return Some(false);
        }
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
        self.victim = Some(Struck::Thing(victim));
        body.set(ATTACKING, true);
        Some(true)
    }
}
