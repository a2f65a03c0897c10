mod layers;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::addon::{self, Addon};
use crate::copies_2d;
use crate::gdtoolkit::Gdtoolkit;
use crate::godot::{Godot, run_cleanly};
use crate::process;
use crate::tally::Tally;
use crate::tools::unpack_from_conda_forge;
use crate::workspace::{Workspace, files_below};

const GDFORMAT_OPTIONS: &str = "--line-length=120";
const WORKFLOWS: &str = "lint/actionlint";

pub fn run(workspace: &Workspace, fix: bool) -> Result<bool> {
    if fix {
        process::run(&mut workspace.cargo("fmt --all"))?;
        gdtoolkit(workspace, "formatter", &[GDFORMAT_OPTIONS])?;
    }
    let mut tally = Tally::default();
    check_text(workspace, &mut tally);
    let godot = Godot::find(workspace)?;
    godot.prepare(workspace, &workspace.demo(), &Addon::build(workspace)?)?;
    tally.check("lint/types", || check_types(workspace, &godot, &workspace.demo()));
    Ok(tally.finish())
}

/// The lints that take seconds, whatever has changed.
pub fn check_shape(workspace: &Workspace, tally: &mut Tally) {
    tally.check("lint/rustfmt", || process::run(&mut workspace.cargo("fmt --all --check")));
    tally.check("lint/layers", || layers::check(workspace));
}

/// The lints that need no Godot.
pub fn check_text(workspace: &Workspace, tally: &mut Tally) {
    let cargo = |arguments| move || process::run(&mut workspace.cargo(arguments));
    check_shape(workspace, tally);
    tally.check(
        "lint/clippy",
        cargo("clippy --all-targets --package spawn_budget_core --package spawn_budget_paired --package xtask -- --deny warnings"),
    );
    // By itself and in release, so that it shares the library's generated bindings.
    tally.check("lint/clippy-extension", cargo("clippy --release --package spawn_budget -- --deny warnings"));
    tally.check(
        "lint/clippy-checked",
        cargo("clippy --release --package spawn_budget --features checked -- --deny warnings"),
    );
    tally.check("lint/gdformat", || gdtoolkit(workspace, "formatter", &[GDFORMAT_OPTIONS, "--check"]));
    tally.check("lint/gdlint", || gdtoolkit(workspace, "linter", &[]));
    if tally.wants(WORKFLOWS) {
        let fetched = || unpack_from_conda_forge("actionlint", &workspace.target.join("actionlint"), "bin/actionlint");
        match which::which("actionlint").ok().or_else(fetched) {
            Some(actionlint) => tally.check(WORKFLOWS, || {
                process::run(Command::new(actionlint).args(files_below(&workspace.root.join(".github/workflows"))?))
            }),
            None => tally.skip(WORKFLOWS, "actionlint is not installed"),
        }
    }
}

/// Compiles a project's scripts, the addon's among them. Its settings make an untyped or unsafe line an error.
pub fn check_types(workspace: &Workspace, godot: &Godot, project: &Path) -> Result<()> {
    let mut command = godot.headless(project);
    command.arg("--script").arg(workspace.root.join("tools/check_scripts.gd"));
    run_cleanly(command, 120)?;
    Ok(())
}

fn gdtoolkit(workspace: &Workspace, tool: &str, options: &[&str]) -> Result<()> {
    process::run(Gdtoolkit::install(workspace)?.command(tool, &workspace.root).args(options).args(scripts(workspace)?))
}

/// Every GDScript of ours, without the copies of the addon.
fn scripts(workspace: &Workspace) -> Result<Vec<PathBuf>> {
    let mut scripts = Vec::new();
    for folder in [addon::FOLDER, "godot-project", "tests", "tools"].map(|folder| workspace.root.join(folder)) {
        let is_ours = |file: &PathBuf| {
            file.extension().is_some_and(|it| it == "gd")
                && !file.starts_with(folder.join("addons"))
                && !copies_2d::is_copy(file)
        };
        for script in files_below(&folder)?.into_iter().filter(is_ours) {
            scripts.push(script.strip_prefix(&workspace.root)?.to_owned());
        }
    }
    Ok(scripts)
}
