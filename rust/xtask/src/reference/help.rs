//! The help texts, read from the comments in the extension's source.

use std::collections::HashMap;

use anyhow::Result;
use regex::Regex;

use crate::twins::in_2d;
use crate::workspace::{Workspace, files_below};

/// By class and member. A class's own text has an empty member, and a setting has an empty class.
pub type Help = HashMap<(String, String), String>;

pub fn read(workspace: &Workspace) -> Result<Help> {
    let owner = Regex::new(r"^(?:pub )?(?:(struct) |impl |setters!\()(\w+) \{")?;
    let member = Regex::new(r"^(?:pub\S* )?(?:fn |const )?(\w+)[(:]")?;
    let setting = Regex::new(r#"(?m)^ *// (.*)\n *setting\(\s*"([^"]+)""#)?;
    let mut help = Help::new();
    let folder = workspace.root.join("rust/extension/src");
    for file in files_below(&folder.join("classes"))?.into_iter().chain([folder.join("tools/stats.rs")]) {
        let (source, mut class, mut comment) = (std::fs::read_to_string(file)?, String::new(), Vec::new());
        if source.contains("macro_rules! statistics") {
            class = "SpawnBudgetStats".into();
        }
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
                help.extend(
                    name.filter(|_| !comment.is_empty()).map(|name| ((class.clone(), name), comment.join("\n"))),
                );
                comment.clear();
            }
        }
        let settings = setting.captures_iter(&source);
        help.extend(settings.map(|found| ((String::new(), format!("spawn_budget/{}", &found[2])), found[1].into())));
    }
    let twins: Vec<_> =
        help.iter().map(|((class, member), text)| ((in_2d(class), in_2d(member)), in_2d(text))).collect();
    twins.into_iter().for_each(|(key, text)| _ = help.entry(key).or_insert(text));
    Ok(help)
}
