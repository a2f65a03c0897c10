//! A streamer on the authority of a co-op game: finding what has changed, and who has a node for what.

use std::cell::Cell;
use std::rc::Rc;

use godot::global::var_to_bytes;
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use spawn_budget_core::wire::things::{Changes, Difference, Dropped, Presence, ThingNotice, hash_of};
use spawn_budget_core::wire::{Interest, Number, Sender, Subject, decode};

use super::mirroring::{Mirroring, Shown};
use super::state::StreamerState;
use crate::engine::{StateCell, name, nodes_from};
use crate::persistence::ThingId;
use crate::sharing::{Mirror, PeerView, Role, Shared};
use crate::spawner::Spawner;

/// Each live thing is looked at once in so many ticks, or less often if that would be more than so many a tick.
const TICKS_PER_ROUND: usize = 6;
const MOST_LOOKS_PER_TICK: usize = 64;

#[derive(Default)]
pub struct Sharing {
    pub role: Cell<Role>,
    /// It may go online later, when its instances are there already.
    pub has_a_synchronizer: Cell<bool>,
    pub mirroring: Mirroring,
    changes: StateCell<Changes>,
    cursor: Cell<usize>,
    /// By peer: the things with a MultiplayerSynchronizer that it has a node for.
    present: StateCell<FxHashMap<i32, FxHashSet<[u8; 4]>>>,
}

struct View {
    state: Rc<StreamerState>,
    sent: u64,
    peer: Option<i32>,
    edition: u32,
}

impl Shared for StreamerState {
    fn subject(&self) -> Subject {
        Subject::Streamer
    }

    fn set_role(self: Rc<Self>, spawner: &Spawner, role: Role) {
        if (self.sharing.role.replace(role) == Role::Peer) != (role == Role::Peer) {
            self.limit_visibility_of_the_live(spawner, role != Role::Peer);
        }
        self.sharing.changes.take();
        self.sharing.mirroring.forget();
        let differs = |name: &&Rc<str>| self.records.named(name).is_some_and(|id| self.may_differ(id));
        let names =
            (role == Role::Authority).then(|| self.records.filing().by_name.keys().filter(differs).cloned().collect());
        self.records.filing().edited.replace(names);
    }

    fn gather(&self, spawner: &Spawner) {
        let edited = self.records.filing().edited.borrow_mut().as_mut().map(std::mem::take).unwrap_or_default();
        for name in edited {
            self.publish(spawner, &name);
        }
        let count = self.active.borrow().len();
        for _ in 0..count.div_ceil(TICKS_PER_ROUND).min(MOST_LOOKS_PER_TICK) {
            self.sharing.cursor.update(|cursor| (cursor + 1) % count);
            let id = self.active.borrow().get(self.sharing.cursor.get()).copied();
            if let Some(name) = id.and_then(|id| Some(self.records.things().get(id)?.own.name.clone())) {
                self.publish(spawner, &name);
            }
        }
    }

    fn new_view(self: Rc<Self>) -> Box<dyn PeerView> {
        Box::new(View { state: self, sent: 0, peer: None, edition: 0 })
    }

    fn new_mirror(self: Rc<Self>, spawner: &Spawner) -> Box<dyn Mirror> {
        Box::new(Shown::new(self, spawner))
    }
}

impl StreamerState {
    /// Whether that peer may be sent what a MultiplayerSynchronizer in that thing says.
    pub(super) fn is_shown_to(&self, peer: i32, thing: [u8; 4]) -> bool {
        self.sharing.role.get() != Role::Authority
            || self.sharing.present.borrow().get(&peer).is_some_and(|it| it.contains(&thing))
    }

