//! What in a script works differently in a spawned instance, though it does not keep it out of the pool.

use super::outline::Outline;

/// Called on `get_parent()`, these do the same whether that is the container or the node above it.
const HARMLESS: [&str; 4] = ["add_child", "call_deferred", "add_sibling", "create_tween"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caution {
    Parent,
    DeletionGuard,
}

impl Caution {
    pub fn text(self) -> &'static str {
        match self {
            Self::Parent => {
                "reaches for its parent, which is a container. Turn direct_child on in the source or the request, or \
                 pass the node in properties."
            }
            Self::DeletionGuard => {
                "tests is_queued_for_deletion(), which stays false after a release. Use SpawnBudget.is_alive(self)."
            }
        }
    }

    fn shows_in(self, words: &[String]) -> bool {
        let is_harmless = |next: Option<&String>| next.is_some_and(|next| HARMLESS.contains(&next.as_str()));
        words.iter().enumerate().any(|(index, word)| match self {
            Self::Parent => {
                let is_anothers = index > 0 && words[index - 1] == "get_parent";
                word.starts_with("get_parent")
                    && !word.starts_with("get_parent_area")
                    && !is_anothers
                    && !is_harmless(words.get(index + 1))
            }
            Self::DeletionGuard => word == "is_queued_for_deletion",
        })
    }
}

impl Outline {
    /// Each with its line, where there is source text. `depth` is how far the node is below the scene's root.
    pub fn cautions(&self, source: &str, depth: usize) -> Vec<(Caution, Option<usize>)> {
        // `other.get_parent()` is no concern, and only the text can tell it from the node's own.
        let source = &source.replace('\'', "\"").replace("self.get_parent", "get_parent").replace(".get_parent", ".");
        let mut cautions = Vec::new();
        if depth == 0 && self.shows(Caution::Parent) {
            let line = first_line_with(source, Caution::Parent);
            let is_only_anothers = line.is_none() && !source.is_empty() && !self.has_a_base;
            if !is_only_anothers {
                cautions.push((Caution::Parent, line));
            }
        }
        if cautions.is_empty()
            && let Some(line) = first_path_out_of_the_scene(source, depth)
        {
            cautions.push((Caution::Parent, Some(line)));
        }
        let releases = ["release", "release_or_free", "release_after"].iter().any(|word| self.mentions(word));
        if releases && self.shows(Caution::DeletionGuard) {
            cautions.push((Caution::DeletionGuard, first_line_with(source, Caution::DeletionGuard)));
        }
        cautions
    }

    fn shows(&self, caution: Caution) -> bool {
        self.lines().any(|words| caution.shows_in(words))
    }
}

fn first_line_with(source: &str, caution: Caution) -> Option<usize> {
    first_line_where(source, |line| Outline::from_source(line).shows(caution))
}

/// The line of a node path that climbs above the scene's root.
fn first_path_out_of_the_scene(source: &str, depth: usize) -> Option<usize> {
    let up = vec![".."; depth + 1].join("/");
    let paths = ["$", "$\"", "^\"", "get_node(\"", "get_node_or_null(\""].map(|start| format!("{start}{up}"));
    first_line_where(source, |line| {
        let code = line.split('#').next().unwrap_or_default();
        paths.iter().any(|path| code.contains(path))
    })
}

/// Counted from 1.
fn first_line_where(source: &str, is_it: impl Fn(&str) -> bool) -> Option<usize> {
    source.lines().position(is_it).map(|index| index + 1)
}
