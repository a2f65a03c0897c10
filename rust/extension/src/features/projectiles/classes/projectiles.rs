//! The projectile node's properties and signals. `projectiles_rules.rs` reads them, and its methods are in
//! `projectiles_methods.rs`.

use std::rc::Rc;

use godot::classes::notify::{CanvasItemNotification, Node3DNotification};
use godot::classes::{Curve, Material, Mesh, Texture2D};
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyInfo};
use spawn_budget_core::projectiles::MOST_PROJECTILES;
use spawn_budget_paired::paired;

use super::hit::{SweptProjectileHit, SweptProjectileHit2D};
use crate::classes::{Membership, Presence, Running, hide_unless, missing_plugin_warning, refresh_in_editor, setters};
use crate::engine::{Link, messages, name};
use crate::features::projectiles::Projectiles;
use crate::features::projectiles::node::MOST_TIME_SCALE;
use crate::features::projectiles::set::ProjectileSet;
use crate::scenes::property_misfit;
use crate::space::RootKind;
use crate::spawner::Feature;

#[paired]
/// Keeps thousands of projectiles of one kind, with no node or body for any of them.
///
/// Each physics tick it sweeps the whole stretch that each one flew, so no speed tunnels through any wall. Projectiles
/// live in world space, whatever this node's transform. Each keeps the flight and the collision that it was fired with.
///
/// Its property `damage` is the health that a hit takes from a member of a crowd, and is also `hit.damage`. A script that
/// extends this class may have a `damage` of its own, so the type check knows only `set_damage_per_hit`.
///
/// ```gdscript
/// var bullets := SweptProjectiles.new()
/// add_child(bullets)
/// bullets.hit.connect(func(hit: SweptProjectileHit) -> void: print(hit.collider))
/// bullets.fire_from(self, global_position, Vector3.RIGHT * 400.0)
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct SweptProjectiles {
    /// The most in flight at once, up to 1,048,576. Their storage is reserved up front.
    #[export(range = (1.0, 65536.0, or_greater))]
    #[var(set = set_capacity)]
    #[init(val = 4096)]
    pub(super) capacity: i64,
    /// What firing does at `capacity`: one of the `FULL_` constants.
    #[export]
    #[var(set, hint = ENUM, hint_string = "Recycle Oldest:0,Refuse:1")]
    pub(super) when_full: i64,

    /// How long one flies before it expires.
    #[export_group(name = "Flight")]
    #[export(range = (0.0, 30.0, 0.05, or_greater, suffix = "s"))]
    #[var(set)]
    #[init(val = 5.0)]
    pub(super) lifetime: f64,
    /// Added to the velocity each second.
    #[export]
    #[var(set, hint = NONE, hint_string = "suffix:m/s²")]
    pub(super) gravity: Vector3,
    /// Each tick multiplies the velocity by `exp(-drag * delta)`.
    #[export(range = (0.0, 5.0, 0.01, or_greater, suffix = "/s"))]
    #[var(set)]
    pub(super) drag: f64,
    /// Added to its speed each second, along its way.
    #[export(range = (by_dimension!(-50.0, -1600.0), by_dimension!(50.0, 1600.0), 0.05, or_greater, or_less))]
    #[var(set)]
    pub(super) acceleration: f64,
    /// It never flies slower. Below 0, one that has slowed to a stop goes on backwards, up to that speed.
    #[export(range = (0.0, by_dimension!(50.0, 1600.0), 0.05, or_greater, or_less))]
    #[var(set)]
    pub(super) min_speed: f64,
    /// It never flies faster. 0 is no limit.
    #[export(range = (0.0, by_dimension!(50.0, 1600.0), 0.05, or_greater))]
    #[var(set)]
    pub(super) max_speed: f64,
    /// A multiple of its speed, over its life.
    #[export]
    #[var(set)]
    pub(super) speed_curve: Option<Gd<Curve>>,
    /// In radians a second, the way that a rotation turns. In space, that is about the world's up.
    #[export(range = (-10.0, 10.0, 0.01, or_greater, or_less))]
    #[var(set)]
    pub(super) turn_rate: f64,
    /// Above 0, it turns by up to so many radians a second towards the nearest member, body or area that it can hit,
    /// and finds another when that one dies.
    #[export(range = (0.0, 20.0, 0.05, or_greater))]
    #[var(set)]
    pub(super) homing_rate: f64,
    /// How far it looks for that target.
    #[export(range = (0.0, by_dimension!(100.0, 3200.0), 0.05, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(20.0, 640.0))]
    pub(super) homing_distance: f64,
    /// In world space, for all in flight. One that is outside it, and not on its way in, expires. Empty is no limit.
    #[export]
    #[var(set)]
    pub(super) bounds: by_dimension!(Aabb, Rect2),
    /// How fast time passes for all in flight, and for the emitters that fire them. At 0 they stand, and still hit.
    #[export(range = (0.0, 4.0, 0.01, or_greater))]
    #[var(set)]
    #[init(val = 1.0)]
    pub(super) time_scale: f64,

    /// 0 sweeps a ray, and more a ball, which costs about ten times as much near a collider.
    #[export_group(name = "Collision")]
    #[export(range = (0.0, by_dimension!(2.0, 64.0), 0.01, or_greater, suffix = "m"))]
    #[var(set)]
    pub(super) radius: f64,
    /// It is no member of the class, because a script that extends that may well have a `damage` of its own.
    pub(super) damage: f64,
    /// Above 0, `grazed` is emitted for one whose edge comes this near to something that it can hit.
    #[export(range = (0.0, by_dimension!(4.0, 128.0), 0.01, or_greater, suffix = "m"))]
    #[var(set)]
    pub(super) graze_radius: f64,
    /// The physics layers that they hit.
    #[export(flags_3d_physics)]
    #[var(set)]
    #[init(val = 1)]
    pub(super) collision_mask: i64,
    /// Whether they hit bodies, and what levels are built of: CSG, GridMaps or TileMapLayers.
    #[export]
    #[var(set)]
    #[init(val = true)]
    pub(super) collide_with_bodies: bool,
    /// Whether they hit areas.
    #[export]
    #[var(set)]
    pub(super) collide_with_areas: bool,
    /// How many colliders one passes through before it stops. Each is hit once, in order.
    #[export(range = (0.0, 16.0, or_greater))]
    #[var(set)]
    pub(super) pierce_count: i64,
    /// How often one bounces, once its piercing is spent.
    #[export(range = (0.0, 16.0, or_greater))]
    #[var(set)]
    pub(super) bounce_count: i64,
    /// The share of its speed that a bounce leaves.
    #[export(range = (0.0, 1.0, 0.01, or_greater))]
    #[var(set)]
    #[init(val = 0.8)]
    pub(super) bounciness: f64,
    /// Skips the sweep of a projectile that is near no collider. The hits are the same; off sweeps every one, to
    /// compare.
    #[export]
    #[var(set)]
    #[init(val = true)]
    pub(super) skip_empty_space: bool,

    /// Drawn for each projectile, as one MultiMesh, with its -Z along the way of flight.
    #[cfg(IS_3D)]
    #[export_group(name = "Look")]
    #[export]
    #[var(set)]
    pub(super) mesh: Option<Gd<Mesh>>,
    /// Overrides the mesh's materials.
    #[cfg(IS_3D)]
    #[export]
    #[var(set)]
    pub(super) material: Option<Gd<Material>>,
    /// Drawn for each projectile, with its +X along the way of flight, and with this node's material.
    #[cfg(IS_2D)]
    #[export_group(name = "Look")]
    #[export]
    #[var(set)]
    pub(super) texture: Option<Gd<Texture2D>>,
    /// The columns of a sprite sheet.
    #[cfg(IS_2D)]
    #[export(range = (1.0, 16.0))]
    #[var(set)]
    #[init(val = 1)]
    pub(super) hframes: i64,
    /// Its rows.
    #[cfg(IS_2D)]
    #[export(range = (1.0, 16.0))]
    #[var(set)]
    #[init(val = 1)]
    pub(super) vframes: i64,
    /// How fast each projectile goes round the sheet's frames, from when it is fired.
    #[cfg(IS_2D)]
    #[export(range = (0.0, 60.0, 0.1, or_greater, suffix = "/s"))]
    #[var(set)]
    #[init(val = 10.0)]
    pub(super) frames_per_second: f64,
    /// In place of that, a pooled scene follows each projectile. It is prewarmed, and does not count towards
    /// `max_population`.
    #[export]
    #[var(set)]
    pub(super) visual_scene: Option<Gd<PackedScene>>,
    /// Spawned from the pool at each hit, with its up along the normal. It is skipped when the budget has no room.
    #[export]
    #[var(set)]
    pub(super) impact_scene: Option<Gd<PackedScene>>,
    /// How long an impact lives.
    #[export(range = (0.0, 10.0, 0.05, or_greater, suffix = "s"))]
    #[var(set)]
    #[init(val = 1.0)]
    pub(super) impact_lifetime: f64,

    pub(super) set: Rc<ProjectileSet>,
    membership: Option<Membership<Feature<Projectiles>>>,
    base: Base<Node3D>,
}

