//! One emitter's running state.

use std::cell::Cell;
use std::rc::Rc;

use glam::Vec3;
use godot::prelude::*;
use rand::Rng;
use spawn_budget_core::patterns::{Built, MOST_DEPTH, Muzzle, Run, Volley};
use spawn_budget_core::projectiles::is_a_jump;

use super::emitter_node::{EmitterNode, EmitterProperties};
use super::gun::{Battery, Gun, Pattern, PatternKey, build};
use super::launching::queue;
use crate::classes::Running;
use crate::engine::{Link, StateCell, direct, emit, messages, name, random_from};
use crate::features::projectiles::Projectiles;
use crate::features::projectiles::flight::Tick;
use crate::features::projectiles::set::ProjectileSet;
use crate::features::projectiles::sharing::{Cueing, Playback};
use crate::lives::{Lives, NodeInLife};
use crate::sharing::Role;
use crate::space::{Dimension, Spatial};

#[derive(Default)]
pub struct Emitter {
    pub node: Cell<Option<Link<dyn EmitterNode>>>,
    /// Whether `properties` has to be read again.
    pub is_edited: Cell<bool>,
    pub(super) properties: StateCell<Option<EmitterProperties>>,
    /// Each life of a pooled emitter has its own, so that the last one's projectiles are not carried along.
    battery: StateCell<Rc<Battery>>,
    pub(super) playing: StateCell<Option<Playing>>,
    /// As of the last tick, with how far it had come in that.
    last_pose: Cell<Option<(u64, Muzzle, Vec3)>>,
    pub(super) volleys_to_announce: Cell<usize>,
    pub(super) has_finished: Cell<bool>,
    plays_soon: Cell<bool>,
    pub autoplays: Cell<bool>,
    pub role: Cell<Role>,
    pub cueing: StateCell<Cueing>,
    pub playback: StateCell<Playback>,
}

pub(super) struct Playing {
    key: PatternKey,
    /// The root first.
    pub patterns: Vec<Rc<Pattern>>,
    pub run: Run,
    clock: f64,
    /// In co-op.
    tag: Option<u32>,
}

impl Emitter {
    pub fn is_playing(&self) -> bool {
        self.plays_soon.get() || self.playing.borrow().is_some()
    }

    /// In the next tick, by when a `_ready` has set it up.
    pub fn play_soon(&self) {
        self.plays_soon.set(true);
    }

    /// From the start. A pattern that is refused gets a message, and nothing plays.
    pub fn play(&self) {
        self.stop();
        let Some(properties) = self.read_properties() else { return };
        let Some(key) = properties.pattern else {
            return self.complain("it has no pattern, so it fires nothing. Set pattern");
        };
        let seed = random_from(properties.random_seed).next_u64();
        let tag = if self.role.get() == Role::Authority { Some(random_from(0).next_u32()) } else { None };
        self.begin(key, seed, tag, &properties);
        if let (Some(tag), true) = (tag, self.is_playing()) {
            let path = direct::from_id::<Resource>(key.0.id).map(|pattern| pattern.get_path().to_string());
            self.cueing.borrow_mut().note_start(seed, tag, path.unwrap_or_default());
        }
    }

    pub(super) fn begin(&self, key: PatternKey, seed: u64, tag: Option<u32>, properties: &EmitterProperties) {
        let patterns = self.build(key, tag, properties);
        self.last_pose.set(None);
        self.playing.replace(patterns.map(|patterns| Playing {
            key,
            patterns,
            run: Run::new(0.0, seed),
            clock: 0.0,
            tag,
        }));
    }

    pub fn stop(&self) {
        self.cueing.borrow_mut().note_stop();
        self.playing.take();
        self.has_finished.set(false);
        self.plays_soon.set(false);
    }

    /// Its projectiles stay where they are.
    pub fn leave(&self) {
        self.battery.borrow().shift.set(Vec3::ZERO);
        self.volleys_to_announce.set(0);
        self.is_edited.set(true);
    }

    pub fn forget_last_life(&self) {
        self.stop();
        self.battery.take();
    }

    pub fn has_work(&self) -> bool {
        let battery = self.battery.borrow();
        self.is_playing()
            || self.is_edited.get()
            || self.playback.borrow().has_news()
            || Rc::strong_count(&battery) > 1
            || Rc::strong_count(&battery.shift) > 1
            || battery.aiming.target.get().is_some()
    }

    pub fn shift_origin(&self, offset: Vec3, dimension: &dyn Dimension) {
        if let Some((tick, mut muzzle, moved)) = self.last_pose.get()
            && muzzle.dimension == dimension.kind().unit()
        {
            muzzle.position += offset;
            self.last_pose.set(Some((tick, muzzle, moved)));
            self.battery.borrow().aiming.forget();
        }
    }

