//! `cargo xtask docs`: the class and settings reference.
//!
//! Names, types and defaults come from the listing of the public API, which a test holds to what the engine reports.
//! The words come from the source.

mod help;

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};

use crate::workspace::{Workspace, empty_folder};
use help::Help;

pub const FOLDER: &str = "docs/reference";
pub const LISTING: &str = "tests/released/api.txt";
const NOTE: &str = "<!-- Written by `cargo xtask docs` from the source. Edit it there. -->";
/// The listing's kinds of member that get a table, with its title.
const TABLES: [(&str, &str); 4] =
    [("property", "Properties"), ("method", "Methods"), ("signal", "Signals"), ("constant", "Constants")];

pub fn run(workspace: &Workspace) -> Result<bool> {
    let pages = pages(workspace)?;
    let folder = empty_folder(workspace.root.join(FOLDER))?;
    for (name, text) in &pages {
        fs::write(folder.join(name), text)?;
    }
    println!("Wrote {} pages to {}", pages.len(), folder.display());
    Ok(true)
}

/// By file name.
pub fn pages(workspace: &Workspace) -> Result<BTreeMap<String, String>> {
    let listing = fs::read_to_string(workspace.root.join(LISTING))?;
    let reference = Reference { listing: &listing, help: help::read(workspace)? };
    let mut pages = BTreeMap::from([("settings.md".into(), reference.settings()?)]);
    let mut index = format!("{NOTE}\n# Reference\n\nThe editor has the same help under F1.\n\n| | |\n|---|---|\n");
    for (class, base) in reference.lines("class").filter_map(|line| line.split_once(" extends ")) {
        let summary = reference.help(class, "")?.split("\n\n").next().unwrap_or_default().replace('\n', " ");
        index += &format!("| [{class}]({class}.md) | {summary} |\n");
        pages.insert(format!("{class}.md"), reference.class(class, base)?);
    }
    pages.insert(
        "README.md".into(),
        index + "| [Project settings](settings.md) | All that is under `spawn_budget/`. |\n",
    );
    Ok(pages)
}

struct Reference<'a> {
    listing: &'a str,
    help: Help,
}

impl Reference<'_> {
    fn class(&self, class: &str, base: &str) -> Result<String> {
        let mut page = format!("{NOTE}\n# {class}\n\nExtends {base}.\n\n{}\n", self.help(class, "")?);
        for (kind, title) in TABLES {
            let rows = self.rows(&format!("{class} {kind}"), class)?;
            if !rows.is_empty() {
                page += &format!("\n## {title}\n\n| | |\n|---|---|\n{rows}");
            }
        }
        Ok(page)
    }

    fn settings(&self) -> Result<String> {
        let rows = self.rows("setting", "")?.replace("| `spawn_budget/", "| `");
        Ok(format!(
            "{NOTE}\n# Project settings\n\nThey are under `spawn_budget/`, and an edit takes effect while the game runs. \
             Most are also properties of\n[`SpawnBudget`](SpawnBudgetServer.md).\n\n| | |\n|---|---|\n{rows}"
        ))
    }

    fn rows(&self, prefix: &str, class: &str) -> Result<String> {
        let mut rows = Vec::new();
        for line in self.lines(prefix) {
            let (declaration, remark) = match line.split_once("  # ") {
                Some((declaration, remark)) => (declaration, format!(" ({remark})")),
                None => (line, String::new()),
            };
            let name = declaration.trim_start_matches("static ").split(['(', ':', ' ']).next().unwrap_or_default();
            let row = format!("| `{declaration}`{remark} | {} |\n", self.help(class, name)?.replace('\n', " "));
            // An enum that has gained an option is listed once for each release.
            match rows.iter_mut().find(|(earlier, _)| *earlier == name) {
                Some((_, earlier_row)) => *earlier_row = row,
                None => rows.push((name, row)),
            }
        }
        Ok(rows.into_iter().map(|(_, row)| row).collect())
    }

    fn lines(&self, prefix: &str) -> impl Iterator<Item = &str> {
        self.listing.lines().filter_map(move |line| line.strip_prefix(prefix)?.strip_prefix(' '))
    }

    fn help(&self, class: &str, member: &str) -> Result<&String> {
        self.help
            .get(&(class.into(), member.into()))
            .with_context(|| format!("{class} {member} has no comment in the source"))
    }
}
