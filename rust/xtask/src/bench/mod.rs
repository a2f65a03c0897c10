//! `cargo xtask bench`: runs `tests/bench` in a release export, and writes JSON, a table and a chart.

mod chart;

use std::fs;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::addon::{Addon, read_folder};
use crate::copies_2d;
use crate::export::Export;
use crate::godot::{Godot, complaints, on_virtual_display};
use crate::process::{announce, capture};
use crate::workspace::Workspace;

/// The column's title, and the feature tag that selects the engine.
const ENGINES: [(&str, &str); 2] = [("Godot Physics", ""), ("Jolt", "jolt")];

/// A missed target is reported, and is no failure: times depend on the machine.
pub fn run(workspace: &Workspace, filter: &str) -> Result<bool> {
    let godot = Godot::find(workspace)?;
    copies_2d::write(workspace)?;
    godot.prepare(workspace, &workspace.tests(), &Addon::build(workspace)?)?;
    let export = Export::release(&godot, &workspace.tests(), &workspace.scratch("bench-export")?)?;
    let files = read_folder(&workspace.tests().join("bench"))?.into_keys();
    let files: Vec<_> = files.filter(|name| name.ends_with("_bench.gd")).collect();
    let mut results = Vec::new();
    for (engine, features) in ENGINES {
        announce(&format!("Measuring on {engine}"));
        let mut rows = Vec::new();
        // A process for each, because what one leaves on the heap changes the times and the memory of the next.
        for file in &files {
            rows.extend(measure(&export, features, file, filter)?);
        }
        results.push(rows);
    }
    ensure!(!results[0].is_empty(), "no benchmark's name contains {filter:?}");

    let folder = workspace.scratch("bench")?;
    let engines: serde_json::Map<_, _> =
        ENGINES.iter().zip(&results).map(|((name, _), rows)| ((*name).into(), json!(rows))).collect();
    fs::write(folder.join("results.json"), format!("{:#}\n", json!({ "godot": godot.version, "engines": engines })))?;
    let table = table(&results);
    fs::write(folder.join("results.md"), &table)?;
    if let Some(frames) = results[0].iter().find_map(|row| row["frames"].as_object()) {
        fs::write(folder.join("frame-times.svg"), chart::frame_times(frames))?;
    }
    println!("{table}\nWritten to {}", folder.display());
    Ok(true)
}

fn measure(export: &Export, features: &str, file: &str, filter: &str) -> Result<Vec<Value>> {
    let mut command = export.command(features)?;
    let draws = file.ends_with("_display_bench.gd");
    if !draws {
        command.arg("--headless");
    }
    if !file.contains("_real_time_") {
        command.args(["--fixed-fps", "60"]);
    }
    command.args(["--", "--run=res://bench/runner.gd"]).args([format!("--file={file}"), format!("--filter={filter}")]);
    let mut rows = Vec::new();
    // The driver's own cache would hide what a first run compiles.
    command.env("MESA_SHADER_CACHE_DISABLE", "true");
    if draws {
        let Some(wrapped) = on_virtual_display(&command) else { return Ok(rows) };
        command = wrapped;
    }
    let transcript = capture(command, Duration::from_secs(3600), |line| {
        if let Some(row) = line.strip_prefix("RESULT ").and_then(|json| serde_json::from_str::<Value>(json).ok()) {
            eprintln!("    {}: {}", text(&row["title"]), cell(&row));
            rows.push(row);
        }
    })?;
    let is_clean = transcript.failure.is_none() && complaints(&transcript.lines).is_empty();
    ensure!(
        is_clean && transcript.lines.iter().any(|line| line == "DONE"),
        "the benchmarks failed:\n{}",
        transcript.tail()
    );
    Ok(rows)
}

fn table(results: &[Vec<Value>]) -> String {
    let mut table =
        format!("| Measure | Target | {} |\n|---|---|---|---|\n", ENGINES.map(|(name, _)| name).join(" | "));
    for (index, row) in results[0].iter().enumerate() {
        let cells: Vec<_> = results.iter().map(|rows| rows.get(index).map(cell).unwrap_or_default()).collect();
        table += &format!("| {} | {} | {} |\n", text(&row["title"]), text(&row["target"]), cells.join(" | "));
    }
    table
}

fn cell(row: &Value) -> String {
    let verdict = if row["met"] == false { " **missed**" } else { "" };
    let details =
        if text(&row["details"]).is_empty() { String::new() } else { format!(" ({})", text(&row["details"])) };
    format!("{}{verdict}{details}", text(&row["shown"]))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