    pub fn tick(&self, all: &Projectiles, tick: &Tick) {
        if self.plays_soon.take() && self.role.get() != Role::Peer {
            self.play();
        }
        self.follow_edits();
        let Some(node) = self.properties.borrow().as_ref().map(|it| it.node) else { return };
        let battery = self.battery.borrow().clone();
        if self.role.get() == Role::Peer {
            self.follow_node(node, tick, &battery);
            return self.follow_the_authority(all, node, tick);
        }
        if !self.is_playing() && Rc::strong_count(&battery.shift) == 1 {
            battery.aiming.look(tick);
            return;
        }
        if let Some(muzzles) = self.follow_node(node, tick, &battery)
            && self.is_playing()
        {
            match self.seconds_in(all, node, tick).filter(|seconds| *seconds > 0.0) {
                Some(seconds) => self.advance(muzzles, seconds, tick),
                None => self.cueing.borrow_mut().note_pause(),
            }
        }
        if battery.aiming.has_missed_it.take() {
            self.complain_of_target();
        }
    }

    /// After the projectiles of this tick exist. Runs user code.
    pub fn announce(&self) {
        let Some(node) = self.node.get() else { return };
        let volleys = self.volleys_to_announce.take();
        if volleys > 0 && direct::object::has_connections(&node.id, name!(c"volley_fired")) {
            for _ in 0..volleys {
                emit(node.id, name!(c"volley_fired"), &[]);
            }
        }
        if self.has_finished.take() {
            emit(node.id, name!(c"finished"), &[]);
        }
    }

    /// Whether it or one of its patterns has been edited since it last looked.
    fn is_outdated(&self) -> bool {
        let has_old_patterns = |playing: &Playing| playing.patterns.iter().any(|pattern| pattern.gun.is_outdated());
        self.is_edited.get() || self.playing.borrow().as_ref().is_some_and(has_old_patterns)
    }

    /// The length of the tick on its projectiles' clock. `None` while it or they are paused.
    pub(super) fn seconds_in(&self, all: &Projectiles, node: Spatial, tick: &Tick) -> Option<f64> {
        if tick.game.is_some() && self.role.get() != Role::Peer && !direct::node::can_process(&node.node()?) {
            return None;
        }
        let time_scale = self.find_nodes(all, node).map_or(Some(1.0), |set| set.time_scale_in(tick))?;
        Some(tick.seconds * time_scale)
    }

    fn advance(&self, [before, now]: [Muzzle; 2], seconds: f64, tick: &Tick) {
        let mut slot = self.playing.borrow_mut();
        let Some(Playing { patterns, run, clock, .. }) = &mut *slot else { return };
        let aiming = &patterns[0].gun.battery.aiming;
        let aims = patterns.iter().any(|pattern| pattern.rules.aim.needs_a_target());
        let is_sighted = aims && aiming.look(tick).is_some();
        let span = *clock..*clock + seconds;
        *clock = span.end;
        let share_left = |time: f64| ((*clock - time) / seconds).clamp(0.0, 1.0);
        let muzzle_at = |time| before.towards(&now, 1.0 - share_left(time) as f32);
        let target_at = |time| aiming.sighting(tick, share_left(time) * seconds, seconds / tick.seconds);
        let mut volleys = Vec::<Volley<Gun>>::new();
        let is_over = run.advance(&patterns[0], span, &muzzle_at, &target_at, &mut volleys);
        self.volleys_to_announce
            .set(volleys.iter().filter(|it| it.count() > 0 && it.pattern.gun.set().is_some()).count());
        if self.role.get() == Role::Authority {
            let at = volleys.first().map_or(*clock, |volley| volley.time.max(0.0));
            let target = if is_sighted { target_at(at) } else { None };
            self.cueing.borrow_mut().note_tick([at, *clock], !volleys.is_empty(), &muzzle_at(at), target);
        }
        queue(&mut volleys, *clock, seconds, None);
        if is_over {
            *slot = None;
            self.cueing.borrow_mut().note_stop();
            self.has_finished.set(true);
        }
    }

    /// Its muzzle at the start and at the end of the tick. `None` outside the tree.
    fn follow_node(&self, node: Spatial, tick: &Tick, battery: &Battery) -> Option<[Muzzle; 2]> {
        let mut now = Muzzle::of(node.frame()?, node.dimension().kind().unit());
        let last = self.last_pose.get().filter(|(number, ..)| number + 1 == tick.number);
        let (_, mut before, moved_before) = last.unwrap_or((0, now, Vec3::ZERO));
        let moved = now.position - before.position;
        battery.shift.set(if moved.is_finite() { moved } else { Vec3::ZERO });
        if is_a_jump(moved, moved_before) {
            before = now;
        } else if tick.seconds > 0.0 {
            now.velocity = moved / tick.seconds as f32;
        }
        self.last_pose.set(Some((tick.number, now, moved)));
        Some([before, now])
    }

