//! The source's properties and signals, and its place in the population.
//!
//! `methods` has what scripts call, `rules` turns the properties into the spawner's terms, and `warnings` checks them.

mod crowd_property;
mod methods;
mod rules;
mod warnings;

use std::rc::Rc;

use godot::builtin::AnyDictionary;
use godot::classes::notify::{CanvasItemNotification, Node3DNotification};
use godot::classes::{Engine, Path2D, Path3D, TileMapLayer};
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use spawn_budget_core::lives::Rings;
use spawn_budget_core::sources::{Kills, SourceId};
use spawn_budget_paired::paired;

use super::entry::SpawnBudgetEntry;
use crate::classes::{
    Membership, ObjectList, Presence, PropertyMap, Running, clamped, drop_unbound, hide_unless, refresh_in_editor,
    require_main_thread, setters,
};
use crate::engine::{Link, NodeRef, random_from};
use crate::lives::{SpawnBudgetGroup, apply_group_changes};
use crate::sources::Sources;
use crate::sources::point_filter::PointFilter;
use crate::space::{Spatial, spatial_2d, spatial_3d};
use crate::spawning::PrewarmRequest;
use crowd_property::{CrowdProperty2D, CrowdProperty3D};

#[paired]
const SCATTER_CHOICES_3D: &str =
    by_dimension!("Point:0,Circle:1,Box:2,Path:3", "Point:0,Circle:1,Box:2,Path:3,Screen Edge:4");

