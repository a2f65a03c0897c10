//! 3D worlds, and the cameras that show them.

use glam::Vec4;
use godot::classes::camera_3d::ProjectionType;
use godot::classes::{Viewport, World3D};
use godot::prelude::*;
use spawn_budget_core::{Viewers, WorldId};

use crate::space::convert::ToCore;
use crate::space::dimension::{ViewRank, ignored_viewers};
use crate::space::spatial::spatial_3d;

pub fn world_of(node: &Node) -> WorldId {
    let world = node.get_viewport().and_then(|viewport| viewport.find_world_3d());
    WorldId(world.map_or(0, |world| world.instance_id().to_i64()))
}

pub fn world_3d_of(id: WorldId) -> Option<Gd<World3D>> {
    Gd::try_from_instance_id(InstanceId::try_from_i64(id.0)?).ok()
}

pub fn rank(viewport: &Viewport) -> Option<ViewRank> {
    let camera = viewport.get_camera_3d()?;
    let looks_down = || camera.get_global_basis().col_c().normalized_or_zero().y > 0.99;
    // A weapon overlay leaves out the first render layer, and a minimap looks straight down.
    let seems_auxiliary =
        || !camera.get_cull_mask_value(1) || (camera.get_projection() == ProjectionType::ORTHOGONAL && looks_down());
    Some(if viewport.get_parent().is_some() && seems_auxiliary() { ViewRank::Auxiliary } else { ViewRank::Main })
}

pub fn add(viewport: &Viewport, viewers: &mut Viewers) -> Option<Gd<Node>> {
    let camera = viewport.get_camera_3d()?;
    if viewport.is_3d_disabled() || camera.is_in_group(ignored_viewers()) {
        return None;
    }
    let place = spatial_3d(&camera).place()?;
    let frustum = camera.get_frustum();
    let plane = |index| frustum.get(index).map_or(Vec4::ZERO, |plane| plane.normal.to_core().extend(plane.d));
    viewers.add_camera(place, std::array::from_fn(plane));
    Some(camera.upcast())
}
