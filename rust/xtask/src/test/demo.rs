//! The demo: its scripts' types, its tour, its games, each of its levels, and its release export on a display.

use std::path::Path;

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
const GAMES: [&str; 3] = ["survivors", "siege", "shmup"];

pub fn run(workspace: &Workspace, godot: &Godot, addon: &Addon, tally: &mut Tally) -> Result<()> {
    let project = workspace.demo();
    let levels = levels(workspace)?;
    let level_check = |level: &str| format!("demo/level/{level}");
    let wants_a_level = levels.iter().any(|it| tally.wants(&level_check(it)));
    let wants_a_game = GAMES.iter().any(|game| tally.wants(&game_check(game)));
    if !wants_a_level && !wants_a_game && ![TYPES, TOUR, SCREENSHOT].iter().any(|name| tally.wants(name)) {
        return Ok(());
    }
    godot.prepare(workspace, &project, addon)?;
    tally.check(TYPES, || lint::check_types(workspace, godot, &project));
    tally.check(TOUR, || {
        let output = demo::tour(godot.headless(&project))?;
        ensure!(output.contains("Lap 3") && output.contains("pool_hits: "), "the tour did not finish:\n{output}");
        Ok(())
    });
    play_games(godot, &project, tally);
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

fn game_check(game: &str) -> String {
    format!("demo/game/{game}")
}

fn play_games(godot: &Godot, project: &Path, tally: &mut Tally) {
    for game in GAMES {
        tally.check(&game_check(game), || {
            let mut command = godot.headless(project);
            command.args(["--fixed-fps", "60", "--", "--play"]).arg(format!("--level=res://games/{game}/{game}.tscn"));
            let transcript = run_cleanly(command, 600)?;
            let has_ended = transcript.lines.iter().any(|line| line.starts_with("Played to the end"));
            ensure!(has_ended, "the game did not end:\n{}", transcript.tail());
            Ok(())
        });
    }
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
