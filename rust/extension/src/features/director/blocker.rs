//! Why a director spawns nothing.

use godot::prelude::*;
use spawn_budget_core::sources::{Blocker, NoDrawReason};

use super::state::DirectorState;
use crate::engine::messages;
use crate::space::RootKind;
use crate::spawner::Spawner;

pub fn no_sources(kind: RootKind) -> String {
    let other = kind.twin();
    format!(
        "It has no sources. Add a {} as a child, or list some in sources. A {} needs a {}.",
        kind.class("SpawnSource"),
        other.class("SpawnSource"),
        other.class("SpawnBudgetDirector")
    )
}

impl DirectorState {
    /// For one that is in the tree.
    pub fn blocker(&self, spawner: &Spawner) -> Option<String> {
        let (setup, encounter) = (self.setup()?, self.encounter.borrow().clone());
        if let Some(problem) = setup.rules.problem() {
            return Some(problem.to_string());
        }
        let waits_for_a_viewer = setup.starts_within.filter(|_| !self.has_been_directed.get());
        let length = |metres: f32| setup.dimension.kind().unit().show(metres, usize::from(metres.fract() != 0.0));
        let text = match () {
            _ if !setup.may_run_here => Blocker::NotAuthority.to_string(),
            _ if setup.sources.is_empty() => no_sources(setup.dimension.kind()),
            _ if encounter.is_cleared() => "It has been cleared. Call trigger() for another run.".into(),
            _ if !setup.can_process => Blocker::CannotProcess.to_string(),
            _ if waits_for_a_viewer.is_some() => {
                let metres = waits_for_a_viewer.filter(|metres| *metres > 0.0)?;
                format!(
                    "No viewer is within {} of its sources. Come closer or raise activation_distance.",
                    length(metres)
                )
            }
            _ if !encounter.is_running() => "It is not running. Call trigger(), or connect a signal to it.".into(),
            _ if self.is_dormant.get() => format!(
                "It is dormant: no viewer is within {} of its sources. Come closer or raise dormant_distance.",
                length(setup.dormant_distance)
            ),
            _ if encounter.delay_left() > 0.0 => {
                "It is waiting out delay_before_start. Lower it to start sooner.".into()
            }
            _ if encounter.is_resting(&setup.rules) => {
                "Its pacing is in a calm phase. Shorten relax_duration to end it sooner.".into()
            }
            _ if encounter.pending() == 0 && encounter.no_draw_reason() == Some(NoDrawReason::Over) => {
                "The time of every entry is over. Raise an entry's active_until_seconds, or set it to 0.".into()
            }
            _ if encounter.pending() == 0 && !encounter.has_more_to_ask(&setup.rules) => return None,
            _ if encounter.pending() == 0
                && let Some(no_draw_reason) = encounter.no_draw_reason() =>
            {
                match no_draw_reason {
                    NoDrawReason::AtLimit => Blocker::AtAliveLimit.to_string(),
                    NoDrawReason::TooEarly => {
                        "No entry that it still needs is active yet. Lower an entry's active_from_seconds.".into()
                    }
                    NoDrawReason::CountsMet | NoDrawReason::Over => return None,
                }
            }
            _ => return self.source_blocker(spawner, encounter.pending() > 0, setup.essential),
        };
        Some(text)
    }

    fn source_blocker(&self, spawner: &Spawner, has_requests: bool, essential: bool) -> Option<String> {
        if let Some(blocker) = spawner.sources.global_blocker() {
            return Some(blocker.to_string());
        }
        let sources = self.node.get()?.read(|node| node.sources())?;
        let no_room = |id| {
            let population = spawner.population.borrow();
            population
                .room_in_queue(essential, population.get_source(id).map(|it| it.rules.group).unwrap_or_default())
                .err()
        };
        let refusals: Option<Vec<_>> = sources.iter().map(|(_, id)| no_room(id.unwrap_or_default())).collect();
        if let Some(refusal) = refusals.and_then(|all| all.first().copied()).filter(|_| !has_requests) {
            return Some(Blocker::NoRoom(refusal).to_string());
        }
        let of_source = |(source, id): &(Gd<Node>, Option<_>)| {
            let blocker = id.map_or(Some(Blocker::NotInTree.to_string()), |id| spawner.sources.blocker_text(id))?;
            Some(format!("Source \"{}\": {blocker}", messages::path_of(source)))
        };
        sources.iter().map(of_source).collect::<Option<Vec<_>>>()?.into_iter().next()
    }
}
