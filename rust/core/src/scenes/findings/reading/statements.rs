//! Reading functions and their statements.

use super::parser::Parser;
use crate::scenes::findings::syntax::{Action, Binding, Expression, Function, Statement};

const ASSIGNMENTS: [&str; 12] = ["=", "+=", "-=", "*=", "/=", "%=", "**=", "<<=", ">>=", "&=", "|=", "^="];

impl Parser<'_> {
    /// What follows a function's name. An abstract one has no body, and a getter no brackets.
    pub(super) fn function(&mut self) -> Option<Function> {
        let scope = self.scope.len();
        let parameters = if self.accept("(") { self.list(")", Self::parameter)? } else { Vec::new() };
        if self.accept("->") {
            self.type_name()?;
        }
        let body = if self.spelling(0) == ":" { self.block()? } else { Vec::new() };
        self.scope.truncate(scope);
        Some(Function { parameters, body })
    }

    pub(super) fn parameter(&mut self) -> Option<Binding> {
        self.accept("...");
        let name = self.word()?;
        let (type_name, value) = self.type_and_value()?;
        Some(Binding { local: self.declare(name), type_name, value })
    }

    pub(super) fn unnamed_parameter(&mut self) -> Binding {
        let local = self.declare("");
        self.scope.pop();
        Binding { local, type_name: String::new(), value: None }
    }

    fn block(&mut self) -> Option<Vec<Statement>> {
        self.expect(":")?;
        let mut statements = Vec::new();
        self.indented(|parser| {
            if parser.annotations()?.is_empty() && !parser.accept("pass") && !parser.accept("breakpoint") {
                statements.push(Statement { line: parser.line(), action: parser.action()? });
            }
            Some(())
        })?;
        Some(statements)
    }

    fn action(&mut self) -> Option<Action> {
        if self.accept("var") || self.accept("const") {
            self.parameter().map(Action::Declare)
        } else if self.accept("if") {
            self.branches()
        } else if self.accept("while") {
            Some(Action::While(self.expression()?, self.block()?))
        } else if self.accept("for") {
            self.for_loop()
        } else if !self.names_a_variable() && self.accept("match") {
            self.match_branches()
        } else if self.accept("return") {
            let is_bare = self.is_at_line_end() || self.is_at_a_closer() || self.spelling(0) == ";";
            Some(Action::Return(if is_bare { None } else { Some(self.expression()?) }))
        } else if self.accept("break") || self.accept("continue") {
            Some(Action::Jump)
        } else {
            self.assignment_or_expression()
        }
    }

    /// `match` is allowed as a name too.
    fn names_a_variable(&self) -> bool {
        self.spelling(1) == "." || ASSIGNMENTS.contains(&self.spelling(1))
    }

    fn assignment_or_expression(&mut self) -> Option<Action> {
        let target = self.expression()?;
        let Some(sign) = ASSIGNMENTS.into_iter().find(|sign| self.spelling(0) == *sign) else {
            return Some(Action::Evaluate(target));
        };
        self.advance();
        let operator = sign.strip_suffix('=').filter(|operator| !operator.is_empty());
        Some(match (operator, self.expression()?) {
            // `a = a + b` is read as `a += b`.
            (None, Expression::Binary(operator @ ("+" | "-"), left, right)) if *left == target => {
                Action::Assign { target, operator: Some(operator), value: *right }
            }
            (_, value) => Action::Assign { target, operator, value },
        })
    }

    /// After `if` or `elif`.
    fn branches(&mut self) -> Option<Action> {
        let depth = self.depth;
        self.deepen()?;
        let condition = self.expression()?;
        let then = self.block()?;
        let line = self.line();
        let is_in_line = self.next_indent().is_none_or(|indent| indent == self.indent);
        let otherwise = if is_in_line && self.accept("elif") {
            vec![Statement { line, action: self.branches()? }]
        } else if is_in_line && self.accept("else") {
            self.block()?
        } else {
            Vec::new()
        };
        self.depth = depth;
        Some(Action::If { condition, then, otherwise })
    }

    fn for_loop(&mut self) -> Option<Action> {
        let name = self.word()?;
        let type_name = if self.accept(":") { self.type_name()? } else { String::new() };
        self.expect("in")?;
        let value = Some(self.expression()?);
        let item = Binding { local: self.declare(name), type_name, value };
        let body = self.block()?;
        self.scope.pop();
        Some(Action::For(item, body))
    }

    fn match_branches(&mut self) -> Option<Action> {
        let value = self.expression()?;
        self.expect(":")?;
        let mut branches = Vec::new();
        self.indented(|parser| {
            if !parser.annotations()?.is_empty() || parser.accept("pass") {
                return Some(());
            }
            let scope = parser.scope.len();
            let mut patterns = vec![parser.expression()?];
            while parser.accept(",") || parser.accept("when") {
                patterns.push(parser.expression()?);
            }
            branches.push((Expression::Collection(patterns), parser.block()?));
            parser.scope.truncate(scope);
            Some(())
        })?;
        Some(Action::Match(value, branches))
    }
}
