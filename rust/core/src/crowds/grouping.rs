//! Cutting a crowd's visible members into groups. The renderer gives each thing that it draws one level of detail, a
//! few lamps and one place in a 2D order, so each group is drawn as a thing of its own.

use std::ops::Range;

use glam::Vec3;

use super::members::Crowd;
use crate::Bounds;

/// The most lamps that Compatibility and Mobile let light one thing.
const LAMPS_PER_DISTRICT: usize = 8;
const DEEPEST_DISTRICT: u32 = 9;
/// The nearest zone of detail reaches this far from the camera, and each next one twice as far.
const NEAREST_ZONE: f32 = 8.0;
const FURTHEST_ZONE: u32 = 5;
/// Each but the nearest has four sides.
pub const ZONES: u32 = 4 * FURTHEST_ZONE + 1;
/// So few are each sorted on their own. More are cut into at most so many bands.
const MOST_BANDS: usize = 128;

#[derive(Clone, Debug)]
pub struct Group {
    pub key: u32,
    /// In the crowd's list of those in view.
    pub range: Range<usize>,
    /// Of their positions.
    pub bounds: Bounds,
}

/// Storage that is kept from frame to frame.
#[derive(Debug, Default)]
pub struct Groups {
    pub all: Vec<Group>,
    keyed: Vec<u64>,
}

/// A division of space in which few lamps reach into any one part.
#[derive(Debug, Default)]
pub struct Districts {
    splits: Vec<Option<Split>>,
}

#[derive(Clone, Copy, Debug)]
struct Split {
    axis: usize,
    at: f32,
    /// The index of the part below. The one above follows it.
    below: usize,
}

impl Districts {
    /// Each lamp is the bounds of where a member may be that it lights. `None` for so few that all can light one thing.
    pub fn around(lamps: &[Bounds]) -> Option<Self> {
        if lamps.len() <= LAMPS_PER_DISTRICT {
            return None;
        }
        let mut districts = Self { splits: vec![None] };
        districts.divide(0, lamps, 0);
        Some(districts)
    }

    /// Each district's number is below this.
    pub fn count(&self) -> u32 {
        self.splits.len() as u32
    }

    #[inline]
    pub fn of(&self, point: Vec3) -> u32 {
        let mut index = 0;
        while let Some(Split { axis, at, below }) = self.splits[index] {
            index = below + usize::from(point[axis] > at);
        }
        index as u32
    }

    /// `lamps` are cut to the part.
    fn divide(&mut self, index: usize, lamps: &[Bounds], depth: u32) {
        if lamps.len() <= LAMPS_PER_DISTRICT || depth == DEEPEST_DISTRICT {
            return;
        }
        let sides = |axis: usize, at: f32| {
            let cut = |mut lamp: Bounds, is_above: bool| {
                if is_above {
                    lamp.min[axis] = lamp.min[axis].max(at);
                } else {
                    lamp.max[axis] = lamp.max[axis].min(at);
                }
                (lamp.min[axis] < lamp.max[axis]).then_some(lamp)
            };
            [false, true].map(|is_above| lamps.iter().filter_map(|lamp| cut(*lamp, is_above)).collect::<Vec<_>>())
        };
        let options = [0, 1, 2].map(|axis| {
            let mut ends: Vec<_> = lamps.iter().flat_map(|lamp| [lamp.min[axis], lamp.max[axis]]).collect();
            let at = *ends.select_nth_unstable_by(lamps.len(), f32::total_cmp).1;
            (axis, at, sides(axis, at))
        });
        let is_a_gain = |sides: &[Vec<Bounds>; 2]| sides.iter().any(|side| (1..lamps.len()).contains(&side.len()));
        let gains = options.into_iter().filter(|(.., sides)| is_a_gain(sides));
        let Some((axis, at, sides)) = gains.min_by_key(|(.., sides)| sides[0].len() + sides[1].len()) else { return };
        let below = self.splits.len();
        self.splits[index] = Some(Split { axis, at, below });
        self.splits.extend([None, None]);
        self.divide(below, &sides[0], depth + 1);
        self.divide(below + 1, &sides[1], depth + 1);
    }
}

