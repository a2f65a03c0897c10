//! The mesh of a navigation region. The server gives no polygons, so they come from the node that owns the region.

use godot::classes::{
    MeshLibrary, NavigationMesh, NavigationPolygon, NavigationRegion2D, NavigationRegion3D, NavigationServer2D,
    NavigationServer3D, TileMapLayer,
};
use godot::prelude::*;
use spawn_budget_core::crowds::Toll;
use spawn_budget_paired::paired;

use crate::engine::muted;
use crate::space::{METRE_2D, METRE_3D};

#[paired]
pub type Polygons3D = Gd<by_dimension!(NavigationMesh, NavigationPolygon)>;

#[paired]
#[derive(Clone)]
pub struct RegionSource3D {
    pub polygons: Polygons3D,
    pub frame: Transform3D,
    /// They share their storage with the resource until that is baked again.
    pub vertices: PackedVector3Array,
    pub count: i32,
}

#[paired]
impl RegionSource3D {
    /// The mesh is `None` for a region that has none, or an empty one.
    pub fn of(region: Rid, owner: Gd<Node>) -> (Toll, Option<Self>) {
        let toll_of = |is_on: bool, layers, enter_cost: f32, travel_cost| Toll {
            layers: if is_on { layers } else { 0 },
            enter_cost: enter_cost / METRE_3D,
            travel_cost,
        };
        let (toll, frame, polygons) = match owner.try_cast::<NavigationRegion3D>() {
            Ok(node) => {
                let toll = toll_of(
                    node.is_enabled(),
                    node.get_navigation_layers(),
                    node.get_enter_cost(),
                    node.get_travel_cost(),
                );
                (
                    toll,
                    node.get_global_transform(),
                    by_dimension!(node.get_navigation_mesh(), node.get_navigation_polygon()),
                )
            }
            Err(grid) => {
                let server = NavigationServer3D::singleton();
                // It may have been freed since the list was made.
                let layers = muted(|| server.region_get_navigation_layers(region));
                if layers == 0 {
                    return (Toll::default(), None);
                }
                let costs = (server.region_get_enter_cost(region), server.region_get_travel_cost(region));
                let frame = server.region_get_transform(region);
                let polygons =
                    by_dimension!(grid_cell_polygons(grid, frame), tile_polygons(grid, frame.origin, layers));
                (toll_of(server.region_get_enabled(region), layers, costs.0, costs.1), frame, polygons)
            }
        };
        let source = |polygons: Polygons3D| Self {
            vertices: polygons.get_vertices(),
            count: polygons.get_polygon_count(),
            polygons,
            frame,
        };
        (toll, polygons.map(source).filter(|source| source.count > 0 && frame.is_finite()))
    }

    pub fn has_the_mesh_of(&self, other: &Self) -> bool {
        let have_one_storage = self.vertices.as_slice().as_ptr() == other.vertices.as_slice().as_ptr();
        self.polygons == other.polygons && self.count == other.count && have_one_storage
    }
}

/// The navmesh of the GridMap's cell whose region has that transform. It calls by name, because an export template may
/// lack that class.
fn grid_cell_polygons(owner: Gd<Node>, region: Transform3D) -> Option<Polygons3D> {
    let mut grid = owner.try_cast::<Node3D>().ok().filter(|node| node.is_class("GridMap"))?;
    let library: Gd<MeshLibrary> = grid.get("mesh_library").try_to().ok()?;
    let size: Vector3 = grid.get("cell_size").try_to().ok()?;
    let items = library.get_item_list();
    // The region is at its cell's place, moved by its item's own transform.
    let mut item_if_moved_by = |offset: Transform3D| {
        let origin = grid.to_local((region * offset.affine_inverse()).origin);
        // An item's origin may be on the edge of its cell.
        let cell = grid.call("local_to_map", &[(origin + size * 0.01).to_variant()]);
        let item: i32 = grid.call("get_cell_item", &[cell]).try_to().ok()?;
        let fits = items.contains(item) && library.get_item_navigation_mesh_transform(item) == offset;
        if fits { library.get_item_navigation_mesh(item) } else { None }
    };
    let offsets = items.as_slice().iter().map(|item| library.get_item_navigation_mesh_transform(*item));
    let mut tried = Vec::new();
    for offset in std::iter::once(Transform3D::IDENTITY).chain(offsets) {
        if tried.contains(&offset) || offset.basis.determinant() == 0.0 {
            continue;
        }
        tried.push(offset);
        if let Some(polygons) = item_if_moved_by(offset) {
            return Some(polygons);
        }
    }
    None
}

/// The navigation polygon of a tile in a TileMapLayer or a TileMap.
fn tile_polygons(owner: Gd<Node>, point: Vector2, layers: u32) -> Option<Polygons2D> {
    match owner.try_cast() {
        Ok(layer) => tile_polygons_in(&layer, point, layers),
        Err(map) => {
            // The layers of a TileMap are its internal children.
            let children = map.get_children_ex().include_internal(true).done();
            children.iter_shared().find_map(|child| tile_polygons_in(&child.try_cast().ok()?, point, layers))
        }
    }
}

fn tile_polygons_in(layer: &Gd<TileMapLayer>, point: Vector2, layers: u32) -> Option<Polygons2D> {
    let cell = layer.local_to_map(layer.to_local(point));
    let tile_set = layer.get_tile_set()?;
    let tile = layer.get_cell_tile_data(cell)?;
    let is_on_the_layers = |index: &i32| tile_set.get_navigation_layer_layers(*index) == layers;
    (0..tile_set.get_navigation_layers_count()).filter(is_on_the_layers).find_map(|index| {
        let polygon = tile.get_navigation_polygon_ex(index).flip_h(layer.is_cell_flipped_h(cell));
        polygon.flip_v(layer.is_cell_flipped_v(cell)).transpose(layer.is_cell_transposed(cell)).done()
    })
}
