//! One thing's way through one request and one life, and how its ledger changes along it.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use godot::prelude::*;
use spawn_budget_core::lives::{LifeId, Reason};
use spawn_budget_core::requests::RequestId;
use spawn_budget_core::saves::{Identity, Record};

use super::first_values::FirstValues;
use super::inner_ids::inner_paths;
use super::ledger::{Filing, Ledger, Status, Thing, ThingId};
use super::member_keeper::MemberKeeper;
use super::poses::FirstPoses;
use super::saved_values::SavedValues;
use crate::engine::StateCell;
use crate::lives::{CorpseRing, Follower, Keeper, LifeSnapshot};
use crate::scenes::{Carried, Instance};

pub(super) struct ThingFollower<F: Filing> {
    ledger: Weak<Ledger<F>>,
    itself: Weak<Self>,
    /// `None` while `own` is set.
    thing: Cell<Option<ThingId>>,
    /// For one that is not in the ledger: not yet born, or taken away by the game.
    own: Cell<Option<F::Own>>,
    /// Weak, so that a pooled instance is not kept from being freed.
    instance: StateCell<Weak<Instance>>,
    /// Both `None` for one that was not followed from its spawn on. Then all about it is kept.
    first_poses: StateCell<Option<Rc<FirstPoses>>>,
    first_values: StateCell<Option<FirstValues>>,
    /// What was kept of one that the game has taken away.
    kept_aside: Cell<Option<Box<Record>>>,
}

impl<F: Filing> ThingFollower<F> {
    pub(super) fn of_new(ledger: &Rc<Ledger<F>>, own: F::Own) -> Rc<Self> {
        Self::new(ledger, None, Some(own))
    }

    pub(super) fn of_returning(ledger: &Rc<Ledger<F>>, thing: ThingId) -> Rc<Self> {
        Self::new(ledger, Some(thing), None)
    }

    fn new(ledger: &Rc<Ledger<F>>, thing: Option<ThingId>, own: Option<F::Own>) -> Rc<Self> {
        Rc::new_cyclic(|itself| Self {
            ledger: Rc::downgrade(ledger),
            itself: itself.clone(),
            thing: Cell::new(thing),
            own: Cell::new(own),
            instance: StateCell::default(),
            first_poses: StateCell::default(),
            first_values: StateCell::default(),
            kept_aside: Cell::default(),
        })
    }

    pub(super) fn thing(&self) -> Option<ThingId> {
        self.thing.get()
    }

    /// Hands all that it knows to a new follower, for a thing of another ledger.
    pub(super) fn moved_to(&self, ledger: &Rc<Ledger<F>>, thing: ThingId) -> Rc<Self> {
        let new = Self::of_returning(ledger, thing);
        new.first_poses.replace(self.first_poses.take());
        new.first_values.replace(self.first_values.take());
        new.kept_aside.set(self.kept_aside.take());
        new
    }

    /// How it differs now, but for its values, which are as they were last read. Runs no user code.
    pub(super) fn look(&self, snapshot: &LifeSnapshot) -> Record {
        let mut record = self.kept().unwrap_or_default();
        let Some((ledger, id)) = self.ledger.upgrade().zip(self.thing.get()) else { return record };
        let anchor = ledger.anchor_of(id);
        if snapshot.is_entering {
            return record;
        }
        let keeps_transform = ledger.settings.borrow().as_ref().is_none_or(|it| it.keeps_transform);
        if let Some(member) = &snapshot.member {
            record = member.clone();
            record.transform_member(anchor.frame().inverse());
        } else if record.health.take().is_some() {
            // It was a member, and has come back as an instance.
            record.extra_mut().member = None;
            record.extra_mut().given = None;
        }
        if snapshot.expires.is_some() || record.extra.is_some() {
            record.extra_mut().expires = snapshot.expires;
        }
        match &snapshot.instance {
            Some(instance) => {
                let first = self.first_poses.borrow().clone().unwrap_or_default();
                first.note_freed_parts(instance, &mut record);
                if keeps_transform {
                    first.note_poses(instance, &anchor, F::IS_PLACED, &mut record);
                }
            }
            None if keeps_transform => FirstPoses::note_position(snapshot.position, &anchor, &mut record),
            None => {}
        }
        if !keeps_transform {
            FirstPoses::forget_poses(&mut record);
        }
        record
    }

    /// Runs user code.
    pub(super) fn read_values(&self, instance: &Instance, record: &mut Record) {
        let settings = self.ledger.upgrade().and_then(|ledger| ledger.settings());
        if let Some(settings) = settings
            && let Some(root) = instance.root()
        {
            let first = self.first_values.borrow().clone().unwrap_or_default();
            settings.capture(&root, &first, record);
            if !inner_paths(record).is_empty()
                && let Some(ledger) = self.ledger.upgrade()
            {
                ledger.inner_ids(&instance.scene.packed).note(record);
            }
        }
    }

