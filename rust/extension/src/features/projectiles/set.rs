//! One node's projectiles: keeping, removing and drawing them.

use std::cell::Cell;
use std::rc::Rc;

use glam::Vec3;
use godot::classes::Engine;
use godot::prelude::*;
use spawn_budget_core::projectiles::{BroadPhase, Projectile, ProjectileId, Skipping, Store};

use super::dimensions::{DrawnProjectile, ProjectileDrawing};
use super::node::{ProjectileNode, Setup};
use super::physics::Sweeper;
use super::visuals::Visuals;
use crate::engine::{Link, StateCell};
use crate::lives::NodeInLife;
use crate::scenes::Instance;
use crate::space::{Contact, Dimension, Spatial};
use crate::spawner::Spawner;

/// Beyond this, physics queries lose all precision. A projectile that gets this far or this fast expires.
const MOST_METRES: f32 = 1e9;

/// For a position or a velocity. False for one that is not finite.
#[inline]
pub fn is_in_range(vector: Vec3) -> bool {
    vector.abs().cmplt(Vec3::splat(MOST_METRES)).all()
}

/// What only some projectiles have.
#[derive(Default)]
pub struct Extra {
    pub data: Variant,
    pub shooter: Option<NodeInLife>,
    pub homing: Option<Homing>,
    pub pierced: Vec<Pierced>,
    pub bounces: usize,
    pub visual: Option<Rc<Instance>>,
}

pub struct Pierced {
    pub contact: Contact,
    /// `None` where the collider is no node. In its next life it is another victim.
    pub victim: Option<NodeInLife>,
}

pub struct Homing {
    pub target: Spatial,
    /// The same node, to tell when its life has ended.
    pub life: NodeInLife,
    /// In radians a second.
    pub turn_rate: f32,
}

#[derive(Default)]
pub struct ProjectileSet {
    pub node: Cell<Option<Link<dyn ProjectileNode>>>,
    pub store: StateCell<Store<Extra>>,
    pub recycled: Cell<i64>,
    pub refused: Cell<i64>,
    /// How many the last physics tick had to sweep.
    pub swept: Cell<usize>,
    /// It is empty and has nothing left to draw or prewarm. An edit wakes it, and so does a projectile.
    pub is_asleep: Cell<bool>,
    /// Whether the last physics tick moved them, so that drawing has two places to go between.
    pub(super) is_moving: Cell<bool>,
    drawing: StateCell<Option<Box<dyn ProjectileDrawing>>>,
    visuals: Visuals,
    pub(super) sweeper: StateCell<Option<Rc<dyn Sweeper>>>,
    pub(super) skipping: StateCell<Skipping>,
    pub(super) broad_phase: StateCell<BroadPhase>,
}

impl ProjectileSet {
    pub fn count(&self) -> usize {
        self.store.borrow().flying.len()
    }

    pub fn remove(&self, id: ProjectileId) -> bool {
        let Some(projectile) = self.store.borrow_mut().flying.remove(id) else { return false };
        self.discard(projectile);
        true
    }

    pub fn recycle_oldest(&self) {
        let Some(oldest) = self.store.borrow_mut().remove_oldest() else { return };
        self.recycled.update(|count| count + 1);
        self.discard(oldest);
    }

    pub fn clear(&self) {
        let all: Vec<_> = self.store.borrow_mut().flying.drain().collect();
        for (_, projectile) in all {
            self.discard(projectile);
        }
    }

    pub(super) fn setup(&self) -> Option<Setup> {
        self.node.get()?.read(|node| node.setup())?
    }

    pub(super) fn shift_origin(&self, offset: Vec3, dimension: &dyn Dimension) {
        if self.setup().is_none_or(|setup| setup.node.dimension().index() != dimension.index()) {
            return;
        }
        self.sweeper.take();
        for projectile in self.store.borrow_mut().flying.values_mut() {
            projectile.previous += offset;
            projectile.position += offset;
            let Some(extra) = &mut projectile.extra else { continue };
            for Pierced { contact, .. } in &mut extra.pierced {
                contact.point += offset;
                contact.centre += offset;
            }
        }
    }

    pub(super) fn unload(&self, spawner: &Spawner) {
        self.clear();
        self.drawing.take();
        self.sweeper.take();
        self.skipping.take();
        self.broad_phase.take();
        self.visuals.unload(spawner);
    }

    pub(super) fn draw(&self, spawner: &Spawner) {
        let Some(link) = self.node.get() else { return };
        let Some((setup, resources)) = link.read(|node| Some((node.setup()?, node.resources()))).flatten() else {
            return;
        };
        let share =
            if self.is_moving.get() { Engine::singleton().get_physics_interpolation_fraction() as f32 } else { 1.0 };
        let was_empty = self.count() == 0;
        // Taken out, because `set_look` may run a script. A set that is not drawn this way drops it.
        let drawing = self.drawing.take();
        if let Some(look) = resources.look
            && resources.visual_scene.is_none()
            && setup.node.is_shown()
        {
            let mut drawing = drawing.unwrap_or_else(|| setup.node.dimension().projectiles().new_drawing());
            drawing.set_look(setup.node, look);
            let as_drawn = |projectile: &Projectile<Extra>| DrawnProjectile {
                position: projectile.previous.lerp(projectile.position, share),
                velocity: projectile.velocity,
                age: projectile.age,
            };
            drawing.show(&mut self.store.borrow().flying.values().map(as_drawn));
            self.drawing.replace(Some(drawing));
        }
        let has_more_to_do = self.visuals.follow(spawner, self, &setup, resources.visual_scene, share);
        self.is_asleep.set(was_empty && !has_more_to_do && self.swept.get() == 0);
    }

    /// Dropping its data may run a script.
    fn discard(&self, projectile: Projectile<Extra>) {
        if let Some(visual) = projectile.extra.and_then(|mut extra| extra.visual.take()) {
            self.visuals.retire(visual);
        }
    }
}
