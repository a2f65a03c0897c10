//! The life of a region: read a few polygons at a time, opened, switched on and off, and replaced or removed.

use super::Navmesh;

/// The members on a replaced region move to the new one over so many ticks, and not all in one.
const TICKS_TO_CHANGE: u32 = 48;
/// By then each of them has made another decision.
const TICKS_TO_DECIDE: u32 = 40;
const POLYGONS_TAKEN_OUT_PER_TICK: usize = 96;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegionId(pub(super) u32);

/// Who may use a region or a link, and at what cost.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Toll {
    /// 0 for one that is switched off.
    pub layers: u32,
    pub enter_cost: f32,
    pub travel_cost: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Stage {
    #[default]
    Loading,
    Open,
    /// Its node has another mesh by now. Those who are on it walk on, and newcomers wait for the new one.
    Outdated,
    /// Its members leave it from that tick on.
    Retired(u32),
}

#[derive(Debug, Default)]
pub(super) struct Region {
    pub toll: Toll,
    pub stage: Stage,
    /// The layers on which it can be entered: none unless it is open or outdated.
    pub open_layers: u32,
    pub polygons: Vec<u32>,
    pub replaces: Option<RegionId>,
}

impl Region {
    fn is_present(&self) -> bool {
        matches!(self.stage, Stage::Open | Stage::Outdated) && !self.polygons.is_empty()
    }
}

impl Navmesh {
    /// Nobody uses it before `open_region`.
    pub fn begin_region(&mut self, toll: Toll, replaces: Option<RegionId>) -> RegionId {
        let region = Region { toll, replaces, ..Region::default() };
        let Some(vacant) = self.vacant_regions.pop() else {
            self.regions.push(region);
            return RegionId(self.regions.len() as u32 - 1);
        };
        self.regions[vacant as usize] = region;
        RegionId(vacant)
    }

    /// Also retires the one that it replaces.
    pub fn open_region(&mut self, id: RegionId) {
        self.edit_region(id, |region| region.stage = Stage::Open);
        if let Some(old) = self.regions[id.0 as usize].replaces.take() {
            // By then the flows have reached all of the new one.
            let delay = (self.regions[id.0 as usize].polygons.len() / super::flow::POLYGONS_PER_TICK) as u32;
            self.retire(old, self.ticks.wrapping_add(delay));
        }
    }

    pub fn set_toll(&mut self, id: RegionId, toll: Toll) {
        if self.regions[id.0 as usize].toll != toll {
            self.has_closed_a_way |= self.regions[id.0 as usize].open_layers & !toll.layers != 0;
            self.edit_region(id, |region| region.toll = toll);
        }
    }

    pub fn mark_outdated(&mut self, id: RegionId) {
        self.regions[id.0 as usize].stage = Stage::Outdated;
    }

    /// It counts as gone at once. The id must not be used again.
    pub fn remove_region(&mut self, id: RegionId) {
        self.regions[id.0 as usize].toll.layers = 0;
        self.retire(id, self.ticks.wrapping_sub(TICKS_TO_CHANGE));
    }

    /// Whether it has any polygons, even if they are switched off.
    #[inline]
    pub fn is_present(&self) -> bool {
        self.present_count > 0
    }

    pub fn is_open_on(&self, layers: u32) -> bool {
        self.open_counts.iter().enumerate().any(|(layer, count)| *count > 0 && layers >> layer & 1 != 0)
    }

    #[inline]
    pub(super) fn region_of(&self, polygon: u32) -> &Region {
        &self.regions[self.polygons[polygon as usize].region as usize]
    }

    /// Whether the member with that number may go on from this polygon, which it is in.
    #[inline]
    pub(in crate::crowds) fn may_stay(&self, polygon: u32, layers: u32, number: u32) -> bool {
        let region = self.region_of(polygon);
        match region.stage {
            Stage::Retired(since) => {
                region.toll.layers & layers != 0 && self.ticks_since(since) <= (number % TICKS_TO_CHANGE) as i32
            }
            _ => region.open_layers & layers != 0,
        }
    }

    pub(in crate::crowds) fn is_outdated(&self, polygon: u32) -> bool {
        self.region_of(polygon).stage == Stage::Outdated
    }

    pub(super) fn take_out_retired_polygons(&mut self) {
        for _ in 0..POLYGONS_TAKEN_OUT_PER_TICK {
            let Some(&id) = self.retired.front() else { return };
            if let Stage::Retired(since) = self.regions[id as usize].stage
                && self.ticks_since(since) <= (TICKS_TO_CHANGE + TICKS_TO_DECIDE) as i32
            {
                return;
            }
            if let Some(polygon) = self.regions[id as usize].polygons.pop() {
                self.take_out(polygon);
            } else {
                self.retired.pop_front();
                self.vacant_regions.push(id);
            }
        }
    }

    fn ticks_since(&self, tick: u32) -> i32 {
        self.ticks.wrapping_sub(tick) as i32
    }

    fn retire(&mut self, id: RegionId, since: u32) {
        self.edit_region(id, |region| region.stage = Stage::Retired(since));
        self.retired.push_back(id.0);
    }

    /// Keeps the counts of regions right.
    fn edit_region(&mut self, id: RegionId, edit: impl FnOnce(&mut Region)) {
        let region = &mut self.regions[id.0 as usize];
        let layers_before = region.open_layers;
        self.present_count -= usize::from(region.is_present());
        edit(region);
        self.has_tolls |= region.toll.travel_cost != 1.0 || region.toll.enter_cost > 0.0;
        self.present_count += usize::from(region.is_present());
        region.open_layers = if region.is_present() { region.toll.layers } else { 0 };
        for (layer, count) in self.open_counts.iter_mut().enumerate() {
            *count = *count + (region.open_layers >> layer & 1) - (layers_before >> layer & 1);
        }
        self.note_change();
    }
}
