//! Why a source spawns nothing, for people to read.

use spawn_budget_core::sources::{Blocker, SourceId};

use super::Sources;

impl Sources {
    /// In the words of the source's dimension.
    pub fn blocker_text(&self, id: SourceId) -> Option<String> {
        let blocker = self.blocker_of(id)?;
        Some(blocker.worded(self.population.borrow().get_source(id)?.rules.unit))
    }

    /// What holds every waiting request.
    pub fn global_blocker(&self) -> Option<Blocker> {
        if !self.lives.is_enabled.get() {
            Some(Blocker::ServerDisabled)
        } else if self.population.borrow().limits.spawns.most == 0 {
            Some(Blocker::NoBudget)
        } else if self.settling.is_held_by_a_pause() {
            Some(Blocker::Paused)
        } else {
            None
        }
    }

    fn blocker_of(&self, id: SourceId) -> Option<Blocker> {
        let (link, _) = self.find(id)?;
        let population = self.population.borrow();
        let source = population.get_source(id)?;
        let wants_more = source.pending() > 0 || source.live() < source.capacity();
        let recorded = population.blocker(id);
        if population.is_source_driven(id) || recorded == Some(Blocker::Disabled) {
            return recorded;
        }
        drop(population);
        // These two are looked up afresh, so that the answer follows an edit at once.
        if link.choices().is_empty() {
            return Some(Blocker::NoEntries);
        }
        if !link.read(|it| it.options())?.may_run_on(&*link.node()?) {
            return Some(Blocker::NotAuthority);
        }
        match recorded {
            None | Some(Blocker::NoEntries | Blocker::NotAuthority) if wants_more => self.global_blocker(),
            Some(Blocker::NoEntries | Blocker::NotAuthority) => None,
            other => other,
        }
    }
}
