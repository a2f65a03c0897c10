//! When one of our nodes starts and stops taking part. A pooled scene never leaves the tree, so parking counts too.

use std::rc::{Rc, Weak};

use super::service::{Service, require_main_thread};
use crate::pool::{NOTIFICATION_PARKED, NOTIFICATION_REBORN, NOTIFICATION_RESUMED};

const ENTER_TREE: i32 = 10;
const EXIT_TREE: i32 = 11;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Arrives,
    /// It arrives, and must forget its last life.
    Reborn,
    Leaves,
}

impl Presence {
    pub fn from_notification(what: impl Into<i32>) -> Option<Self> {
        match what.into() {
            ENTER_TREE | NOTIFICATION_RESUMED => Some(Self::Arrives),
            NOTIFICATION_REBORN => Some(Self::Reborn),
            EXIT_TREE | NOTIFICATION_PARKED => Some(Self::Leaves),
            _ => None,
        }
    }
}

/// A node's entry in the running game, which it may outlive.
pub struct Membership<Id> {
    service: Weak<Service>,
    pub id: Id,
}

impl<Id: Copy> Membership<Id> {
    pub fn new(service: &Rc<Service>, id: Id) -> Self {
        Self { service: Rc::downgrade(service), id }
    }

    pub fn open(&self, member: &str) -> Option<(Rc<Service>, Id)> {
        Some((require_main_thread(member).then(|| self.service.upgrade())??, self.id))
    }
}
