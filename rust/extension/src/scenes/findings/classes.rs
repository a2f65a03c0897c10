//! What is known of each class and script, asked once: a property list costs more than instantiating a small scene.

use std::cell::OnceCell;
use std::rc::{Rc, Weak};

use godot::classes::{ClassDb, Script};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashMap;
use spawn_budget_core::scenes::Outline;

use super::project::GameProject;
use crate::engine::internals::scripts::outline_of;
use crate::engine::{StateCell, direct, name, names_in};
use crate::scenes::handlers::HandlerSet;

#[derive(Clone, Debug)]
pub struct Property {
    pub name: StringName,
    pub kind: VariantType,
    usage: u64,
}

impl Property {
    /// Skips the entries that only head a group in the inspector.
    pub fn list(entries: &Array<VarDictionary>) -> Vec<Self> {
        let [name, kind, usage] = ["name", "type", "usage"].map(|key| key.to_variant());
        let headings = (PropertyUsageFlags::GROUP | PropertyUsageFlags::SUBGROUP | PropertyUsageFlags::CATEGORY).ord();
        let read = |entry: VarDictionary| {
            let usage = entry.get(&usage)?.try_to::<i64>().ok()? as u64;
            if usage & headings != 0 {
                return None;
            }
            Some(Self {
                usage,
                name: entry.get(&name)?.try_to_relaxed().ok()?,
                kind: VariantType::try_from_ord(entry.get(&kind)?.try_to().ok()?)?,
            })
        };
        entries.iter_shared().filter_map(read).collect()
    }

    pub fn stored_names(properties: &[Self]) -> Vec<String> {
        properties.iter().filter(|it| it.has(PropertyUsageFlags::STORAGE)).map(|it| it.name.to_string()).collect()
    }

    pub fn has(&self, flag: PropertyUsageFlags) -> bool {
        self.usage & flag.ord() != 0
    }
}

/// With all that it inherits, base classes first.
#[derive(Clone, Debug, Default)]
pub(super) struct Class {
    pub properties: Vec<Property>,
}

/// What is quick to learn of a class, from one of its nodes.
pub struct NodeClass {
    /// `Node3D` or `CanvasItem`. A node inherits visibility only from a parent of the same one.
    pub family: Option<&'static str>,
    pub(super) has_internal_children: bool,
    pub(super) is_particles: bool,
    pub name: StringName,
    signals: OnceCell<Vec<StringName>>,
    /// For a node under a parent of its family, for one that starts a family, and for a root.
    handlers: [OnceCell<Rc<HandlerSet>>; 3],
}

impl NodeClass {
    pub fn handlers(&self, node: &Gd<Node>, parent: Option<&Self>) -> Rc<HandlerSet> {
        let starts_a_family = self.family.is_some() && parent.is_some_and(|parent| parent.family != self.family);
        let slot = &self.handlers[if parent.is_none() { 2 } else { usize::from(starts_a_family) }];
        slot.get_or_init(|| Rc::new(HandlerSet::of(node, parent.is_none(), starts_a_family))).clone()
    }

    /// Those that a running game has a use for.
    pub fn signals(&self) -> &[StringName] {
        self.signals.get_or_init(|| signals_of(&self.name))
    }
}

pub(super) fn signals_of(class: &StringName) -> Vec<StringName> {
    let mut signals = names_in(&ClassDb::singleton().class_get_signal_list(class));
    signals.retain(|signal| !signal.begins_with("editor_"));
    signals
}

/// What has been read of a script, each part when it was first needed.
pub struct ScriptFacts {
    pub script: Gd<Script>,
    outline: OnceCell<Result<Rc<Outline>, &'static str>>,
    moment_dependence: OnceCell<Option<String>>,
    variables: OnceCell<Vec<Property>>,
    variables_with_new_objects: OnceCell<Vec<StringName>>,
    signals: OnceCell<Vec<StringName>>,
}

