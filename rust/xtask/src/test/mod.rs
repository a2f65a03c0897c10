//! `cargo xtask test` and `soak`.

mod demo;
mod docs;
mod editor;
mod elsewhere;
mod install;
mod runner;
mod rust;
mod suites;

use anyhow::Result;
pub use elsewhere::run as elsewhere;
pub use suites::Seeds;
use suites::{CHECKED, Effort, QUICK, SHIPPED, Suites};

use crate::addon::Addon;
use crate::godot::Godot;
use crate::lint;
use crate::tally::Tally;
use crate::workspace::Workspace;

/// A filter that starts so names no suite.
const NO_SUITES: [&str; 6] = ["lint/", "rust/", "demo/", "editor/", "docs/", "install/"];
/// The suites that play more seeds in a soak.
const SOAKED: [&str; 2] = ["/server/chaos", "/twins/"];

pub fn run(workspace: &Workspace, filter: &str, is_quick: bool, seeds: Seeds) -> Result<bool> {
    let mut tally = Tally::new(filter);
    let outcome = if is_quick { quick(workspace, seeds, &mut tally) } else { full(workspace, seeds, &mut tally) };
    if let Err(error) = outcome {
        tally.fail("setting up", &format!("{error:#}"));
    }
    Ok(tally.finish())
}

pub fn soak(workspace: &Workspace, filter: Option<&str>, seeds: Seeds) -> Result<bool> {
    let godot = Godot::find(workspace)?;
    let suites = Suites { workspace, godot: &godot, effort: Effort::Soak, seeds };
    let mut tally = Tally::default();
    for filter in filter.map_or(SOAKED.to_vec(), |filter| vec![filter]) {
        tally.filter = filter.to_owned();
        suites.run(CHECKED, Addon::build_checked, &mut tally)?;
    }
    Ok(tally.finish())
}

fn quick(workspace: &Workspace, seeds: Seeds, tally: &mut Tally) -> Result<()> {
    let godot = Godot::find(workspace)?;
    println!("Godot {}", godot.version);
    let suites = Suites { workspace, godot: &godot, effort: Effort::Quick, seeds };
    let setups = suites::wanted(QUICK, &tally.filter);
    let mut jobs = Vec::new();
    if may_name_a_suite(&tally.filter) && !setups.is_empty() {
        suites.prepare(&Addon::build_checked(workspace)?)?;
        for setup in setups {
            jobs.extend(suites.jobs(setup, None, &tally.filter)?);
        }
    }
    jobs.push(Box::new(|tally| rust::run(workspace, tally)));
    jobs.push(Box::new(|tally| {
        lint::check_shape(workspace, tally);
        Ok(())
    }));
    tally.run_together(jobs);
    Ok(())
}

fn full(workspace: &Workspace, seeds: Seeds, tally: &mut Tally) -> Result<()> {
    lint::check_text(workspace, tally);
    rust::run(workspace, tally)?;
    let godot = Godot::find(workspace)?;
    println!("Godot {}", godot.version);
    if may_name_a_suite(&tally.filter) {
        let suites = Suites { workspace, godot: &godot, effort: Effort::Full, seeds };
        suites.run(CHECKED, Addon::build_checked, tally)?;
        suites.run(SHIPPED, Addon::build, tally)?;
    }
    if suites::is_named_by(&tally.filter) {
        return Ok(());
    }
    let addon = Addon::build(workspace)?;
    demo::run(workspace, &godot, &addon, tally)?;
    editor::run(workspace, &godot, &addon, tally)?;
    docs::run(workspace, &godot, &addon, tally)?;
    install::run(workspace, &godot, tally)
}

fn may_name_a_suite(filter: &str) -> bool {
    !NO_SUITES.iter().any(|start| filter.starts_with(start))
}
