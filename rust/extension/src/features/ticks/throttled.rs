//! The scripts, animation mixers and sprites that one client runs in one pass, in the engine's place.

use std::cell::Cell;
use std::mem::discriminant;
use std::rc::Rc;

use godot::classes::animation_mixer::AnimationCallbackModeProcess as MixerMode;
use godot::classes::{AnimationMixer, AnimationPlayer, Script};
use godot::prelude::*;

use super::client_state::ClientSettings;
use super::dimensions::{CharacterBody, character_body};
use super::gate::Watch;
use super::pass::{Pass, PassTime};
use super::sliding::Sliding;
use super::{Ticks, classes, sprites};
use crate::engine::{StateCell, Valid, direct, in_tree};

/// What is run of a node. One node may have a script and one of the other two.
enum Work {
    /// `body` is the character that the script may slide.
    Script {
        body: Option<Rc<dyn CharacterBody>>,
    },
    Animation(Gd<AnimationMixer>),
    Sprite,
}

/// One piece of work, taken from the engine.
struct Task {
    node: Gd<Node>,
    pass: Pass,
    work: Work,
    /// With a watch, the node's processing stays as the game set it, and the `Gate` keeps the engine from calling it.
    watch: Option<Rc<Watch>>,
    /// Without one, its processing is switched off in the engine, and this says that it was on.
    is_taken: Cell<bool>,
}

impl Task {
    fn take(node: &Gd<Node>, pass: Pass, work: Work, watch: Option<Rc<Watch>>) -> Rc<Self> {
        let task = Self { node: node.clone(), pass, work, watch, is_taken: Cell::new(false) };
        task.take_from_engine();
        Rc::new(task)
    }

    fn is_for(&self, node: &Gd<Node>, work: &Work) -> bool {
        self.node.instance_id_unchecked() == node.instance_id() && discriminant(&self.work) == discriminant(work)
    }

    fn is_processing(&self) -> bool {
        match (&self.work, self.pass) {
            (Work::Script { .. }, pass) => pass.is_on(&self.node),
            (Work::Animation(_) | Work::Sprite, Pass::Process) => self.node.is_processing_internal(),
            (Work::Animation(_) | Work::Sprite, Pass::Physics) => self.node.is_physics_processing_internal(),
        }
    }

    fn set_processing(&self, on: bool) {
        match (&self.work, self.pass) {
            (Work::Script { .. }, pass) => pass.switch(&self.node, on),
            (Work::Animation(_) | Work::Sprite, Pass::Process) => self.node.clone().set_process_internal(on),
            (Work::Animation(_) | Work::Sprite, Pass::Physics) => self.node.clone().set_physics_process_internal(on),
        }
    }

    /// Switches its processing off. True if that was on, so that the engine has run it in this pass.
    fn take_from_engine(&self) -> bool {
        let engine_had_it = self.watch.is_none() && self.is_processing();
        if engine_had_it {
            self.set_processing(false);
            self.is_taken.set(true);
        }
        engine_had_it
    }

    fn wants_to_run(&self) -> bool {
        match &self.work {
            Work::Script { .. } if self.watch.is_some() => self.is_processing(),
            Work::Script { .. } => self.is_taken.get(),
            Work::Sprite => self.is_taken.get() && sprites::is_playing(&self.node),
            Work::Animation(mixer) => {
                let is_stopped = mixer.clone().try_cast::<AnimationPlayer>().is_ok_and(|player| !player.is_playing());
                self.is_taken.get() && mixer.is_active() && !is_stopped && pass_of(mixer) == Some(self.pass)
            }
        }
    }

    fn hand_back(&self) {
        if let Some(watch) = &self.watch {
            watch.end();
        } else if self.node.is_instance_valid() && self.wants_to_run() {
            self.set_processing(true);
        }
        self.is_taken.set(false);
    }
}

/// All of one client's in one pass.
#[derive(Default)]
pub(super) struct Tasks(StateCell<Vec<Rc<Task>>>);

