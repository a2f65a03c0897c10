//! The 2D twins of the tests that are written for 3D. They are made before each run, and not committed.

#[path = "../../paired/src/rename.rs"]
mod rename;

use std::fs;

use anyhow::Result;
use regex::Regex;

use crate::workspace::{Workspace, files_below};

pub use rename::in_2d;

/// A script with a line that starts so has a twin.
const MARK: &str = "## Runs in 2D too";

pub fn write(workspace: &Workspace) -> Result<()> {
    let only_in_3d = Regex::new(r"(?m)^## 3D only.*\n(?:#.*\n)*(?:static )?func .*\n(?:[\t)].*\n|\n)*")?;
    let axis = Regex::new(r"\bVector3\.(ONE|UP|DOWN|LEFT|RIGHT)\b")?;
    let helpers = Regex::new(r"\b(Make|mortal|probe|soldier|wolf)\b")?;
    let scripts =
        [files_below(&workspace.tests().join("suites"))?, files_below(&workspace.tests().join("fixtures"))?].concat();
    for script in scripts.iter().filter(|path| path.extension().is_some_and(|it| it == "gd")) {
        let (name, text) = (script.file_name().unwrap_or_default().to_string_lossy(), fs::read_to_string(script)?);
        if name.contains(".2d") {
            (!script.with_file_name(name.replace(".2d", "")).exists()).then(|| fs::remove_file(script)).transpose()?;
        } else if text.contains(MARK) {
            let text = only_in_3d.replace_all(&text, "").replace("Vector3(", "Flat.vector(");
            let text =
                in_2d(&axis.replace_all(&text, "(Vector2.$1 * Flat.metre)")).replace("random_yaw", "random_rotation");
            let text = text
                .replace("SpawnBudget.spawned", "SpawnBudget.spawned_2d")
                .replace("SpawnBudget.despawned", "SpawnBudget.despawned_2d");
            let text = helpers.replace_all(&text, |found: &regex::Captures| {
                format!("{}{}", &found[0], if &found[0] == "Make" { "2D" } else { ".2d" })
            });
            let twin = if name.ends_with("_test.gd") {
                name.replace("_test.gd", ".2d_test.gd")
            } else {
                name.replace(".gd", ".2d.gd")
            };
            let text = text.replace("extends TestCase", "extends FlatCase").replace("BoxShape2D", "RectangleShape2D");
            fs::write(script.with_file_name(twin), text)?;
        }
    }
    Ok(())
}
