//! A streamer's frame: finding what has come near, asking for it, and sending away what is far.

use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use spawn_budget_core::{Bounds, WorldId};

use super::authoring::are_alike;
use super::following::Follower;
use super::records::{ADDED, Presence, Record, RecordId};
use super::state::{Setup, Site, StreamerState, frame_of};
use super::{DEEPEST_DROP, Streamers};
use crate::engine::{Valid, messages};
use crate::lives::{LifeObserver, SpawnOptions};
use crate::scenes::{Footing, Measuring};
use crate::sources::Floors;
use crate::spawner::Spawner;

/// It looks around once the viewers have come this share of its ring, or after this many frames if they moved at all.
const LOOK_SHARE: f32 = 0.03;
const FRAMES_PER_LOOK: u32 = 10;
const MOST_ASKED_PER_FRAME: usize = 32;
const MOST_TRIED_PER_FRAME: usize = 256;
const CHECKS_PER_FRAME: usize = 64;
/// A file is let go after this many frames, and the time that checking every instance takes, without a record that needs it.
const FRAMES_TO_KEEP_A_FILE: u32 = 30;
/// A floor that was asked about stays this long, for what is about to be put on it.
const FRAMES_TO_KEEP_A_FLOOR: u32 = 90;

impl StreamerState {
    pub(super) fn tick(self: &Rc<Self>, spawner: &Spawner, streamers: &Streamers) -> Option<()> {
        let setup = self.setup().filter(|_| self.is_present.get())?;
        let (node, place) = (setup.node.node().filter(|node| spawner.settling.may_run(node))?, setup.node.place()?);
        let site = Site { world: place.world, frame: frame_of(setup.node), up: setup.node.dimension().up() };
        (self.site.replace(site) != site).then(|| self.look_again());
        self.frames.update(|frames| frames.wrapping_add(1));
        let (viewers, scale) = {
            let population = spawner.population.borrow();
            (!self.odometer.borrow_mut().follow(&population.viewers)).then(|| self.look_again());
            (population.viewers.of(site.world)?.positions().to_vec(), population.limits.ring_scale as f32)
        };
        self.send_away_the_far(spawner, streamers, &viewers, setup.despawn.max(setup.spawn_in) * scale);
        if setup.is_enabled {
            self.look_around(&viewers, setup.spawn_in * scale);
            self.ask_for_the_due(spawner, streamers, (&setup, &node), &viewers);
        } else {
            self.due.take();
            self.look_again();
        }
        self.tend_files(&setup, &node.valid()?);
        Some(())
    }

    /// True if all are there.
    pub(super) fn send_for_floors(&self, world: WorldId, body: Bounds) -> bool {
        let (site, records, mut are_there) = (self.site.get(), self.records.borrow(), true);
        let below = body.grown(0.1).swept(-site.up * DEEPEST_DROP).transformed(site.frame.inverse());
        records.atlas.for_each_touching(below, |id, _| {
            let Record { file, presence, .. } = &records.all[id];
            if site.world != world || file.footing() != Footing::Floor || file.has_failed() {
                return;
            }
            self.wanted_in.borrow_mut().insert(id, self.frames.get());
            if !matches!(presence, Presence::Live(_)) {
                let mut sent_for = self.sent_for.borrow_mut();
                (!sent_for.contains(&id)).then(|| sent_for.push(id));
                are_there = false;
            }
        });
        are_there
    }

    pub(super) fn measure_a_step(&self, spawner: &Spawner) -> Option<()> {
        let (file, mut measuring) = self.files.to_measure.borrow_mut().pop()?;
        let Some(measures) = measuring.step(&spawner.pool, self.setup()?.node.dimension()) else {
            self.files.to_measure.borrow_mut().push((file, measuring));
            return None;
        };
        if let Some(saved) = file.measures.get() {
            let node = self.node.get()?.node().filter(|_| !are_alike(saved, &measures))?;
            messages::warn(format!(
                "{}: the size or place of scene \"{}\" has changed since this level was saved, so it comes at the wrong \
                 distance. Open the level and save it.",
                messages::describe(&node),
                file.name.path
            ));
            return None;
        }
        file.measures.set(measures).ok()?;
        self.file_again(|record| Rc::ptr_eq(&record.file, &file));
        Some(())
    }

