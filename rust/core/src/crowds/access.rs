//! Whether a chaser at a point could get to a target, or is shut in. It is asked of the way that a member really
//! takes: straight on, over any ledge, until a navmesh leads it or a wall stops it, and from there round the walls.

use glam::{Vec2, Vec3};

use super::body::{ATTACKING, DETOURING, HALTED, NO_POLYGON, PROMOTED, flat};
use super::kind::{Kind, MemberId};
use super::members::Crowd;
use super::pursuit::Pursuit;
use super::rooms::{AT_LARGE, LARGEST_PERCH, Room, flood};
use super::rules::Behavior;
use super::walking::{Footing, Walking};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Open,
    ShutIn,
    /// Ask again once the planned tiles are cut.
    LacksTiles,
    LacksNavmesh,
}

struct Inquiry<'a> {
    walking: Walking<'a>,
    pursuit: &'a Pursuit,
    reach: f32,
    ticks: u32,
}

impl Crowd<'_> {
    /// False for one that walks, attacks or is promoted: such a member need not be asked about.
    pub fn is_held_up(&self, id: MemberId) -> bool {
        let is_slow = |speed: f32| speed < 0.5 * self.own().rules.speed;
        self.body(id).is_some_and(|body| {
            !body.is(ATTACKING | PROMOTED)
                && !self.has_an_order(id)
                && (body.is(HALTED) || is_slow(body.velocity.length()))
        })
    }

    /// Always open for a crowd that chases nothing.
    pub fn access_from(&mut self, point: Vec3) -> Access {
        self.inquire(|inquiry, room| inquiry.access_from(point, room))
    }

    /// A member is also shut in where a wall has stopped it and it knows no way round, unless its target is only hiding.
    pub fn access_of(&mut self, id: MemberId) -> Access {
        let Some(&body) = self.body(id) else { return Access::Open };
        let detours = self.own().detours;
        self.inquire(|inquiry, room| {
            let Inquiry { walking, pursuit, .. } = inquiry;
            let knows_a_way = || pursuit.detours.get(detours)?.course(walking, Footing::of(&body));
            if body.is(DETOURING) && knows_a_way().is_none() && !inquiry.room_of_targets(room)?.is_a_perch() {
                return Some(Access::ShutIn);
            }
            inquiry.access_from(body.position(), room)
        })
    }

    fn inquire(&mut self, ask: impl FnOnce(&Inquiry, &mut Option<Room>) -> Option<Access>) -> Access {
        let Kind { rules, targets, .. } = self.own();
        if rules.behavior != Behavior::Chase || targets.is_empty() {
            return Access::Open;
        }
        if rules.navigation_layers != 0 && self.all.navmesh.is_incomplete {
            return Access::LacksNavmesh;
        }
        self.all.navmesh.attach_links();
        self.all.prepare_kinds();
        self.all.assign_pursuits();
        let kind = &mut self.all.kinds[self.kind];
        let Some(pursuit) = kind.pursuit.map(|index| &mut self.all.pursuits[index]) else { return Access::Open };
        let navmesh = &self.all.navmesh;
        // The steps keep it up to date only while there are members.
        if kind.walker.navigation_layers != 0 && pursuit.chaser.is_none() {
            pursuit.flow.advance(navmesh, &pursuit.positions, usize::MAX);
        }
        let walker = kind.breaking_walker();
        let walking = Walking { level: &self.all.level, navmesh, walker };
        let inquiry = Inquiry { walking, pursuit, reach: kind.rules.reach, ticks: self.all.ticks };
        ask(&inquiry, &mut kind.room_of_targets).unwrap_or(Access::LacksTiles)
    }
}

