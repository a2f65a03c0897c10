//! Sharing a large crowd's work between threads.

use std::num::NonZero;
use std::sync::Mutex;
use std::thread::{Builder, JoinHandle, available_parallelism};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// More gain nothing, because the step waits on memory.
const MOST_THREADS: usize = 8;
/// With fewer, waking the threads costs more than they save.
const LEAST_SHARED: usize = 8192;
pub(super) const CHUNK: usize = 1024;

/// Workers for large crowds. Where there are no threads, the caller does it all.
#[derive(Default)]
pub struct Threads {
    pool: Option<ThreadPool>,
    handles: Vec<JoinHandle<()>>,
}

impl Threads {
    pub fn for_this_machine() -> Self {
        Self::new(available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS))
    }

    pub fn new(count: usize) -> Self {
        let mut handles = Vec::new();
        let builder = ThreadPoolBuilder::new().num_threads(count.saturating_sub(1)).spawn_handler(|worker| {
            handles.push(Builder::new().name("SpawnBudget crowds".into()).spawn(|| worker.run())?);
            Ok(())
        });
        let pool = if count > 1 { builder.build().ok() } else { None };
        Self { pool, handles }
    }

    pub fn are_worthwhile_for(count: usize) -> bool {
        count >= LEAST_SHARED
    }

    /// Cuts two lists into chunks, the second with `ratio` items for each of the first. `work` gets each pair of
    /// chunks, after its offset in the first list.
    pub(super) fn run_in_chunks<A: Send, B: Send>(
        &self,
        first: &mut [A],
        second: &mut [B],
        ratio: usize,
        work: impl Fn(usize, &mut [A], &mut [B]) + Sync,
    ) {
        let is_large = Self::are_worthwhile_for(first.len());
        let chunks = Mutex::new(first.chunks_mut(CHUNK).zip(second.chunks_mut(CHUNK * ratio)).enumerate());
        let next = || chunks.lock().ok()?.next();
        let take_part = || {
            while let Some((chunk, (first, second))) = next() {
                work(chunk * CHUNK, first, second);
            }
        };
        // The caller starts at once, so that a worker which is slow to wake holds nothing up.
        if is_large && let Some(pool) = &self.pool {
            pool.in_place_scope(|scope| {
                for _ in 0..pool.current_num_threads() {
                    scope.spawn(|_| take_part());
                }
                take_part();
            });
        } else {
            take_part();
        }
    }
}

impl Drop for Threads {
    /// None may still run when the library is unloaded.
    fn drop(&mut self) {
        self.pool = None;
        for handle in self.handles.drain(..) {
            // A thread that panicked has ended too.
            let _ = handle.join();
        }
    }
}
