//! Engine calls for the hottest loops.
//!
//! gdext checks an object twice for each call, and each check takes a global lock: together several times what a getter
//! costs. These look the object up once. On a freed one they do nothing, and answer with their type's default.
//! `build/methods.rs` lists them. If the self-check fails, each is called by its name instead.
//! `handles` makes and casts handles without naming a class, and `watchlist` compares an object's properties through their getters in the same way.

mod handles;
mod watchlist;

use std::ptr::null_mut;
use std::sync::OnceLock;

use godot::builtin::AnyArray;
use godot::obj::Inherits;
use godot::prelude::*;
use godot::sys::{self, GDExtensionConstTypePtr, GDExtensionObjectPtr, GodotFfi, interface_fn};

use super::trust::Internal;
use crate::engine::name::name;
use crate::engine::objects::{NodeRef, Valid};

pub use handles::{alive, as_object, from_id, known_from_id};
pub use watchlist::Watchlist;

include!(concat!(env!("OUT_DIR"), "/methods.rs"));

/// Stands for an object of the class, which may have been freed.
pub trait Handle<Class> {
    fn object(&self) -> Option<InstanceId>;
}

impl<Class: GodotClass, T: Inherits<Class>> Handle<Class> for Gd<T> {
    fn object(&self) -> Option<InstanceId> {
        Some(self.instance_id_unchecked())
    }
}

impl<Class: GodotClass, T: Inherits<Class>> Handle<Class> for NodeRef<T> {
    fn object(&self) -> Option<InstanceId> {
        self.id()
    }
}

impl Handle<Object> for InstanceId {
    fn object(&self) -> Option<InstanceId> {
        Some(*self)
    }
}

struct Method {
    class: &'static str,
    name: &'static str,
    hash: u32,
    bind: OnceLock<Option<Bind>>,
}

/// The engine's record of a method, which lasts as long as the engine and never changes.
#[derive(Clone, Copy, Debug)]
struct Bind(sys::GDExtensionMethodBindPtr);

// SAFETY: see above.
unsafe impl Send for Bind {}
// SAFETY: see above.
unsafe impl Sync for Bind {}

impl Method {
    const fn new(class: &'static str, name: &'static str, hash: u32) -> Self {
        Self { class, name, hash, bind: OnceLock::new() }
    }

    #[inline]
    fn bind(&self) -> Option<Bind> {
        *self.bind.get_or_init(|| {
            let class = StringName::from(self.class);
            let name = StringName::from(self.name);
            // SAFETY: both names outlive the call.
            let bind = unsafe {
                interface_fn!(classdb_get_method_bind)(class.string_sys(), name.string_sys(), self.hash.into())
            };
            (!bind.is_null()).then_some(Bind(bind))
        })
    }

    /// # Safety
    /// The object, the arguments and `R` are of the types that the method declares.
    #[inline]
    unsafe fn call<R: GodotFfi + Default>(
        &self,
        object: Option<InstanceId>,
        arguments: &[GDExtensionConstTypePtr],
    ) -> R {
        let mut result = R::default();
        // SAFETY: passed on.
        unsafe { self.call_into(object, arguments, result.sys_mut()) };
        result
    }

    /// # Safety
    /// As for [`Self::call`], and the method returns an object that is not reference counted.
    #[inline]
    unsafe fn call_for_node(
        &self,
        object: Option<InstanceId>,
        arguments: &[GDExtensionConstTypePtr],
    ) -> Option<InstanceId> {
        let mut node: GDExtensionObjectPtr = null_mut();
        // SAFETY: a node is returned as a plain pointer, and is alive when it is.
        unsafe {
            self.call_into(object, arguments, (&raw mut node).cast());
            if node.is_null() {
                return None;
            }
            InstanceId::try_from_i64(interface_fn!(object_get_instance_id)(node) as i64)
        }
    }

    /// A typed array to receive it would cost more to make than the call does.
    ///
    /// # Safety
    /// As for [`Self::call`], and the method returns an array.
    #[inline]
    unsafe fn call_for_array(&self, object: Option<InstanceId>, arguments: &[GDExtensionConstTypePtr]) -> AnyArray {
        // SAFETY: passed on. An `AnyArray` assumes nothing of the type of its elements.
        unsafe { self.call::<VarArray>(object, arguments) }.upcast_any_array()
    }

    /// # Safety
    /// As for [`Self::call`], and the method returns a RID.
    #[inline]
    unsafe fn call_for_rid(&self, object: Option<InstanceId>, arguments: &[GDExtensionConstTypePtr]) -> Rid {
        // SAFETY: passed on. A RID is a number of 64 bits.
        Rid::new(unsafe { self.call::<i64>(object, arguments) } as u64)
    }

    #[cold]
    fn call_by_name(&self, object: Option<InstanceId>, arguments: &[Variant]) -> Variant {
        match object.and_then(|id| Gd::<Object>::try_from_instance_id(id).ok()) {
            Some(mut object) => object.call(self.name, arguments),
            None => Variant::nil(),
        }
    }

