//! One node's projectiles, and their physics tick.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use godot::classes::{PhysicsDirectSpaceState3D, World3D};
use godot::prelude::*;
use spawn_budget_core::projectiles::{Bounds, Forces, Projectile, ProjectileId, Store};

use super::drawing::Drawing;
use super::node::SweptProjectiles;
use super::skip::EmptySpaceSkip;
use super::sweep::{Filter, Sweeper};
use super::visuals::Visuals;
use crate::engine::{NodeRef, Stopwatch, ToCore, Valid, emit, lineage, name};
use crate::pool::Instance;
use crate::runtime::{Runtime, in_tree};

/// Beyond this, physics queries lose all precision. A projectile that gets this far or this fast expires.
pub(super) const MOST_METRES: f32 = 1e9;

/// The node's properties, copied out so that it is not bound while user code runs.
#[derive(Clone, Copy)]
pub(super) struct Setup {
    pub forces: Forces,
    pub lifetime: f32,
    pub filter: Filter,
    pub pierce_count: usize,
    pub bounce_count: usize,
    pub bounciness: f32,
    pub skips_empty_space: bool,
    pub can_process: bool,
}

/// A node, for as long as its present life lasts.
pub(super) struct Known<T: GodotClass> {
    node: Gd<T>,
    /// That of the instance which the node is part of, if it is part of one.
    life: Option<(InstanceId, i64)>,
}

impl<T: Inherits<Node>> Known<T> {
    pub fn new(node: &Gd<T>) -> Self {
        let life = Runtime::current().and_then(|runtime| {
            let line = lineage(node.clone().upcast());
            line.map(|node| (node.instance_id(), runtime.life_number(node.instance_id()))).find(|(_, life)| *life != 0)
        });
        Self { node: node.clone(), life }
    }

    pub fn get(&self, runtime: &Runtime) -> Option<Gd<T>> {
        self.node.valid().filter(|_| self.life.is_none_or(|(root, life)| runtime.life_number(root) == life))
    }
}

#[derive(Default)]
pub(super) struct Extra {
    pub data: Variant,
    pub shooter: Option<Known<Node>>,
    /// With the turn rate.
    pub target: Option<(Known<Node3D>, f32)>,
    pub pierced: Vec<(Rid, Option<InstanceId>)>,
    pub bounces: usize,
    pub visual: Option<Rc<Instance>>,
}

#[derive(Default)]
pub(super) struct ProjectileSet {
    pub node: Cell<NodeRef<SweptProjectiles>>,
    pub store: RefCell<Store<Extra>>,
    pub recycled: Cell<i64>,
    pub refused: Cell<i64>,
    pub swept: Cell<usize>,
    /// Whether the last physics tick moved them, so that drawing has two places to go between.
    pub is_moving: Cell<bool>,
    pub drawing: RefCell<Option<Drawing>>,
    pub visuals: Visuals,
    pub sweeper: OnceCell<Sweeper>,
    skip: RefCell<EmptySpaceSkip>,
}

impl ProjectileSet {
    pub fn count(&self) -> usize {
        self.store.borrow().flying.len()
    }

    pub fn remove(&self, id: ProjectileId) -> bool {
        let removed = self.store.borrow_mut().flying.remove(id);
        removed.map(|projectile| self.discard(projectile)).is_some()
    }

    pub fn recycle_oldest(&self) {
        let oldest = self.store.borrow_mut().remove_oldest();
        self.recycled.update(|count| count + i64::from(oldest.is_some()));
        oldest.into_iter().for_each(|projectile| self.discard(projectile));
    }

    pub fn clear(&self) {
        let all: Vec<_> = self.store.borrow_mut().flying.drain().collect();
        all.into_iter().for_each(|(_, projectile)| self.discard(projectile));
    }

    pub fn unload(&self, runtime: &Runtime) {
        self.clear();
        self.drawing.take();
        self.skip.take();
        self.visuals.unload(runtime);
    }

    pub fn fly(&self, runtime: &Runtime, seconds: f32) {
        let Some((node, setup)) = self.node.get().get().and_then(|node| Some((node.clone(), node.bind().setup()?)))
        else {
            return;
        };
        self.is_moving.set(setup.can_process && seconds > 0.0);
        self.swept.set(0);
        let Some(world) = node.get_world_3d().filter(|_| self.is_moving.get() && self.count() > 0) else { return };
        let Some(mut space) = world.get_direct_space_state() else { return };

        let (region, expiring) = self.advance(runtime, &setup, seconds);
        // Who touches anything is settled before any handler runs, so the shortcut sees the same world as the sweeps.
        for id in self.touching(&world, &mut space, &setup, region) {
            self.resolve(runtime, &mut space, &setup, id, seconds);
        }
        for id in expiring {
            if self.store.borrow().flying.contains_key(id) {
                emit(node.instance_id_unchecked(), name!(c"expired"), &[id.number().to_variant()]);
                self.remove(id);
            }
        }
    }

    /// Moves every projectile. Returns the bounds of all their stretches, and those whose last stretch this is.
    fn advance(&self, runtime: &Runtime, setup: &Setup, seconds: f32) -> (Bounds, Vec<ProjectileId>) {
        let (mut region, mut expiring, damping) = (Bounds::EMPTY, Vec::new(), setup.forces.damping(seconds));
        for (id, projectile) in &mut self.store.borrow_mut().flying {
            if let Some((target, turn_rate)) = projectile.extra.as_ref().and_then(|extra| extra.target.as_ref())
                && let Some(node) = target.get(runtime).as_ref().and_then(in_tree)
            {
                projectile.home_in(node.get_global_position().to_core(), turn_rate * seconds);
            }
            projectile.fly(seconds, setup.forces.gravity, damping);
            let is_lost = !projectile.position.abs().cmplt(glam::Vec3::splat(MOST_METRES)).all();
            if is_lost {
                projectile.position = projectile.previous;
            }
            expiring.extend((is_lost || projectile.has_outlived(setup.lifetime)).then_some(id));
            region = region.with(Bounds::between(projectile.previous, projectile.position));
        }
        (region, expiring)
    }

    fn touching(
        &self,
        world: &Gd<World3D>,
        space: &mut Gd<PhysicsDirectSpaceState3D>,
        setup: &Setup,
        region: Bounds,
    ) -> Vec<ProjectileId> {
        let (store, mut skip, sweeper) =
            (self.store.borrow(), self.skip.borrow_mut(), self.sweeper.get_or_init(Sweeper::default));
        sweeper.configure(setup.filter);
        let broad_phase = setup
            .skips_empty_space
            .then(|| skip.prepare(world, space, setup.filter, region, store.flying.len()))
            .flatten();
        let is_near = |projectile: &Projectile<Extra>| {
            broad_phase.is_none_or(|broad_phase| {
                broad_phase.touches(&Bounds::between(projectile.previous, projectile.position))
            })
        };
        let mut near: Vec<_> = store.flying.iter().filter(|(_, projectile)| is_near(projectile)).collect();
        let (stopwatch, swept) = (Stopwatch::start(), near.len());
        near.retain(|(_, projectile)| sweeper.may_touch(space, projectile.previous, projectile.position));
        skip.judge(stopwatch, swept, store.flying.len());
        self.swept.set(swept);
        near.into_iter().map(|(id, _)| id).collect()
    }

    fn discard(&self, projectile: Projectile<Extra>) {
        if let Some(visual) = projectile.extra.and_then(|mut extra| extra.visual.take()) {
            self.visuals.retire(visual);
        }
    }
}