    fn file_again(&self, wanted: impl Fn(&Record) -> bool) {
        let mut records = self.records.borrow_mut();
        let ids: Vec<_> = records.all.iter().filter(|(_, record)| wanted(record)).map(|(id, _)| id).collect();
        ids.into_iter().for_each(|id| _ = records.edit(id, |_| ()));
        self.look_again();
    }

    fn look_around(&self, viewers: &[Vec3], ring: f32) {
        let reading = self.odometer.borrow().metres;
        let least = if self.frames.get().is_multiple_of(FRAMES_PER_LOOK) { 0.0 } else { ring * LOOK_SHARE };
        if self.looked_at.get().is_some_and(|(then, its_ring)| reading - then <= least.into() && its_ring == ring) {
            return;
        }
        self.looked_at.set(Some((reading, ring)));
        let (records, frame, mut found) = (self.records.borrow(), self.site.get().frame, Vec::new());
        for viewer in viewers {
            records.atlas.for_each_touching(
                Bounds::between(*viewer, *viewer).grown(ring).transformed(frame.inverse()),
                |id, bounds| {
                    let distance = bounds.transformed(frame).distance_to(*viewer);
                    found.extend(
                        (distance <= ring && records.all[id].presence == Presence::Away)
                            .then_some((distance.to_bits(), id)),
                    );
                },
            );
        }
        found.sort_unstable();
        self.due.replace(found.into_iter().rev().map(|(_, id)| id).collect());
    }

    fn ask_for_the_due(
        self: &Rc<Self>,
        spawner: &Spawner,
        streamers: &Streamers,
        here: (&Setup, &Gd<Node>),
        viewers: &[Vec3],
    ) {
        let (mut not_yet, mut asked) = (Vec::new(), 0);
        self.sent_for.take().into_iter().for_each(|id| _ = self.ask_for(id, spawner, streamers, here, viewers));
        while asked < MOST_ASKED_PER_FRAME && not_yet.len() < MOST_TRIED_PER_FRAME {
            let Some(id) = self.due.borrow_mut().pop() else { break };
            match self.ask_for(id, spawner, streamers, here, viewers) {
                Some(()) => asked += 1,
                None => not_yet.push(id),
            }
        }
        // Those that must wait go to the back, so that they hold up no others.
        self.due.borrow_mut().splice(0..0, not_yet.into_iter().rev());
    }

    /// `None` if it has to wait: for its file, its floor or room.
    fn ask_for(
        self: &Rc<Self>,
        id: RecordId,
        spawner: &Spawner,
        streamers: &Streamers,
        (setup, node): (&Setup, &Gd<Node>),
        viewers: &[Vec3],
    ) -> Option<()> {
        let is_wanted =
            |it: &&Record| it.presence == Presence::Away && !it.file.has_failed() && it.parent.get().is_some();
        let read = |it: &Record| (it.file.clone(), it.parent, it.frame(), it.bounds_at(it.frame()), it.name.clone());
        let Some((file, parent, frame, bounds, name)) = self.records.borrow().all.get(id).filter(is_wanted).map(read)
        else {
            return Some(());
        };
        let (site, dimension) = (self.site.get(), setup.node.dimension());
        file.needed_in.set(self.frames.get());
        let scene = file.scene(&*node.valid()?, dimension.kind(), false)?;
        let is_new = || !self.files.to_measure.borrow().iter().any(|(other, _)| Rc::ptr_eq(other, &file));
        if file.is_to_be_checked.take() || (file.measures.get().is_none() && is_new()) {
            self.files.to_measure.borrow_mut().insert(0, (file.clone(), Measuring::of(&spawner.pool.scene(&scene))));
        }
        file.measures.get()?;
        let (bounds, pose) = (bounds.transformed(site.frame), dimension.pose_of(site.frame * frame));
        (file.footing() != Footing::Body || streamers.has_floor_under(site.world, bounds)).then_some(())?;
        let options = SpawnOptions {
            parent,
            weight: setup.weight,
            group: setup.group.clone(),
            is_staged: setup.is_staged,
            // A ceiling must not take the ground from under anyone.
            essential: file.footing() == Footing::Floor,
            ..SpawnOptions::plain(Some(scene), pose)
        };
        let name = GString::from(&name.rsplit('/').next()?.replace(ADDED, "Added_"));
        let nearest_point =
            viewers.iter().min_by_key(|it| bounds.distance_to(**it).to_bits()).map(|it| bounds.nearest_to(*it))?;
        let cause = node.valid().filter(|_| self.is_present.get())?;
        let observer: Rc<dyn LifeObserver> = Follower::new(self, id);
        let options = SpawnOptions { is_direct_child: true, name: Some(name), observer: Some(observer), ..options };
        let request = spawner.spawning.enqueue_observed(options, &cause, nearest_point)?;
        self.records.borrow_mut().edit(id, |record| record.presence = Presence::Waiting(request));
        let mut active = self.active.borrow_mut();
        (!active.contains(&id)).then(|| active.push(id));
        Some(())
    }

