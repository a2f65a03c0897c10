//! The navmesh that a crowd walks on, and the change to a new one, which its members make a few at a time.

use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::body::{Body, NONE, ON_SECOND_MESH, SLOWEST_LEVEL, flat};
use super::flow::Flow;
use super::navmesh::Navmesh;

/// Targets beyond this number are chased in a straight line, along the walls.
const MOST_FLOWS: usize = 16;
const POLYGONS_PER_TICK: usize = 256;
const TICKS_TO_CHANGE: u32 = 32;
/// A member that is further off the navmesh walks straight on until it is this near.
const SNAP_DISTANCE: f32 = 4.0;

/// A navmesh, with the way over it to each target.
#[derive(Debug)]
pub(super) struct Map {
    pub mesh: Arc<Navmesh>,
    flows: Vec<Flow>,
}

impl Map {
    #[inline]
    pub fn route(&self, target: usize, body: &Body, goal: Vec2) -> Option<(Vec2, f32)> {
        self.flows.get(target)?.route(&self.mesh, body.polygon, body.at, goal)
    }
}

#[derive(Debug, Default)]
pub(super) struct Navigation {
    maps: [Option<Map>; 2],
    current: usize,
    /// While members leave the other map, the ticks since they began. Otherwise that map is being made ready.
    leaving: Option<u32>,
}

impl Navigation {
    /// True when the crowd has just got its first navmesh.
    pub fn update(&mut self, latest: Option<&Arc<Navmesh>>, targets: &[Vec3]) -> bool {
        let Some(latest) = latest else {
            *self = Self::default();
            return false;
        };
        let other = 1 - self.current;
        let new = || Map { mesh: latest.clone(), flows: Vec::new() };
        let is_first = self.maps[self.current].is_none();
        let current = self.maps[self.current].get_or_insert_with(new);
        if !Arc::ptr_eq(&current.mesh, latest) {
            self.maps[other].get_or_insert_with(new);
        }
        let targets = &targets[..targets.len().min(MOST_FLOWS)];
        for Map { mesh, flows } in self.maps.iter_mut().flatten() {
            flows.resize_with(targets.len(), Flow::default);
            let share = (POLYGONS_PER_TICK / targets.len().max(1)).max(POLYGONS_PER_TICK / 4);
            for (flow, target) in flows.iter_mut().zip(targets) {
                flow.advance(mesh, *target, share);
            }
        }
        match &mut self.leaving {
            Some(ticks) if *ticks > TICKS_TO_CHANGE + (1 << SLOWEST_LEVEL) => {
                self.maps[other] = None;
                self.leaving = None;
            }
            Some(ticks) => *ticks += 1,
            None if self.maps[other].as_ref().is_some_and(|map| map.flows.iter().all(Flow::is_ready)) => {
                self.current = other;
                self.leaving = Some(0);
            }
            None => {}
        }
        is_first
    }

    /// Finds the body's polygon if it has lost it, which may move it onto the mesh.
    #[inline]
    pub fn map_under(&self, body: &mut Body) -> Option<&Map> {
        let own = usize::from(body.is(ON_SECOND_MESH));
        let may_stay = self.leaving.is_some_and(|ticks| body.slot() % TICKS_TO_CHANGE >= ticks);
        if (own == self.current || may_stay)
            && let Some(map) = &self.maps[own]
            && map.mesh.holds(body.polygon, body.at)
        {
            return Some(map);
        }
        body.polygon = NONE;
        let map = self.maps[self.current].as_ref()?;
        let (polygon, point) = map.mesh.locate(body.position(), SNAP_DISTANCE)?;
        body.polygon = polygon;
        body.at = flat(point);
        body.y = point.y;
        body.set(ON_SECOND_MESH, self.current == 1);
        Some(map)
    }
}
