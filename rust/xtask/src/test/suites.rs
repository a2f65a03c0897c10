//! The GDScript suites in `tests/`, in each set-up of the engine.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::addon::Addon;
use crate::export::Export;
use crate::godot::{Godot, complaints, on_virtual_display};
use crate::process::{announce, capture};
use crate::tally::Tally;
use crate::workspace::Workspace;

/// A test's full name is `setup/folder/suite/test`. A suite lists the set-ups that it runs in.
struct Setup {
    name: &'static str,
    /// Feature tags, which select settings in `tests/project.godot`.
    features: &'static str,
    is_exported: bool,
    has_display: bool,
}

const SETUPS: [Setup; 9] = [
    Setup { name: "godot", features: "", is_exported: false, has_display: false },
    Setup { name: "jolt", features: "jolt", is_exported: false, has_display: false },
    Setup { name: "alone-godot", features: "", is_exported: false, has_display: false },
    Setup { name: "alone-jolt", features: "jolt", is_exported: false, has_display: false },
    Setup { name: "threaded-godot", features: "threaded", is_exported: false, has_display: false },
    Setup { name: "threaded-jolt", features: "threaded,jolt", is_exported: false, has_display: false },
    Setup { name: "release-godot", features: "", is_exported: true, has_display: false },
    Setup { name: "release-jolt", features: "jolt", is_exported: true, has_display: false },
    Setup { name: "display", features: "", is_exported: false, has_display: true },
];

pub fn run(workspace: &Workspace, godot: &Godot, addon: &Addon, tally: &mut Tally, options: &[&str]) -> Result<()> {
    if ["lint/", "rust/", "demo/", "editor/", "install/", "docs/"].iter().any(|other| tally.filter.starts_with(other)) {
        return Ok(());
    }
    godot.prepare(workspace, &workspace.tests(), addon)?;
    let named =
        SETUPS.iter().find(|setup| tally.filter.starts_with(&format!("{}/", setup.name))).map(|setup| setup.name);
    let mut export = None;
    for setup in SETUPS.iter().filter(|setup| named.is_none_or(|name| name == setup.name)) {
        let mut command = godot.command(&workspace.tests());
        command.env("GODOT_EDITOR_CUSTOM_FEATURES", setup.features);
        if setup.is_exported {
            let made =
                export.map_or_else(|| Export::release(godot, &workspace.tests(), &workspace.scratch("tests")?), Ok)?;
            command = made.command(setup.features)?;
            export = Some(made);
        }
        command.args((!setup.has_display).then_some("--headless")).args(["--verbose", "--fixed-fps", "60", "--"]);
        command.args(options).arg(format!("--setup={}", setup.name)).arg(format!("--filter={}", tally.filter));
        command.arg(format!("--output={}", workspace.scratch(&format!("output-{}", setup.name))?.display()));
        match if setup.has_display { on_virtual_display(&command) } else { Some(command) } {
            Some(command) => run_runner(setup.name, command, tally)?,
            None => tally.skip("display/", "xvfb-run is not installed"),
        }
    }
    Ok(())
}

/// The runner judges what happens during a test. What Godot says before the first and after the last is judged here.
pub fn run_runner(name: &str, command: Command, tally: &mut Tally) -> Result<()> {
    announce(name);
    let (mut outside, mut during) = (Vec::new(), None::<Vec<String>>);
    let transcript = capture(command, Duration::from_secs(1800), |line| match line.split_once(' ') {
        Some(("RUN", _)) => during = Some(Vec::new()),
        // The editor's runner has no log of its own to judge by.
        Some(("PASS", test)) => match during.take().filter(|lines| name == "editor" && !complaints(lines).is_empty()) {
            Some(lines) => tally.fail(test, &lines.join("\n")),
            None => tally.passed += 1,
        },
        Some(("FAIL", test)) => tally.fail(test, &during.take().unwrap_or_default().join("\n")),
        _ if line.starts_with("Loading resource") || line.starts_with("Completed load") => {}
        _ => during.as_mut().unwrap_or(&mut outside).push(line.to_owned()),
    })?;
    excuse_abandoned_timers(&mut outside);
    if let Some(failure) =
        transcript.failure.as_deref().or((!outside.iter().any(|line| line == "DONE")).then_some("it ended early"))
    {
        tally.fail(&format!("{name} ({failure})"), &transcript.tail());
    } else if !complaints(&outside).is_empty() {
        tally.fail(&format!("{name}, outside its tests"), &outside.join("\n"));
    }
    Ok(())
}

/// Godot leaks the timer of an `await` whose node is freed, and so of one whose node is parked. Nothing else may leak.
fn excuse_abandoned_timers(lines: &mut Vec<String>) {
    let mut leaked = lines.iter().filter_map(|line| line.strip_prefix("Leaked instance: ")).peekable();
    if leaked.peek().is_some() && leaked.all(|object| object.starts_with("SceneTreeTimer:")) {
        lines.retain(|line| !line.contains("ObjectDB instances leaked"));
    }
}