    /// Where it is now, in the world.
    fn bounds_of(&self, spawner: &Spawner, record: &Record) -> Bounds {
        let live = if let Presence::Live(life) = record.presence { spawner.lives.instance(life) } else { None };
        record.bounds_at(live.and_then(|it| it.frame()).unwrap_or(self.site.get().frame * record.frame()))
    }

    pub(super) fn has_a_body_on(&self, spawner: &Spawner, world: WorldId, floor: Bounds) -> bool {
        let (site, records) = (self.site.get(), self.records.borrow());
        let is_a_body = |it: &&Record| {
            it.file.footing() == Footing::Body && matches!(it.presence, Presence::Waiting(_) | Presence::Live(_))
        };
        let is_on_it =
            |it: &Record| self.bounds_of(spawner, it).grown(0.1).swept(-site.up * DEEPEST_DROP).touches(&floor);
        site.world == world
            && self.active.borrow().iter().filter_map(|id| records.all.get(*id)).filter(is_a_body).any(is_on_it)
    }

    fn send_away_the_far(&self, spawner: &Spawner, streamers: &Streamers, viewers: &[Vec3], ring: f32) {
        self.wanted_in.borrow_mut().retain(|_, then| self.frames.get().wrapping_sub(*then) < FRAMES_TO_KEEP_A_FLOOR);
        let checks = CHECKS_PER_FRAME.max(self.active.borrow().len() / 8).min(self.active.borrow().len());
        for _ in 0..checks {
            self.cursor.update(|cursor| (cursor + 1) % self.active.borrow().len().max(1));
            let (Some(id), records) = (self.active.borrow().get(self.cursor.get()).copied(), self.records.borrow())
            else {
                break;
            };
            let Some(record) =
                records.all.get(id).filter(|it| matches!(it.presence, Presence::Waiting(_) | Presence::Live(_)))
            else {
                self.active.borrow_mut().swap_remove(self.cursor.get());
                continue;
            };
            record.file.needed_in.set(self.frames.get());
            let (bounds, presence, is_floor) =
                (self.bounds_of(spawner, record), record.presence, record.file.footing() == Footing::Floor);
            drop(records);
            let is_stood_on = || streamers.is_stood_on(spawner, self.site.get(), bounds);
            match presence {
                _ if viewers.iter().any(|viewer| bounds.distance_to(*viewer) <= ring) => {}
                _ if self.wanted_in.borrow().contains_key(&id) => {}
                Presence::Live(life) if !(is_floor && is_stood_on()) => spawner.population.borrow_mut().banish(life),
                Presence::Waiting(request) if !is_floor || self.due.borrow().is_empty() => {
                    _ = spawner.requests.cancel(request)
                }
                _ => {}
            }
        }
    }

    fn tend_files(&self, setup: &Setup, node: &Gd<Node>) {
        if self.frames.get() % FRAMES_TO_KEEP_A_FILE == 1 {
            for file in self.files.all() {
                if !setup.loads_on_demand {
                    node.valid().map(|node| file.scene(&node, setup.node.dimension().kind(), true));
                } else if self.frames.get().wrapping_sub(file.needed_in.get()) > FRAMES_TO_KEEP_A_FILE {
                    file.let_go(false);
                }
            }
        }
    }
}
