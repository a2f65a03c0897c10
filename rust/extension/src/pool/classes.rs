//! What ClassDB says of each class, asked once: a property list costs more than instantiating a small scene.

use std::rc::Rc;

use godot::classes::ClassDb;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashMap;

use crate::engine::{StateCell, name, names_in};

#[derive(Clone, Debug)]
pub(super) struct Property {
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
            Some(Self {
                usage: entry
                    .get(&usage)?
                    .try_to::<i64>()
                    .ok()
                    .map(|usage| usage as u64)
                    .filter(|usage| usage & headings == 0)?,
                name: entry.get(&name)?.try_to_relaxed().ok()?,
                kind: VariantType::try_from_ord(entry.get(&kind)?.try_to().ok()?)?,
            })
        };
        entries.iter_shared().filter_map(read).collect()
    }

    pub fn has(&self, flag: PropertyUsageFlags) -> bool {
        self.usage & flag.ord() != 0
    }
}

/// With all that it inherits, base classes first.
#[derive(Clone, Debug, Default)]
pub(super) struct Class {
    pub properties: Vec<Property>,
    /// Those that a running game has a use for.
    pub signals: Vec<StringName>,
}

#[derive(Default)]
pub(super) struct Classes(StateCell<FxHashMap<StringName, Rc<Class>>>);

impl Classes {
    pub fn get(&self, name: &StringName) -> Rc<Class> {
        if let Some(class) = self.0.borrow().get(name) {
            return class.clone();
        }
        let database = ClassDb::singleton();
        let mut class = Class::default();
        if name != name!(c"Object") {
            class = Class::clone(&self.get(&database.get_parent_class(name)));
        }
        class.properties.extend(Property::list(&database.class_get_property_list_ex(name).no_inheritance(true).done()));
        let signals = names_in(&database.class_get_signal_list_ex(name).no_inheritance(true).done());
        class.signals.extend(signals.into_iter().filter(|signal| !signal.begins_with("editor_")));
        self.0.borrow_mut().entry(name.clone()).or_insert(Rc::new(class)).clone()
    }
}
