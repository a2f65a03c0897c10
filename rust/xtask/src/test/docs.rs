//! The manual: its reference, its links and its code.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use regex::Regex;

use crate::addon::{self, Addon, read_folder};
use crate::godot::Godot;
use crate::rename::in_2d;
use crate::tally::Tally;
use crate::workspace::{Workspace, files_below};
use crate::{lint, reference};

/// What the snippets take for granted.
const PRELUDE: &str =
    "extends Node3D\n\nconst ENEMY: PackedScene = preload(\"res://enemy.tscn\")\n\nvar target: Node3D\n\n";
const ENEMY: &str = "[gd_scene format=3]\n\n[node name=\"Enemy\" type=\"Node3D\"]\n";
const STRICT_PROJECT: &str = r#"config_version=5
[autoload]
SpawnBudget="*res://addons/spawn_budget/spawn_budget.gd"
[debug]
gdscript/warnings/untyped_declaration=2
gdscript/warnings/unsafe_property_access=2
gdscript/warnings/unsafe_method_access=2
"#;

struct Page {
    path: PathBuf,
    text: String,
}

pub fn run(workspace: &Workspace, godot: &Godot, addon: &Addon, tally: &mut Tally) -> Result<()> {
    let mut paths = files_below(&workspace.root.join("docs"))?;
    paths.extend([workspace.root.join("README.md"), workspace.root.join(addon::FOLDER).join("README.md")]);
    paths.retain(|path| path.extension().is_some_and(|it| it == "md"));
    let read = |path: PathBuf| Ok(Page { text: fs::read_to_string(&path)?, path });
    let pages = paths.into_iter().map(read).collect::<Result<Vec<_>>>()?;

    tally.check("docs/reference", || {
        let written = reference::pages(workspace)?.into_iter().map(|(name, text)| (name, text.into_bytes()));
        let is_current = written.eq(read_folder(&workspace.root.join(reference::FOLDER))?);
        ensure!(is_current, "the reference is out of date. Run: cargo xtask docs");
        Ok(())
    });
    tally.check("docs/links", || {
        for page in &pages {
            check_links(page)?;
        }
        Ok(())
    });
    tally.check("docs/csharp", || check_csharp_names(workspace, &pages));
    tally.check("docs/snippets", || check_snippets(workspace, godot, addon, &pages));
    Ok(())
}

/// The blocks of code in one language.
pub fn snippets<'a>(text: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    text.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// A snippet that declares no function is the body of one.
pub fn as_functions(snippet: &str, name: &str) -> String {
    if snippet.lines().any(|line| line.starts_with("func ")) {
        return snippet.into();
    }
    // Help texts indent with spaces, which clippy asks of doc comments.
    let body: String = snippet.lines().map(|line| format!("\t{}\n", line.replace("    ", "\t"))).collect();
    format!("func {name}() -> void:\n{body}")
}

fn check_snippets(workspace: &Workspace, godot: &Godot, addon: &Addon, pages: &[Page]) -> Result<()> {
    let project = workspace.scratch("snippets")?;
    fs::write(project.join("project.godot"), STRICT_PROJECT)?;
    fs::write(project.join("enemy.tscn"), ENEMY)?;
    let mut count = 0;
    for page in pages {
        for snippet in snippets(&page.text, "gdscript") {
            count += 1;
            let name = format!("{}_{count}.gd", page.path.file_stem().unwrap_or_default().display());
            let is_2d = ["2D", "2d", "Vector2"].iter().any(|word| snippet.contains(word));
            let prelude = if is_2d { in_2d(PRELUDE) } else { PRELUDE.into() };
            fs::write(project.join(name), prelude + &as_functions(snippet, "snippet"))?;
        }
    }
    ensure!(count > 0, "no snippet was found");
    godot.prepare(workspace, &project, addon)?;
    lint::check_types(workspace, godot, &project)
}

/// C# reaches the addon by name, so its compiler would not notice a wrong one either.
fn check_csharp_names(workspace: &Workspace, pages: &[Page]) -> Result<()> {
    let listing = fs::read_to_string(workspace.root.join(reference::LISTING))?;
    let use_by_name = Regex::new(r#"\b(?:Call|Get|Set|Connect|Instantiate|ToSignal)\((?:\w+, )?"(\w+)""#)?;
    let code: String = pages.iter().flat_map(|page| snippets(&page.text, "csharp")).collect();
    ensure!(use_by_name.is_match(&code), "no C# snippet uses the addon");
    for name in use_by_name.captures_iter(&code).map(|found| found[1].to_owned()) {
        ensure!(listing.split([' ', '(', ':', '\n']).any(|word| word == name), "the addon has nothing called {name}");
    }
    Ok(())
}

fn check_links(page: &Page) -> Result<()> {
    for link in Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)")?.captures_iter(&page.text) {
        let target = if link[1].is_empty() { page.path.clone() } else { page.path.with_file_name(&link[1]) };
        let has_heading = |anchor: &str| {
            let text = fs::read_to_string(&target).unwrap_or_default();
            text.lines().filter(|line| line.starts_with('#')).any(|heading| anchor_of(heading) == anchor)
        };
        let is_whole = target.exists() && link.get(2).is_none_or(|anchor| has_heading(anchor.as_str()));
        ensure!(is_whole, "{} has a broken link: {}", page.path.display(), &link[0]);
    }
    Ok(())
}

fn anchor_of(heading: &str) -> String {
    let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
    words.chars().filter(|it| it.is_alphanumeric() || "-_".contains(*it)).collect()
}
