//! SpawnBudgetDirector and its 2D twin: their properties and signals, and their joining and leaving `Directors`.

use std::rc::Rc;

use godot::classes::Engine;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use spawn_budget_core::director::{Mode, Ramp, Rules};
use spawn_budget_core::sources::{Blocker, SourceId};
use spawn_budget_paired::paired;

use super::pacing::SpawnBudgetPacing;
use crate::classes::{
    Membership, ObjectList, Presence, Running, clamped, hide_unless, refresh_in_editor, require_main_thread, setters,
};
use crate::engine::{Link, count_from, is_authority, name};
use crate::features::director::Directors;
use crate::features::director::memory::DirectorMemory;
use crate::features::director::recycler::Recycling;
use crate::features::director::state::{DirectorNode, DirectorState, Setup};
use crate::persistence::{Subject, SubjectNode};
use crate::sources::{Choice, SpawnBudgetEntry, SpawnSource, SpawnSource2D, all_entries, usable_entries};
use crate::space::{RootKind, THREE_D, TWO_D, metres_2d, metres_3d};
use crate::spawner::Feature;

/// Outside `#[paired]`, because the messages about entries add the "2D" themselves.
const CLASS: &str = "SpawnBudgetDirector";

#[paired]
/// Runs an encounter: an ambush, a wave or an endless horde.
///
/// It decides how many and when, its sources decide where, and the frame budget has the last word. A source that it
/// lists does not fill itself, and that source's rings and `max_alive` do not apply.
///
/// ```gdscript
/// var wave := SpawnBudgetDirector.new()
/// wave.mode = SpawnBudgetDirector.MODE_FINITE
/// wave.total_limit = 200
/// wave.cleared.connect(print.bind("Wave cleared"))
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct SpawnBudgetDirector {
    /// How it spawns: one of the `MODE_` constants.
    #[export]
    #[var(set, hint = ENUM, hint_string = "One Shot:0,Continuous:1,Maintain:2,Finite:3")]
    mode: i64,
    /// Spawns are spread evenly over those that are enabled and can place one. Empty uses the child sources.
    #[export]
    #[var(set)]
    sources: ObjectList<SpawnSource>,
    /// The scenes to pick from, by weight. With none usable, each source's own are used.
    #[export]
    #[var(set)]
    entries: ObjectList<SpawnBudgetEntry>,
    /// Triggers itself once, when it can process. Turn it off to start it from a signal.
    #[export]
    #[var(set)]
    #[init(val = true)]
    pub(super) auto_start: bool,
    /// Above 0, `auto_start` waits until a viewer is this near to one of its sources.
    #[export(range = (0.0, by_dimension!(200.0, 6400.0), 0.5, or_greater, suffix = "m"))]
    #[var(set)]
    pub(super) activation_distance: f64,

    /// Above 0: with no viewer this near to any source, the living are despawned and the clock stops. They come back
    /// with the viewer.
    #[export(range = (0.0, by_dimension!(300.0, 9600.0), 0.5, or_greater, suffix = "m"))]
    #[var(set)]
    pub(super) dormant_distance: f64,
    /// The rest between a trigger and the start, as between chained waves.
    #[export(range = (0.0, 60.0, 0.1, or_greater, suffix = "s"))]
    #[var(set)]
    delay_before_start: f64,
    /// Queued at once on a trigger, within the caps.
    #[export_group(name = "Amounts")]
    #[export(range = (0.0, 500.0, or_greater))]
    #[var(set)]
    #[init(val = 10)]
    initial_batch: i64,
    /// Spawns per second. Fractions accumulate. In the Maintain mode, 0 is as fast as the budget allows.
    #[export(range = (0.0, 60.0, 0.1, or_greater, suffix = "/s"))]
    #[var(set)]
    #[init(val = 4.0)]
    spawn_rate: f64,
    /// The most alive at once, waiting requests included. 0 is no limit.
    #[export(range = (0.0, 1000.0, or_greater))]
    #[var(set)]
    max_alive: i64,
    /// The most in one run. Only instances that are alive or were killed use it up. 0 is no limit.
    #[export(range = (0.0, 1000.0, or_greater))]
    #[var(set)]
    total_limit: i64,
    /// The most that it asks for in one frame. It does not catch up after a hitch.
    #[export(range = (1.0, 64.0, or_greater))]
    #[var(set)]
    #[init(val = 8)]
    max_spawns_per_frame: i64,
    /// Adds a cycle of tension and rest to the modes that have a rate.
    #[export]
    #[var(set)]
    pacing: Option<Gd<SpawnBudgetPacing>>,

    /// Above 0, each spawn is announced and marked at its point this long before it happens.
    #[export_group(name = "Warning", prefix = "warning_")]
    #[export(range = (0.0, 10.0, 0.05, or_greater, suffix = "s"))]
    #[var(set)]
    pub(super) warning_seconds: f64,
    /// Stands at the point from the announcement until the spawn.
    #[export]
    #[var(set)]
    pub(super) warning_scene: Option<Gd<PackedScene>>,
    /// Raises the cap and the rate over time.
    #[export_group(name = "Ramp", prefix = "ramp_")]
    #[export]
    #[var(set)]
    ramp_enabled: bool,
    /// The cap at the start. With this and the next at 0, only the rate ramps.
    #[export(range = (0.0, 1000.0, or_greater))]
    #[var(set)]
    ramp_initial_max_alive: i64,
    /// What the cap gains each second, up to `max_alive`.
    #[export(range = (0.0, 10.0, 0.01, or_greater, suffix = "/s"))]
    #[var(set)]
    ramp_max_alive_per_second: f64,
    /// What `spawn_rate` gains each second.
    #[export(range = (0.0, 1.0, 0.001, or_greater, suffix = "/s²"))]
    #[var(set)]
    ramp_rate_per_second: f64,

    /// Brings back, under the budget, an instance that is far from every viewer and out of view.
    #[export_group(name = "Recycler", prefix = "recycle_")]
    #[export]
    #[var(set)]
    recycle_enabled: bool,
    /// How far an instance may fall behind.
    #[export(range = (1.0, by_dimension!(300.0, 9600.0), 0.5, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(60.0, 2000.0))]
    recycle_distance: f64,
    /// How it is brought back: one of the `RECYCLE_` constants.
    #[export(enum = (Relocate = 0, Respawn = 1))]
    #[var(set)]
    recycle_mode: i64,

    /// Its instances ignore `max_population`: it neither stops them nor removes them.
    #[export_group(name = "Advanced")]
    #[export]
    #[var(set)]
    pub(super) essential: bool,
    /// Runs only on this node's multiplayer authority.
    #[export]
    #[var(set)]
    #[init(val = true)]
    authority_only: bool,
    /// Not 0: the same picks, points and pacing on every run.
    #[export]
    #[var(set)]
    pub(super) random_seed: i64,

    /// Read-only, for the remote inspector: the same as `get_live_count()`.
    #[export_group(name = "Status", prefix = "status_")]
    #[var(no_set, get = get_live_count, usage_flags = [EDITOR, READ_ONLY])]
    status_alive: PhantomVar<i64>,
    /// Read-only, for the remote inspector: the same as `get_total_spawned()`.
    #[var(no_set, get = get_total_spawned, usage_flags = [EDITOR, READ_ONLY])]
    status_total: PhantomVar<i64>,
    /// Read-only, for the remote inspector: the same as `get_current_rate()`.
    #[var(no_set, get = get_current_rate, usage_flags = [EDITOR, READ_ONLY])]
    status_rate: PhantomVar<f64>,
    /// Read-only, for the remote inspector: the same as `get_blocker()`.
    #[var(no_set, get = get_blocker, usage_flags = [EDITOR, READ_ONLY])]
    status_blocker: PhantomVar<GString>,

    /// It outlasts leaving the tree, so that a parent's `_exit_tree` can still save it.
    pub(super) state: Rc<DirectorState>,
    membership: Option<Membership<Feature<Directors>>>,
    base: Base<Node>,
}

