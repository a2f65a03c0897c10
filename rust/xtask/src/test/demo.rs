//! The demo: its scripts' types, its tour, each of its levels, and its release export on a display.

use anyhow::{Context, Result, ensure};

use crate::addon::Addon;
use crate::export::Export;
use crate::godot::{Godot, on_virtual_display, run_cleanly};
use crate::tally::Tally;
use crate::workspace::{Workspace, files_below};
use crate::{demo, lint};

const TYPES: &str = "lint/types";
const TOUR: &str = "demo/tour";
const SCREENSHOT: &str = "demo/release-shows-overlay";

pub fn run(workspace: &Workspace, godot: &Godot, addon: &Addon, tally: &mut Tally) -> Result<()> {
    let project = workspace.demo();
    let levels = levels(workspace)?;
    let level_check = |level: &str| format!("demo/level/{level}");
    let wants_a_level = levels.iter().any(|it| tally.wants(&level_check(it)));
    if !wants_a_level && ![TYPES, TOUR, SCREENSHOT].iter().any(|name| tally.wants(name)) {
        return Ok(());
    }
    godot.prepare(workspace, &project, addon)?;
    tally.check(TYPES, || lint::check_types(workspace, godot, &project));
    tally.check(TOUR, || {
        let output = demo::tour(godot.headless(&project))?;
        ensure!(output.contains("Lap 3") && output.contains("pool_hits: "), "the tour did not finish:\n{output}");
        Ok(())
    });
    for level in levels {
        tally.check(&level_check(&level), || {
            let mut command = godot.headless(&project);
            command.args(["--fixed-fps", "60", "--quit-after", "300", "--"]).arg(format!("--level=res://{level}"));
            run_cleanly(command, 120)
        });
    }
    if which::which("xvfb-run").is_err() {
        tally.skip(SCREENSHOT, "xvfb-run is not installed");
        return Ok(());
    }
    tally.check(SCREENSHOT, || {
        let folder = workspace.scratch("demo")?;
        let picture = folder.join("valley.png");
        let mut command = Export::release(godot, &project, &folder)?.command("")?;
        command
            .args(["--fixed-fps", "60", "--", "--tour", "--after=1500"])
            .arg(format!("--screenshot={}", picture.display()));
        run_cleanly(on_virtual_display(&command).context("xvfb-run is not installed")?, 300)?;
        ensure!(picture.exists(), "no picture was taken");
        Ok(())
    });
    Ok(())
}

/// Every scene that the menu names.
fn levels(workspace: &Workspace) -> Result<Vec<String>> {
    let menu = std::fs::read_to_string(workspace.demo().join("menu/menu.gd"))?;
    let relative =
        |file: std::path::PathBuf| Some(file.strip_prefix(workspace.demo()).ok()?.to_str()?.replace('\\', "/"));
    let files = files_below(&workspace.demo())?.into_iter().filter_map(relative);
    let levels: Vec<_> = files.filter(|file| file.ends_with(".tscn") && menu.contains(file)).collect();
    ensure!(!levels.is_empty(), "the demo's menu names no level");
    Ok(levels)
}