#[paired]
/// Keeps a place populated while a viewer is near.
///
/// Inside `ring_spawn_in` it fills up to `max_alive`, out to `ring_keep_alive` it holds, and an instance beyond
/// `ring_despawn` is despawned. All of it happens under SpawnBudget's frame budget.
///
/// ```gdscript
/// var entry := SpawnBudgetEntry.new()
/// entry.scene = preload("res://enemy.tscn")
/// var source := SpawnSource.new()
/// source.entries = [entry]
/// add_child(source)
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct SpawnSource {
    /// The scenes to pick from, by weight. Empty slots and entries that are off, sceneless or weightless are skipped.
    #[export]
    #[var(set)]
    entries: ObjectList<SpawnBudgetEntry>,
    /// An entry with this crowd's `scene` adds members to it, in place of instances. So does a source with no entries.
    /// Members count towards `max_alive`, and not towards `max_population`.
    #[export]
    #[var(get, set)]
    target_crowd: CrowdProperty3D,

    /// How many it keeps alive, waiting requests included. 0 spawns nothing.
    #[export(range = (0.0, 256.0, or_greater))]
    #[var(set)]
    #[init(val = 24)]
    max_alive: i64,
    /// Off, it spawns nothing more, and its instances stay.
    #[export]
    #[var(set)]
    #[init(val = true)]
    enabled: bool,
    /// Set on each instance, under the entry's own. A NodePath for an object property is resolved from this node.
    #[export]
    properties: PropertyMap,

    /// The shape in which instances appear, evenly spread: one of the `SCATTER_` constants.
    #[export_group(name = "Scatter")]
    #[export]
    #[var(set, hint = ENUM, hint_string = SCATTER_CHOICES_3D)]
    #[init(val = Self::SCATTER_CIRCLE)]
    scatter: i64,
    /// The circle's radius, or how far to the side of the path.
    #[export(range = (0.0, by_dimension!(100.0, 3200.0), 0.1, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(15.0, 256.0))]
    scatter_radius: f64,
    /// Above 0, the circle is a ring, and the middle of the path stays free.
    #[export(range = (0.0, by_dimension!(100.0, 3200.0), 0.1, or_greater, suffix = "m"))]
    #[var(set)]
    scatter_inner_radius: f64,
    /// Half the size of the box, in this node's own space.
    #[export]
    #[var(set, hint_string = "suffix:m", hint = NONE)]
    #[init(val = by_dimension!(Vector3::new(15.0, 0.0, 15.0), Vector2::splat(256.0)))]
    scatter_extents: Vector3,
    /// The path to scatter along.
    #[export]
    #[var(set)]
    scatter_path: NodeRef<Path3D>,
    /// How far outside the view the band of `SCATTER_SCREEN_EDGE` begins.
    #[cfg(IS_2D)]
    #[export(range = (0.0, 512.0, 1.0, or_greater, suffix = "px"))]
    #[var(set)]
    #[init(val = 64.0)]
    screen_margin: f64,
    /// Turns each instance by a random angle. Off keeps this node's rotation. Its scale is never inherited.
    #[cfg(IS_2D)]
    #[export]
    #[var(set)]
    random_rotation: bool,
    /// Turns each instance to a random heading. Off keeps this node's rotation. Its scale is never inherited.
    #[cfg(IS_3D)]
    #[export]
    #[var(set)]
    #[init(val = true)]
    random_yaw: bool,
    /// Each instance's own scale is multiplied by a number between `x` and `y`.
    #[export]
    #[var(set)]
    #[init(val = Vector2::ONE)]
    random_scale_range: Vector2,
    /// Not 0: the same picks and points on every run.
    #[export]
    #[var(set)]
    random_seed: i64,

    /// How a point finds its height: one of the `GROUND_` constants. If a point has no ground, another is tried.
    #[export_group(name = "Placement")]
    #[export(enum = (None = 0, Raycast = 1, Navmesh = 2))]
    #[var(set)]
    #[init(val = by_dimension!(Self::GROUND_RAYCAST, Self::GROUND_NONE))]
    ground_mode: i64,
    /// The ray runs from this far above the point to this far below, and takes the floor nearest the source's height.
    #[export(range = (0.0, by_dimension!(100.0, 3200.0), 0.1, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(20.0, 512.0))]
    ground_trace_height: f64,
    /// How far a point may be pulled onto the navmesh.
    #[export(range = (0.0, by_dimension!(20.0, 640.0), 0.1, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(3.0, 96.0))]
    navmesh_max_distance: f64,
    /// Only on this layer's cells. With `GROUND_RAYCAST`, the cell under the point counts too.
    #[cfg(IS_2D)]
    #[export]
    #[var(set)]
    allowed_tiles: NodeRef<TileMapLayer>,
    /// If set, only on the cells whose custom data of this name is true.
    #[cfg(IS_2D)]
    #[export]
    #[var(set)]
    allowed_tile_data: GString,
    /// Nothing appears on steeper ground.
    #[export(range = (0.0, 90.0, 0.5, degrees))]
    #[var(set)]
    #[init(val = 78.0)]
    max_ground_slope: f64,
    /// From 0, upright, to 1, along the ground's normal.
    #[export(range = (0.0, 1.0, 0.01))]
    #[var(set)]
    align_to_ground: f64,
    /// Above 0, nothing appears further above or below this node.
    #[export(range = (0.0, by_dimension!(50.0, 1600.0), 0.1, or_greater, suffix = "m"))]
    #[var(set)]
    max_height_difference: f64,
    /// Only where the navmesh has a path to the nearest viewer.
    #[export]
    #[var(set)]
    reachable_from_viewer: bool,
    /// Takes a global point that has passed every other rule, and returns whether it will do. It runs in the physics
    /// tick.
    #[var(get, set)]
    point_filter: PhantomVar<Callable>,
    /// Lifts each instance after it has been put on the ground.
    #[export(range = (by_dimension!(-5.0, -160.0), by_dimension!(5.0, 160.0), 0.01, or_greater, or_less, suffix = "m"))]
    #[var(set)]
    height_offset: f64,
    /// Above 0, nothing appears this near to a body or to another waiting spawn.
    #[export(range = (0.0, by_dimension!(10.0, 320.0), 0.05, or_greater, suffix = "m"))]
    #[var(set)]
    clearance_radius: f64,
    /// Nothing appears this near to a viewer. It is checked again at the moment of spawning.
    #[export(range = (0.0, by_dimension!(100.0, 3200.0), 0.1, or_greater, suffix = "m"))]
    #[var(set)]
    min_viewer_distance: f64,
    /// Nothing appears in view, or within 2 metres or 64 pixels of it. It is checked again at the moment of spawning.
    #[export]
    #[var(set)]
    avoid_view: bool,

    /// With a viewer this near, the source fills.
    #[export_group(name = "Rings", prefix = "ring_")]
    #[export(range = (0.0, by_dimension!(200.0, 6400.0), 0.1, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(Rings::default().spawn_in.into(), 1280.0))]
    ring_spawn_in: f64,
    /// With no viewer this near, its spawns that still wait are cancelled.
    #[export(range = (0.0, by_dimension!(200.0, 6400.0), 0.1, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(Rings::default().keep_alive.into(), 1920.0))]
    ring_keep_alive: f64,
    /// An instance this far from every viewer is despawned.
    #[export(range = (0.0, by_dimension!(200.0, 6400.0), 0.1, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(Rings::default().despawn.into(), 2560.0))]
    ring_despawn: f64,

    /// The least time between two batches of requests.
    #[export_group(name = "Refilling")]
    #[export(range = (0.0, 60.0, 0.05, or_greater, suffix = "s"))]
    #[var(set)]
    refill_interval: f64,
    /// How long a slot stays empty after a kill. Negative is for ever: a camp that stays cleared.
    #[export(range = (-1.0, 120.0, 0.1, or_greater, suffix = "s"))]
    #[var(set)]
    respawn_delay: f64,
    /// The most spawns that it asks for at once.
    #[export(range = (1.0, 256.0, or_greater))]
    #[var(set)]
    #[init(val = 16)]
    max_requests_per_evaluation: i64,

    /// Its priority in the queue: at 2.0 it spawns as soon as one that is half as far away.
    #[export_group(name = "Budget")]
    #[export(range = (0.1, 10.0, 0.05, or_greater))]
    #[var(set)]
    #[init(val = 1.0)]
    weight: f64,
    /// Its instances ignore `max_population`: it neither stops them nor removes them.
    #[export]
    #[var(set)]
    essential: bool,
    /// On entering the tree, builds `max_alive` instances ahead under the budget, shared out by weight.
    #[export]
    #[var(set)]
    prewarm: bool,
    /// The group whose limits and share of the budget apply to its requests, and to a director's from it.
    #[export]
    #[var(set)]
    budget_group: Option<Gd<SpawnBudgetGroup>>,

    /// Instances live in a container under this node. Null is the default parent.
    #[export_group(name = "Ownership")]
    #[export]
    #[var(set)]
    spawn_parent: NodeRef<Node>,
    /// Puts each instance right under that parent, for scenes that use `get_parent()` or `../`. They are not reused.
    #[export]
    #[var(set)]
    direct_child: bool,
    /// When the source leaves the tree its instances are released. With this on they stay, with no source.
    #[export]
    #[var(set)]
    keep_instances_on_exit: bool,
    /// Runs only on this node's multiplayer authority.
    #[export]
    #[var(set)]
    #[init(val = true)]
    authority_only: bool,

    membership: Option<Membership<Sources, SourceId>>,
    /// The `random_seed` and the `prewarm` that the running game was last told of.
    applied_seed: i64,
    applied_prewarm: bool,
    /// Kept while it is outside the tree.
    kills: Kills,
    filter: Option<Rc<PointFilter>>,
    /// Its one entry while it has a crowd.
    members_entry: Option<Gd<PackedScene>>,
    base: Base<Node3D>,
}

