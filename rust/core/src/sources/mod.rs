//! The registered sources and what each remembers.
//!
//! `filling` decides when a source asks, by its `rules` and its `slots`. `entries` picks what comes, and `scatter` and
//! `placement` where. `setbacks` holds back one that has failed, and finds the `blocker` that explains it.

mod blocker;
mod entries;
mod filling;
mod placement;
mod rules;
mod scatter;
mod setbacks;
mod slots;

use slotmap::SlotMap;

use crate::lives::{DespawnRing, LifeId};
use crate::population::{Host, Limits, Population};
use crate::requests::RequestId;
use crate::{Odometer, Place, Viewers, WorldViewers};
use setbacks::Setback;
use slots::Slots;

pub use blocker::Blocker;
pub use entries::{Candidate, Draw, EntryRules, NoDrawReason, share_among};
pub use filling::Shortfall;
pub use placement::{FloorSearch, Keepout, VIEW_MARGIN};
pub use rules::SourceRules;
pub use scatter::{Sample, Scatter, pick_weighted, share_by_weight};
pub use slots::Kills;

slotmap::new_key_type! {
    pub struct SourceId;
}

#[derive(Debug)]
pub struct Source<T> {
    pub data: T,
    pub rules: SourceRules,
    pub(crate) lives: Vec<LifeId>,
    pub(crate) requests: Vec<RequestId>,
    /// How many others, such as directors, decide for it. While any does, it does not fill itself.
    pub(crate) drivers: usize,
    pub(crate) slots: Slots,
    pub(crate) asked_at: f64,
    pub(crate) setback: Option<Setback>,
    /// It got no room when it last asked, and that refusal has been counted.
    pub(crate) starved: bool,
    pub(crate) measured: bool,
    /// Its index in `Sources::probes`.
    probe: usize,
}

impl<T> Source<T> {
    pub fn live(&self) -> usize {
        self.lives.len()
    }

    pub fn pending(&self) -> usize {
        self.requests.len()
    }

    /// Such as "3/24". A source that another decides for has no limit of its own to show.
    pub fn count_text(&self) -> String {
        if self.drivers > 0 { self.live().to_string() } else { format!("{}/{}", self.live(), self.capacity()) }
    }
}

/// The part of a source that `survey` reads to see that there is nothing to decide. It is kept apart from the rest, so
/// that many fit into the cache.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Probe {
    pub id: SourceId,
    pub place: Place,
    pub keep_alive: f32,
    /// It is enabled and can process.
    pub runs: bool,
    pub in_range: bool,
    pub is_active: bool,
    /// Nothing is left to decide until it crosses its keep-alive ring or is edited.
    pub settled: bool,
}

#[derive(Debug)]
pub(crate) struct Sources<T> {
    pub records: SlotMap<SourceId, Source<T>>,
    pub probes: Vec<Probe>,
    pub active: usize,
    /// For each probe, the reading of the odometer before which no viewer can have crossed its keep-alive ring.
    pub safe_until: Vec<f64>,
    pub odometer: Odometer,
    ring_scale: f64,
}

impl<T> Default for Sources<T> {
    fn default() -> Self {
        Self {
            records: SlotMap::default(),
            probes: Vec::new(),
            active: 0,
            safe_until: Vec::new(),
            odometer: Odometer::default(),
            ring_scale: 0.0,
        }
    }
}

impl<T> Sources<T> {
    pub fn get(&self, id: SourceId) -> Option<&Source<T>> {
        self.records.get(id)
    }

    /// For any change: the source is looked at again in the next frame.
    pub fn edit(&mut self, id: Option<SourceId>) -> Option<&mut Source<T>> {
        let source = self.records.get_mut(id?)?;
        self.probes[source.probe].settled = false;
        self.safe_until[source.probe] = Odometer::AT_ONCE;
        Some(source)
    }

    /// Before `ring_scale`.
    pub fn despawn_ring(
        &self,
        ring: DespawnRing,
        source: Option<SourceId>,
        limits: &Limits,
        viewers: &WorldViewers,
    ) -> Option<f32> {
        match ring {
            DespawnRing::OfSource => {
                let rules = &self.get(source?)?.rules;
                Some(rules.rings.in_force(1.0).despawn.max(rules.ring_around_the_screen(viewers).unwrap_or(0.0)))
            }
            DespawnRing::ProjectDefault => {
                let metres = limits.default_despawn[viewers.unit as usize];
                (metres * limits.ring_scale as f32 > 0.0).then_some(metres)
            }
            DespawnRing::Metres(metres) => Some(metres),
            DespawnRing::Never => None,
        }
    }

    pub fn follow(&mut self, viewers: &Viewers, ring_scale: f64) {
        let readings_hold = self.odometer.follow(viewers);
        let previous_scale = std::mem::replace(&mut self.ring_scale, ring_scale);
        if !readings_hold || previous_scale != ring_scale {
            self.safe_until.fill(Odometer::AT_ONCE);
        }
    }
}

