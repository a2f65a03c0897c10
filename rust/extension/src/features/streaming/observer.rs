//! Following one record through its request and its life, and giving its instance what the record holds.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use godot::classes::object::ConnectFlags;
use godot::prelude::*;
use spawn_budget_core::lives::{LifeId, Reason};

use super::records::{Overrides, Record, RecordId, RecordStatus};
use super::state::StreamerState;
use super::stored::Connection;
use crate::engine::{NodeRef, Valid};
use crate::lives::{LifeMemory, LifeObserver, LifeSnapshot};
use crate::persistence::RememberedState;
use crate::scenes::{Carried, set_as_authored};

pub(super) struct RecordObserver {
    state: Rc<StreamerState>,
    id: RecordId,
    /// The status that it last gave its record.
    last_status: Cell<Option<RecordStatus>>,
    itself: Weak<Self>,
}

impl RecordObserver {
    pub fn new(state: &Rc<StreamerState>, id: RecordId) -> Rc<Self> {
        Rc::new_cyclic(|itself| Self { state: state.clone(), id, last_status: Cell::new(None), itself: itself.clone() })
    }

    /// Does nothing once a load has given the record another status: this request or life is then none of its own.
    fn edit(&self, change: impl FnOnce(&mut Record)) {
        self.state.records.borrow_mut().edit(self.id, |record| {
            let is_still_its_own = match self.last_status.get() {
                Some(status) => status == record.status,
                None => matches!(record.status, RecordStatus::Waiting(_)),
            };
            if is_still_its_own {
                change(record);
                self.last_status.set(Some(record.status));
            }
        });
    }
}

impl LifeObserver for RecordObserver {
    fn carried(&self) -> Option<Rc<dyn Carried>> {
        let records = self.state.records.borrow();
        let record = records.all.get(self.id)?;
        let settings = self.state.memory_settings();
        Some(Rc::new(RecordValues {
            overrides: record.overrides.clone().unwrap_or_default(),
            parent: record.parent,
            remembered: settings.map(|settings| RememberedState::new(settings, record.state.as_ref())),
        }))
    }

    fn memory(&self) -> Option<Rc<dyn LifeMemory>> {
        Some(self.itself.upgrade()?)
    }

    fn node(&self) -> Option<InstanceId> {
        self.state.node_id()
    }

    fn is_scenery(&self) -> bool {
        true
    }

    fn cancelled(&self) {
        self.edit(|record| record.status = RecordStatus::Away);
        self.state.search_again();
    }

    fn born(&self, life: LifeId) {
        self.edit(|record| record.status = RecordStatus::Live(life));
    }

    fn ended(&self, _life: LifeId, reason: Reason) {
        self.edit(|record| record.status = if reason.is_kill() { RecordStatus::Killed } else { RecordStatus::Away });
        // One that went for another reason may still be near.
        if reason != Reason::Distance {
            self.state.search_again();
        }
    }
}

impl LifeMemory for RecordObserver {
    fn left(&self, _life: LifeId, snapshot: LifeSnapshot) -> bool {
        self.edit(|record| {
            record.moved_to = self.state.place_to_keep(record, snapshot.frame).map(Box::new);
            self.state.leavers.borrow_mut().push((self.id, snapshot.root));
        });
        false
    }

    fn read_leavers(&self) {
        self.state.read_leavers();
    }
}

/// What the level and the memory say of an instance, on its way into that instance.
struct RecordValues {
    overrides: Rc<Overrides>,
    parent: NodeRef<Node>,
    remembered: Option<RememberedState>,
}

impl RecordValues {
    /// The root is not under its parent yet, so a path that leads out of it is followed from the parent.
    fn find_node(&self, root: &Gd<Node>, path: &NodePath) -> Option<Gd<Node>> {
        match path.to_string().strip_prefix("..") {
            Some(rest) => self.parent.get()?.get_node_or_null(&format!(".{rest}")),
            None if path.is_absolute() => self.parent.get()?.get_node_or_null(path),
            None => root.valid()?.get_node_or_null(path),
        }
    }
}

impl Carried for RecordValues {
    fn names(&self) -> Vec<StringName> {
        Vec::new()
    }

    fn set_on(&self, root: &Gd<Node>) {
        for (name, value) in &self.overrides.values {
            set_as_authored(root, name, value, |path: &NodePath| self.find_node(root, path));
        }
        if let Some(mut root) = root.valid() {
            for group in &self.overrides.groups {
                root.add_to_group_ex(group).persistent(true).done();
            }
            for Connection { signal, listener, flags } in &self.overrides.connections {
                if root.has_signal(signal) && listener.is_valid() && !root.is_connected(signal, listener) {
                    root.connect_flags(signal, listener, ConnectFlags::from_ord(*flags));
                }
            }
        }
        if let Some(remembered) = &self.remembered {
            remembered.set_on(root);
        }
    }

    fn finish(&self, root: &Gd<Node>) {
        if let Some(remembered) = &self.remembered {
            remembered.finish(root);
        }
    }
}
