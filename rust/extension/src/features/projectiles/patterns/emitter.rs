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
use crate::engine::{Link, StateCell, direct, emit, messages, name, random_from, scene_tree};
use crate::features::projectiles::Projectiles;
use crate::features::projectiles::flight::Tick;
use crate::features::projectiles::set::ProjectileSet;
use crate::lives::{Lives, NodeInLife};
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
    volleys_to_announce: Cell<usize>,
    has_finished: Cell<bool>,
    plays_soon: Cell<bool>,
}

pub(super) struct Playing {
    key: PatternKey,
    /// The root first.
    pub patterns: Vec<Rc<Pattern>>,
    run: Run,
    clock: f64,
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
        let run = Run::new(0.0, random_from(properties.random_seed).next_u64());
        let patterns = self.build(key, &properties);
        self.last_pose.set(None);
        self.playing.replace(patterns.map(|patterns| Playing { key, patterns, run, clock: 0.0 }));
    }

    pub fn stop(&self) {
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
        if self.plays_soon.get() {
            self.play();
        }
        self.follow_edits();
        let Some(node) = self.properties.borrow().as_ref().map(|it| it.node) else { return };
        let battery = self.battery.borrow().clone();
        if !self.is_playing() && Rc::strong_count(&battery.shift) == 1 {
            battery.aiming.look(tick);
            return;
        }
        let Some([before, now]) = self.follow_node(node, tick) else { return };
        battery.shift.set(now.position - before.position);
        let is_paused = tick.game.is_some() && !node.node().is_some_and(|node| direct::node::can_process(&node));
        if is_paused || !self.is_playing() {
            return;
        }
        // The pattern runs on its projectiles' clock, and holds still while they do.
        let time_scale = self.find_nodes(all, node).map_or(Some(1.0), |set| set.setup_in(tick).map(|it| it.time_scale));
        let seconds = tick.seconds * time_scale.unwrap_or(0.0);
        if seconds > 0.0 {
            self.advance([before, now], seconds, tick);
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

    fn advance(&self, [before, now]: [Muzzle; 2], seconds: f64, tick: &Tick) {
        let mut slot = self.playing.borrow_mut();
        let Some(Playing { patterns, run, clock, .. }) = &mut *slot else { return };
        let aiming = &patterns[0].gun.battery.aiming;
        if patterns.iter().any(|pattern| pattern.rules.aim.needs_a_target()) {
            aiming.look(tick);
        }
        let span = *clock..*clock + seconds;
        *clock = span.end;
        let share_left = |time: f64| ((*clock - time) / seconds).clamp(0.0, 1.0);
        let muzzle_at = |time| before.towards(&now, 1.0 - share_left(time) as f32);
        let target_at = |time| aiming.sighting(tick, share_left(time) * tick.seconds);
        let mut volleys = Vec::<Volley<Gun>>::new();
        let is_over = run.advance(&patterns[0], span, &muzzle_at, &target_at, &mut volleys);
        self.volleys_to_announce
            .set(volleys.iter().filter(|it| it.count() > 0 && it.pattern.gun.set().is_some()).count());
        queue(&mut volleys, *clock, seconds, None);
        if is_over {
            *slot = None;
            self.has_finished.set(true);
        }
    }

    /// Its muzzle at the start and at the end of the tick. `None` outside the tree.
    fn follow_node(&self, node: Spatial, tick: &Tick) -> Option<[Muzzle; 2]> {
        let mut now = Muzzle::of(node.frame()?, node.dimension().kind().unit());
        let last = self.last_pose.get().filter(|(number, ..)| number + 1 == tick.number);
        let (_, mut before, moved_before) = last.unwrap_or((0, now, Vec3::ZERO));
        let moved = now.position - before.position;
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
        let Some(key) = self.playing.borrow().as_ref().map(|playing| playing.key) else { return };
        if properties.pattern.is_none() {
            self.stop();
        } else if properties.pattern != Some(key) {
            self.play();
        } else {
            let patterns = self.build(key, &properties);
            let playing = self.playing.take();
            self.playing.replace(playing.zip(patterns).map(|(playing, patterns)| Playing { patterns, ..playing }));
        }
    }

    fn read_properties(&self) -> Option<EmitterProperties> {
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

    fn build(&self, key: PatternKey, properties: &EmitterProperties) -> Option<Vec<Rc<Pattern>>> {
        let dimension = properties.node.dimension().projectiles();
        let is_a_collider = |id: &InstanceId| dimension.collision_object(*id).is_some();
        let collider_above = || direct::lineage_ids(&properties.node.node()?).find(is_a_collider);
        let shooter = properties.shooter.or_else(collider_above).and_then(in_present_life);
        let battery = self.battery.borrow().clone();
        let Built { root, contains_itself } = match build(key, &battery, shooter) {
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
    fn find_nodes(&self, all: &Projectiles, node: Spatial) -> Option<Rc<ProjectileSet>> {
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
        if properties.projectiles.is_some() || properties.projectiles_group.is_empty() {
            return properties.projectiles;
        }
        Some(scene_tree()?.get_first_node_in_group(&properties.projectiles_group)?.instance_id())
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
    fn complain(&self, problem: &str) {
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
