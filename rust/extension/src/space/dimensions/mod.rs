//! The two dimensions. What is `#[paired]` is written for 3D and serves both; `canvas_*` and `tiles` are 2D's own.

mod baking;
mod body_limit;
mod cameras;
mod canvas_crowd;
mod canvas_drawing;
mod canvas_views;
mod canvas_warm_up;
mod character;
mod colliders;
mod crowd_drawing;
mod discovery;
mod extents;
mod ground;
mod handlers;
mod lines;
mod navmesh;
mod navmesh_reading;
mod node;
mod projectile_drawing;
mod query_sphere;
mod shapes;
mod solids;
mod sweep;
mod tiles;
mod trails;
mod warm_up;

use std::rc::Rc;

use glam::{Affine3A, Vec3};
use godot::classes::{
    Area2D, Area3D, CanvasItem, CharacterBody2D, CharacterBody3D, Joint2D, Joint3D, RigidBody2D, RigidBody3D, Viewport,
};
use godot::prelude::*;
use spawn_budget_core::crowd::Figure;
use spawn_budget_core::projectiles::Bounds;
use spawn_budget_core::{Viewers, WorldId};
use spawn_budget_paired::paired;

use super::convert::{METRE_2D, METRE_3D, ToCore, ToEngine};
use super::crowds::{CrowdDrawing, CrowdLook, NavmeshReader};
use super::dimension::{CharacterBody, Dimension, LineDrawing, ViewRank, WarmUp};
use super::ground::Ground;
use super::handler::{NodeHandler, cast};
use super::projectiles::{ProjectileDrawing, Sweeper};
use super::root_kind::RootKind;
use super::spatial::{Pose, Spatial, spatial_2d, spatial_3d};
use crate::engine::{NodeRef, direct, name};

pub use baking::{BakedModel, bake};

#[paired]
/// Not their subclasses, many of which move.
const SCENERY_3D: [&str; 2] = [
    "Node3D Marker3D Path3D MeshInstance3D MultiMeshInstance3D Sprite3D StaticBody3D CollisionShape3D \
     CollisionPolygon3D NavigationRegion3D NavigationLink3D",
    by_dimension!(
        "Label3D Decal GridMap OmniLight3D SpotLight3D ReflectionProbe FogVolume OccluderInstance3D",
        "Polygon2D Line2D PointLight2D LightOccluder2D"
    ),
];

#[paired]
pub struct ThreeD;

#[paired]
impl Dimension for ThreeD {
    fn kind(&self) -> RootKind {
        RootKind::ThreeD
    }

    fn up(&self) -> Vec3 {
        Vector3::UP.to_core() * METRE_3D
    }

    fn match_container(&self, _container: &Gd<Node>, _parent: &Gd<Node>) {
        #[cfg(IS_2D)]
        match_canvas_container(_container, _parent);
    }

    fn spatial(&self, node: &Gd<Node>) -> Option<Spatial> {
        Some(spatial_3d(&direct::alive(node)?.try_cast::<Node3D>().ok()?))
    }

    fn character_body(&self, node: &Gd<Node>) -> Option<Rc<dyn CharacterBody>> {
        Some(Rc::new(NodeRef::from(&direct::alive(node)?.try_cast::<CharacterBody3D>().ok()?)))
    }

