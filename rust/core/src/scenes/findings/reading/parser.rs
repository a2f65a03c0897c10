//! The parser's place among the tokens, and the local names that are in scope there.
//!
//! It reads scripts that Godot has compiled, so it accepts more than GDScript allows. Whatever fails gives `None`.

use super::{Lexeme, Token};
use crate::scenes::findings::syntax::Local;

/// Of blocks and expressions inside one another. All that walks a script's syntax recurses as deep.
const DEEPEST: usize = 200;

#[derive(Default)]
pub(super) struct Parser<'a> {
    /// Those that are left.
    tokens: &'a [Token],
    /// Of the block that is being read.
    pub indent: usize,
    /// Inside brackets, the end of a line ends nothing.
    pub is_in_brackets: bool,
    /// The innermost is last.
    pub scope: Vec<(&'a str, Local)>,
    /// The function that is being read, which `super()` stands for.
    pub function: &'a str,
    pub depth: usize,
    locals: usize,
}

impl<'a> Parser<'a> {
    pub fn new(tokens: &'a [Token]) -> Self {
        Self { tokens, ..Self::default() }
    }

    pub fn peek(&self, ahead: usize) -> Option<&'a Lexeme> {
        self.tokens.get(ahead).map(|token| &token.lexeme)
    }

    /// That of a word or a symbol, and otherwise empty.
    pub fn spelling(&self, ahead: usize) -> &'a str {
        match self.peek(ahead) {
            Some(Lexeme::Word(word)) => word,
            Some(Lexeme::Symbol(symbol)) => symbol,
            _ => "",
        }
    }

    pub fn advance(&mut self) -> Option<&'a Lexeme> {
        self.tokens.split_off_first().map(|token| &token.lexeme)
    }

    pub fn line(&self) -> usize {
        self.tokens.first().map_or(0, |token| token.line)
    }

    /// `None` unless the next token starts a line.
    pub fn next_indent(&self) -> Option<usize> {
        self.tokens.first()?.indent
    }

    pub fn is_at_line_end(&self) -> bool {
        self.tokens.is_empty() || (!self.is_in_brackets && self.next_indent().is_some())
    }

    /// Takes the next token if it is spelled so.
    pub fn accept(&mut self, spelling: &str) -> bool {
        self.spelling(0) == spelling && self.advance().is_some()
    }

    pub fn accept_on_this_line(&mut self, spelling: &str) -> bool {
        !self.is_at_line_end() && self.accept(spelling)
    }

    pub fn expect(&mut self, spelling: &str) -> Option<()> {
        self.accept(spelling).then_some(())
    }

    pub fn word(&mut self) -> Option<&'a str> {
        if let Lexeme::Word(word) = self.advance()? { Some(word) } else { None }
    }

    pub fn declare(&mut self, name: &'a str) -> Local {
        self.locals += 1;
        self.scope.push((name, Local(self.locals)));
        Local(self.locals)
    }

    pub fn deepen(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth <= DEEPEST).then_some(())
    }

    /// Items with commas between them, after an opening bracket and up to `closer`.
    pub fn list<T>(&mut self, closer: &str, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let was_in_brackets = std::mem::replace(&mut self.is_in_brackets, true);
        let mut items = Vec::new();
        while !self.accept(closer) {
            items.push(item(self)?);
            if self.spelling(0) != closer {
                self.expect(",")?;
            }
        }
        self.is_in_brackets = was_in_brackets;
        Some(items)
    }

    /// Reads all that a colon opens, on its own line or indented below it, an item at a time.
    pub fn indented(&mut self, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        let outer = (self.indent, self.is_in_brackets, self.scope.len(), self.depth);
        self.deepen()?;
        // A lambda in brackets may be indented in any way.
        let own_indent = self.next_indent().filter(|indent| *indent > self.indent || self.is_in_brackets);
        self.indent = own_indent.unwrap_or(self.indent);
        self.is_in_brackets = false;
        while !self.is_at_a_closer() && self.next_indent().is_none_or(|it| own_indent.is_some_and(|own| it >= own)) {
            if !self.accept(";") {
                item(self)?;
            }
        }
        self.scope.truncate(outer.2);
        (self.indent, self.is_in_brackets, _, self.depth) = outer;
        Some(())
    }

    /// Whether what comes next ends a lambda's body.
    pub fn is_at_a_closer(&self) -> bool {
        self.tokens.is_empty() || matches!(self.spelling(0), ")" | "]" | "}" | ",")
    }

    /// Such as `Array[Enemy.State]`.
    pub fn type_name(&mut self) -> Option<String> {
        let depth = self.depth;
        self.deepen()?;
        let mut name = self.word()?.to_owned();
        while self.accept_on_this_line(".") {
            name = format!("{name}.{}", self.word()?);
        }
        if self.accept_on_this_line("[") {
            name = format!("{name}[{}]", self.list("]", Self::type_name)?.join(","));
        }
        self.depth = depth;
        Some(name)
    }
}
