//! One frame's allowance of time, and who gets it next. It knows workers only by what they offer.
//!
//! `cost` and `new_body_cost` predict what an item will take, and `groups` shares the frame among budget groups.
//! `pace` lets the allowance grow into the time that a frame would otherwise wait.

mod cost;
mod groups;
mod new_body_cost;
mod pace;

use rustc_hash::FxHashMap;

use groups::GroupTime;

pub use cost::Cost;
pub use groups::{GroupId, GroupTurns};
pub use new_body_cost::NewBodyCost;
pub use pace::{FrameEnd, Pace};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Need {
    /// Its deadline has passed, so it is done whatever the budget.
    Overdue,
    #[default]
    Normal,
    /// The worker has done as many as it may in this frame.
    Held,
    /// Nobody waits for it, so it only ever gets time that is left over.
    Spare,
}

/// A worker's next item.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Offer {
    /// What it is predicted to cost.
    pub milliseconds: f64,
    pub need: Need,
}

impl Offer {
    pub fn costing(milliseconds: f64) -> Self {
        Self { milliseconds, ..Self::default() }
    }
}

/// The most items that a worker does in one frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quota {
    pub most: usize,
    pub used: usize,
    pub used_last_frame: usize,
    /// `most` does not apply, as while the world settles.
    pub is_lifted: bool,
    /// The factor by which the frame's time has grown. See [`Budget::growth`].
    pub growth: f64,
}

impl Quota {
    pub const fn of(most: usize) -> Self {
        Self { most, used: 0, used_last_frame: 0, is_lifted: false, growth: 1.0 }
    }

    /// For this frame.
    pub fn limit(self) -> usize {
        self.most.max((self.most as f64 * self.growth) as usize)
    }

    pub fn offer(self, milliseconds: f64) -> Offer {
        Offer { milliseconds, need: if self.used < self.limit() || self.is_lifted { Need::Normal } else { Need::Held } }
    }

    pub fn close_frame(&mut self) {
        self.used_last_frame = std::mem::take(&mut self.used);
    }
}

/// What one frame did.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FrameReport {
    pub milliseconds: f64,
    /// Work was left waiting because of a ceiling.
    pub saturated: bool,
    /// That ceiling was the time.
    pub time_slice_hit: bool,
    /// Its time limit. 0 is none.
    pub ceiling: f64,
}

#[derive(Debug, Default)]
pub struct Budget {
    /// 0 switches the time ceiling off.
    pub max_milliseconds: f64,
    /// A larger ceiling, while the world settles.
    pub raised_to: Option<f64>,
    /// A larger ceiling, from the time that the frame has to spare.
    pub grown_to: Option<f64>,
    frame_number: u64,
    groups: FxHashMap<GroupId, GroupTime>,
    frame: FrameReport,
    reserved_milliseconds: f64,
    served_an_item: bool,
    served_early: bool,
    /// The worker that has first claim on the item that every frame is granted.
    turn: usize,
}

impl Budget {
    pub const DEFAULT_MILLISECONDS: f64 = 1.0;
    pub const DEFAULT_SPARE_MILLISECONDS: f64 = 8.0;

    /// The index of the offer to take now, or `None` when the frame is over. Workers are listed by priority.
    pub fn next(&mut self, offers: &[Option<Offer>]) -> Option<usize> {
        // The index and the cost of the offer at that index, if it has that need.
        let with = |need: Need| {
            move |index: usize| {
                let offer = offers[index].filter(|offer| offer.need == need)?;
                Some((index, offer.milliseconds))
            }
        };
        let by_priority = 0..offers.len();
        if let Some((index, _)) = by_priority.clone().find_map(with(Need::Overdue)) {
            return Some(index);
        }
        // Every frame does one item whatever it costs. The workers take turns at it, so that none starves.
        let mut in_turn = by_priority.clone().map(|step| (self.turn + step) % offers.len());
        if !self.served_an_item
            && let Some((index, _)) = in_turn.find_map(with(Need::Normal))
        {
            self.turn = index + 1;
            self.served_an_item = true;
            return Some(index);
        }
        if let Some((index, cost)) = by_priority.clone().find_map(with(Need::Normal)) {
            if self.fits(cost) {
                return Some(index);
            }
            self.frame.time_slice_hit = true;
        } else if let Some((index, _)) = by_priority.filter_map(with(Need::Spare)).find(|(_, cost)| self.fits(*cost)) {
            return Some(index);
        }
        self.frame.saturated |= offers.iter().flatten().any(|offer| offer.need != Need::Spare);
        None
    }

    /// The time limit in force. 0 is none.
    pub fn ceiling(&self) -> f64 {
        self.sure_ceiling().max(self.max_milliseconds * self.growth())
    }

    /// For people to read: 0 also where settling has lifted the limit.
    pub fn finite_ceiling(&self) -> f64 {
        if self.ceiling().is_finite() { self.ceiling() } else { 0.0 }
    }

    /// The limit that the next frames will have at least. 0 is none.
    pub fn sure_ceiling(&self) -> f64 {
        if self.max_milliseconds > 0.0 { self.max_milliseconds.max(self.raised_to.unwrap_or(0.0)) } else { 0.0 }
    }

    /// How many times the fixed budget this frame's is, settling aside.
    pub fn growth(&self) -> f64 {
        match self.grown_to {
            Some(grown) if self.max_milliseconds > 0.0 => (grown / self.max_milliseconds).max(1.0),
            _ => 1.0,
        }
    }

    /// For work that must run in the physics pass, before the workers. Every frame is granted one item of it, and it
    /// leaves half of the time to the workers if `others_wait`.
    pub fn admits_early(&mut self, predicted_milliseconds: f64, others_wait: bool) -> bool {
        let reserved = if others_wait { self.ceiling() / 2.0 } else { 0.0 };
        let admitted = !self.served_early || self.fits(predicted_milliseconds + reserved);
        self.served_early = true;
        self.frame.saturated |= !admitted;
        self.frame.time_slice_hit |= !admitted;
        admitted
    }

    pub fn fits(&self, predicted_milliseconds: f64) -> bool {
        self.ceiling() <= 0.0
            || self.frame.milliseconds + self.reserved_milliseconds + predicted_milliseconds <= self.ceiling()
    }

    pub fn could_ever_fit(&self, predicted_milliseconds: f64) -> bool {
        self.sure_ceiling() <= 0.0 || predicted_milliseconds <= self.sure_ceiling()
    }

    pub fn charge(&mut self, milliseconds: f64) {
        self.frame.milliseconds += milliseconds;
    }

    pub fn spent(&self) -> f64 {
        self.frame.milliseconds
    }

    /// Sets time aside for work of this frame that is not charged to it.
    pub fn reserve(&mut self, predicted_milliseconds: f64) {
        self.reserved_milliseconds += predicted_milliseconds;
    }

    /// Ends the frame. Whatever is charged from here on counts against the next.
    pub fn close_frame(&mut self) -> FrameReport {
        self.served_an_item = false;
        self.served_early = false;
        self.reserved_milliseconds = 0.0;
        self.frame_number += 1;
        for group in self.groups.values_mut() {
            group.spent = 0.0;
        }
        FrameReport { ceiling: self.finite_ceiling(), ..std::mem::take(&mut self.frame) }
    }
}