#[paired]
setters!(SweptProjectiles {
    set_when_full => when_full: [i64] in 0..=1,
    set_lifetime => lifetime: [f64],
    set_gravity => gravity: [Vector3],
    set_drag => drag: [f64],
    set_acceleration => acceleration: [f64],
    set_min_speed => min_speed: [f64],
    set_max_speed => max_speed: [f64],
    set_speed_curve => speed_curve: [Option<Gd<Curve>>],
    set_turn_rate => turn_rate: [f64],
    set_homing_rate => homing_rate: [f64],
    set_homing_distance => homing_distance: [f64],
    #[cfg(IS_3D)]
    set_bounds => bounds: [Aabb],
    #[cfg(IS_2D)]
    set_bounds => bounds: [Rect2],
    set_time_scale => time_scale: [f64] within [0.0..=MOST_TIME_SCALE],
    set_graze_radius => graze_radius: [f64],
    set_radius => radius: [f64],
    set_collision_mask => collision_mask: [i64],
    set_collide_with_bodies => collide_with_bodies: [bool],
    set_collide_with_areas => collide_with_areas: [bool],
    set_pierce_count => pierce_count: [i64],
    set_bounce_count => bounce_count: [i64],
    set_bounciness => bounciness: [f64],
    set_skip_empty_space => skip_empty_space: [bool],
    #[cfg(IS_3D)]
    set_mesh => mesh: [Option<Gd<Mesh>>],
    #[cfg(IS_3D)]
    set_material => material: [Option<Gd<Material>>],
    #[cfg(IS_2D)]
    set_texture => texture: [Option<Gd<Texture2D>>],
    #[cfg(IS_2D)]
    set_hframes => hframes: [i64]; sheet_side,
    #[cfg(IS_2D)]
    set_vframes => vframes: [i64]; sheet_side,
    #[cfg(IS_2D)]
    set_frames_per_second => frames_per_second: [f64],
    set_visual_scene => visual_scene: [Option<Gd<PackedScene>>],
    set_impact_scene => impact_scene: [Option<Gd<PackedScene>>],
    set_impact_lifetime => impact_lifetime: [f64],
}
    /// A projectile hit a collider. A handler may fire, cancel, release the victim or free this node.
    #[signal]
    fn hit(hit: Gd<SweptProjectileHit>);
    /// A projectile reached its `lifetime` or left the `bounds`. Its position and data can still be read.
    #[signal]
    fn expired(id: i64);
    /// A projectile came within `graze_radius` of a body, an area or a crowd's member. Each does so at most once.
    #[signal]
    fn grazed(id: i64, collider: Option<Gd<Object>>);

    #[func]
    fn set_capacity(&mut self, value: i64) {
        if !(0..=MOST_PROJECTILES as i64).contains(&value) {
            let node = messages::describe(&self.base());
            messages::warn(format!("{node}: capacity must be from 0 to {MOST_PROJECTILES}, so it keeps its value."));
            return;
        }
        self.capacity = value;
        self.edited();
    }
);

