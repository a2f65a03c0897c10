//! A crowd as the subject of a memory: the members that scripts added, and its corpses. The members of a source are
//! that source's to keep.

use std::cell::Cell;
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use spawn_budget_core::crowds::{MemberId, is_in_reach};
use spawn_budget_core::saves::{FileName, Memory, MemoryWriter, Record};

use super::state::CrowdState;
use crate::engine::StateCell;
use crate::persistence::{Anchor, Loaded, MemberKeeper, MemoryCounts, MemorySettings, Owner, Subject, Surroundings};
use crate::space::Dimension;
use crate::spawner::Spawner;

/// The name of a record which says that the others have taken the place of the crowd's first members.
const FIRST_MEMBERS: &str = "@first";

pub(super) struct CrowdMemory {
    crowd: Rc<CrowdState>,
    dimension: &'static dyn Dimension,
    anchor: Anchor,
    keeps_transform: Cell<bool>,
    /// The scenes of its level, whose built-in resources a save may name.
    files: Rc<StateCell<Vec<String>>>,
    /// A save that came before the first members were known.
    pending: StateCell<Option<Loaded>>,
    has_replaced_the_first: Cell<bool>,
    /// Those that the crowd has no room for.
    waiting: StateCell<Vec<Record>>,
}

impl CrowdMemory {
    pub fn new(crowd: Rc<CrowdState>, dimension: &'static dyn Dimension, level: Option<Gd<Node>>) -> Self {
        let anchor = Anchor::default();
        anchor.set(level.and_then(|level| dimension.spatial(&level)));
        Self {
            crowd,
            dimension,
            anchor,
            keeps_transform: Cell::default(),
            files: Rc::default(),
            pending: StateCell::default(),
            has_replaced_the_first: Cell::default(),
            waiting: StateCell::default(),
        }
    }

    fn is_arriving(&self) -> bool {
        self.crowd.first_members.borrow().is_none()
    }

    /// What scripts have added by the first tick, as in `_ready`, they add on every visit. Runs user code.
    fn finish_arriving(&self, spawner: &Spawner) {
        if !self.is_arriving() {
            return;
        }
        let first = self.added_members(spawner).into_iter().map(|(_, record)| record).collect();
        self.crowd.first_members.replace(Some(first));
        if let Some(memory) = self.pending.take() {
            self.replace_members(spawner, memory);
        }
    }

    /// Runs user code.
    fn added_members(&self, spawner: &Spawner) -> Vec<(MemberId, Record)> {
        let to_level = self.anchor.frame().inverse();
        let mut ids: Vec<_> = self.crowd.members(|members| members.ids().collect());
        ids.retain(|id| !self.crowd.lives.borrow().contains_key(id));
        let record_of = |id| {
            let record = self.crowd.record_of(&spawner.lives, id)?;
            Some((id, placed(record, self.crowd.members(|members| members.position(id))?, to_level)))
        };
        ids.into_iter().filter_map(record_of).collect()
    }

    fn replace_corpses(&self, corpses: Vec<Record>) {
        let to_world = self.anchor.frame();
        self.crowd.members(|members| {
            members.forget_the_dying();
            for (record, position) in corpses.into_iter().filter_map(|record| unplaced(record, to_world)) {
                if let Some(saved) = record.member() {
                    members.restore_corpse(position, saved);
                }
            }
        });
    }

    /// Runs user code.
    fn replace_members(&self, spawner: &Spawner, memory: Loaded) {
        let (marks, saved): (Vec<_>, Vec<_>) =
            memory.records.into_iter().map(|(_, record)| record).partition(|record| *record.name == *FIRST_MEMBERS);
        let (corpses, saved): (Vec<_>, Vec<_>) = saved.into_iter().partition(is_a_corpse);
        self.replace_corpses(corpses);
        self.has_replaced_the_first.set(!marks.is_empty());
        let mut wanted =
            if marks.is_empty() { self.crowd.first_members.borrow().clone() } else { None }.unwrap_or_default();
        wanted.extend(saved);

        // Those that are as they should be keep their ids, as when the same level returns to the tree.
        let present = self.added_members(spawner);
        let kept = present.iter().zip(&wanted).take_while(|((_, one), other)| are_alike(one, other)).count();
        self.waiting.replace(wanted.into_iter().skip(kept).rev().collect());
        for (id, _) in present.into_iter().skip(kept) {
            self.crowd.take_out(Some(spawner), id);
        }
        self.add_those_that_fit();
    }