/// Below `ZONES`. The bounds of those in one zone keep away from the camera, which the renderer measures to.
#[inline]
pub fn zone_of(point: Vec3, camera: Vec3) -> u32 {
    let offset = point - camera;
    let is_along_x = offset.x.abs() > offset.z.abs();
    let along = if is_along_x { offset.x } else { offset.z };
    let ring = (u32::BITS - ((along.abs() / NEAREST_ZONE) as u32).leading_zeros()).min(FURTHEST_ZONE);
    (4 * ring).saturating_sub(2 * u32::from(is_along_x) + u32::from(along < 0.0))
}

impl Crowd<'_> {
    pub fn keep_in_one_group(&self, groups: &mut Groups) {
        groups.all.clear();
        groups.all.push(Group { key: 0, range: 0..self.visible_count(), bounds: Bounds::EMPTY });
    }

    /// By a key that is below `key_count`. Some groups are empty.
    pub fn group_by(&mut self, key_count: u32, key_of: impl Fn(Vec3) -> u32, groups: &mut Groups) {
        let Groups { all, keyed } = groups;
        all.clear();
        all.extend((0..key_count).map(|key| Group { key, range: 0..0, bounds: Bounds::EMPTY }));
        keyed.clear();
        for &index in &self.own().visible {
            let position = self.listed(index).position();
            let group = &mut all[key_of(position) as usize];
            group.range.end += 1;
            group.bounds = group.bounds.with(Bounds { min: position, max: position });
            keyed.push(u64::from(group.key) << 32 | u64::from(index));
        }
        let mut start = 0;
        for group in all.iter_mut() {
            let count = std::mem::replace(&mut group.range, start..start).end;
            start += count;
        }
        let visible = &mut self.all.kinds[self.kind].visible;
        for entry in keyed {
            let range = &mut all[(*entry >> 32) as usize].range;
            visible[range.end] = *entry as u32;
            range.end += 1;
        }
    }

    /// From the top of a 2D screen down.
    pub fn sort_by_depth(&mut self, Groups { keyed, .. }: &mut Groups) {
        // Gives bits that sort as the floats do.
        let ordered = |depth: f32| if depth < 0.0 { !depth.to_bits() } else { depth.to_bits() | 1 << 31 };
        let key = |index: &u32| u64::from(ordered(self.listed(*index).at.y)) << 32 | u64::from(*index);
        keyed.clear();
        keyed.extend(self.own().visible.iter().map(key));
        keyed.sort_unstable();
        for (index, key) in self.all.kinds[self.kind].visible.iter_mut().zip(keyed) {
            *index = *key as u32;
        }
    }

    /// After `sort_by_depth`. Each band's bounds are the point by which it is sorted among other things.
    ///
    /// The bands lie still in the world, so that the order of two members changes only as one crosses a line.
    pub fn cut_into_bands(&self, groups: &mut Groups) {
        let visible = &self.own().visible;
        let depth_of = |index: &u32| self.listed(*index).at.y;
        groups.all.clear();
        let Some((first, last)) = visible.first().zip(visible.last()) else { return };
        let least_height = ((depth_of(last) - depth_of(first)) / MOST_BANDS as f32).max(1.0 / 32.0);
        let height = least_height.log2().ceil().exp2();
        let mut start = 0;
        while start < visible.len() {
            let (mut depth, mut count) = (depth_of(&visible[start]), 1);
            let key = groups.all.len() as u32;
            if visible.len() > MOST_BANDS {
                let band = (depth / height).floor();
                count = visible[start..].partition_point(|it| (depth_of(it) / height).floor() <= band).max(1);
                depth = (band + 0.5) * height;
            }
            let point = Vec3::Z * depth;
            groups.all.push(Group { key, range: start..start + count, bounds: Bounds { min: point, max: point } });
            start += count;
        }
    }
}