#[paired]
setters!(SpawnSource {
    set_entries => entries: [ObjectList<SpawnBudgetEntry>],
    set_target_crowd => target_crowd: [CrowdProperty3D],
    set_max_alive => max_alive: [i64]; clamped,
    set_enabled => enabled: [bool],
    set_scatter => scatter: [i64] in 0..=by_dimension!(3, 4),
    set_scatter_radius => scatter_radius: [f64],
    set_scatter_inner_radius => scatter_inner_radius: [f64],
    set_scatter_extents => scatter_extents: [Vector3],
    set_scatter_path => scatter_path: [Option<Gd<Path3D>>],
    #[cfg(IS_3D)]
    set_random_yaw => random_yaw: [bool],
    #[cfg(IS_2D)]
    set_random_rotation => random_rotation: [bool],
    #[cfg(IS_2D)]
    set_screen_margin => screen_margin: [f64],
    #[cfg(IS_2D)]
    set_allowed_tiles => allowed_tiles: [Option<Gd<TileMapLayer>>],
    #[cfg(IS_2D)]
    set_allowed_tile_data => allowed_tile_data: [GString],
    set_random_scale_range => random_scale_range: [Vector2],
    set_max_ground_slope => max_ground_slope: [f64],
    set_align_to_ground => align_to_ground: [f64],
    set_max_height_difference => max_height_difference: [f64],
    set_reachable_from_viewer => reachable_from_viewer: [bool],
    set_random_seed => random_seed: [i64],
    set_ground_mode => ground_mode: [i64] in 0..=2,
    set_ground_trace_height => ground_trace_height: [f64],
    set_navmesh_max_distance => navmesh_max_distance: [f64],
    set_height_offset => height_offset: [f64],
    set_clearance_radius => clearance_radius: [f64],
    set_min_viewer_distance => min_viewer_distance: [f64],
    set_avoid_view => avoid_view: [bool],
    set_ring_spawn_in => ring_spawn_in: [f64],
    set_ring_keep_alive => ring_keep_alive: [f64],
    set_ring_despawn => ring_despawn: [f64],
    set_refill_interval => refill_interval: [f64],
    set_respawn_delay => respawn_delay: [f64],
    set_max_requests_per_evaluation => max_requests_per_evaluation: [i64]; clamped,
    set_weight => weight: [f64],
    set_essential => essential: [bool],
    set_prewarm => prewarm: [bool],
    set_budget_group => budget_group: [Option<Gd<SpawnBudgetGroup>>],
    set_spawn_parent => spawn_parent: [Option<Gd<Node>>],
    set_keep_instances_on_exit => keep_instances_on_exit: [bool],
    set_direct_child => direct_child: [bool],
    set_authority_only => authority_only: [bool],
}
    // A generated getter would be declared to return any node.
    #[func]
    fn get_target_crowd(&self) -> CrowdProperty3D {
        self.target_crowd
    }

    /// One of its instances was spawned.
    #[signal]
    fn spawned(node: Gd<Node3D>);
    /// One of its instances was killed or removed. `reason` is one of SpawnBudgetServer's `REASON_` constants.
    #[signal]
    fn despawned(node: Gd<Node3D>, reason: i64);

    /// Its last instance was killed, and so was that of every other slot. It comes after that `despawned`.
    #[signal]
    fn all_instances_killed();

    #[func]
    fn get_point_filter(&self) -> Callable {
        self.filter.as_ref().map_or_else(Callable::invalid, |filter| filter.callable.clone())
    }

    #[func]
    fn set_point_filter(&mut self, value: Callable) {
        if require_main_thread("SpawnSource.point_filter") {
            let filter = if value.is_null() { None } else { Some(Rc::new(PointFilter::new(value))) };
            let replaced = std::mem::replace(&mut self.filter, filter);
            self.edited();
            drop_unbound(self, replaced);
        }
    }
);

