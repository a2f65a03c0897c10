//! The director's constants and methods.

use std::rc::Rc;

use godot::global::Error;
use godot::prelude::*;
use spawn_budget_core::director::{Encounter, LONGEST_SAVE, LoadError, Mode, Phase};
use spawn_budget_paired::paired;

use super::director::{SpawnBudgetDirector, SpawnBudgetDirector2D};
use crate::classes::{Running, require_main_thread};
use crate::engine::{Link, messages, random_from};
use crate::features::director::Directors;
use crate::features::director::state::DirectorState;
use crate::spawner::{Feature, Spawner};

#[paired]
#[godot_api(secondary)]
impl SpawnBudgetDirector {
    /// `initial_batch` on each trigger, and nothing more.
    #[constant]
    const MODE_ONE_SHOT: i64 = Mode::OneShot as i64;
    /// The batch, then `spawn_rate` for ever. `max_alive` and `total_limit` apply if they are set.
    #[constant]
    const MODE_CONTINUOUS: i64 = Mode::Continuous as i64;
    /// The batch, then up to `max_alive` and back up after every loss.
    #[constant]
    const MODE_MAINTAIN: i64 = Mode::Maintain as i64;
    /// The batch, then `spawn_rate` until `total_limit` have spawned.
    #[constant]
    const MODE_FINITE: i64 = Mode::Finite as i64;
    /// Moves a straggler to a new point, with its state intact.
    #[constant]
    const RECYCLE_RELOCATE: i64 = 0;
    /// Releases a straggler and spawns a replacement.
    #[constant]
    pub(super) const RECYCLE_RESPAWN: i64 = 1;
    /// The same as `SpawnBudgetPacing.PHASE_BUILD_UP`.
    #[constant]
    const PHASE_BUILD_UP: i64 = Phase::BuildUp as i64;
    /// The same as `SpawnBudgetPacing.PHASE_PEAK`.
    #[constant]
    const PHASE_PEAK: i64 = Phase::Peak as i64;
    /// The same as `SpawnBudgetPacing.PHASE_FADE`.
    #[constant]
    const PHASE_FADE: i64 = Phase::Fade as i64;
    /// The same as `SpawnBudgetPacing.PHASE_RELAX`.
    #[constant]
    const PHASE_RELAX: i64 = Phase::Relax as i64;

    /// Starts the encounter. On a running one it adds another batch, and the clock keeps going.
    #[func(gd_self)]
    pub fn trigger(this: Gd<Self>) {
        Self::direct(&this, |state, spawner| state.trigger(spawner));
    }

    /// Cancels what waits and keeps the living. The next trigger goes on from here.
    #[func(gd_self)]
    fn stop(this: Gd<Self>) {
        Self::direct(&this, |state, spawner| state.stop(spawner));
    }

    /// Stops, despawns its instances under the budget, and zeroes the clock and the totals.
    #[func(gd_self)]
    fn reset(this: Gd<Self>) {
        let encounter = Encounter::new(random_from(this.bind().random_seed));
        Self::direct(&this, |state, spawner| state.replace_encounter(spawner, encounter));
    }

    /// Makes a live instance, such as a summon, part of this wave, which is not cleared while it lives. It may be
    /// called from its parent's `despawned`. Returns false for anything else, for one that has a director, and once
    /// cleared.
    #[func(gd_self)]
    fn adopt_instance(this: Gd<Self>, node: Variant) -> bool {
        let adopt = |state: &Rc<DirectorState>, spawner: Option<&Spawner>| {
            let Some(spawner) = spawner else { return false };
            node.object_id_unchecked().is_some_and(|node| state.adopt(spawner, node))
        };
        Self::direct(&this, adopt).unwrap_or(false)
    }

    /// Whether it has been triggered, and neither stopped nor cleared since.
    #[func]
    pub fn is_running(&self) -> bool {
        self.read(Encounter::is_running)
    }

    /// Whether its last run was cleared.
    #[func]
    fn is_cleared(&self) -> bool {
        self.read(Encounter::is_cleared)
    }

    /// The number of its waiting requests.
    #[func]
    fn get_pending_count(&self) -> i64 {
        self.read(|encounter| encounter.pending() as i64)
    }

    /// The game time for which it has run, in seconds.
    #[func]
    fn get_elapsed(&self) -> f64 {
        self.read(Encounter::elapsed)
    }

