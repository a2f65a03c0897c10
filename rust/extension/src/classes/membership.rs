//! What one of our nodes holds while it takes part in the running game.

use std::rc::{Rc, Weak};

use super::running::require_main_thread;

/// A node's entry in a part of the running game, which it may outlive.
pub struct Membership<Part, Id = ()> {
    part: Weak<Part>,
    pub id: Id,
}

impl<Part, Id: Copy> Membership<Part, Id> {
    pub fn new(part: &Rc<Part>, id: Id) -> Self {
        Self { part: Rc::downgrade(part), id }
    }

    /// `member` names the caller in the message for a call from another thread.
    pub fn open(&self, member: &str) -> Option<(Rc<Part>, Id)> {
        if !require_main_thread(member) {
            return None;
        }
        Some((self.part.upgrade()?, self.id))
    }
}
