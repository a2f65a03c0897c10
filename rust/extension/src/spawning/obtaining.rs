//! Choosing where a spawn's instance comes from: a staged build, the pool, the stock, or `instantiate`.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::requests::Refusal;

use super::Spawning;
use super::spawn::Spawn;
use crate::engine::{Valid, direct, is_idle, messages};
use crate::lives::{Admission, SpawnParent};
use crate::scenes::{Instance, Misfit, Scene, SpawnProperties, StagedBuild, misfit};
use crate::scheduler::CostMeter;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Supply {
    Restored,
    Unrestored,
    Stocked,
    New,
    Staged,
}

impl Supply {
    pub fn is_pooled(self) -> bool {
        matches!(self, Self::Restored | Self::Unrestored)
    }

    pub fn meter(self, scene: &Scene) -> &CostMeter {
        match self {
            Self::Restored => &scene.costs.spawn_reused,
            Self::Unrestored => &scene.costs.restore_and_spawn,
            Self::Stocked => &scene.costs.spawn_stocked,
            Self::New => &scene.costs.spawn_new,
            Self::Staged => &scene.costs.last_stage,
        }
    }

    fn of_parked(instance: &Instance) -> Self {
        if instance.is_restored() { Self::Restored } else { Self::Unrestored }
    }

    fn of_fresh(scene: &Scene) -> Self {
        if scene.stock.count() == 0 { Self::New } else { Self::Stocked }
    }
}

pub(super) struct Obtained {
    pub instance: Rc<Instance>,
    /// The node that it goes right under.
    pub holder: Gd<Node>,
    pub supply: Supply,
    pub is_direct_child: bool,
}

impl Spawning {
    /// What a spawn is likely to cost, in milliseconds.
    pub(super) fn predict_spawn(&self, scene: &Rc<Scene>, parent: &SpawnParent) -> f64 {
        let parked = parent.holder_id().and_then(|holder| self.pool.peek(&self.pool.free_list(holder, scene)));
        let supply = parked.map_or_else(|| Supply::of_fresh(scene), |parked| Supply::of_parked(&parked));
        let cost = supply.meter(scene).predict();
        if cost.is_finite() { cost } else { scene.costs.spawn_new.predict() }
    }

    /// A parked instance if there is one, else a fresh one. Only an immediate spawn can find its parent busy.
    pub(super) fn obtain(&self, spawn: &Spawn, properties: &SpawnProperties) -> Result<Obtained, Refusal> {
        let Spawn { scene, parent, .. } = spawn;
        if scene.kind() != Some(parent.kind)
            && let Some(Misfit { problem, fix }) = misfit(&scene.packed, parent.kind, None)
        {
            messages::error(format!("Scene \"{}\" {problem} and is not spawned. {fix}", scene.label()));
            return Err(Refusal::Invalid);
        }
        if let Admission::Waiting(request) = spawn.admission
            && let Some(build) = self.complete_arrival(request)?
        {
            return self.obtain_staged(spawn, build);
        }
        if spawn.options.is_direct_child || parent.replicates(scene) {
            return self.obtain_direct_child(spawn);
        }

        let holder = self.parents.container_of(parent).ok_or(Refusal::NoParent)?;
        let free_list = self.pool.free_list(holder.instance_id_unchecked(), scene);
        let is_known_to_be_busy = self.lives.is_known_to_be_busy(holder.instance_id_unchecked());
        let can_add_a_child =
            || matches!(spawn.admission, Admission::Waiting(_)) || (!is_known_to_be_busy && is_idle(&holder));
        self.pool.hurry_checks_for(&free_list);
        if let Some(parked) = self.pool.peek(&free_list)
            && properties.allow_reuse(scene)
            && (!parked.needs_idle_parent() || can_add_a_child())
            && (!is_known_to_be_busy || !parked.kind().minds_the_order())
        {
            let supply = Supply::of_parked(&parked);
            if let Some(instance) = self.pool.take(&free_list) {
                return Ok(Obtained { instance, holder, supply, is_direct_child: false });
            }
        }
        if direct::alive(&holder).is_none() || !can_add_a_child() {
            // The container is busy while the game frees an instance, which is when loot is dropped.
            return self.obtain_direct_child(spawn);
        }
        let supply = Supply::of_fresh(scene);
        let instance = self.pool.build(scene, Some(&free_list)).ok_or(Refusal::Invalid)?;
        Ok(Obtained { instance, holder, supply, is_direct_child: false })
    }

    /// Renames a child that has this name and is only waiting to be freed.
    pub(super) fn free_the_name(&self, parent: &Gd<Node>, name: &GString) {
        if let Some(mut namesake) = parent.get_node_or_null(&NodePath::from(name))
            && !self.lives.is_alive(namesake.instance_id())
        {
            let unique = format!("Gone{}", namesake.instance_id());
            namesake.set_name(&unique);
        }
    }

    fn obtain_staged(&self, spawn: &Spawn, mut build: StagedBuild) -> Result<Obtained, Refusal> {
        let is_direct_child = spawn.options.is_direct_child;
        if let Some(holder) = self.parents.holder_for(&spawn.parent, is_direct_child)
            && let Some(instance) = build.finish(&self.pool)
        {
            return Ok(Obtained { instance, holder, supply: Supply::Staged, is_direct_child });
        }
        build.abandon(&self.pool);
        Err(Refusal::Invalid)
    }

    fn obtain_direct_child(&self, spawn: &Spawn) -> Result<Obtained, Refusal> {
        let holder = self.parents.parent_as_holder(&spawn.parent).ok_or(Refusal::NoParent)?;
        let supply = Supply::of_fresh(&spawn.scene);
        let instance = self.pool.build(&spawn.scene, None).ok_or(Refusal::Invalid)?;
        if let Some(name) = &spawn.options.name
            && let Some(holder) = holder.valid()
        {
            self.free_the_name(&holder, name);
        }
        if let Some(mut root) = instance.root() {
            // The names that Godot makes up contain "@", which does not replicate.
            let number = self.population.borrow().totals().spawned;
            let name = spawn.options.name.clone().unwrap_or_else(|| (&format!("{}_{number}", root.get_name())).into());
            root.set_name(&name);
        }
        Ok(Obtained { instance, holder, supply, is_direct_child: true })
    }
}
