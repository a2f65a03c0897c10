//! The volumes in the tree, and what was last measured of them.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::Place;
use spawn_budget_core::ticks::{Shape, Volume, Volumes};

use crate::engine::{Link, StateCell, emit, name};
use crate::space::Spatial;
use crate::spawner::Spawner;

/// A `TickGroupVolume` of either dimension.
pub trait VolumeNode {
    fn shape(&self) -> Shape;
    fn linked(&self) -> Vec<InstanceId>;
}

/// One more than its tier, so that the default is none. Any thread may read it.
#[derive(Default)]
pub struct VolumeState(AtomicI64);

impl VolumeState {
    /// -1 while no viewer is in any volume.
    pub fn tier(&self) -> i64 {
        self.0.load(Ordering::Relaxed) - 1
    }

    /// True if that changes it.
    fn set_tier(&self, tier: i64) -> bool {
        self.0.swap(tier + 1, Ordering::Relaxed) != tier + 1
    }
}

struct Entry {
    link: Link<dyn VolumeNode>,
    spatial: Spatial,
    state: Arc<VolumeState>,
}

/// What `measure` reads of one node.
struct Reading {
    id: InstanceId,
    volume: Volume,
    linked: Vec<InstanceId>,
    state: Arc<VolumeState>,
}

impl Entry {
    fn read(&self) -> Option<Reading> {
        let (shape, linked) = self.link.read(|node| (node.shape(), node.linked()))?;
        let volume = Volume { world: self.spatial.place()?.world, to_local: self.spatial.frame()?.inverse(), shape };
        Some(Reading { id: self.link.id, volume, linked, state: self.state.clone() })
    }
}

#[derive(Default)]
struct Measured {
    /// The node of each volume.
    ids: Vec<InstanceId>,
    volumes: Volumes,
}

#[derive(Default)]
pub struct VolumeSet {
    present: StateCell<Vec<Entry>>,
    has_changed: Cell<bool>,
    measured: StateCell<Measured>,
}

impl VolumeSet {
    /// Each volume with its tier, for debug drawing.
    pub fn all(&self) -> Vec<(Volume, Option<usize>)> {
        let volumes = &self.measured.borrow().volumes;
        volumes.volumes.iter().enumerate().map(|(index, volume)| (*volume, volumes.tier_of(index))).collect()
    }

    pub(super) fn has_changed(&self) -> bool {
        self.has_changed.get()
    }

    /// The volume that holds the place, and its tier.
    pub(super) fn at(&self, place: Place) -> Option<(InstanceId, Option<usize>)> {
        let Measured { ids, volumes } = &*self.measured.borrow();
        volumes.volume_at(place).map(|index| (ids[index], volumes.tier_of(index)))
    }

    pub fn add(&self, link: Link<dyn VolumeNode>, spatial: Spatial, state: Arc<VolumeState>) {
        self.present.borrow_mut().push(Entry { link, spatial, state });
        self.has_changed.set(true);
    }

    pub fn remove(&self, node: InstanceId) {
        self.present.borrow_mut().retain(|entry| entry.link.id != node);
        self.has_changed.set(true);
    }

    /// Reads every volume, gives it its tier, and emits `tier_changed`.
    pub(super) fn measure(&self, spawner: &Spawner) {
        self.has_changed.set(false);
        let readings: Vec<_> = self.present.borrow().iter().filter_map(Entry::read).collect();
        let ids: Vec<_> = readings.iter().map(|reading| reading.id).collect();
        let indices: FxHashMap<_, _> = ids.iter().enumerate().map(|(index, id)| (*id, index)).collect();
        let mut volumes = Volumes::default();
        for (index, reading) in readings.iter().enumerate() {
            volumes.volumes.push(reading.volume);
            volumes.links.extend(reading.linked.iter().filter_map(|other| Some((index, *indices.get(other)?))));
        }
        volumes.measure(&spawner.population.borrow().viewers);
        let mut changes = Vec::new();
        for (index, reading) in readings.iter().enumerate() {
            let tier = volumes.tier_of(index).map_or(-1, |tier| tier as i64);
            if reading.state.set_tier(tier) {
                changes.push((reading.id, tier));
            }
        }
        self.measured.replace(Measured { ids, volumes });
        for (node, tier) in changes {
            emit(node, name!(c"tier_changed"), &[tier.to_variant()]);
        }
    }
}
