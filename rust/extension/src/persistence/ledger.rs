//! The things that one source, director or streamer has to bring back, and where each of them stands.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use glam::Affine3A;
use godot::prelude::*;
use rustc_hash::FxHashMap;
use slotmap::SlotMap;
use spawn_budget_core::lives::{LifeId, Reason};
use spawn_budget_core::requests::RequestId;
use spawn_budget_core::saves::{FileName, Identity, Record};

use super::follower::ThingFollower;
use super::inner_ids::InnerIds;
use super::taken_away::TakenAway;
use super::{Anchor, MemorySettings, Owner};
use crate::engine::StateCell;
use crate::engine::files::file_named;
use crate::lives::{Follower, Lives, Returning};
use crate::space::Dimension;
use crate::spawner::Spawner;

slotmap::new_key_type! {
    pub struct ThingId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Away,
    Waiting(RequestId),
    /// Alive, or a corpse.
    Live(LifeId),
    Gone,
}

impl Status {
    /// Whether it waits or is there.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Waiting(_) | Self::Live(_))
    }
}

pub struct Thing<Own> {
    pub status: Status,
    /// How it differed when it last left. `None` for one that is as its level says.
    pub kept: Option<Box<Record>>,
    /// What only its feature knows.
    pub own: Own,
}

impl<Own> Thing<Own> {
    pub fn is_corpse(&self) -> bool {
        self.kept.as_ref().is_some_and(|kept| kept.is_corpse())
    }

    pub fn life(&self) -> Option<LifeId> {
        if let Status::Live(life) = self.status { Some(life) } else { None }
    }

    pub fn place(&self) -> Option<Affine3A> {
        Some(Affine3A::from_cols_array(&self.kept.as_ref()?.place?))
    }
}

/// How a feature finds its things. It runs no user code.
pub trait Filing: Default + 'static {
    type Own: 'static;
    /// A streamer's: its things are part of the level, where a source's are spawned into it.
    const IS_PLACED: bool;

    /// The thing has been added or edited. `is_removed` for the last call.
    fn refile(&mut self, id: ThingId, thing: &mut Thing<Self::Own>, is_removed: bool);
    /// The slot of its source that it holds.
    fn slot(own: &Self::Own) -> Option<usize>;
    /// Where its level puts it.
    fn authored_place(own: &Self::Own) -> Option<Affine3A>;
    /// What its places are relative to, if that is not the ledger's anchor.
    fn anchor(own: &Self::Own) -> Option<&Rc<Anchor>>;
}

pub struct Ledger<F: Filing> {
    pub anchor: Rc<Anchor>,
    pub dimension: Cell<Option<&'static dyn Dimension>>,
    /// `None` without a memory. Places and freed children are kept even then.
    pub settings: StateCell<Option<Rc<MemorySettings>>>,
    /// Whose it is, for the memories inside its instances.
    pub(super) identity: StateCell<Option<Identity>>,
    /// One has gone away, or has lost its request.
    pub has_changed: Cell<bool>,
    /// The killed stay in it, as `Gone`.
    pub keeps_the_gone: Cell<bool>,
    things: StateCell<SlotMap<ThingId, Thing<F::Own>>>,
    filing: StateCell<F>,
    /// Of those that wait or are present. Any other follower has no say.
    pub(super) followers: StateCell<FxHashMap<ThingId, Rc<ThingFollower<F>>>>,
    /// Those that have left, and whose state is yet to be read.
    pub(super) unread: StateCell<Vec<Rc<ThingFollower<F>>>>,
    pub(super) taken_away: StateCell<Vec<TakenAway<F>>>,
    pub(super) last_tag: Cell<usize>,
    lives: StateCell<Weak<Lives>>,
    /// By path: each scene that its owner has named.
    files: StateCell<FxHashMap<String, Rc<FileName>>>,
    inner_ids: StateCell<FxHashMap<GString, Rc<InnerIds>>>,
}

impl<F: Filing> Default for Ledger<F> {
    fn default() -> Self {
        Self {
            anchor: Rc::default(),
            dimension: Cell::default(),
            settings: StateCell::default(),
            identity: StateCell::default(),
            has_changed: Cell::default(),
            keeps_the_gone: Cell::new(F::IS_PLACED),
            things: StateCell::default(),
            filing: StateCell::default(),
            followers: StateCell::default(),
            unread: StateCell::default(),
            taken_away: StateCell::default(),
            last_tag: Cell::default(),
            lives: StateCell::default(),
            files: StateCell::default(),
            inner_ids: StateCell::default(),
        }
    }
}

