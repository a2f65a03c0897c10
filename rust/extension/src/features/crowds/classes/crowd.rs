//! The crowd node's properties and signals. Its methods are in `crowd_methods.rs`.

use std::rc::Rc;

use godot::classes::notify::{CanvasItemNotification, Node3DNotification};
use godot::classes::{Material, Mesh, SpriteFrames};
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use rand::Rng;
use spawn_budget_core::crowds::{Action, Behavior, MOST_MEMBERS, Rules};
use spawn_budget_paired::paired;

use super::model::SpawnBudgetCrowdModel;
use crate::classes::{
    Membership, NOTIFICATION_PARKED, ObjectList, Presence, Running, clamped, hide_unless, missing_plugin_warning,
    refresh_in_editor, setters,
};
use crate::engine::{Link, count_from, messages, random_from};
use crate::features::crowds::Crowds;
use crate::features::crowds::look::{CrowdLook, CrowdMesh};
use crate::features::crowds::memory::CrowdMemory;
use crate::features::crowds::stand_ins::StandInRules;
use crate::features::crowds::state::{CrowdNode, CrowdState, Setup};
use crate::lives::{MemberHost, MemberHostNode};
use crate::persistence::{Subject, SubjectNode};
use crate::scenes::property_misfit;
use crate::space::{RootKind, Spatial, THREE_D, TWO_D, metres_2d, metres_3d, spatial_2d, spatial_3d};
use crate::spawner::Feature;

/// Lengths and speeds are held to this many metres.
const LARGEST: f32 = 10_000.0;
/// No member that is further from every target than this many metres gets a body.
const BODY_DISTANCE: f32 = 60.0;

