//! One node's projectiles, and their physics tick.

use std::cell::Cell;
use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;
use spawn_budget_core::projectiles::{BroadPhase, Forces, Projectile, ProjectileId, Skipping, Store};
use spawn_budget_core::{Bounds, WorldId};

use super::dimensions::{Look, ProjectileDrawing};
use super::impacts::{Hit, movers_near};
use super::physics::{Filter, Sweeper};
use super::visuals::Visuals;
use crate::engine::{Link, StateCell, Stopwatch, emit, name};
use crate::lives::NodeInLife;
use crate::scenes::Instance;
use crate::space::{Bodiless, Contact, Dimension, Mover, Spatial};
use crate::spawner::Spawner;

/// Beyond this, physics queries lose all precision. A projectile that gets this far or this fast expires.
pub const MOST_METRES: f32 = 1e9;

/// A projectile node as its set sees it, whatever its class.
pub trait ProjectileNode {
    /// `None` while it takes no part.
    fn setup(&self) -> Option<Setup>;
    fn scenes(&self) -> Scenes;
}

/// What there is to hit in a world, on the layers of a mask, besides its colliders.
pub type FindBodiless<'a> = &'a dyn Fn(WorldId, u32) -> Vec<Rc<dyn Bodiless>>;

pub struct Scenes {
    pub look: Option<Look>,
    pub visual: Option<Gd<PackedScene>>,
    /// With its lifetime.
    pub impact: Option<(Gd<PackedScene>, f64)>,
}

/// The node's properties, copied out so that it is not bound while user code runs.
#[derive(Clone, Copy)]
pub struct Setup {
    pub forces: Forces,
    pub lifetime: f32,
    pub filter: Filter,
    pub pierce_count: usize,
    pub bounce_count: usize,
    pub bounciness: f32,
    pub skips_empty_space: bool,
    pub can_process: bool,
    pub capacity: usize,
    pub node: Spatial,
    /// Makes the argument of the `hit` signal.
    pub hit_object: fn(Hit) -> Variant,
}

#[derive(Default)]
pub struct Extra {
    pub data: Variant,
    pub shooter: Option<NodeInLife>,
    /// With the turn rate.
    pub target: Option<(NodeInLife, Spatial, f32)>,
    pub pierced: Vec<Contact>,
    pub bounces: usize,
    pub visual: Option<Rc<Instance>>,
}

#[derive(Default)]
pub struct ProjectileSet {
    pub node: Cell<Option<Link<dyn ProjectileNode>>>,
    pub store: StateCell<Store<Extra>>,
    pub recycled: Cell<i64>,
    pub refused: Cell<i64>,
    pub swept: Cell<usize>,
    /// It is empty and has nothing left to draw or prewarm. An edit wakes it, and so does a projectile.
    pub is_asleep: Cell<bool>,
    /// Whether the last physics tick moved them, so that drawing has two places to go between.
    is_moving: Cell<bool>,
    drawing: StateCell<Option<Box<dyn ProjectileDrawing>>>,
    visuals: Visuals,
    sweeper: StateCell<Option<Rc<dyn Sweeper>>>,
    skipping: StateCell<(Skipping, BroadPhase)>,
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

    pub(super) fn shift_origin(&self, offset: glam::Vec3, dimension: &dyn Dimension) {
        let setup = self.node.get().and_then(|node| node.read(|it| it.setup())?);
        if setup.is_none_or(|setup| setup.node.dimension().index() != dimension.index()) {
            return;
        }
        self.sweeper.take();
        for projectile in self.store.borrow_mut().flying.values_mut() {
            (projectile.previous, projectile.position) = (projectile.previous + offset, projectile.position + offset);
            for contact in projectile.extra.iter_mut().flat_map(|extra| &mut extra.pierced) {
                (contact.point, contact.centre) = (contact.point + offset, contact.centre + offset);
            }
        }
    }

    pub(super) fn unload(&self, spawner: &Spawner) {
        self.clear();
        self.drawing.take();
        self.sweeper.take();
        self.skipping.take();
        self.visuals.unload(spawner);
    }