impl<H: Host> Population<H> {
    pub fn add_source(&mut self, data: H::Source, rules: SourceRules, place: Place) -> SourceId {
        let id = self.sources.records.insert(Source {
            data,
            rules,
            lives: Vec::new(),
            requests: Vec::new(),
            drivers: 0,
            slots: Slots::default(),
            asked_at: f64::NEG_INFINITY,
            setback: None,
            starved: false,
            measured: false,
            probe: self.sources.probes.len(),
        });
        self.sources.probes.push(Probe {
            id,
            place,
            keep_alive: 0.0,
            runs: false,
            in_range: false,
            is_active: false,
            settled: false,
        });
        self.sources.safe_until.push(Odometer::AT_ONCE);
        self.set_source_rules(id, rules);
        id
    }

    /// Cancels its requests and returns its lives, which go on without a source unless the host ends them.
    pub fn remove_source(&mut self, id: SourceId) -> Vec<LifeId> {
        self.cancel_of_source(id, |_| true);
        let orphans = self.lives_of(id);
        let Some(source) = self.sources.records.remove(id) else { return orphans };
        self.sources.active -= usize::from(self.sources.probes.swap_remove(source.probe).is_active);
        self.sources.safe_until.swap_remove(source.probe);
        if let Some(moved) = self.sources.probes.get(source.probe) {
            self.sources.records[moved.id].probe = source.probe;
        }
        for &orphan in &orphans {
            let life = &mut self.lives[orphan];
            life.source = None;
            if life.ring == DespawnRing::OfSource {
                life.ring = DespawnRing::from_distance(-1.0, life.essential);
            }
        }
        orphans
    }

    pub fn set_source_rules(&mut self, id: SourceId, rules: SourceRules) {
        let Some(source) = self.sources.edit(Some(id)) else { return };
        source.rules = rules;
        source.slots.no_draw_reason = None;
        let probe = source.probe;
        let probe = &mut self.sources.probes[probe];
        probe.keep_alive = rules.rings.in_force(1.0).keep_alive;
        probe.runs = rules.may_process(self.is_settling) && rules.enabled;
    }

    pub fn move_source(&mut self, id: SourceId, place: Place) {
        if let Some(source) = self.sources.get(id) {
            let probe = source.probe;
            self.sources.probes[probe].place = place;
            self.sources.safe_until[probe] = Odometer::AT_ONCE;
        }
    }

    /// Moves the source to where it really is. False if that is out of its spawn-in ring.
    pub fn confirm_position(&mut self, id: SourceId, place: Place) -> bool {
        self.move_source(id, place);
        let Some(source) = self.sources.get(id) else { return false };
        let ring = source.rules.rings.in_force(self.limits.ring_scale as f32).spawn_in;
        self.viewers.distance(place).is_some_and(|distance| distance <= ring)
    }

    /// Starts or ends one claim to decide for the source.
    pub fn drive_source(&mut self, id: SourceId, driven: bool) {
        if let Some(source) = self.sources.edit(Some(id)) {
            source.drivers = if driven { source.drivers + 1 } else { source.drivers.saturating_sub(1) };
        }
    }

    pub fn get_source(&self, id: SourceId) -> Option<&Source<H::Source>> {
        self.sources.get(id)
    }

    pub fn source_data_mut(&mut self, id: SourceId) -> Option<&mut H::Source> {
        self.sources.records.get_mut(id).map(|source| &mut source.data)
    }

    pub fn source_ids(&self) -> impl ExactSizeIterator<Item = SourceId> {
        self.sources.probes.iter().map(|probe| probe.id)
    }

    pub fn source_place(&self, id: SourceId) -> Option<Place> {
        Some(self.sources.probes[self.sources.get(id)?.probe].place)
    }

    /// To the nearest viewer; `None` until a frame has looked at the source, and while there is no viewer.
    pub fn source_distance(&self, id: SourceId) -> Option<f32> {
        if !self.sources.get(id)?.measured {
            return None;
        }
        self.viewers.distance(self.source_place(id)?)
    }

    pub fn is_source_in_range(&self, id: SourceId) -> bool {
        self.sources.get(id).is_some_and(|source| self.sources.probes[source.probe].in_range)
    }

    pub fn is_source_driven(&self, id: SourceId) -> bool {
        self.sources.get(id).is_some_and(|source| source.drivers > 0)
    }

    /// Those that were enabled, able to process and in range in the last frame.
    pub fn active_sources(&self) -> usize {
        self.sources.active
    }

    pub fn lives_of(&self, id: SourceId) -> Vec<LifeId> {
        self.sources.get(id).map(|source| source.lives.clone()).unwrap_or_default()
    }
}
