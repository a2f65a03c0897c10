//! Adding our own lines to a shader that the game wrote. It goes by words, so comments and layout do not matter.

use std::ops::Range;

/// A shader's code, without its comments.
pub struct ShaderText(String);

impl ShaderText {
    pub fn new(code: &str) -> Self {
        let mut text = String::with_capacity(code.len());
        let mut rest = code;
        while let Some(start) = rest.find(['/', '"']) {
            let (before, from) = rest.split_at(start);
            let length_to = |end: &str, skipped: usize| from[skipped..].find(end).map_or(from.len(), |at| at + skipped);
            let (length, is_a_comment) = match from.as_bytes() {
                [b'/', b'/', ..] => (length_to("\n", 2), true),
                [b'/', b'*', ..] => (from.len().min(length_to("*/", 2) + 2), true),
                [b'"', ..] => (from.len().min(length_to("\"", 1) + 1), false),
                _ => (1, false),
            };
            text.push_str(before);
            text.push_str(if is_a_comment { " " } else { &from[..length] });
            rest = &from[length..];
        }
        Self(text + rest)
    }

    pub fn into_code(self) -> String {
        self.0
    }

    pub fn has_word(&self, word: &str) -> bool {
        places_of(&self.0, word).next().is_some()
    }

    /// Puts what `read` gives for each path in place of its `#include`.
    pub fn with_includes(self, mut read: impl FnMut(&str) -> String) -> Self {
        let mut expand = |line: &str| {
            let directive = line.trim_start().strip_prefix('#').and_then(|it| it.trim_start().strip_prefix("include"));
            directive.and_then(|rest| rest.split('"').nth(1)).map_or_else(|| line.to_owned(), &mut read)
        };
        Self(self.0.lines().map(&mut expand).collect::<Vec<_>>().join("\n"))
    }

    /// Makes each `instance uniform` a plain one, and returns their names.
    pub fn share_instance_uniforms(&mut self) -> Vec<String> {
        let mut names = Vec::new();
        for start in places_of(&self.0, "instance").rev().collect::<Vec<_>>() {
            let rest = &self.0[start + "instance".len()..];
            let end = start + "instance".len() + rest.find(';').unwrap_or(rest.len());
            let Some(declaration) = self.0[start + "instance".len()..end].trim_start().strip_prefix("uniform") else {
                continue;
            };
            let (head, default) = declaration.split_once('=').map_or((declaration, None), |it| (it.0, Some(it.1)));
            let typed_name = head.split(':').next().unwrap_or_default();
            names.extend(typed_name.split_whitespace().last().map(String::from));
            let hint = if places_of(head, "source_color").next().is_some() { ": source_color" } else { "" };
            let default = default.map(|value| format!(" ={value}")).unwrap_or_default();
            self.0.replace_range(start..end, &format!("uniform{typed_name}{hint}{default}"));
        }
        names
    }

    /// Right after `shader_type`.
    pub fn declare(&mut self, declarations: &str) {
        let start = places_of(&self.0, "shader_type").next();
        let end = start.and_then(|start| Some(start + self.0[start..].find(';')? + 1)).unwrap_or(0);
        self.0.insert_str(end, &format!("\n{declarations}\n"));
    }

    /// Adds lines to the start and the end of `void function()`, which is added if there is none. In its own lines,
    /// the first word of each of the `renames` becomes the second.
    pub fn wrap(&mut self, function: &str, [before, after]: [&str; 2], renames: &[[&str; 2]]) {
        if self.bodies_of(function).is_empty() {
            self.0.push_str(&format!("\nvoid {function}() {{\n}}\n"));
        }
        // There may be several, between `#if` and `#else`.
        for range in self.bodies_of(function).into_iter().rev() {
            let mut body = self.0[range.clone()].to_owned();
            for [old, new] in renames {
                for start in places_of(&body, old).rev().collect::<Vec<_>>() {
                    body.replace_range(start..start + old.len(), new);
                }
            }
            self.0.replace_range(range, &format!("\n{before}\n{body}\n{after}\n"));
        }
    }

    /// Each is what stands between the braces.
    fn bodies_of(&self, function: &str) -> Vec<Range<usize>> {
        let body_after = |name: usize| {
            let rest = &self.0[name + function.len()..];
            if !self.0[..name].trim_end().ends_with("void") || !rest.trim_start().starts_with('(') {
                return None;
            }
            let start = name + function.len() + rest.find('{')? + 1;
            let mut depth = 1;
            let length = self.0[start..].find(|character| {
                depth += i32::from(character == '{') - i32::from(character == '}');
                depth == 0
            })?;
            Some(start..start + length)
        };
        let mut bodies: Vec<Range<usize>> = places_of(&self.0, function).filter_map(body_after).collect();
        // In broken code one may lie inside another.
        bodies.dedup_by(|next, earlier| next.start <= earlier.end);
        bodies
    }
}

fn places_of<'a>(text: &'a str, word: &'a str) -> std::vec::IntoIter<usize> {
    let is_in_a_word = |character: char| character.is_alphanumeric() || character == '_';
    let is_whole = |start: &usize| {
        !text[..*start].ends_with(is_in_a_word) && !text[start + word.len()..].starts_with(is_in_a_word)
    };
    text.match_indices(word).map(|(start, _)| start).filter(is_whole).collect::<Vec<_>>().into_iter()
}
