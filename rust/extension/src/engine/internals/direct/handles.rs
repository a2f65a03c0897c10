//! Handles to objects that are not reference counted. gdext would ask the engine about their class by name, which
//! costs as much as ten getters.

use std::any::TypeId;
use std::cell::Cell;
use std::ffi::c_void;

use godot::obj::Inherits;
use godot::prelude::*;
use godot::sys::{GDExtensionObjectPtr, interface_fn};

use super::look_up;
use crate::engine::internals::trust::Internal;
use crate::engine::objects::Valid;

/// How gdext lays out a `Gd` of one of the engine's classes. That of one of ours is longer.
#[repr(C)]
struct Layout {
    object: GDExtensionObjectPtr,
    id: InstanceId,
}

/// What the engine knows one of its classes by. One of ours has that of the engine's class that it extends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tag(*mut c_void);

impl Tag {
    pub fn of(class: &StringName) -> Option<Self> {
        // SAFETY: the name outlives the call.
        let tag = unsafe { interface_fn!(classdb_get_class_tag)(class.string_sys()) };
        (!tag.is_null()).then_some(Self(tag))
    }

    /// Whether the object is of this class, or extends it.
    ///
    /// # Safety
    /// The object is alive.
    #[inline]
    pub unsafe fn covers(self, object: GDExtensionObjectPtr) -> bool {
        // SAFETY: passed on.
        !unsafe { interface_fn!(object_cast_to)(object, self.0) }.is_null()
    }
}

thread_local! {
    /// There are few, and the first to be used are the most used.
    static TAGS: Cell<Vec<(TypeId, Option<Tag>)>> = Cell::default();
}

/// `None` if the object has been freed, or is of another class.
#[inline]
pub fn from_id<T: GodotClass>(id: InstanceId) -> Option<Gd<T>> {
    if !can_be_made::<T>(id) {
        return Gd::try_from_instance_id(id).ok();
    }
    let object = look_up(id)?;
    // SAFETY: the object has just been found alive, and is made a `T` only if it is one.
    unsafe { tag_of::<T>()?.covers(object).then(|| make(object, id)) }
}

/// As [`from_id`].
///
/// # Safety
/// The id is that of a `T`.
#[inline]
pub unsafe fn known_from_id<T: GodotClass>(id: InstanceId) -> Option<Gd<T>> {
    if !can_be_made::<T>(id) {
        return Gd::try_from_instance_id(id).ok();
    }
    // SAFETY: it has just been found alive, and the caller vouches for its class.
    Some(unsafe { make(look_up(id)?, id) })
}

/// A new handle, unless the node has been freed.
#[inline]
pub fn alive<T: Inherits<Node>>(node: &Gd<T>) -> Option<Gd<T>> {
    if !Internal::DirectCalls.holds() {
        return node.valid();
    }
    look_up(node.instance_id_unchecked())?;
    // SAFETY: a node is not reference counted, so its handle owns nothing and a copy of its bits is a clone.
    Some(unsafe { std::ptr::read(node) })
}

/// As [`alive`] and then `upcast`.
#[inline]
pub fn as_object(node: &Gd<Node>) -> Option<Gd<Object>> {
    // SAFETY: every node is an object.
    unsafe { known_from_id(node.instance_id_unchecked()) }
}

/// The id of a counted object is negative.
#[inline]
fn can_be_made<T: GodotClass>(id: InstanceId) -> bool {
    size_of::<Gd<T>>() == size_of::<Layout>() && id.to_i64() > 0 && Internal::DirectCalls.holds()
}

/// # Safety
/// The object is alive, is a `T`, has that id, and [`can_be_made`].
#[inline]
unsafe fn make<T: GodotClass>(object: GDExtensionObjectPtr, id: InstanceId) -> Gd<T> {
    // SAFETY: the layout is the same, and the handle has no reference count to raise.
    unsafe { std::mem::transmute_copy(&Layout { object, id }) }
}

fn tag_of<T: GodotClass>() -> Option<Tag> {
    let ask = || Tag::of(&T::class_id().to_string_name());
    let find = |cell: &Cell<Vec<(TypeId, Option<Tag>)>>| {
        let mut tags = cell.take();
        let known = tags.iter().find(|(class, _)| *class == TypeId::of::<T>()).map(|(_, tag)| *tag);
        let tag = known.unwrap_or_else(ask);
        if known.is_none() {
            tags.push((TypeId::of::<T>(), tag));
        }
        cell.set(tags);
        tag
    };
    // The thread's own storage may be gone as the game quits.
    TAGS.try_with(find).unwrap_or_else(|_| ask())
}

pub(super) fn self_check(server: &Gd<Node>) -> bool {
    let id = server.instance_id();
    let is_the_server = |copy: Gd<Node>| copy.obj_sys() == server.obj_sys() && copy.instance_id_unchecked() == id;
    alive(server).is_some_and(is_the_server)
        && from_id(id).is_some_and(is_the_server)
        && from_id::<SceneTree>(id).is_none()
}