#[paired]
setters!(SpawnBudgetDirector {
    set_mode => mode: [i64] in 0..=3,
    set_sources => sources: [ObjectList<SpawnSource>],
    set_entries => entries: [ObjectList<SpawnBudgetEntry>],
    set_auto_start => auto_start: [bool],
    set_activation_distance => activation_distance: [f64],
    set_dormant_distance => dormant_distance: [f64],
    set_delay_before_start => delay_before_start: [f64],
    set_warning_seconds => warning_seconds: [f64],
    set_warning_scene => warning_scene: [Option<Gd<PackedScene>>],
    set_initial_batch => initial_batch: [i64]; clamped,
    set_spawn_rate => spawn_rate: [f64],
    set_max_alive => max_alive: [i64]; clamped,
    set_total_limit => total_limit: [i64],
    set_max_spawns_per_frame => max_spawns_per_frame: [i64]; clamped,
    set_pacing => pacing: [Option<Gd<SpawnBudgetPacing>>],
    set_ramp_enabled => ramp_enabled: [bool],
    set_ramp_initial_max_alive => ramp_initial_max_alive: [i64]; clamped,
    set_ramp_max_alive_per_second => ramp_max_alive_per_second: [f64],
    set_ramp_rate_per_second => ramp_rate_per_second: [f64],
    set_recycle_enabled => recycle_enabled: [bool],
    set_recycle_distance => recycle_distance: [f64],
    set_recycle_mode => recycle_mode: [i64] in 0..=1,
    set_essential => essential: [bool],
    set_authority_only => authority_only: [bool],
    set_random_seed => random_seed: [i64],
}
    /// It was triggered while it was not running, and `delay_before_start` has passed.
    #[signal]
    fn started();
    /// One of its instances will appear at this global transform in `warning_seconds`.
    #[signal]
    fn spawn_announced(transform: Transform3D);

    /// One of its instances was spawned.
    #[signal]
    fn spawned(node: Gd<Node3D>);
    /// One of its instances was killed or removed. `reason` is one of SpawnBudgetServer's `REASON_` constants.
    #[signal]
    fn despawned(node: Gd<Node3D>, reason: i64);
    /// The recycler moved one of its instances.
    #[signal]
    fn relocated(node: Gd<Node3D>);
    /// It has nothing left to spawn, though some may still be alive. It comes once a run.
    #[signal]
    fn exhausted();
    /// All that it spawned were killed. It comes once a run, and never from stopping, clearing or unloading.
    #[signal]
    fn cleared();
    /// Its pacing went into another phase: one of the `PHASE_` constants.
    #[signal]
    fn phase_changed(phase: i64);

    /// The number of its live instances.
    #[func]
    pub fn get_live_count(&self) -> i64 {
        self.read(|encounter| encounter.live() as i64)
    }

    /// How many of this run are alive or were killed.
    #[func]
    pub fn get_total_spawned(&self) -> i64 {
        self.read(|encounter| encounter.total_spawned() as i64)
    }

    /// Spawns per second, with the ramp.
    #[func]
    pub fn get_current_rate(&self) -> f64 {
        self.read(|encounter| self.rules().rate_at(encounter.elapsed()))
    }

    /// Why it is not spawning, and what to change. Empty while it spawns, is full or has nothing left to spawn.
    #[func]
    pub fn get_blocker(&self) -> GString {
        GString::from(&self.blocker().unwrap_or_default())
    }
);

