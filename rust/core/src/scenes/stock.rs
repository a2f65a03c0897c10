//! Fresh instances of one scene, made ahead of time: as many as recent demand suggests.

/// Draws that are this close count as one burst, because a busy frame has no time to make up for them.
const BURST_SECONDS: f64 = 0.5;
/// The largest burst is forgotten after this.
const MEMORY_SECONDS: f64 = 20.0;
/// Unless more were prewarmed.
const MOST_KEPT: usize = 64;

#[derive(Debug)]
pub struct Stock<T> {
    pub ready: Vec<T>,
    pub prewarmed: usize,
    /// What the sources that prewarm have asked for between them.
    wanted_by_sources: usize,
    pub last_used: f64,
    /// When each began, and its size.
    burst: (f64, usize),
    largest_burst: (f64, usize),
}

impl<T> Default for Stock<T> {
    fn default() -> Self {
        let (burst, largest_burst) = Default::default();
        Self { ready: Vec::new(), prewarmed: 0, wanted_by_sources: 0, last_used: 0.0, burst, largest_burst }
    }
}

impl<T> Stock<T> {
    /// Notes the demand, whether or not there is one to give.
    pub fn draw(&mut self, now: f64) -> Option<T> {
        let goes_on = self.burst.1 > 0 && now - self.burst.0 <= BURST_SECONDS;
        self.burst = if goes_on { (self.burst.0, self.burst.1 + 1) } else { (now, 1) };
        if self.burst.1 >= self.largest_burst.1 || now - self.largest_burst.0 > MEMORY_SECONDS {
            self.largest_burst = self.burst;
        }
        self.last_used = now;
        self.ready.pop()
    }

    pub fn is_short(&self) -> bool {
        self.ready.len() < self.largest_burst.1.min(MOST_KEPT.max(self.prewarmed))
    }

    /// What to prewarm to for one more source. Sources add up, as far as the limit.
    pub fn goal_with_source(&mut self, share: usize, limit: usize) -> usize {
        self.wanted_by_sources += share;
        self.wanted_by_sources.min(limit.max(share))
    }

    pub fn forget_demand(&mut self) {
        (self.burst, self.largest_burst) = Default::default();
    }

    /// Forgets the demand, and returns all beyond what was prewarmed, or else all.
    pub fn trim(&mut self, keeps_prewarmed: bool) -> Vec<T> {
        self.forget_demand();
        if !keeps_prewarmed {
            (self.prewarmed, self.wanted_by_sources) = (0, 0);
        }
        self.ready.split_off(self.prewarmed.min(self.ready.len()))
    }
}
