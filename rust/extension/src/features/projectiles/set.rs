//! One node's projectiles: firing, keeping, removing and drawing them.

use std::cell::Cell;
use std::rc::Rc;

use glam::Vec3;
use godot::classes::Engine;
use godot::prelude::*;
use spawn_budget_core::patterns::Run;
use spawn_budget_core::projectiles::{self, Details, Flight, Motion, ProjectileId, WHITE};

use super::curves::CurveCopy;
use super::dimensions::{Look, ProjectileDrawing};
use super::homing::Homing;
use super::nearness::Nearness;
use super::node::{Ammunition, Combat, Kind, ProjectileNode, Setup, Traits};
use super::patterns::{Burst, Launch};
use super::physics::Sweeper;
use super::sharing::{SetSharing, name_of};
use super::visuals::Visuals;
use crate::engine::{Link, StateCell};
use crate::lives::NodeInLife;
use crate::scenes::Instance;
use crate::sharing::Role;
use crate::space::{Contact, Dimension};
use crate::spawner::Spawner;

pub type Store = projectiles::Store<Traits, Extra>;
pub type Projectile<'a> = projectiles::Projectile<'a, Traits, Extra>;

/// What only some projectiles have.
#[derive(Default)]
pub struct Extra {
    pub data: Variant,
    pub shooter: Option<NodeInLife>,
    pub homing: Homing,
    /// What it has pierced, and what its parent had hit.
    pub passed: Vec<Passed>,
    pub pierces: usize,
    pub bounces: usize,
    pub visual: Option<Rc<Instance>>,
    /// The colour that its visual was last given.
    pub visual_color: Option<[f32; 4]>,
    /// Of its timed child pattern.
    pub child_run: Option<Box<Run>>,
}

#[derive(Clone, Copy)]
pub struct Passed {
    pub contact: Contact,
    /// `None` where the collider is no node. In its next life it is another victim.
    pub victim: Option<NodeInLife>,
    /// The member that it is, or stands in for.
    pub member: Option<i64>,
    /// The projectile's age and velocity as it pierced that. `None` for what its parent hit.
    pub then: Option<(f32, Vec3)>,
}

#[derive(Default)]
pub struct ProjectileSet {
    pub node: Cell<Option<Link<dyn ProjectileNode>>>,
    pub store: StateCell<Store>,
    pub recycled: Cell<i64>,
    pub refused: Cell<i64>,
    /// How many the last physics tick had to sweep.
    pub swept: Cell<usize>,
    pub is_present: Cell<bool>,
    /// It is empty and has nothing left to draw or prewarm. An edit wakes it, and so does a projectile.
    pub is_asleep: Cell<bool>,
    /// Whether one may have a colour or a frame, have a scale, or home in. Each spares work while it is off.
    pub is_decorated: Cell<bool>,
    pub has_scales: Cell<bool>,
    pub has_homing: Cell<bool>,
    /// Whether one has `is_changed`.
    pub has_changes: Cell<bool>,
    pub sharing: SetSharing,
    pub speed_curve: StateCell<CurveCopy>,
    /// That of those which the node fires as it is now.
    own_kind: StateCell<Option<Rc<Kind>>>,
    /// With the number of the tick that read it.
    pub(super) setup_of_tick: StateCell<(u64, Option<Setup>)>,
    /// Whether the last physics tick moved them, so that drawing has two places to go between.
    pub(super) is_moving: Cell<bool>,
    /// It and all after it have not flown yet.
    pub(super) first_new: Cell<ProjectileId>,
    pub(super) launches: StateCell<Vec<Launch>>,
    /// How many patterns have fired into it in this tick.
    pub(super) launched: Cell<usize>,
    pub(super) bursts: StateCell<Vec<Burst>>,
    drawing: StateCell<Option<Box<dyn ProjectileDrawing>>>,
    visuals: Visuals,
    /// For hits and for grazes, so that neither has to change its ball's size all the time.
    pub(super) sweepers: StateCell<Option<[Rc<dyn Sweeper>; 2]>>,
    pub(super) nearness: StateCell<Nearness>,
}

impl ProjectileSet {
    pub fn count(&self) -> usize {
        self.store.borrow().count()
    }

    pub fn is_awake(&self) -> bool {
        !self.is_asleep.get() || self.count() > 0 || self.has_launches() || !self.bursts.borrow().is_empty()
    }

    /// The same one for as long as the node's properties stay the same.
    pub fn own_kind(&self, motion: Motion, combat: Combat) -> Rc<Kind> {
        let mut own = self.own_kind.borrow_mut();
        own.take_if(|kind| kind.motion != motion || kind.traits.combat != combat);
        own.get_or_insert_with(|| Kind::new(motion, None, Traits::of(combat))).clone()
    }

    pub fn last_own_kind(&self) -> Option<Rc<Kind>> {
        self.own_kind.borrow().clone()
    }

    /// For a change that other peers cannot foresee.
    pub fn note_change(&self, details: &mut Details<Extra>) {
        details.is_changed = true;
        self.has_changes.set(true);
    }