impl Tasks {
    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub fn hand_back(&self) {
        for task in &self.0.take() {
            task.hand_back();
        }
    }

    /// Finds the work at and below `parent`, in the tree's order, and keeps the tasks that it has already. A node that
    /// has a client of its own is left to that.
    pub fn take_over(&self, parent: &Gd<Node>, pass: Pass, settings: ClientSettings, ticks: &Ticks) {
        let mut before = self.0.take();
        let mut now = Vec::new();
        let mut pending = Vec::new();
        if let Some(parent) = parent.valid() {
            pending.push((parent, None));
        }
        while let Some((node, body)) = pending.pop() {
            let children: Vec<_> = (0..node.get_child_count()).filter_map(|index| node.get_child(index)).collect();
            if node != *parent && children.iter().any(classes::is_client) {
                continue;
            }
            let body = character_body(&node).or(body);
            pending.extend(children.into_iter().rev().map(|child| (child, body.clone())));

            let animation = animation_of(&node, pass, settings);
            let script = script_of(&node, pass, settings);
            if let Some(work) = animation {
                now.push(take_known(&mut before, &node, &work).unwrap_or_else(|| Task::take(&node, pass, work, None)));
            }
            if let Some(script) = script {
                let work = Work::Script { body };
                now.push(take_known(&mut before, &node, &work).unwrap_or_else(|| {
                    let is_watched = settings.watches_all || ticks.scripts.may_stop_itself(&script, pass);
                    let watch = if is_watched { Some(ticks.gate.watch(&node, pass)) } else { None };
                    Task::take(&node, pass, work, watch)
                }));
            }
        }
        for task in &before {
            task.hand_back();
        }
        self.0.replace(now);
    }

    /// Runs user code, which may hand the tasks back or free their nodes. So the list is read anew for each.
    pub fn call(&self, seconds: f64, time: PassTime, sliding: &Sliding) {
        for index in 0.. {
            let Some(task) = self.0.borrow().get(index).cloned() else { break };
            let Some(mut node) = in_tree(&task.node) else { continue };
            if task.take_from_engine() || !task.wants_to_run() || !direct::node::can_process(&node) {
                continue;
            }
            match &task.work {
                Work::Animation(mixer) => mixer.clone().advance(seconds),
                Work::Sprite => sprites::advance(&node, seconds, time.delta),
                Work::Script { body } => sliding.around(body.as_deref(), seconds / time.delta, || {
                    // It fails only where the game has swapped the script for one without the callback.
                    let _ = node.try_call(time.pass.callback(), &[seconds.to_variant()]);
                }),
            }
        }
    }
}

fn take_known(known: &mut Vec<Rc<Task>>, node: &Gd<Node>, work: &Work) -> Option<Rc<Task>> {
    let index = known.iter().position(|task| task.is_for(node, work))?;
    Some(known.swap_remove(index))
}

/// A mixer with root motion is left to the engine.
fn animation_of(node: &Gd<Node>, pass: Pass, settings: ClientSettings) -> Option<Work> {
    if let Ok(mixer) = node.clone().try_cast::<AnimationMixer>() {
        let is_throttled =
            settings.animation && pass_of(&mixer) == Some(pass) && mixer.get_root_motion_track().is_empty();
        return is_throttled.then_some(Work::Animation(mixer));
    }
    (settings.sprites && pass == Pass::Process && sprites::is_sprite(node)).then_some(Work::Sprite)
}

fn script_of(node: &Gd<Node>, pass: Pass, settings: ClientSettings) -> Option<Gd<Script>> {
    let script = node.get_script()?;
    (settings.passes[pass as usize] && node.has_method(pass.callback())).then_some(script)
}

fn pass_of(mixer: &AnimationMixer) -> Option<Pass> {
    match mixer.get_callback_mode_process() {
        MixerMode::IDLE => Some(Pass::Process),
        MixerMode::PHYSICS => Some(Pass::Physics),
        _ => None,
    }
}