    #[inline]
    unsafe fn call_into(
        &self,
        object: Option<InstanceId>,
        arguments: &[GDExtensionConstTypePtr],
        out: sys::GDExtensionTypePtr,
    ) {
        if let Some(Bind(bind)) = self.bind()
            && let Some(object) = object.and_then(look_up)
        {
            // SAFETY: the object is alive, and the caller vouches for the types.
            unsafe { interface_fn!(object_method_bind_ptrcall)(bind, object, arguments.as_ptr(), out) };
        }
    }
}

#[inline]
fn look_up(object: InstanceId) -> Option<GDExtensionObjectPtr> {
    // SAFETY: the engine answers any id, with null where there is no such object.
    let object = unsafe { interface_fn!(object_get_instance_from_id)(object.to_i64() as u64) };
    (!object.is_null()).then_some(object)
}

/// Those of the object's signals that something is connected to.
pub fn connected<'a>(object: InstanceId, signals: impl Iterator<Item = &'a StringName>) -> Vec<&'a StringName> {
    let bind = if Internal::DirectCalls.holds() { object::HAS_CONNECTIONS.bind() } else { None };
    let Some((Bind(bind), found)) = bind.zip(look_up(object)) else {
        return signals.filter(|signal| object::has_connections(&object, signal)).collect();
    };
    let has_connections = |signal: &&StringName| {
        let mut result = false;
        // SAFETY: the object is alive, and this method frees nothing. It takes a name and gives a bool.
        unsafe { interface_fn!(object_method_bind_ptrcall)(bind, found, [signal.sys()].as_ptr(), result.sys_mut()) };
        result
    };
    signals.filter(has_connections).collect()
}

/// The node, and then each of its ancestors.
pub fn lineage_ids(node: &Gd<Node>) -> impl Iterator<Item = InstanceId> + use<> {
    struct Ancestor(InstanceId);
    impl Handle<Node> for Ancestor {
        fn object(&self) -> Option<InstanceId> {
            Some(self.0)
        }
    }
    std::iter::successors(Some(node.instance_id_unchecked()), |node| node::get_parent(&Ancestor(*node)))
}

/// # Safety
/// The object is alive.
unsafe fn class_of(object: GDExtensionObjectPtr) -> StringName {
    // SAFETY: the engine constructs the name for any live object.
    unsafe {
        StringName::new_with_uninit(|out| {
            interface_fn!(object_get_class_name)(object, sys::get_library(), out.cast());
        })
    }
}

#[inline]
pub fn class_name(node: &Gd<Node>) -> StringName {
    if Internal::DirectCalls.holds()
        && let Some(object) = look_up(node.instance_id_unchecked())
    {
        // SAFETY: it has just been found alive.
        return unsafe { class_of(object) };
    }
    node.valid().map(|node| StringName::from(&node.get_class())).unwrap_or_default()
}

/// Runs user code. `None`, with no message, where the callable is gone or does not take these arguments.
pub fn try_call(callable: &Callable, arguments: &[Variant]) -> Option<Variant> {
    let callable = callable.to_variant();
    let mut error = sys::default_call_error();
    let pointers: Vec<_> = arguments.iter().map(Variant::var_sys).collect();
    let receiver = callable.var_sys().cast_mut();
    let method = name!(c"call").string_sys();
    // SAFETY: the engine checks the arguments of such a call, and always constructs its result.
    let result = unsafe {
        Variant::new_with_var_uninit(|out| {
            interface_fn!(variant_call)(
                receiver,
                method,
                pointers.as_ptr(),
                pointers.len() as i64,
                out,
                &raw mut error,
            );
        })
    };
    (error.error == sys::GDEXTENSION_CALL_OK).then_some(result)
}

/// Asks the processor for a node that is about to be used, so that the waits for several overlap.
#[inline]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "stable Rust has a prefetch only for x86"))]
pub fn prefetch(node: &Gd<Node>) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        const BYTES_OF_A_NODE: usize = 1024;
        for offset in (0..BYTES_OF_A_NODE).step_by(64) {
            // SAFETY: a prefetch reads nothing and cannot fault, whatever the address.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(node.obj_sys().cast::<i8>().wrapping_add(offset)) };
        }
    }
}

pub(super) fn self_check(server: &Gd<Node>) -> bool {
    let property = StringName::from("process_priority");
    let priority = server.get_process_priority();
    let is_suspect = |value: i32| {
        let watchlist = Watchlist::new(server, [(&property, Some(&value.to_variant()))].into_iter());
        watchlist.suspects(server.instance_id()).next().is_some()
    };
    handles::self_check(server)
        && node::get_name(server) == server.get_name()
        && node::get_parent(server) == server.get_parent().map(|parent| parent.instance_id())
        && node::get_index(server, false) == i64::from(server.get_index())
        && [priority, priority ^ 1].map(is_suspect) == [false, true]
}
