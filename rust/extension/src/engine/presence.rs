//! When one of our nodes starts and stops taking part. A pooled scene never leaves the tree, so parking counts too.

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
