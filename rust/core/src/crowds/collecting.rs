//! Pickups: they lie still, whatever the level, until a target is near, and are then drawn to it.

use glam::{Vec2, Vec3};

use super::body::{PROMOTED, flat};
use super::kind::MemberId;
use super::members::Crowd;
use super::steering::{SHOVE_DECAY, SLOWEST_SHOVE};

/// In each second one that is drawn in gains so many times its crowd's speed, so that nobody outruns it.
const ACCELERATION: f32 = 6.0;

impl Crowd<'_> {
    /// Each with the key of the target that it came to in the last step, by target. The caller removes them.
    pub fn collected(&mut self) -> &mut Vec<(u64, MemberId)> {
        &mut self.all.kinds[self.kind].collected
    }

    pub(super) fn advance_pickups(&mut self) {
        let mut moving = std::mem::take(&mut self.all.kinds[self.kind].moving_pickups);
        let kind = self.own();
        for target in &kind.targets {
            self.visit_within(target.position, kind.rules.attract_distance.max(kind.rules.radius), |body, _| {
                if !body.is(PROMOTED) {
                    moving.insert(kind.id_of(body), true);
                }
            });
        }
        for index in (0..moving.len()).rev() {
            if let Some((&id, &is_drawn_in)) = moving.get_index(index)
                && self.move_pickup(id, is_drawn_in).is_none()
            {
                moving.swap_remove_index(index);
            }
        }
        self.all.kinds[self.kind].moving_pickups = moving;
        self.collected().sort_unstable();
    }

    /// `None` for one that has come to rest, has arrived or is gone.
    fn move_pickup(&mut self, id: MemberId, is_drawn_in: bool) -> Option<()> {
        let (kind, seconds) = (self.own(), self.all.seconds);
        let body = *self.body(id).filter(|body| !body.is(PROMOTED))?;
        let pursuit = &self.all.pursuits[kind.pursuit?];
        let mut motion = body.motion().with_y(0.0) / (1.0 + SHOVE_DECAY * seconds);
        if is_drawn_in && let Some((target, _)) = pursuit.nearest(body.position()) {
            let offset = pursuit.position_of(target)? - body.position();
            let own_speed = kind.speed_of(body.number());
            let speed = if own_speed > 0.0 { body.motion().length().max(own_speed) } else { 0.0 };
            let speed = speed + ACCELERATION * own_speed * seconds;
            if offset.length() <= kind.rules.radius + speed * seconds {
                let key = pursuit.key_of(target);
                self.collected().push((key, id));
                return None;
            }
            motion = offset.normalize_or_zero() * speed;
        } else if motion.length() < SLOWEST_SHOVE {
            motion = Vec3::ZERO;
        }
        self.move_body(id, body.position() + motion * seconds, false);
        let (body, _) = self.member_mut(id)?;
        body.velocity = flat(motion);
        body.set_rise(motion.y);
        (body.velocity != Vec2::ZERO || motion.y != 0.0).then_some(())
    }
}