#[paired]
#[godot_api]
impl INode for SpawnBudgetDirector {
    fn on_notification(&mut self, what: NodeNotification) {
        match Presence::from_notification(what) {
            Some(Presence::Arrives) => self.join(),
            Some(Presence::Reborn) => {
                self.leave();
                self.state = Rc::default();
                self.join();
            }
            Some(Presence::Leaves) => self.leave(),
            None if what == NodeNotification::CHILD_ORDER_CHANGED => self.wake(),
            None => {}
        }
    }

    /// Whoever reads the list may be about to change it in place.
    fn on_get(&self, property: StringName) -> Option<Variant> {
        if property == *name!(c"sources") {
            self.wake();
        }
        None
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let name = property.property_name.to_string();
        if name.starts_with("status_") && Engine::singleton().is_editor_hint() {
            property.usage = PropertyUsageFlags::NONE;
            return;
        }
        let has_rate = self.mode != Mode::OneShot as i64;
        let shown = match name.as_str() {
            "activation_distance" => self.auto_start,
            "spawn_rate" | "pacing" | "ramp_enabled" => has_rate,
            "recycle_distance" | "recycle_mode" => self.recycle_enabled,
            _ => !name.starts_with("ramp_") || (has_rate && self.ramp_enabled),
        };
        hide_unless(shown, property);
    }

    #[func(gd_self)]
    fn get_configuration_warnings(this: Gd<Self>) -> PackedStringArray {
        Self::get_warnings(this)
    }
}

