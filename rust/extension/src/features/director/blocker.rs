//! Why a director spawns nothing.

use godot::prelude::*;
use spawn_budget_core::director::Encounter;
use spawn_budget_core::sources::{Blocker, NoDrawReason, SourceId};

use super::state::{DirectorState, Setup};
use crate::engine::messages;
use crate::space::RootKind;
use crate::spawner::Spawner;

pub(super) fn no_sources(kind: RootKind) -> String {
    let other = kind.twin();
    format!(
        "It has no sources. Add a {} as a child, or list some in sources. A {} needs a {}.",
        kind.class("SpawnSource"),
        other.class("SpawnSource"),
        other.class("SpawnBudgetDirector")
    )
}

impl DirectorState {
    /// For one that is in the tree. `None` while it spawns, is full or has nothing left to spawn.
    pub fn blocker(&self, spawner: &Spawner) -> Option<String> {
        let setup = self.setup()?;
        let encounter = self.encounter.borrow().clone();
        if let Some(text) = why_it_cannot_run(&setup, &encounter) {
            return Some(text);
        }
        if let Some(metres) = self.auto_starts_within(&setup) {
            // At 0 it starts in its next tick.
            return (metres > 0.0).then(|| {
                let distance = show_distance(&setup, metres);
                format!("No viewer is within {distance} of its sources. Come closer or raise activation_distance.")
            });
        }
        if let Some(text) = self.why_it_waits(&setup, &encounter) {
            return Some(text);
        }
        if encounter.pending() > 0 {
            return self.source_blocker(spawner, true, setup.essential);
        }
        match encounter.no_draw_reason() {
            Some(NoDrawReason::Over) => {
                Some("The time of every entry is over. Raise an entry's active_until_seconds, or set it to 0.".into())
            }
            _ if !encounter.has_more_to_ask(&setup.rules) => None,
            Some(NoDrawReason::CountsMet) => None,
            Some(NoDrawReason::AtLimit) => Some(Blocker::AtAliveLimit.to_string()),
            Some(NoDrawReason::TooEarly) => {
                Some("No entry that it still needs is active yet. Lower an entry's active_from_seconds.".into())
            }
            None => self.source_blocker(spawner, false, setup.essential),
        }
    }

    fn why_it_waits(&self, setup: &Setup, encounter: &Encounter) -> Option<String> {
        if !encounter.is_running() {
            Some("It is not running. Call trigger(), or connect a signal to it.".into())
        } else if self.is_dormant() {
            Some(format!(
                "It is dormant: no viewer is within {} of its sources. Come closer or raise dormant_distance.",
                show_distance(setup, setup.dormant_distance)
            ))
        } else if encounter.delay_left() > 0.0 {
            Some("It is waiting out delay_before_start. Lower it to start sooner.".into())
        } else if encounter.is_resting(&setup.rules) {
            Some("Its pacing is in a calm phase. Shorten relax_duration to end it sooner.".into())
        } else {
            None
        }
    }

    /// What blocks its first source, if every one of them is blocked.
    fn source_blocker(&self, spawner: &Spawner, has_requests: bool, essential: bool) -> Option<String> {
        if let Some(blocker) = spawner.sources.global_blocker() {
            return Some(blocker.to_string());
        }
        let sources = self.link.get()?.read(|node| node.sources())?;
        let refusal_of = |(_, id): &(Gd<Node>, Option<SourceId>)| {
            let population = spawner.population.borrow();
            let group = id.and_then(|id| population.get_source(id)).map(|source| source.rules.group);
            population.room_in_queue(essential, group.unwrap_or_default()).err()
        };
        if !has_requests && let Some(refusal) = first_if_all(sources.iter().map(refusal_of)) {
            return Some(Blocker::NoRoom(refusal).to_string());
        }
        let blocker_of = |(source, id): &(Gd<Node>, Option<SourceId>)| {
            let blocker = match id {
                Some(id) => spawner.sources.blocker_text(*id)?,
                None => Blocker::NotInTree.to_string(),
            };
            Some(format!("Source \"{}\": {blocker}", messages::path_of(source)))
        };
        first_if_all(sources.iter().map(blocker_of))
    }
}

fn why_it_cannot_run(setup: &Setup, encounter: &Encounter) -> Option<String> {
    if let Some(problem) = setup.rules.problem() {
        Some(problem.to_string())
    } else if !setup.may_run_here {
        Some(Blocker::NotAuthority.to_string())
    } else if setup.sources.is_empty() {
        Some(no_sources(setup.dimension.kind()))
    } else if encounter.is_cleared() {
        Some("It has been cleared. Call trigger() for another run.".into())
    } else if !setup.can_process {
        Some(Blocker::CannotProcess.to_string())
    } else {
        None
    }
}

fn show_distance(setup: &Setup, metres: f32) -> String {
    let decimals = if metres.fract() == 0.0 { 0 } else { 1 };
    setup.dimension.kind().unit().show(metres, decimals)
}

/// The first value, unless any is `None`.
fn first_if_all<T>(mut values: impl Iterator<Item = Option<T>>) -> Option<T> {
    let first = values.next()??;
    values.all(|value| value.is_some()).then_some(first)
}
