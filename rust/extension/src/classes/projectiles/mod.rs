//! The projectile node's properties and signals.

mod hit;
mod methods;

use std::rc::Rc;

use godot::classes::notify::Node3DNotification;
use godot::classes::{Material, Mesh};
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use hit::SweptProjectileHit;
use spawn_budget_core::projectiles::{Forces, MOST_PROJECTILES};

use super::membership::{Membership, Presence};
use super::properties::{hide_unless, refresh_in_editor, setters};
use super::service::Service;
use super::warnings::missing_plugin_warning;
use crate::engine::{Link, count_from, messages};
use crate::pool::dimension_of;
use crate::projectiles::{ProjectileNode, ProjectileSet, Scenes, Setup};
use crate::space::{Filter, Look, Spatial, ToCore};

/// Keeps thousands of projectiles of one kind, with no node or body for any of them.
///
/// Each physics tick it sweeps the whole stretch that each one flew, so no speed tunnels through any wall. Projectiles
/// live in world space, whatever this node's transform.
///
/// ```gdscript
/// var bullets := SweptProjectiles.new()
/// add_child(bullets)
/// bullets.hit.connect(func(hit: SweptProjectileHit) -> void: print(hit.collider))
/// bullets.fire_from(self, global_position, -global_basis.z * 400.0)
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct SweptProjectiles {
    /// The most in flight at once, up to 1,048,576. Their storage is reserved up front.
    #[export(range = (1.0, 65536.0, or_greater))]
    #[var(set = set_capacity)]
    #[init(val = 4096)]
    capacity: i64,
    /// What firing does at `capacity`: one of the `FULL_` constants.
    #[export]
    #[var(set, hint = ENUM, hint_string = "Recycle Oldest:0,Refuse:1")]
    when_full: i64,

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

    /// 0 sweeps a ray, and more a sphere, which costs about ten times as much near a collider.
    #[export_group(name = "Collision")]
    #[export(range = (0.0, 2.0, 0.01, or_greater, suffix = "m"))]
    #[var(set)]
    radius: f64,
    /// The physics layers that they hit.
    #[export(flags_3d_physics)]
    #[var(set)]
    #[init(val = 1)]
    collision_mask: i64,
    /// Whether they hit bodies, CSG and GridMaps.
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
    /// Skips the sweep of a projectile that is near no collider. The hits are the same; off sweeps every one, to compare.
    #[export]
    #[var(set)]
    #[init(val = true)]
    skip_empty_space: bool,

    /// Drawn for each projectile, as one MultiMesh, with its -Z along the way of flight.
    #[export_group(name = "Look")]
    #[export]
    #[var(set)]
    mesh: Option<Gd<Mesh>>,
    /// Overrides the mesh's materials.
    #[export]
    #[var(set)]
    material: Option<Gd<Material>>,
    /// Instead of a mesh, a pooled scene follows each projectile. It is prewarmed, and does not count as population.
    #[export]
    #[var(set)]
    visual_scene: Option<Gd<PackedScene>>,
    /// Spawned from the pool at each hit, with its +Y along the normal. It is skipped when the budget has no room.
    #[export]
    #[var(set)]
    impact_scene: Option<Gd<PackedScene>>,
    /// How long an impact lives.
    #[export(range = (0.0, 10.0, 0.05, or_greater, suffix = "s"))]
    #[var(set)]
    #[init(val = 1.0)]
    impact_lifetime: f64,

    set: Rc<ProjectileSet>,
    membership: Option<Membership<()>>,
    base: Base<Node3D>,
}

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
    set_mesh => mesh: [Option<Gd<Mesh>>],
    set_material => material: [Option<Gd<Material>>],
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
            return messages::warn(format!("{node}: capacity must be from 0 to {MOST_PROJECTILES}, so it keeps its value."));
        }
        self.capacity = value;
        self.edited();
    }
);

#[godot_api]
impl INode3D for SweptProjectiles {
    fn on_notification(&mut self, what: Node3DNotification) {
        match Presence::from_notification(what) {
            Some(Presence::Arrives | Presence::Reborn) => self.join(),
            Some(Presence::Leaves) => self.leave(),
            None => {}
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let shown = match property.property_name.to_string().as_str() {
            "mesh" | "material" => self.visual_scene.is_none(),
            "impact_lifetime" => self.impact_scene.is_some(),
            _ => true,
        };
        hide_unless(shown, property);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.get_warnings()
    }
}

impl SweptProjectiles {
    fn warnings(&self) -> Vec<String> {
        let hits_nothing = self.collision_mask as u32 == 0 || !(self.collide_with_bodies || self.collide_with_areas);
        let harmless = hits_nothing
            .then(|| "They can hit nothing. Set collision_mask, and collide with bodies or areas.".to_owned());
        let bad_root = |(property, scene): (&str, &Option<Gd<PackedScene>>)| {
            Some(format!("{property} {}. Use a scene whose root is a Node3D.", dimension_of(scene.as_ref()?).err()?))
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
        let Some(service) = Service::for_node(&self.base()).filter(|_| self.membership.is_none()) else { return };
        self.set.node.set(Some(Link::to(&self.to_gd())));
        service.projectiles.add(&self.set);
        self.membership = Some(Membership::new(&service, ()));
        self.edited();
    }

    fn leave(&mut self) {
        let Some((service, ())) = self.membership.take().and_then(|it| it.open("SweptProjectiles")) else { return };
        let set = self.set.clone();
        // Gives up the bind: dropping a projectile's data may run a script.
        let _reentrant = self.base_mut();
        service.projectiles.remove(&service.spawner, &set);
    }
}

#[godot_dyn]
impl ProjectileNode for SweptProjectiles {
    fn setup(&self) -> Option<Setup> {
        self.membership.as_ref().filter(|_| self.base().is_inside_tree())?;
        Some(Setup {
            forces: Forces { gravity: self.gravity.to_core(), drag: self.drag as f32 },
            lifetime: self.lifetime as f32,
            filter: Filter {
                radius: (self.radius as f32).clamp(0.0, 1000.0),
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
            node: Spatial::from(&*self.base()),
            hit_object: SweptProjectileHit::of,
        })
    }

    fn scenes(&self) -> Scenes {
        Scenes {
            look: self.mesh.clone().map(|mesh| Look { mesh, material: self.material.clone() }),
            visual: self.visual_scene.clone(),
            impact: self.impact_scene.clone().map(|scene| (scene, self.impact_lifetime)),
        }
    }
}
