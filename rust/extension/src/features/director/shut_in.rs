//! Bringing back the members of crowds that are shut in, so that a wave can always end.

use std::cell::Cell;

use spawn_budget_core::lives::{DespawnRing, LifeId};

use super::state::DirectorState;
use crate::engine::StateCell;
use crate::scheduler::Payer;
use crate::spawner::Spawner;

/// So many lives are glanced at in a turn, and the first that is held up is asked about.
const GLANCES_PER_TURN: usize = 64;
/// Asking can cost as much as many members' decisions.
const TICKS_PER_TURN: u32 = 4;
/// A door that shuts for a moment shuts nobody in.
const TICKS_OF_GRACE: u32 = 180;

#[derive(Default)]
pub(super) struct ShutIns {
    ticks: Cell<u32>,
    /// The place among the director's lives that the glances have come to.
    cursor: Cell<usize>,
    /// Each with the tick in which it was found, oldest first.
    found: StateCell<Vec<(LifeId, u32)>>,
}

impl DirectorState {
    /// For the physics tick. Runs user code.
    pub(super) fn bring_back_the_shut_in(&self, spawner: &Spawner) {
        let ShutIns { ticks, found, .. } = &self.shut_ins;
        ticks.update(|ticks| ticks.wrapping_add(1));
        if !ticks.get().is_multiple_of(TICKS_PER_TURN) || !spawner.lives.is_enabled.get() {
            return;
        }
        let oldest = found.borrow().first().copied();
        if let Some((life, since)) = oldest
            && ticks.get().wrapping_sub(since) >= TICKS_OF_GRACE
        {
            found.borrow_mut().remove(0);
            let is_settled = spawner.scheduler.charged(Payer::default(), || {
                !spawner.lives.is_shut_in(life) || self.move_to_a_new_point(spawner, life)
            });
            if !is_settled {
                found.borrow_mut().push((life, since));
            }
        }
        if let Some(life) = self.next_that_is_held_up(spawner)
            && spawner.scheduler.charged(Payer::default(), || spawner.lives.is_shut_in(life))
        {
            found.borrow_mut().push((life, ticks.get()));
        }
    }

    fn next_that_is_held_up(&self, spawner: &Spawner) -> Option<LifeId> {
        let ShutIns { cursor, found, .. } = &self.shut_ins;
        let roles = self.roles.borrow();
        for _ in 0..GLANCES_PER_TURN.min(roles.len()) {
            cursor.update(|cursor| (cursor + 1) % roles.len());
            let (&life, _) = roles.get_index(cursor.get())?;
            if spawner.lives.is_held_up(life) && found.borrow().iter().all(|(known, _)| *known != life) {
                return Some(life);
            }
        }
        None
    }

    /// To one of its own source's, which has a way to a target. False if that point will not do.
    fn move_to_a_new_point(&self, spawner: &Spawner, life: LifeId) -> bool {
        let Some(source) = spawner.population.borrow().get_life(life).and_then(|life| life.source) else { return true };
        let number = self.replacements.replace(self.replacements.get().wrapping_add(1));
        let crowd = spawner.lives.host_of(life);
        let drawn = spawner.sources.draw_point(
            source,
            DespawnRing::Never,
            crowd.as_deref(),
            &mut self.random_for_replacement(number),
        );
        drawn.is_ok_and(|drawn| self.relocate(spawner, life, source, drawn.place))
    }
}