    /// Runs user code.
    pub(super) fn read_values_of_leaver(&self) {
        let Some(instance) = self.instance() else { return };
        let Some((ledger, id)) = self.ledger.upgrade().zip(self.thing.get()) else { return };
        let mut record = self.kept().unwrap_or_default();
        self.read_values(&instance, &mut record);
        // `_on_remember` may have loaded a game.
        if ledger.status(id) == Some(Status::Away) {
            ledger.edit(id, |thing| thing.kept = (!record.says_nothing()).then(|| Box::new(record)));
        }
    }

    /// For one that was taken away and is back: it is in the ledger again, and this follower's.
    pub(super) fn revive(&self) -> Option<ThingId> {
        let ledger = self.ledger.upgrade()?;
        let kept = self.kept_aside.take().map(|kept| *kept);
        let id = match (self.own.take(), self.thing.get()) {
            (Some(own), _) => ledger.insert(own, kept),
            (None, Some(id)) if ledger.status(id) == Some(Status::Gone) => {
                ledger.reset(id, kept);
                id
            }
            _ => return None,
        };
        self.take_charge(&ledger, id);
        Some(id)
    }

    fn instance(&self) -> Option<Rc<Instance>> {
        self.instance.borrow().upgrade()
    }

    fn kept(&self) -> Option<Record> {
        Some(*self.ledger.upgrade()?.things().get(self.thing.get()?)?.kept.clone()?)
    }

    fn take_charge(&self, ledger: &Ledger<F>, id: ThingId) {
        self.thing.set(Some(id));
        if let Some(itself) = self.itself.upgrade() {
            let _earlier = ledger.followers.borrow_mut().insert(id, itself);
        }
    }

    /// Its ledger and its thing, unless a load has given that another past.
    fn in_charge(&self) -> Option<(Rc<Ledger<F>>, ThingId)> {
        let (ledger, id) = self.ledger.upgrade().zip(self.thing.get())?;
        let is_in_charge = ledger.followers.borrow().get(&id).is_some_and(|it| std::ptr::eq(&**it, self));
        is_in_charge.then_some((ledger, id))
    }

    fn edit(&self, change: impl FnOnce(&mut Thing<F::Own>)) {
        if let Some((ledger, id)) = self.in_charge() {
            ledger.edit(id, change);
        }
    }

    fn go_away(ledger: &Ledger<F>, id: ThingId) {
        let _follower = ledger.followers.borrow_mut().remove(&id);
        ledger.edit(id, |thing| thing.status = Status::Away);
        ledger.has_changed.set(true);
    }

    fn go_for_good(&self, ledger: &Ledger<F>, id: ThingId) {
        let now = ledger.lives().map_or(0.0, |lives| lives.population.borrow().now());
        if ledger.keeps_the_gone.get() {
            self.kept_aside.set(self.kept().map(Box::new));
            ledger.reset(id, Some(Record { killed: Some(now), ..Record::default() }));
        } else if let Some(thing) = ledger.remove(id) {
            self.kept_aside.set(thing.kept);
            self.own.set(Some(thing.own));
            self.thing.set(None);
        }
    }

    fn saved_values(&self, ledger: &Rc<Ledger<F>>) -> SavedValues {
        let ledger = ledger.clone();
        SavedValues::of(self.kept().as_ref(), move |path| ledger.knows_file(path))
    }
}

impl<F: Filing> Follower for ThingFollower<F> {
    fn accepted(&self, request: RequestId) {
        if let Some((ledger, id)) = self.ledger.upgrade().zip(self.thing.get()) {
            self.take_charge(&ledger, id);
            ledger.edit(id, |thing| thing.status = Status::Waiting(request));
        }
    }

    fn cancelled(&self) {
        if let Some((ledger, id)) = self.in_charge() {
            Self::go_away(&ledger, id);
        }
    }

    fn born(&self, life: LifeId, instance: Option<&Rc<Instance>>) {
        if let Some(own) = self.own.take()
            && let Some(ledger) = self.ledger.upgrade()
        {
            self.take_charge(&ledger, ledger.insert(own, None));
        }
        self.instance.replace(instance.map(Rc::downgrade).unwrap_or_default());
        self.edit(|thing| thing.status = Status::Live(life));
    }

    fn died(&self) {
        let Some((ledger, id)) = self.in_charge() else { return };
        if ledger.settings.borrow().is_some() {
            ledger.edit(id, |thing| thing.kept.get_or_insert_default().extra_mut().corpse = true);
        } else {
            self.go_for_good(&ledger, id);
        }
    }

