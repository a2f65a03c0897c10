//! The budget group resource, and how its edits reach the running game.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};

use godot::prelude::*;
use spawn_budget_core::GroupId;
use spawn_budget_core::lives::GroupLimits;

use crate::classes::{clamped, find_part, setters};
use crate::engine::{StateCell, count_from};
use crate::lives::Lives;
use crate::scheduler::{BudgetGroup, GroupShare};

#[derive(Clone, Default, PartialEq)]
struct Rules {
    limits: GroupLimits,
    share: GroupShare,
}

/// Every group there is. It is a global, because a resource may be loaded and dropped on any thread, and a group's
/// reserve holds before its first use.
static ALL: Mutex<BTreeMap<GroupId, Rules>> = Mutex::new(BTreeMap::new());
static HAS_CHANGED: AtomicBool = AtomicBool::new(false);
static NEXT_ID: AtomicI64 = AtomicI64::new(1);

/// A share of the population and of the frame budget, for the sources, requests and jobs that name it.
///
/// Save it as a file and use the same one wherever it applies. It is in force for as long as it is loaded.
///
/// ```gdscript
/// var loot := SpawnBudgetGroup.new()
/// loot.reserved_population = 50
/// var request := SpawnBudgetRequest.create(preload("res://enemy.tscn"), global_transform)
/// request.budget_group = loot
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct SpawnBudgetGroup {
    /// The most live instances and waiting requests that the group may have. 0 is no limit of its own.
    #[export(range = (0.0, 2000.0, or_greater))]
    #[var(set)]
    max_population: i64,
    /// Room under `SpawnBudget.max_population` that others cannot take.
    #[export(range = (0.0, 2000.0, or_greater))]
    #[var(set)]
    reserved_population: i64,
    /// The most of a frame's budget that the group may use. 0 is all of it. Its first item of a frame need not fit.
    #[export(range = (0.0, 16.0, 0.05, or_greater, suffix = "ms"))]
    #[var(set)]
    max_milliseconds_per_frame: f64,
    #[init(val = GroupId(NEXT_ID.fetch_add(1, Ordering::Relaxed)))]
    id: GroupId,
    base: Base<Resource>,
}

setters!(SpawnBudgetGroup {
    set_max_population => max_population: [i64]; clamped,
    set_reserved_population => reserved_population: [i64]; clamped,
    set_max_milliseconds_per_frame => max_milliseconds_per_frame: [f64],
});

impl SpawnBudgetGroup {
    /// For one that is being used. Its name is read again, because it gets its path only after its properties.
    pub fn in_use(group: &Option<Gd<Self>>) -> BudgetGroup {
        let Some(resource) = group else { return BudgetGroup::default() };
        let group = resource.bind();
        group.edited();
        BudgetGroup { id: group.id, resource: Some(resource.clone().upcast()) }
    }

    fn edited(&self) {
        let name = [self.base().get_name(), self.base().get_path()].into_iter().find(|name| !name.is_empty());
        let label = format!("Group {}", name.map_or_else(|| self.id.0.to_string(), String::from));
        let rules = Rules {
            limits: GroupLimits {
                max_population: count_from(self.max_population),
                reserved_population: count_from(self.reserved_population),
            },
            share: GroupShare { label, max_milliseconds: self.max_milliseconds_per_frame },
        };
        let Ok(mut all) = ALL.lock() else { return };
        let previous = all.insert(self.id, rules.clone());
        drop(all);
        if previous != Some(rules) {
            HAS_CHANGED.store(true, Ordering::Release);
        }
    }
}

impl Drop for SpawnBudgetGroup {
    fn drop(&mut self) {
        if let Ok(mut all) = ALL.lock() {
            all.remove(&self.id);
        }
        HAS_CHANGED.store(true, Ordering::Release);
    }
}

/// The groups that the running game has been told of.
#[derive(Default)]
pub struct KnownGroups(StateCell<Vec<GroupId>>);

/// Passes on to the running game what has been edited since the last call, on any thread.
pub fn apply_group_changes() {
    if !HAS_CHANGED.load(Ordering::Acquire) {
        return;
    }
    let Some(lives) = find_part::<Lives>() else { return };
    HAS_CHANGED.store(false, Ordering::Release);
    let all = ALL.lock().map(|all| all.clone()).unwrap_or_default();
    let known_before = lives.groups.0.replace(all.keys().copied().collect());
    for id in known_before.iter().chain(all.keys()) {
        let rules = all.get(id);
        lives.population.borrow_mut().set_group(*id, rules.map(|rules| rules.limits));
        lives.scheduler.set_group(*id, rules.map(|rules| rules.share.clone()));
    }
}
