//! Answers for people: which sources and pools there are, and why a source spawns nothing.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::spawner::{Blocker, SourceId};

use super::SpawnSource;
use super::filling::is_authority;
use crate::engine::{Valid, messages};
use crate::pool::Shelf;
use crate::runtime::Runtime;

pub struct PoolRow {
    pub scene: String,
    pub parent: String,
    pub parked: usize,
    pub limit: usize,
    pub in_use: usize,
    pub why_not_pooled: Option<String>,
}

impl Runtime {
    pub fn sources(&self) -> Vec<(SourceId, Gd<SpawnSource>)> {
        let ledger = self.ledger.borrow();
        ledger.source_ids().filter_map(|id| Some((id, ledger.get_source(id)?.data.node.valid()?))).collect()
    }

    pub fn sources_nearest_first(&self) -> Vec<(SourceId, Gd<SpawnSource>)> {
        let (mut sources, ledger) = (self.sources(), self.ledger.borrow());
        sources.sort_by_cached_key(|(id, _)| ledger.source_distance(*id).unwrap_or(f32::INFINITY).to_bits());
        sources
    }

    pub fn source_blocker(&self, id: SourceId) -> Option<Blocker> {
        let node = self.source_node(id)?;
        let (in_ledger, is_driven, lacks) = {
            let ledger = self.ledger.borrow();
            let source = ledger.get_source(id)?;
            (
                ledger.blocker(id),
                ledger.is_source_driven(id),
                source.pending > 0 || source.live < source.rules.max_alive,
            )
        };
        if is_driven {
            return in_ledger;
        }
        // These two are looked up afresh, so that the answer follows an edit at once.
        let in_ledger = in_ledger.filter(|blocker| !matches!(blocker, Blocker::NoEntries | Blocker::NotAuthority));
        match in_ledger {
            Some(Blocker::Disabled) => in_ledger,
            _ if node.bind().choices().is_empty() => Some(Blocker::NoEntries),
            _ if node.bind().authority_only && !is_authority(node.upcast_ref()) => Some(Blocker::NotAuthority),
            _ => in_ledger.or_else(|| self.global_blocker().filter(|_| lacks)),
        }
    }

    /// What holds every waiting request.
    pub fn global_blocker(&self) -> Option<Blocker> {
        let reasons = [
            (!self.spawning.enabled.get(), Blocker::ServerDisabled),
            (self.budget.borrow().ceilings.spawns == 0, Blocker::NoBudget),
            (self.is_paused(), Blocker::Paused),
        ];
        reasons.into_iter().find_map(|(applies, blocker)| applies.then_some(blocker))
    }

    pub fn pool_rows(&self) -> Vec<PoolRow> {
        let parent_of = |holder| Gd::<Node>::try_from_instance_id(holder).ok()?.get_parent();
        let row = |shelf: Rc<Shelf>| {
            Some(PoolRow {
                scene: shelf.scene.label(),
                parent: messages::path_of(&*parent_of(shelf.holder)?),
                parked: shelf.len(),
                limit: shelf.limit(self.pool.settings.get()),
                in_use: shelf.members.get() - shelf.len(),
                why_not_pooled: shelf.scene.why_not_pooled(),
            })
        };
        let mut rows: Vec<_> = self.pool.shelves().into_iter().filter_map(row).collect();
        rows.sort_by(|a, b| (&a.scene, &a.parent).cmp(&(&b.scene, &b.parent)));
        rows
    }
}
