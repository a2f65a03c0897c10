//! The lines of the `pools` command and of the debugger's table of pools.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::engine::messages;
use crate::scenes::{FreeList, Pool, Scene};

pub struct PoolRow {
    pub scene: Rc<Scene>,
    /// Empty for a scene that has no pool.
    pub parent: String,
    pub parked: usize,
    pub limit: usize,
    pub in_use: usize,
    /// Why the scene is not pooled, and why not stocked. Only its first row has them.
    reasons: Vec<String>,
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
            count(scene.stock.count() as u64, "in stock"),
            count(scene.freed_by_game.get(), "freed by the game"),
            new.map(|cost| format!("a new life {cost:.3} ms")),
            reused.map(|cost| format!("a reused life {cost:.3} ms")),
            scene.last_retirement.borrow().as_ref().map(|cause| format!("one was not reused: {cause}")),
        ];
        notes.into_iter().flatten().chain(self.reasons.clone()).collect()
    }
}

pub fn pool_rows(pool: &Pool) -> Vec<PoolRow> {
    let row = |free_list: Rc<FreeList>| {
        Some(PoolRow {
            scene: free_list.scene.clone(),
            parent: messages::path_of(&*free_list.parent()?),
            parked: free_list.parked(),
            limit: free_list.limit(pool.settings.get()),
            in_use: free_list.members() - free_list.parked(),
            reasons: Vec::new(),
        })
    };
    let lists = pool.free_lists().into_iter().filter(|list| !list.scene.is_unpoolable());
    let mut rows: Vec<_> = lists.filter_map(row).collect();
    let listed: FxHashSet<_> = rows.iter().map(|row| Rc::as_ptr(&row.scene)).collect();
    let others = pool.scenes().into_iter().filter(|scene| !listed.contains(&Rc::as_ptr(scene)));
    rows.extend(others.map(|scene| PoolRow {
        scene,
        parent: String::new(),
        parked: 0,
        limit: 0,
        in_use: 0,
        reasons: Vec::new(),
    }));
    rows.sort_by_cached_key(PoolRow::title);
    let mut explained = FxHashSet::default();
    for row in &mut rows {
        if explained.insert(Rc::as_ptr(&row.scene)) {
            row.reasons = reasons(pool, &row.scene);
        }
    }
    rows
}

fn reasons(pool: &Pool, scene: &Scene) -> Vec<String> {
    let of_the_pool = scene.why_not_pooled().map(|causes| format!("not pooled. {causes}"));
    let causes = pool.why_not_stocked(scene);
    let of_the_stock = (!causes.is_empty()).then(|| format!("not stocked. {}", causes.join(" ")));
    of_the_pool.into_iter().chain(of_the_stock).collect()
}
