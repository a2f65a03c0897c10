//! `visual_scene`: a pooled instance for each projectile. They go through the pool alone, and are no population.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::node::{InternalMode, PhysicsInterpolationMode};
use godot::prelude::*;

use super::drawing::pose;
use super::node::SweptProjectiles;
use super::set::ProjectileSet;
use crate::engine::{NodeRef, Stopwatch, ToEngine, messages};
use crate::pool::{FreeList, Instance, SpawnProperties};
use crate::runtime::{Runtime, in_tree};

/// More are made as they are needed, under the budget.
const MOST_PREWARMED: usize = 64;

#[derive(Default)]
pub(super) struct Visuals {
    holder: Cell<NodeRef<Node3D>>,
    /// Their projectiles have gone. They are parked in the frame's own tick, where that is safe.
    retired: RefCell<Vec<Rc<Instance>>>,
}

impl Visuals {
    pub fn retire(&self, visual: Rc<Instance>) {
        self.retired.borrow_mut().push(visual);
    }

    pub fn unload(&self, runtime: &Runtime) {
        self.retired.take();
        let holder = self.holder.take();
        holder.id().inspect(|id| runtime.pool.discard_parked(Some(*id)));
        holder.get().into_iter().for_each(|mut holder| holder.queue_free());
    }

    pub fn follow(
        &self,
        runtime: &Runtime,
        set: &ProjectileSet,
        node: &Gd<SweptProjectiles>,
        scene: Option<Gd<PackedScene>>,
        share: f32,
    ) {
        let capacity = node.bind().capacity as usize;
        let free_list = scene.and_then(|scene| self.free_list(runtime, node, &scene));
        let (mut moves, mut bare) = (Vec::new(), Vec::new());
        if self.holder.get().was_set() {
            for (id, projectile) in &mut set.store.borrow_mut().flying {
                let [x, y, z, origin] = pose(projectile, share).map(ToEngine::to_engine);
                let at = Transform3D::new(Basis::from_cols(x, y, z), origin);
                let is_outdated = |visual: &mut Rc<Instance>| {
                    !free_list.as_ref().is_some_and(|free_list| Rc::ptr_eq(&free_list.scene, &visual.scene))
                };
                let slot = projectile.extra.as_mut().map(|extra| &mut extra.visual);
                match slot.and_then(|slot| {
                    slot.take_if(is_outdated).map(|old| self.retire(old)).map_or(slot.clone(), |()| None)
                }) {
                    Some(visual) => moves.push((visual, at)),
                    None => bare.push((id, at)),
                }
            }
        }
        for (visual, at) in moves {
            visual.root().inspect(|root| root.clone().set_transform(at.scaled_local(visual.authored_scale())));
        }
        let retired = self.retired.take();
        if !retired.is_empty() {
            runtime.charged(|| {
                retired.iter().for_each(|visual| (visual.call_returned_hooks(), runtime.pool.put_away(visual)).1);
                runtime.pool.settle();
            });
        }

        let Some(free_list) = free_list else { return };
        free_list.least_limit.set(capacity);
        let costs = &free_list.scene.costs;
        // The first of a frame is granted, so that none stays unseen for good.
        for (index, (id, at)) in bare.iter().enumerate() {
            let meter = if runtime.pool.peek(&free_list).is_some() { &costs.spawn_reused } else { &costs.spawn_new };
            let stopwatch = Stopwatch::start();
            let is_affordable = index == 0 || runtime.budget.borrow().fits(meter.predict());
            let Some(visual) =
                is_affordable.then(|| runtime.charged(|| self.spawn(runtime, &free_list, *at))).flatten()
            else {
                return;
            };
            meter.record(stopwatch);
            match set.store.borrow_mut().flying.get_mut(*id) {
                Some(projectile) => projectile.extra.get_or_insert_default().visual = Some(visual),
                None => self.retire(visual),
            }
        }
        let is_short =
            free_list.members.get() < capacity.min(MOST_PREWARMED).min(free_list.limit(runtime.pool.settings.get()));
        if is_short && bare.is_empty() && runtime.budget.borrow().fits(0.0) {
            runtime.charged(|| runtime.pool.prewarm_one(&free_list));
        }
    }

    fn free_list(
        &self,
        runtime: &Runtime,
        node: &Gd<SweptProjectiles>,
        packed: &Gd<PackedScene>,
    ) -> Option<Rc<FreeList>> {
        let scene = runtime.pool.scene(packed);
        if let Some(problem) = scene.root_problem() {
            messages::warn(format!(
                "{}: visual_scene {problem}. Use a scene whose root is a Node3D.",
                messages::describe(node)
            ));
            return None;
        }
        if self.holder.get().get().is_none() {
            self.unload(runtime);
            let mut holder = Node3D::new_alloc();
            holder.set_as_top_level(true);
            holder.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
            self.holder.set(Some(holder.clone()).into());
            node.clone().add_child_ex(&holder).internal(InternalMode::BACK).done();
        }
        Some(runtime.pool.free_list(self.holder.get().id()?, &scene))
    }

    fn spawn(&self, runtime: &Runtime, free_list: &Rc<FreeList>, at: Transform3D) -> Option<Rc<Instance>> {
        let holder = in_tree(&self.holder.get().get()?)?.upcast::<Node>();
        let parked = runtime.pool.take(free_list);
        let was_pooled = parked.is_some();
        let visual = parked.or_else(|| runtime.pool.build(&free_list.scene, Some(free_list)))?;
        let (at, properties) = (at.scaled_local(visual.authored_scale()), SpawnProperties::default());
        if was_pooled {
            runtime.pool.wake(&visual, &holder, at, &properties);
        } else {
            runtime.pool.enter(&visual, &holder, at, &properties);
        }
        visual.call_spawned_hooks(&Variant::nil(), was_pooled, || true);
        Some(visual)
    }
}
