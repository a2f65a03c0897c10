//! `visual_scene`: a pooled instance for each projectile. They come straight from the pool, so they have no life and
//! do not count towards the population.

use std::cell::Cell;
use std::rc::Rc;

use glam::Vec3;
use godot::classes::node::{InternalMode, PhysicsInterpolationMode};
use godot::prelude::*;
use spawn_budget_core::projectiles::{ProjectileId, WHITE};

use super::node::Setup;
use super::set::{Projectile, ProjectileSet};
use crate::engine::{NodeRef, StateCell, Stopwatch, direct, in_tree, nodes_from};
use crate::scenes::{FreeList, Instance, SpawnProperties};
use crate::scheduler::Payer;
use crate::space::Pose;
use crate::spawner::Spawner;

/// More are made as they are needed, under the budget.
const MOST_PREWARMED: usize = 64;
/// The engine complains of a node that is scaled to nothing.
const LEAST_SCALE: f32 = 0.01;

#[derive(Default)]
pub(super) struct Visuals {
    /// Their parent, an internal child of the projectile node.
    holder: Cell<NodeRef<Node>>,
    /// Their projectiles have gone. `follow` parks them, because a projectile can go where that is not safe.
    retired: StateCell<Vec<Rc<Instance>>>,
    fading: StateCell<Vec<Fading>>,
}

/// A visual of which only the trails are left.
struct Fading {
    visual: Rc<Instance>,
    until: f64,
    replaced: Vec<Replaced>,
}

/// A property that fading has set, with the value that it had.
struct Replaced {
    node: Gd<Node>,
    property: String,
    value: Variant,
}

impl Fading {
    fn begin(visual: Rc<Instance>, now: f64) -> Self {
        let nodes = match visual.root() {
            Some(root) if visual.has_particles() => nodes_from(root),
            _ => Vec::new(),
        };
        let mut replaced = Vec::new();
        let mut until = now;
        if let Some(root) = visual.spatial {
            let seconds = root.dimension().projectiles().leave_only_trails(&nodes, &mut |node, property, value| {
                if let Some(mut node) = direct::alive(node) {
                    replaced.push(Replaced {
                        node: node.clone(),
                        property: property.into(),
                        value: node.get(property),
                    });
                    node.set(property, &value);
                }
            });
            until += seconds.unwrap_or(0.0);
        }
        Self { visual, until, replaced }
    }

