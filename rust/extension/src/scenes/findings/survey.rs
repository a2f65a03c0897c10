//! What a scene's files alone tell: whether it frees itself, and whether anything in it could tell when it was made.

use std::collections::BTreeMap;
use std::rc::Rc;

use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::animation::TrackType;
use godot::classes::class_db::ApiType;
use godot::classes::{Animation, AnimationLibrary, ClassDb, Script};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::{FxHashMap, FxHashSet};
use spawn_budget_core::scenes::Creation;

use super::classes::{Classes, Property, ScriptFacts};
use super::project::{GameProject, ReadSettings};
use super::report::{Finding, each_once};
use super::state_walk::{Entry, StateWalk};
use super::values::is_reference;
use crate::engine::{name, object_from};
use crate::scenes::handlers::is_addon_node;

const ENTRIES_PER_STEP: usize = 16;
/// How deep collections and local resources are followed.
const DEEPEST: usize = 8;

#[derive(Default)]
pub struct Verdict {
    /// Why it may not be stocked, each with its node and its fix.
    pub obstacles: Vec<String>,
    pub settings: ReadSettings,
    pub calls_queue_free: bool,
    /// It releases, or has a hook or options.
    pub knows_the_pool: bool,
    /// Held so that they are read only once.
    scripts: Vec<Rc<ScriptFacts>>,
}

/// A node, or a local resource, with a script.
struct Scripted {
    /// The node, or that which holds the resource.
    label: String,
    script: Rc<ScriptFacts>,
    /// The class, if it is a resource.
    resource: Option<GString>,
    /// The properties that the files set.
    stored: Vec<String>,
    /// Those that an outer file sets, when the node's own has connected its signals already.
    overridden: Vec<String>,
}

pub struct Survey {
    walk: StateWalk,
    /// The scene files, scripts and resources that have been read.
    seen: FxHashSet<InstanceId>,
    known_classes: FxHashSet<StringName>,
    connected_signals: FxHashSet<String>,
    /// By path. They are judged last, when all that the files set on them is known.
    nodes: BTreeMap<String, Scripted>,
    /// Local resources, and nodes with the script that an outer file replaces.
    others: Vec<Scripted>,
    creations: FxHashMap<(InstanceId, Vec<String>), Rc<Creation>>,
    project: GameProject,
    findings: Vec<Finding>,
    verdict: Verdict,
}

impl Survey {
    pub fn of(scene: &PackedScene) -> Self {
        Self {
            walk: StateWalk::of(scene),
            seen: FxHashSet::default(),
            known_classes: FxHashSet::default(),
            connected_signals: FxHashSet::default(),
            nodes: BTreeMap::new(),
            others: Vec::new(),
            creations: FxHashMap::default(),
            project: GameProject::default(),
            findings: Vec::new(),
            verdict: Verdict::default(),
        }
    }

    /// Reads a few entries, or one script. The last step gives the verdict.
    pub fn step(&mut self, classes: &Classes) -> Option<Verdict> {
        let scripts_read = |survey: &Self| survey.verdict.scripts.len() + survey.creations.len();
        let before = scripts_read(self);
        for _ in 0..ENTRIES_PER_STEP {
            if let Some(entry) = self.walk.next() {
                self.read(&entry, classes);
            } else if let Some(scripted) = self.nodes.pop_first().map(|(_, it)| it).or_else(|| self.others.pop()) {
                self.judge(&scripted);
            } else {
                self.verdict.obstacles = each_once(&self.findings);
                return Some(std::mem::take(&mut self.verdict));
            }
            if scripts_read(self) > before {
                break;
            }
        }
        None
    }

    /// All its steps at once.
    pub fn finish(mut self, classes: &Classes) -> Verdict {
        loop {
            if let Some(verdict) = self.step(classes) {
                return verdict;
            }
        }
    }

    fn read(&mut self, entry: &Entry, classes: &Classes) {
        let Entry { state, index, .. } = entry;
        if *index == 0 && self.seen.insert(state.instance_id()) {
            for at in 0..state.get_connection_count() {
                self.verdict.calls_queue_free |= state.get_connection_method(at) == "queue_free";
                self.connected_signals.insert(state.get_connection_signal(at).to_string());
            }
        }
        let path = entry.plain_path();
        let label = if path.is_empty() { state.get_node_name(*index).to_string() } else { path.clone() };
        let class = state.get_node_type(*index);
        self.verdict.knows_the_pool |= class == *name!(c"SpawnBudgetPoolOptions");
        if !class.is_empty() && self.known_classes.insert(class.clone()) && is_of_another_extension(&class) {
            let text = format!("a {class} comes from another extension, which may tell when it was made.");
            self.findings.push(Finding::of_the_stock(label.clone(), text));
        }
        if class == *name!(c"TabContainer") {
            let text = "a TabContainer lays itself out a frame after it is made. Add it in _ready.";
            self.findings.push(Finding::of_the_stock(label.clone(), text.into()));
        }
        let is_an_override = self.nodes.contains_key(&path);
        for (name, value) in entry.values() {
            if name == "script"
                && let Some(script) = object_from(&value)
            {
                // A script that takes the place of another runs after that one has.
                let scripted = self.read_script(script, &label, classes);
                self.others.extend(self.nodes.insert(path.clone(), scripted));
                continue;
            }
            self.read_value(&value, &label, classes, DEEPEST);
            if let Some(node) = self.nodes.get_mut(&path) {
                node.stored.push(name.to_string());
                node.overridden.extend(is_an_override.then(|| name.to_string()));
            }
        }
    }

