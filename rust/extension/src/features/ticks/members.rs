//! The scripts and animation mixers that one client runs in one pass, in the engine's place.

use std::cell::Cell;
use std::rc::Rc;

use godot::classes::{AnimationMixer, AnimationPlayer, Script};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::client_state::Choices;
use super::dimensions::{CharacterBody, character_body};
use super::gate::Watch;
use super::sliding::Sliding;
use super::{Pass, PassTime, Surroundings, Ticks, classes, sprites};
use crate::engine::internals::scripts::outline_of;
use crate::engine::{StateCell, Valid, direct, in_tree, name};

use godot::classes::animation_mixer::AnimationCallbackModeProcess as MixerMode;

#[derive(Clone, Copy)]
struct ScriptFacts {
    /// Whether it may switch its own processing, by pass.
    may_stop_itself: [bool; 2],
    need_for_every_tick: Option<&'static str>,
}

#[derive(Default)]
pub(super) struct Scripts(StateCell<FxHashMap<InstanceId, ScriptFacts>>);

impl Scripts {
    pub fn need_for_every_tick(&self, script: &Gd<Script>) -> Option<&'static str> {
        self.read(script).need_for_every_tick
    }

    fn read(&self, script: &Gd<Script>) -> ScriptFacts {
        let read = || {
            let outline = script.is_class("GDScript").then(|| outline_of(script)).flatten();
            let names = [["set_process", "is_processing"], ["set_physics_process", "is_physics_processing"]];
            ScriptFacts {
                need_for_every_tick: outline.as_ref().and_then(|it| it.need_for_every_tick()),
                may_stop_itself: names.map(|names| {
                    outline.as_ref().is_none_or(|outline| names.iter().any(|name| outline.mentions(name)))
                }),
            }
        };
        *self.0.borrow_mut().entry(script.instance_id()).or_insert_with(read)
    }
}

enum Work {
    /// `body` is the character that the script may slide.
    Script {
        body: Option<Rc<dyn CharacterBody>>,
    },
    Animation(Gd<AnimationMixer>),
    Sprite,
}

struct Member {
    node: Gd<Node>,
    pass: Pass,
    work: Work,
    /// With a watch, the node's own flag stays true to the game, and the gate holds the engine off.
    watch: Option<Rc<Watch>>,
    /// Without one, its flag is off in the engine and stands here.
    is_taken: Cell<bool>,
}

impl Member {
    fn flag(&self) -> bool {
        match (&self.work, self.pass) {
            (Work::Script { .. }, pass) => pass.is_on(&self.node),
            (Work::Animation(_) | Work::Sprite, Pass::Process) => self.node.is_processing_internal(),
            (Work::Animation(_) | Work::Sprite, Pass::Physics) => self.node.is_physics_processing_internal(),
        }
    }

    fn set_flag(&self, on: bool) {
        match (&self.work, self.pass) {
            (Work::Script { .. }, pass) => pass.switch(&self.node, on),
            (Work::Animation(_) | Work::Sprite, Pass::Process) => self.node.clone().set_process_internal(on),
            (Work::Animation(_) | Work::Sprite, Pass::Physics) => self.node.clone().set_physics_process_internal(on),
        }
    }

    /// True if the engine had it, and so has run it itself.
    fn take_from_engine(&self) -> bool {
        let engine_had_it = self.watch.is_none() && self.flag();
        if engine_had_it {
            self.set_flag(false);
            self.is_taken.set(true);
        }
        engine_had_it
    }

    fn wants_to_run(&self) -> bool {
        match &self.work {
            Work::Script { .. } if self.watch.is_some() => self.flag(),
            Work::Script { .. } => self.is_taken.get(),
            Work::Sprite => self.is_taken.get() && sprites::is_playing(&self.node),
            Work::Animation(mixer) => {
                let is_stopped = mixer.clone().try_cast::<AnimationPlayer>().is_ok_and(|player| !player.is_playing());
                self.is_taken.get() && mixer.is_active() && !is_stopped && pass_of(mixer) == Some(self.pass)
            }
        }
    }

    fn hand_back(&self) {
        self.watch.iter().for_each(|watch| watch.end());
        if self.watch.is_none() && self.node.is_instance_valid() && self.wants_to_run() {
            self.set_flag(true);
        }
        self.is_taken.set(false);
    }
}