#[paired]
impl SpawnBudgetDirector {
    pub(super) fn rules(&self) -> Rules {
        Rules {
            mode: [Mode::OneShot, Mode::Continuous, Mode::Maintain, Mode::Finite][self.mode as usize],
            initial_batch: count_from(self.initial_batch),
            spawn_rate: self.spawn_rate,
            max_spawns_per_frame: count_from(self.max_spawns_per_frame),
            max_alive: count_from(self.max_alive),
            total_limit: self.total_limit.max(0) as usize,
            delay_before_start: self.delay_before_start,
            ramp: self.ramp_enabled.then(|| Ramp {
                initial_max_alive: count_from(self.ramp_initial_max_alive),
                max_alive_per_second: self.ramp_max_alive_per_second,
                rate_per_second: self.ramp_rate_per_second,
            }),
            pacing: self.pacing.as_ref().map(|pacing| pacing.bind().rules()),
        }
    }

    /// Those that it lists, or else its children.
    pub(super) fn source_nodes(&self) -> Vec<Gd<SpawnSource>> {
        let listed = self.sources.objects();
        if listed.is_empty() {
            self.base().get_children().iter_shared().filter_map(|child| child.try_cast().ok()).collect()
        } else {
            listed
        }
    }

    fn blocker(&self) -> Option<String> {
        if let Some(problem) = self.rules().problem() {
            return Some(problem.to_string());
        }
        if !require_main_thread("SpawnBudgetDirector") {
            return None;
        }
        let Some((directors, ())) = self.membership.as_ref().and_then(|it| it.open("SpawnBudgetDirector")) else {
            let is_serverless = self.base().is_inside_tree() && Feature::<Directors>::current().is_none();
            let blocker = if is_serverless { Blocker::NoServer } else { Blocker::NotInTree };
            return Some(blocker.to_string());
        };
        self.state.blocker(&directors.spawner)
    }

    fn wake(&self) {
        if godot::init::is_main_thread() {
            self.state.alarm.ring();
        }
    }

    fn edited(&mut self) {
        self.wake();
        refresh_in_editor(self.base_mut().upcast_mut());
        if Engine::singleton().is_editor_hint() {
            for mut source in self.source_nodes() {
                refresh_in_editor(source.upcast_mut());
            }
        }
    }

    fn join(&mut self) {
        let Some(directors) = Feature::<Directors>::for_node(&self.base()) else { return };
        if self.membership.is_some() {
            return;
        }
        self.state.link.set(Some(Link::to(&self.to_gd())));
        directors.add(&self.state);
        self.membership = Some(Membership::new(&directors, ()));
    }

    fn leave(&mut self) {
        let Some(membership) = self.membership.take() else { return };
        let Some((directors, ())) = membership.open("SpawnBudgetDirector") else { return };
        let state = self.state.clone();
        // Gives up the bind: the handlers of `despawned` may use this director.
        let _reentrant = self.base_mut();
        directors.remove(&directors.spawner, &state);
    }
}

#[paired]
#[godot_dyn]
impl DirectorNode for SpawnBudgetDirector {
    fn setup(&self) -> Setup {
        let node = self.base();
        let listed = self.source_nodes();
        let sources: Vec<_> = listed.iter().filter_map(|source| source.bind().id()).collect();
        let recycling = Recycling {
            distance: metres_3d(self.recycle_distance),
            respawns: self.recycle_mode == Self::RECYCLE_RESPAWN,
        };
        Setup {
            rules: self.rules(),
            dimension: THREE_D,
            has_absent_sources: sources.len() < listed.len(),
            sources,
            starts_within: self.auto_start.then_some(metres_3d(self.activation_distance)),
            recycling: self.recycle_enabled.then_some(recycling),
            dormant_distance: metres_3d(self.dormant_distance),
            warning_seconds: self.warning_seconds,
            warning_scene: self.warning_scene.clone(),
            essential: self.essential,
            random_seed: self.random_seed,
            can_process: node.is_inside_tree() && node.can_process(),
            may_run_here: !self.authority_only || is_authority(&node),
        }
    }

    fn choices(&self) -> (Vec<Choice>, Vec<String>) {
        usable_entries(&self.entries, &self.base(), (RootKind::ThreeD, CLASS))
    }

    fn all_choices(&self) -> Vec<Choice> {
        all_entries(&self.entries, &self.base(), (RootKind::ThreeD, CLASS))
    }

    fn sources(&self) -> Vec<(Gd<Node>, Option<SourceId>)> {
        self.source_nodes().iter().map(|source| (source.clone().upcast(), source.bind().id())).collect()
    }
}

#[paired]
#[godot_dyn]
impl SubjectNode for SpawnBudgetDirector {
    fn subject(&self, level: Option<Gd<Node>>) -> Option<Rc<dyn Subject>> {
        Some(Rc::new(DirectorMemory::new(self.state.clone(), THREE_D, level)))
    }
}