    pub(super) fn fly(&self, spawner: &Spawner, seconds: f32, movers: &[Mover], find_bodiless: FindBodiless) {
        let Some((node, setup)) = self.node.get().and_then(|node| Some((node, node.read(|it| it.setup())??))) else {
            return;
        };
        self.is_moving.set(setup.can_process && seconds > 0.0);
        self.swept.set(0);
        if !self.is_moving.get() || self.count() == 0 {
            return;
        }
        let sweeper = self.sweeper.take().unwrap_or_else(|| setup.node.dimension().projectiles().new_sweeper());
        self.sweeper.replace(Some(sweeper.clone()));
        if !sweeper.begin(setup.node, setup.filter) {
            return;
        }

        let (region, expiring) = self.advance(spawner, &setup, seconds);
        // Who touches anything is settled before any handler runs, so that skipping sees the same world as the sweeps.
        let mut touching = self.touching(&*sweeper, &setup, region);
        let bodiless = setup
            .node
            .place()
            .filter(|_| setup.filter.bodies)
            .map(|it| find_bodiless(it.world, setup.filter.mask))
            .unwrap_or_default();
        if !(movers.is_empty() && bodiless.is_empty()) {
            let meets_a_member = |it: &Projectile<Extra>| {
                bodiless.iter().any(|crowd| {
                    crowd.first_contact(it.previous, it.position, setup.filter.radius, &|_| false).is_some()
                })
            };
            let may_be_run_over = |it: &Projectile<Extra>| {
                movers_near(it, movers, seconds).any(|mover| sweeper.may_touch(it.previous + mover.shift, it.previous))
            };
            touching.extend(
                self.store
                    .borrow()
                    .flying
                    .iter()
                    .filter(|(_, it)| meets_a_member(it) || may_be_run_over(it))
                    .map(|(id, _)| id),
            );
            touching.sort_unstable();
            touching.dedup();
        }
        for id in touching {
            self.resolve(spawner, (&*sweeper, &bodiless), &setup, id, seconds, movers);
        }
        for id in expiring {
            if self.store.borrow().flying.contains_key(id) {
                emit(node.id, name!(c"expired"), &[id.number().to_variant()]);
                self.remove(id);
            }
        }
    }

    /// Moves every projectile. Returns the bounds of all their stretches, and those whose last stretch this is.
    fn advance(&self, spawner: &Spawner, setup: &Setup, seconds: f32) -> (Bounds, Vec<ProjectileId>) {
        let (mut region, mut expiring, damping) = (Bounds::EMPTY, Vec::new(), setup.forces.damping(seconds));
        for (id, projectile) in &mut self.store.borrow_mut().flying {
            if let Some((target, spatial, turn_rate)) =
                projectile.extra.as_ref().and_then(|extra| extra.target.as_ref())
                && let Some(position) = spatial.position().filter(|_| target.is_alive(&spawner.lives))
            {
                projectile.home_in(position, turn_rate * seconds);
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

    fn touching(&self, sweeper: &dyn Sweeper, setup: &Setup, region: Bounds) -> Vec<ProjectileId> {
        let (store, stopwatch, (skipping, broad_phase)) =
            (self.store.borrow(), Stopwatch::start(), &mut *self.skipping.borrow_mut());
        let most_shapes = setup.skips_empty_space.then(|| skipping.begin_tick(store.flying.len(), region)).flatten();
        let colliders =
            most_shapes.and_then(|most| sweeper.colliders(region, most).or_else(|| (skipping.rest(), None).1));
        let prepared_in =
            colliders.map(|colliders| (broad_phase.fill(region, colliders.into_iter()), stopwatch.milliseconds()).1);
        let is_near = |it: &Projectile<Extra>| {
            prepared_in.is_none() || broad_phase.touches(&Bounds::between(it.previous, it.position))
        };
        let mut near: Vec<_> = store.flying.iter().filter(|(_, projectile)| is_near(projectile)).collect();
        let (stopwatch, swept) = (Stopwatch::start(), near.len());
        near.retain(|(_, projectile)| sweeper.may_touch(projectile.previous, projectile.position));
        if let Some(milliseconds) = prepared_in {
            skipping.skipped(milliseconds, store.flying.len() - swept);
        } else {
            skipping.swept_all(stopwatch.milliseconds(), swept);
            sweeper.forget_colliders();
        }
        self.swept.set(swept);
        near.into_iter().map(|(id, _)| id).collect()
    }

    pub(super) fn draw(&self, spawner: &Spawner) {
        let Some((setup, scenes)) =
            self.node.get().and_then(|node| node.read(|it| Some((it.setup()?, it.scenes())))?)
        else {
            return;
        };
        let share =
            if self.is_moving.get() { Engine::singleton().get_physics_interpolation_fraction() as f32 } else { 1.0 };
        let (drawing, was_empty) = (self.drawing.take(), self.count() == 0);
        if let Some(look) = scenes.look.filter(|_| scenes.visual.is_none() && setup.node.is_shown()) {
            let mut drawing = drawing.unwrap_or_else(|| setup.node.dimension().projectiles().new_drawing());
            drawing.set_look(setup.node, look);
            drawing.show(
                &mut self
                    .store
                    .borrow()
                    .flying
                    .values()
                    .map(|it| (it.previous.lerp(it.position, share), it.velocity, it.age)),
            );
            self.drawing.replace(Some(drawing));
        }
        let has_more_to_do = self.visuals.follow(spawner, self, &setup, scenes.visual, share);
        self.is_asleep.set(was_empty && !has_more_to_do && self.swept.get() == 0);
    }

    fn discard(&self, projectile: Projectile<Extra>) {
        if let Some(visual) = projectile.extra.and_then(|mut extra| extra.visual.take()) {
            self.visuals.retire(visual);
        }
    }
}