impl<F: Filing> Ledger<F> {
    pub fn open(&self, spawner: &Spawner, dimension: &'static dyn Dimension) {
        self.lives.replace(Rc::downgrade(&spawner.lives));
        self.dimension.set(Some(dimension));
    }

    /// From then on a save may name a resource that is built into the owner's level.
    pub fn set_owner(&self, owner: &Owner) {
        self.identity.replace(Some(owner.identity.clone()));
        for path in owner.files() {
            self.file_of(&path);
        }
    }

    pub(super) fn lives(&self) -> Option<Rc<Lives>> {
        self.lives.borrow().upgrade()
    }

    pub fn settings(&self) -> Option<Rc<MemorySettings>> {
        self.settings.borrow().clone()
    }

    pub fn things(&self) -> impl std::ops::Deref<Target = SlotMap<ThingId, Thing<F::Own>>> {
        self.things.borrow()
    }

    pub fn filing(&self) -> impl std::ops::Deref<Target = F> {
        self.filing.borrow()
    }

    pub fn status(&self, id: ThingId) -> Option<Status> {
        Some(self.things.borrow().get(id)?.status)
    }

    pub(super) fn anchor_of(&self, id: ThingId) -> Rc<Anchor> {
        self.things.borrow().get(id).and_then(|thing| F::anchor(&thing.own)).unwrap_or(&self.anchor).clone()
    }

    /// With its UID, which is asked for once.
    pub fn file_of(&self, path: &str) -> Rc<FileName> {
        if let Some(file) = self.files.borrow().get(path) {
            return file.clone();
        }
        let file = Rc::new(file_named(&GString::from(path)));
        self.files.borrow_mut().insert(path.to_owned(), file.clone());
        file
    }

    pub(super) fn knows_file(&self, path: &str) -> bool {
        self.files.borrow().contains_key(path)
    }

    /// It is away, or gone if `kept` says that it was killed and left no corpse.
    pub fn insert(&self, own: F::Own, kept: Option<Record>) -> ThingId {
        let id = self.things.borrow_mut().insert(Thing { status: Status::Away, kept: None, own });
        self.reset(id, kept);
        id
    }

    /// Gives it another past. Its request or its life is the caller's to end, and has no more say.
    pub fn reset(&self, id: ThingId, kept: Option<Record>) {
        let _follower = self.followers.borrow_mut().remove(&id);
        let is_gone = kept.as_ref().is_some_and(|kept| kept.killed.is_some());
        if let Some(tag) = kept.as_ref().and_then(|kept| kept.extra.as_ref()?.tag) {
            self.last_tag.update(|last| last.max(tag));
        }
        self.edit(id, |thing| {
            thing.status = if is_gone { Status::Gone } else { Status::Away };
            thing.kept = kept.map(Box::new);
        });
        self.has_changed.set(true);
    }

    /// The change must drop no Variant.
    pub fn edit<R>(&self, id: ThingId, change: impl FnOnce(&mut Thing<F::Own>) -> R) -> Option<R> {
        let mut things = self.things.borrow_mut();
        let thing = things.get_mut(id)?;
        let result = change(thing);
        self.filing.borrow_mut().refile(id, thing, false);
        Some(result)
    }

    /// Its request or its life is the caller's to end.
    pub fn remove(&self, id: ThingId) -> Option<Thing<F::Own>> {
        let _follower = self.followers.borrow_mut().remove(&id);
        let mut thing = self.things.borrow_mut().remove(id)?;
        self.filing.borrow_mut().refile(id, &mut thing, true);
        Some(thing)
    }

    /// Removes all. Their requests and lives are the caller's to end.
    pub fn clear(&self) -> Vec<Thing<F::Own>> {
        self.forget_leavers();
        let ids: Vec<_> = self.things.borrow().keys().collect();
        ids.into_iter().filter_map(|id| self.remove(id)).collect()
    }

    /// For a load: those that have left belong to another past. A placed thing that is being carried can still be
    /// put back, if it is gone in that past too.
    pub fn forget_leavers(&self) {
        self.unread.take();
        if !F::IS_PLACED {
            self.taken_away.take();
        }
    }

    /// Of those that wait or are present, in a steady order.
    pub fn active(&self) -> Vec<(ThingId, Status)> {
        let mut ids: Vec<_> = self.followers.borrow().keys().copied().collect();
        ids.sort_unstable();
        ids.into_iter().filter_map(|id| Some((id, self.status(id)?))).collect()
    }

    /// For one whose life is about to begin, or began before its memory came.
    pub fn follow_new(self: &Rc<Self>, own: F::Own) -> Rc<dyn Follower> {
        ThingFollower::of_new(self, own)
    }

