//! What a scene's files alone tell: whether it frees itself, and whether anything in it could tell when it was made.

use std::rc::Rc;

use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::class_db::ApiType;
use godot::classes::{ClassDb, Script};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashSet;
use spawn_budget_core::scenes::Variable;

use super::classes::{Classes, Property, ScriptFacts};
use super::state_walk::{Entry, StateWalk};
use crate::engine::{is_object_class, name, object_from};
use crate::scenes::handlers::is_addon_node;

const ENTRIES_PER_STEP: usize = 16;
const DEEPEST: usize = 8;
const POOL_WORDS: [&str; 5] =
    ["release", "release_or_free", "release_after", "_on_spawned_from_pool", "_on_returned_to_pool"];

#[derive(Default)]
pub struct Verdict {
    pub obstacle: Option<String>,
    pub calls_queue_free: bool,
    /// It releases, or has a hook or options.
    pub knows_the_pool: bool,
    /// Held so that they are read only once.
    scripts: Vec<Rc<ScriptFacts>>,
}

pub struct Survey {
    walk: StateWalk,
    seen: FxHashSet<InstanceId>,
    known_classes: FxHashSet<StringName>,
    verdict: Verdict,
}

impl Survey {
    pub fn of(scene: &PackedScene) -> Self {
        let (seen, known_classes, verdict) = Default::default();
        Self { walk: StateWalk::of(scene), seen, known_classes, verdict }
    }

    /// Reads a few entries, or one script. The last step gives the verdict.
    pub fn step(&mut self, classes: &Classes) -> Option<Verdict> {
        let scripts = self.verdict.scripts.len();
        for _ in 0..ENTRIES_PER_STEP {
            let Some(entry) = self.walk.next() else {
                return Some(std::mem::take(&mut self.verdict));
            };
            if let Err(cause) = self.read(&entry, classes) {
                self.verdict
                    .obstacle
                    .get_or_insert(format!("Node \"{}\": {cause}", entry.state.get_node_name(entry.index)));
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
        entry.values().try_for_each(|(name, value)| match object_from(&value).filter(|_| name == "script") {
            Some(script) => self.read_script(script, classes),
            None => self.read_value(&value, DEEPEST),
        })
    }

    /// A local resource is made again for each instance, with its script.
    fn read_value(&mut self, value: &Variant, depth: usize) -> Result<(), String> {
        let items: Vec<_> = match value.get_type() {
            _ if depth == 0 => return Ok(()),
            VariantType::ARRAY => value.to::<AnyArray>().iter_shared().collect(),
            VariantType::DICTIONARY => value.to::<AnyDictionary>().iter_shared().map(|(_, item)| item).collect(),
            _ => {
                let local = object_from::<Resource>(value).filter(|it| it.is_local_to_scene());
                let Some(local) = local.filter(|it| self.seen.insert(it.instance_id())) else { return Ok(()) };
                if local.get_script().is_some() {
                    return Err(format!("a local {} has a script, which runs when it is made.", local.get_class()));
                }
                let holds_objects =
                    |it: &Property| it.has(PropertyUsageFlags::STORAGE) && it.kind.ord() >= VariantType::OBJECT.ord();
                Property::list(&local.get_property_list())
                    .into_iter()
                    .filter(holds_objects)
                    .map(|it| local.get(&it.name))
                    .collect()
            }
        };
        items.iter().try_for_each(|item| self.read_value(item, depth - 1))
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
        let variable = |it: &Property| Variable {
            name: it.name.to_string(),
            is_exported: it.has(PropertyUsageFlags::STORAGE),
            may_be_shared: it.kind == VariantType::NIL || it.kind.ord() >= VariantType::OBJECT.ord(),
        };
        let variables: Vec<_> =
            facts.variables().iter().filter(|it| it.has(PropertyUsageFlags::SCRIPT_VARIABLE)).map(variable).collect();
        let signals: Vec<_> = facts.signals().iter().map(StringName::to_string).collect();
        match outline.moment_dependence(&variables, &signals, is_object_class) {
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