    /// An edited pattern goes on from where it is, and another one begins.
    fn follow_edits(&self) {
        if !self.is_outdated() {
            return;
        }
        let Some(properties) = self.read_properties() else { return };
        let Some((key, tag)) = self.playing.borrow().as_ref().map(|playing| (playing.key, playing.tag)) else { return };
        let is_another = properties.pattern != Some(key) && self.role.get() != Role::Peer;
        if is_another && properties.pattern.is_none() {
            self.stop();
        } else if is_another {
            self.play();
        } else {
            let patterns = self.build(key, tag, &properties);
            let playing = self.playing.take();
            self.playing.replace(playing.zip(patterns).map(|(playing, patterns)| Playing { patterns, ..playing }));
        }
    }

    pub(super) fn read_properties(&self) -> Option<EmitterProperties> {
        let properties = self.node.get()?.read(|node| node.properties())?;
        let aiming = &self.battery.borrow().clone().aiming;
        let known = aiming.target.get().filter(|(_, life)| life.id() == properties.target.map(|(_, id)| id));
        // A target that is set again may be in a new life by now.
        let target = properties.target.and_then(|(spatial, id)| Some((spatial, in_present_life(id)?)));
        aiming.target.set(if self.is_edited.take() { target.or(known) } else { known.or(target) });
        aiming.group.replace(properties.target_group.clone());
        aiming.emitter.set(Some(properties.node));
        self.properties.replace(Some(properties.clone()));
        Some(properties)
    }

    fn build(&self, key: PatternKey, tag: Option<u32>, properties: &EmitterProperties) -> Option<Vec<Rc<Pattern>>> {
        let shooter = properties.shooter().and_then(in_present_life);
        let battery = self.battery.borrow().clone();
        let Built { root, contains_itself } = match build(key, &battery, shooter, tag) {
            Ok(built) => built,
            Err(refusal) => {
                self.complain(&format!("its pattern is not played, because {refusal}"));
                return None;
            }
        };
        let patterns = root.all();
        if contains_itself {
            self.complain(&format!(
                "its pattern contains itself, so it ends {MOST_DEPTH} deep or at the node's capacity. To repeat it, set loops"
            ));
            for pattern in &patterns {
                pattern.gun.refuses_when_full.set(true);
            }
        }
        Some(patterns)
    }

    /// Gives each pattern its projectile node, with a message for one that has none. Returns the first.
    pub(super) fn find_nodes(&self, all: &Projectiles, node: Spatial) -> Option<Rc<ProjectileSet>> {
        let is_lacking = |pattern: &&Rc<Pattern>| pattern.rules.count > 0 && pattern.gun.set().is_none();
        let lacking: Vec<_> = self.playing.borrow().as_ref()?.patterns.iter().filter(is_lacking).cloned().collect();
        for pattern in lacking {
            let Gun { path, set, .. } = &pattern.gun;
            let found = self.node_of(&pattern.gun).and_then(|id| all.set_of(id));
            let is_alike = |set: &Rc<ProjectileSet>| {
                set.setup().is_some_and(|it| it.node.dimension().index() == node.dimension().index())
            };
            if let Some(found) = found.filter(is_alike) {
                set.replace(Rc::downgrade(&found));
                continue;
            }
            let class = node.dimension().projectiles().class_name();
            self.complain(&if path.is_empty() {
                format!("it has no projectile node, so it fires nothing. Set projectiles to a {class} in the tree")
            } else {
                format!("there is no {class} at \"{path}\", so that pattern fires nothing. Give its projectiles a path from the emitter")
            });
        }
        self.playing.borrow().as_ref()?.patterns.iter().find_map(|pattern| pattern.gun.set())
    }

    pub(super) fn node_of(&self, gun: &Gun) -> Option<InstanceId> {
        let properties = self.properties.borrow().clone()?;
        if !gun.path.is_empty() {
            return Some(properties.node.node()?.get_node_or_null(&gun.path)?.instance_id());
        }
        properties.own_projectiles()
    }

    fn complain_of_target(&self) {
        let Some(properties) = self.properties.borrow().clone() else { return };
        if properties.target.is_some() {
            self.complain(
                "its target has been freed or has left the tree, so it aims forward. Set target again, or stop it",
            );
        } else if properties.target_group.is_empty() {
            self.complain(
                "its pattern aims at a target and it has none, so it aims forward. Set target or target_group",
            );
        }
    }

    /// In the editor, its warnings say all this.
    pub(super) fn complain(&self, problem: &str) {
        if let Some(node) = self.node.get().and_then(|link| link.node())
            && !godot::classes::Engine::singleton().is_editor_hint()
        {
            messages::warn(format!("{}: {problem}.", messages::describe(&node)));
        }
    }
}

fn in_present_life(node: InstanceId) -> Option<NodeInLife> {
    Some(NodeInLife::new(&direct::from_id(node)?, Lives::current().as_deref()))
}
