//! State that user code may reach at almost any step. No borrow of it may last while such code can run.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};

#[cfg(feature = "checked")]
pub use super::borrow_check::{OpenBorrow, require_none};

#[cfg(not(feature = "checked"))]
pub struct OpenBorrow;

#[cfg(not(feature = "checked"))]
impl OpenBorrow {
    pub fn new() -> Self {
        Self
    }
}

#[cfg(not(feature = "checked"))]
pub fn require_none(_what: &str) {}

/// A `RefCell` whose borrows are counted in a checked build.
#[derive(Default)]
#[expect(clippy::disallowed_types, reason = "this is what replaces it")]
pub struct StateCell<T>(std::cell::RefCell<T>);

pub struct Borrowed<Guard>(Guard, OpenBorrow);

impl<T> StateCell<T> {
    pub fn new(value: T) -> Self {
        Self(value.into())
    }

    #[cfg_attr(feature = "checked", track_caller)]
    pub fn borrow(&self) -> Borrowed<std::cell::Ref<'_, T>> {
        Borrowed(self.0.borrow(), OpenBorrow::new())
    }

    #[cfg_attr(feature = "checked", track_caller)]
    pub fn borrow_mut(&self) -> Borrowed<std::cell::RefMut<'_, T>> {
        Borrowed(self.0.borrow_mut(), OpenBorrow::new())
    }

    pub fn replace(&self, value: T) -> T {
        self.0.replace(value)
    }
}

impl<T: Default> StateCell<T> {
    pub fn take(&self) -> T {
        self.0.take()
    }
}

impl<Guard: Deref> Deref for Borrowed<Guard> {
    type Target = Guard::Target;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<Guard: DerefMut> DerefMut for Borrowed<Guard> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// Gives the cell this value until the guard goes, even by a panic: one fault must not stop the addon for good.
pub fn scoped<T: Copy>(cell: &Cell<T>, value: T) -> impl Drop {
    struct Restore<'a, T: Copy>(&'a Cell<T>, T);

    impl<T: Copy> Drop for Restore<'_, T> {
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }
    Restore(cell, cell.replace(value))
}