#[paired]
#[godot_api]
impl INode3D for SweptProjectiles {
    fn on_notification(&mut self, what: by_dimension!(Node3DNotification, CanvasItemNotification)) {
        match Presence::from_notification(what) {
            Some(Presence::Arrives | Presence::Reborn) => self.join(),
            Some(Presence::Leaves) => self.leave(),
            None => {}
        }
    }

    fn on_get_property_list(&mut self) -> Vec<PropertyInfo> {
        let mut damage = PropertyInfo::new_export::<f64>("damage");
        damage.hint_info.hint = PropertyHint::RANGE;
        damage.hint_info.hint_string = "0,100,0.1,or_greater,or_less".into();
        vec![damage]
    }

    fn on_get(&self, property: StringName) -> Option<Variant> {
        (property == *name!(c"damage")).then(|| self.damage.to_variant())
    }

    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        if property != *name!(c"damage") {
            return false;
        }
        self.set_damage_per_hit(value.try_to_relaxed().unwrap_or(f64::NAN));
        true
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let shown = match property.property_name.to_string().as_str() {
            "mesh" | "texture" | "hframes" | "vframes" | "frames_per_second" => self.visual_scene.is_none(),
            #[cfg(IS_3D)]
            "material" => self.visual_scene.is_none(),
            "impact_lifetime" => self.impact_scene.is_some(),
            _ => true,
        };
        hide_unless(shown, property);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.get_warnings()
    }
}

