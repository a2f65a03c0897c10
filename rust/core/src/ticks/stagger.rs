//! Spreads clients evenly over frames.

use rustc_hash::FxHashMap;

/// Successive multiples of this fill the range from 0 to 1 evenly.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;

/// One client's place in the cycle of its pace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StaggerSlot {
    pub period: u32,
    slot: u32,
    /// Where in its tick it falls, which spreads calls over frames that are shorter than a tick.
    offset: f64,
}

impl StaggerSlot {
    pub fn is_due_at(&self, tick: u64) -> bool {
        tick % u64::from(self.period) == u64::from(self.slot)
    }

    /// For frames of any length. Both times are in ticks.
    pub fn is_due_between(&self, from: f64, to: f64) -> bool {
        let cycle = |ticks: f64| ((ticks - f64::from(self.slot) - self.offset) / f64::from(self.period)).floor();
        cycle(to) > cycle(from)
    }
}

#[derive(Debug, Default)]
pub struct Stagger {
    /// For each period, how many clients each of its ticks has.
    loads: FxHashMap<u32, Vec<usize>>,
}

impl Stagger {
    /// Takes the emptiest tick of the cycle.
    pub fn join(&mut self, period: u32) -> StaggerSlot {
        let period = period.max(1);
        let loads = self.loads.entry(period).or_insert_with(|| vec![0; period as usize]);
        let slot = (0..loads.len()).min_by_key(|slot| loads[*slot]).unwrap_or(0);
        loads[slot] += 1;
        StaggerSlot { period, slot: slot as u32, offset: (loads[slot] as f64 * GOLDEN_RATIO).fract() }
    }

    pub fn leave(&mut self, taken: StaggerSlot) {
        if let Some(load) = self.loads.get_mut(&taken.period).and_then(|loads| loads.get_mut(taken.slot as usize)) {
            *load = load.saturating_sub(1);
        }
    }
}
