//! Habits of a script that work differently in a spawned instance, though they do not keep it out of the pool.

use super::Outline;

/// With a parent, these do the same on the container.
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
        // The parent of another node is no concern, which only the text can tell.
        let source = &source.replace('\'', "\"").replace("self.get_parent", "get_parent").replace(".get_parent", ".");
        let releases = ["release", "release_or_free", "release_after"].iter().any(|word| self.mentions(word));
        let line_where = |shows: &dyn Fn(&str) -> bool| source.lines().position(shows).map(|index| index + 1);
        let in_code = |caution: Caution| {
            let line = || line_where(&|line| Self::from_source(line).lines().any(|words| caution.shows_in(words)));
            let shows = self.lines().any(|words| caution.shows_in(words));
            let is_only_elsewhere =
                || caution == Caution::Parent && line().is_none() && !source.is_empty() && !self.has_a_base;
            (shows && !is_only_elsewhere()).then(|| (caution, line()))
        };
        let up = vec![".."; depth + 1].join("/");
        let starts = ["$", "$\"", "^\"", "get_node(\"", "get_node_or_null(\""].map(|start| format!("{start}{up}"));
        let climbs = |line: &str| starts.iter().any(|it| line.split('#').next().unwrap_or_default().contains(it));
        let by_path = || Some((Caution::Parent, Some(line_where(&climbs)?)));
        let parent = in_code(Caution::Parent).filter(|_| depth == 0).or_else(by_path);
        parent.into_iter().chain(in_code(Caution::DeletionGuard).filter(|_| releases)).collect()
    }
}
