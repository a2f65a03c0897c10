//! The 2D copies of the tests that are written for 3D. They are made before each run, and not committed.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use regex::{Captures, Regex};

use crate::rename::in_2d;
use crate::workspace::{Workspace, files_below, write_if_changed};

/// A script with a line that starts so has a copy.
const MARK: &str = "## Runs in 2D too";
/// What the rule of `in_2d` does not cover, replaced after it.
const REPLACEMENTS: [(&str, &str); 5] = [
    ("random_yaw", "random_rotation"),
    ("SpawnBudget.spawned", "SpawnBudget.spawned_2d"),
    ("SpawnBudget.despawned", "SpawnBudget.despawned_2d"),
    ("extends TestCase", "extends TestCase2D"),
    ("BoxShape2D", "RectangleShape2D"),
];

pub fn write(workspace: &Workspace) -> Result<()> {
    let mut files = files_below(&workspace.tests().join("suites"))?;
    files.extend(files_below(&workspace.tests().join("fixtures"))?);
    let (old_copies, originals): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| is_copy(file));

    let translator = Translator::new()?;
    let mut copies = BTreeMap::new();
    for script in originals.iter().filter(|path| path.extension().is_some_and(|it| it == "gd")) {
        let text = fs::read_to_string(script)?;
        if text.contains(MARK) {
            copies.insert(path_of_copy(script), translator.translate(&text));
        }
    }
    for old in old_copies {
        // Godot writes `x.gd.uid` beside `x.gd`.
        if !copies.contains_key(&old) && !copies.contains_key(&old.with_extension("")) {
            fs::remove_file(old)?;
        }
    }
    for (path, text) in copies {
        write_if_changed(&path, text.as_bytes())?;
    }
    Ok(())
}

pub fn is_copy(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.to_string_lossy().contains(".2d"))
}

fn path_of_copy(script: &Path) -> PathBuf {
    let name = script.file_name().unwrap_or_default().to_string_lossy();
    let ending = if name.ends_with("_test.gd") { "_test.gd" } else { ".gd" };
    script.with_file_name(name.replace(ending, &format!(".2d{ending}")))
}

struct Translator {
    only_in_3d: Regex,
    axis: Regex,
    /// The fixtures that have copies of their own.
    fixture: Regex,
}

impl Translator {
    fn new() -> Result<Self> {
        Ok(Self {
            only_in_3d: Regex::new(r"(?m)^## 3D only.*\n(?:#.*\n)*(?:static )?func .*\n(?:[\t)].*\n|\n)*")?,
            axis: Regex::new(r"\bVector3\.(ONE|UP|DOWN|LEFT|RIGHT)\b")?,
            fixture: Regex::new(r"\b(Make|mortal|probe|soldier|wolf|world_case)\b")?,
        })
    }

    fn translate(&self, script: &str) -> String {
        let text = self.only_in_3d.replace_all(script, "").replace("Vector3(", "Units2D.vector(");
        let mut text = in_2d(&self.axis.replace_all(&text, "(Vector2.$1 * Units2D.metre)"));
        for (from, to) in REPLACEMENTS {
            text = text.replace(from, to);
        }
        let name_of_copy = |found: &Captures| match &found[0] {
            "Make" => "Make2D".to_owned(),
            file => format!("{file}.2d"),
        };
        self.fixture.replace_all(&text, name_of_copy).into_owned()
    }
}
