//! Finding the bodies in an area that are not known yet.
//!
//! An overlap test overlooks a one-sided mesh that faces away from the middle of its box. So an area is also asked for
//! with boxes of twice the size around its corners: no face can turn its back on all eight.

use glam::Vec3;
use godot::classes::{
    BoxShape3D, PhysicsDirectSpaceState2D, PhysicsDirectSpaceState3D, PhysicsServer2D, PhysicsServer3D,
    PhysicsShapeQueryParameters2D, PhysicsShapeQueryParameters3D, RectangleShape2D,
};
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::Bounds;
use spawn_budget_paired::paired;

use crate::space::{ToEngine, placed_2d, placed_3d};

/// Jolt repeats a mesh until the results are full, so they are fetched a few at a time.
pub const RESULTS_PER_QUERY: usize = 64;
const MOST_BOXES: usize = 256;
pub const CORNERS: usize = 8;

pub fn box_at_corner(area: Bounds, corner: usize) -> Bounds {
    let is_high = glam::BVec3::from_array([1, 2, 4].map(|bit| corner & bit != 0));
    let centre = Vec3::select(is_high, area.max, area.min);
    Bounds { min: centre - area.size(), max: centre + area.size() }
}

#[paired]
pub struct BodySearch3D {
    query: Gd<PhysicsShapeQueryParameters3D>,
    /// By size. Resizing one would make the engine build it again.
    boxes: FxHashMap<[i32; 3], Gd<by_dimension!(BoxShape3D, RectangleShape2D)>>,
}

#[paired]
impl Default for BodySearch3D {
    fn default() -> Self {
        Self { query: PhysicsShapeQueryParameters3D::new_gd(), boxes: FxHashMap::default() }
    }
}

#[paired]
impl BodySearch3D {
    pub fn set_mask(&mut self, mask: u32) {
        self.query.set_collision_mask(mask);
    }

    pub fn exclude(&mut self, bodies: impl Iterator<Item = Rid>) {
        self.query.set_exclude(&bodies.collect::<Array<Rid>>());
    }

    /// A body and its node for each shape in the area, up to `RESULTS_PER_QUERY`.
    pub fn find(&mut self, space: &mut Gd<PhysicsDirectSpaceState3D>, area: Bounds) -> Vec<(Rid, Option<InstanceId>)> {
        if self.boxes.len() > MOST_BOXES {
            self.boxes.clear();
        }
        let size = area.size().ceil();
        let shape = self.boxes.entry(size.as_ivec3().to_array()).or_insert_with(|| {
            let mut shape = by_dimension!(BoxShape3D::new_gd(), RectangleShape2D::new_gd());
            shape.set_size((size + 0.1).to_3d());
            // With physics on its own thread, this waits for the change to be made.
            PhysicsServer3D::singleton().shape_get_data(shape.get_rid());
            shape
        });
        self.query.set_shape_rid(shape.get_rid());
        self.query.set_transform(placed_3d(area.centre()));
        let results = space.intersect_shape_ex(&self.query).max_results(RESULTS_PER_QUERY as i32).done();
        let read = |result: VarDictionary| {
            let node = result.get("collider_id")?.try_to().ok().and_then(InstanceId::try_from_i64);
            Some((result.get("rid")?.try_to().ok()?, node))
        };
        results.iter_shared().filter_map(read).collect()
    }
}