    fn limit_visibility_of_the_live(&self, spawner: &Spawner, is_limited: bool) {
        let read = |id: &ThingId| {
            let things = self.records.things();
            let thing = things.get(*id)?;
            let instance = spawner.lives.present_instance(thing.life()?).filter(|it| it.scene.has_synchronizer())?;
            Some((instance.root()?, thing.own.name.clone()))
        };
        let live: Vec<_> = self.active.borrow().iter().filter_map(read).collect();
        let Some(streamer) = self.node() else { return };
        for (root, name) in live {
            limit_visibility(&root, &streamer, &name, is_limited);
        }
    }

    fn may_differ(&self, id: ThingId) -> bool {
        self.records.things().get(id).is_some_and(|thing| thing.may_differ())
    }

    fn publish(&self, spawner: &Spawner, name: &Rc<str>) {
        let difference = match self.records.named(name) {
            Some(id) => {
                let difference = Difference::of(self.records.look_at(id, &spawner.lives).as_ref());
                let known = self.sharing.changes.borrow().of(name).and_then(|known| known.dropped.clone());
                let dropped = if difference.is_gone { None } else { self.as_dropped(id, known) };
                difference.with_dropped(dropped)
            }
            None => Difference::gone(),
        };
        self.sharing.changes.borrow_mut().set(name, difference);
    }

    fn as_dropped(&self, id: ThingId, known: Option<Rc<Dropped>>) -> Option<Rc<Dropped>> {
        let things = self.records.things();
        let record = things.get(id).map(|thing| &thing.own).filter(|record| record.is_dropped_item())?;
        let home = record.authored.to_cols_array().map(Number::of);
        if let Some(known) = known.filter(|known| known.scene == record.file.name.path && known.home == home) {
            return Some(known);
        }
        let scene = record.file.name.path.clone();
        let (overrides, kept) = (record.overrides.clone(), things[id].kept.clone());
        drop(things);
        // One that has come from a save has them only as the save wrote them.
        let saved = || Some(self.records.settings()?.read_given(kept.as_ref()?));
        let values = overrides.map(|it| it.values.to_vec()).or_else(saved).unwrap_or_default();
        let values = values.iter().filter(|(_, value)| value.get_type() != VariantType::OBJECT);
        let given: VarDictionary = values.map(|(name, value)| (name.to_variant(), value.clone())).collect();
        Some(Rc::new(Dropped { scene, home, given: var_to_bytes(&given.to_variant()).to_vec() }))
    }
}

impl PeerView for View {
    fn write(&mut self, _spawner: &Spawner, _interest: &Interest, sender: &mut Sender, is_its_turn: bool) {
        if is_its_turn {
            self.state.sharing.changes.borrow().write(&mut self.sent, sender);
        }
    }

    fn hear(&mut self, peer: i32, request: &[u8], sender: &mut Sender) {
        if let Some(Presence { edition, things }) = decode::<Presence>(request).filter(|it| it.edition > self.edition) {
            self.edition = edition;
            self.peer = Some(peer);
            self.state.sharing.present.borrow_mut().insert(peer, things.into_iter().collect());
            sender.push(&ThingNotice::Heard(edition));
        }
    }
}

impl Drop for View {
    fn drop(&mut self) {
        if let Some(peer) = self.peer {
            self.state.sharing.present.borrow_mut().remove(&peer);
        }
    }
}

/// Has each MultiplayerSynchronizer in a new instance speak only to the peers that have it too.
///
/// Not on a peer: with a filter, Godot prints an error in each frame once the connection has been closed.
pub(super) fn limit_visibility(root: &Gd<Node>, streamer: &Gd<Node>, name: &str, is_limited: bool) {
    let filter = streamer.callable(name!(c"_is_shown_to")).bind(vslice![i64::from(u32::from_le_bytes(hash_of(name)))]);
    for mut node in nodes_from(root.clone()).into_iter().filter(|node| node.is_class("MultiplayerSynchronizer")) {
        // This also takes that of an earlier life, which Godot counts as equal.
        node.call("remove_visibility_filter", vslice![filter]);
        if is_limited {
            node.call("add_visibility_filter", vslice![filter]);
        }
    }
}
