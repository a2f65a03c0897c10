//! The directors, as the commands and the debugger list them, and starting one by its name.

use std::rc::Rc;

use spawn_budget_core::nearest_name;

use super::context::ToolContext;
use crate::engine::messages;
use crate::features::director::DirectorState;

pub struct DirectorRow {
    pub path: String,
    pub alive: usize,
    pub total: usize,
    pub rate: f64,
    pub blocker: Option<String>,
}

pub fn director_rows(context: &ToolContext) -> Vec<DirectorRow> {
    let row = |(path, state): (String, Rc<DirectorState>)| {
        let rules = state.setup()?.rules;
        let blocker = state.blocker(&context.spawner);
        let encounter = state.encounter.borrow();
        Some(DirectorRow {
            path,
            alive: encounter.live(),
            total: encounter.total_spawned(),
            rate: rules.rate_at(encounter.elapsed()),
            blocker,
        })
    };
    directors(context).into_iter().filter_map(row).collect()
}

fn directors(context: &ToolContext) -> Vec<(String, Rc<DirectorState>)> {
    context.directors.all().into_iter().filter_map(|state| Some((messages::path_of(&*state.node()?), state))).collect()
}

/// A whole path wins over a name, which several directors may share.
pub fn trigger(context: &ToolContext, typed: &str) -> String {
    let all = directors(context);
    let wanted = typed.to_lowercase();
    let ends_with_it = |path: &str| path.to_lowercase().ends_with(&format!("/{wanted}"));
    let is_whole =
        |state: &DirectorState| state.node().is_some_and(|node| node.get_path().to_string().to_lowercase() == wanted);
    let exact: Vec<_> = all.iter().filter(|(path, state)| path.to_lowercase() == wanted || is_whole(state)).collect();
    let found = if exact.is_empty() { all.iter().filter(|(path, _)| ends_with_it(path)).collect() } else { exact };
    match found[..] {
        [(path, state)] => {
            state.trigger(Some(&context.spawner));
            if state.node().is_none() || state.encounter.borrow().is_running() {
                return format!("Triggered {path}.");
            }
            format!("{path} did not start. {}", state.blocker(&context.spawner).unwrap_or_default())
        }
        [] => match nearest_name(typed, all.iter().filter_map(|(path, _)| path.rsplit('/').next())) {
            Some(nearest) => format!("No director is called \"{typed}\". Did you mean \"{nearest}\"?"),
            None => format!("No director is called \"{typed}\". Type directors for the list."),
        },
        _ => {
            let paths: Vec<_> = found.iter().map(|(path, _)| path.as_str()).collect();
            format!("Several are called that. Give a path: {}.", paths.join(", "))
        }
    }
}
