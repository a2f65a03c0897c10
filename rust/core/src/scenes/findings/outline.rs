//! What a script declares, with its base scripts, and what a name in it stands for.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::syntax::{Declaration, Declared, Function, Variable};
use super::vocabulary::is_among;

const HOLD_NO_OBJECT: &str = "bool int float String StringName Vector2 Vector3 Color";

/// A GDScript, as read from its source text or from an export's tokens.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    /// A base script's come after those of the script that extends it.
    pub(super) declarations: Vec<Declaration>,
    by_name: FxHashMap<String, Vec<usize>>,
    pub(super) global_name: String,
    /// What follows `extends`, in the last of its base scripts.
    pub(super) engine_class: String,
    /// The file of each level of its declarations.
    pub(super) files: Vec<String>,
    /// Some of its code is not known.
    pub(super) has_gaps: bool,
}

impl Outline {
    /// For a script of which nothing can be read, as an inner class that is met without its file.
    pub fn unknown() -> Self {
        Self { has_gaps: true, ..Self::default() }
    }

    /// Relative paths in the script start from there.
    pub fn set_file(&mut self, file: &str) {
        self.files = vec![file.into()];
        for declaration in &mut self.declarations {
            if let Declared::Class(inner) = &mut declaration.what {
                Rc::make_mut(inner).set_file(file);
            }
        }
    }

    /// Adds the declarations of a base script.
    pub fn extend(&mut self, base: Self) {
        self.engine_class = base.engine_class;
        self.has_gaps |= base.has_gaps;
        self.files.extend(base.files);
        for declaration in base.declarations {
            self.add(Declaration { level: declaration.level + 1, ..declaration });
        }
    }

    pub fn engine_class(&self) -> &str {
        if self.engine_class.is_empty() { "RefCounted" } else { &self.engine_class }
    }

    pub(super) fn add(&mut self, declaration: Declaration) {
        self.by_name.entry(declaration.name.clone()).or_default().push(self.declarations.len());
        self.declarations.push(declaration);
    }

    /// An override comes before what it overrides.
    pub(super) fn named(&self, name: &str) -> impl Iterator<Item = &Declaration> + use<'_> {
        self.by_name.get(name).into_iter().flatten().map(|index| &self.declarations[*index])
    }

    pub fn declares(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub(super) fn function(&self, name: &str) -> Option<&Function> {
        self.named(name).find_map(Declaration::function)
    }

    /// The one that a call runs, among those from that level on.
    pub(super) fn function_from(&self, level: usize, name: &str) -> Option<(&Declaration, &Function)> {
        self.named(name).filter(|it| it.level >= level).find_map(|it| Some((it, it.function()?)))
    }

    pub(super) fn variable(&self, name: &str) -> Option<&Variable> {
        self.named(name).find_map(Declaration::variable)
    }

    pub fn has_setter(&self, name: &str) -> bool {
        self.variable(name).is_some_and(|variable| variable.setter.is_some())
    }

    /// The variables that may hold an object which the script made before `_ready`, and can be read with no getter.
    pub fn variables_with_new_objects(&self) -> Vec<&str> {
        let is_plain = |it: &&Declaration| {
            !it.is_static && it.variable().is_some_and(|variable| !variable.is_onready && variable.getter.is_none())
        };
        let has_a_value_type =
            |it: &Declaration| it.variable().is_some_and(|it| is_among(HOLD_NO_OBJECT, &it.type_name));
        self.declarations
            .iter()
            .filter(is_plain)
            .filter(|it| !has_a_value_type(it))
            .map(|it| it.name.as_str())
            .collect()
    }

    /// Its declarations and those of its inner classes, each with the class that it is in.
    pub(super) fn all_declarations(&self) -> Vec<(&Self, &Declaration)> {
        let mut all = Vec::new();
        for declaration in &self.declarations {
            match &declaration.what {
                Declared::Class(inner) => all.extend(inner.all_declarations()),
                _ => all.push((self, declaration)),
            }
        }
        all
    }
}
