//! One body for each pair of classes: `#[paired]` gives an item as it is written, for 3D, and again for 2D.
//!
//! In the twin every name and text is renamed by `rename.rs`, and the unit "m" becomes "px". Where the two differ,
//! `IS_3D` and `IS_2D` are true or false, also in `#[cfg]`, and `by_dimension!(in_3d, in_2d)` is one of its arguments.

mod rename;

use proc_macro::{Group, Ident, Literal, TokenStream, TokenTree};

#[proc_macro_attribute]
pub fn paired(_arguments: TokenStream, item: TokenStream) -> TokenStream {
    [false, true].into_iter().map(|is_2d| rewrite(item.clone(), is_2d)).collect()
}

fn rewrite(stream: TokenStream, is_2d: bool) -> TokenStream {
    let mut tokens = stream.into_iter();
    let mut result = TokenStream::new();
    while let Some(token) = tokens.next() {
        let mut rewritten: TokenTree = match &token {
            TokenTree::Ident(word) if word.to_string() == "by_dimension" => {
                // The `!` is skipped, and the group after it holds the arguments.
                let chosen = argument_of(tokens.nth(1), usize::from(is_2d));
                result.extend(rewrite(chosen, is_2d));
                continue;
            }
            TokenTree::Ident(word) => Ident::new(&name_in(word.to_string(), is_2d), word.span()).into(),
            TokenTree::Group(group) => Group::new(group.delimiter(), rewrite(group.stream(), is_2d)).into(),
            TokenTree::Literal(literal) if is_2d => text_in_2d(literal).into(),
            _ => token.clone(),
        };
        rewritten.set_span(token.span());
        result.extend([rewritten]);
    }
    result
}

fn name_in(name: String, is_2d: bool) -> String {
    match name.as_str() {
        "IS_2D" => is_2d.to_string(),
        "IS_3D" => (!is_2d).to_string(),
        _ if is_2d => rename::in_2d(&name),
        _ => name,
    }
}

fn text_in_2d(literal: &Literal) -> Literal {
    let text = rename::in_2d(&literal.to_string()).replace("suffix:m", "suffix:px");
    if text == "\"m\"" { Literal::string("px") } else { text.parse().unwrap_or_else(|_| literal.clone()) }
}

fn argument_of(arguments: Option<TokenTree>, index: usize) -> TokenStream {
    let Some(TokenTree::Group(arguments)) = arguments else { return TokenStream::new() };
    let tokens: Vec<_> = arguments.stream().into_iter().collect();
    let mut arguments = tokens.split(|token| matches!(token, TokenTree::Punct(mark) if *mark == ','));
    arguments.nth(index).unwrap_or_default().iter().cloned().collect()
}
