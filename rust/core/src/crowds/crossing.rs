//! A member's way over a navigation link.

use glam::Vec2;

use super::avoiding::Intent;
use super::body::{Body, HALTED, NO_POLYGON, SHOVED, flat};
use super::kind::Kind;
use super::navigation::{Crossing, FIRST_CROSSING};
use super::steering::{Decision, turn};
use super::walker::Walker;
use super::walking::Walking;

impl Decision<'_> {
    /// The link that it is on. It leaves one that it has crossed, or that has gone.
    #[inline]
    pub fn crossing_under(&self, body: &mut Body) -> Option<Crossing> {
        if !(FIRST_CROSSING..NO_POLYGON).contains(&body.polygon()) {
            return None;
        }
        let Walking { navmesh, walker, .. } = self.walking;
        let Some(crossing) = navmesh.crossing(body.polygon() - FIRST_CROSSING, walker.navigation_layers) else {
            body.set_polygon(NO_POLYGON);
            return None;
        };
        let [_, end] = crossing.ends;
        let has_arrived = flat(end).distance(body.at) < 2.0 * walker.radius
            && body.y >= self.walking.floor_near(end) - 0.05
            && navmesh.holds(crossing.polygons[1], body.at);
        if has_arrived {
            body.set_polygon(crossing.polygons[1]);
            return None;
        }
        Some(*crossing)
    }

    /// It climbs to the height of the link's far end, if that is higher, and then goes straight across.
    #[cold]
    pub fn cross(&mut self, body: &mut Body, crossing: Crossing) -> Option<()> {
        let [_, end] = crossing.ends;
        let speed = self.kind.speed_of(body.number());
        let climb = (self.walking.floor_near(end) - body.y).max(0.0);
        let offset = flat(end) - body.at;
        let pace = if climb > self.walking.walker.step { 0.0 } else { speed.min(offset.length() / self.seconds) };
        let mut intent = Intent { way: offset.normalize_or(body.facing()), speed: pace };
        self.quarry = self.nearest;
        if self.attacks_a_wall(body, intent)? {
            intent.speed = 0.0;
        }
        // The link is its way, so neither the others nor a shove may take it aside.
        body.set(SHOVED, false);
        body.velocity = intent.way * intent.speed;
        self.walk(body, Walking { walker: Walker { floors: 0, ..self.walking.walker }, ..self.walking })?;
        body.set_rise(speed.min(climb / self.seconds));
        turn(body, intent, self.seconds);
        Some(())
    }

    /// Nobody gives way on a link, so they wait before it while one who has crossed stands at its end.
    #[cold]
    pub fn has_room_beyond(&self, crossing: u32) -> bool {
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
}