impl Inquiry<'_> {
    fn access_from(&self, point: Vec3, room: &mut Option<Room>) -> Option<Access> {
        let Self { walking, pursuit, .. } = self;
        let verdict = |is_open| Some(if is_open { Access::Open } else { Access::ShutIn });
        let (start, _) = walking.footing_at(point, true)?;
        let start = walking.stride(start, start.at)?.end;
        if self.is_over_the_void(start)? {
            return Some(Access::ShutIn);
        }
        let stop = self.walk_straight(start)?;
        if stop.polygon != NO_POLYGON && !pursuit.flow.reaches(walking.navmesh, stop.polygon) {
            if !pursuit.flow.is_current(walking.navmesh) {
                return Some(Access::LacksNavmesh);
            }
            if !self.is_outside_a_perch_or_a_barricade(stop.polygon) {
                return Some(Access::ShutIn);
            }
        }
        if self.has_arrived(stop)? {
            return Some(Access::Open);
        }
        let room = self.room_of_targets(room)?;
        if let Some(is_inside) = room.lets_in(walking, stop) {
            return verdict(is_inside);
        }
        if stop.at.distance(start.at) >= 0.99 * AT_LARGE {
            return Some(Access::Open);
        }
        // The ways round walls lead over the navmesh only.
        if stop.polygon == NO_POLYGON && walking.walker.navigation_layers != 0 && room.is_on_the_navmesh {
            return Some(Access::ShutIn);
        }
        let distance_to_go = |footing: Footing| pursuit.nearest(footing.position()).map_or(0.0, |(_, it)| it);
        verdict(flood(walking, &[stop], distance_to_go, |footing| self.has_arrived(footing))?.is_none())
    }

    fn room_of_targets<'r>(&self, known: &'r mut Option<Room>) -> Option<&'r Room> {
        if !known.as_ref().is_some_and(|room| room.still_holds(&self.walking, self.pursuit, self.ticks)) {
            *known = Some(Room::around_targets(&self.walking, self.pursuit, self.ticks)?);
        }
        known.as_ref()
    }

    /// A level may have no ground at all. But where its target stands on some, a body would fall from there.
    fn is_over_the_void(&self, footing: Footing) -> Option<bool> {
        let Self { walking, pursuit, .. } = self;
        if footing.polygon != NO_POLYGON || walking.walker.flies() || walking.has_floor_at(footing.at, footing.y)? {
            return Some(false);
        }
        let nearest = pursuit.nearest(footing.position()).and_then(|(index, _)| pursuit.position_of(index));
        nearest.map_or(Some(false), |target| walking.has_floor_at(flat(target), target.y))
    }

    /// For a polygon from which the navmesh has no way to a target.
    fn is_outside_a_perch_or_a_barricade(&self, polygon: u32) -> bool {
        let Walking { navmesh, walker, .. } = self.walking;
        let area = self.pursuit.flow.reached_area;
        (area <= LARGEST_PERCH || walker.passes != 0)
            && navmesh.is_on_an_island_larger_than(polygon, area, walker.navigation_layers)
    }

    /// To the nearest target, for up to `AT_LARGE`. It steps onto a navmesh that it comes near, as a member does.
    fn walk_straight(&self, start: Footing) -> Option<Footing> {
        let walking = &self.walking;
        let nearest = self.pursuit.nearest(start.position()).and_then(|(index, _)| self.pursuit.position_of(index));
        let Some(goal) = nearest.map(flat) else { return Some(start) };
        let mut footing = start;
        for _ in 0..2 * AT_LARGE as usize {
            let rest = AT_LARGE - footing.at.distance(start.at);
            let mut aim = footing.at.move_towards(goal, rest);
            if footing.polygon == NO_POLYGON && walking.walker.navigation_layers != 0 {
                let (found, way_onto_the_mesh) = walking.footing_at(footing.position(), false)?;
                footing = found;
                if footing.polygon == NO_POLYGON {
                    let onto_the_mesh = |point: Vec2| point + (point - footing.at).normalize_or_zero() * 0.05;
                    aim = way_onto_the_mesh.map_or(footing.at.move_towards(goal, 1.0), onto_the_mesh);
                }
            }
            let end = walking.stride(footing, aim)?.end;
            let may_meet_a_navmesh = end.polygon == NO_POLYGON && walking.walker.navigation_layers != 0;
            let progress = footing.at.distance(aim) - end.at.distance(aim);
            footing = end;
            if !may_meet_a_navmesh || progress < 0.04 || footing.at.distance(start.at) >= AT_LARGE {
                break;
            }
        }
        Some(footing)
    }

    fn has_arrived(&self, footing: Footing) -> Option<bool> {
        let Self { walking, pursuit, .. } = self;
        let Some((target, _)) = pursuit.nearest(footing.position()) else { return Some(true) };
        let position = pursuit.position_of(target)?;
        let is_near = flat(position).distance(footing.at) <= self.reach + 2.0 * walking.walker.radius;
        // One that is stopped by its target's own wall has got there.
        let way = (flat(position) - footing.at).normalize_or_zero();
        let key = pursuit.key_of(target);
        let is_its_own = |solid, _| walking.level.is_part_of(solid, key).then_some(());
        Some(
            (is_near && walking.can_strike(footing.position(), position, key)?)
                || walking.first_ahead(footing, way, 0.5 * walking.walker.radius, is_its_own)?.is_some(),
        )
    }
}
