//! Running other programs.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

pub fn announce(step: &str) {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    eprintln!("==> {step} ({} s)", START.elapsed().as_secs());
}

/// With the terminal as its output, so that its own progress shows.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("starting {:?}", command.get_program()))?;
    ensure!(status.success(), "{:?} failed ({status})", command.get_program());
    Ok(())
}

pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("starting {:?}", command.get_program()))?;
    ensure!(output.status.success(), "{:?} failed: {}", command.get_program(), String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

pub struct Transcript {
    /// Output and errors, in the order in which they came.
    pub lines: Vec<String>,
    /// Why the program did not exit with 0.
    pub failure: Option<String>,
}

impl Transcript {
    /// Without the editor's progress, which is the only thing that it colours.
    pub fn tail(&self) -> String {
        let lines: Vec<_> = self.lines.iter().map(String::as_str).filter(|line| !line.contains('\x1b')).collect();
        lines[lines.len().saturating_sub(40)..].join("\n")
    }
}

/// Hands over each line as it comes, and ends the program when its time is up.
pub fn capture(mut command: Command, limit: Duration, mut on_line: impl FnMut(&str)) -> Result<Transcript> {
    let (reader, writer) = std::io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let mut child = command.spawn().with_context(|| format!("starting {:?}", command.get_program()))?;
    // The command holds the pipe's writing end, and the reader ends only when that is closed.
    drop(command);
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        for line in BufReader::new(reader).split(b'\n').map_while(Result::ok) {
            if sender.send(String::from_utf8_lossy(&line).trim_end().to_owned()).is_err() {
                break;
            }
        }
    });

    let deadline = Instant::now() + limit;
    let mut lines = Vec::new();
    let failure = loop {
        match receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(line) if Instant::now() < deadline => {
                on_line(&line);
                lines.push(line);
            }
            Err(RecvTimeoutError::Disconnected) => {
                let status = child.wait()?;
                break if status.success() { None } else { Some(status.to_string()) };
            }
            _ => {
                child.kill()?;
                child.wait()?;
                break Some(format!("stopped after {} s", limit.as_secs()));
            }
        }
    };
    Ok(Transcript { lines, failure })
}