    fn corpse_ring(&self) -> CorpseRing {
        match self.in_charge() {
            None => CorpseRing::Usual,
            Some(_) if F::IS_PLACED => CorpseRing::Never,
            Some(_) => CorpseRing::OfSource,
        }
    }

    fn left(&self, snapshot: LifeSnapshot, reason: Reason) -> bool {
        let Some((ledger, id)) = self.in_charge() else { return false };
        let Some(itself) = self.itself.upgrade() else { return false };
        let record = self.look(&snapshot);
        let is_corpse = record.is_corpse();
        if !reason.is_remembered() {
            self.go_for_good(&ledger, id);
            if reason == Reason::Freed
                && let Some(instance) = snapshot.instance
            {
                ledger.note_taken_away(itself, instance);
            }
            return false;
        }
        ledger.edit(id, |thing| thing.kept = (!record.says_nothing()).then(|| Box::new(record)));
        Self::go_away(&ledger, id);
        if snapshot.instance.is_some() && !snapshot.is_entering {
            ledger.unread.borrow_mut().push(itself);
        }
        !is_corpse && ledger.things().get(id).is_some_and(|thing| F::slot(&thing.own).is_some())
    }

    fn let_go(&self) {
        if let Some((ledger, id)) = self.in_charge() {
            ledger.remove(id);
        }
    }

    fn read_state(&self) {
        if let Some(ledger) = self.ledger.upgrade() {
            ledger.read_leavers();
        }
    }

    fn owner_and_tag(&self) -> Option<(Identity, usize)> {
        if F::IS_PLACED {
            return None;
        }
        let (ledger, id) = self.in_charge()?;
        let identity = ledger.identity.borrow().clone()?;
        let tag = ledger.edit(id, |thing| {
            *thing.kept.get_or_insert_default().extra_mut().tag.get_or_insert_with(|| {
                ledger.last_tag.update(|last| last + 1);
                ledger.last_tag.get()
            })
        })?;
        Some((identity, tag))
    }

    fn memory_id(&self) -> *const () {
        self.ledger.as_ptr().cast()
    }

    fn keeper(&self) -> Option<Rc<dyn Keeper>> {
        let ledger = self.ledger.upgrade()?;
        Some(Rc::new(MemberKeeper::new(ledger.settings()?, move |path| ledger.knows_file(path))))
    }
}

impl<F: Filing> Carried for ThingFollower<F> {
    fn names(&self) -> Vec<StringName> {
        let is_returning = self.thing.get().is_some();
        let settings = self.ledger.upgrade().and_then(|ledger| ledger.settings());
        settings.filter(|_| is_returning).iter().flat_map(|it| &it.properties).map(StringName::from).collect()
    }

    fn set_on(&self, root: &Gd<Node>) {
        let Some(((ledger, id), instance)) = self.in_charge().zip(self.instance()) else { return };
        if self.kept().and_then(|kept| kept.extra).is_some_and(|extra| !extra.ids.is_empty()) {
            let ids = ledger.inner_ids(&instance.scene.packed);
            ledger.edit(id, |thing| {
                if let Some(kept) = &mut thing.kept {
                    ids.follow_renames(kept);
                }
            });
        }
        let saved = self.saved_values(&ledger);
        let settings = ledger.settings();
        if let Some(settings) = settings {
            saved.set_given(root, &settings);
            let mut first = self.first_values.take().unwrap_or_default();
            if let Some(lives) = ledger.lives()
                && instance.starts_as_authored()
            {
                first.begin(root, &settings, &lives.pool);
            }
            settings.before_ready(root, &saved, &mut first);
            self.first_values.replace(Some(first));
        }
        self.first_poses.replace(Some(Rc::new(FirstPoses::before_ready(&instance))));
    }

    fn finish(&self, root: &Gd<Node>) {
        let Some(((ledger, id), instance)) = self.in_charge().zip(self.instance()) else { return };
        let Some(lives) = ledger.lives() else { return };
        let kept = self.kept().unwrap_or_default();
        let mut poses = Rc::unwrap_or_clone(self.first_poses.take().unwrap_or_default());
        poses.after_ready(&instance, &kept, &ledger.anchor_of(id), &lives.pool);
        self.first_poses.replace(Some(Rc::new(poses)));

        let settings = ledger.settings();
        if let Some(settings) = settings {
            let mut first = self.first_values.take().unwrap_or_default();
            settings.after_ready(root, &self.saved_values(&ledger), &mut first);
            self.first_values.replace(Some(first));
        }
        if let Some(expires) = kept.extra.and_then(|extra| extra.expires) {
            let now = lives.population.borrow().now();
            lives.release_after(instance.id, expires - now);
        }
    }
}