impl ScriptFacts {
    /// Fails with the cause and the fix.
    pub fn outline(&self) -> Result<&Rc<Outline>, &'static str> {
        let read = || {
            if !self.script.is_class("GDScript") {
                return Err("its script is not GDScript, so it cannot be given fresh variables. \
                            Use RESET_NONE and the hooks.");
            }
            outline_of(&self.script)
                .map(Rc::new)
                .ok_or("its script cannot be read. If this is an export, set its GDScript mode to Text.")
        };
        self.outline.get_or_init(read).as_ref().map_err(|cause| *cause)
    }

    pub fn variables(&self) -> &[Property] {
        self.variables.get_or_init(|| Property::list(&self.script.get_script_property_list()))
    }

    pub fn variables_with_new_objects(&self) -> &[StringName] {
        let names =
            |outline: &Rc<Outline>| outline.variables_with_new_objects().into_iter().map(StringName::from).collect();
        self.variables_with_new_objects.get_or_init(|| self.outline().map(names).unwrap_or_default())
    }

    /// The first callback or variable by which two new instances could differ. A script that cannot be read is taken
    /// to have an `_init`.
    pub fn moment_dependence(&self) -> Option<&str> {
        self.moment_dependence.get_or_init(|| self.find_moment_dependence()).as_deref()
    }

    fn find_moment_dependence(&self) -> Option<String> {
        let Ok(outline) = self.outline() else { return Some("_init".into()) };
        let stored = Property::stored_names(self.variables());
        let creation = outline.creation(&stored, false, &GameProject::default());
        let readers_of_settings = creation.settings.into_iter().map(|(_, reader)| reader);
        creation.obstacles.into_iter().map(|obstacle| obstacle.name).chain(readers_of_settings).next()
    }

    pub fn signals(&self) -> &[StringName] {
        self.signals.get_or_init(|| names_in(&self.script.get_script_signal_list()))
    }
}

#[derive(Default)]
pub struct Classes {
    classes: StateCell<FxHashMap<StringName, Rc<Class>>>,
    nodes: StateCell<FxHashMap<StringName, Rc<NodeClass>>>,
    scripts: StateCell<FxHashMap<InstanceId, Weak<ScriptFacts>>>,
}

impl Classes {
    pub fn of_node(&self, node: &Gd<Node>) -> Rc<NodeClass> {
        let read = |name: &StringName| {
            let family = ["Node3D", "CanvasItem"].into_iter().find(|family| node.is_class(*family));
            Rc::new(NodeClass {
                family,
                has_internal_children: node.is_class("Skeleton3D"),
                is_particles: name.contains("Particles"),
                name: name.clone(),
                signals: OnceCell::new(),
                handlers: Default::default(),
            })
        };
        self.nodes.borrow_mut().entry(direct::class_name(node)).or_insert_with_key(read).clone()
    }

    /// They are kept for as long as some scene holds them.
    pub fn of_script(&self, script: Gd<Script>) -> Rc<ScriptFacts> {
        let id = script.instance_id();
        let known = self.scripts.borrow().get(&id).and_then(Weak::upgrade);
        if let Some(facts) = known {
            return facts;
        }
        let facts = Rc::new(ScriptFacts {
            script,
            outline: OnceCell::new(),
            moment_dependence: OnceCell::new(),
            variables: OnceCell::new(),
            variables_with_new_objects: OnceCell::new(),
            signals: OnceCell::new(),
        });
        let mut scripts = self.scripts.borrow_mut();
        scripts.retain(|_, facts| facts.strong_count() > 0);
        scripts.insert(id, Rc::downgrade(&facts));
        facts
    }

    pub(super) fn get(&self, name: &StringName) -> Rc<Class> {
        if let Some(class) = self.classes.borrow().get(name) {
            return class.clone();
        }
        let database = ClassDb::singleton();
        let mut class = Class::default();
        if name != name!(c"Object") {
            class = Class::clone(&self.get(&database.get_parent_class(name)));
        }
        class.properties.extend(Property::list(&database.class_get_property_list_ex(name).no_inheritance(true).done()));
        self.classes.borrow_mut().entry(name.clone()).or_insert(Rc::new(class)).clone()
    }
}
