//! Copying a world's navigation links and obstacles for its crowds.

use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles};
use godot::classes::{NavigationServer2D, NavigationServer3D};
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use spawn_budget_core::crowds::{Geometry, Link, OBSTACLE_SHIFT, Part, Shape, Solid, Toll};
use spawn_budget_paired::paired;

use crate::features::crowds::readers::{Reading, share_of};
use crate::space::{METRE_2D, METRE_3D, ToCore};

/// So few obstacles are followed in every tick.
const FEW_OBSTACLES: usize = 128;

#[derive(Clone, Default, PartialEq)]
struct Obstacle {
    /// 0 for one that is off.
    layers: u32,
    outline: Vec<Vec2>,
    radius: f32,
    /// `None` in 2D.
    height: Option<f32>,
}

impl Obstacle {
    fn solid_at(&self, position: Vec3) -> Solid {
        let Self { outline, radius, height, .. } = self.clone();
        let corner = |index: usize| outline[index % outline.len()];
        let turn = |index| (corner(index + 1) - corner(index)).perp_dot(corner(index + 2) - corner(index + 1));
        let is_convex = [1.0, -1.0].iter().any(|side| (0..outline.len()).all(|index| turn(index) * side >= 0.0));
        let mut shapes = Vec::new();
        if !is_convex {
            let ends = (0..outline.len()).flat_map(|index| [corner(index), corner(index + 1)]).collect();
            shapes.push(Shape::Segments { ends, height });
        } else if outline.len() >= 2 {
            shapes.push(Shape::Outline { corners: outline.clone(), radius: 0.0, height });
        }
        if radius > 0.0 {
            shapes.push(Shape::Outline { corners: vec![Vec2::ZERO], radius, height });
        }
        let part =
            |shape| Part { geometry: Arc::new(Geometry::new(shape)), frame: Affine3A::IDENTITY, is_one_way: false };
        Solid {
            frame: Affine3A::from_translation(position),
            parts: shapes.into_iter().map(part).collect(),
            layers: u64::from(self.layers) << OBSTACLE_SHIFT,
            owners: Vec::new(),
        }
    }
}

#[paired]
#[derive(Default)]
pub(super) struct Extras3D {
    links: FxHashSet<Rid>,
    obstacles: FxHashMap<Rid, (Obstacle, Vec3)>,
}

#[paired]
impl Extras3D {
    pub fn watch(&mut self, reading: &Reading, map: Rid, tick: usize, ticks_per_round: usize) {
        let server = NavigationServer3D::singleton();
        let is_new_round = tick % ticks_per_round == 1 % ticks_per_round;
        if !is_new_round && self.links.is_empty() && self.obstacles.is_empty() {
            return;
        }
        let links = server.map_get_links(map);
        let obstacles = server.map_get_obstacles(map);
        let mut simulation = reading.simulation.borrow_mut();
        if is_new_round {
            let present: FxHashSet<_> = links.iter_shared().chain(obstacles.iter_shared()).collect();
            for gone in self.links.extract_if(|rid| !present.contains(rid)) {
                simulation.navmesh.set_link(gone.to_u64(), None);
            }
            for (gone, _) in self.obstacles.extract_if(|rid, _| !present.contains(rid)) {
                simulation.level.remove_solid(gone.to_u64());
            }
        }
        // New ones are read at once, so that nobody sets out without them.
        let share =
            |count, known| if count > known { share_of(count, 0, 1) } else { share_of(count, tick, ticks_per_round) };
        for rid in share(links.len(), self.links.len()).map(|index| links.at(index)) {
            self.links.insert(rid);
            simulation.navmesh.set_link(rid.to_u64(), Some(read_link_3d(&server, rid)));
        }
        for rid in share(obstacles.len(), self.obstacles.len()).map(|index| obstacles.at(index)) {
            let read = (read_obstacle_3d(&server, rid), server.obstacle_get_position(rid).to_core());
            if self.obstacles.get(&rid) != Some(&read) {
                simulation.level.set_solid(rid.to_u64(), read.0.solid_at(read.1));
                self.obstacles.insert(rid, read);
            }
        }
        if obstacles.len() > FEW_OBSTACLES {
            return;
        }
        for rid in obstacles.iter_shared() {
            let position = server.obstacle_get_position(rid).to_core();
            if let Some((_, known)) = self.obstacles.get_mut(&rid)
                && std::mem::replace(known, position) != position
            {
                simulation.level.move_solid(rid.to_u64(), Affine3A::from_translation(position));
            }
        }
    }
}

#[paired]
fn read_link_3d(server: &NavigationServer3D, rid: Rid) -> Link {
    Link {
        ends: [server.link_get_start_position(rid).to_core(), server.link_get_end_position(rid).to_core()],
        is_bidirectional: server.link_is_bidirectional(rid),
        toll: Toll {
            layers: if server.link_get_enabled(rid) { server.link_get_navigation_layers(rid) } else { 0 },
            enter_cost: server.link_get_enter_cost(rid) / METRE_3D,
            travel_cost: server.link_get_travel_cost(rid),
        },
    }
}

#[paired]
fn read_obstacle_3d(server: &NavigationServer3D, rid: Rid) -> Obstacle {
    if !server.obstacle_get_avoidance_enabled(rid) {
        return Obstacle::default();
    }
    Obstacle {
        layers: server.obstacle_get_avoidance_layers(rid),
        outline: server.obstacle_get_vertices(rid).as_slice().iter().map(|corner| corner.to_core().xz()).collect(),
        radius: server.obstacle_get_radius(rid) / METRE_3D,
        height: by_dimension!(Some(server.obstacle_get_height(rid)), None),
    }
}
