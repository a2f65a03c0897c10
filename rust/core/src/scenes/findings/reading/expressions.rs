//! Reading expressions.

use super::Lexeme;
use super::parser::Parser;
use crate::scenes::findings::syntax::Expression;

/// From the loosest to the tightest. `not` stands for `not in`.
const OPERATORS: [&[&str]; 14] = [
    &["as"],
    &["if"],
    &["or", "||"],
    &["and", "&&"],
    &["in", "not"],
    &["<", "<=", ">", ">=", "==", "!="],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
    &["**"],
    &["is"],
];
/// The loosest operators that the operands of `not` and of a sign take in, as indices of that list.
const AFTER_NOT: usize = 4;
const AFTER_SIGN: usize = 12;

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Option<Expression> {
        self.operation(0)
    }

    fn operation(&mut self, loosest: usize) -> Option<Expression> {
        let depth = self.depth;
        self.deepen()?;
        let mut left = self.operand()?;
        while let Some((tightness, operator)) = self.next_operator().filter(|(it, _)| *it >= loosest) {
            self.advance();
            self.deepen()?;
            left = self.finish_operation(left, operator, tightness)?;
        }
        self.depth = depth;
        Some(left)
    }

    fn next_operator(&self) -> Option<(usize, &'static str)> {
        if self.is_at_line_end() {
            return None;
        }
        let spelling = self.spelling(0);
        let mut levels = OPERATORS.into_iter().enumerate();
        levels.find_map(|(tightness, level)| Some((tightness, *level.iter().find(|it| **it == spelling)?)))
    }

    fn finish_operation(&mut self, left: Expression, operator: &'static str, tightness: usize) -> Option<Expression> {
        let operator = match operator {
            "as" => return self.type_name().and(Some(left)),
            "is" => {
                self.accept("not");
                return self.type_name().and(Some(Expression::Unary("is", Box::new(left))));
            }
            "if" => {
                let condition = self.operation(tightness)?;
                self.expect("else")?;
                return Some(Expression::Choice(Box::new([condition, left, self.operation(tightness)?])));
            }
            "not" => self.expect("in").and(Some("not in"))?,
            "||" => "or",
            "&&" => "and",
            other => other,
        };
        Some(Expression::Binary(operator, Box::new(left), Box::new(self.operation(tightness + 1)?)))
    }

    fn operand(&mut self) -> Option<Expression> {
        if self.accept("not") || self.accept("!") {
            return Some(Expression::Unary("not", Box::new(self.operation(AFTER_NOT)?)));
        } else if self.accept("await") {
            return Some(Expression::Unary("await", Box::new(self.operation(OPERATORS.len())?)));
        } else if self.accept("~") {
            return Some(Expression::Unary("~", Box::new(self.operation(AFTER_SIGN)?)));
        } else if self.accept("+") {
            return self.operation(AFTER_SIGN);
        } else if self.accept("-") {
            // In an export, the sign is part of the number.
            return Some(match self.operation(AFTER_SIGN)? {
                Expression::Number(number) => Expression::Number(-number),
                other => Expression::Unary("-", Box::new(other)),
            });
        } else if self.accept("func") {
            if self.spelling(0) != "(" {
                self.word()?;
            }
            return self.function().map(Expression::Lambda);
        }
        let mut value = self.primary()?;
        loop {
            if self.accept_on_this_line(".") {
                let name = self.word()?;
                value = self.member(value, name)?;
            } else if self.accept_on_this_line("[") {
                value = Expression::Index(Box::new(value), Box::new(self.list("]", Self::expression)?.pop()?));
            } else {
                return Some(value);
            }
            self.deepen()?;
        }
    }

    /// After its name.
    fn member(&mut self, receiver: Expression, name: &str) -> Option<Expression> {
        if !self.accept_on_this_line("(") {
            return Some(Expression::Member(Box::new(receiver), name.into()));
        }
        let arguments = self.list(")", Self::expression)?;
        if receiver == Expression::This
            && matches!(name, "get_node" | "get_node_or_null")
            && let [Expression::Text(path) | Expression::PathText(path)] = &arguments[..]
        {
            return Some(Expression::Node(path.clone()));
        }
        Some(Expression::Call { receiver: Box::new(receiver), method: name.into(), arguments })
    }

    fn primary(&mut self) -> Option<Expression> {
        Some(match self.advance()? {
            Lexeme::Number(number) => Expression::Number(*number),
            Lexeme::Text(text) => Expression::Text(text.clone()),
            Lexeme::PathText(path) => Expression::PathText(path.clone()),
            Lexeme::Word(word) => self.named(word)?,
            Lexeme::Symbol("(") => self.list(")", Self::expression)?.pop()?,
            Lexeme::Symbol("[") => Expression::Collection(self.list("]", Self::expression)?),
            Lexeme::Symbol("{") => Expression::Collection(self.list("}", Self::entry)?.into_iter().flatten().collect()),
            Lexeme::Symbol("$") => self.node_path(String::new())?,
            Lexeme::Symbol("%") => self.node_path("%".into())?,
            // The rest of an array, in a pattern.
            Lexeme::Symbol("..") => Expression::Null,
            Lexeme::Symbol(_) | Lexeme::Annotation(_) => return None,
        })
    }

    fn named(&mut self, word: &str) -> Option<Expression> {
        // A call never means a variable: one that holds a Callable is called with `.call()`.
        let is_called = !self.is_at_line_end() && self.spelling(0) == "(";
        let local = self.scope.iter().rev().find(|(name, _)| *name == word && !is_called).map(|(_, local)| *local);
        Some(match (word, local) {
            (_, Some(local)) => Expression::Local(local),
            ("self", _) => Expression::This,
            ("super", _) if is_called => self.member(Expression::Super, self.function)?,
            ("super", _) => Expression::Super,
            ("null" | "_", _) => Expression::Null,
            ("true" | "false", _) => Expression::Number(f64::from(word == "true")),
            // It binds a name, in a pattern.
            ("var", _) => {
                let name = self.word()?;
                Expression::Local(self.declare(name))
            }
            _ => self.member(Expression::This, word)?,
        })
    }

    /// A dictionary's key and value. The key of `{name = 1}` is left out, and a pattern's value may be missing.
    fn entry(&mut self) -> Option<Vec<Expression>> {
        if self.spelling(1) == "=" {
            self.advance();
            self.advance();
            return Some(vec![self.expression()?]);
        }
        let key = self.expression()?;
        Some(if self.accept(":") { vec![key, self.expression()?] } else { vec![key] })
    }

    fn node_path(&mut self, mut path: String) -> Option<Expression> {
        loop {
            match self.advance()? {
                Lexeme::Symbol(symbol @ ("/" | "%")) => path += symbol,
                Lexeme::Word(name) | Lexeme::Text(name) => {
                    path += name;
                    if self.is_at_line_end() || self.spelling(0) != "/" {
                        return Some(Expression::Node(path));
                    }
                }
                _ => return None,
            }
        }
    }
}
