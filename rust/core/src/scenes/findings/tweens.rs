//! Whether a script makes a tween that parking its instance would not end.

use super::outline::Outline;
use super::syntax::{Action, Declaration, Expression, Statement};

/// How many variables a value is followed back through.
const MOST_HOPS: usize = 4;

impl Outline {
    /// Whether some function makes a tween on what may be outside its scene, and binds it to no node.
    pub(super) fn makes_unbound_tweens(&self) -> bool {
        self.all_declarations().into_iter().any(|(class, declaration)| {
            let mentions = class.mentions_in(declaration);
            let mut tweens = mentions.iter().filter(|it| it.may_be("create_tween"));
            tweens.any(|it| !class.is_in_the_scene(it.receiver, declaration, MOST_HOPS))
                && !mentions.iter().any(|it| it.may_be("bind_node"))
        })
    }

    fn is_in_the_scene(&self, node: &Expression, within: &Declaration, hops: usize) -> bool {
        match node {
            Expression::This | Expression::Super | Expression::Null => true,
            Expression::Node(path) => !path.starts_with('/') && !path.contains(".."),
            Expression::Call { receiver, method, .. }
                if **receiver == Expression::This && self.function(method).is_some() =>
            {
                false
            }
            Expression::Call { receiver, method, .. } => match method.as_str() {
                "new" | "instantiate" | "duplicate" => true,
                "get_child" | "get_children" | "find_child" | "find_children" => {
                    self.is_in_the_scene(receiver, within, hops)
                }
                _ => false,
            },
            _ if self.is_inherited(node, "owner") => true,
            _ if hops > 0 => {
                let values = self.values_of(node, within);
                !values.is_empty() && values.iter().all(|(value, within)| self.is_in_the_scene(value, within, hops - 1))
            }
            _ => false,
        }
    }

    /// All that the script puts into a variable, each with the declaration that does so.
    fn values_of<'a>(
        &'a self,
        variable: &Expression,
        within: &'a Declaration,
    ) -> Vec<(&'a Expression, &'a Declaration)> {
        let mut values = Vec::new();
        let mut writers = vec![within];
        if let Some(name) = variable.bare_name() {
            values.extend(self.named(name).filter_map(|it| Some((it.value()?, it))));
            writers = self.declarations.iter().collect();
        }
        for writer in writers {
            for statement in statements_with_lambdas(writer) {
                let value = match &statement.action {
                    Action::Assign { target, value, .. } if target == variable => Some(value),
                    Action::Declare(it) | Action::For(it, _) if Expression::Local(it.local) == *variable => {
                        it.value.as_ref()
                    }
                    _ => None,
                };
                values.extend(value.map(|value| (value, writer)));
            }
        }
        values
    }
}

fn statements_with_lambdas(declaration: &Declaration) -> Vec<&Statement> {
    let mut statements: Vec<_> = declaration.functions().flat_map(|function| function.statements()).collect();
    declaration.visit(&mut |expression, _| {
        if let Expression::Lambda(function) = expression {
            statements.extend(function.statements());
        }
    });
    statements
}
