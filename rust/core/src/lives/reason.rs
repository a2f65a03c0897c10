//! Why a life ended.

/// Hands the list of reasons to another macro. [`Reason`] and the autoload's constants, with their help, are made
/// from it. Games store the numbers, so they never change.
#[macro_export]
macro_rules! reasons {
    ($then:ident) => {
        $then! {
            /// A kill: the game called `release`, `release_or_free` or `mark_dead`, or `release_after` ran out.
            REASON_RELEASED: Released = 0,
            /// A kill: the game freed the instance, or took it out of its parent.
            REASON_FREED: Freed = 1,
            /// It was beyond its despawn ring, or its director went dormant.
            REASON_DISTANCE: Distance = 2,
            /// `max_population` was lowered.
            REASON_POPULATION: Population = 3,
            /// A director replaced it with one nearer the viewers.
            REASON_RECYCLED: Recycled = 4,
            /// `clear_all`, `despawn_source`, `despawn_all` or a director's `reset` removed it, or it was the marker
            /// of a spawn.
            REASON_CLEARED: Cleared = 5,
            /// Its source, its director or its parent left the tree.
            REASON_UNLOADED: Unloaded = 6,
            /// It stood in for a member of a crowd, which is a member again.
            REASON_DEMOTED: Demoted = 7,
        }
    };
}

macro_rules! declare {
    ($($(#[doc = $help:literal])+ $_constant:ident: $name:ident = $number:literal,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Reason {
            $($(#[doc = $help])+ $name = $number,)+
        }
    };
}
reasons!(declare);

impl Reason {
    /// Whether a memory brings it back as itself.
    pub fn is_remembered(self) -> bool {
        !self.is_kill() && self != Self::Recycled
    }

    /// Whether the game itself ended the life.
    pub fn is_kill(self) -> bool {
        matches!(self, Self::Released | Self::Freed)
    }
}
