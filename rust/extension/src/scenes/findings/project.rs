//! The game's classes, scripts and settings, for the core to follow what runs as an instance is made.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use godot::classes::{ClassDb, Engine, ProjectSettings, ResourceLoader, Script};
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::scenes::{Global, Outline, Project};

use super::classes::Property;
use super::values::is_reference;
use crate::engine::internals::scripts::outline_of;
use crate::engine::{StateCell, is_object_class};

#[derive(Default)]
pub(super) struct GameProject {
    /// The file of each `class_name`.
    class_files: OnceCell<FxHashMap<String, String>>,
    scripts: StateCell<FxHashMap<String, Option<Rc<Outline>>>>,
    plain_properties: StateCell<FxHashMap<String, Vec<StringName>>>,
}

impl Project for GameProject {
    fn global(&self, name: &str) -> Global {
        if is_object_class(name) || Engine::singleton().has_singleton(name) {
            return Global::EngineClass;
        }
        let autoload = format!("autoload/{name}");
        let settings = ProjectSettings::singleton();
        if settings.has_setting(&autoload) {
            let file = settings.get_setting(&autoload).to_string();
            return Global::Script(self.script_at(file.trim_start_matches('*'), ""));
        }
        let file = self.class_files.get_or_init(class_files).get(name);
        file.map_or(Global::Other, |file| Global::Script(self.script_at(file, "")))
    }

    fn script_at(&self, path: &str, from: &str) -> Option<Rc<Outline>> {
        let path = GString::from(path);
        let path = if path.is_relative_path() { GString::from(from).get_base_dir().path_join(&path) } else { path };
        let path = path.simplify_path().to_string();
        if let Some(known) = self.scripts.borrow().get(&path) {
            return known.clone();
        }
        let outline = loaded_script(&path).and_then(|script| outline_of(&script)).map(Rc::new);
        self.scripts.borrow_mut().insert(path, outline.clone());
        outline
    }

    fn is_plain_property(&self, class: &str, name: &str) -> bool {
        if !self.plain_properties.borrow().contains_key(class) {
            let listed = is_object_class(class).then(|| ClassDb::singleton().class_get_property_list(class));
            let properties = Property::list(&listed.unwrap_or_default());
            let plain = properties.into_iter().filter(|it| it.kind != VariantType::NIL && !is_reference(it.kind));
            self.plain_properties.borrow_mut().insert(class.into(), plain.map(|it| it.name).collect());
        }
        self.plain_properties.borrow().get(class).is_some_and(|names| names.iter().any(|it| *it == name))
    }
}

/// A script that another one names has been loaded with it. Nothing else is loaded for this: that could run code.
fn loaded_script(path: &str) -> Option<Gd<Script>> {
    let mut loader = ResourceLoader::singleton();
    let resource = if loader.has_cached(path) { loader.load(path) } else { None };
    resource?.try_cast::<Script>().ok().filter(|script| script.is_class("GDScript"))
}

fn class_files() -> FxHashMap<String, String> {
    let classes = ProjectSettings::singleton().call("get_global_class_list", &[]);
    let classes = classes.try_to::<Array<VarDictionary>>().unwrap_or_default();
    classes.iter_shared().filter_map(|it| Some((it.get("class")?.to_string(), it.get("path")?.to_string()))).collect()
}

/// The project settings that a scene's scripts read as an instance is made, each with the hash of its last value.
#[derive(Default)]
pub struct ReadSettings(Vec<(GString, Cell<u32>)>);

impl ReadSettings {
    pub(super) fn add(&mut self, setting: &str) {
        if self.0.iter().all(|(known, _)| *known != setting) {
            self.0.push((setting.into(), Cell::new(hash_of(&setting.into()))));
        }
    }

    /// Since this was last asked.
    pub fn have_changed(&self) -> bool {
        let mut have_changed = false;
        for (setting, last) in &self.0 {
            let now = hash_of(setting);
            have_changed |= last.replace(now) != now;
        }
        have_changed
    }
}

fn hash_of(setting: &GString) -> u32 {
    ProjectSettings::singleton().get_setting(setting).hash_u32()
}
