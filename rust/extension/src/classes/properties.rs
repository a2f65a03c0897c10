//! Exported properties that check what they are given.

use godot::classes::Engine;
use godot::obj::WithBaseField;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use spawn_budget_core::population::MOST_INSTANCES;

use crate::engine::messages;

/// A value that a property may have to turn down.
pub trait Checked {
    fn is_nan(&self) -> bool {
        false
    }
}

impl Checked for f64 {
    fn is_nan(&self) -> bool {
        f64::is_nan(*self)
    }
}

impl Checked for Vector3 {
    fn is_nan(&self) -> bool {
        !self.is_finite()
    }
}

impl Checked for Vector2 {
    fn is_nan(&self) -> bool {
        !self.is_finite()
    }
}

impl Checked for Color {
    fn is_nan(&self) -> bool {
        [self.r, self.g, self.b, self.a].iter().any(|channel| channel.is_nan())
    }
}

impl Checked for Aabb {
    fn is_nan(&self) -> bool {
        !self.is_finite()
    }
}

impl Checked for Rect2 {
    fn is_nan(&self) -> bool {
        !self.is_finite()
    }
}

impl Checked for bool {}
impl Checked for NodePath {}
impl Checked for PackedStringArray {}
impl Checked for GString {}
impl Checked for StringName {}
impl Checked for i64 {}
impl Checked for PackedFloat64Array {}
impl<T: GodotClass> Checked for Option<Gd<T>> {}
impl<T: godot::meta::Element> Checked for Array<T> {}

/// Registers setters that turn down NaN and values that are not `in` an enum's range or `within` a limit,
/// then call `self.edited()`.
///
/// gdext wants setters and signals in a class's primary `#[godot_api]` block, so this is that block and takes the
/// signals too. The class's other members go in a secondary one.
macro_rules! setters {
    (
        $class:ident {
            $($(#[cfg($only:tt)])? $setter:ident => $field:ident: [$($type:tt)+] $(within [$limits:expr])? $(in $range:expr)? $(; $limit:path)?,)+
        }
        $($signals:tt)*
    ) => {
        #[godot_api]
        impl $class {
            $($signals)*
            $(
                $(#[cfg($only)])?
                #[func]
                fn $setter(&mut self, value: $($type)+) {
                    $(
                        if !($range).contains(&value) {
                            let expected = format!("one of its constants, {:?}", $range);
                            let object = self.base().clone().upcast();
                            $crate::classes::warn_of_refused_value(object, stringify!($field), &expected);
                            return;
                        }
                    )?
                    $(
                        let limits = $limits;
                        if !limits.contains(&value) {
                            let expected = format!("from {} to {}", limits.start(), limits.end());
                            let object = self.base().clone().upcast();
                            $crate::classes::warn_of_refused_value(object, stringify!($field), &expected);
                            return;
                        }
                    )?
                    if $crate::classes::Checked::is_nan(&value) {
                        let object = self.base().clone().upcast();
                        $crate::classes::warn_of_refused_value(object, stringify!($field), "a number");
                        return;
                    }
                    $(let value = $limit(value);)?
                    let replaced = std::mem::replace(&mut self.$field, value.into());
                    self.edited();
                    // A switch or a choice may hide other properties. For a number the inspector is not rebuilt,
                    // because that would end a drag.
                    let is_a_choice = stringify!($($type)+) == "bool" || !stringify!($($range)?).is_empty();
                    if is_a_choice && godot::classes::Engine::singleton().is_editor_hint() {
                        self.base_mut().notify_property_list_changed();
                    }
                    $crate::classes::drop_unbound(self, replaced);
                }
            )+
        }
    };
}
pub(crate) use setters;

pub fn warn_of_refused_value(object: Gd<Object>, property: &str, expected: &str) {
    let object = messages::describe_object(object);
    messages::warn(format!("{object}: {property} must be {expected}, so it keeps its value."));
}

/// Drops the value while `holder` is not bound. Dropping the last reference to a resource runs its script, and that
/// script may use the object that held it.
pub fn drop_unbound<T: WithBaseField>(holder: &mut T, value: impl Sized) {
    let _reentrant = holder.base_mut();
    drop(value);
}

/// After an edit: the node's warnings, gizmos and list of shown properties may have changed.
pub fn refresh_in_editor(node: &mut Node) {
    if Engine::singleton().is_editor_hint() && godot::init::is_main_thread() && node.is_inside_tree() {
        node.update_configuration_warnings();
        if node.is_class("Node3D") {
            node.call("update_gizmos", &[]);
        }
    }
}

/// Takes a property that the current mode ignores out of the inspector. It is still saved.
pub fn hide_unless(shown: bool, property: &mut PropertyInfo) {
    if !shown {
        property.usage = PropertyUsageFlags::NO_EDITOR;
    }
}

/// For a property that counts instances.
pub fn clamped(count: i64) -> i64 {
    count.min(MOST_INSTANCES as i64)
}
