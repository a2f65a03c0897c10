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
}

type Entry = (Link<dyn VolumeNode>, Spatial, Arc<VolumeState>);

#[derive(Default)]
pub struct VolumeSet {
    present: StateCell<Vec<Entry>>,
    has_changed: Cell<bool>,
    measured: StateCell<(Vec<InstanceId>, Volumes)>,
}

impl VolumeSet {
    /// Each volume with its tier, for debug drawing.
    pub fn all(&self) -> Vec<(Volume, Option<usize>)> {
        let volumes = &self.measured.borrow().1;
        volumes.volumes.iter().enumerate().map(|(index, volume)| (*volume, volumes.tier_of(index))).collect()
    }

    pub(super) fn has_changed(&self) -> bool {
        self.has_changed.get()
    }

    /// The volume that holds the place, and its tier.
    pub(super) fn at(&self, place: Place) -> Option<(InstanceId, Option<usize>)> {
        let (ids, volumes) = &*self.measured.borrow();
        volumes.volume_at(place).map(|index| (ids[index], volumes.tier_of(index)))
    }

    pub fn add(&self, link: Link<dyn VolumeNode>, spatial: Spatial, state: Arc<VolumeState>) {
        self.present.borrow_mut().push((link, spatial, state));
        self.has_changed.set(true);
    }

    pub fn remove(&self, node: InstanceId) {
        self.present.borrow_mut().retain(|(link, ..)| link.id != node);
        self.has_changed.set(true);
    }

    pub(super) fn measure(&self, spawner: &Spawner) {
        self.has_changed.set(false);
        let read = |(link, spatial, state): &Entry| {
            let (shape, linked) = link.read(|node| (node.shape(), node.linked()))?;
            let volume = Volume { world: spatial.place()?.world, to_local: spatial.frame()?.inverse(), shape };
            Some((link.id, volume, linked, state.clone()))
        };
        let nodes: Vec<_> = self.present.borrow().iter().filter_map(read).collect();
        let indices: FxHashMap<_, _> = nodes.iter().enumerate().map(|(index, (id, ..))| (*id, index)).collect();
        let mut volumes = Volumes::default();
        for (index, (_, volume, linked, _)) in nodes.iter().enumerate() {
            volumes.volumes.push(*volume);
            volumes.links.extend(linked.iter().filter_map(|other| Some((index, *indices.get(other)?))));
        }
        volumes.measure(&spawner.population.borrow().viewers);
        let mut changes = Vec::new();
        for (index, (id, .., state)) in nodes.iter().enumerate() {
            let tier = volumes.tier_of(index).map_or(-1, |tier| tier as i64);
            changes.extend((state.0.swap(tier + 1, Ordering::Relaxed) != tier + 1).then_some((*id, tier)));
        }
        self.measured.replace((nodes.iter().map(|(id, ..)| *id).collect(), volumes));
        changes.into_iter().for_each(|(node, tier)| emit(node, name!(c"tier_changed"), &[tier.to_variant()]));
    }
}
