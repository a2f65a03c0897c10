//! Records for an entry or a child that is not there. They wait for it, and go into the next save as they came.

use std::collections::BTreeSet;
use std::rc::Rc;

use spawn_budget_core::saves::{FileName, MemoryWriter, Record};

use crate::engine::StateCell;

#[derive(Default)]
pub struct Unclaimed(StateCell<Vec<(Rc<FileName>, Record)>>);

impl Unclaimed {
    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub fn add(&self, scene: Rc<FileName>, record: Record) {
        self.0.borrow_mut().push((scene, record));
    }

    pub fn take(&self) -> Vec<(Rc<FileName>, Record)> {
        self.0.take()
    }

    pub fn write_to(&self, writer: &mut MemoryWriter) {
        for (scene, record) in self.0.borrow().iter() {
            writer.add(scene, record.clone());
        }
    }

    /// Each once, in order. `name_of` gives `None` for one that is left out.
    pub fn names(&self, name_of: impl Fn(&FileName, &Record) -> Option<String>) -> Vec<String> {
        let names: BTreeSet<_> = self.0.borrow().iter().filter_map(|(scene, record)| name_of(scene, record)).collect();
        names.into_iter().collect()
    }
}
