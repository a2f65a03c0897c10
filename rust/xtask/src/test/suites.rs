//! The GDScript suites in `tests/`, in each set-up of the engine.

use std::env::consts::OS;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::runner;
use crate::addon::Addon;
use crate::copies_2d;
use crate::export::Export;
use crate::godot::{Godot, on_virtual_display};
use crate::tally::{Job, Tally};
use crate::workspace::Workspace;

/// A test's full name is `setup/folder/suite/test`, and a suite lists the set-ups that it runs in. The words of a
/// set-up's name say how it is run, and are the feature tags that select settings in `tests/project.godot`.
pub const CHECKED: &[&str] = &["godot", "jolt", "alone-godot", "alone-jolt", "threaded-godot", "threaded-jolt"];
/// These run the very library that is shipped.
pub const SHIPPED: &[&str] = &["release-godot", "release-jolt", "display"];
pub const QUICK: &[&str] = &["godot", "alone-godot"];

/// Their tests are dealt out to several processes.
const SHARDED: [&str; 4] = ["godot", "jolt", "release-godot", "release-jolt"];
/// The same on every machine, so that a test always comes after the same others.
const SHARDS: usize = 2;
/// These run beside each other. The rest need two cores, or share the files of an export.
const SIDE_BY_SIDE: [&str; 4] = ["godot", "jolt", "alone-godot", "alone-jolt"];
/// For a process that has been asked for any number of seeds.
const LONG_TIME_LIMIT: Duration = Duration::from_secs(6 * 3600);

#[derive(Clone, Copy, clap::Args)]
pub struct Seeds {
    /// The first seed of each twin test and of the chaos test.
    #[arg(long, value_name = "SEED", default_value_t = 0)]
    first_seed: u32,
    /// How many seeds each of them plays.
    #[arg(long = "seeds", value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    count: Option<u32>,
}

/// The tests choose their numbers of seeds and frames by it.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Quick,
    Full,
    Soak,
}

impl Effort {
    fn name(self) -> &'static str {
        match self {
            Self::Quick => "quick",
            Self::Full => "full",
            Self::Soak => "soak",
        }
    }
}

pub fn is_named_by(filter: &str) -> bool {
    CHECKED.iter().chain(SHIPPED).any(|setup| names(filter, setup))
}

/// All of them, unless the filter starts with the name of a set-up.
pub fn wanted(setups: &[&'static str], filter: &str) -> Vec<&'static str> {
    setups.iter().copied().filter(|setup| !is_named_by(filter) || names(filter, setup)).collect()
}

fn names(filter: &str, setup: &str) -> bool {
    filter.starts_with(&format!("{setup}/"))
}

pub struct Suites<'a> {
    pub workspace: &'a Workspace,
    pub godot: &'a Godot,
    pub effort: Effort,
    pub seeds: Seeds,
}

impl Suites<'_> {
    pub fn run(
        &self,
        setups: &[&'static str],
        build: fn(&Workspace) -> Result<Addon>,
        tally: &mut Tally,
    ) -> Result<()> {
        let setups = wanted(setups, &tally.filter);
        if setups.is_empty() {
            return Ok(());
        }
        self.prepare(&build(self.workspace)?)?;
        let mut export = None;
        if setups.iter().any(|setup| setup.starts_with("release")) {
            export = Some(Export::release(self.godot, &self.workspace.tests(), &self.workspace.scratch("tests")?)?);
        }
        for batch in setups.chunk_by(|one, next| SIDE_BY_SIDE.contains(one) && SIDE_BY_SIDE.contains(next)) {
            let mut jobs = Vec::new();
            for setup in batch {
                jobs.extend(self.jobs(setup, export.as_ref(), &tally.filter)?);
            }
            tally.run_together(jobs);
        }
        Ok(())
    }

    pub fn prepare(&self, addon: &Addon) -> Result<()> {
        copies_2d::write(self.workspace)?;
        self.godot.prepare_if_changed(self.workspace, &self.workspace.tests(), addon)
    }

    /// One for each process of the set-up.
    pub fn jobs<'a>(&self, setup: &str, export: Option<&Export>, filter: &str) -> Result<Vec<Job<'a>>> {
        let shards = if SHARDED.contains(&setup) { SHARDS } else { 1 };
        let is_long = self.effort == Effort::Soak || self.seeds.count.is_some();
        let limit = if is_long { LONG_TIME_LIMIT } else { runner::TIME_LIMIT };
        let mut jobs: Vec<Job> = Vec::new();
        for shard in 0..shards {
            let name = if shards == 1 { setup.to_owned() } else { format!("{setup}-{}", shard + 1) };
            let mut command = self.command(setup, &name, export)?;
            command.arg(format!("--filter={filter}")).arg(format!("--shard={shard}/{shards}"));
            let command = if setup == "display" { on_virtual_display(&command) } else { Some(command) };
            jobs.push(Box::new(move |tally| {
                let Some(command) = command else {
                    tally.skip("display/", "xvfb-run is not installed");
                    return Ok(());
                };
                runner::run(&name, command, limit, tally)
            }));
        }
        Ok(jobs)
    }

    fn command(&self, setup: &str, process_name: &str, export: Option<&Export>) -> Result<Command> {
        let features = setup.replace('-', ",");
        let mut command = match export {
            Some(export) if setup.starts_with("release") => export.command(&features)?,
            _ => self.godot.command(&self.workspace.tests()),
        };
        command.env("GODOT_EDITOR_CUSTOM_FEATURES", &features);
        // Tests write to `user://`, so each process has its own.
        command.env(user_data_variable(), self.workspace.scratch(&format!("user-{process_name}"))?);
        if setup != "display" {
            command.arg("--headless");
        }
        command.args(["--verbose", "--fixed-fps", "60", "--"]);
        command.arg(format!("--setup={setup}"));
        command.arg(format!("--output={}", self.workspace.scratch(&format!("output-{process_name}"))?.display()));
        command.arg(format!("--effort={}", self.effort.name()));
        command.arg(format!("--first-seed={}", self.seeds.first_seed));
        if let Some(count) = self.seeds.count {
            command.arg(format!("--seeds={count}"));
        }
        Ok(command)
    }
}

/// Godot puts `user://` below the folder that this names.
fn user_data_variable() -> &'static str {
    match OS {
        "windows" => "APPDATA",
        "macos" => "HOME",
        _ => "XDG_DATA_HOME",
    }
}
