//! Answers for people: which sources and pools there are, and why a source spawns nothing.

use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashSet;
use spawn_budget_core::spawner::{Blocker, SourceId};

use super::Spawner;
use crate::engine::messages;
use crate::pool::{FreeList, Scene};

pub struct PoolRow {
    pub scene: Rc<Scene>,
    /// Empty for a scene that has no pool.
    pub parent: String,
    pub parked: usize,
    pub limit: usize,
    pub in_use: usize,
}

impl PoolRow {
    pub fn title(&self) -> String {
        if self.parent.is_empty() {
            self.scene.label()
        } else {
            format!("{} under {}", self.scene.label(), self.parent)
        }
    }

    /// What there is to say of the scene, besides the counts of its pool.
    pub fn notes(&self) -> Vec<String> {
        let scene = &self.scene;
        let count = |count: u64, what: &str| (count > 0).then(|| format!("{count} {what}"));
        let [new, reused] = scene.costs.of_a_new_and_a_reused_life();
        let notes = [
            count(scene.stock.borrow().ready.len() as u64, "in stock"),
            count(scene.freed_by_game.get(), "freed by the game"),
            new.map(|cost| format!("a new life {cost:.3} ms")),
            reused.map(|cost| format!("a reused life {cost:.3} ms")),
            scene.last_retirement.borrow().as_ref().map(|cause| format!("one was not reused: {cause}")),
            scene.why_not_pooled().map(|cause| format!("not pooled. {cause}")),
            scene.why_not_stocked().map(|cause| format!("not stocked. {cause}")),
        ];
        notes.into_iter().flatten().collect()
    }
}

impl Spawner {
    pub fn sources(&self) -> Vec<(SourceId, Gd<Node>)> {
        let population = self.population.borrow();
        population.source_ids().filter_map(|id| Some((id, population.get_source(id)?.data.link.node()?))).collect()
    }

    pub fn sources_nearest_first(&self) -> Vec<(SourceId, Gd<Node>)> {
        let (mut sources, population) = (self.sources(), self.population.borrow());
        sources.sort_by_cached_key(|(id, _)| population.source_distance(*id).unwrap_or(f32::INFINITY).to_bits());
        sources
    }

    /// In the words of the source's dimension.
    pub fn source_blocker(&self, id: SourceId) -> Option<String> {
        Some(self.blocker_of(id)?.worded(self.population.borrow().get_source(id)?.rules.unit))
    }

    fn blocker_of(&self, id: SourceId) -> Option<Blocker> {
        let (link, _) = self.source(id)?;
        let (in_population, is_driven, lacks) = {
            let population = self.population.borrow();
            let source = population.get_source(id)?;
            (
                population.blocker(id),
                population.is_source_driven(id),
                source.pending > 0 || source.live() < source.capacity(),
            )
        };
        if is_driven {
            return in_population;
        }
        // These two are looked up afresh, so that the answer follows an edit at once.
        let in_population =
            in_population.filter(|blocker| !matches!(blocker, Blocker::NoEntries | Blocker::NotAuthority));
        match in_population {
            Some(Blocker::Disabled) => in_population,
            _ if link.choices().is_empty() => Some(Blocker::NoEntries),
            _ if !link.read(|it| it.options())?.may_run_on(&*link.node()?) => Some(Blocker::NotAuthority),
            _ => in_population.or_else(|| self.global_blocker().filter(|_| lacks)),
        }
    }

    /// What holds every waiting request.
    pub fn global_blocker(&self) -> Option<Blocker> {
        let reasons = [
            (!self.enabled.get(), Blocker::ServerDisabled),
            (self.population.borrow().limits.spawns.most == 0, Blocker::NoBudget),
            (self.is_held_by_a_pause(), Blocker::Paused),
        ];
        reasons.into_iter().find_map(|(applies, blocker)| applies.then_some(blocker))
    }

    pub fn pool_rows(&self) -> Vec<PoolRow> {
        let row = |free_list: Rc<FreeList>| {
            Some(PoolRow {
                scene: free_list.scene.clone(),
                parent: messages::path_of(&*free_list.parent()?),
                parked: free_list.parked(),
                limit: free_list.limit(self.pool.settings.get()),
                in_use: free_list.members() - free_list.parked(),
            })
        };
        let lists = self.pool.free_lists().into_iter().filter(|list| !list.scene.is_unpoolable());
        let mut rows: Vec<_> = lists.filter_map(row).collect();
        let listed: FxHashSet<_> = rows.iter().map(|row| Rc::as_ptr(&row.scene)).collect();
        let others = self.pool.scenes().into_iter().filter(|scene| !listed.contains(&Rc::as_ptr(scene)));
        rows.extend(others.map(|scene| PoolRow { scene, parent: String::new(), parked: 0, limit: 0, in_use: 0 }));
        rows.sort_by_cached_key(PoolRow::title);
        rows
    }
}
