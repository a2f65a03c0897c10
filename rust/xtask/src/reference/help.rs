//! The help texts, read from the comments in the extension's source.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use regex::Regex;

use crate::rename::in_2d;
use crate::workspace::{Workspace, files_below};

/// By class and member. A class's own text has an empty member, and a setting has an empty class.
pub type Help = HashMap<(String, String), String>;

/// Files outside the `classes` folders that list members, each with the class that a macro makes of them.
const LISTS: [(&str, &str); 3] = [
    ("extension/src/tools/stats.rs", "SpawnBudgetStats"),
    ("extension/src/server/settings.rs", ""),
    ("core/src/lives/reason.rs", "SpawnBudgetServer"),
];

pub fn read(workspace: &Workspace) -> Result<Help> {
    let owner = Regex::new(r"^(?:pub )?(?:(struct) |impl |setters!\()(\w+) \{")?;
    let member = Regex::new(r"^(?:pub\S* )?(?:fn |const )?(\w+)[(:]")?;
    let setting = Regex::new(r#"(?m)^ *// (.*)\n *setting\(\s*"([^"]+)""#)?;
    let mut help = Help::new();
    let rust = workspace.root.join("rust");
    let has_help =
        |file: &PathBuf| file.extension().is_some_and(|it| it == "rs") && file.iter().any(|folder| folder == "classes");
    let classes = files_below(&rust.join("extension/src"))?.into_iter().filter(has_help).map(|file| (file, ""));
    for (file, class) in classes.chain(LISTS.map(|(file, class)| (rust.join(file), class))) {
        let source = std::fs::read_to_string(file)?;
        let mut class = class.to_owned();
        let mut comment = Vec::new();
        for line in source.lines().map(str::trim) {
            if let Some(text) = line.strip_prefix("///") {
                comment.push(text.strip_prefix(' ').unwrap_or(text));
            } else if !line.starts_with("#[") {
                let name = match owner.captures(line) {
                    Some(found) => {
                        class = found[2].into();
                        found.get(1).map(|_| String::new())
                    }
                    None => member.captures(line).map(|found| found[1].into()),
                };
                if let Some(name) = name
                    && !comment.is_empty()
                {
                    help.insert((class.clone(), name), comment.join("\n"));
                }
                comment.clear();
            }
        }
        let settings = setting.captures_iter(&source);
        help.extend(settings.map(|found| ((String::new(), format!("spawn_budget/{}", &found[2])), found[1].into())));
    }
    let twins: Vec<_> =
        help.iter().map(|((class, member), text)| ((in_2d(class), in_2d(member)), in_2d(text))).collect();
    for (key, text) in twins {
        help.entry(key).or_insert(text);
    }
    Ok(help)
}
