//! SpawnBudgetStreamer and its 2D twin: their properties and methods, and what the editor saves of them.

use std::rc::Rc;

use godot::classes::Engine;
use godot::classes::notify::{CanvasItemNotification, Node3DNotification};
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyHintInfo, PropertyInfo, PropertyUsageFlags};
use spawn_budget_paired::paired;

use crate::classes::{
    Membership, Presence, PropertyMap, Running, missing_plugin_warning, refresh_in_editor, require_main_thread, setters,
};
use crate::engine::{Link, messages};
use crate::features::streaming::Streamers;
use crate::features::streaming::eligibility::Children;
use crate::features::streaming::placeholders::{EditorNotes, MarkedChildren};
use crate::features::streaming::records::{id_from, number_of};
use crate::features::streaming::saved_measures::files_to_export;
use crate::features::streaming::state::{Setup, StreamerNode, StreamerState};
use crate::lives::SpawnBudgetGroup;
use crate::persistence::{Subject, SubjectNode};
use crate::sharing::{Role, Shared, SharedNode, warn_of_a_call_on_a_peer};
use crate::space::{
    Pose, RootKind, THREE_D, TWO_D, affine_2d, affine_3d, metres_2d, metres_3d, spatial_2d, spatial_3d,
};
use crate::spawner::Feature;

/// The hidden properties in which the editor saves the `EditorNotes`.
const MEASURES: &str = "_measures";
const SIGNALS: &str = "_signals";
/// A hidden property that holds the streamer itself. The engine sets a node property once all of a level's nodes are
/// made, and before it connects them, which is when the placeholders need their signals.
const ITSELF: &str = "_itself";
/// Node3D's and CanvasItem's `NOTIFICATION_TRANSFORM_CHANGED`.
const TRANSFORM_CHANGED: i32 = 2000;
/// Node's `NOTIFICATION_EDITOR_PRE_SAVE` and `NOTIFICATION_EDITOR_POST_SAVE`.
const EDITOR_PRE_SAVE: i32 = 9001;
const EDITOR_POST_SAVE: i32 = 9002;
const MOST_CHILD_WARNINGS: usize = 12;

#[paired]
/// Keeps the scenes that are placed below it as small records, which exist only while a viewer is near.
///
/// In the editor they are ordinary children, at any depth of plain grouping nodes. In the game each comes with its
/// transform, name, groups, overridden properties and connections.
///
/// ```gdscript
/// var streamer := SpawnBudgetStreamer.new()
/// add_child(streamer)
/// streamer.add_record("res://enemy.tscn", global_transform)
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct SpawnBudgetStreamer {
    /// Off brings nothing more. What is there still goes when it is far.
    #[export]
    #[var(set)]
    #[init(val = true)]
    enabled: bool,

    /// A child comes when a viewer is this near to its bounds.
    #[export(range = (0.0, by_dimension!(500.0, 16000.0), 0.1, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(60.0, 1920.0))]
    ring_spawn_in: f64,

    /// It goes when every viewer is this far from them.
    #[export(range = (0.0, by_dimension!(500.0, 16000.0), 0.1, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(80.0, 2560.0))]
    ring_despawn: f64,

    /// Its priority in the queue: at 2.0 it spawns as soon as one that is half as far away.
    #[export(range = (0.1, 10.0, 0.05, or_greater))]
    #[var(set)]
    #[init(val = 1.0)]
    weight: f64,

    /// The group whose limits and share of the budget apply to it.
    #[export]
    #[var(set)]
    budget_group: Option<Gd<SpawnBudgetGroup>>,

    /// A scene that takes longer than the budget arrives, and leaves, over several frames.
    #[export]
    #[var(set)]
    #[init(val = true)]
    staged: bool,

    /// A scene's file is loaded on a thread when it is first needed, and let go when none of it is near.
    #[export]
    #[var(set)]
    #[init(val = true)]
    load_on_demand: bool,

    /// The scene files of dropped items. What `add_record` adds of these comes back from a save by itself, and goes
    /// with a new game. A record of any other scene counts as generated, and the script adds it again in each run.
    #[export(file = "*.tscn,*.scn")]
    #[var(set)]
    addable_scenes: PackedStringArray,

    state: Rc<StreamerState>,
    notes: EditorNotes,
    marked_children: MarkedChildren,
    has_taken_children: bool,
    membership: Option<Membership<Feature<Streamers>>>,
    base: Base<Node3D>,
}

