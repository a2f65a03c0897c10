//! What is known of a value: whether anything outside the instance can see it or change it.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::scenes::findings::outline::Outline;
use crate::scenes::findings::syntax::{Declared, Expression, Variable};
use crate::scenes::findings::vocabulary::{VALUE_TYPES, is_among};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Nothing,
    /// A value, or a collection that holds only values.
    Plain,
    /// The instance's own collection, whose items may be shared.
    Holder,
    /// It may be held and passed on, but not looked into or changed.
    Shared,
    /// The instance, or an object that it made, by its index.
    Object(usize),
    Class(Class),
    EngineClass(String),
}

#[derive(Clone, Debug)]
pub(super) struct Class {
    pub outline: Rc<Outline>,
    /// For an inner class, the one that it is in.
    pub outer: Option<Rc<Self>>,
}

impl PartialEq for Class {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.outline, &other.outline) || self.outline == other.outline
    }
}

pub(super) struct Made {
    pub script: Option<Class>,
    pub engine_class: String,
    /// All that each has held.
    pub variables: FxHashMap<String, Kind>,
}

impl Made {
    pub fn of_script(class: &Class) -> Self {
        Self { script: Some(class.clone()), ..Self::of_engine(class.outline.engine_class()) }
    }

    pub fn of_engine(class: &str) -> Self {
        Self { script: None, engine_class: class.into(), variables: FxHashMap::default() }
    }
}

impl Kind {
    /// The kind of what may be either.
    pub fn or(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Nothing, one) | (one, Self::Nothing) => one.clone(),
            (Self::Plain, Self::Holder) | (Self::Holder, Self::Plain) => Self::Holder,
            _ if self == other => self.clone(),
            _ => Self::Shared,
        }
    }

    /// Once it is in a variable of that type.
    pub fn into_type(self, type_name: &str) -> Self {
        let is_own_collection = self == Self::Holder && Self::empty_of(type_name) == Self::Plain;
        if is_own_collection || is_among(VALUE_TYPES, type_name) { Self::Plain } else { self }
    }

    /// That of a variable that is given no first value.
    pub fn empty_of(type_name: &str) -> Self {
        let (outer, items) = type_name.trim_end_matches(']').split_once('[').unwrap_or((type_name, ""));
        let is_packed = outer.starts_with("Packed") && outer.ends_with("Array");
        if is_packed || is_among(VALUE_TYPES, outer) {
            Self::Plain
        } else if !matches!(outer, "Array" | "Dictionary") {
            Self::Nothing
        } else if items.split(',').all(|item| is_among(VALUE_TYPES, item)) {
            Self::Plain
        } else {
            Self::Holder
        }
    }

    /// That of what a scene's file puts into the variable. An exported one with no type has that of its first value.
    pub fn from_a_scene(variable: &Variable, script: &Outline) -> Self {
        let type_name = match &variable.value {
            _ if !variable.type_name.is_empty() => &variable.type_name,
            Some(Expression::Number(_) | Expression::Text(_) | Expression::PathText(_)) => "float",
            Some(Expression::Collection(_)) => "Array",
            Some(Expression::Member(class, _)) => class.bare_name().unwrap_or_default(),
            Some(Expression::Call { receiver, method, .. }) => receiver.bare_name().unwrap_or(method),
            _ => "",
        };
        let is_an_enum = script.named(type_name).any(|it| matches!(it.what, Declared::Constant(Expression::Number(_))));
        match Self::empty_of(type_name) {
            _ if is_an_enum => Self::Plain,
            Self::Nothing => Self::Shared,
            kind => kind,
        }
    }
}