#[paired]
/// Keeps up to a million members of one kind, with no node for any of them.
///
/// They walk, keep apart, are drawn animated, can be shot and die. The nearest are promoted to instances of `scene`.
/// Members live in world space, whatever this node's transform.
///
/// ```gdscript
/// var crowd := SpawnBudgetCrowd.new()
/// add_child(crowd)
/// var id: int = crowd.add_member(global_position)
/// crowd.damage(id, 1.0)
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct SpawnBudgetCrowd {
    /// The most members, up to 1,048,576. Lowering it removes none.
    #[export(range = (0.0, 100000.0, or_greater))]
    #[var(set = set_capacity)]
    #[init(val = 10_000)]
    capacity: i64,

    /// Its animated look. The editor bakes one from `scene` with a button.
    #[cfg(IS_3D)]
    #[export_group(name = "Look")]
    #[export]
    #[var(set)]
    model: Option<Gd<SpawnBudgetCrowdModel>>,

    /// In place of a model: a mesh that is still, or has a shader of its own.
    #[cfg(IS_3D)]
    #[export]
    #[var(set)]
    mesh: Option<Gd<Mesh>>,

    /// Overrides that mesh's materials.
    #[cfg(IS_3D)]
    #[export]
    #[var(set)]
    material: Option<Gd<Material>>,

    /// On for a model and a scene that face +Z, as an imported glTF does. Off is -Z.
    #[cfg(IS_3D)]
    #[export]
    #[var(set)]
    use_model_front: bool,

    /// Whether members cast shadows, for which the renderer draws them all again.
    #[cfg(IS_3D)]
    #[export]
    #[var(set)]
    #[init(val = true)]
    cast_shadow: bool,

    /// Its look: centred, facing right, and flipped to face left. Members are sorted by y among themselves.
    #[cfg(IS_2D)]
    #[export_group(name = "Look")]
    #[export]
    #[var(set)]
    sprite_frames: Option<Gd<SpriteFrames>>,

    /// Played while a member stands. Case does not matter, and a missing animation is skipped.
    #[export]
    #[var(set)]
    #[init(val = "idle".into())]
    idle_animation: StringName,

    /// Played while it moves.
    #[export]
    #[var(set)]
    #[init(val = "walk".into())]
    move_animation: StringName,

    /// Played once for each attack.
    #[export]
    #[var(set)]
    #[init(val = "attack".into())]
    attack_animation: StringName,

    /// Played once when it dies. It is no member by then.
    #[export]
    #[var(set)]
    #[init(val = "death".into())]
    death_animation: StringName,

    /// What members do: one of the `BEHAVIOR_` constants.
    #[export_group(name = "Movement")]
    #[export(enum = (Chase = 0, Flee = 1, Wander = 2, Manual = 3))]
    #[var(set)]
    behavior: i64,

    /// The nodes to chase or flee: each member takes the nearest. Empty means the viewers.
    #[export]
    #[var(set)]
    targets: ObjectList<Node3D>,

    /// How far they walk in a second.
    #[export(range = (0.0, by_dimension!(20.0, 640.0), 0.05, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(3.0, 96.0))]
    speed: f64,

    /// Each member's own speed is up to this share faster or slower.
    #[export(range = (0.0, 1.0, 0.01))]
    #[var(set)]
    #[init(val = 0.1)]
    speed_variation: f64,

    /// A wanderer keeps this near to where it began.
    #[export(range = (0.0, by_dimension!(100.0, 3200.0), 0.05, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(10.0, 320.0))]
    wander_radius: f64,

    /// For keeping apart, also from other crowds, and for being hit.
    #[export(range = (0.0, by_dimension!(5.0, 160.0), 0.01, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(0.4, 12.0))]
    radius: f64,

    /// From its position up, for the same.
    #[cfg(IS_3D)]
    #[export(range = (0.0, 10.0, 0.05, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = 1.8)]
    height: f64,

    /// Static and animatable bodies, tiles, GridMaps and CSG on these layers stop members and their blows. 0 is for
    /// ghosts.
    #[export(flags_3d_physics)]
    #[var(set)]
    #[init(val = 1)]
    wall_mask: i64,

    /// Where the level has a navmesh, members stay on it, and use its links and obstacles.
    #[export]
    #[var(set)]
    #[init(val = true)]
    use_navigation: bool,

    /// The navigation layers of the regions and links that they may use.
    #[export(flags_3d_navigation)]
    #[var(set)]
    #[init(val = 1)]
    navigation_layers: i64,

    /// Not 0: the same run every time, on any number of threads.
    #[export]
    #[var(set)]
    random_seed: i64,

    /// This near to its target, a chaser stops and attacks.
    #[export_group(name = "Combat")]
    #[export(range = (0.0, by_dimension!(20.0, 640.0), 0.05, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(1.2, 32.0))]
    reach: f64,

    /// The time between one member's attacks.
    #[export(range = (0.0, 10.0, 0.05, or_greater, suffix = "s"))]
    #[var(set)]
    #[init(val = 1.0)]
    attack_interval: f64,

    /// The health of a new member.
    #[export(range = (0.0, 100.0, 0.1, or_greater))]
    #[var(set)]
    #[init(val = 1.0)]
    max_health: f64,

    /// Projectiles, hitboxes and `SpawnBudget.intersect_ray` hit the members if their mask has one of these layers.
    #[export(flags_3d_physics)]
    #[var(set)]
    #[init(val = 1)]
    collision_layer: i64,

    /// A chaser that a wall on these layers stops attacks it, and `attacked` names that collider.
    #[export(flags_3d_physics)]
    #[var(set)]
    breakable_mask: i64,

    /// A small scene, such as a body or a hurtbox, that follows each of the members nearest a target. Its root is a
    /// Node3D. Freeing or releasing it kills its member.
    #[export]
    #[var(set)]
    body_scene: Option<Gd<PackedScene>>,

    /// The most members that have a body at once.
    #[export(range = (0.0, 256.0, or_greater))]
    #[var(set)]
    #[init(val = 64)]
    max_bodies: i64,

    /// What a member is promoted to. Its root is a Node3D. Null never promotes.
    #[export_group(name = "Promotion")]
    #[export]
    #[var(set)]
    scene: Option<Gd<PackedScene>>,

    /// Members this near to a target are promoted, the nearest first. They are demoted a quarter further out.
    #[export(range = (0.0, by_dimension!(100.0, 3200.0), 0.05, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(15.0, 480.0))]
    promote_distance: f64,

    /// The most that are promoted at once.
    #[export(range = (0.0, 256.0, or_greater))]
    #[var(set)]
    #[init(val = 64)]
    max_promoted: i64,

    /// The member's health is carried to this property of its instance's or its body's root and back, if that is a
    /// number.
    #[export]
    #[var(set)]
    #[init(val = "health".into())]
    health_property: StringName,

    pub(super) state: Rc<CrowdState>,
    membership: Option<Membership<Feature<Crowds>>>,
    /// The `random_seed` that the members' seed was drawn from.
    pub(super) seeded_from: Option<i64>,
    base: Base<Node3D>,
}