#[paired]
setters!(SpawnBudgetStreamer {
    set_enabled => enabled: [bool],
    set_ring_spawn_in => ring_spawn_in: [f64],
    set_ring_despawn => ring_despawn: [f64],
    set_weight => weight: [f64],
    set_budget_group => budget_group: [Option<Gd<SpawnBudgetGroup>>],
    set_staged => staged: [bool],
    set_load_on_demand => load_on_demand: [bool],
    set_addable_scenes => addable_scenes: [PackedStringArray],
}
    /// One of its records was spawned.
    #[signal]
    fn spawned(node: Gd<Node3D>);

    /// One was killed or removed. `reason` is one of SpawnBudgetServer's `REASON_` constants.
    #[signal]
    fn despawned(node: Gd<Node3D>, reason: i64);

    /// The number of its records, near or far, without those that were killed.
    #[func(gd_self)]
    fn get_record_count(this: Gd<Self>) -> i64 {
        Self::open(&this).map_or(0, |state| state.record_count() as i64)
    }

    /// How many of them exist now.
    #[func(gd_self)]
    fn get_live_count(this: Gd<Self>) -> i64 {
        Self::open(&this).map_or(0, |state| state.live_count() as i64)
    }

    /// The child that was placed at this path below it. Null while it is away.
    #[func(gd_self)]
    fn get_instance(this: Gd<Self>, path: NodePath) -> Option<Gd<Node3D>> {
        let state = Self::open(&this)?;
        let streamers = Feature::<Streamers>::current()?;
        state.instance_at(&streamers.spawner, &path.to_string())?.try_cast().ok()
    }

    /// Adds a record at a global transform, for a generated world or a dropped item. Returns its id, or 0 if it is
    /// refused.
    #[func(gd_self)]
    fn add_record(
        this: Gd<Self>,
        scene_path: GString,
        transform: Transform3D,
        #[opt(default = PropertyMap::default())] properties: PropertyMap,
    ) -> i64 {
        let Some(state) = Self::open(&this) else { return 0 };
        // Each peer generates its own world, but only the authority drops items.
        if state.sharing.role.get() == Role::Peer && state.files.get(&scene_path).is_addable.get() {
            warn_of_a_call_on_a_peer(this.instance_id());
            return 0;
        }
        let with_a_name = |(name, value): (Variant, Variant)| Some((name.try_to_relaxed().ok()?, value));
        let values = properties.0.iter_shared().filter_map(with_a_name).collect();
        let cause = if !Pose::ThreeD(transform).is_in_reach() {
            "the transform holds NaN or infinity, or a number past 10^18. Pass a finite one"
        } else if let Some(id) = state.add(&scene_path, affine_3d(transform), values) {
            return number_of(id);
        } else {
            "it has 1,000,000 records. Remove some"
        };
        messages::warn(format!("{}: add_record is refused, because {cause}.", messages::describe(&this)));
        0
    }

    /// Removes a record that `add_record` made, with its instance. A memory forgets it. Returns false for a stale id.
    #[func(gd_self)]
    fn remove_record(this: Gd<Self>, id: i64) -> bool {
        let Some(state) = Self::open(&this) else { return false };
        if state.sharing.role.get() == Role::Peer {
            warn_of_a_call_on_a_peer(this.instance_id());
            return false;
        }
        let streamers = Feature::<Streamers>::current();
        state.remove(streamers.as_ref().map(|streamers| &*streamers.spawner), id_from(id))
    }

    // The visibility filter of each MultiplayerSynchronizer in its instances.
    #[func(gd_self)]
    fn _is_shown_to(this: Gd<Self>, peer: i64, thing: i64) -> bool {
        Self::open(&this).is_some_and(|state| state.is_shown_to(peer as i32, (thing as u32).to_le_bytes()))
    }

    // For the export plugin.
    #[func]
    fn _files_to_export(scene: GString) -> VarDictionary {
        files_to_export(&scene, THREE_D)
    }

    /// Its configuration warnings, each with its fix.
    #[func(gd_self)]
    fn get_warnings(this: Gd<Self>) -> PackedStringArray {
        let has_no_gap = this.bind().ring_despawn <= this.bind().ring_spawn_in;
        let ordinary = Children::of(&this.clone().upcast(), RootKind::ThreeD).ordinary;
        let mut warnings = Vec::from_iter(missing_plugin_warning());
        if has_no_gap {
            warnings.push("Its children will flicker. Raise ring_despawn above ring_spawn_in.".into());
        }
        for (child, cause) in ordinary.iter().take(MOST_CHILD_WARNINGS) {
            warnings.push(format!("\"{}\" stays an ordinary node, because it {cause}.", this.get_path_to(child)));
        }
        warnings.iter().map(GString::from).collect()
    }
);