#[paired]
impl SweptProjectiles {
    pub(super) fn warnings(&self) -> Vec<String> {
        let hits_nothing = self.collision_mask as u32 == 0 || !(self.collide_with_bodies || self.collide_with_areas);
        let harmless = hits_nothing
            .then(|| "They can hit nothing. Set collision_mask, and collide with bodies or areas.".to_owned());
        let bad_root = |(property, scene): (&str, &Option<Gd<PackedScene>>)| {
            property_misfit(property, scene.as_ref()?, RootKind::ThreeD)
        };
        let scenes = [("visual_scene", &self.visual_scene), ("impact_scene", &self.impact_scene)];
        missing_plugin_warning().into_iter().chain(harmless).chain(scenes.into_iter().filter_map(bad_root)).collect()
    }

    pub(super) fn edited(&mut self) {
        refresh_in_editor(self.base_mut().upcast_mut());
        if self.membership.as_ref().and_then(|it| it.open("SweptProjectiles")).is_some() {
            self.set.is_asleep.set(false);
            self.set.store.borrow_mut().reserve(self.capacity as usize);
        }
    }

    fn join(&mut self) {
        let Some(projectiles) = Feature::<Projectiles>::for_node(&self.base()) else { return };
        if self.membership.is_some() {
            return;
        }
        self.set.node.set(Some(Link::to(&self.to_gd())));
        projectiles.add(&self.set);
        self.membership = Some(Membership::new(&projectiles, ()));
        self.edited();
    }

    fn leave(&mut self) {
        let Some((projectiles, ())) = self.membership.take().and_then(|it| it.open("SweptProjectiles")) else { return };
        let set = self.set.clone();
        // Gives up the bind: dropping a projectile's data may run a script.
        let _reentrant = self.base_mut();
        projectiles.remove(&projectiles.spawner, &set);
    }
}

fn sheet_side(frames: i64) -> i64 {
    frames.clamp(1, 64)
}
