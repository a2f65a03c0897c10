//! Fresh instances of one scene, made ahead of time: as many as recent demand suggests.

/// Instances taken this close together are one burst, because a busy frame has no time to make up for them.
const BURST_SECONDS: f64 = 0.5;
/// The largest burst is forgotten after this.
const MEMORY_SECONDS: f64 = 20.0;
/// Unless more were prewarmed.
const MOST_KEPT: usize = 64;

#[derive(Clone, Copy, Debug, Default)]
struct Burst {
    began: f64,
    size: usize,
}

#[derive(Debug)]
pub struct Stock<T> {
    pub ready: Vec<T>,
    pub prewarmed: usize,
    /// What the sources that prewarm have asked for between them.
    wanted_by_sources: usize,
    pub last_used: f64,
    burst: Burst,
    largest_burst: Burst,
}

impl<T> Default for Stock<T> {
    fn default() -> Self {
        Self {
            ready: Vec::new(),
            prewarmed: 0,
            wanted_by_sources: 0,
            last_used: 0.0,
            burst: Burst::default(),
            largest_burst: Burst::default(),
        }
    }
}

impl<T> Stock<T> {
    /// Takes one out. It notes the demand, whether or not there is one to give.
    pub fn draw(&mut self, now: f64) -> Option<T> {
        if self.burst.size > 0 && now - self.burst.began <= BURST_SECONDS {
            self.burst.size += 1;
        } else {
            self.burst = Burst { began: now, size: 1 };
        }
        if self.burst.size >= self.largest_burst.size || now - self.largest_burst.began > MEMORY_SECONDS {
            self.largest_burst = self.burst;
        }
        self.last_used = now;
        self.ready.pop()
    }

    pub fn is_short(&self) -> bool {
        self.ready.len() < self.largest_burst.size.min(MOST_KEPT.max(self.prewarmed))
    }

    /// What to prewarm to for one more source. Sources add up, as far as the limit.
    pub fn goal_with_source(&mut self, share: usize, limit: usize) -> usize {
        self.wanted_by_sources += share;
        self.wanted_by_sources.min(limit.max(share))
    }

    pub fn forget_demand(&mut self) {
        self.burst = Burst::default();
        self.largest_burst = Burst::default();
    }

    /// Forgets the demand, and returns all beyond what was prewarmed, or else all.
    pub fn trim(&mut self, keeps_prewarmed: bool) -> Vec<T> {
        self.forget_demand();
        if !keeps_prewarmed {
            self.prewarmed = 0;
            self.wanted_by_sources = 0;
        }
        self.ready.split_off(self.prewarmed.min(self.ready.len()))
    }
}
