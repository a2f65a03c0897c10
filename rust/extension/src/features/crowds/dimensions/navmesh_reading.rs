//! Copying a world's navmesh for the crowds, a slice in each tick. The server gives no polygons, so they come from the
//! resources of the nodes that own its regions.

use std::sync::Arc;

use glam::Vec3;
use godot::classes::{
    MeshLibrary, NavigationMesh, NavigationPolygon, NavigationRegion2D, NavigationRegion3D, NavigationServer2D,
    NavigationServer3D, TileMapLayer,
};
use godot::prelude::*;
use spawn_budget_core::crowds::{Navmesh, NavmeshBuilder};
use spawn_budget_paired::paired;

use crate::engine::{in_tree, messages, muted};
use crate::features::crowds::navigation::{Navigable, NavmeshReader};
use crate::space::{METRE_2D, METRE_3D, Spatial, ToCore, world_2d, world_3d};

/// A region joins its map a physics frame or two after its node enters the tree.
const TICKS_TO_WAIT: u32 = 2;
/// Counted, and not timed, so that a seeded run is the same on any machine.
const POLYGONS_PER_TICK: usize = 48;
/// The crowds stand still until the first reading is done, so that one may take the time that their step would.
const FIRST_POLYGONS_PER_TICK: usize = 1024;

#[paired]
type Polygons3D = Gd<by_dimension!(NavigationMesh, NavigationPolygon)>;

#[paired]
#[derive(Default)]
pub(super) struct Reader3D {
    ticks: u32,
    /// The map, and its iteration when the last reading began.
    version: Option<(Rid, u32)>,
    reading: Option<Reading3D>,
    navmesh: Option<Arc<Navmesh>>,
}

#[paired]
struct Reading3D {
    regions: Array<Rid>,
    next_region: usize,
    region: Option<Region3D>,
    builder: NavmeshBuilder,
}

#[paired]
struct Region3D {
    polygons: Polygons3D,
    frame: Transform3D,
    vertices: PackedVector3Array,
    /// By vertex: its point on the floor, once a polygon has needed it.
    corners: Vec<Option<Vec3>>,
    next_polygon: i32,
}

#[paired]
impl NavmeshReader for Reader3D {
    fn advance(&mut self, node: Spatial, floor_near: &dyn Fn(Vec3) -> Option<f32>) -> Navigable {
        self.ticks = self.ticks.saturating_add(1);
        let Some(world) = world_3d(node) else { return Navigable::NotYet };
        if self.ticks <= TICKS_TO_WAIT {
            return Navigable::NotYet;
        }
        let map = world.get_navigation_map();
        let version = Some((map, NavigationServer3D::singleton().map_get_iteration_id(map)));
        if self.reading.is_none() && self.version != version {
            self.version = version;
            self.reading = Some(Reading3D::of(map));
        }
        let most = if self.navmesh.is_some() { POLYGONS_PER_TICK } else { FIRST_POLYGONS_PER_TICK };
        if let Some(reading) = &mut self.reading
            && let Some(navmesh) = reading.advance(most, floor_near)
        {
            self.reading = None;
            if !self.navmesh.as_ref().is_some_and(|known| known.is_same_as(&navmesh)) {
                self.navmesh = (!navmesh.is_empty()).then(|| Arc::new(navmesh));
            }
        }
        let without = if self.reading.is_some() { Navigable::NotYet } else { Navigable::No };
        self.navmesh.clone().map_or(without, Navigable::On)
    }
}

#[paired]
impl Reading3D {
    fn of(map: Rid) -> Self {
        let server = NavigationServer3D::singleton();
        let joins_regions = server.map_get_use_edge_connections(map);
        let margin = if joins_regions { server.map_get_edge_connection_margin(map) / METRE_3D } else { 0.0 };
        Self {
            regions: server.map_get_regions(map),
            next_region: 0,
            region: None,
            builder: NavmeshBuilder::new(margin),
        }
    }

    /// Reads or joins up to `most` polygons. Returns the navmesh once all are done.
    fn advance(&mut self, most: usize, floor_near: &dyn Fn(Vec3) -> Option<f32>) -> Option<Navmesh> {
        for done in 0..most {
            if let Some(region) = &mut self.region
                && let Some(corners) = region.take_polygon(floor_near)
            {
                self.builder.add(&corners, self.next_region as u32);
            } else if let Some(region) = self.regions.get(self.next_region) {
                self.region = Region3D::of(region);
                self.next_region += 1;
            } else {
                return self.builder.join(most - done);
            }
        }
        None
    }
}

