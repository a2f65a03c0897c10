use anyhow::Result;

use crate::process::announce;

/// Counts checks, and picks those that a filter asks for.
#[derive(Default)]
pub struct Tally {
    pub filter: String,
    pub passed: usize,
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
    pub fn check(&mut self, name: &str, check: impl FnOnce() -> Result<()>) {
        if self.wants(name) {
            announce(name);
            match check() {
                Ok(()) => self.passed += 1,
                Err(error) => self.fail(name, &format!("{error:#}")),
            }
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
        self.failures.iter().for_each(|name| println!("failed: {name}"));
        if self.passed + self.failures.len() + self.skipped == 0 {
            println!("No check's name contains {:?}.", self.filter);
        }
        println!("{} passed, {} failed", self.passed, self.failures.len());
        self.failures.is_empty() && self.passed > 0
    }
}