    /// The cap, with the ramp. 0 is no limit.
    #[func]
    fn get_current_max_alive(&self) -> i64 {
        self.get_max_alive_at(self.get_elapsed())
    }

    /// What the cap will be after this many seconds. 0 is no limit.
    #[func]
    fn get_max_alive_at(&self, seconds: f64) -> i64 {
        self.rules().cap_at(seconds).map_or(0, |cap| cap.min(i64::MAX as usize) as i64)
    }

    /// What the rate will be after this many seconds.
    #[func]
    fn get_rate_at(&self, seconds: f64) -> f64 {
        self.rules().rate_at(seconds)
    }

    /// When the ramp brings the cap to `max_alive`, in seconds. -1 if it never does.
    #[func]
    fn get_seconds_to_peak(&self) -> f64 {
        self.rules().seconds_to_peak().unwrap_or(-1.0)
    }

    /// Its live instances.
    #[func]
    fn get_instances(&self) -> Array<Gd<Node3D>> {
        let Some(directors) = Feature::<Directors>::for_call("SpawnBudgetDirector") else { return Array::new() };
        directors.spawner.lives.roots(&self.state.lives())
    }

    /// Reports stress to the pacing, such as damage taken. The intensity stays between 0 and 1.
    #[func]
    fn add_intensity(&self, amount: f64) {
        if require_main_thread("SpawnBudgetDirector") {
            self.state.encounter.borrow_mut().add_intensity(amount);
        }
    }

    /// The intensity, from 0 to 1.
    #[func]
    fn get_intensity(&self) -> f64 {
        self.read(Encounter::intensity)
    }

    /// The pacing's phase: one of the `PHASE_` constants.
    #[func]
    fn get_phase(&self) -> i64 {
        self.read(|encounter| encounter.phase() as i64)
    }

    /// The encounter as versioned JSON, for a save game. It works in `_exit_tree` too.
    #[func]
    fn save_state(&self) -> GString {
        let directors = Feature::<Directors>::current();
        if !require_main_thread("SpawnBudgetDirector") {
            return GString::new();
        }
        GString::from(&self.state.save(directors.as_ref().map(|directors| &*directors.spawner)))
    }

    /// Restores what `save_state` gave, silently and in place of `auto_start`. The instances that were alive are
    /// spawned anew. Text that is damaged or from a newer format gives an error and changes nothing.
    #[func(gd_self)]
    fn load_state(this: Gd<Self>, json: GString) -> Error {
        let load = |state: &Rc<DirectorState>, spawner: Option<&Spawner>| {
            if json.len() > LONGEST_SAVE { Err(LoadError::TooLong) } else { state.load(spawner, &json.to_string()) }
        };
        let Some(loaded) = Self::direct(&this, load) else { return Error::ERR_UNAVAILABLE };
        let Err(cause) = loaded else { return Error::OK };
        messages::error(format!("{}: load_state changed nothing, because {cause}.", messages::describe(&this)));
        match cause {
            LoadError::Newer(_) => Error::ERR_FILE_UNRECOGNIZED,
            LoadError::TooLong => Error::ERR_INVALID_DATA,
            LoadError::Truncated | LoadError::Damaged(_) => Error::ERR_PARSE_ERROR,
        }
    }

    /// Its configuration warnings, each with its fix.
    #[func(gd_self)]
    pub fn get_warnings(this: Gd<Self>) -> PackedStringArray {
        // Two statements, so that the bind has ended when the scenes are checked.
        let warnings = this.bind().warnings();
        warnings.with_scenes_checked()
    }

    /// Off the main thread it gives the default, with an error.
    pub(super) fn read<R: Default>(&self, question: impl FnOnce(&Encounter) -> R) -> R {
        if require_main_thread("SpawnBudgetDirector") { question(&self.state.encounter.borrow()) } else { R::default() }
    }

    /// For what may run user code: the director is not bound meanwhile. `None` off the main thread.
    fn direct<R>(this: &Gd<Self>, act: impl FnOnce(&Rc<DirectorState>, Option<&Spawner>) -> R) -> Option<R> {
        if !require_main_thread("SpawnBudgetDirector") {
            return None;
        }
        let state = this.bind().state.clone();
        state.link.set(Some(Link::to(this)));
        let directors = Feature::<Directors>::current();
        Some(act(&state, directors.as_ref().map(|directors| &*directors.spawner)))
    }
}
