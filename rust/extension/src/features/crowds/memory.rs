//! A crowd as the subject of a memory: the members that scripts added. Those of a source are that source's to keep.

use std::cell::Cell;
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use spawn_budget_core::crowds::{MemberId, MemberState};
use spawn_budget_core::saves::{FileName, MemberExtra, Memory, MemoryWriter, Record};

use super::state::CrowdState;
use crate::engine::StateCell;
use crate::persistence::{Anchor, Loaded, MemoryCounts, MemorySettings, Owner, Subject, Surroundings};
use crate::space::Dimension;
use crate::spawner::Spawner;

/// The name of a record which says that the others have taken the place of the crowd's first members.
const FIRST_MEMBERS: &str = "@first";
/// In metres, and in metres a second. Further out, a float cannot tell one member from the next.
const FURTHEST: f32 = 1e6;

pub(super) struct CrowdMemory {
    crowd: Rc<CrowdState>,
    dimension: &'static dyn Dimension,
    anchor: Anchor,
    keeps_transform: Cell<bool>,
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
        let first = self.added_members().into_iter().map(|(_, record)| record).collect();
        self.crowd.first_members.replace(Some(first));
        if let Some(memory) = self.pending.take() {
            self.replace_members(spawner, memory);
        }
    }

    fn added_members(&self) -> Vec<(MemberId, Record)> {
        let to_level = self.anchor.frame().inverse();
        let of_sources = self.crowd.lives.borrow();
        self.crowd.members(|members| {
            let added = members.ids().filter(|id| !of_sources.contains_key(id));
            added.filter_map(|id| Some((id, record_of(&members.state_of(id)?, to_level)))).collect()
        })
    }

    /// Runs user code.
    fn replace_members(&self, spawner: &Spawner, memory: Loaded) {
        let (marks, saved): (Vec<_>, Vec<_>) =
            memory.records.into_iter().map(|(_, record)| record).partition(|record| *record.name == *FIRST_MEMBERS);
        self.has_replaced_the_first.set(!marks.is_empty());
        let mut wanted =
            if marks.is_empty() { self.crowd.first_members.borrow().clone() } else { None }.unwrap_or_default();
        wanted.extend(saved);

        // Those that are as they should be keep their ids, as when the same level returns to the tree.
        let present = self.added_members();
        let kept = present.iter().zip(&wanted).take_while(|((_, one), other)| are_alike(one, other)).count();
        self.waiting.replace(wanted.into_iter().skip(kept).rev().collect());
        for (id, _) in present.into_iter().skip(kept) {
            self.crowd.take_out(Some(spawner), id);
        }
        self.add_those_that_fit();
    }

    fn add_those_that_fit(&self) {
        let to_world = self.anchor.frame();
        while self.crowd.members(|members| members.room()) > 0
            && let Some(record) = self.waiting.borrow_mut().pop()
        {
            if let Some(mut state) = state_of(&record, to_world) {
                if !self.keeps_transform.get() {
                    state.position = state.home;
                }
                self.crowd.members(|members| members.add_as(&state));
            }
        }
    }
}

impl Subject for CrowdMemory {
    fn set_settings(&self, settings: Rc<MemorySettings>) {
        self.keeps_transform.set(settings.keeps_transform);
    }

    fn attach(self: Rc<Self>, _spawner: &Spawner, _owner: &Owner) {}

    fn detach(&self, _spawner: &Spawner) {}

    fn has_work(&self) -> bool {
        self.is_arriving() || !self.waiting.borrow().is_empty()
    }

    fn tick(self: Rc<Self>, around: Surroundings) {
        self.finish_arriving(around.spawner);
        self.add_those_that_fit();
    }

    fn snapshot(&self, spawner: &Spawner) -> Memory {
        self.finish_arriving(spawner);
        for member in self.crowd.members_with_stand_ins() {
            self.crowd.read_health(&spawner.lives, member);
        }
        let is_doomed = |id| self.crowd.life_of(id).is_some_and(|life| spawner.lives.is_doomed(life));
        let living = self.added_members().into_iter().filter(|(id, _)| !is_doomed(*id)).map(|(_, record)| record);
        let mut writer = MemoryWriter::new(spawner.population.borrow().now());
        let no_scene = FileName::default();
        for record in living.chain(self.waiting.borrow().iter().rev().cloned()) {
            writer.add(&no_scene, record);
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

fn record_of(state: &MemberState, to_level: Affine3A) -> Record {
    let place = Affine3A::from_translation(to_level.transform_point3(state.position));
    let health = Some(state.health.clamp(f32::MIN, f32::MAX)).filter(|health| health.is_finite());
    let mut record = Record { place: Some(place.to_cols_array()), health, ..Record::default() };
    record.extra_mut().member = Some(MemberExtra {
        facing: to_level.transform_vector3(state.facing).into(),
        home: to_level.transform_point3(state.home).into(),
        velocity: to_level.transform_vector3(state.velocity).into(),
        color: state.color.map(f32::from),
    });
    record
}

/// `None` for a record that is no member's.
fn state_of(record: &Record, to_world: Affine3A) -> Option<MemberState> {
    let member = record.extra.as_ref()?.member?;
    let state = MemberState {
        position: to_world.transform_point3(record.position()?.into()),
        facing: to_world.transform_vector3(member.facing.into()),
        health: record.health?,
        home: to_world.transform_point3(member.home.into()),
        velocity: to_world.transform_vector3(member.velocity.into()),
        color: member.color.map(|channel| channel as u8),
    };
    [state.position, state.home, state.velocity].into_iter().all(is_in_reach).then_some(state)
}

pub(super) fn is_in_reach(vector: Vec3) -> bool {
    vector.abs().cmplt(Vec3::splat(FURTHEST)).all()
}

fn are_alike(one: &Record, other: &Record) -> bool {
    let member = |record: &Record| record.extra.as_ref()?.member;
    one.place == other.place && one.health == other.health && member(one) == member(other)
}
