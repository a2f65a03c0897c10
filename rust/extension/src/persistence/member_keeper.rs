//! The remembered values and the data of a crowd's member, on their way between a record and the game.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::saves::Record;

use super::MemorySettings;
use super::first_values::FirstValues;
use super::saved_values::SavedValues;
use crate::engine::StateCell;
use crate::lives::Keeper;
use crate::scenes::Carried;

/// The name of the data in a record, and in messages.
const DATA: &str = "a member's data";

pub struct MemberKeeper {
    settings: Rc<MemorySettings>,
    knows_file: Rc<dyn Fn(&str) -> bool>,
}

/// For one promotion.
struct CarriedValues {
    settings: Rc<MemorySettings>,
    saved: SavedValues,
    first: StateCell<FirstValues>,
}

impl MemberKeeper {
    /// `knows_file` is as for `SavedValues::of`.
    pub fn new(settings: Rc<MemorySettings>, knows_file: impl Fn(&str) -> bool + 'static) -> Self {
        Self { settings, knows_file: Rc::new(knows_file) }
    }

    fn values_of(&self, record: &Record) -> SavedValues {
        let knows_file = self.knows_file.clone();
        SavedValues::of(Some(record), move |path| knows_file(path))
    }
}

impl Keeper for MemberKeeper {
    /// With no first values, all count as changed. So what one `_ready` has drawn at random stays through the next.
    fn capture(&self, root: &Gd<Node>, record: &mut Record) {
        self.settings.capture(root, &FirstValues::default(), record);
    }

    fn carrying(&self, record: &Record) -> Rc<dyn Carried> {
        let saved = self.values_of(record);
        Rc::new(CarriedValues { settings: self.settings.clone(), saved, first: StateCell::default() })
    }

    fn write_data(&self, data: &Variant, record: &mut Record) {
        record.extra_mut().given = self.settings.write_given(&[(DATA.into(), data.clone())]);
    }

    fn read_data(&self, record: &Record) -> Option<Variant> {
        record.extra.as_ref()?.given.as_ref()?;
        self.values_of(record).given(DATA, &self.settings)
    }
}

impl Carried for CarriedValues {
    fn names(&self) -> Vec<StringName> {
        self.saved.changed.iter().map(|(name, _)| name.into()).collect()
    }

    fn set_on(&self, root: &Gd<Node>) {
        self.settings.before_ready(root, &self.saved, &mut FirstValues::default());
    }

    fn finish(&self, root: &Gd<Node>) {
        let mut first = self.first.take();
        self.settings.after_ready(root, &self.saved, &mut first);
        self.first.replace(first);
    }
}