    fn end(&self, spawner: &Spawner) {
        for Replaced { node, property, value } in self.replaced.iter().rev() {
            if let Some(mut node) = direct::alive(node) {
                node.set(property, value);
            }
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
        if let Some(id) = holder.id() {
            spawner.pool.discard_parked(Some(id));
        }
        if let Some(mut holder) = holder.get() {
            holder.queue_free();
        }
    }

    /// Moves, parks, spawns and prewarms the visuals, once a frame. True while it has more to do.
    pub fn follow(
        &self,
        spawner: &Spawner,
        set: &ProjectileSet,
        setup: &Setup,
        scene: Option<Gd<PackedScene>>,
        share: f32,
    ) -> bool {
        let free_list = scene.and_then(|scene| self.free_list(spawner, setup, &scene));
        let without_visual = self.move_all(set, setup, free_list.as_deref(), share);
        self.put_away_retired(spawner);

        let Some(free_list) = free_list else { return !self.fading.borrow().is_empty() };
        free_list.list.borrow_mut().least_limit = setup.ammunition.capacity;
        if !self.spawn_missing(spawner, set, &free_list, &without_visual) {
            return true;
        }
        let wanted = setup.ammunition.capacity.min(MOST_PREWARMED).min(free_list.limit(spawner.pool.settings.get()));
        let is_short = free_list.members() < wanted;
        if is_short && without_visual.is_empty() {
            prewarm_one(spawner, &free_list);
        }
        is_short || !self.fading.borrow().is_empty() || !self.retired.borrow().is_empty()
    }

    /// Puts each visual at its projectile, and retires those of another scene than the free list's. Returns the
    /// projectiles that have none.
    fn move_all(
        &self,
        set: &ProjectileSet,
        setup: &Setup,
        free_list: Option<&FreeList>,
        share: f32,
    ) -> Vec<(ProjectileId, Pose)> {
        let mut without_visual = Vec::new();
        if !self.holder.get().was_set() {
            return without_visual;
        }
        let dimension = setup.node.dimension().projectiles();
        let is_outdated = |visual: &mut Rc<Instance>| free_list.is_none_or(|it| !Rc::ptr_eq(&it.scene, &visual.scene));
        let mut moves = Vec::new();
        for Projectile { id, flight, kind, details } in set.store.borrow_mut().iter() {
            if let Some(extra) = &mut details.extra
                && let Some(outdated) = extra.visual.take_if(is_outdated)
            {
                extra.visual_color = None;
                self.retire(outdated);
            }
            let pose = dimension.pose_in_flight(flight.on_the_way(share).into(), flight.heading());
            let pose = pose.scaled(Vec3::splat(flight.size(&kind.motion).max(LEAST_SCALE)));
            if let Some(extra) = &mut details.extra
                && let Some(visual) = extra.visual.clone()
            {
                let is_new_color = extra.visual_color.replace(details.color).unwrap_or(WHITE) != details.color;
                moves.push((visual, pose, is_new_color.then_some(details.color)));
            } else {
                without_visual.push((id, pose));
            }
        }
        // After the borrow, because moving a node may notify its script.
        for (visual, pose, new_color) in moves {
            if let Some(root) = visual.spatial {
                root.set_local_pose(pose.scaled(visual.authored_scale()));
                if let Some([r, g, b, a]) = new_color {
                    dimension.tint(root, Color { r, g, b, a });
                }
            }
        }
        without_visual
    }

    /// False if some are left, because the budget ran out or a spawn failed.
    fn spawn_missing(
        &self,
        spawner: &Spawner,
        set: &ProjectileSet,
        free_list: &Rc<FreeList>,
        without_visual: &[(ProjectileId, Pose)],
    ) -> bool {
        let costs = &free_list.scene.costs;
        for (index, &(id, pose)) in without_visual.iter().enumerate() {
            let meter = if spawner.pool.peek(free_list).is_some() { &costs.spawn_reused } else { &costs.spawn_new };
            let stopwatch = Stopwatch::start();
            // The first of a frame need not fit, so that none stays unseen for good.
            if index > 0 && !spawner.scheduler.budget.borrow().fits(meter.predict()) {
                return false;
            }
            let payer = Payer::from(&free_list.scene.account);
            let Some(visual) = spawner.scheduler.charged(payer, || self.spawn(spawner, free_list, pose)) else {
                return false;
            };
            meter.record(stopwatch);
            let mut color = WHITE;
            let root = visual.spatial;
            if let Some(Projectile { details, .. }) = set.store.borrow_mut().get(id) {
                color = details.color;
                let extra = details.extra.get_or_insert_default();
                extra.visual = Some(visual);
                extra.visual_color = Some(color);
            } else {
                self.retire(visual);
            }
            if let (Some(root), [r, g, b, a], true) = (root, color, color != WHITE) {
                root.dimension().projectiles().tint(root, Color { r, g, b, a });
            }
        }
        true
    }

    /// Parks the retired ones that leave no trail, and those whose trails have faded.
    fn put_away_retired(&self, spawner: &Spawner) {
        let retired = self.retired.take();
        let now = spawner.pool.now.get();
        let mut due: Vec<_> = self.fading.borrow_mut().extract_if(.., |fading| fading.until <= now).collect();
        let Some(first) = retired.first().or(due.first().map(|fading| &fading.visual)) else { return };
        let payer = Payer::from(&first.scene.account);
        spawner.scheduler.charged(payer, || {
            for visual in retired {
                visual.call_returned_hooks();
                let fading = Fading::begin(visual, now);
                if fading.until <= now {
                    due.push(fading);
                } else {
                    self.fading.borrow_mut().push(fading);
                }
            }
            for fading in &due {
                fading.end(spawner);
            }
            spawner.pool.settle();
        });
    }

    /// Makes the holder first, if there is none or the game has freed it.
    fn free_list(&self, spawner: &Spawner, setup: &Setup, packed: &Gd<PackedScene>) -> Option<Rc<FreeList>> {
        let scene = spawner.pool.scene(packed);
        if !setup.accepts("visual_scene", packed, scene.kind()) {
            return None;
        }
        if self.holder.get().get().is_none() {
            self.unload(spawner);
            let mut holder = setup.node.dimension().new_top_level_node();
            holder.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
            self.holder.set(Some(holder.clone()).into());
            setup.node.node()?.add_child_ex(&holder).internal(InternalMode::BACK).done();
        }
        Some(spawner.pool.free_list(self.holder.get().id()?, &scene))
    }

    fn spawn(&self, spawner: &Spawner, free_list: &Rc<FreeList>, pose: Pose) -> Option<Rc<Instance>> {
        let holder = in_tree(&self.holder.get().get()?)?;
        let parked = spawner.pool.take(free_list);
        let was_pooled = parked.is_some();
        let visual = parked.or_else(|| spawner.pool.build(&free_list.scene, Some(free_list)))?;
        let pose = pose.scaled(visual.authored_scale());
        let properties = SpawnProperties::default();
        if was_pooled {
            spawner.pool.wake(&visual, &holder, pose, &properties);
        } else {
            spawner.pool.enter(&visual, &holder, pose, &properties);
        }
        visual.call_spawned_hooks(&Variant::nil(), was_pooled, || true);
        Some(visual)
    }
}

fn prewarm_one(spawner: &Spawner, free_list: &Rc<FreeList>) {
    let awaits_analysis = spawner.pool.request_analysis(&free_list.scene);
    if !awaits_analysis && spawner.scheduler.budget.borrow().fits(0.0) {
        spawner.scheduler.charged(Payer::from(&free_list.scene.account), || spawner.pool.prewarm_one(free_list));
    }
}
