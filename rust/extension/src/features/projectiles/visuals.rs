//! `visual_scene`: a pooled instance for each projectile. They go through the pool alone, and are no population.

use std::cell::Cell;
use std::rc::Rc;

use godot::classes::node::{InternalMode, PhysicsInterpolationMode};
use godot::prelude::*;

use super::set::{ProjectileSet, Setup};
use crate::engine::{NodeRef, StateCell, Stopwatch, direct, in_tree, nodes_from};
use crate::scenes::{FreeList, Instance, SpawnProperties, fits};
use crate::scheduler::Payer;
use crate::space::{Pose, Spatial};
use crate::spawner::Spawner;

/// More are made as they are needed, under the budget.
const MOST_PREWARMED: usize = 64;

#[derive(Default)]
pub(super) struct Visuals {
    holder: Cell<NodeRef<Node>>,
    /// Their projectiles have gone. They are parked in the frame's own tick, where that is safe.
    retired: StateCell<Vec<Rc<Instance>>>,
    fading: StateCell<Vec<Fading>>,
}

/// A visual of which only the trails are left.
struct Fading {
    visual: Rc<Instance>,
    until: f64,
    /// Each node, property and value that fading replaced.
    replaced: Vec<(Gd<Node>, String, Variant)>,
}

impl Fading {
    fn begin(visual: Rc<Instance>, now: f64) -> Self {
        let (nodes, mut replaced) =
            (visual.root().filter(|_| visual.has_particles()).map(nodes_from).unwrap_or_default(), Vec::new());
        let seconds = visual.spatial.and_then(|root| {
            root.dimension().projectiles().leave_only_trails(&nodes, &mut |node, property, value| {
                if let Some(mut node) = direct::alive(node) {
                    replaced.push((node.clone(), property.to_owned(), node.get(property)));
                    node.set(property, &value);
                }
            })
        });
        Self { visual, until: now + seconds.unwrap_or(0.0), replaced }
    }

    fn end(&self, spawner: &Spawner) {
        for (node, property, value) in self.replaced.iter().rev() {
            direct::alive(node).into_iter().for_each(|mut node| node.set(property, value));
        }
        spawner.pool.put_away(&self.visual);
    }
}

impl Visuals {
    pub fn retire(&self, visual: Rc<Instance>) {
        visual.scene.was_released.set(true);
        self.retired.borrow_mut().push(visual);
    }

    pub fn unload(&self, spawner: &Spawner) {
        self.retired.take();
        self.fading.take();
        let holder = self.holder.take();
        holder.id().inspect(|id| spawner.pool.discard_parked(Some(*id)));
        holder.get().into_iter().for_each(|mut holder| holder.queue_free());
    }

    /// True while it has more to do.
    pub fn follow(
        &self,
        spawner: &Spawner,
        set: &ProjectileSet,
        setup: &Setup,
        scene: Option<Gd<PackedScene>>,
        share: f32,
    ) -> bool {
        let Setup { capacity, node, .. } = *setup;
        let free_list = scene.and_then(|scene| self.free_list(spawner, node, &scene));
        let (mut moves, mut bare) = (Vec::new(), Vec::new());
        if self.holder.get().was_set() {
            for (id, projectile) in &mut set.store.borrow_mut().flying {
                let at = node
                    .dimension()
                    .projectiles()
                    .pose_in_flight(projectile.previous.lerp(projectile.position, share), projectile.velocity);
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
            visual.spatial.inspect(|root| root.set_local_pose(at.scaled(visual.authored_scale())));
        }
        self.put_away_retired(spawner);

        let Some(free_list) = free_list else { return !self.fading.borrow().is_empty() };
        let payer = || Payer::from(&free_list.scene.account);
        free_list.list.borrow_mut().least_limit = capacity;
        let costs = &free_list.scene.costs;
        // The first of a frame is granted, so that none stays unseen for good.
        for (index, (id, at)) in bare.iter().enumerate() {
            let meter = if spawner.pool.peek(&free_list).is_some() { &costs.spawn_reused } else { &costs.spawn_new };
            let stopwatch = Stopwatch::start();
            let is_affordable = index == 0 || spawner.scheduler.budget.borrow().fits(meter.predict());
            let Some(visual) = is_affordable
                .then(|| spawner.scheduler.charged(payer(), || self.spawn(spawner, &free_list, *at)))
                .flatten()
            else {
                return true;
            };
            meter.record(stopwatch);
            match set.store.borrow_mut().flying.get_mut(*id) {
                Some(projectile) => projectile.extra.get_or_insert_default().visual = Some(visual),
                None => self.retire(visual),
            }
        }
        let is_short =
            free_list.members() < capacity.min(MOST_PREWARMED).min(free_list.limit(spawner.pool.settings.get()));
        let is_analysed = || !spawner.pool.request_analysis(&free_list.scene);
        if is_short && bare.is_empty() && is_analysed() && spawner.scheduler.budget.borrow().fits(0.0) {
            spawner.scheduler.charged(payer(), || spawner.pool.prewarm_one(&free_list));
        }
        is_short || !self.fading.borrow().is_empty() || !self.retired.borrow().is_empty()
    }

    fn put_away_retired(&self, spawner: &Spawner) {
        let (retired, now) = (self.retired.take(), spawner.pool.now.get());
        let is_due = |fading: &mut Fading| fading.until <= now;
        let mut due: Vec<_> = self.fading.borrow_mut().extract_if(.., is_due).collect();
        let Some(payer) = retired.first().or(due.first().map(|it| &it.visual)).map(|it| Payer::from(&it.scene.account))
        else {
            return;
        };
        spawner.scheduler.charged(payer, || {
            for visual in retired {
                visual.call_returned_hooks();
                let mut fading = Fading::begin(visual, now);
                if is_due(&mut fading) { due.push(fading) } else { self.fading.borrow_mut().push(fading) }
            }
            due.iter().for_each(|fading| fading.end(spawner));
            spawner.pool.settle();
        });
    }

    fn free_list(&self, spawner: &Spawner, node: Spatial, packed: &Gd<PackedScene>) -> Option<Rc<FreeList>> {
        let scene = spawner.pool.scene(packed);
        let kind = node.dimension().kind();
        (scene.kind() == Some(kind) || fits(&*node.node()?, "visual_scene", packed, kind)).then_some(())?;
        if self.holder.get().get().is_none() {
            self.unload(spawner);
            let mut holder = node.dimension().new_top_level_node();
            holder.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
            self.holder.set(Some(holder.clone()).into());
            node.node()?.add_child_ex(&holder).internal(InternalMode::BACK).done();
        }
        Some(spawner.pool.free_list(self.holder.get().id()?, &scene))
    }

    fn spawn(&self, spawner: &Spawner, free_list: &Rc<FreeList>, at: Pose) -> Option<Rc<Instance>> {
        let holder = in_tree(&self.holder.get().get()?)?;
        let parked = spawner.pool.take(free_list);
        let was_pooled = parked.is_some();
        let visual = parked.or_else(|| spawner.pool.build(&free_list.scene, Some(free_list)))?;
        let (at, properties) = (at.scaled(visual.authored_scale()), SpawnProperties::default());
        if was_pooled {
            spawner.pool.wake(&visual, &holder, at, &properties);
        } else {
            spawner.pool.enter(&visual, &holder, at, &properties);
        }
        visual.call_spawned_hooks(&Variant::nil(), was_pooled, || true);
        Some(visual)
    }
}