#[paired]
impl Region3D {
    /// `None` for one that is off, has gone, or is not on navigation layer 1.
    fn of(region: Rid) -> Option<Self> {
        let server = NavigationServer3D::singleton();
        // It may have been freed since the list was made.
        let is_on = muted(|| server.region_get_navigation_layers(region) & 1 != 0 && server.region_get_enabled(region));
        if !is_on {
            return None;
        }
        let Some(owner) = InstanceId::try_from_i64(server.region_get_owner_id(region) as i64) else {
            messages::warn(
                "Crowds cannot walk on a navigation region that has no node. Use a NavigationRegion3D for it.".into(),
            );
            return None;
        };
        let owner = in_tree(&Gd::<Node>::try_from_instance_id(owner).ok()?)?;
        let (frame, polygons) = match owner.try_cast::<NavigationRegion3D>() {
            Ok(node) => {
                (node.get_global_transform(), by_dimension!(node.get_navigation_mesh(), node.get_navigation_polygon())?)
            }
            Err(grid) => {
                let frame = server.region_get_transform(region);
                (frame, by_dimension!(grid_cell_polygons, tile_polygons)(grid, frame.origin)?)
            }
        };
        let vertices = polygons.get_vertices();
        Some(Self { corners: vec![None; vertices.len()], polygons, frame, vertices, next_polygon: 0 })
    }

    /// The corners of the next polygon, in world space.
    fn take_polygon(&mut self, floor_near: &dyn Fn(Vec3) -> Option<f32>) -> Option<Vec<Vec3>> {
        if self.next_polygon >= self.polygons.get_polygon_count() {
            return None;
        }
        let indices = self.polygons.get_polygon(self.next_polygon);
        self.next_polygon += 1;
        let corner = |index: &i32| {
            let point = (self.frame * self.vertices.get(*index as usize)?).to_core();
            // A baked navmesh hovers above its floor.
            let on_floor = || point.with_y(floor_near(point).unwrap_or(point.y));
            Some(*self.corners[*index as usize].get_or_insert_with(on_floor))
        };
        Some(indices.as_slice().iter().filter_map(corner).collect())
    }
}

/// The navmesh of a GridMap's cell. It calls by name, because an export template may lack that class.
fn grid_cell_polygons(owner: Gd<Node>, point: Vector3) -> Option<Polygons3D> {
    let mut grid = owner.try_cast::<Node3D>().ok().filter(|node| node.is_class("GridMap"))?;
    let library: Gd<MeshLibrary> = grid.get("mesh_library").try_to().ok()?;
    let size: Vector3 = grid.get("cell_size").try_to().ok()?;
    // An item's origin may be on the edge of its cell.
    let inside = (grid.to_local(point) + size * 0.01).to_variant();
    let cell = grid.call("local_to_map", &[inside]);
    let item: i32 = grid.call("get_cell_item", &[cell]).try_to().ok()?;
    if library.get_item_list().contains(item) { library.get_item_navigation_mesh(item) } else { None }
}

/// The navigation polygon of a tile in a TileMapLayer or a TileMap.
fn tile_polygons(owner: Gd<Node>, point: Vector2) -> Option<Polygons2D> {
    match owner.try_cast() {
        Ok(layer) => tile_polygons_in(&layer, point),
        Err(map) => {
            // The layers of a TileMap are its internal children.
            let children = map.get_children_ex().include_internal(true).done();
            children.iter_shared().find_map(|child| tile_polygons_in(&child.try_cast().ok()?, point))
        }
    }
}

fn tile_polygons_in(layer: &Gd<TileMapLayer>, point: Vector2) -> Option<Polygons2D> {
    let cell = layer.local_to_map(layer.to_local(point));
    let tile_set = layer.get_tile_set()?;
    let tile = layer.get_cell_tile_data(cell)?;
    let is_on_layer_one = |index: &i32| tile_set.get_navigation_layer_layers(*index) & 1 != 0;
    (0..tile_set.get_navigation_layers_count()).filter(is_on_layer_one).find_map(|index| {
        let polygon = tile.get_navigation_polygon_ex(index).flip_h(layer.is_cell_flipped_h(cell));
        polygon.flip_v(layer.is_cell_flipped_v(cell)).transpose(layer.is_cell_transposed(cell)).done()
    })
}
