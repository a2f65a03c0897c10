//! The third dimension.

mod body_limit;
mod character;
mod colliders;
pub mod convert;
mod discovery;
mod ground;
mod handlers;
mod lines;
mod navmesh;
mod node;
mod projectile_drawing;
mod query_sphere;
mod shapes;
mod sweep;
mod trails;
mod warm_up;

use std::rc::Rc;

use convert::{ToCore, ToEngine};
use glam::{Vec3, Vec4};
use godot::classes::camera_3d::ProjectionType;
use godot::classes::{Area3D, CharacterBody3D, Joint3D, RigidBody3D, Viewport};
use godot::prelude::*;
use spawn_budget_core::{Viewers, WorldId};

use super::dimension::{CharacterBody, Dimension, LineDrawing, WarmUp, ignored_viewers};
use super::ground::Ground;
use super::handler::NodeHandler;
use super::projectiles::{ProjectileDrawing, Sweeper};
use super::spatial::{Pose, Spatial};
use crate::engine::name;
use crate::engine::{NodeRef, direct};

/// Not their subclasses, many of which move.
const SCENERY: &str = "Node3D Marker3D Path3D MeshInstance3D MultiMeshInstance3D Sprite3D Label3D Decal GridMap \
    StaticBody3D CollisionShape3D CollisionPolygon3D OmniLight3D SpotLight3D ReflectionProbe FogVolume \
    OccluderInstance3D NavigationRegion3D NavigationLink3D";

pub struct ThreeD;

impl Dimension for ThreeD {
    fn index(&self) -> usize {
        0
    }

    fn root_class(&self) -> &'static str {
        "Node3D"
    }

    fn spatial(&self, node: &Gd<Node>) -> Option<Spatial> {
        Some(Spatial::from(&direct::alive(node)?.try_cast::<Node3D>().ok()?))
    }

    fn character_body(&self, node: &Gd<Node>) -> Option<Rc<dyn CharacterBody>> {
        Some(Rc::new(NodeRef::from(&direct::alive(node)?.try_cast::<CharacterBody3D>().ok()?)))
    }

    fn handlers(&self) -> &'static [&'static dyn NodeHandler] {
        handlers::HANDLERS
    }

    fn is_scenery(&self, class: &str) -> bool {
        SCENERY.split(' ').any(|it| it == class)
    }

    fn prepare_for_exit(&self, listener: Gd<Object>, for_good: bool) -> bool {
        // A sleeping body would keep the contact on its books until the node's next life.
        let is_touching = listener.clone().try_cast::<RigidBody3D>().map(|mut body| body.set_sleeping(false)).is_ok();
        is_touching
            || listener.is_dynamic_class_of::<Area3D>()
            || (for_good && listener.is_dynamic_class_of::<Joint3D>())
    }

    fn world_of(&self, node: &Node) -> WorldId {
        let world = node.get_viewport().and_then(|viewport| viewport.find_world_3d());
        WorldId(world.map_or(0, |world| world.instance_id().to_i64()))
    }

    fn can_ask_physics(&self) -> bool {
        super::ground::can_ask_physics("physics/3d/run_on_separate_thread")
    }

    fn has_world(&self, world: WorldId) -> bool {
        InstanceId::try_from_i64(world.0)
            .is_some_and(|id| Gd::<godot::classes::World3D>::try_from_instance_id(id).is_ok())
    }

    fn has_camera(&self, viewport: &Viewport) -> bool {
        viewport.get_camera_3d().is_some()
    }

    fn is_auxiliary(&self, viewport: &Viewport) -> bool {
        viewport.get_camera_3d().is_some_and(|camera| {
            let looks_down = || camera.get_global_basis().col_c().normalized_or_zero().y > 0.99;
            !camera.get_cull_mask_value(1) || (camera.get_projection() == ProjectionType::ORTHOGONAL && looks_down())
        })
    }

    fn is_moving_body(&self, node: &Gd<Node>) -> bool {
        let class = direct::class_name(node);
        [name!(c"CharacterBody3D"), name!(c"RigidBody3D"), name!(c"VehicleBody3D"), name!(c"AnimatableBody3D")]
            .contains(&&class)
    }

    fn body_limit_warning(&self, colliders: usize) -> Option<String> {
        body_limit::warning(colliders)
    }

    fn collision_exceptions(&self, node: &Gd<Node>) -> Vec<Option<Gd<Node>>> {
        handlers::collision_exceptions(node)
    }

    fn leave_only_trails(&self, nodes: &[Gd<Node>], set: &mut dyn FnMut(&Gd<Node>, &str, Variant)) -> Option<f64> {
        trails::leave_only_trails(nodes, set)
    }

    fn add_camera(&self, viewport: &Viewport, viewers: &mut Viewers) -> Option<Gd<Node>> {
        let camera = viewport
            .get_camera_3d()
            .filter(|camera| !viewport.is_3d_disabled() && !camera.is_in_group(ignored_viewers()))?;
        let (place, frustum) = (Spatial::from(&camera).place()?, camera.get_frustum());
        let plane = |index| frustum.get(index).map_or(Vec4::ZERO, |plane| plane.normal.to_core().extend(plane.d));
        viewers.add_camera(place, std::array::from_fn(plane));
        Some(camera.upcast())
    }

    fn pose_in_flight(&self, position: Vec3, velocity: Vec3) -> Pose {
        let [x, y, z] = projectile_drawing::axes_along(velocity).map(ToEngine::to_engine);
        Pose::ThreeD(Transform3D::new(Basis::from_cols(x, y, z), position.to_engine()))
    }

    /// With +Y along the normal.
    fn pose_on_surface(&self, position: Vec3, normal: Vec3) -> Pose {
        let side = normal.cross(if normal.y.abs() < 0.9 { Vec3::Y } else { Vec3::Z }).normalize_or_zero();
        let [x, y, z] = [side, normal, side.cross(normal)].map(ToEngine::to_engine);
        Pose::ThreeD(Transform3D::new(Basis::from_cols(x, y, z), position.to_engine()))
    }

    fn new_top_level_node(&self) -> Gd<Node> {
        let mut node = Node3D::new_alloc();
        node.set_as_top_level(true);
        node.upcast()
    }

    fn new_ground(&self) -> Box<dyn Ground> {
        Box::<ground::Ground3D>::default()
    }

    fn new_sweeper(&self) -> Rc<dyn Sweeper> {
        Rc::<sweep::Sweeper3D>::default()
    }

    fn new_projectile_drawing(&self) -> Box<dyn ProjectileDrawing> {
        Box::new(projectile_drawing::Copies::new())
    }

    fn new_warm_up(&self, nodes: &[Gd<Node>], parent: &Gd<Node>) -> Option<Box<dyn WarmUp>> {
        Some(Box::new(warm_up::HiddenView::of(nodes, parent)?))
    }

    fn new_line_drawing(&self, world: WorldId) -> Option<Box<dyn LineDrawing>> {
        Some(Box::new(lines::LineMesh::new(world)?))
    }
}