#[paired]
#[godot_api]
impl INode3D for SpawnSource {
    /// Notifications, because a script that extends this class replaces `_ready` and `_process`.
    fn on_notification(&mut self, what: by_dimension!(Node3DNotification, CanvasItemNotification)) {
        type Notification = by_dimension!(Node3DNotification, CanvasItemNotification);
        match Presence::from_notification(what) {
            Some(Presence::Arrives) => self.join(),
            Some(Presence::Reborn) => {
                self.kills = Kills::default();
                self.join();
            }
            Some(Presence::Leaves) => self.leave(),
            None => match what {
                Notification::TRANSFORM_CHANGED
                | by_dimension!(Notification::ENTER_WORLD, Notification::ENTER_CANVAS) => {
                    if let Some((sources, id)) = self.open("SpawnSource") {
                        sources.note_move(id);
                    }
                }
                Notification::PAUSED | Notification::UNPAUSED | Notification::DISABLED | Notification::ENABLED => {
                    self.edited()
                }
                _ => {}
            },
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let shown = match property.property_name.to_string().as_str() {
            "scatter_radius" | "scatter_inner_radius" => {
                matches!(self.scatter, Self::SCATTER_CIRCLE | Self::SCATTER_PATH)
            }
            #[cfg(IS_2D)]
            "screen_margin" => self.scatter == Self::SCATTER_SCREEN_EDGE,
            "scatter_extents" => self.scatter == Self::SCATTER_BOX,
            "scatter_path" => self.scatter == Self::SCATTER_PATH,
            "ground_trace_height" | "max_ground_slope" | "align_to_ground" => {
                by_dimension!(self.ground_mode != Self::GROUND_NONE, self.ground_mode == Self::GROUND_RAYCAST)
            }
            "navmesh_max_distance" => self.ground_mode == Self::GROUND_NAVMESH,
            "max_alive"
            | "ring_spawn_in"
            | "ring_keep_alive"
            | "ring_despawn"
            | "refill_interval"
            | "respawn_delay"
            | "max_requests_per_evaluation" => {
                // A director makes these unused. `is_directed` walks the scene, so only the editor asks.
                !(Engine::singleton().is_editor_hint()
                    && godot::init::is_main_thread()
                    && warnings::is_directed(&self.base().clone().upcast()))
            }
            _ => true,
        };
        hide_unless(shown, property);
    }

    #[func(gd_self)]
    fn get_configuration_warnings(this: Gd<Self>) -> PackedStringArray {
        Self::get_warnings(this)
    }
}

#[paired]
impl SpawnSource {
    pub fn id(&self) -> Option<SourceId> {
        self.membership.as_ref().map(|membership| membership.id)
    }

