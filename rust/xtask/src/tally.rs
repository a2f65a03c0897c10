use std::sync::Mutex;
use std::thread;

use anyhow::Result;

use crate::process::announce;

/// Checks that can run beside others.
pub type Job<'a> = Box<dyn FnOnce(&mut Tally) -> Result<()> + Send + 'a>;

/// Counts checks, and picks those that a filter asks for.
#[derive(Default)]
pub struct Tally {
    pub filter: String,
    pub passed: usize,
    /// The slow tests that `--quick` leaves to the full run.
    pub left_out: usize,
    skipped: usize,
    failures: Vec<String>,
}

impl Tally {
    pub fn new(filter: &str) -> Self {
        Self { filter: filter.to_owned(), ..Self::default() }
    }

    pub fn wants(&self, name: &str) -> bool {
        name.contains(&self.filter)
    }

    /// Runs and counts one check, if the filter wants it.
    pub fn check<T>(&mut self, name: &str, check: impl FnOnce() -> Result<T>) {
        if self.wants(name) {
            announce(name);
            match check() {
                Ok(_) => self.passed += 1,
                Err(error) => self.fail(name, &format!("{error:#}")),
            }
        }
    }

    /// Starts the jobs in order, as many at a time as there are cores, and counts their checks.
    pub fn run_together(&mut self, jobs: Vec<Job>) {
        let waiting = Mutex::new(jobs.into_iter());
        let next_job = || waiting.lock().ok()?.next();
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let mut tallies: Vec<_> = (0..cores).map(|_| Self::new(&self.filter)).collect();
        thread::scope(|scope| {
            for tally in &mut tallies {
                scope.spawn(move || {
                    while let Some(job) = next_job() {
                        if let Err(error) = job(tally) {
                            tally.fail("setting up", &format!("{error:#}"));
                        }
                    }
                });
            }
        });
        for tally in tallies {
            self.passed += tally.passed;
            self.left_out += tally.left_out;
            self.skipped += tally.skipped;
            self.failures.extend(tally.failures);
        }
    }

    pub fn fail(&mut self, name: &str, details: &str) {
        println!("FAILED {name}\n{details}");
        self.failures.push(name.to_owned());
    }

    pub fn skip(&mut self, name: &str, why: &str) {
        if self.wants(name) {
            println!("SKIPPED {name}: {why}");
            self.skipped += 1;
        }
    }

    /// Prints the closing line. A filter that matched nothing is a failure.
    pub fn finish(self) -> bool {
        for name in &self.failures {
            println!("failed: {name}");
        }
        if self.passed + self.failures.len() + self.skipped + self.left_out == 0 {
            println!("No check's name contains {:?}.", self.filter);
        }
        print!("{} passed, {} failed", self.passed, self.failures.len());
        if self.left_out > 0 {
            print!(", {} left to the full run as too slow", self.left_out);
        }
        println!();
        self.failures.is_empty() && self.passed > 0
    }
}

#[cfg(test)]
mod tests {
    use anyhow::bail;

    use super::*;

    #[test]
    fn every_job_is_counted_once_and_one_that_cannot_start_is_a_failure() {
        let mut jobs: Vec<Job> = vec![Box::new(|_| bail!("this failure is made up by a test"))];
        for _ in 0..9 {
            jobs.push(Box::new(|tally| {
                tally.passed += 1;
                tally.left_out += 2;
                Ok(())
            }));
        }
        let mut tally = Tally::default();
        tally.run_together(jobs);
        assert_eq!([tally.passed, tally.left_out, tally.failures.len()], [9, 18, 1]);
    }
}
