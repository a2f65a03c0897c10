//! What staging and measuring need to know of 2D and 3D nodes. `extents` has the room that each class takes.

mod extents;

use godot::classes::ClassDb;
use godot::classes::class_db::ApiType;
use godot::prelude::*;
use spawn_budget_core::Bounds;
use spawn_budget_core::scenes::staging::{ClassRole, Reach};
use spawn_budget_paired::paired;

use crate::engine::is_any;
use crate::space::{Dimension, ThreeD, TwoD};

#[paired]
/// These only stand there. Not their subclasses, many of which move.
const SCENERY_3D: [&str; 2] = [
    "Node Node3D Marker3D Path3D MeshInstance3D MultiMeshInstance3D Sprite3D StaticBody3D CollisionShape3D \
     CollisionPolygon3D NavigationRegion3D NavigationLink3D",
    by_dimension!(
        "Label3D Decal GridMap OmniLight3D SpotLight3D ReflectionProbe FogVolume OccluderInstance3D",
        "Polygon2D Line2D PointLight2D LightOccluder2D"
    ),
];

#[paired]
/// These and their subclasses work on their parent.
const ATTACHED_3D: [&str; 2] = [
    "CollisionShape3D CollisionPolygon3D PathFollow3D NavigationAgent3D NavigationObstacle3D \
     VisibleOnScreenEnabler3D AnimationMixer",
    by_dimension!("BoneAttachment3D SkeletonModifier3D PhysicalBone3D VehicleWheel3D", "Bone2D PhysicalBone2D"),
];

#[paired]
/// As they enter the tree, these and their subclasses look at no other node, unless a path leads to it.
const STANDALONE_3D: [&str; 2] = [
    "CollisionObject3D Joint3D RayCast3D ShapeCast3D GPUParticles3D CPUParticles3D AnimatedSprite3D Light3D Camera3D \
     Skeleton3D RemoteTransform3D VisibleOnScreenNotifier3D AudioStreamPlayer3D AudioStreamPlayer Timer",
    by_dimension!(
        "CSGShape3D SpringArm3D VoxelGI WorldEnvironment GPUParticlesCollision3D GPUParticlesAttractor3D",
        "TileMapLayer TileMap CanvasModulate Control"
    ),
];

/// By these lists alone, so a class that is on none may do anything.
pub fn role_of(class: &str, classes: &ClassDb) -> ClassRole {
    let names = |lists: [[&'static str; 2]; 2]| lists.into_iter().flatten().flat_map(|names| names.split(' '));
    let is_scenery = names([SCENERY_3D, SCENERY_2D]).any(|it| it == class);
    let is_the_engines = classes.class_exists(class) && classes.class_get_api_type(class) == ApiType::CORE;
    let is_among = |lists| is_the_engines && names(lists).any(|base| classes.is_parent_class(class, base));
    let reach = if is_among([ATTACHED_3D, ATTACHED_2D]) {
        Reach::Parent
    } else if is_scenery || class == "SpawnBudgetPoolOptions" || is_among([STANDALONE_3D, STANDALONE_2D]) {
        Reach::Own
    } else {
        Reach::Anywhere
    };
    ClassRole { is_scenery, reach }
}

pub trait StagingDimension {
    /// In its own space.
    fn extent_of(&self, node: &Gd<Node>) -> Option<Bounds>;
    /// Whether bodies may stand on it.
    fn is_floor(&self, node: &Gd<Node>) -> bool;
}

impl dyn Dimension + '_ {
    pub(super) fn staging(&self) -> &'static dyn StagingDimension {
        [&ThreeD as &dyn StagingDimension, &TwoD][self.index()]
    }
}

#[paired]
impl StagingDimension for ThreeD {
    fn extent_of(&self, node: &Gd<Node>) -> Option<Bounds> {
        extents::extent_3d(node)
    }

    fn is_floor(&self, node: &Gd<Node>) -> bool {
        let is_level = is_any(node, &["StaticBody3D", "GridMap", "TileMapLayer"]);
        is_level || (node.is_class("CSGShape3D") && node.get("use_collision").booleanize())
    }
}
