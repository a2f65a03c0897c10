//! Rooms, the links between them, and how many steps each is from a viewer.

use std::collections::VecDeque;

use glam::{Affine3A, Vec3};

use crate::{Place, Viewers, WorldId};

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
    tiers: Vec<Option<usize>>,
}

impl Volumes {
    /// Counts the steps. A volume that no link leads to is further than any that one does.
    pub fn measure(&mut self, viewers: &Viewers) {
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
        (0..self.volumes.len())
            .filter(|index| self.volumes[*index].holds(place))
            .min_by_key(|index| self.tier_of(*index))
    }
}