    /// `None` if there is no room. Pass what it adds to `gone` on to `discard`.
    #[inline]
    #[expect(clippy::vec_box, reason = "the store hands them over in their boxes")]
    pub fn add(
        &self,
        ammunition: &Ammunition,
        flight: Flight,
        details: Details<Extra>,
        gone: &mut Vec<Box<Extra>>,
    ) -> Option<ProjectileId> {
        let mut store = self.store.borrow_mut();
        if ammunition.capacity == 0 || (ammunition.refuses_when_full && store.count() >= ammunition.capacity) {
            self.refused.update(|count| count + 1);
            return None;
        }
        while store.count() >= ammunition.capacity {
            if let (true, Some(oldest)) = (self.is_shared_from_here(), store.iter().next()) {
                self.note_end(name_of(oldest.id, oldest.kind, oldest.details.seed), oldest.flight.position());
            }
            store.remove_oldest(gone);
            self.recycled.update(|count| count + 1);
        }
        if details.color != WHITE || details.frame.is_some() {
            self.is_decorated.set(true);
        }
        if ammunition.kind.traits.combat.homing_rate > 0.0 {
            self.has_homing.set(true);
        }
        Some(store.add(flight, ammunition.kind.clone(), details))
    }

    pub fn remove(&self, id: ProjectileId) -> bool {
        if self.is_shared_from_here()
            && let Some(projectile) = self.store.borrow_mut().get(id)
        {
            self.note_end(name_of(id, projectile.kind, projectile.details.seed), projectile.flight.position());
        }
        self.remove_as_foreseen(id)
    }

    /// For an end that each peer comes to by itself.
    pub fn remove_as_foreseen(&self, id: ProjectileId) -> bool {
        let mut gone = Vec::new();
        let was_there = self.store.borrow_mut().remove(id, &mut gone);
        self.discard(gone);
        was_there
    }

    pub fn remove_where(&self, goes: impl FnMut(ProjectileId, &Flight, &Kind) -> bool) {
        let mut gone = Vec::new();
        self.store.borrow_mut().remove_where(&mut gone, goes);
        self.discard(gone);
    }

    /// With the patterns that play there. `see` gets each position. Returns whether it left any of the authority's.
    pub fn cancel_within(&self, centre: Vec3, radius: f32, mut see: impl FnMut(Vec3)) -> bool {
        let is_on_a_peer = self.sharing.role.get() == Role::Peer;
        let mut has_left_some = false;
        self.note_bomb(centre, radius);
        if !is_on_a_peer {
            self.end_bursts_within(centre, radius);
        }
        self.remove_where(|_, flight, kind| {
            let is_within = flight.position().distance_squared(centre) <= radius * radius.abs();
            let goes = is_within && !(is_on_a_peer && kind.traits.is_a_replica);
            has_left_some |= is_within && !goes;
            if goes {
                see(flight.position());
            }
            goes
        });
        has_left_some
    }

    fn clear(&self) {
        self.launches.take();
        self.bursts.take();
        self.remove_where(|_, _, _| true);
    }

    /// Dropping their data may run a script.
    pub fn discard(&self, gone: impl IntoIterator<Item = Box<Extra>>) {
        for mut extra in gone {
            if let Some(visual) = extra.visual.take() {
                self.visuals.retire(visual);
            }
        }
    }

    pub(super) fn setup(&self) -> Option<Setup> {
        if !self.is_present.get() {
            return None;
        }
        self.node.get()?.read(|node| node.setup())?
    }

    pub(super) fn shift_origin(&self, offset: Vec3, dimension: &dyn Dimension) {
        if self.setup().is_none_or(|setup| setup.node.dimension().index() != dimension.index()) {
            return;
        }
        self.sweepers.take();
        for burst in self.bursts.borrow_mut().iter_mut() {
            burst.muzzle.position += offset;
        }
        let mut store = self.store.borrow_mut();
        store.shift_origin(offset);
        for projectile in store.iter() {
            let Some(extra) = &mut projectile.details.extra else { continue };
            for Passed { contact, .. } in &mut extra.passed {
                contact.point += offset;
                contact.centre += offset;
            }
        }
    }

    pub(super) fn unload(&self, spawner: &Spawner) {
        self.is_present.set(false);
        self.clear();
        self.drawing.take();
        self.sweepers.take();
        self.nearness.take();
        self.setup_of_tick.take();
        self.visuals.unload(spawner);
    }

    pub(super) fn draw(&self, spawner: &Spawner) {
        let (true, Some(link)) = (self.is_present.get(), self.node.get()) else { return };
        let Some((setup, resources)) = link.read(|node| Some((node.setup()?, node.resources()))).flatten() else {
            return;
        };
        let share =
            if self.is_moving.get() { Engine::singleton().get_physics_interpolation_fraction() as f32 } else { 1.0 };
        let was_empty = self.count() == 0;
        self.show(&setup, if resources.visual_scene.is_none() { resources.look } else { None }, share);
        let has_more_to_do = self.visuals.follow(spawner, self, &setup, resources.visual_scene, share);
        self.is_asleep.set(was_empty && !has_more_to_do && self.swept.get() == 0);
    }

    /// Each is drawn that share of the way along its last stretch.
    pub(super) fn show(&self, setup: &Setup, look: Option<Look>, share: f32) {
        // Taken out, because `set_look` may run a script. A set that is not drawn this way drops it.
        let drawing = self.drawing.take();
        if let Some(look) = look
            && setup.node.is_shown()
        {
            let mut drawing = drawing.unwrap_or_else(|| setup.node.dimension().projectiles().new_drawing());
            drawing.set_look(setup.node, look, self.is_decorated.get());
            drawing.show(&mut self.store.borrow_mut(), share);
            self.drawing.replace(self.is_present.get().then_some(drawing));
        }
    }
}
