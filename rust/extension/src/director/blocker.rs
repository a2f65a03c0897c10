//! Why a director spawns nothing, and what is wrong with its set-up.

use godot::prelude::*;
use spawn_budget_core::spawner::Blocker;

use super::SpawnBudgetDirector;
use crate::engine::messages;
use crate::runtime::{Runtime, missing_plugin_warning, require_main_thread};
use crate::spawner::{SpawnSource, Warnings};

const NO_SOURCES: &str = "It has no sources. Add a SpawnSource as a child, or list some in sources.";

impl SpawnBudgetDirector {
    pub(super) fn blocker(&self) -> Option<String> {
        if let Some(problem) = self.rules().problem() {
            return Some(problem.to_string());
        }
        require_main_thread("SpawnBudgetDirector").then_some(())?;
        let Some((runtime, ())) = self.membership.as_ref().and_then(|it| it.open("SpawnBudgetDirector")) else {
            let is_serverless = self.base().is_inside_tree() && Runtime::current().is_none();
            return Some(if is_serverless { Blocker::NoServer } else { Blocker::NotInTree }.to_string());
        };
        let (setup, encounter) = (self.setup(), self.state.encounter.borrow().clone());
        let waits_for_a_viewer = setup.starts_within.filter(|_| !self.state.has_been_directed.get());
        let text = match () {
            _ if !setup.may_run_here => Blocker::NotAuthority.to_string(),
            _ if setup.sources.is_empty() => NO_SOURCES.into(),
            _ if encounter.is_cleared() => "It has been cleared. Call trigger() for another run.".into(),
            _ if !setup.can_process => Blocker::CannotProcess.to_string(),
            _ if waits_for_a_viewer.is_some() => {
                let metres = waits_for_a_viewer.filter(|metres| *metres > 0.0)?;
                format!("No viewer is within {metres} m of its sources. Come closer or raise activation_distance.")
            }
            _ if !encounter.is_running() => "It is not running. Call trigger(), or connect a signal to it.".into(),
            _ if encounter.is_resting(&setup.rules) => {
                "Its pacing is in a calm phase. Shorten relax_duration to end it sooner.".into()
            }
            _ if encounter.pending() == 0 && !encounter.has_more_to_ask(&setup.rules) => return None,
            _ => return self.source_blocker(&runtime, encounter.pending() > 0, setup.essential),
        };
        Some(text)
    }

    pub(super) fn warnings(&self) -> Warnings {
        let mut warnings: Vec<_> =
            missing_plugin_warning().into_iter().chain(self.rules().problem().map(|it| it.to_string())).collect();
        let (choices, sources) = (self.choices(|problem| warnings.push(format!("Its {problem}"))), self.source_nodes());
        if sources.is_empty() {
            warnings.push(NO_SOURCES.into());
        } else if choices.is_empty() && sources.iter().all(|source| source.bind().choices_quietly().is_empty()) {
            warnings.push(Blocker::NoEntries.to_string());
        }
        Warnings { own: warnings, choices }
    }

    fn source_blocker(&self, runtime: &Runtime, has_requests: bool, essential: bool) -> Option<String> {
        let no_room =
            runtime.population.borrow().room_in_queue(essential).err().filter(|_| !has_requests).map(Blocker::NoRoom);
        if let Some(blocker) = runtime.global_blocker().or(no_room) {
            return Some(blocker.to_string());
        }
        let of_source = |source: Gd<SpawnSource>| {
            let blocker = source.bind().id().map_or(Some(Blocker::NotInTree), |id| runtime.source_blocker(id))?;
            Some(format!("Source \"{}\": {blocker}", messages::path_of(source.upcast_ref())))
        };
        self.source_nodes().into_iter().map(of_source).collect::<Option<Vec<_>>>()?.into_iter().next()
    }
}
