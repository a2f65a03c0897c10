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
        let pool = (count > 1).then(|| builder.build().ok()).flatten();
        Self { pool, handles }
    }

    pub fn are_worthwhile_for(count: usize) -> bool {
        count >= LEAST_SHARED
    }

    /// Cuts two lists into chunks, the second with `ratio` items for each of the first. `work` gets each pair's offset too.
    pub(super) fn share<A: Send, B: Send>(
        &self,
        (first, second, ratio): (&mut [A], &mut [B], usize),
        work: impl Fn(usize, &mut [A], &mut [B]) + Sync,
    ) {
        let pool = self.pool.as_ref().filter(|_| Self::are_worthwhile_for(first.len()));
        let chunks = Mutex::new(first.chunks_mut(CHUNK).zip(second.chunks_mut(CHUNK * ratio)).enumerate());
        let next = || chunks.lock().ok()?.next();
        let take_part = || {
            while let Some((chunk, (first, second))) = next() {
                work(chunk * CHUNK, first, second);
            }
        };
        // The caller starts at once, so that a worker which is slow to wake holds nothing up.
        match pool {
            Some(pool) => pool.in_place_scope(|scope| {
                (0..pool.current_num_threads()).for_each(|_| scope.spawn(|_| take_part()));
                take_part();
            }),
            None => take_part(),
        }
    }
}

impl Drop for Threads {
    /// None may still run when the library is unloaded.
    fn drop(&mut self) {
        self.pool.take();
        self.handles.drain(..).for_each(|handle| drop(handle.join()));
    }
}
