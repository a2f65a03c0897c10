//! The projectile node's properties and signals. Its methods are in `projectiles_methods.rs`.

use std::rc::Rc;

use godot::classes::notify::{CanvasItemNotification, Node3DNotification};
use godot::classes::{Material, Mesh, Texture2D};
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use spawn_budget_core::projectiles::{Forces, MOST_PROJECTILES};
use spawn_budget_paired::paired;

use super::hit::{SweptProjectileHit, SweptProjectileHit2D};
use crate::classes::{Membership, Presence, Running, hide_unless, missing_plugin_warning, refresh_in_editor, setters};
use crate::engine::{Link, count_from, messages};
use crate::features::projectiles::Projectiles;
use crate::features::projectiles::dimensions::{Look, Sprite};
use crate::features::projectiles::node::{ProjectileNode, Resources, Setup};
use crate::features::projectiles::physics::Filter;
use crate::features::projectiles::set::ProjectileSet;
use crate::scenes::property_misfit;
use crate::space::{RootKind, ToCore, metres_2d, metres_3d, spatial_2d, spatial_3d};
use crate::spawner::Feature;

#[paired]
/// Keeps thousands of projectiles of one kind, with no node or body for any of them.
///
/// Each physics tick it sweeps the whole stretch that each one flew, so no speed tunnels through any wall. Projectiles
/// live in world space, whatever this node's transform.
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
    lifetime: f64,
    /// Added to the velocity each second.
    #[export]
    #[var(set, hint = NONE, hint_string = "suffix:m/s²")]
    gravity: Vector3,
    /// Each tick multiplies the velocity by `exp(-drag * delta)`.
    #[export(range = (0.0, 5.0, 0.01, or_greater, suffix = "/s"))]
    #[var(set)]
    drag: f64,

    /// 0 sweeps a ray, and more a ball, which costs about ten times as much near a collider.
    #[export_group(name = "Collision")]
    #[export(range = (0.0, by_dimension!(2.0, 64.0), 0.01, or_greater, suffix = "m"))]
    #[var(set)]
    radius: f64,
    /// The physics layers that they hit.
    #[export(flags_3d_physics)]
    #[var(set)]
    #[init(val = 1)]
    collision_mask: i64,
    /// Whether they hit bodies, and what levels are built of: CSG, GridMaps or TileMapLayers.
    #[export]
    #[var(set)]
    #[init(val = true)]
    collide_with_bodies: bool,
    /// Whether they hit areas.
    #[export]
    #[var(set)]
    collide_with_areas: bool,
    /// How many colliders one passes through before it stops. Each is hit once, in order.
    #[export(range = (0.0, 16.0, or_greater))]
    #[var(set)]
    pierce_count: i64,
    /// How often one bounces, once its piercing is spent.
    #[export(range = (0.0, 16.0, or_greater))]
    #[var(set)]
    bounce_count: i64,
    /// The share of its speed that a bounce leaves.
    #[export(range = (0.0, 1.0, 0.01, or_greater))]
    #[var(set)]
    #[init(val = 0.8)]
    bounciness: f64,
    /// Skips the sweep of a projectile that is near no collider. The hits are the same; off sweeps every one, to
    /// compare.
    #[export]
    #[var(set)]
    #[init(val = true)]
    skip_empty_space: bool,

    /// Drawn for each projectile, as one MultiMesh, with its -Z along the way of flight.
    #[cfg(IS_3D)]
    #[export_group(name = "Look")]
    #[export]
    #[var(set)]
    mesh: Option<Gd<Mesh>>,
    /// Overrides the mesh's materials.
    #[cfg(IS_3D)]
    #[export]
    #[var(set)]
    material: Option<Gd<Material>>,
    /// Drawn for each projectile, with its +X along the way of flight, and with this node's material.
    #[cfg(IS_2D)]
    #[export_group(name = "Look")]
    #[export]
    #[var(set)]
    texture: Option<Gd<Texture2D>>,
    /// The columns of a sprite sheet.
    #[cfg(IS_2D)]
    #[export(range = (1.0, 16.0))]
    #[var(set)]
    #[init(val = 1)]
    hframes: i64,
    /// Its rows.
    #[cfg(IS_2D)]
    #[export(range = (1.0, 16.0))]
    #[var(set)]
    #[init(val = 1)]
    vframes: i64,
    /// How fast each projectile goes round the sheet's frames, from when it is fired.
    #[cfg(IS_2D)]
    #[export(range = (0.0, 60.0, 0.1, or_greater, suffix = "/s"))]
    #[var(set)]
    #[init(val = 10.0)]
    frames_per_second: f64,
    /// In place of that, a pooled scene follows each projectile. It is prewarmed, and does not count towards
    /// `max_population`.
    #[export]
    #[var(set)]
    visual_scene: Option<Gd<PackedScene>>,
    /// Spawned from the pool at each hit, with its up along the normal. It is skipped when the budget has no room.
    #[export]
    #[var(set)]
    impact_scene: Option<Gd<PackedScene>>,
    /// How long an impact lives.
    #[export(range = (0.0, 10.0, 0.05, or_greater, suffix = "s"))]
    #[var(set)]
    #[init(val = 1.0)]
    impact_lifetime: f64,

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
    /// A projectile reached its `lifetime`. Its position and data can still be read.
    #[signal]
    fn expired(id: i64);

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

    fn edited(&mut self) {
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

#[paired]
#[godot_dyn]
impl ProjectileNode for SweptProjectiles {
    fn setup(&self) -> Option<Setup> {
        if self.membership.is_none() || !self.base().is_inside_tree() {
            return None;
        }
        Some(Setup {
            forces: Forces { gravity: self.gravity.to_core(), drag: self.drag as f32 },
            lifetime: self.lifetime as f32,
            filter: Filter {
                radius: metres_3d(self.radius).clamp(0.0, 1000.0),
                mask: self.collision_mask as u32,
                bodies: self.collide_with_bodies,
                areas: self.collide_with_areas,
            },
            pierce_count: count_from(self.pierce_count),
            bounce_count: count_from(self.bounce_count),
            bounciness: self.bounciness as f32,
            skips_empty_space: self.skip_empty_space,
            can_process: self.base().can_process(),
            capacity: self.capacity as usize,
            node: spatial_3d(&*self.base()),
            hit_object: SweptProjectileHit::of,
        })
    }

    fn resources(&self) -> Resources {
        Resources {
            #[cfg(IS_3D)]
            look: self.mesh.clone().map(|mesh| Look::Mesh { mesh, material: self.material.clone() }),
            #[cfg(IS_2D)]
            look: self.texture.clone().map(|texture| {
                Look::Sprite(Sprite {
                    texture,
                    frames: Vector2i::new(self.hframes as i32, self.vframes as i32),
                    frames_per_second: self.frames_per_second as f32,
                })
            }),
            visual_scene: self.visual_scene.clone(),
            impact_scene: self.impact_scene.clone(),
            impact_lifetime: self.impact_lifetime,
        }
    }
}

fn sheet_side(frames: i64) -> i64 {
    frames.clamp(1, 64)
}
