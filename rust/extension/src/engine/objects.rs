//! Holding on to objects that the game may free at any time. gdext panics on any use of a freed one, even `clone`.

use std::marker::PhantomData;

use godot::meta::ClassId;
use godot::meta::shape::GodotShape;
use godot::obj::Bounds;
use godot::prelude::*;

use super::direct;

pub trait Valid: Sized {
    /// A new handle, unless the object has been freed.
    fn valid(&self) -> Option<Self>;
}

impl<T: GodotClass> Valid for Gd<T> {
    fn valid(&self) -> Option<Self> {
        self.is_instance_valid().then(|| self.clone())
    }
}

/// `None` for null, a freed object, one of another class, and anything that is no object.
pub fn object_from<T: GodotClass>(value: &Variant) -> Option<Gd<T>> {
    direct::from_id(value.object_id_unchecked()?)
}

/// Runs user code. Does nothing if an earlier handler freed the emitter.
pub fn emit(emitter: InstanceId, signal: &StringName, arguments: &[Variant]) {
    if let Some(mut emitter) = direct::from_id::<Object>(emitter) {
        emitter.emit_signal(signal, arguments);
    }
}

/// Whether the node is of one of these classes, or extends one.
pub fn is_any(node: &Gd<Node>, classes: &[&str]) -> bool {
    classes.iter().any(|class| node.is_class(*class))
}

/// `None` for a freed node, and for one of another class.
#[inline]
pub fn cast<T: Inherits<Node>>(node: &Gd<Node>) -> Option<Gd<T>> {
    direct::from_id(node.instance_id_unchecked())
}

pub fn set_connected(object: &Gd<impl Inherits<Object>>, signal: &StringName, callable: &Callable, is_wanted: bool) {
    let mut object = object.clone();
    let object: &mut Object = object.upcast_mut();
    let is_connected = object.is_connected(signal, callable);
    if is_wanted && !is_connected {
        object.connect(signal, callable);
    } else if is_connected && !is_wanted {
        object.disconnect(signal, callable);
    }
}

/// A node property that reads as null once the node is freed.
pub struct NodeRef<T> {
    id: Option<InstanceId>,
    class: PhantomData<T>,
}

impl<T: GodotClass> NodeRef<T> {
    pub fn get(&self) -> Option<Gd<T>> {
        // SAFETY: a `NodeRef<T>` is only ever made from a `T`.
        unsafe { direct::known_from_id(self.id?) }
    }

    pub fn id(&self) -> Option<InstanceId> {
        self.id
    }

    pub fn upcast<Base: GodotClass>(self) -> NodeRef<Base>
    where
        T: Inherits<Base>,
    {
        NodeRef { id: self.id, class: PhantomData }
    }

    /// Whether a node was given, freed since or not.
    pub fn was_set(&self) -> bool {
        self.id.is_some()
    }
}

impl<T: GodotClass> From<&Gd<T>> for NodeRef<T> {
    fn from(node: &Gd<T>) -> Self {
        Self { id: Some(node.instance_id_unchecked()), class: PhantomData }
    }
}

impl From<Option<InstanceId>> for NodeRef<Object> {
    fn from(id: Option<InstanceId>) -> Self {
        Self { id, class: PhantomData }
    }
}

impl<T> Default for NodeRef<T> {
    fn default() -> Self {
        Self { id: None, class: PhantomData }
    }
}

impl<T> Clone for NodeRef<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for NodeRef<T> {}

impl<T: GodotClass> From<Option<Gd<T>>> for NodeRef<T> {
    fn from(node: Option<Gd<T>>) -> Self {
        Self { id: node.map(|node| node.instance_id_unchecked()), class: PhantomData }
    }
}

impl<T: GodotClass> GodotConvert for NodeRef<T> {
    type Via = Option<Gd<T>>;

    fn godot_shape() -> GodotShape {
        <Option<Gd<T>>>::godot_shape()
    }
}

impl<T: GodotClass> Var for NodeRef<T> {
    type PubType = Option<Gd<T>>;

    fn var_get(field: &Self) -> Self::Via {
        field.get()
    }

    fn var_set(field: &mut Self, value: Self::Via) {
        *field = value.into();
    }

    fn var_pub_get(field: &Self) -> Self::PubType {
        field.get()
    }

    fn var_pub_set(field: &mut Self, value: Self::PubType) {
        *field = value.into();
    }
}

impl<T: GodotClass + Bounds> Export for NodeRef<T> {
    fn as_node_class() -> Option<ClassId> {
        Some(T::class_id())
    }
}
