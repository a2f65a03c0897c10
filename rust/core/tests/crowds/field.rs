//! A simulation with one crowd, and what tests build levels from.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use rand::RngExt;
use spawn_budget_core::Random;
use spawn_budget_core::crowds::{
    Crowd, Geometry, KindId, MemberId, Part, RegionId, Roster, Rules, Shape, Simulation, Solid, Target, Threads, Toll,
};

pub const TICK: f32 = 1.0 / 60.0;
pub const FREE: Toll = Toll { layers: 1, enter_cost: 0.0, travel_cost: 1.0 };

pub struct Field {
    pub all: Simulation,
    pub kind: KindId,
    pub ids: Vec<MemberId>,
    pub threads: Threads,
    /// Of the next solids.
    pub layers: u64,
    solids: u64,
}

impl Field {
    pub fn new(positions: impl IntoIterator<Item = Vec3>, rules: Rules) -> Self {
        let mut all = Simulation::default();
        all.navmesh.margin = 0.25;
        all.navmesh.link_reach = 1.0;
        let kind = all.join(Roster::default());
        let mut crowd = all.crowd(kind);
        *crowd.rules() = Rules { ground_mask: Some(1), ..rules };
        let ids = positions.into_iter().filter_map(|position| crowd.add(position, None)).collect();
        Self { all, kind, ids, threads: Threads::default(), layers: 1, solids: 0 }
    }

    pub fn crowd(&mut self) -> Crowd<'_> {
        self.all.crowd(self.kind)
    }

    pub fn positions(&mut self) -> Vec<Vec3> {
        let crowd = self.all.crowd(self.kind);
        self.ids.iter().filter_map(|id| crowd.position(*id)).collect()
    }

    pub fn set_targets(&mut self, targets: &[Vec3]) {
        *self.crowd().targets() =
            targets.iter().zip(1..).map(|(position, key)| Target { key, position: *position }).collect();
    }

    /// Returns the number of blows.
    pub fn walk(&mut self, ticks: usize, targets: &[Vec3]) -> usize {
        self.set_targets(targets);
        let mut blows = 0;
        for _ in 0..ticks {
            self.all.level.plan_tiles();
            self.all.level.cut_tiles();
            self.all.step(TICK, &[], &self.threads);
            blows += self.crowd().blows().map(|(_, count)| count).sum::<usize>();
        }
        blows
    }

    pub fn add_region(
        &mut self,
        polygons: impl IntoIterator<Item = [Vec3; 4]>,
        toll: Toll,
        replaces: Option<RegionId>,
    ) -> RegionId {
        let region = self.all.navmesh.begin_region(toll, replaces);
        for corners in polygons {
            self.all.navmesh.add_polygon(region, &corners);
        }
        self.all.navmesh.open_region(region);
        region
    }

    pub fn add_shape(&mut self, shape: Shape, frame: Affine3A) -> u64 {
        let part = Part { geometry: Arc::new(Geometry::new(shape)), frame: Affine3A::IDENTITY, is_one_way: false };
        self.solids += 1;
        self.all
            .level
            .set_solid(self.solids, Solid { frame, parts: vec![part], layers: self.layers, owners: Vec::new() });
        self.solids
    }

    pub fn add_block(&mut self, centre: [f32; 3], size: [f32; 3]) -> u64 {
        self.add_shape(Shape::Box(Vec3::from(size) / 2.0), Affine3A::from_translation(centre.into()))
    }

    /// With a doorway in the middle of the wall towards -Z.
    pub fn add_house(&mut self, size: f32, door: f32) {
        self.add_block([0.0, 1.0, size / 2.0], [size, 2.0, 0.2]);
        for side in [-1.0, 1.0] {
            self.add_block([side * size / 2.0, 1.0, 0.0], [0.2, 2.0, size]);
            self.add_block([side * (size + door) / 4.0, 1.0, -size / 2.0], [(size - door) / 2.0, 2.0, 0.2]);
        }
    }

    pub fn add_floor(&mut self) {
        self.add_block([0.0, -0.5, 0.0], [400.0, 1.0, 400.0]);
    }
}

pub fn scattered(count: usize, half: f32, random: &mut Random) -> Vec<Vec3> {
    (0..count).map(|_| Vec3::new(random.random_range(-half..half), 0.0, random.random_range(-half..half))).collect()
}

pub fn square(x: f32, z: f32, size: f32, height: impl Fn(f32) -> f32) -> [Vec3; 4] {
    [(0.0, 0.0), (size, 0.0), (size, size), (0.0, size)].map(|(a, b)| Vec3::new(x + a, height(x + a), z + b))
}

pub fn turned(centre: Vec3, yaw: f32) -> Affine3A {
    Affine3A::from_rotation_translation(Quat::from_rotation_y(yaw), centre)
}
