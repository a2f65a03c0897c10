//! Reads the output of a test runner inside Godot: `RUN` before each test, a verdict after it, and `DONE`.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::godot::complaints;
use crate::process::{announce, capture};
use crate::tally::Tally;

pub const TIME_LIMIT: Duration = Duration::from_secs(1800);
/// How many of a failed test's lines are all shown.
const WHOLE_LINES: usize = 60;

/// The runner judges what happens during a test. What Godot says before the first and after the last is judged here.
pub fn run(name: &str, command: Command, limit: Duration, tally: &mut Tally) -> Result<()> {
    announce(name);
    let mut reader = Reader { has_own_log: name != "editor", ..Reader::default() };
    let transcript = capture(command, limit, |line| reader.read(line, tally))?;
    let mut outside = reader.outside;
    excuse_abandoned_timers(&mut outside);
    if let Some(failure) = &transcript.failure {
        tally.fail(&format!("{name} ({failure})"), &transcript.tail());
    } else if !outside.iter().any(|line| line == "DONE") {
        tally.fail(&format!("{name} (it ended early)"), &transcript.tail());
    } else if !complaints(&outside).is_empty() {
        tally.fail(&format!("{name}, outside its tests"), &outside.join("\n"));
    } else if reader.tests_begun == 0 && tally.filter.is_empty() {
        tally.fail(&format!("{name} (it found no test)"), &transcript.tail());
    }
    Ok(())
}

#[derive(Default)]
struct Reader {
    /// Whether the runner itself fails a test during which Godot complains.
    has_own_log: bool,
    tests_begun: usize,
    /// The lines of the test that is running.
    during: Option<Vec<String>>,
    outside: Vec<String>,
}

impl Reader {
    fn read(&mut self, line: &str, tally: &mut Tally) {
        match line.split_once(' ') {
            Some(("RUN", _)) => {
                self.tests_begun += 1;
                self.during = Some(Vec::new());
            }
            Some(("PASS", test)) => {
                let lines = self.during.take().unwrap_or_default();
                if self.has_own_log || complaints(&lines).is_empty() {
                    tally.passed += 1;
                } else {
                    tally.fail(test, &lines.join("\n"));
                }
            }
            Some(("FAIL", test)) => tally.fail(test, &shortened(&self.during.take().unwrap_or_default())),
            Some(("SKIP", rest)) => {
                self.during = None;
                if let Some((test, why)) = rest.split_once(": ") {
                    tally.skip(test, why);
                }
            }
            Some(("LEFT", _)) => {
                self.during = None;
                tally.left_out += 1;
            }
            _ if is_noise(line) => {}
            _ => self.during.as_mut().unwrap_or(&mut self.outside).push(line.to_owned()),
        }
    }
}

/// A test may earn thousands of messages on purpose. After its first lines, only what its checks said is kept.
fn shortened(lines: &[String]) -> String {
    let is_from_a_check = |line: &&String| {
        let is_trace = ["at: ", "GDScript backtrace", "["].iter().any(|start| line.trim_start().starts_with(start));
        line.starts_with("  ") && !is_trace
    };
    let (first, rest) = lines.split_at(lines.len().min(WHOLE_LINES));
    first.iter().chain(rest.iter().filter(is_from_a_check)).map(String::as_str).collect::<Vec<_>>().join("\n")
}

fn is_noise(line: &str) -> bool {
    // What Chromium says itself, and wraps the game's lines in.
    let is_from_chromium = line.starts_with("\", source: ")
        || (line.starts_with('[') && (line.contains(".cc:") || line.contains(":CONSOLE")));
    is_from_chromium || line.starts_with("Loading resource") || line.starts_with("Completed load")
}

/// Godot leaks the timer of an `await` whose node is freed, and so of one whose node is parked. Nothing else may leak.
fn excuse_abandoned_timers(lines: &mut Vec<String>) {
    let leaked: Vec<_> = lines.iter().filter_map(|line| line.strip_prefix("Leaked instance: ")).collect();
    if !leaked.is_empty() && leaked.iter().all(|object| object.starts_with("SceneTreeTimer:")) {
        lines.retain(|line| !line.contains("ObjectDB instances leaked"));
    }
}
