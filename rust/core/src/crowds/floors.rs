//! What a member stands on: the level's floors, and the navmesh over them.

use glam::{Vec2, Vec3};

use super::body::{NO_POLYGON, at_height, flat};
use super::level::Storey;
use super::walker::Walker;
use super::walking::{Footing, STEEPEST, STEP_IN_RADII, Walking};

/// In radii. It steps over a gap in the ground that it could not fall into.
const WIDEST_CRACK: f32 = 2.0;
/// No floor is looked for further up or down than this.
const FLOOR_REACH: f32 = 20.0;
/// A navmesh cuts through hills. A floor that is further from it than this is another storey.
const NAVMESH_SLACK: f32 = 2.0;
/// One that is further from the navmesh than this walks straight on until it is that near.
const NAVMESH_PULL: f32 = 4.0;

impl Walking<'_> {
    /// Whether the floor between two footings has no gap that could be too wide to step over.
    #[inline]
    pub fn has_no_gap(&self, from: Footing, end: Footing) -> Option<bool> {
        if self.walker.floors == 0 {
            return Some(true);
        }
        let count = (from.at.distance(end.at) / ((WIDEST_CRACK - STEP_IN_RADII) * self.walker.radius)) as usize + 1;
        for index in 1..count {
            let at = from.at.lerp(end.at, index as f32 / count as f32);
            if !self.has_floor_at(at, from.y.max(end.y))? {
                return Some(false);
            }
        }
        Some(true)
    }

    pub fn move_along_brink(&self, from: Footing, shift: Vec2) -> Option<Option<Footing>> {
        let [along_x, along_z] = [shift.with_y(0.0), shift.with_x(0.0)];
        for part in if shift.x.abs() > shift.y.abs() { [along_x, along_z] } else { [along_z, along_x] } {
            if let Some(end) = self.move_over_floor(from, from.at + part, part.length())? {
                return Some(Some(end));
            }
        }
        Some(None)
    }

    /// Within the navmesh, and with no regard to walls. The inner `None` is for a step off the last floor.
    #[inline]
    pub fn move_over_floor(&self, from: Footing, to: Vec2, length: f32) -> Option<Option<Footing>> {
        let Walker { step, floors, navigation_layers, .. } = self.walker;
        let highest = from.y + step + STEEPEST * length;
        if from.polygon != NO_POLYGON {
            let (at, polygon) = self.navmesh.walk(from.polygon, from.at, to, navigation_layers);
            return Some(Some(Footing { at, y: self.floor_on_mesh(polygon, at, highest)?, polygon }));
        }
        let at_y = |y| Some(Some(Footing { at: to, y, polygon: NO_POLYGON }));
        if floors == 0 {
            return at_y(from.y);
        }
        let storey = self.storey_at(at_height(to, highest))?;
        if storey.below >= from.y - FLOOR_REACH {
            return at_y(storey.below);
        }
        if self.walker.colliders() != 0 && !self.walker.flies() && length > 0.0 && self.has_floor_at(from.at, from.y)? {
            let beyond = from.at + (to - from.at).normalize_or_zero() * length.max(WIDEST_CRACK * self.walker.radius);
            return if self.has_floor_at(beyond, from.y)? { at_y(from.y) } else { Some(None) };
        }
        at_y(if storey.above <= from.y + FLOOR_REACH { storey.above } else { from.y })
    }

    pub fn has_floor_at(&self, at: Vec2, y: f32) -> Option<bool> {
        if self.walker.floors == 0 {
            return Some(false);
        }
        Some(self.storey_at(at_height(at, y + self.walker.step))?.below >= y - FLOOR_REACH)
    }

    /// The highest floor up to `highest` that belongs to the polygon, or else the polygon's own height.
    #[inline]
    fn floor_on_mesh(&self, polygon: u32, at: Vec2, highest: f32) -> Option<f32> {
        let on_mesh = self.navmesh.height(polygon, at);
        if self.walker.floors == 0 {
            return Some(on_mesh);
        }
        let storey = self.storey_at(at_height(at, highest))?;
        let is_near = |floor: &f32| (floor - on_mesh).abs() <= NAVMESH_SLACK;
        Some([storey.below, storey.above].into_iter().find(is_near).unwrap_or(on_mesh))
    }

    /// For a point on the navmesh, which hovers.
    pub fn floor_near(&self, point: Vec3) -> f32 {
        let storey = if self.walker.floors == 0 { None } else { self.storey_at(point + Vec3::Y * 0.3) };
        storey.map(|it| it.below).filter(|floor| point.y - floor <= NAVMESH_SLACK).unwrap_or(point.y)
    }

    /// Where one stands that is at this point. Beside the navmesh, also the nearest point on it that no wall hides.
    /// One that `lands` is put on the nearest floor, and any other keeps its height.
    pub fn footing_at(&self, point: Vec3, lands: bool) -> Option<(Footing, Option<Vec2>)> {
        let Walker { step, navigation_layers, .. } = self.walker;
        let at = flat(point);
        let locate = |y| {
            if navigation_layers == 0 {
                None
            } else {
                self.navmesh.locate(at_height(at, y), NAVMESH_PULL, navigation_layers)
            }
        };
        let mut nearest = locate(point.y);
        let is_level_with = |y: f32, on_mesh: Vec3| (on_mesh.y - y).abs() <= NAVMESH_SLACK;
        let mut y = point.y;
        let is_on_the_mesh =
            nearest.is_some_and(|(polygon, it)| self.navmesh.holds(polygon, at) && is_level_with(y, it));
        if !is_on_the_mesh {
            // Where there is no floor, the navmesh is the ground, at whatever height.
            let floor = self.floor_to_land_on(point)?.or(nearest.map(|(_, on_mesh)| on_mesh.y)).unwrap_or(y);
            if (floor - y).abs() > step {
                nearest = locate(floor);
            }
            nearest = nearest.filter(|(_, on_mesh)| is_level_with(floor, *on_mesh));
            y = if lands { floor } else { y };
        }
        let off_the_mesh = Footing { at, y, polygon: NO_POLYGON };
        let Some((polygon, on_mesh)) = nearest else { return Some((off_the_mesh, None)) };
        if self.navmesh.holds(polygon, at) {
            let floor = if lands { self.floor_on_mesh(polygon, at, y.max(on_mesh.y) + step)? } else { y };
            return Some((Footing { at, y: floor, polygon }, None));
        }
        let is_in_sight = self.sees(off_the_mesh.position(), on_mesh.with_y(on_mesh.y.max(y)), |_| false)?;
        Some((off_the_mesh, is_in_sight.then_some(flat(on_mesh))))
    }

    /// The nearest spot to a target where a member could stand.
    pub fn footing_near(&self, point: Vec3) -> Option<Footing> {
        let (mut footing, way_onto_the_mesh) = self.footing_at(point, true)?;
        if let Some(at) = way_onto_the_mesh {
            (footing, _) = self.footing_at(at_height(at, footing.y), true)?;
        }
        Some(self.stride(footing, footing.at)?.end)
    }

    /// False for one that hangs over a ledge.
    pub fn stands_on_the_floor(&self, footing: Footing) -> Option<bool> {
        Some(self.move_over_floor(footing, footing.at, 0.0)?.is_none_or(|it| footing.y - it.y <= self.walker.step))
    }

    fn floor_to_land_on(&self, point: Vec3) -> Option<Option<f32>> {
        /// One that is put in the air is more likely meant to fall than to rise.
        const RISING_COST: f32 = 3.0;
        let Walker { step, height, floors, .. } = self.walker;
        if floors == 0 {
            return Some(None);
        }
        let storey = self.storey_at(point + Vec3::Y * step)?;
        let has_no_headroom = storey.above - storey.below < height;
        let is_above_nearer = RISING_COST * (storey.above - point.y) < point.y - storey.below;
        let floor = if has_no_headroom || is_above_nearer { storey.above } else { storey.below };
        Some(((floor - point.y).abs() <= FLOOR_REACH).then_some(floor))
    }

    #[inline]
    fn storey_at(&self, point: Vec3) -> Option<Storey> {
        let Storey { below, above } = self.level.storey_at(point, self.walker.floors)?;
        Some(Storey { below: below + self.walker.lift, above: above + self.walker.lift })
    }
}