    fn read_value(&mut self, value: &Variant, label: &str, classes: &Classes, depth: usize) {
        let items = match value.get_type() {
            _ if depth == 0 => Vec::new(),
            VariantType::ARRAY => value.to::<AnyArray>().iter_shared().collect(),
            VariantType::DICTIONARY => value.to::<AnyDictionary>().iter_shared().map(|(_, item)| item).collect(),
            _ => self.read_resource(value, label, classes),
        };
        for item in &items {
            self.read_value(item, label, classes, depth - 1);
        }
    }

    /// A local resource is made again for each instance, with its script. Returns its values that may hold more.
    fn read_resource(&mut self, value: &Variant, label: &str, classes: &Classes) -> Vec<Variant> {
        let Some(resource) = object_from::<Resource>(value) else { return Vec::new() };
        if !self.seen.insert(resource.instance_id()) {
            return Vec::new();
        }
        if let Ok(library) = resource.clone().try_cast::<AnimationLibrary>() {
            let names = library.get_animation_list();
            self.verdict.calls_queue_free |=
                names.iter_shared().any(|name| library.get_animation(&name).is_some_and(has_a_key_that_frees));
        }
        if !resource.is_local_to_scene() {
            return Vec::new();
        }
        if let Some(script) = resource.get_script() {
            let scripted = self.read_script(script, label, classes);
            let stored = Property::stored_names(scripted.script.variables());
            self.others.push(Scripted { resource: Some(resource.get_class()), stored, ..scripted });
        }
        let may_hold_objects = |it: &Property| it.has(PropertyUsageFlags::STORAGE) && is_reference(it.kind);
        let properties = Property::list(&resource.get_property_list());
        properties.into_iter().filter(may_hold_objects).map(|property| resource.get(&property.name)).collect()
    }

    fn read_script(&mut self, script: Gd<Script>, label: &str, classes: &Classes) -> Scripted {
        let script = classes.of_script(script);
        if self.verdict.scripts.iter().all(|known| !Rc::ptr_eq(known, &script)) {
            self.verdict.scripts.push(script.clone());
            if let Ok(outline) = script.outline() {
                self.verdict.calls_queue_free |= outline.may_free_itself();
                self.verdict.knows_the_pool |= outline.knows_the_pool();
            }
        }
        Scripted { label: label.into(), script, resource: None, stored: Vec::new(), overridden: Vec::new() }
    }

    fn judge(&mut self, scripted: &Scripted) {
        let mut texts = Vec::new();
        match self.creation(scripted, &scripted.stored) {
            Some(creation) => {
                texts.extend(creation.obstacles.iter().map(|obstacle| obstacle.text.clone()));
                for (setting, _) in &creation.settings {
                    self.verdict.settings.add(setting);
                }
            }
            None => texts.push("its script is no GDScript that can be read.".into()),
        }
        if !scripted.overridden.is_empty()
            && let Some(creation) = self.creation(scripted, &scripted.overridden)
            && let Some(signal) = creation.signals.iter().find(|signal| self.connected_signals.contains(*signal))
        {
            texts.push(format!(
                "a setter emits {signal}, which the scene connects. Emit it only once the node is ready."
            ));
        }
        let holder = scripted.resource.as_ref().map(|class| format!("in a local {class}, ")).unwrap_or_default();
        for text in texts {
            self.findings.push(Finding::of_the_stock(scripted.label.clone(), format!("{holder}{text}")));
        }
    }

    /// `None` for a script that cannot be read.
    fn creation(&mut self, scripted: &Scripted, stored: &[String]) -> Option<Rc<Creation>> {
        let outline = scripted.script.outline().ok()?;
        let key =
            (scripted.script.script.instance_id(), stored.iter().filter(|it| outline.declares(it)).cloned().collect());
        let follow =
            |(_, stored): &(_, Vec<_>)| Rc::new(outline.creation(stored, scripted.resource.is_some(), &self.project));
        Some(self.creations.entry(key).or_insert_with_key(follow).clone())
    }
}

fn is_of_another_extension(class: &StringName) -> bool {
    let database = ClassDb::singleton();
    database.class_exists(class)
        && database.class_get_api_type(class) == ApiType::EXTENSION
        && !is_addon_node(&class.to_string())
}

/// On a method track. `call_deferred` and its like take the name as their first argument.
fn has_a_key_that_frees(mut animation: Gd<Animation>) -> bool {
    for track in 0..animation.get_track_count() {
        let keys =
            if animation.track_get_type(track) == TrackType::METHOD { animation.track_get_key_count(track) } else { 0 };
        for key in 0..keys {
            let method = animation.call("method_track_get_name", vslice![track, key]).to_string();
            let arguments = animation.call("method_track_get_params", vslice![track, key]).try_to::<AnyArray>();
            let by_name = arguments.ok().and_then(|it| it.get(0)).is_some_and(|it| it.to_string() == "queue_free");
            if method == "queue_free" || (by_name && method.contains("call")) {
                return true;
            }
        }
    }
    false
}
