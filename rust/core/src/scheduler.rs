//! One frame's allowance of time, and who gets it next. It knows workers only by what they offer.

/// A worker's next item.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Offer {
    /// What it is predicted to cost.
    pub milliseconds: f64,
    /// It goes before the workers that are listed earlier.
    pub is_urgent: bool,
    /// The worker has done as many as it may in this frame.
    pub is_held: bool,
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
}

impl Quota {
    pub const fn of(most: usize) -> Self {
        Self { most, used: 0, used_last_frame: 0 }
    }

    pub fn offer(self, milliseconds: f64) -> Offer {
        Offer { is_held: self.used >= self.most, ..Offer::costing(milliseconds) }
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
}

#[derive(Debug, Default)]
pub struct Budget {
    /// 0 switches the time ceiling off.
    pub max_milliseconds: f64,
    frame: FrameReport,
    reserved_milliseconds: f64,
    served_an_item: bool,
    served_early: bool,
    /// The worker that has first claim on the item that every frame is granted.
    turn: usize,
}

impl Budget {
    pub const DEFAULT_MILLISECONDS: f64 = 1.0;

    /// The index of the offer to take now, or `None` when the frame is over. Workers are listed by priority.
    pub fn next(&mut self, offers: &[Option<Offer>]) -> Option<usize> {
        let open = |index: usize| Some((index, offers[index].filter(|offer| !offer.is_held)?));
        if !self.served_an_item
            && let Some((index, _)) = (0..offers.len()).find_map(|step| open((self.turn + step) % offers.len()))
        {
            (self.turn, self.served_an_item) = (index + 1, true);
            return Some(index);
        }
        if let Some((index, offer)) = (0..offers.len()).filter_map(open).min_by_key(|(_, offer)| !offer.is_urgent) {
            if self.fits(offer.milliseconds) {
                return Some(index);
            }
            self.frame.time_slice_hit = true;
        }
        self.frame.saturated |= offers.iter().any(Option::is_some);
        None
    }

    /// For work that must run in the physics pass, before the workers. Every frame is granted one item of it, and it
    /// leaves half of the time to `others_wait`ing.
    pub fn admits_early(&mut self, predicted_milliseconds: f64, others_wait: bool) -> bool {
        let reserved = if others_wait { self.max_milliseconds / 2.0 } else { 0.0 };
        let admitted = !self.served_early || self.fits(predicted_milliseconds + reserved);
        self.served_early = true;
        self.frame.saturated |= !admitted;
        self.frame.time_slice_hit |= !admitted;
        admitted
    }

    pub fn fits(&self, predicted_milliseconds: f64) -> bool {
        self.max_milliseconds <= 0.0
            || self.frame.milliseconds + self.reserved_milliseconds + predicted_milliseconds <= self.max_milliseconds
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
        (self.served_an_item, self.served_early, self.reserved_milliseconds) = (false, false, 0.0);
        std::mem::take(&mut self.frame)
    }
}
