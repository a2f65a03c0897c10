//! What the crowds of one world share: their simulation, and the readers that keep its copy of the level up to date.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::WorldId;
use spawn_budget_core::crowds::{Access, Crowd, KindId, Simulation, Threads};

use super::dimensions::Lamps;
use super::look::{Reach, View};
use super::readers::{NavmeshReader, Reading, WallReader, ticks_per_round};
use super::state::CrowdState;
use crate::engine::StateCell;
use crate::space::{Dimension, Spatial};
use crate::spawner::Spawner;

/// A search for a way out fetches tiles as it comes to them, at most so often.
const MOST_FETCHES: usize = 24;

/// Pickups, and the members that another peer moves, heed nothing and nobody heeds them. So each have a simulation
/// apart, in which a tick does little.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Walkers,
    Pickups,
    Mirrors,
}

/// The default is that of a crowd which is outside the tree, and has one to itself.
#[derive(Default)]
pub struct CrowdWorld {
    pub id: Option<WorldId>,
    pub purpose: Purpose,
    pub simulation: StateCell<Simulation>,
    pub dimension: Option<&'static dyn Dimension>,
    /// By kind.
    crowds: StateCell<Vec<Weak<CrowdState>>>,
    walls: StateCell<Option<Box<dyn WallReader>>>,
    /// `None` while no crowd uses navigation.
    navmesh: StateCell<Option<Box<dyn NavmeshReader>>>,
    has_a_new_crowd: Cell<bool>,
    lamps: StateCell<Lamps>,
}

impl CrowdWorld {
    pub fn new(id: WorldId, node: Spatial, purpose: Purpose) -> Self {
        Self { id: Some(id), purpose, dimension: Some(node.dimension()), ..Self::default() }
    }

    pub fn set_crowd(&self, KindId(kind): KindId, crowd: Weak<CrowdState>) {
        self.has_a_new_crowd.set(self.has_a_new_crowd.get() || crowd.strong_count() > 0);
        let mut crowds = self.crowds.borrow_mut();
        let count = crowds.len().max(kind + 1);
        crowds.resize(count, Weak::new());
        crowds[kind] = crowd;
    }

    pub fn crowd(&self, KindId(kind): KindId) -> Option<Rc<CrowdState>> {
        self.crowds.borrow().get(kind)?.upgrade()
    }

    pub fn crowds(&self) -> Vec<Rc<CrowdState>> {
        self.crowds_that(|_| true)
    }

    pub fn crowds_that(&self, is_wanted: impl Fn(&CrowdState) -> bool) -> Vec<Rc<CrowdState>> {
        self.crowds.borrow().iter().filter_map(Weak::upgrade).filter(|crowd| is_wanted(crowd)).collect()
    }

    pub fn has_crowds(&self) -> bool {
        self.crowds.borrow().iter().any(|crowd| crowd.strong_count() > 0)
    }

    /// One of its crowds.
    pub fn node(&self) -> Option<Spatial> {
        self.crowds.borrow().iter().find_map(|crowd| crowd.upgrade()?.spatial.get())
    }

    pub fn collider_of(&self, solid: u64) -> Option<InstanceId> {
        self.walls.borrow().as_ref()?.collider_of(solid)
    }

    pub fn shift_origin(&self, offset: Vec3) {
        self.walls.take();
        self.navmesh.take();
        self.simulation.borrow_mut().shift_origin(offset);
    }

    /// One physics tick's share of reading the level.
    pub fn read_level(&self, spawner: &Spawner, seconds: f32) {
        let uses_navigation = self.simulation.borrow().uses_navigation();
        self.reading(spawner, |reading, walls| {
            let mut navmesh = self.navmesh.take();
            if uses_navigation {
                let navmesh = navmesh.get_or_insert_with(|| reading.node.dimension().crowds().new_navmesh_reader());
                if self.has_a_new_crowd.take() {
                    navmesh.look_again();
                }
                navmesh.watch(reading, ticks_per_round(seconds));
            } else if navmesh.take().is_some() {
                self.simulation.borrow_mut().forget_navigation();
            }
            self.navmesh.replace(navmesh);
            walls.watch(reading, ticks_per_round(seconds));
            walls.fetch_tiles(reading);
        });
    }

    /// Whether a chaser of that crowd could get from the point to a target. Only in the physics tick.
    pub fn find_access(&self, spawner: &Spawner, kind: KindId, ask: impl Fn(&mut Crowd) -> Access) -> Access {
        if self.has_a_new_crowd.get() || self.navmesh.borrow().is_none() {
            let mut simulation = self.simulation.borrow_mut();
            simulation.navmesh.is_incomplete = simulation.uses_navigation();
        }
        for _ in 0..MOST_FETCHES {
            let access = ask(&mut self.simulation.borrow_mut().crowd(kind));
            if access != Access::LacksTiles {
                return access;
            }
            self.reading(spawner, |reading, walls| walls.fetch_tiles(reading));
        }
        Access::LacksTiles
    }

    /// The reader is taken out meanwhile, because a message may reach a script.
    fn reading(&self, spawner: &Spawner, read: impl FnOnce(&Reading, &mut dyn WallReader)) {
        let Some(node) = self.node() else { return };
        let is_stand_in = |root| {
            let life = spawner.lives.present_life_of(root);
            life.is_some_and(|life| self.crowds().iter().any(|crowd| crowd.member_with(life).is_some()))
        };
        let mask = self.simulation.borrow().heeded_layers();
        let mut walls = self.walls.take().unwrap_or_else(|| node.dimension().crowds().new_wall_reader());
        read(&Reading { simulation: &self.simulation, node, mask, is_stand_in: &is_stand_in }, &mut *walls);
        self.walls.replace(Some(walls));
    }

    /// Runs no user code, which could change the lists of those in view.
    pub fn draw(&self, spawner: &Spawner, threads: &Threads) {
        let crowds = self.crowds();
        let Some(reach) = crowds.iter().filter_map(|crowd| crowd.drawn_reach()).reduce(Reach::max) else { return };
        let population = spawner.population.borrow();
        let viewers = self.id.and_then(|id| population.viewers.of(id));
        let camera = viewers.and_then(|viewers| viewers.first_camera());
        self.simulation.borrow_mut().list_visible(viewers, reach.with_shadow, threads);
        drop(population);
        let mut lamps = self.lamps.take();
        if let Some(node) = self.node() {
            lamps.watch(node, reach.own);
        }
        for crowd in crowds {
            crowd.draw(View { camera, districts: lamps.districts.as_ref(), threads });
        }
        self.lamps.replace(lamps);
    }
}
