//! What in a script works differently in a spawned instance, though it does not keep it out of the pool.

use super::outline::Outline;
use super::syntax::{Declaration, Expression};

/// Called on `get_parent()`, these do the same whether that is the container or the node above it.
const HARMLESS: [&str; 4] = ["add_child", "call_deferred", "add_sibling", "create_tween"];
const PARENT_GETTERS: [&str; 3] = ["get_parent", "get_parent_node_3d", "get_parent_control"];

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
}

impl Outline {
    /// Each with its line, unless that is in a base script. `depth` is how far the node is below the scene's root.
    pub fn cautions(&self, depth: usize) -> Vec<(Caution, Option<usize>)> {
        let first = |caution: Caution, line_in: &dyn Fn(&Declaration) -> Option<usize>| {
            self.declarations.iter().find_map(|it| line_in(it).map(|line| (caution, (it.level == 0).then_some(line))))
        };
        let mut cautions = Vec::new();
        cautions.extend(first(Caution::Parent, &|it| self.first_reach_above_the_root(it, depth)));
        if self.mentions().iter().any(|mention| self.is_a_release(mention)) {
            cautions.extend(first(Caution::DeletionGuard, &|it| {
                Some(self.mentions_in(it).iter().find(|it| it.may_be("is_queued_for_deletion"))?.line)
            }));
        }
        cautions
    }

    /// Its line.
    fn first_reach_above_the_root(&self, declaration: &Declaration, depth: usize) -> Option<usize> {
        let up = vec![".."; depth + 1].join("/");
        let mut harmless = Vec::new();
        let mut lines = Vec::new();
        declaration.visit(&mut |expression, line| match expression {
            Expression::Node(path) | Expression::PathText(path) if path.starts_with(&up) => lines.push(line),
            Expression::Member(receiver, name) | Expression::Call { receiver, method: name, .. }
                if HARMLESS.contains(&name.as_str()) =>
            {
                harmless.push(&**receiver);
            }
            Expression::Call { receiver, method, .. } if depth == 0 && **receiver == Expression::This => {
                let is_the_parent = PARENT_GETTERS.contains(&method.as_str()) && self.function(method).is_none();
                if is_the_parent && !harmless.iter().any(|it| std::ptr::eq(*it, expression)) {
                    lines.push(line);
                }
            }
            _ => {}
        });
        lines.first().copied()
    }
}
