//! Which of the self-checks have failed.

use std::sync::atomic::{AtomicU8, Ordering};

static DISTRUSTED: AtomicU8 = AtomicU8::new(0);

#[derive(Clone, Copy, Debug)]
pub enum Internal {
    DirectCalls,
    TweenText,
    CallableText,
    ObjectAge,
    EngineGroups,
    ViewportGroup,
    ScriptTokens,
}

impl Internal {
    /// False once its self-check has failed.
    #[inline]
    pub fn holds(self) -> bool {
        DISTRUSTED.load(Ordering::Relaxed) & (1 << self as u8) == 0
    }

    pub(super) fn distrust(self) {
        DISTRUSTED.fetch_or(1 << self as u8, Ordering::Relaxed);
    }
}
