//! 2D worlds, and what viewports show of them.
//!
//! A world is a World2D, or a CanvasLayer, which has coordinates of its own.

use godot::classes::{CanvasItem, CanvasLayer, Viewport, World2D};
use godot::prelude::*;
use spawn_budget_core::{Screen, Viewers, WorldId};

use crate::engine::{StateCell, cast, in_tree, lineage};
use crate::space::convert::ToCore;
use crate::space::dimension::{ViewRank, ignored_viewers};

/// A viewport with less than this share of its window's area is taken for a minimap.
const LEAST_SHARE: f32 = 0.125;

thread_local! {
    /// Every viewport has a canvas, most for an interface. Only those that something was placed in are watched.
    static IN_USE: StateCell<Vec<InstanceId>> = StateCell::default();
}

pub fn world_of(node: &Node) -> WorldId {
    let Some(owner) = canvas_owner(node) else { return WorldId(0) };
    let world = match cast::<Viewport>(&owner) {
        Some(viewport) => viewport.find_world_2d().map(|world| world.instance_id()),
        None => Some(owner.instance_id()),
    };
    let Some(world) = world else { return WorldId(0) };
    watch(world);
    WorldId(world.to_i64())
}

/// The CanvasLayer or the Viewport on whose canvas the node's children are drawn.
fn canvas_owner(node: &Node) -> Option<Gd<Node>> {
    if !node.is_inside_tree() {
        return None;
    }
    let starts_a_canvas =
        |node: &Gd<Node>| node.is_dynamic_class_of::<CanvasLayer>() || node.is_dynamic_class_of::<Viewport>();
    // A `&Node` cannot be cast, so this asks the node for a handle to itself.
    let node = node.get_node_or_null(".")?;
    match cast::<CanvasItem>(&node) {
        Some(item) => item.get_canvas_layer_node().map(Gd::upcast).or_else(|| Some(item.get_viewport()?.upcast())),
        None => lineage(node).find(starts_a_canvas),
    }
}

fn watch(world: InstanceId) {
    let _ = IN_USE.try_with(|in_use| {
        let mut in_use = in_use.borrow_mut();
        if !in_use.contains(&world) {
            in_use.retain(|other| other.lookup_validity());
            in_use.push(world);
        }
    });
}

fn in_use<R: Default>(read: impl FnOnce(&[InstanceId]) -> R) -> R {
    IN_USE.try_with(|in_use| read(&in_use.borrow())).unwrap_or_default()
}

pub fn canvas_of(world: WorldId) -> Option<Rid> {
    let id = InstanceId::try_from_i64(world.0)?;
    let of_layer = || Some(Gd::<CanvasLayer>::try_from_instance_id(id).ok()?.get_canvas());
    Gd::<World2D>::try_from_instance_id(id).ok().map(|world| world.get_canvas()).or_else(of_layer)
}

pub fn rank(viewport: &Viewport) -> Option<ViewRank> {
    let shows_one_of = |worlds: &[InstanceId]| {
        !worlds.is_empty() && viewport.find_world_2d().is_some_and(|world| worlds.contains(&world.instance_id()))
    };
    if !in_use(shows_one_of) {
        return None;
    }
    let area_of = |viewport: &Viewport| viewport.get_visible_rect().area();
    let outer = viewport.get_parent().and_then(|parent| parent.get_viewport());
    let seems_auxiliary = outer.is_some_and(|outer| {
        !viewport.get_canvas_cull_mask_bit(0) || area_of(viewport) < LEAST_SHARE * area_of(&outer)
    });
    let is_steered = viewport.get_camera_2d().is_some() || viewport.get_canvas_transform() != Transform2D::IDENTITY;
    Some(if seems_auxiliary {
        ViewRank::Auxiliary
    } else if is_steered {
        ViewRank::Main
    } else {
        ViewRank::Unsteered
    })
}

pub fn add(viewport: &Viewport, viewers: &mut Viewers) -> Option<Gd<Node>> {
    let camera = viewport.get_camera_2d();
    if camera.as_ref().is_some_and(|camera| camera.is_in_group(ignored_viewers())) {
        return None;
    }
    add_screen(viewport.find_world_2d()?.instance_id(), viewport, viewport.get_canvas_transform(), viewers);
    camera.map(Gd::upcast)
}

pub fn add_layers(viewers: &mut Viewers) {
    let layers: Vec<_> = in_use(|all| {
        all.iter().filter_map(|id| in_tree(&Gd::<CanvasLayer>::try_from_instance_id(*id).ok()?)).collect()
    });
    for layer in layers {
        if let Some(viewport) = layer.get_viewport().filter(|it| !it.is_in_group(ignored_viewers())) {
            add_screen(layer.instance_id(), &viewport, layer.get_final_transform(), viewers);
        }
    }
}

fn add_screen(world: InstanceId, viewport: &Viewport, canvas: Transform2D, viewers: &mut Viewers) {
    let to_screen = viewport.get_global_canvas_transform() * canvas;
    let shown = viewport.get_visible_rect();
    if to_screen.determinant() != 0.0 && shown.has_area() {
        let to_world = to_screen.affine_inverse();
        let halves = [to_world.a * shown.size.x, to_world.b * shown.size.y].map(|edge| edge.to_core() / 2.0);
        viewers.add_screen(WorldId(world.to_i64()), Screen { centre: (to_world * shown.center()).to_core(), halves });
    }
}
