//! Following one record through its request and its life.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use glam::Affine3A;
use godot::classes::object::ConnectFlags;
use godot::prelude::*;
use spawn_budget_core::lives::{LifeId, Reason};

use super::records::{Overrides, Presence, Record, RecordId};
use super::state::StreamerState;
use crate::engine::{NodeRef, Valid};
use crate::lives::{LifeMemory, LifeObserver, LifeSnapshot};
use crate::persistence::Recollection;
use crate::scenes::{Carried, set_as_authored};

/// One that is nearer than this to where it was placed has not wandered.
const SAME_PLACE: f32 = 1e-3;

pub(super) struct Follower {
    state: Rc<StreamerState>,
    id: RecordId,
    /// The presence that it gave its record. Once a load has given that another, it has no more say.
    presence: Cell<Option<Presence>>,
    itself: Weak<Self>,
}

impl Follower {
    pub fn new(state: &Rc<StreamerState>, id: RecordId) -> Rc<Self> {
        Rc::new_cyclic(|itself| Self { state: state.clone(), id, presence: Cell::new(None), itself: itself.clone() })
    }

    fn edit(&self, change: impl FnOnce(&mut Record)) {
        self.state.records.borrow_mut().edit(self.id, |record| {
            if self.presence.get().map_or(matches!(record.presence, Presence::Waiting(_)), |own| own == record.presence)
            {
                change(record);
                self.presence.set(Some(record.presence));
            }
        });
    }
}

impl LifeObserver for Follower {
    fn carried(&self) -> Option<Rc<dyn Carried>> {
        let records = self.state.records.borrow();
        let record = records.all.get(self.id)?;
        let recollection =
            self.state.remembering.borrow().clone().map(|it| Recollection::new(it, record.state.as_ref()));
        Some(Rc::new(Dressing {
            overrides: record.overrides.clone().unwrap_or_default(),
            parent: record.parent,
            recollection,
        }))
    }

    fn memory(&self) -> Option<Rc<dyn LifeMemory>> {
        Some(self.itself.upgrade()?)
    }

    fn node(&self) -> Option<InstanceId> {
        self.state.node.get().map(|node| node.id)
    }

    fn is_scenery(&self) -> bool {
        true
    }

    fn cancelled(&self) {
        self.edit(|record| record.presence = Presence::Away);
        self.state.look_again();
    }

    fn born(&self, life: LifeId) {
        self.edit(|record| record.presence = Presence::Live(life));
    }

    fn ended(&self, _life: LifeId, reason: Reason) {
        self.edit(|record| record.presence = if reason.is_kill() { Presence::Killed } else { Presence::Away });
        (reason != Reason::Distance).then(|| self.state.look_again());
    }
}

impl LifeMemory for Follower {
    fn left(&self, _life: LifeId, snapshot: LifeSnapshot) -> bool {
        self.edit(|record| {
            record.wandered_to = self.state.place_to_keep(record, snapshot.frame).map(Box::new);
            self.state.leavers.borrow_mut().push((self.id, snapshot.root));
        });
        false
    }

    fn read_leavers(&self) {
        self.state.read_leavers();
    }
}

impl StreamerState {
    /// `None` where it stays as it was placed.
    pub(super) fn place_to_keep(&self, record: &Record, global: Option<Affine3A>) -> Option<Affine3A> {
        let is_kept = self.remembering.borrow().as_ref().is_none_or(|it| it.keeps_transform);
        let frame = global.map_or(record.frame(), |frame| self.site.get().frame.inverse() * frame);
        (is_kept && !frame.abs_diff_eq(record.authored, SAME_PLACE)).then_some(frame)
    }

    /// Runs user code.
    pub(super) fn read_leavers(&self) {
        let next = || self.leavers.borrow_mut().pop();
        while let Some((id, root)) = next() {
            if let Some((remembering, root)) = self.remembering().zip(root.get()) {
                let state = remembering.capture(&root);
                self.records.borrow_mut().edit(id, |record| record.state = state);
            }
        }
    }
}

/// What the level and the memory say of an instance.
struct Dressing {
    overrides: Rc<Overrides>,
    parent: NodeRef<Node>,
    recollection: Option<Recollection>,
}

impl Carried for Dressing {
    fn names(&self) -> Vec<StringName> {
        Vec::new()
    }

    fn set_on(&self, root: &Gd<Node>) {
        // It is not under its parent yet.
        let find = |path: &NodePath| match path.to_string().strip_prefix("..") {
            Some(rest) => self.parent.get()?.get_node_or_null(&format!(".{rest}")),
            None if path.is_absolute() => self.parent.get()?.get_node_or_null(path),
            None => root.valid()?.get_node_or_null(path),
        };
        self.overrides.values.iter().for_each(|(name, value)| set_as_authored(root, name, value, find));
        if let Some(mut root) = root.valid() {
            self.overrides.groups.iter().for_each(|group| root.add_to_group_ex(group).persistent(true).done());
            for (signal, listener, flags) in &self.overrides.connections {
                if root.has_signal(signal) && listener.is_valid() && !root.is_connected(signal, listener) {
                    root.connect_flags(signal, listener, ConnectFlags::from_ord(*flags as u64));
                }
            }
        }
        self.recollection.iter().for_each(|it| it.set_on(root));
    }

    fn finish(&self, root: &Gd<Node>) {
        self.recollection.iter().for_each(|it| it.finish(root));
    }
}
