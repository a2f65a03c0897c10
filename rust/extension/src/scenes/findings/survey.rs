//! What a scene's files alone tell: whether it frees itself, and whether anything in it could tell when it was made.

use std::rc::Rc;

use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::class_db::ApiType;
use godot::classes::{ClassDb, Script};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashSet;

use super::classes::{Classes, Property, ScriptFacts};
use super::state_walk::{Entry, StateWalk};
use super::values::is_reference;
use crate::engine::{name, object_from};
use crate::scenes::handlers::is_addon_node;

const ENTRIES_PER_STEP: usize = 16;
/// How deep collections and local resources are followed.
const DEEPEST: usize = 8;
const POOL_WORDS: [&str; 5] =
    ["release", "release_or_free", "release_after", "_on_spawned_from_pool", "_on_returned_to_pool"];

#[derive(Default)]
pub struct Verdict {
    /// Why it may not be stocked.
    pub obstacle: Option<String>,
    pub calls_queue_free: bool,
    /// It releases, or has a hook or options.
    pub knows_the_pool: bool,
    /// Held so that they are read only once.
    scripts: Vec<Rc<ScriptFacts>>,
}

pub struct Survey {
    walk: StateWalk,
    /// The scene files, scripts and resources that have been read.
    seen: FxHashSet<InstanceId>,
    known_classes: FxHashSet<StringName>,
    verdict: Verdict,
}

impl Survey {
    pub fn of(scene: &PackedScene) -> Self {
        Self {
            walk: StateWalk::of(scene),
            seen: FxHashSet::default(),
            known_classes: FxHashSet::default(),
            verdict: Verdict::default(),
        }
    }

    /// Reads a few entries, or one script. The last step gives the verdict.
    pub fn step(&mut self, classes: &Classes) -> Option<Verdict> {
        let scripts = self.verdict.scripts.len();
        for _ in 0..ENTRIES_PER_STEP {
            let Some(entry) = self.walk.next() else {
                return Some(std::mem::take(&mut self.verdict));
            };
            if let Err(cause) = self.read(&entry, classes) {
                let node = entry.state.get_node_name(entry.index);
                self.verdict.obstacle.get_or_insert(format!("Node \"{node}\": {cause}"));
            }
            if self.verdict.scripts.len() > scripts {
                break;
            }
        }
        None
    }

    fn read(&mut self, entry: &Entry, classes: &Classes) -> Result<(), String> {
        let Entry { state, index, .. } = entry;
        if *index == 0 && self.seen.insert(state.instance_id()) {
            self.verdict.calls_queue_free |=
                (0..state.get_connection_count()).any(|at| state.get_connection_method(at) == "queue_free");
        }
        let class = state.get_node_type(*index);
        self.verdict.knows_the_pool |= class == *name!(c"SpawnBudgetPoolOptions");
        let is_new =
            !class.is_empty() && self.known_classes.insert(class.clone()) && ClassDb::singleton().class_exists(&class);
        if is_new
            && ClassDb::singleton().class_get_api_type(&class) == ApiType::EXTENSION
            && !is_addon_node(&class.to_string())
        {
            return Err(format!("a {class} comes from another extension, which may tell when it was made."));
        }
        for (name, value) in entry.values() {
            if name == "script"
                && let Some(script) = object_from(&value)
            {
                self.read_script(script, classes)?;
            } else {
                self.read_value(&value, DEEPEST)?;
            }
        }
        Ok(())
    }

    fn read_value(&mut self, value: &Variant, depth: usize) -> Result<(), String> {
        if depth == 0 {
            return Ok(());
        }
        let items = match value.get_type() {
            VariantType::ARRAY => value.to::<AnyArray>().iter_shared().collect(),
            VariantType::DICTIONARY => value.to::<AnyDictionary>().iter_shared().map(|(_, item)| item).collect(),
            _ => self.read_local_resource(value)?,
        };
        for item in &items {
            self.read_value(item, depth - 1)?;
        }
        Ok(())
    }

    /// A local resource is made again for each instance, with its script. Returns its values that may hold more.
    fn read_local_resource(&mut self, value: &Variant) -> Result<Vec<Variant>, String> {
        let Some(local) = object_from::<Resource>(value) else { return Ok(Vec::new()) };
        if !local.is_local_to_scene() || !self.seen.insert(local.instance_id()) {
            return Ok(Vec::new());
        }
        if local.get_script().is_some() {
            return Err(format!("a local {} has a script, which runs when it is made.", local.get_class()));
        }
        let may_hold_objects = |it: &Property| it.has(PropertyUsageFlags::STORAGE) && is_reference(it.kind);
        let properties = Property::list(&local.get_property_list());
        Ok(properties.into_iter().filter(may_hold_objects).map(|property| local.get(&property.name)).collect())
    }

    fn read_script(&mut self, script: Gd<Script>, classes: &Classes) -> Result<(), String> {
        if !self.seen.insert(script.instance_id()) {
            return Ok(());
        }
        let facts = classes.of_script(script);
        self.verdict.scripts.push(facts.clone());
        let outline = facts.outline().map_err(|_| "its script is no GDScript that can be read.")?;
        self.verdict.calls_queue_free |= outline.mentions("queue_free");
        self.verdict.knows_the_pool |= POOL_WORDS.iter().any(|it| outline.mentions(it));
        match facts.moment_dependence() {
            Some(callback) if outline.early_callback().is_some() => {
                Err(format!("its {callback} runs when it is made."))
            }
            Some(name) => {
                Err(format!("{name} may depend on when it is made. Make it @onready, or give it a plain value."))
            }
            None => Ok(()),
        }
    }
}
