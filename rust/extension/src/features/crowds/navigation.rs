//! What a crowd needs of the navigation server.

use std::sync::Arc;

use glam::Vec3;
use spawn_budget_core::crowds::Navmesh;

use crate::space::Spatial;

/// Whether a world has a navmesh to walk on.
#[derive(Clone)]
pub enum Navigable {
    /// The level may have a navmesh, which is still being read.
    NotYet,
    No,
    On(Arc<Navmesh>),
}

/// Keeps a copy of one world's navmesh up to date.
pub trait NavmeshReader {
    /// One physics tick's share of the work. `floor_near` gives the height of the floor under a corner.
    fn advance(&mut self, node: Spatial, floor_near: &dyn Fn(Vec3) -> Option<f32>) -> Navigable;
}
