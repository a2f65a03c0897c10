//! When one of our nodes starts and stops taking part. A pooled scene never leaves the tree, so parking counts too.

// Far from the engine's own numbers.
pub const NOTIFICATION_PARKED: i32 = 0x5b00;
/// Woken for a new life.
pub const NOTIFICATION_REBORN: i32 = 0x5b01;
/// Woken as it left.
pub const NOTIFICATION_RESUMED: i32 = 0x5b02;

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
