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

/// A test's full name is `setup/folder/suite/test`, and a suite lists the set-ups that it runs in. The words of a
/// set-up's name say how it is run, and are the feature tags that select settings in `tests/project.godot`.
pub const CHECKED: &[&str] = &["godot", "jolt", "alone-godot", "alone-jolt", "threaded-godot", "threaded-jolt"];
/// These run the very library that is shipped.
pub const SHIPPED: &[&str] = &["release-godot", "release-jolt", "display"];
pub const QUICK: &[&str] = &["godot", "alone-godot"];

pub fn is_named_by(filter: &str) -> bool {
    CHECKED.iter().chain(SHIPPED).any(|setup| names(filter, setup))
}

pub fn is_wanted(filter: &str, setup: &str) -> bool {
    !is_named_by(filter) || names(filter, setup)
}

fn names(filter: &str, setup: &str) -> bool {
    filter.starts_with(&format!("{setup}/"))
}

pub fn run(
    workspace: &Workspace,
    godot: &Godot,
    setups: &[&str],
    build: fn(&Workspace) -> Result<Addon>,
    tally: &mut Tally,
    options: &[&str],
) -> Result<()> {
    let setups: Vec<_> = setups.iter().filter(|it| is_wanted(&tally.filter, it)).collect();
    if !setups.is_empty() {
        crate::twins::write(workspace)?;
        godot.prepare(workspace, &workspace.tests(), &build(workspace)?)?;
    }
    let mut export = None;
    for &setup in setups {
        let (mut command, features, has_display) =
            (godot.command(&workspace.tests()), setup.replace('-', ","), setup == "display");
        command.env("GODOT_EDITOR_CUSTOM_FEATURES", &features);
        if setup.starts_with("release") {
            let made =
                export.map_or_else(|| Export::release(godot, &workspace.tests(), &workspace.scratch("tests")?), Ok)?;
            command = made.command(&features)?;
            export = Some(made);
        }
        command.args((!has_display).then_some("--headless")).args(["--verbose", "--fixed-fps", "60", "--"]);
        command.args(options).arg(format!("--setup={setup}")).arg(format!("--filter={}", tally.filter));
        command.arg(format!("--output={}", workspace.scratch(&format!("output-{setup}"))?.display()));
        match if has_display { on_virtual_display(&command) } else { Some(command) } {
            Some(command) => run_runner(setup, command, tally)?,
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
        Some(("SKIP", test)) => {
            during = None;
            test.split_once(": ").into_iter().for_each(|(test, why)| tally.skip(test, why));
        }
        Some(("FAIL", test)) => tally.fail(test, &during.take().unwrap_or_default().join("\n")),
        // What Chromium says itself, and wraps the game's lines in.
        _ if line.starts_with("\", source: ")
            || line.starts_with('[') && (line.contains(".cc:") || line.contains(":CONSOLE")) => {}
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
