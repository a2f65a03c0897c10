//! Finding and running Godot.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::addon::Addon;
use crate::process::{Transcript, announce, capture};
use crate::workspace::{Workspace, files_below};

const OLDEST: (u32, u32) = (4, 4);
const HOW_TO_GET_ONE: &str = "Download Godot 4.4 or later from https://godotengine.org/download, then put it on the PATH as `godot` or set GODOT to it.";

/// What Godot says about the machine, not about the project.
const HARMLESS: [&str; 5] = [
    "Jolt Physics job system exceeded the maximum number of jobs",
    "Could not set V-Sync mode",
    "Started the engine as `root`",
    // Debian's release template fails to find some of the engine's own connections, as when any Container is freed.
    "callable: ''.",
    // A Godot without threads never frees its own group tasks. The library starts none.
    "PagedAllocator: N16WorkerThreadPool5GroupE",
];

pub struct Godot {
    pub editor: PathBuf,
    /// As in `4.6.3.stable.official.abc123`.
    pub version: String,
}

impl Godot {
    pub fn find(workspace: &Workspace) -> Result<Self> {
        if let Some(named) = std::env::var_os("GODOT").filter(|named| !named.is_empty()) {
            let editor = which::which(&named)
                .with_context(|| format!("GODOT is {named:?}, which is no program. {HOW_TO_GET_ONE}"))?;
            return Self::at(editor).with_context(|| format!("GODOT is {named:?}. {HOW_TO_GET_ONE}"));
        }
        let installed = ["godot", "godot4", "/Applications/Godot.app/Contents/MacOS/Godot"];
        if let Some(godot) = installed.into_iter().find_map(|name| Self::at(which::which(name).ok()?).ok()) {
            return Ok(godot);
        }
        ensure!(Path::new("/etc/debian_version").exists(), "Godot was not found. {HOW_TO_GET_ONE}");
        let fetch =
            Command::new("bash").arg(workspace.root.join("tools/get-godot")).stderr(Stdio::inherit()).output()?;
        ensure!(fetch.status.success(), "Godot could not be fetched from Debian. {HOW_TO_GET_ONE}");
        Self::at(String::from_utf8(fetch.stdout)?.trim().into())
    }

    fn at(editor: PathBuf) -> Result<Self> {
        let output = Command::new(&editor).args(["--headless", "--version"]).output()?;
        let version = String::from_utf8_lossy(&output.stdout).lines().last().unwrap_or_default().trim().to_owned();
        let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
        let major = numbers.next().unwrap_or(0);
        let minor = numbers.next().unwrap_or(0);
        ensure!((major, minor) >= OLDEST, "its version is {version:?}");
        Ok(Self { editor, version })
    }

    pub fn command(&self, project: &Path) -> Command {
        let mut command = Command::new(&self.editor);
        command.arg("--path").arg(project).env("GODOT_SILENCE_ROOT_WARNING", "1");
        command
    }

    pub fn headless(&self, project: &Path) -> Command {
        let mut command = self.command(project);
        command.arg("--headless");
        command
    }

    /// Installs the addon and imports the project, which also lists its global classes.
    pub fn prepare(&self, workspace: &Workspace, project: &Path, addon: &Addon) -> Result<()> {
        addon.install(workspace, project)?;
        self.import(project)
    }

    /// The same, but with no import if nothing that an import records has changed.
    pub fn prepare_if_changed(&self, workspace: &Workspace, project: &Path, addon: &Addon) -> Result<()> {
        addon.install(workspace, project)?;
        let record = project.join(".godot/imported_files.txt");
        if fs::read_to_string(&record).ok() != Some(self.describe_files(project)?) {
            // An import that fails half way must leave no record that a later state could match.
            fs::write(&record, "")?;
            self.import(project)?;
            fs::write(&record, self.describe_files(project)?)?;
        }
        Ok(())
    }

    fn describe_files(&self, project: &Path) -> Result<String> {
        let mut text = format!("{}\n", self.version);
        for file in files_below(project)? {
            writeln!(text, "{}", file.display())?;
            if file.extension().is_some_and(|it| it == "gd") {
                // Of a script it records only the global class. The game compiles the rest.
                let declares_class = |line: &&str| ["class_name", "extends", "@"].iter().any(|it| line.starts_with(it));
                text.extend(fs::read_to_string(&file)?.lines().filter(declares_class));
            } else if file.extension().is_none_or(|it| it != "import") {
                // Godot rewrites the `.import` files of the addon's icons, and each install puts them back.
                write!(text, "{:?}", file.metadata()?.modified()?)?;
            }
            text.push('\n');
        }
        Ok(text)
    }

    fn import(&self, project: &Path) -> Result<()> {
        announce(&format!("Importing {}", project.file_name().unwrap_or_default().display()));
        let mut import = self.headless(project);
        import.arg("--import");
        run_cleanly(import, 300)?;
        Ok(())
    }
}

/// Godot exits with 0 after a script error, a panic or a leak, so its output has to be read.
pub fn complaints<'a>(lines: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
    let is_complaint =
        |line: &&str| ["ERROR:", "WARNING:", "panicked", "[panic"].iter().any(|mark| line.contains(mark));
    let lines = lines.into_iter().map(String::as_str);
    lines.filter(is_complaint).filter(|line| !HARMLESS.iter().any(|harmless| line.contains(harmless))).collect()
}

/// Fails on any complaint.
pub fn run_cleanly(command: Command, limit_seconds: u64) -> Result<Transcript> {
    let transcript = capture(command, Duration::from_secs(limit_seconds), |_| {})?;
    if let Some(failure) = &transcript.failure {
        bail!("Godot failed ({failure}):\n{}", transcript.tail());
    }
    let found = complaints(&transcript.lines);
    ensure!(
        found.is_empty(),
        "Godot complained:\n{}\nIts last lines:\n{}",
        found[..found.len().min(20)].join("\n"),
        transcript.tail()
    );
    Ok(transcript)
}

/// The same command on a virtual display, where `xvfb-run` is installed.
pub fn on_virtual_display(command: &Command) -> Option<Command> {
    let mut wrapped = Command::new(which::which("xvfb-run").ok()?);
    // `timeout` too, because ending the wrapper would leave Godot running.
    wrapped
        .args(["--auto-servernum", "--server-args=-screen 0 3840x2160x24", "timeout", "600"])
        .arg(command.get_program());
    wrapped.args(["--audio-driver", "Dummy"]).args(command.get_args());
    wrapped.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Some(wrapped)
}

pub fn has_display() -> bool {
    !cfg!(target_os = "linux")
        || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some_and(|it| !it.is_empty()))
}