#[paired]
#[godot_api]
impl INode3D for SpawnBudgetStreamer {
    fn on_notification(&mut self, what: by_dimension!(Node3DNotification, CanvasItemNotification)) {
        match Presence::from_notification(what) {
            Some(Presence::Arrives) if Engine::singleton().is_editor_hint() => self.opened_in_editor(),
            Some(Presence::Arrives | Presence::Reborn) => self.join(),
            Some(Presence::Leaves) => self.leave(),
            None if i32::from(what) == TRANSFORM_CHANGED => self.wake(),
            None if i32::from(what) == EDITOR_PRE_SAVE => self.before_editor_saves(),
            None if i32::from(what) == EDITOR_POST_SAVE => self.after_editor_saves(),
            None => {}
        }
    }

    fn on_get_property_list(&mut self) -> Vec<PropertyInfo> {
        let hidden = |info: PropertyInfo| PropertyInfo { usage: PropertyUsageFlags::STORAGE, ..info };
        let hint_info = PropertyHintInfo { hint: PropertyHint::NODE_TYPE, hint_string: "Node".into() };
        vec![
            hidden(PropertyInfo::new_var::<VarDictionary>(MEASURES)),
            hidden(PropertyInfo::new_var::<VarDictionary>(SIGNALS)),
            hidden(PropertyInfo { hint_info, ..PropertyInfo::new_var::<Option<Gd<Node>>>(ITSELF) }),
        ]
    }

    fn on_get(&self, property: StringName) -> Option<Variant> {
        if property == MEASURES {
            Some(self.notes.measures.to_variant())
        } else if property == SIGNALS {
            Some(self.notes.signals.to_variant())
        } else if property == ITSELF {
            Some(if self.notes.signals.is_empty() { Variant::nil() } else { self.to_gd().to_variant() })
        } else {
            None
        }
    }

    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        if property == MEASURES {
            self.notes.measures = value.try_to().unwrap_or_default();
        } else if property == SIGNALS {
            self.notes.signals = value.try_to().unwrap_or_default();
        } else if property == ITSELF {
            self.notes.give_signals_to_placeholders(&self.to_gd().upcast());
        } else {
            return false;
        }
        true
    }

    #[func(gd_self)]
    fn get_configuration_warnings(this: Gd<Self>) -> PackedStringArray {
        Self::get_warnings(this)
    }
}