    /// What its request needs, for one that is away.
    pub fn returning(self: &Rc<Self>, id: ThingId) -> Option<Returning> {
        let dimension = self.dimension.get()?;
        let things = self.things.borrow();
        let thing = things.get(id)?;
        let kept = thing.kept.as_deref();
        let home = kept.and_then(|kept| kept.extra.as_ref()?.home).map(|home| Affine3A::from_cols_array(&home));
        let home = home.or(F::authored_place(&thing.own)).or(thing.place());
        let anchor = F::anchor(&thing.own).unwrap_or(&self.anchor);
        let position = kept.and_then(Record::position).map(|at| anchor.frame().transform_point3(at.into()));
        let mut member = kept.filter(|kept| kept.health.is_some()).cloned();
        if let Some(member) = &mut member {
            member.transform_member(anchor.frame());
        }
        Some(Returning {
            pose: home.and_then(|home| anchor.pose_of(home, dimension)),
            position,
            has_moved: thing.place().is_some_and(|place| Some(place) != home),
            slot: if thing.is_corpse() { None } else { F::slot(&thing.own) },
            member: member.map(Rc::new),
            is_corpse: thing.is_corpse(),
            follower: ThingFollower::of_returning(self, id),
        })
    }

    /// How those that are present differ at this moment. One that is about to be freed reads as killed.
    /// Runs user code.
    pub fn read_the_live(&self, lives: &Lives) -> FxHashMap<ThingId, Record> {
        self.read_leavers();
        // All are looked at before any `_on_remember` can end one.
        let mut seen = Vec::new();
        for (id, status) in self.active() {
            let follower = self.followers.borrow().get(&id).cloned();
            if let (Status::Live(life), Some(follower)) = (status, follower)
                && let Some(snapshot) = lives.snapshot(life)
            {
                let record = if lives.is_doomed(life) { None } else { Some(follower.look(&snapshot)) };
                seen.push((id, follower, snapshot, record));
            }
        }
        let now = lives.population.borrow().now();
        let mut records = FxHashMap::default();
        for (id, follower, snapshot, record) in seen {
            let Some(mut record) = record else {
                records.insert(id, Record { killed: Some(now), ..Record::default() });
                continue;
            };
            if let Some(instance) = snapshot.instance
                && !snapshot.is_entering
            {
                follower.read_values(&instance, &mut record);
            }
            records.insert(id, record);
        }
        self.read_leavers();
        records
    }

    /// How one differs at this moment, but for its values. `None` for one that is as its level says. Runs no user code.
    pub fn look_at(&self, id: ThingId, lives: &Lives) -> Option<Record> {
        let follower = self.followers.borrow().get(&id).cloned();
        if let (Some(Status::Live(life)), Some(follower)) = (self.status(id), follower)
            && let Some(snapshot) = lives.snapshot(life)
        {
            return Some(follower.look(&snapshot));
        }
        let things = self.things.borrow();
        let thing = things.get(id)?;
        let gone = (thing.status == Status::Gone).then(|| Record { killed: Some(0.0), ..Record::default() });
        gone.or_else(|| thing.kept.as_deref().cloned())
    }

    /// Runs user code.
    pub(super) fn read_leavers(&self) {
        let next = || self.unread.borrow_mut().pop();
        while let Some(follower) = next() {
            follower.read_values_of_leaver();
        }
    }

    /// Whether both have had a memory, and that is the same one.
    pub fn has_the_owner_of(&self, other: &Self) -> bool {
        match (&*self.identity.borrow(), &*other.identity.borrow()) {
            (Some(own), Some(other)) => own.address.key == other.address.key,
            _ => false,
        }
    }

    /// Of the nodes inside that scene.
    pub(super) fn inner_ids(&self, scene: &Gd<PackedScene>) -> Rc<InnerIds> {
        let path = scene.get_path();
        if let Some(known) = self.inner_ids.borrow().get(&path) {
            return known.clone();
        }
        let ids = Rc::new(InnerIds::of(scene));
        self.inner_ids.borrow_mut().insert(path, ids.clone());
        ids
    }
}

/// Cancels those requests and ends those lives. Runs user code.
pub fn end_all(spawner: &Spawner, statuses: impl IntoIterator<Item = Status>, reason: Reason) {
    let mut lives = Vec::new();
    for status in statuses {
        match status {
            Status::Waiting(request) => _ = spawner.population.borrow_mut().cancel(request),
            Status::Live(life) => lives.push(life),
            Status::Away | Status::Gone => {}
        }
    }
    spawner.lives.end_all(&lives, reason);
    spawner.requests.announce_cancellations();
}
