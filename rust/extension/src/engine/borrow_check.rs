//! The borrow rule, checked by the machine. Only the `checked` build, which the tests run, has this.
//!
//! It stands between gdext and the engine, so it sees every call without any being marked. While a borrow is open, a
//! call that could reach a script is an error, and so is a call from a script.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, c_char};
use std::panic::Location;
use std::sync::{Mutex, OnceLock};

use godot::classes::ClassDb;
use godot::prelude::*;
use godot::sys::{self, GDExtensionInterfaceFunctionPtr as Function};

use super::internals::trust::Internal;

/// Methods that can run a script. So can any method of Object or of a node, unless it starts with one of `QUESTIONS`.
const REACH_SCRIPTS: [&str; 5] = ["instantiate", "load", "emit_changed", "duplicate", "kill"];
const QUESTIONS: [&str; 8] = ["get_", "is_", "has_", "can_", "find_", "to_local", "local_to_map", "shape_"];

thread_local! {
    /// How many are open, and where the first was opened.
    static OPEN: Cell<(usize, Option<&'static Location<'static>>)> = const { Cell::new((0, None)) };
    /// While the self-check runs, breaches are counted here and not reported.
    static EXPECTED: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The class and the name of each method that has been looked up.
static METHODS: Mutex<BTreeMap<usize, (String, String)>> = Mutex::new(BTreeMap::new());

/// Each borrow is reported once.
static REPORTED: Mutex<BTreeSet<&Location>> = Mutex::new(BTreeSet::new());

pub struct OpenBorrow(());

impl OpenBorrow {
    #[track_caller]
    pub fn new() -> Self {
        let (count, first) = OPEN.get();
        let first = if count > 0 { first } else { Some(Location::caller()) };
        OPEN.set((count + 1, first));
        Self(())
    }
}

impl Drop for OpenBorrow {
    fn drop(&mut self) {
        let (count, first) = OPEN.get();
        OPEN.set((count - 1, first));
    }
}

pub fn require_none(what: &str) {
    let open @ (1.., Some(place)) = OPEN.get() else { return };
    // The report calls the engine too, and must not be reported in turn.
    OPEN.set((0, None));
    if let Some(count) = EXPECTED.get() {
        EXPECTED.set(Some(count + 1));
    } else if REPORTED.lock().is_ok_and(|mut places| places.insert(place)) {
        godot_error!("Borrow rule: {what} came while the borrow at {place} was open.");
    }
    OPEN.set(open);
}

/// Breaks the rule in each way, so that a check which has stopped working fails every test run.
pub fn self_check() {
    let mut node = Node::new_alloc();
    let open = OpenBorrow::new();
    EXPECTED.set(Some(0));
    node.get_child_count();
    node.set("editor_description", &Variant::nil());
    node.emit_signal("renamed", &[]);
    node.free();
    drop(open);
    if EXPECTED.take() != Some(3) {
        godot_error!("Borrow rule: the check does not see the calls that it should.");
    }
}

fn note_method(bind: sys::GDExtensionMethodBindPtr, class: &StringName, method: &StringName) {
    let names = (class.to_string(), method.to_string());
    if let Ok(mut methods) = METHODS.lock() {
        methods.insert(bind as usize, names);
    }
}

fn check_call(bind: sys::GDExtensionMethodBindPtr) {
    let (open_borrows, _) = OPEN.get();
    if open_borrows == 0 {
        return;
    }
    let names = METHODS.lock().ok().and_then(|methods| methods.get(&(bind as usize)).cloned());
    let Some((class, method)) = names else { return };
    // Without direct calls, questions go through `call` too.
    let is_question =
        QUESTIONS.iter().any(|start| method.starts_with(start)) || (method == "call" && !Internal::DirectCalls.holds());
    let is_node = || class == "Object" || ClassDb::singleton().is_parent_class(&class, "Node");
    if REACH_SCRIPTS.contains(&method.as_str()) || (!is_question && is_node()) {
        require_none(&format!("{class}.{method}"));
    }
}

/// Gives the engine's function of that name, or one that stands in for it.
macro_rules! intercept {
    (
        $wanted:ident, $real:ident, $name:literal,
        ($($argument:ident: $type:ty),*) $(-> $returns:ty)?,
        |$call:ident| $body:expr
    ) => {
        if $wanted == $name {
            type Signature = unsafe extern "C" fn($($type),*) $(-> $returns)?;
            static REAL: OnceLock<Signature> = OnceLock::new();
            unsafe extern "C" fn stand_in($($argument: $type),*) $(-> $returns)? {
                // SAFETY: the arguments are passed on as they came.
                let $call = || REAL.get().map(|real| unsafe { real($($argument),*) }).unwrap_or_default();
                $body
            }
            // SAFETY: this is the signature that the engine's interface declares under that name.
            return unsafe {
                REAL.get_or_init(|| std::mem::transmute::<unsafe extern "C" fn(), Signature>($real));
                Some(std::mem::transmute::<Signature, unsafe extern "C" fn()>(stand_in))
            };
        }
    };
}

/// What gdext is handed in place of the engine's own way to look up its functions.
pub fn intercepting(engine: sys::GDExtensionInterfaceGetProcAddress) -> sys::GDExtensionInterfaceGetProcAddress {
    use sys::{
        GDExtensionCallError as CallError, GDExtensionConstStringNamePtr as Name, GDExtensionConstTypePtr as Argument,
        GDExtensionConstVariantPtr as Value, GDExtensionMethodBindPtr as Bind, GDExtensionObjectPtr as Target,
        GDExtensionTypePtr as Out, GDExtensionUninitializedVariantPtr as OutValue,
    };
    static ENGINE: OnceLock<sys::GDExtensionInterfaceGetProcAddress> = OnceLock::new();

    unsafe extern "C" fn look_up(name: *const c_char) -> Function {
        // SAFETY: gdext passes a C string, as the engine's function wants.
        let (wanted, real) = unsafe { (CStr::from_ptr(name), (*ENGINE.get()?)?(name)?) };
        intercept!(
            wanted, real, c"classdb_get_method_bind",
            (class: Name, method: Name, hash: i64) -> Bind,
            |call| {
                let bind = call();
                // SAFETY: both point to names, which gdext's type wraps transparently.
                unsafe { note_method(bind, &*class.cast(), &*method.cast()) };
                bind
            }
        );
        intercept!(
            wanted, real, c"object_method_bind_ptrcall",
            (bind: Bind, on: Target, all: *const Argument, out: Out),
            |call| {
                check_call(bind);
                call()
            }
        );
        intercept!(
            wanted, real, c"object_method_bind_call",
            (bind: Bind, on: Target, all: *const Value, count: i64, out: OutValue, error: *mut CallError),
            |call| {
                check_call(bind);
                call()
            }
        );
        intercept!(wanted, real, c"object_destroy", (object: Target), |call| {
            require_none("Freeing an object");
            call()
        });
        Some(real)
    }
    ENGINE.get_or_init(|| engine);
    Some(look_up)
}
