//! From a script's source text, or from the binary tokens of an export, to its syntax.
//!
//! `source_text` and `token_file` give the same [`Token`]s, so the two forms of a script cannot differ after that. The
//! `parser` reads them as `declarations`, `statements` and `expressions`.

mod declarations;
mod expressions;
mod parser;
mod source_text;
mod statements;
mod token_file;

pub use token_file::TokenFile;

#[derive(Clone, Debug, PartialEq)]
enum Lexeme {
    /// A name or a keyword.
    Word(String),
    Annotation(String),
    Symbol(&'static str),
    Number(f64),
    /// A String or a StringName.
    Text(String),
    /// As in `^"../Gun"`.
    PathText(String),
}

#[derive(Clone, Debug)]
struct Token {
    lexeme: Lexeme,
    line: usize,
    /// Only the first token of a line has one. A line that a backslash continues is part of the one before.
    indent: Option<usize>,
}