    fn add_those_that_fit(&self) {
        let to_world = self.anchor.frame();
        let keeper = self.crowd.belongings.keeper.borrow().clone();
        let next = || self.waiting.borrow_mut().pop();
        while self.crowd.members(|members| members.room()) > 0
            && let Some(record) = next()
        {
            let Some((record, position)) = unplaced(record, to_world) else { continue };
            let home = record.member().filter(|member| !member.is_sent && !self.keeps_transform.get());
            if let Some(member) = self.crowd.add_new(home.map_or(position, |member| member.home.into()), None) {
                self.crowd.restore(member, &record, keeper.as_deref(), true);
            }
        }
    }
}

impl Subject for CrowdMemory {
    fn set_settings(&self, settings: Rc<MemorySettings>) {
        self.keeps_transform.set(settings.keeps_transform);
        let files = self.files.clone();
        let keeper = MemberKeeper::new(settings, move |path| files.borrow().iter().any(|file| file == path));
        let _earlier = self.crowd.belongings.keeper.replace(Some(Rc::new(keeper)));
    }

    fn attach(self: Rc<Self>, _spawner: &Spawner, owner: &Owner) {
        self.files.replace(owner.files().into_iter().collect());
    }

    fn detach(&self, _spawner: &Spawner) {
        let _keeper = self.crowd.belongings.keeper.take();
    }

    fn has_work(&self) -> bool {
        self.is_arriving() || !self.waiting.borrow().is_empty()
    }

    fn tick(self: Rc<Self>, around: Surroundings) {
        self.finish_arriving(around.spawner);
        self.add_those_that_fit();
    }

    fn snapshot(&self, spawner: &Spawner) -> Memory {
        self.finish_arriving(spawner);
        let is_doomed = |id| self.crowd.life_of(id).is_some_and(|life| spawner.lives.is_doomed(life));
        let living =
            self.added_members(spawner).into_iter().filter(|(id, _)| !is_doomed(*id)).map(|(_, record)| record);
        let mut writer = MemoryWriter::new(spawner.population.borrow().now());
        let no_scene = FileName::default();
        for record in living.chain(self.waiting.borrow().iter().rev().cloned()) {
            writer.add(&no_scene, record);
        }
        let to_level = self.anchor.frame().inverse();
        for (position, saved) in self.crowd.members(|members| members.save_corpses()) {
            let mut record = Record::default();
            record.extra_mut().member = Some(saved);
            writer.add(&no_scene, placed(record, position, to_level));
        }
        let had_first_members = self.crowd.first_members.borrow().as_ref().is_some_and(|first| !first.is_empty());
        if had_first_members || self.has_replaced_the_first.get() {
            writer.add(&no_scene, Record { name: FIRST_MEMBERS.into(), ..Record::default() });
        }
        writer.finish()
    }

    fn restore(self: Rc<Self>, spawner: &Spawner, memory: Option<Loaded>) {
        if self.is_arriving() {
            self.pending.replace(memory);
        } else {
            self.replace_members(spawner, memory.unwrap_or_default());
        }
    }

    fn counts(&self, _spawner: &Spawner) -> MemoryCounts {
        MemoryCounts { away: self.waiting.borrow().len(), killed: 0 }
    }

    /// Its members are there for as long as it is.
    fn is_attended(&self, _spawner: &Spawner) -> bool {
        true
    }

    fn scenes(&self, _spawner: &Spawner) -> Vec<String> {
        Vec::new()
    }

    fn unclaimed(&self, _spawner: &Spawner, _with_generated: bool) -> Vec<String> {
        if self.waiting.borrow().is_empty() { Vec::new() } else { vec!["members beyond its capacity".into()] }
    }

    fn anchor(&self) -> Option<(&Anchor, &'static dyn Dimension)> {
        Some((&self.anchor, self.dimension))
    }
}

fn are_alike(one: &Record, other: &Record) -> bool {
    let has_belongings =
        |it: &Record| it.state.is_some() || it.extra.as_ref().is_some_and(|extra| extra.given.is_some());
    let is_plain = !has_belongings(one) && !has_belongings(other);
    is_plain && one.place == other.place && one.health == other.health && one.member() == other.member()
}

fn is_a_corpse(record: &Record) -> bool {
    record.member().is_some_and(|member| member.dead_for.is_some())
}

fn placed(mut record: Record, position: Vec3, to_level: Affine3A) -> Record {
    record.place = Some(Affine3A::from_translation(to_level.transform_point3(position)).to_cols_array());
    record.transform_member(to_level);
    record
}

/// In world space. `None` for a record that is no member's.
fn unplaced(mut record: Record, to_world: Affine3A) -> Option<(Record, Vec3)> {
    record.transform_member(to_world);
    let position = to_world.transform_point3(record.position()?.into());
    (is_in_reach(position) && is_in_reach(record.member()?.home.into())).then_some((record, position))
}
