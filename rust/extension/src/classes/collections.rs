//! Exported collections that take typed and untyped values alike, as the engine's own properties do.

use std::fmt;

use godot::builtin::{AnyArray, AnyDictionary};
use godot::meta::conv::ByValue;
use godot::meta::shape::GodotShape;
use godot::prelude::*;
use godot::register::property::SimpleVar;

use super::properties::Checked;
use crate::engine::object_from;

/// `Array[T]`, whose slots may be empty or hold freed objects.
pub struct ObjectList<T: GodotClass>(Array<Option<Gd<T>>>);

impl<T: GodotClass> ObjectList<T> {
    /// One item for each slot.
    pub fn slots(&self) -> Vec<Option<Gd<T>>> {
        self.to_godot().iter_shared().map(|item| object_from(&item)).collect()
    }

    pub fn objects(&self) -> Vec<Gd<T>> {
        self.slots().into_iter().flatten().collect()
    }
}

impl<T: GodotClass> Default for ObjectList<T> {
    fn default() -> Self {
        Self(Array::new())
    }
}

impl<T: GodotClass> fmt::Debug for ObjectList<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} slots", self.0.len())
    }
}

impl<T: GodotClass> Clone for ObjectList<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: GodotClass> GodotConvert for ObjectList<T> {
    type Via = AnyArray;

    fn godot_shape() -> GodotShape {
        <Array<Option<Gd<T>>>>::godot_shape()
    }
}

impl<T: GodotClass> ToGodot for ObjectList<T> {
    type Pass = ByValue;

    fn to_godot(&self) -> AnyArray {
        self.0.clone().upcast_any_array()
    }
}

impl<T: GodotClass> FromGodot for ObjectList<T> {
    fn try_from_godot(given: AnyArray) -> Result<Self, ConvertError> {
        let converted = |given: AnyArray| given.iter_shared().map(|item| object_from(&item)).collect();
        Ok(Self(given.try_cast_array().unwrap_or_else(converted)))
    }
}

impl<T: GodotClass> SimpleVar for ObjectList<T> {}
impl<T: GodotClass> Export for ObjectList<T> {}
impl<T: GodotClass> Checked for ObjectList<T> {}

/// A `Dictionary` of property names and values.
#[derive(Clone, Debug)]
pub struct PropertyMap(pub AnyDictionary);

impl Default for PropertyMap {
    fn default() -> Self {
        Self(VarDictionary::new().upcast_any_dictionary())
    }
}

impl GodotConvert for PropertyMap {
    type Via = AnyDictionary;

    fn godot_shape() -> GodotShape {
        VarDictionary::godot_shape()
    }
}

impl ToGodot for PropertyMap {
    type Pass = ByValue;

    fn to_godot(&self) -> AnyDictionary {
        self.0.clone()
    }
}

impl FromGodot for PropertyMap {
    fn try_from_godot(given: AnyDictionary) -> Result<Self, ConvertError> {
        Ok(Self(given))
    }
}

impl SimpleVar for PropertyMap {}
impl Export for PropertyMap {}

// SAFETY: as a default argument it is shared between calls, and is made read-only for that.
unsafe impl godot::meta::GodotImmutable for PropertyMap {
    fn into_runtime_immutable(self) -> Self {
        self.0.to_variant().call("make_read_only", &[]);
        self
    }
}
