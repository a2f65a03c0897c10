//! Rooms, the links between them, and how many steps each is from a viewer.

use std::collections::VecDeque;

use glam::{Affine3A, IVec3, Vec3};
use rustc_hash::FxHashMap;

use crate::{Place, Viewers, WorldId};

/// A volume that reaches into more cells of the grid than this is tested for every place.
const MOST_CELLS: f32 = 64.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Box { size: Vec3 },
    Sphere { radius: f32 },
}

#[derive(Clone, Copy, Debug)]
pub struct Volume {
    pub world: WorldId,
    pub to_local: Affine3A,
    pub shape: Shape,
}

impl Volume {
    /// The centre and half the size of a box around it.
    fn bounds(&self) -> (Vec3, Vec3) {
        let to_world = self.to_local.inverse();
        let half = match self.shape {
            Shape::Box { size } => size / 2.0,
            Shape::Sphere { radius } => Vec3::splat(radius),
        };
        (to_world.translation.into(), to_world.matrix3.abs() * half.abs() * 1.001)
    }

    pub fn holds(&self, place: Place) -> bool {
        let local = self.to_local.transform_point3(place.position);
        self.world == place.world
            && match self.shape {
                Shape::Box { size } => local.abs().cmple(size / 2.0).all(),
                Shape::Sphere { radius } => local.length() <= radius,
            }
    }
}

#[derive(Debug, Default)]
pub struct Volumes {
    pub volumes: Vec<Volume>,
    /// Pairs of indices. Each goes both ways.
    pub links: Vec<(usize, usize)>,
    /// By volume.
    tiers: Vec<Option<usize>>,
    cell_size: f32,
    cells: FxHashMap<IVec3, Vec<usize>>,
    /// Those that are in no cell, because they reach into more than `MOST_CELLS`.
    large: Vec<usize>,
}

impl Volumes {
    /// Counts the steps. A volume that no link leads to is further than any that one does.
    pub fn measure(&mut self, viewers: &Viewers) {
        self.sort_into_cells();
        let count = self.volumes.len();
        let mut neighbours = vec![Vec::new(); count];
        for &(one, other) in self.links.iter().filter(|(one, other)| *one < count && *other < count) {
            neighbours[one].push(other);
            neighbours[other].push(one);
        }
        self.tiers =
            self.volumes.iter().map(|volume| viewers.places().any(|place| volume.holds(place)).then_some(0)).collect();
        let mut frontier: VecDeque<_> = (0..count).filter(|index| self.tiers[*index].is_some()).collect();
        let occupied_worlds: Vec<_> = frontier.iter().map(|index| self.volumes[*index].world).collect();
        while let Some(index) = frontier.pop_front() {
            for &next in &neighbours[index] {
                if self.tiers[next].is_none() {
                    self.tiers[next] = self.tiers[index].map(|tier| tier + 1);
                    frontier.push_back(next);
                }
            }
        }
        for (tier, volume) in self.tiers.iter_mut().zip(&self.volumes) {
            *tier = tier.or(occupied_worlds.contains(&volume.world).then_some(count));
        }
    }

    /// `None` while no viewer is in any volume of its world.
    pub fn tier_of(&self, volume: usize) -> Option<usize> {
        *self.tiers.get(volume)?
    }

    /// Of those that hold the place, the one with the lowest tier.
    pub fn volume_at(&self, place: Place) -> Option<usize> {
        let near = self.cells.get(&(place.position / self.cell_size).floor().as_ivec3()).into_iter().flatten();
        near.chain(&self.large)
            .copied()
            .filter(|index| self.volumes[*index].holds(place))
            .min_by_key(|index| (self.tier_of(*index), *index))
    }

    fn sort_into_cells(&mut self) {
        let bounds: Vec<_> = self.volumes.iter().map(Volume::bounds).collect();
        let mut sizes: Vec<_> = bounds.iter().map(|(_, half)| 2.0 * half.max_element()).collect();
        sizes.sort_unstable_by(f32::total_cmp);
        self.cell_size = sizes.get(sizes.len() / 2).map_or(1.0, |median| median.max(1.0));
        self.cells = FxHashMap::default();
        self.large = Vec::new();
        for (index, (centre, half)) in bounds.into_iter().enumerate() {
            let [low, high] = [centre - half, centre + half].map(|corner| (corner / self.cell_size).floor());
            if (high - low + 1.0).element_product() <= MOST_CELLS {
                let (low, high) = (low.as_ivec3(), high.as_ivec3());
                for (x, y) in (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| (x, y))) {
                    for z in low.z..=high.z {
                        self.cells.entry(IVec3::new(x, y, z)).or_default().push(index);
                    }
                }
            } else {
                self.large.push(index);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::Quat;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::Random;

    #[test]
    fn the_grid_finds_what_testing_every_volume_finds() {
        let mut random = Random::seed_from_u64(1);
        let mut volumes = Volumes::default();
        let world = WorldId(1);
        let mut vector = |most: f32| Vec3::from_array([(); 3].map(|()| random.random_range(0.1..most)));
        for index in 0..200 {
            let frame = Affine3A::from_scale_rotation_translation(
                vector(2.0),
                Quat::from_scaled_axis(vector(3.0)),
                vector(100.0) - 50.0,
            );
            let size = vector(if index % 50 == 0 { 90.0 } else { 15.0 });
            let shape = if index % 2 == 0 { Shape::Box { size } } else { Shape::Sphere { radius: size.x } };
            volumes.volumes.push(Volume { world, to_local: frame.inverse(), shape });
        }
        volumes.measure(&Viewers::default());
        for place in (0..3000).map(|_| Place { world, position: vector(100.0) - 50.0 }) {
            assert_eq!(volumes.volume_at(place), volumes.volumes.iter().position(|volume| volume.holds(place)));
        }
    }
}