    fn handlers(&self) -> &'static [&'static dyn NodeHandler] {
        handlers::HANDLERS_3D
    }

    fn is_scenery(&self, class: &str) -> bool {
        SCENERY_3D.iter().flat_map(|names| names.split(' ')).any(|it| it == class)
    }

    fn prepare_for_exit(&self, listener: Gd<Object>, for_good: bool) -> bool {
        // A sleeping body would keep the contact on its books until the node's next life.
        let is_touching = listener.clone().try_cast::<RigidBody3D>().map(|mut body| body.set_sleeping(false)).is_ok();
        is_touching
            || listener.is_dynamic_class_of::<Area3D>()
            || (for_good && listener.is_dynamic_class_of::<Joint3D>())
    }

    fn world_of(&self, node: &Node) -> WorldId {
        by_dimension!(cameras::world_of, canvas_views::world_of)(node)
    }

    fn can_ask_physics(&self) -> bool {
        super::ground::can_ask_physics("physics/3d/run_on_separate_thread")
    }

    fn has_world(&self, world: WorldId) -> bool {
        by_dimension!(cameras::world(world), canvas_views::canvas_of(world)).is_some()
    }

    fn view_rank(&self, viewport: &Viewport) -> Option<ViewRank> {
        by_dimension!(cameras::rank, canvas_views::rank)(viewport)
    }

    fn add_camera(&self, viewport: &Viewport, viewers: &mut Viewers) -> Option<Gd<Node>> {
        by_dimension!(cameras::add, canvas_views::add)(viewport, viewers)
    }

    fn add_other_views(&self, _viewers: &mut Viewers) {
        #[cfg(IS_2D)]
        canvas_views::add_layers(_viewers);
    }

    fn is_moving_body(&self, node: &Gd<Node>) -> bool {
        let class = direct::class_name(node);
        [name!(c"CharacterBody3D"), name!(c"RigidBody3D"), name!(c"VehicleBody3D"), name!(c"AnimatableBody3D")]
            .contains(&&class)
    }

    fn extent_of(&self, node: &Gd<Node>) -> Option<Bounds> {
        extents::extent_3d(node)
    }

    fn is_floor(&self, node: &Gd<Node>) -> bool {
        let is_level = super::handler::is_any(node, &["StaticBody3D", "GridMap", "TileMapLayer"]);
        is_level || (node.is_class("CSGShape3D") && node.get("use_collision").booleanize())
    }

    fn pose_of(&self, frame: Affine3A) -> Pose {
        Pose::ThreeD(super::convert::transform_3d(frame))
    }

    fn pose_properties(&self) -> &'static [&'static str] {
        &["transform", "position", "rotation", "scale", by_dimension!("quaternion", "skew")]
    }

    fn body_limit_warning(&self, _colliders: usize) -> Option<String> {
        by_dimension!(body_limit::warning(_colliders), None)
    }

    fn collision_exceptions(&self, node: &Gd<Node>) -> Vec<Option<Gd<Node>>> {
        handlers::collision_exceptions_3d(node)
    }

    fn leave_only_trails(&self, nodes: &[Gd<Node>], set: &mut dyn FnMut(&Gd<Node>, &str, Variant)) -> Option<f64> {
        trails::leave_only_trails(nodes, set)
    }

    /// With -Z along the way of flight, or in 2D +X.
    fn pose_in_flight(&self, position: Vec3, velocity: Vec3) -> Pose {
        Pose::ThreeD(by_dimension!(
            Transform3D::new(basis_of(projectile_drawing::axes_along(velocity)), position.to_3d()),
            Transform2D::from_angle_origin(velocity.to_2d().angle(), position.to_2d())
        ))
    }

    /// With its up along the normal.
    fn pose_on_surface(&self, position: Vec3, normal: Vec3) -> Pose {
        #[cfg(IS_3D)]
        let side = normal.cross(if normal.y.abs() < 0.9 { Vec3::Y } else { Vec3::Z }).normalize_or_zero();
        Pose::ThreeD(by_dimension!(
            Transform3D::new(basis_of([side, normal, side.cross(normal)]), position.to_3d()),
            Transform2D::from_angle_origin(Vector2::UP.angle_to(normal.to_2d()), position.to_2d())
        ))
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
        Box::new(by_dimension!(projectile_drawing::Copies::new(), canvas_drawing::Sprites::new()))
    }

    fn new_crowd_drawing(&self) -> Box<dyn CrowdDrawing> {
        Box::new(by_dimension!(crowd_drawing::Figures::new(), canvas_crowd::SpriteFigures::new()))
    }

    fn new_navmesh_reader(&self) -> Box<dyn NavmeshReader> {
        Box::<navmesh_reading::Reader3D>::default()
    }

    fn pose_of_figure(&self, figure: &Figure, _look: Option<&CrowdLook>) -> Pose {
        Pose::ThreeD(by_dimension!(
            crowd_drawing::transform_of(figure, _look),
            super::convert::placed_2d(figure.position)
        ))
    }

    fn facing_of(&self, _pose: Affine3A, _look: Option<&CrowdLook>) -> Option<Vec3> {
        by_dimension!(Some(Vec3::from(_pose.z_axis) * crowd_drawing::front_of(_look)), None)
    }

    fn match_figure(&self, root: &Gd<Node>, figure: &Figure, animation: &StringName, _look: Option<&CrowdLook>) {
        for node in crate::engine::nodes_from(root.clone()).iter().filter_map(direct::alive) {
            #[cfg(IS_2D)]
            canvas_crowd::match_sprite(&node, figure, animation, _look);
            crowd_drawing::match_mixer(&node, figure, animation);
        }
    }

    fn points_to_variant(&self, points: &mut dyn Iterator<Item = Vec3>) -> Variant {
        points.map(ToEngine::to_3d).collect::<PackedVector3Array>().to_variant()
    }

    fn new_warm_up(&self, nodes: &[Gd<Node>], parent: &Gd<Node>) -> Option<Box<dyn WarmUp>> {
        Some(Box::new(by_dimension!(
            warm_up::HiddenView::of(nodes, parent)?,
            canvas_warm_up::HiddenCanvas::of(nodes, parent)
        )))
    }

    fn new_line_drawing(&self, world: WorldId) -> Option<Box<dyn LineDrawing>> {
        Some(Box::new(by_dimension!(
            lines::LineMesh::new(&*cameras::world(world)?),
            canvas_drawing::CanvasLines::new(canvas_views::canvas_of(world)?)
        )))
    }
}

fn basis_of(axes: [Vec3; 3]) -> Basis {
    let [x, y, z] = axes.map(ToEngine::to_3d);
    Basis::from_cols(x, y, z)
}

fn match_canvas_container(container: &Gd<Node>, parent: &Gd<Node>) {
    let sorts = cast::<CanvasItem>(parent).is_some_and(|parent| parent.is_y_sort_enabled());
    let is_unlike = |it: &Gd<CanvasItem>| it.is_y_sort_enabled() != sorts || !it.get_use_parent_material();
    if let Some(mut container) = cast::<CanvasItem>(container).filter(is_unlike) {
        container.set_y_sort_enabled(sorts);
        container.set_use_parent_material(true);
        container.set_visibility_layer(u32::MAX);
    }
}