impl Pass {
    pub(super) fn is_on(self, node: &Gd<Node>) -> bool {
        if self == Self::Process {
            direct::node::is_processing(node)
        } else {
            direct::node::is_physics_processing(node)
        }
    }

    pub(super) fn switch(self, node: &Gd<Node>, on: bool) {
        if self == Self::Process { node.clone().set_process(on) } else { node.clone().set_physics_process(on) }
    }

    fn callback(self) -> &'static StringName {
        if self == Self::Process { name!(c"_process") } else { name!(c"_physics_process") }
    }
}

#[derive(Default)]
pub(super) struct Members(StateCell<Vec<Rc<Member>>>);

impl Members {
    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub fn hand_back(&self) {
        self.0.take().iter().for_each(|member| member.hand_back());
    }

    /// Finds the members below `parent`, in the tree's order, and keeps those that it has already.
    pub fn take_over(&self, parent: &Gd<Node>, pass: Pass, choices: Choices, ticks: &Ticks, around: Surroundings) {
        let (mut before, mut now) = (self.0.take(), Vec::new());
        let mut pending: Vec<_> = parent.valid().map(|parent| (parent, None)).into_iter().collect();
        while let Some((node, body)) = pending.pop() {
            let children: Vec<_> = (0..node.get_child_count()).filter_map(|index| node.get_child(index)).collect();
            if node != *parent && children.iter().any(classes::is_client) {
                continue;
            }
            let body = character_body(&node).or(body);
            pending.extend(children.into_iter().rev().map(|child| (child, body.clone())));

            let runs_scripts = choices.passes[pass as usize];
            let is_throttled = |mixer: &Gd<AnimationMixer>| {
                choices.animation && pass_of(mixer) == Some(pass) && mixer.get_root_motion_track().is_empty()
            };
            let mixer = node.clone().try_cast::<AnimationMixer>().ok().filter(is_throttled);
            let script = node.get_script().filter(|_| runs_scripts && node.has_method(pass.callback()));
            let is_a_sprite = choices.sprites && pass == Pass::Process && sprites::is_sprite(&node);
            let works = mixer
                .map(Work::Animation)
                .or(is_a_sprite.then_some(Work::Sprite))
                .into_iter()
                .chain(script.is_some().then_some(Work::Script { body }));
            for work in works {
                let is_same = |member: &Rc<Member>| {
                    member.node.instance_id_unchecked() == node.instance_id()
                        && std::mem::discriminant(&member.work) == std::mem::discriminant(&work)
                };
                now.push(before.iter().position(is_same).map(|index| before.swap_remove(index)).unwrap_or_else(|| {
                    let script = script.as_ref().filter(|_| matches!(work, Work::Script { .. }));
                    let is_watched = script.is_some_and(|script| {
                        choices.watches_all || ticks.scripts.read(script).may_stop_itself[pass as usize]
                    });
                    let watch = is_watched.then(|| ticks.gate.watch(&node, pass));
                    let member = Member { node: node.clone(), pass, work, watch, is_taken: Cell::new(false) };
                    member.take_from_engine();
                    Rc::new(member)
                }));
            }
        }
        before.iter().for_each(|member| member.hand_back());
        self.0.replace(now);
        ticks.gate.build_if_needed(around);
    }

    /// Runs user code, which may hand the members back or free them.
    pub fn call(&self, seconds: f64, time: PassTime, sliding: &Sliding) {
        for member in (0..).map_while(|index| self.0.borrow().get(index).cloned()) {
            let Some(mut node) = in_tree(&member.node) else { continue };
            if member.take_from_engine() || !member.wants_to_run() || !direct::node::can_process(&node) {
                continue;
            }
            match &member.work {
                Work::Animation(mixer) => mixer.clone().advance(seconds),
                Work::Sprite => drop(sprites::advance(&node, seconds, time.delta)),
                Work::Script { body } => sliding.around(body.as_deref(), seconds / time.delta, || {
                    // It fails only where the game has swapped the script for one without the callback.
                    let _ = node.try_call(time.pass.callback(), &[seconds.to_variant()]);
                }),
            }
        }
    }
}

fn pass_of(mixer: &AnimationMixer) -> Option<Pass> {
    match mixer.get_callback_mode_process() {
        MixerMode::IDLE => Some(Pass::Process),
        MixerMode::PHYSICS => Some(Pass::Physics),
        _ => None,
    }
}
