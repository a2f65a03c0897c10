//! The states of a life, and which follows which.
//!
//! ```text
//! Entering -> Announcing -> Alive -> Ended
//!                             '-> Corpse -^
//! ```

use super::Reason;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LifeState {
    /// It is entering the tree and running `_ready`. An end that is asked for meanwhile waits until it is alive.
    Entering {
        postponed: Option<End>,
    },
    /// It has all its state, and the game is being told of the spawn. An end still waits.
    Announcing {
        postponed: Option<End>,
    },
    Alive,
    /// It was killed and counts no more, but its body stays in the world.
    Corpse,
    /// It waits for the host to put its body away.
    Ended(Reason),
}

/// A way for a life to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// Its body is put away at the end of the frame.
    Removal(Reason),
    /// A kill that leaves a corpse.
    Death,
    /// Its body is leaving the tree at this moment, so this end cannot wait.
    Exit(Reason),
}

impl End {
    pub fn reason(self) -> Reason {
        match self {
            Self::Removal(reason) | Self::Exit(reason) => reason,
            Self::Death => Reason::Released,
        }
    }
}

impl LifeState {
    /// Whether it counts for the population, its group and its source.
    pub fn is_counted(self) -> bool {
        self.reason().is_none()
    }

    /// Whether its body is in the world: alive, or a corpse.
    pub fn is_present(self) -> bool {
        !matches!(self, Self::Ended(_))
    }

    /// Why it stopped counting.
    pub fn reason(self) -> Option<Reason> {
        match self {
            Self::Entering { .. } | Self::Announcing { .. } | Self::Alive => None,
            Self::Corpse => Some(End::Death.reason()),
            Self::Ended(reason) => Some(reason),
        }
    }

    /// The end that was asked for during the spawn, and is due once it is alive.
    pub fn postponed(self) -> Option<End> {
        match self {
            Self::Entering { postponed } | Self::Announcing { postponed } => postponed,
            Self::Alive | Self::Corpse | Self::Ended(_) => None,
        }
    }

    /// The next state of a spawn. One that is over stays as it is.
    pub fn advanced(self) -> Self {
        match self {
            Self::Entering { postponed } => Self::Announcing { postponed },
            Self::Announcing { .. } => Self::Alive,
            Self::Alive | Self::Corpse | Self::Ended(_) => self,
        }
    }

    /// `None` where this end changes nothing. The first reason that was given is the one that counts.
    pub fn after(self, end: End) -> Option<Self> {
        match (self, end) {
            (Self::Ended(_), _) | (Self::Corpse, End::Death) => None,
            (Self::Corpse, _) => Some(Self::Ended(End::Death.reason())),
            (_, End::Exit(_)) => Some(Self::Ended(self.postponed().unwrap_or(end).reason())),
            (Self::Alive, End::Death) => Some(Self::Corpse),
            (Self::Alive, End::Removal(reason)) => Some(Self::Ended(reason)),
            (Self::Entering { postponed }, _) => Some(Self::Entering { postponed: Some(postpone(postponed, end)?) }),
            (Self::Announcing { postponed }, _) => {
                Some(Self::Announcing { postponed: Some(postpone(postponed, end)?) })
            }
        }
    }
}

/// The one end that stands for both. `None` where the later adds nothing.
fn postpone(earlier: Option<End>, later: End) -> Option<End> {
    match (earlier, later) {
        (None, _) => Some(later),
        (Some(End::Death), End::Removal(_)) => Some(End::Removal(End::Death.reason())),
        (Some(_), _) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEW: LifeState = LifeState::Entering { postponed: None };
    const ENDS: [End; 3] = [End::Removal(Reason::Cleared), End::Death, End::Exit(Reason::Unloaded)];

    fn play(state: LifeState, ends: impl IntoIterator<Item = End>) -> LifeState {
        ends.into_iter().fold(state, |state, end| state.after(end).unwrap_or(state))
    }

    #[test]
    fn ends_during_a_spawn_lead_where_they_would_have_led_after_it() {
        for spawning in [NEW, NEW.advanced()] {
            for first in ENDS {
                for second in ENDS {
                    let asked = play(spawning, [first, second]);
                    let settled = play(asked.advanced().advanced(), asked.postponed());
                    assert_eq!(settled, play(LifeState::Alive, [first, second]), "{first:?}, then {second:?}");
                }
            }
        }
    }

    #[test]
    fn only_an_exit_ends_a_life_that_is_being_spawned() {
        let is_counted = ENDS.map(|end| play(NEW, [end]).is_counted());
        assert_eq!(is_counted, [true, true, false]);
    }

    #[test]
    fn a_corpse_is_present_until_it_is_removed_and_stays_a_kill() {
        let corpse = play(LifeState::Alive, [End::Death]);
        assert!(corpse.is_present() && !corpse.is_counted());
        assert_eq!(corpse.after(End::Death), None);
        assert_eq!(corpse.after(End::Removal(Reason::Cleared)), Some(LifeState::Ended(Reason::Released)));
    }

    #[test]
    fn a_life_ends_once() {
        assert_eq!(ENDS.map(|end| LifeState::Ended(Reason::Distance).after(end)), [None; 3]);
    }
}