#[paired]
impl SpawnBudgetStreamer {
    /// Its state, for a method that a script calls. This works outside the tree too.
    fn open(this: &Gd<Self>) -> Option<Rc<StreamerState>> {
        if !require_main_thread("SpawnBudgetStreamer") {
            return None;
        }
        let state = this.bind().state.clone();
        state.link.set(Some(Link::to(this)));
        Some(state)
    }

    fn edited(&mut self) {
        refresh_in_editor(self.base_mut().upcast_mut());
        if self.membership.as_ref().and_then(|it| it.open("A SpawnBudgetStreamer's property")).is_some() {
            for path in self.addable_scenes.as_slice() {
                self.state.make_addable(path);
            }
            self.state.search_again();
        }
    }

    fn wake(&self) {
        if godot::init::is_main_thread() {
            self.state.wake();
        }
    }

    fn join(&mut self) {
        let Some(streamers) = Feature::<Streamers>::for_node(&self.base()) else { return };
        if self.membership.is_some() {
            return;
        }
        self.state.link.set(Some(Link::to(&self.to_gd())));
        if !self.has_taken_children {
            self.has_taken_children = true;
            let state = self.state.clone();
            let notes = std::mem::take(&mut self.notes);
            let node = spatial_3d(&*self.base());
            // Gives up the bind: freeing its children notifies it.
            let _reentrant = self.base_mut();
            state.take_children(node, &notes, &streamers.file_facts);
        }
        self.base_mut().set_notify_transform(true);
        let state = self.state.clone();
        {
            // Gives up the bind: its properties are read.
            let _reentrant = self.base_mut();
            streamers.add(&streamers.spawner, &state);
        }
        self.membership = Some(Membership::new(&streamers, ()));
        self.edited();
    }

    fn leave(&mut self) {
        let Some(membership) = self.membership.take() else { return };
        let Some((streamers, ())) = membership.open("SpawnBudgetStreamer") else { return };
        let state = self.state.clone();
        // Gives up the bind: the handlers of `despawned` may use this streamer.
        let _reentrant = self.base_mut();
        streamers.remove(&streamers.spawner, &state);
    }

    /// This and the next two give up the bind, since the engine calls back into the streamer as they work.
    fn opened_in_editor(&mut self) {
        let node = self.to_gd().upcast();
        let _reentrant = self.base_mut();
        MarkedChildren::unmark_all(&node, THREE_D);
    }

    fn before_editor_saves(&mut self) {
        let node = self.to_gd().upcast();
        let (marked_children, notes) = {
            let _reentrant = self.base_mut();
            MarkedChildren::mark(&node, THREE_D)
        };
        self.marked_children = marked_children;
        self.notes = notes;
    }

    fn after_editor_saves(&mut self) {
        let marked_children = std::mem::take(&mut self.marked_children);
        let _reentrant = self.base_mut();
        marked_children.undo();
    }
}

#[paired]
#[godot_dyn]
impl StreamerNode for SpawnBudgetStreamer {
    fn setup(&self) -> Setup {
        Setup {
            node: spatial_3d(&*self.base()),
            ring_spawn_in: metres_3d(self.ring_spawn_in).max(0.0),
            ring_despawn: metres_3d(self.ring_despawn),
            weight: self.weight,
            is_enabled: self.enabled,
            group: SpawnBudgetGroup::in_use(&self.budget_group),
            is_staged: self.staged,
            loads_on_demand: self.load_on_demand,
        }
    }
}

#[paired]
#[godot_dyn]
impl SubjectNode for SpawnBudgetStreamer {
    fn subject(&self, _level: Option<Gd<Node>>) -> Option<Rc<dyn Subject>> {
        Some(self.state.clone())
    }
}

#[paired]
#[godot_dyn]
impl SharedNode for SpawnBudgetStreamer {
    fn shared(&self) -> Rc<dyn Shared> {
        self.state.sharing.has_a_synchronizer.set(true);
        self.state.clone()
    }
}
