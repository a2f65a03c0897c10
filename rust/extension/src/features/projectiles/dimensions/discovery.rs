//! Finding every collider in a region.
//!
//! An overlap test overlooks a one-sided mesh that faces away from the box. So the region is asked for with four
//! boxes, which lie off to the corners of a tetrahedron around it: no face can turn its back on all four. 2D needs
//! only one.

use glam::Vec3;
use godot::classes::{
    BoxShape3D, PhysicsDirectSpaceState2D, PhysicsDirectSpaceState3D, PhysicsServer2D, PhysicsServer3D,
    PhysicsShapeQueryParameters2D, PhysicsShapeQueryParameters3D, RectangleShape2D,
};
use godot::prelude::*;
use spawn_budget_core::Bounds;
use spawn_budget_paired::paired;

use crate::engine::object_from;
use crate::space::{ToEngine, placed_2d, placed_3d};

const CORNERS: [Vec3; 4] =
    [Vec3::new(1.0, 1.0, 1.0), Vec3::new(1.0, -1.0, -1.0), Vec3::new(-1.0, 1.0, -1.0), Vec3::new(-1.0, -1.0, 1.0)];
/// A tetrahedron holds a sphere whose radius is this many times smaller than its corners' coordinates, with some to
/// spare.
const CORNER_REACH: f32 = 1.8;
/// Jolt repeats a mesh until the results are full, so they are fetched a few at a time.
const RESULTS_PER_QUERY: i32 = 64;

#[paired]
pub(super) struct Discovery3D {
    query: Gd<PhysicsShapeQueryParameters3D>,
    cube: Gd<by_dimension!(BoxShape3D, RectangleShape2D)>,
}

#[paired]
impl Default for Discovery3D {
    fn default() -> Self {
        let mut query = PhysicsShapeQueryParameters3D::new_gd();
        let cube = by_dimension!(BoxShape3D::new_gd(), RectangleShape2D::new_gd());
        query.set_shape(&cube);
        // Every layer and kind, because Godot Physics counts them all against its limit of results.
        query.set_collide_with_areas(true);
        Self { query, cube }
    }
}

/// In powers of two, so that the box is seldom rebuilt.
fn radius_of(region: Bounds) -> f32 {
    (region.size().length() / 2.0 + 1.0).log2().ceil().exp2()
}

/// All that the four boxes cover.
pub(super) fn reach_of(region: Bounds) -> Bounds {
    Bounds::between(region.centre(), region.centre()).grown(radius_of(region) * (2.0 * CORNER_REACH + 1.0))
}

#[paired]
impl Discovery3D {
    /// Hands each collider that is not in `known` to `found`, and adds it there. False if `found` gave up.
    pub fn search(
        &mut self,
        space: &mut Gd<PhysicsDirectSpaceState3D>,
        region: Bounds,
        known: &mut Array<Rid>,
        mut found: impl FnMut(Rid, Option<Gd<Object>>) -> bool,
    ) -> bool {
        let radius = radius_of(region);
        let size = Vec3::splat(2.0 * radius * by_dimension!((CORNER_REACH + 1.0), 1.0)).to_3d();
        if self.cube.get_size() != size {
            self.cube.set_size(size);
            // With physics on its own thread, this waits for the change to be made.
            PhysicsServer3D::singleton().shape_get_data(self.cube.get_rid());
        }
        self.query.set_exclude(known);
        let corners = by_dimension!(CORNERS, [Vec3::ZERO]);
        for corner in corners {
            self.query.set_transform(placed_3d(region.centre() + corner * radius * CORNER_REACH));
            if !self.search_box(space, known, &mut found) {
                return false;
            }
        }
        true
    }

    /// Asks again, without those found, until the results are not full.
    fn search_box(
        &mut self,
        space: &mut Gd<PhysicsDirectSpaceState3D>,
        known: &mut Array<Rid>,
        found: &mut impl FnMut(Rid, Option<Gd<Object>>) -> bool,
    ) -> bool {
        loop {
            let results = space.intersect_shape_ex(&self.query).max_results(RESULTS_PER_QUERY).done();
            let mut new = Vec::new();
            for result in results.iter_shared() {
                let Some(rid) = result.get("rid").and_then(|rid| rid.try_to::<Rid>().ok()) else { continue };
                if new.contains(&rid) {
                    continue;
                }
                new.push(rid);
                if !found(rid, result.get("collider").as_ref().and_then(object_from)) {
                    return false;
                }
            }
            if !new.is_empty() {
                known.extend(new);
                self.query.set_exclude(known);
            }
            if results.len() < RESULTS_PER_QUERY as usize {
                return true;
            }
        }
    }
}
