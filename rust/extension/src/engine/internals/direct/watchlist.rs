//! Tells which properties of an object may differ from their expected values, without asking for them by name.
//!
//! Such a property is a "suspect". The caller reads it by name, or sets it.

use std::ptr::from_ref;

use godot::classes::ClassDb;
use godot::prelude::*;
use godot::sys::{self, GDExtensionObjectPtr, interface_fn};

use super::handles::Tag;
use super::{Bind, Method, look_up};
use crate::engine::internals::trust::Internal;

struct Getter {
    property: &'static str,
    method: Method,
    /// The argument of a getter that serves several properties.
    index: Option<i64>,
    /// What it returns, if that is plain bytes.
    plain: Option<VariantType>,
}

include!(concat!(env!("OUT_DIR"), "/getters.rs"));

/// Room for the largest plain type, a Transform3D.
type Bytes = [u64; 6];

#[derive(Debug)]
enum Expectation {
    Bytes(Bind, Option<i64>, Bytes),
    Value(Bind, Option<i64>, Variant),
    /// Only the caller can tell.
    Unknown,
}

#[derive(Debug, Default)]
pub struct Watchlist {
    /// `None` only in an empty one.
    class: Option<Tag>,
    expectations: Vec<Expectation>,
}

impl Watchlist {
    /// For objects of the same class as `sample`. A getter's name may stand for a property. One without a value is
    /// always a suspect.
    pub fn new<'a>(sample: &Object, values: impl Iterator<Item = (&'a StringName, Option<&'a Variant>)>) -> Self {
        let class = StringName::from(&sample.get_class());
        let expectation = |(property, value): (&StringName, Option<&Variant>)| {
            let (property, bone) = without_bone_number(property.to_string());
            let known = |value| getter_of(&class, &property)?.expectation_of(value, bone);
            value.and_then(known).unwrap_or(Expectation::Unknown)
        };
        Self { expectations: values.map(expectation).collect(), class: Tag::of(&class) }
    }

    /// The index of the first property, from `start` on, that is not known to have its value.
    fn next_suspect(&self, object: InstanceId, start: usize) -> Option<usize> {
        let rest = self.expectations.get(start..).filter(|rest| !rest.is_empty())?;
        let object = look_up(object)?;
        // SAFETY: the object is alive and of the class that the getters were found for. An engine getter frees nothing.
        unsafe {
            if !self.class.is_some_and(|class| class.covers(object)) {
                return Some(start);
            }
            rest.iter().position(|expectation| !expectation.is_met_by(object)).map(|offset| start + offset)
        }
    }

    /// Whether it holds a plain value, such as a number or a vector. Such a suspect needs no second look.
    pub fn is_plain(&self, index: usize) -> bool {
        matches!(self.expectations.get(index), Some(Expectation::Bytes(..)))
    }

    /// False where only reading it by name can tell.
    pub fn is_as_expected(&self, object: InstanceId, index: usize) -> bool {
        let Some((expectation, object)) = self.expectations.get(index).zip(look_up(object)) else { return false };
        // SAFETY: as in `next_suspect`.
        unsafe { self.class.is_some_and(|class| class.covers(object)) && expectation.is_met_by(object) }
    }

    /// Each is looked for when its turn comes, so setting one may change the next.
    pub fn suspects(&self, object: InstanceId) -> impl Iterator<Item = usize> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let index = self.next_suspect(object, start)?;
            start = index + 1;
            Some(index)
        })
    }
}

/// The running engine has the last word on which getter a property has.
fn getter_of(class: &StringName, text: &str) -> Option<&'static Getter> {
    let first = GETTERS.partition_point(|getter| getter.property < text);
    if GETTERS.get(first)?.property != text {
        return None;
    }
    let mut namesakes = GETTERS[first..].iter().take_while(|getter| getter.property == text);
    let database = ClassDb::singleton();
    let name = database.clone().class_get_property_getter(class, text).to_string();
    namesakes.find(|getter| {
        (name.is_empty() || getter.method.name == name) && database.is_parent_class(class, getter.method.class)
    })
}

/// `bones/3/rest` is `bones/rest` and 3.
fn without_bone_number(property: String) -> (String, Option<i64>) {
    let parts = property.strip_prefix("bones/").and_then(|rest| rest.split_once('/'));
    match parts.and_then(|(number, what)| Some((number.parse().ok()?, what))) {
        Some((bone, what)) => (format!("bones/{what}"), Some(bone)),
        None => (property, None),
    }
}

impl Getter {
    fn expectation_of(&self, value: &Variant, bone: Option<i64>) -> Option<Expectation> {
        let index = bone.or(self.index);
        let bind = self.method.bind()?;
        if !Internal::DirectCalls.holds() {
            return None;
        }
        let Some(kind) = self.plain.filter(|kind| *kind == value.get_type()) else {
            return Some(Expectation::Value(bind, index, value.clone()));
        };
        let mut bytes = Bytes::default();
        // SAFETY: the variant holds this type, which fits into the buffer and owns nothing.
        unsafe {
            let unpack = interface_fn!(get_variant_to_type_constructor)(kind.sys())?;
            unpack(bytes.as_mut_ptr().cast(), value.var_sys().cast_mut());
        }
        Some(Expectation::Bytes(bind, index, bytes))
    }
}

impl Expectation {
    /// # Safety
    /// The object is alive, and of a class that has the getter.
    #[inline]
    unsafe fn is_met_by(&self, object: GDExtensionObjectPtr) -> bool {
        match self {
            Self::Bytes(Bind(bind), index, expected) => {
                let index = index.unwrap_or(0);
                let arguments = [from_ref(&index).cast()];
                let mut bytes = Bytes::default();
                let out = bytes.as_mut_ptr().cast();
                // SAFETY: the getter takes the index or nothing, and what it returns fits into the buffer.
                unsafe { interface_fn!(object_method_bind_ptrcall)(*bind, object, arguments.as_ptr(), out) };
                bytes == *expected
            }
            Self::Value(Bind(bind), index, expected) => {
                let index = index.map(|index| index.to_variant());
                let argument = index.as_ref().map(Variant::var_sys);
                let arguments = argument.as_slice();
                let mut error = sys::default_call_error();
                let call = interface_fn!(object_method_bind_call);
                // SAFETY: the engine checks the arguments of such a call, and always constructs its result.
                let value = unsafe {
                    Variant::new_with_var_uninit(|out| {
                        call(*bind, object, arguments.as_ptr(), arguments.len() as i64, out, &raw mut error);
                    })
                };
                value == *expected
            }
            Self::Unknown => false,
        }
    }
}
