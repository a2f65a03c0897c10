//! Choosing the members that are nearest the targets, with a fair share for each target.

use glam::{Vec2, Vec3};

use super::body::flat;
use super::kind::MemberId;
use super::members::Crowd;

/// One that has been chosen stays so until it is this many times as far as it had to be, or as another that waits.
const HYSTERESIS: f32 = 1.25;

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub id: MemberId,
    distance: f32,
    /// How many are nearer to its target.
    rank: usize,
}

#[derive(Clone, Copy)]
pub struct Choice<'a> {
    pub distance: f32,
    pub most: usize,
    /// Those that were chosen before, in the order of their ids. They count as nearer than they are.
    pub held: &'a [MemberId],
    /// Those that are not to be chosen, in the same order.
    pub skipped: &'a [MemberId],
}

impl Crowd<'_> {
    /// Fills `chosen` with the nearest of each target, then the second nearest of each, and so on.
    pub fn choose_nearest(&mut self, choice: Choice, chosen: &mut Vec<Candidate>) {
        chosen.clear();
        self.all.prepare_for_queries();
        let Some(pursuit) = self.own().pursuit.map(|index| &self.all.pursuits[index]) else { return };
        if choice.most == 0 || pursuit.count() == 0 {
            return;
        }
        // What some targets cannot use of their share goes to the others.
        for share in [choice.most.div_ceil(pursuit.count()), choice.most] {
            chosen.clear();
            for (position, target) in pursuit.positions.iter().zip(0..) {
                if let Some(position) = *position {
                    let is_its_own =
                        |point| pursuit.count() == 1 || pursuit.nearest(point).is_some_and(|it| it.0 == target);
                    self.add_nearest(position, share, choice, is_its_own, chosen);
                }
            }
            if chosen.len() >= choice.most.min(self.count().saturating_sub(choice.skipped.len()))
                || share == choice.most
            {
                break;
            }
        }
        chosen.sort_unstable_by(|a, b| a.rank.cmp(&b.rank).then(by_distance(a, b)));
        chosen.truncate(choice.most);
    }

    /// Looks twice as far each time, until it has enough.
    fn add_nearest(
        &self,
        target: Vec3,
        count: usize,
        choice: Choice,
        is_its_own: impl Fn(Vec3) -> bool,
        chosen: &mut Vec<Candidate>,
    ) {
        let kind = self.own();
        let width = 2.0 * kind.rules.radius;
        let start = chosen.len();
        let mut limit = (kind.rules.reach + width * (count as f32).sqrt()).min(choice.distance);
        loop {
            chosen.truncate(start);
            let furthest = (limit + width).min(choice.distance) * HYSTERESIS;
            self.all.visit_near(flat(target), Vec2::splat(furthest), |body| {
                let far = body.position().distance(target);
                if body.kind() != self.kind || far > furthest {
                    return;
                }
                let id = kind.id_of(body);
                let distance = if choice.held.binary_search(&id).is_ok() { far / HYSTERESIS - width } else { far };
                if distance <= limit && choice.skipped.binary_search(&id).is_err() && is_its_own(body.position()) {
                    chosen.push(Candidate { id, distance, rank: 0 });
                }
            });
            if chosen.len() - start >= count.min(kind.count().saturating_sub(choice.skipped.len()))
                || limit >= choice.distance
            {
                break;
            }
            limit = (2.0 * limit).min(choice.distance);
        }
        chosen[start..].sort_unstable_by(by_distance);
        chosen.truncate(start + count);
        for (candidate, rank) in chosen[start..].iter_mut().zip(0..) {
            candidate.rank = rank;
        }
    }
}

fn by_distance(a: &Candidate, b: &Candidate) -> std::cmp::Ordering {
    a.distance.total_cmp(&b.distance).then(a.id.cmp(&b.id))
}