    /// Its `properties`, which go to the instances of all its entries.
    pub fn shared_properties(&self) -> AnyDictionary {
        self.properties.0.clone()
    }

    fn spatial(&self) -> Spatial {
        spatial_3d(&*self.base())
    }

    fn open(&self, member: &str) -> Option<(Rc<Sources>, SourceId)> {
        self.membership.as_ref()?.open(member)
    }

    fn edited(&mut self) {
        if !self.target_crowd.0.was_set() {
            self.members_entry = None;
        } else if self.members_entry.is_none() {
            self.members_entry = Some(super::entry::scene_called("Crowd members"));
        }
        refresh_in_editor(self.base_mut().upcast_mut());
        let Some((sources, id)) = self.open("A SpawnSource's property") else { return };
        let previous_seed = std::mem::replace(&mut self.applied_seed, self.random_seed);
        let was_prewarmed = std::mem::replace(&mut self.applied_prewarm, self.prewarm);
        let rules = self.rules();
        apply_group_changes();
        sources.population.borrow_mut().set_source_rules(id, rules);
        sources.population.borrow_mut().clear_setback(id);
        if previous_seed != self.random_seed
            && let Some(state) = sources.states.borrow_mut().get_mut(id)
        {
            state.random = random_from(self.random_seed);
        }
        if self.prewarm && !was_prewarmed {
            sources.prewarming.request(PrewarmRequest::Source(id));
        }
    }

    fn join(&mut self) {
        let Some(sources) = Sources::for_node(self.base().upcast_ref()) else { return };
        if self.membership.is_some() {
            return;
        }
        self.base_mut().set_notify_transform(true);
        let id = sources.add(Link::to(&self.to_gd()), self.spatial(), self.rules(), random_from(self.random_seed));
        sources.population.borrow_mut().swap_kills(id, std::mem::take(&mut self.kills));
        self.membership = Some(Membership::new(&sources, id));
        self.applied_seed = self.random_seed;
        self.applied_prewarm = false;
        self.edited();
    }

    fn leave(&mut self) {
        let Some((sources, id)) = self.membership.take().and_then(|membership| membership.open("SpawnSource")) else {
            return;
        };
        self.kills = sources.population.borrow_mut().swap_kills(id, Kills::default());
        let keeps_instances = self.keep_instances_on_exit;
        // Gives up the bind: the handlers of `despawned` may use this source.
        let _reentrant = self.base_mut();
        sources.remove(id, keeps_instances);
    }
}
