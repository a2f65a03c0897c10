//! `cargo xtask`: builds, tests, measures, packages and installs SpawnBudget.

mod addon;
mod bench;
mod copies_2d;
mod demo;
mod export;
mod gdtoolkit;
mod godot;
mod library;
mod lint;
mod notices;
mod package;
mod process;
mod reference;
#[path = "../../paired/src/rename.rs"]
mod rename;
mod tally;
mod test;
mod tools;
mod trimmed_api;
mod workspace;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::addon::Addon;
use crate::package::cross::Platform;
use crate::test::Seeds;
use crate::workspace::Workspace;

/// Builds, tests, measures, packages and installs SpawnBudget.
///
/// Godot is taken from $GODOT, else from the PATH (4.4 or later), else fetched from Debian.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Builds and opens the demo. With no display it plays a scripted tour and prints the stats.
    Demo,
    /// Runs the lints, the Rust tests and the Godot tests.
    Test {
        /// Runs only the checks whose name contains this, such as "reuse" or "jolt/scenes/reuse/zoo".
        filter: Option<String>,
        /// Only the Rust tests, the fastest lints, and the suites on Godot Physics with fewer seeds.
        #[arg(long)]
        quick: bool,
        #[command(flatten)]
        seeds: Seeds,
    },
    /// Runs the suites on the Windows library, under Wine. The first run builds a Godot for it.
    TestWindows {
        /// Runs only the tests whose name contains this.
        filter: Option<String>,
    },
    /// Runs the suites on a web library, in Chromium. The first run builds a Godot for it.
    TestWeb {
        /// Runs only the tests whose name contains this.
        filter: Option<String>,
        /// The library and the template that have threads.
        #[arg(long)]
        threads: bool,
    },
    /// Plays many seeds of the twin tests, and an hour of game time against a hostile game.
    Soak {
        /// Plays only the tests whose name contains this.
        filter: Option<String>,
        #[command(flatten)]
        seeds: Seeds,
    },
    /// Runs the lints alone.
    Lint {
        /// Formats the code first.
        #[arg(long)]
        fix: bool,
    },
    /// Runs the benchmarks in a release export, on both physics engines.
    Bench {
        /// Runs only the benchmarks whose name contains this.
        filter: Option<String>,
    },
    /// Writes the class and settings reference from the source.
    Docs,
    /// Writes the part of Godot's API that the library is built against. Run it after calling a new class or method.
    Api,
    /// Builds the library for another platform, on Linux, into dist/.
    Build { platform: Platform },
    /// Writes dist/spawn_budget-VERSION.zip, with libraries for Linux and Windows.
    Package {
        /// Further platforms to build libraries for.
        #[arg(long, value_delimiter = ',')]
        with: Vec<Platform>,
        /// A library that was built elsewhere, named as in spawn_budget.gdextension, to go in too.
        #[arg(long, value_name = "FILE", num_args = 1..)]
        add: Vec<PathBuf>,
    },
    /// Builds the optimised library and copies the addon into a Godot project.
    Install {
        /// The folder that holds project.godot.
        dir: PathBuf,
    },
}

fn main() -> ExitCode {
    match run(Task::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(task: Task) -> Result<bool> {
    let workspace = Workspace::find()?;
    match task {
        Task::Demo => demo::run(&workspace),
        Task::Test { filter, quick, seeds } => test::run(&workspace, &filter.unwrap_or_default(), quick, seeds),
        Task::TestWindows { filter } => test::elsewhere(&workspace, Platform::Windows, &filter.unwrap_or_default()),
        Task::TestWeb { filter, threads } => {
            let platform = if threads { Platform::WebThreads } else { Platform::Web };
            test::elsewhere(&workspace, platform, &filter.unwrap_or_default())
        }
        Task::Soak { filter, seeds } => test::soak(&workspace, filter.as_deref(), seeds),
        Task::Lint { fix } => lint::run(&workspace, fix),
        Task::Bench { filter } => bench::run(&workspace, &filter.unwrap_or_default()),
        Task::Api => trimmed_api::run(&workspace),
        Task::Docs => reference::run(&workspace),
        Task::Build { platform } => package::build_one(&workspace, platform),
        Task::Package { with, add } => package::run(&workspace, &with, &add),
        Task::Install { dir } => {
            addon::require_project(&dir)?;
            let folder = Addon::build(&workspace)?.install(&workspace, &dir)?;
            println!("Installed in {}. Enable SpawnBudget in Project > Project Settings > Plugins.", folder.display());
            Ok(true)
        }
    }
}
