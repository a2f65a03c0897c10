//! One frame's allowance of work, and who gets it next.

/// The most that one frame may do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ceilings {
    pub spawns: usize,
    pub despawns: usize,
    /// 0 switches the time ceiling off.
    pub milliseconds: f64,
}

impl Default for Ceilings {
    fn default() -> Self {
        Self { spawns: 4, despawns: 8, milliseconds: 1.0 }
    }
}

impl Ceilings {
    /// `None` leaves that ceiling alone.
    pub fn change(&mut self, spawns: Option<usize>, despawns: Option<usize>, milliseconds: Option<f64>) {
        self.spawns = spawns.unwrap_or(self.spawns);
        self.despawns = despawns.unwrap_or(self.despawns);
        self.milliseconds = milliseconds.unwrap_or(self.milliseconds);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Despawn,
    Spawn,
    Upkeep,
}

const IN_ORDER: [Work; 3] = [Work::Despawn, Work::Spawn, Work::Upkeep];

/// The predicted milliseconds of the next item of each kind, where one waits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Backlog {
    pub despawn: Option<f64>,
    pub spawn: Option<f64>,
    pub upkeep: Option<f64>,
    /// Upkeep has fallen so far behind that spawning before it would grow memory without bound.
    pub upkeep_is_urgent: bool,
}

impl Backlog {
    fn cost_of(&self, work: Work) -> Option<f64> {
        match work {
            Work::Despawn => self.despawn,
            Work::Spawn => self.spawn,
            Work::Upkeep => self.upkeep,
        }
    }
}

/// What one frame did.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FrameReport {
    pub spawns: usize,
    pub despawns: usize,
    pub milliseconds: f64,
    /// Work was left waiting because of a ceiling.
    pub saturated: bool,
    /// That ceiling was the time.
    pub time_slice_hit: bool,
}

#[derive(Debug, Default)]
pub struct Budget {
    pub ceilings: Ceilings,
    frame: FrameReport,
    reserved_milliseconds: f64,
    served_an_item: bool,
    ran_a_query: bool,
    /// Index into `IN_ORDER` of the kind that has first claim on the item that every frame is granted.
    turn: usize,
}

impl Budget {
    /// The kind of work to do now, or `None` when the frame is over.
    pub fn next(&mut self, backlog: &Backlog) -> Option<Work> {
        if !self.served_an_item {
            let mut turns = (0..IN_ORDER.len()).map(|step| (self.turn + step) % IN_ORDER.len());
            if let Some(turn) = turns.find(|&turn| self.may_start(IN_ORDER[turn], backlog)) {
                self.turn = turn + 1;
                self.served_an_item = true;
                return Some(IN_ORDER[turn]);
            }
        }
        let urgent = backlog.upkeep_is_urgent.then_some(Work::Upkeep);
        let next = urgent.into_iter().chain(IN_ORDER).find(|&work| self.may_start(work, backlog));
        if let Some(cost) = next.and_then(|work| backlog.cost_of(work)) {
            if self.fits(cost) {
                return next;
            }
            self.frame.time_slice_hit = true;
        }
        self.frame.saturated |= IN_ORDER.iter().any(|&work| backlog.cost_of(work).is_some());
        None
    }

    /// Whether a placement query may run. Every frame is granted one, and while placed spawns wait the queries leave
    /// them half of the time.
    pub fn admits_query(&mut self, predicted_milliseconds: f64, spawns_wait: bool) -> bool {
        let reserved = if spawns_wait { self.ceilings.milliseconds / 2.0 } else { 0.0 };
        let admitted = !self.ran_a_query || self.fits(predicted_milliseconds + reserved);
        self.ran_a_query = true;
        self.frame.saturated |= !admitted;
        self.frame.time_slice_hit |= !admitted;
        admitted
    }

    /// For a despawn or a move from outside the queue. The first of a frame need not fit, so that none starves.
    pub fn admits_despawn(&self, predicted_milliseconds: f64, is_first: bool) -> bool {
        self.frame.despawns < self.ceilings.despawns && (is_first || self.fits(predicted_milliseconds))
    }

    pub fn fits(&self, predicted_milliseconds: f64) -> bool {
        self.ceilings.milliseconds <= 0.0
            || self.frame.milliseconds + self.reserved_milliseconds + predicted_milliseconds
                <= self.ceilings.milliseconds
    }

    /// Counts one finished item against its count ceiling.
    pub fn count(&mut self, work: Work) {
        match work {
            Work::Despawn => self.frame.despawns += 1,
            Work::Spawn => self.frame.spawns += 1,
            Work::Upkeep => {}
        }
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
        self.ran_a_query = false;
        self.reserved_milliseconds = 0.0;
        std::mem::take(&mut self.frame)
    }

    fn may_start(&self, work: Work, backlog: &Backlog) -> bool {
        backlog.cost_of(work).is_some()
            && match work {
                Work::Despawn => self.frame.despawns < self.ceilings.despawns,
                Work::Spawn => self.frame.spawns < self.ceilings.spawns,
                Work::Upkeep => true,
            }
    }
}
