//! The rectangle that a 2D view shows, and points just outside it.

use glam::{Vec3, Vec4};
use rand::RngExt;

use crate::Random;

/// What a viewport shows of a 2D world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Screen {
    pub centre: Vec3,
    /// From the centre to the middle of two neighbouring edges.
    pub halves: [Vec3; 2],
}

impl Screen {
    /// Somewhere between one and two margins outside it.
    pub fn point_outside(&self, margin: f32, random: &mut Random) -> Vec3 {
        let gap = margin.max(1e-3) * (1.0 + random.random::<f32>());
        let [across, down] = self.halves.map(|half| half + half.normalize_or_zero() * gap);
        let is_at_a_side = random.random::<f32>() * (across.length() + down.length()) < down.length();
        let (edge, along) = if is_at_a_side { (across, down) } else { (down, across) };
        let to_edge = if random.random() { edge } else { -edge };
        let along_edge = along * (random.random::<f32>() * 2.0 - 1.0);
        self.centre + to_edge + along_edge
    }

    /// From the centre to a corner.
    pub(crate) fn reach(&self) -> f32 {
        (self.halves[0] + self.halves[1]).length()
    }

    pub(crate) fn planes(&self) -> [Vec4; 6] {
        let [across, down] = self.halves;
        let plane = |(edge, along): (Vec3, Vec3)| {
            let normal = edge.reject_from(along).normalize_or_zero();
            normal.extend(normal.dot(self.centre + edge))
        };
        let [right, left, bottom, top] = [(across, down), (-across, down), (down, across), (-down, across)].map(plane);
        [right, left, bottom, top, Vec4::ZERO, Vec4::ZERO]
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;
    use crate::{Place, Viewers, WorldId};

    #[test]
    fn points_outside_a_turned_screen_are_out_of_view_by_one_margin_and_within_two() {
        let screen = Screen { centre: Vec3::X * 50.0, halves: [Vec3::new(8.0, 0.0, 6.0), Vec3::new(-3.0, 0.0, 4.0)] };
        let mut viewers = Viewers::default();
        let mut random = Random::seed_from_u64(1);
        let world = WorldId(1);
        viewers.add_screen(world, screen);
        assert!(viewers.sees(Place { world, position: screen.centre + screen.halves[0] * 0.99 }, 0.0));
        for place in (0..500).map(|_| Place { world, position: screen.point_outside(2.0, &mut random) }) {
            assert!(!viewers.sees(place, 1.99) && viewers.sees(place, 4.01));
        }
    }
}
