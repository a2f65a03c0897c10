//! The nearest of many points, by a k-d tree.

use glam::Vec3;

/// So few points are gone through one by one.
const LEAF: usize = 6;

/// Points with a number each. It is split on X and Z in turn, with each range's dividing point in its middle.
#[derive(Debug, Default)]
pub struct PointTree(Vec<(Vec3, usize)>);

impl PointTree {
    pub fn points(&self) -> &[(Vec3, usize)] {
        &self.0
    }

    pub fn fill(&mut self, points: impl IntoIterator<Item = (Vec3, usize)>) {
        self.0.clear();
        self.0.extend(points);
        arrange(&mut self.0, 0);
    }

    /// The nearest that is less than that far, with the square of its distance.
    #[inline]
    pub fn nearest(&self, point: Vec3, within: f32) -> Option<(&(Vec3, usize), f32)> {
        self.nearest_that(point, within, &|_| true)
    }

    /// The same, of those whose number it `accepts`.
    #[inline]
    pub fn nearest_that(
        &self,
        point: Vec3,
        within: f32,
        accepts: &impl Fn(usize) -> bool,
    ) -> Option<(&(Vec3, usize), f32)> {
        let mut best = (None, within * within);
        match &self.0[..] {
            [only] => offer(only, point, &mut best, accepts),
            points => search(points, 0, point, &mut best, accepts),
        }
        Some((best.0?, best.1))
    }
}

type Best<'a> = (Option<&'a (Vec3, usize)>, f32);

fn arrange(points: &mut [(Vec3, usize)], axis: usize) {
    if points.len() > LEAF {
        let (before, _, after) =
            points.select_nth_unstable_by(points.len() / 2, |a, b| a.0[axis].total_cmp(&b.0[axis]));
        arrange(before, 2 - axis);
        arrange(after, 2 - axis);
    }
}

#[inline]
fn offer<'a>(candidate: &'a (Vec3, usize), point: Vec3, best: &mut Best<'a>, accepts: &impl Fn(usize) -> bool) {
    let distance = candidate.0.distance_squared(point);
    *best = if distance < best.1 && accepts(candidate.1) { (Some(candidate), distance) } else { *best };
}

fn search<'a>(
    points: &'a [(Vec3, usize)],
    axis: usize,
    point: Vec3,
    best: &mut Best<'a>,
    accepts: &impl Fn(usize) -> bool,
) {
    if points.len() <= LEAF {
        for each in points {
            offer(each, point, best, accepts);
        }
        return;
    }
    let middle = points.len() / 2;
    let beyond = point[axis] - points[middle].0[axis];
    let [before, after] = [&points[..middle], &points[middle + 1..]];
    let [near, far] = if beyond < 0.0 { [before, after] } else { [after, before] };
    search(near, 2 - axis, point, best, accepts);
    if beyond * beyond < best.1 {
        offer(&points[middle], point, best, accepts);
        search(far, 2 - axis, point, best, accepts);
    }
}