#[paired]
setters!(SpawnBudgetCrowd {
    #[cfg(IS_3D)]
    set_model => model: [Option<Gd<SpawnBudgetCrowdModel>>],
    #[cfg(IS_3D)]
    set_mesh => mesh: [Option<Gd<Mesh>>],
    #[cfg(IS_3D)]
    set_material => material: [Option<Gd<Material>>],
    #[cfg(IS_3D)]
    set_use_model_front => use_model_front: [bool],
    #[cfg(IS_3D)]
    set_cast_shadow => cast_shadow: [bool],
    #[cfg(IS_2D)]
    set_sprite_frames => sprite_frames: [Option<Gd<SpriteFrames>>],
    set_idle_animation => idle_animation: [StringName],
    set_move_animation => move_animation: [StringName],
    set_attack_animation => attack_animation: [StringName],
    set_death_animation => death_animation: [StringName],
    set_behavior => behavior: [i64] in 0..=3,
    set_targets => targets: [ObjectList<Node3D>],
    set_speed => speed: [f64],
    set_speed_variation => speed_variation: [f64],
    set_wander_radius => wander_radius: [f64],
    set_radius => radius: [f64],
    #[cfg(IS_3D)]
    set_height => height: [f64],
    set_wall_mask => wall_mask: [i64],
    set_use_navigation => use_navigation: [bool],
    set_navigation_layers => navigation_layers: [i64],
    set_random_seed => random_seed: [i64],
    set_reach => reach: [f64],
    set_attack_interval => attack_interval: [f64],
    set_max_health => max_health: [f64],
    set_collision_layer => collision_layer: [i64],
    set_breakable_mask => breakable_mask: [i64],
    set_body_scene => body_scene: [Option<Gd<PackedScene>>],
    set_max_bodies => max_bodies: [i64]; clamped,
    set_scene => scene: [Option<Gd<PackedScene>>],
    set_promote_distance => promote_distance: [f64],
    set_max_promoted => max_promoted: [i64]; clamped,
    set_health_property => health_property: [StringName],
}
    /// These members died in the last physics tick, at these positions.
    #[signal]
    fn died(ids: PackedInt64Array, positions: PackedVector3Array);

    /// So many members struck at this target or breakable wall in the last physics tick. It is null for a view that
    /// has no camera.
    #[signal]
    fn attacked(target: Option<Gd<Node3D>>, count: i64);

    /// An instance of `scene` has taken this member's place.
    #[signal]
    fn promoted(id: i64, node: Gd<Node3D>);

    /// Its instance has gone without being killed, and it is drawn as a member again.
    #[signal]
    fn demoted(id: i64);

    #[func]
    fn set_capacity(&mut self, value: i64) {
        if !(0..=MOST_MEMBERS as i64).contains(&value) {
            let node = messages::describe(&self.base());
            messages::warn(format!("{node}: capacity must be from 0 to {MOST_MEMBERS}, so it keeps its value."));
            return;
        }
        self.capacity = value;
        self.edited();
    }
);

#[paired]
#[godot_api]
impl INode3D for SpawnBudgetCrowd {
    fn on_notification(&mut self, what: by_dimension!(Node3DNotification, CanvasItemNotification)) {
        match Presence::from_notification(what) {
            Some(Presence::Arrives | Presence::Reborn) => self.join(),
            Some(Presence::Leaves) => self.leave(i32::from(what) == NOTIFICATION_PARKED),
            None => {}
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let shown = match property.property_name.to_string().as_str() {
            #[cfg(IS_3D)]
            "mesh" | "material" => self.model.is_none(),
            "wander_radius" => self.behavior == Behavior::Wander as i64,
            "navigation_layers" => self.use_navigation,
            "reach" | "attack_interval" | "breakable_mask" => self.behavior == Behavior::Chase as i64,
            _ => true,
        };
        hide_unless(shown, property);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.get_warnings()
    }
}

#[paired]
#[godot_dyn]
impl MemberHostNode for SpawnBudgetCrowd {
    fn member_host(&self) -> Option<Rc<dyn MemberHost>> {
        godot::init::is_main_thread().then(|| self.state.clone() as Rc<dyn MemberHost>)
    }
}

#[paired]
#[godot_dyn]
impl SubjectNode for SpawnBudgetCrowd {
    fn subject(&self, level: Option<Gd<Node>>) -> Option<Rc<dyn Subject>> {
        Some(Rc::new(CrowdMemory::new(self.state.clone(), THREE_D, level)))
    }
}

#[paired]
impl SpawnBudgetCrowd {
    pub(super) fn warnings(&self) -> Vec<String> {
        let fix = by_dimension!("Bake a model from its scene, or set mesh.", "Set sprite_frames.");
        let unseen = self.look().is_none().then(|| format!("Its members cannot be seen. {fix}"));
        let scenes = [("Its scene", &self.scene), ("Its body_scene", &self.body_scene)];
        let misfits =
            scenes.into_iter().filter_map(|(name, scene)| property_misfit(name, scene.as_ref()?, RootKind::ThreeD));
        missing_plugin_warning().into_iter().chain(unseen).chain(misfits).collect()
    }

