//! The crowd node's properties and signals. `crowd_rules.rs` reads them, and its methods are in `crowd_methods.rs` and
//! `member_methods.rs`.

use std::rc::Rc;

use godot::classes::notify::{CanvasItemNotification, Node3DNotification};
use godot::classes::{Gradient, Material, Mesh, SpriteFrames};
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use spawn_budget_core::crowds::{Behavior, MOST_MEMBERS};
use spawn_budget_paired::paired;

use super::model::SpawnBudgetCrowdModel;
use crate::classes::{
    Membership, NOTIFICATION_PARKED, ObjectList, Presence, Running, clamped, hide_unless, missing_plugin_warning,
    refresh_in_editor, setters,
};
use crate::engine::{Link, NodeRef, messages};
use crate::features::crowds::Crowds;
use crate::features::crowds::state::{CrowdNode, CrowdState};
use crate::scenes::property_misfit;
use crate::space::{RootKind, THREE_D, TWO_D, spatial_2d, spatial_3d};
use crate::spawner::Feature;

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
    pub(super) capacity: i64,

    /// Its animated look. The editor bakes one from `scene` with a button.
    #[cfg(IS_3D)]
    #[export_group(name = "Look")]
    #[export]
    #[var(set)]
    pub(super) model: Option<Gd<SpawnBudgetCrowdModel>>,

    /// In place of a model: a mesh that is still, or has a shader of its own.
    #[cfg(IS_3D)]
    #[export]
    #[var(set)]
    pub(super) mesh: Option<Gd<Mesh>>,

    /// Overrides that mesh's materials.
    #[cfg(IS_3D)]
    #[export]
    #[var(set)]
    pub(super) material: Option<Gd<Material>>,

    /// On for a model and a scene that face +Z, as an imported glTF does. Off is -Z.
    #[cfg(IS_3D)]
    #[export]
    #[var(set)]
    pub(super) use_model_front: bool,

    /// Whether members cast shadows, for which the renderer draws them all again.
    #[cfg(IS_3D)]
    #[export]
    #[var(set)]
    #[init(val = true)]
    pub(super) cast_shadow: bool,

    /// Its look: centred, facing right, and flipped to face left.
    #[cfg(IS_2D)]
    #[export_group(name = "Look")]
    #[export]
    #[var(set)]
    pub(super) sprite_frames: Option<Gd<SpriteFrames>>,

    /// From a member's position, which it is sorted by, to the middle of its frames.
    #[cfg(IS_2D)]
    #[export]
    #[var(set)]
    pub(super) sprite_offset: Vector2,

    /// Each new member is up to this share larger or smaller.
    #[export(range = (0.0, 0.9, 0.01))]
    #[var(set)]
    pub(super) scale_variation: f64,

    /// Each new member gets a colour from a random place in it.
    #[export]
    #[var(set)]
    pub(super) color_variation: Option<Gd<Gradient>>,

    /// Played while a member stands. Case does not matter, and a missing animation is skipped.
    #[export]
    #[var(set)]
    #[init(val = "idle".into())]
    pub(super) idle_animation: StringName,

    /// Played while it moves.
    #[export]
    #[var(set)]
    #[init(val = "walk".into())]
    pub(super) move_animation: StringName,

    /// Played once for each attack.
    #[export]
    #[var(set)]
    #[init(val = "attack".into())]
    pub(super) attack_animation: StringName,

    /// Played once when it dies. It is no member by then.
    #[export]
    #[var(set)]
    #[init(val = "death".into())]
    pub(super) death_animation: StringName,

    /// The dead lie there for this long after their animation, and then sink, or in 2D fade.
    #[export(range = (0.0, 120.0, 0.1, or_greater, suffix = "s"))]
    #[var(set)]
    pub(super) corpse_seconds: f64,

    /// With more corpses, the oldest goes.
    #[export(range = (0.0, 10000.0, or_greater))]
    #[var(set)]
    #[init(val = 1024)]
    pub(super) max_corpses: i64,

    /// What members do: one of the `BEHAVIOR_` constants.
    #[export_group(name = "Movement")]
    #[export(enum = (Chase = 0, Flee = 1, Wander = 2, Manual = 3, Collect = 4))]
    #[var(set)]
    pub(super) behavior: i64,

    /// The nodes to chase or flee: each member takes the nearest. Empty means the viewers.
    #[export]
    #[var(set)]
    pub(super) targets: ObjectList<Node3D>,

    /// How far they walk in a second.
    #[export(range = (0.0, by_dimension!(20.0, 640.0), 0.05, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(3.0, 96.0))]
    pub(super) speed: f64,

    /// Each member's own speed is up to this share faster or slower.
    #[export(range = (0.0, 1.0, 0.01))]
    #[var(set)]
    #[init(val = 0.1)]
    pub(super) speed_variation: f64,

    /// A wanderer keeps this near to where it began.
    #[export(range = (0.0, by_dimension!(100.0, 3200.0), 0.05, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(10.0, 320.0))]
    pub(super) wander_radius: f64,

    /// A pickup is drawn to a target that comes this near.
    #[export(range = (0.0, by_dimension!(20.0, 640.0), 0.05, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(3.0, 96.0))]
    pub(super) attract_distance: f64,

    /// For keeping apart, also from other crowds, and for being hit.
    #[export(range = (0.0, by_dimension!(5.0, 160.0), 0.01, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(0.4, 12.0))]
    pub(super) radius: f64,

    /// From its position up, for the same.
    #[cfg(IS_3D)]
    #[export(range = (0.0, 10.0, 0.05, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = 1.8)]
    pub(super) height: f64,

    /// Above 0 they fly this far above the ground, over lower walls and gaps, and heed no navmesh.
    #[cfg(IS_3D)]
    #[export(range = (0.0, 20.0, 0.05, or_greater, suffix = "m"))]
    #[var(set)]
    pub(super) fly_height: f64,

    /// Static and animatable bodies, tiles, GridMaps and CSG on these layers stop members and their blows. 0 is for
    /// ghosts.
    #[export(flags_3d_physics)]
    #[var(set)]
    #[init(val = 1)]
    pub(super) wall_mask: i64,

    /// Where the level has a navmesh, members stay on it, and use its links and obstacles.
    #[export]
    #[var(set)]
    #[init(val = true)]
    pub(super) use_navigation: bool,

    /// The navigation layers of the regions and links that they may use.
    #[export(flags_3d_navigation)]
    #[var(set)]
    #[init(val = 1)]
    pub(super) navigation_layers: i64,

    /// Not 0: the same run every time, on any number of threads.
    #[export]
    #[var(set)]
    pub(super) random_seed: i64,

    /// This near to its target, a chaser stops and attacks.
    #[export_group(name = "Combat")]
    #[export(range = (0.0, by_dimension!(20.0, 640.0), 0.05, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(1.2, 32.0))]
    pub(super) reach: f64,

    /// The time between one member's attacks.
    #[export(range = (0.0, 10.0, 0.05, or_greater, suffix = "s"))]
    #[var(set)]
    #[init(val = 1.0)]
    pub(super) attack_interval: f64,

    /// Crowds whose members these seek out and fight, before their `targets`. A crowd that flees runs from them.
    #[export]
    #[var(set)]
    pub(super) enemies: ObjectList<SpawnBudgetCrowd>,

    /// How far they see their enemies.
    #[export(range = (0.0, by_dimension!(100.0, 3200.0), 0.05, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(20.0, 640.0))]
    pub(super) sight_distance: f64,

    /// The health that each blow takes from an enemy.
    #[export(range = (0.0, 100.0, 0.1, or_greater))]
    #[var(set)]
    #[init(val = 1.0)]
    pub(super) attack_damage: f64,

    /// The health of a new member.
    #[export(range = (0.0, 100.0, 0.1, or_greater))]
    #[var(set)]
    #[init(val = 1.0)]
    pub(super) max_health: f64,

    /// Projectiles, hitboxes and `SpawnBudget.intersect_ray` hit the members if their mask has one of these layers.
    #[export(flags_3d_physics)]
    #[var(set)]
    #[init(val = 1)]
    pub(super) collision_layer: i64,

    /// A chaser that a wall on these layers stops attacks it, and `attacked` names that collider.
    #[export(flags_3d_physics)]
    #[var(set)]
    pub(super) breakable_mask: i64,

    /// A small scene, such as a body or a hurtbox, that follows each of the members nearest a target. Its root is a
    /// Node3D. Freeing or releasing it kills its member.
    #[export]
    #[var(set)]
    pub(super) body_scene: Option<Gd<PackedScene>>,

    /// The most members that have a body at once.
    #[export(range = (0.0, 256.0, or_greater))]
    #[var(set)]
    #[init(val = 64)]
    pub(super) max_bodies: i64,

    /// What a member is promoted to. Its root is a Node3D. Null never promotes.
    #[export_group(name = "Promotion")]
    #[export]
    #[var(set)]
    pub(super) scene: Option<Gd<PackedScene>>,

    /// Members this near to a target are promoted, the nearest first. They are demoted a quarter further out.
    #[export(range = (0.0, by_dimension!(100.0, 3200.0), 0.05, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(15.0, 480.0))]
    pub(super) promote_distance: f64,

    /// The most that are promoted at once.
    #[export(range = (0.0, 256.0, or_greater))]
    #[var(set)]
    #[init(val = 64)]
    pub(super) max_promoted: i64,

    /// The parent of those instances, such as the one that a MultiplayerSpawner watches. Null is the default parent.
    #[export]
    #[var(set)]
    pub(super) spawn_parent: NodeRef<Node>,

    /// The member's health is carried to this property of its instance's or its body's root and back, if that is a
    /// number.
    #[export]
    #[var(set)]
    #[init(val = "health".into())]
    pub(super) health_property: StringName,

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
    #[cfg(IS_2D)]
    set_sprite_offset => sprite_offset: [Vector2],
    set_scale_variation => scale_variation: [f64],
    set_color_variation => color_variation: [Option<Gd<Gradient>>],
    set_corpse_seconds => corpse_seconds: [f64],
    set_max_corpses => max_corpses: [i64]; clamped,
    set_attract_distance => attract_distance: [f64],
    #[cfg(IS_3D)]
    set_fly_height => fly_height: [f64],
    set_enemies => enemies: [ObjectList<SpawnBudgetCrowd>],
    set_sight_distance => sight_distance: [f64],
    set_attack_damage => attack_damage: [f64],
    set_idle_animation => idle_animation: [StringName],
    set_move_animation => move_animation: [StringName],
    set_attack_animation => attack_animation: [StringName],
    set_death_animation => death_animation: [StringName],
    set_behavior => behavior: [i64] in 0..=4,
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
    set_spawn_parent => spawn_parent: [Option<Gd<Node>>],
    set_health_property => health_property: [StringName],
}
    /// These members died in the last physics tick, at these positions.
    #[signal]
    fn died(ids: PackedInt64Array, positions: PackedVector3Array);

    /// So many members struck at this target or breakable wall in the last physics tick. It is null for a view that
    /// has no camera.
    #[signal]
    fn attacked(target: Option<Gd<Node3D>>, count: i64);

    /// These members were dealt so much damage in the last physics tick, at these positions. One may be listed twice.
    #[signal]
    fn damaged(ids: PackedInt64Array, amounts: PackedFloat32Array, positions: PackedVector3Array);

    /// These pickups came to this target in the last physics tick, and are gone. It is null for a view that has no
    /// camera.
    #[signal]
    fn collected(target: Option<Gd<Node3D>>, ids: PackedInt64Array);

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
        let is_of_pickups = self.behavior == Behavior::Collect as i64;
        let shown = match property.property_name.to_string().as_str() {
            #[cfg(IS_3D)]
            "mesh" | "material" => self.model.is_none(),
            "wander_radius" => self.behavior == Behavior::Wander as i64,
            "navigation_layers" => self.use_navigation && !is_of_pickups,
            "attract_distance" => is_of_pickups,
            "reach" | "attack_interval" | "breakable_mask" => {
                self.behavior == Behavior::Chase as i64 || !(is_of_pickups || self.enemies.slots().is_empty())
            }
            "wall_mask" | "use_navigation" | "fly_height" | "collision_layer" | "enemies" | "sight_distance"
            | "attack_damage" => !is_of_pickups,
            _ => true,
        };
        hide_unless(shown, property);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.get_warnings()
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
}