    fn edited(&mut self) {
        refresh_in_editor(self.base_mut().upcast_mut());
        if self.membership.as_ref().is_none_or(|it| it.open("A SpawnBudgetCrowd's property").is_some()) {
            self.apply_rules();
        }
    }

    pub(super) fn apply_rules(&mut self) {
        let length = |value: f64| metres_3d(value).clamp(0.0, LARGEST);
        let is_seeded = self.seeded_from.replace(self.random_seed) == Some(self.random_seed);
        let before = self.state.members(|members| *members.rules());
        let rules = Rules {
            behavior: [Behavior::Chase, Behavior::Flee, Behavior::Wander, Behavior::Manual][self.behavior as usize],
            speed: length(self.speed),
            speed_variation: self.speed_variation.clamp(0.0, 1.0) as f32,
            wander_radius: length(self.wander_radius),
            radius: length(self.radius).max(0.01),
            height: by_dimension!(length(self.height).max(0.01), 1.0),
            reach: length(self.reach),
            attack_interval: self.attack_interval.clamp(0.0, 1e6) as f32,
            max_health: self.max_health as f32,
            capacity: self.capacity as usize,
            collision_layer: self.collision_layer as u32,
            wall_mask: self.wall_mask as u32,
            breakable_mask: self.breakable_mask as u32,
            navigation_layers: if self.use_navigation { self.navigation_layers as u32 } else { 0 },
            seed: if is_seeded { before.seed } else { random_from(self.random_seed).next_u32() },
            ..before
        };
        self.state.members(|members| *members.rules() = rules);
    }

    fn join(&mut self) {
        let Some(crowds) = Feature::<Crowds>::for_node(&self.base()) else { return };
        if self.membership.is_some() {
            return;
        }
        self.apply_rules();
        self.state.node.set(Some(Link::to(&self.to_gd())));
        let node = spatial_3d(&*self.base());
        self.state.spatial.set(Some(node));
        crowds.add(&self.state, node, THREE_D.world_of(&self.base()));
        self.membership = Some(Membership::new(&crowds, ()));
    }

    /// A crowd in a pooled scene starts each life empty.
    fn leave(&mut self, is_parked: bool) {
        let Some((crowds, ())) = self.membership.take().and_then(|it| it.open("SpawnBudgetCrowd")) else { return };
        let state = self.state.clone();
        // Gives up the bind: the handlers of `despawned` may use this crowd.
        let _reentrant = self.base_mut();
        crowds.remove(&crowds.spawner, &state);
        if is_parked {
            state.first_members.take();
            state.clear(Some(&crowds.spawner));
        }
    }

    fn animations(&self) -> [&StringName; 4] {
        [&self.idle_animation, &self.move_animation, &self.attack_animation, &self.death_animation]
    }
}

#[paired]
#[godot_dyn]
impl CrowdNode for SpawnBudgetCrowd {
    fn setup(&self) -> Option<Setup> {
        let node = spatial_3d(&*self.base());
        Some(Setup {
            world: node.place()?.world,
            node,
            can_process: self.base().can_process(),
            promotion: StandInRules {
                scene: self.scene.clone(),
                distance: metres_3d(self.promote_distance).clamp(0.0, LARGEST),
                most: count_from(self.max_promoted),
            },
            bodies: StandInRules {
                scene: self.body_scene.clone(),
                distance: BODY_DISTANCE,
                most: count_from(self.max_bodies),
            },
            health_property: self.health_property.clone(),
        })
    }

    fn targets(&self) -> Vec<Option<Spatial>> {
        self.targets.slots().iter().map(|target| target.as_ref().map(spatial_3d)).collect()
    }

    #[cfg(IS_3D)]
    fn look(&self) -> Option<CrowdLook> {
        let (mesh, material, clips) = match self.model.as_ref().map(Gd::bind) {
            Some(model) => (model.mesh.clone()?.upcast(), None, Some(model.clips(self.animations()))),
            None => (self.mesh.clone()?, self.material.clone(), None),
        };
        Some(CrowdLook::Mesh(CrowdMesh {
            mesh,
            material,
            clips,
            is_reversed: self.use_model_front,
            casts_shadow: self.cast_shadow,
        }))
    }

    #[cfg(IS_2D)]
    fn look(&self) -> Option<CrowdLook> {
        Some(CrowdLook::Sprites(self.sprite_frames.clone()?, self.animations().map(StringName::clone)))
    }

    fn animation(&self, action: Action) -> StringName {
        self.animations()[action as usize].clone()
    }
}
