//! The scripts, animation mixers and sprites that one client runs in one pass, in the engine's place.

use std::cell::Cell;
use std::mem::discriminant;
use std::rc::Rc;

use godot::classes::animation_mixer::AnimationCallbackModeProcess as MixerMode;
use godot::classes::{AnimationMixer, AnimationPlayer};
use godot::prelude::*;
use spawn_budget_core::ticks::skipping::Span;

use super::client_state::{ClientSettings, ClientState};
use super::gate::Watch;
use super::pass::Pass;
use super::sliding::Sliding;
use super::stepping::{Callback, Stepper};
use super::subtree::subtree;
use super::{Ticks, sprites};
use crate::engine::{StateCell, direct};

/// What is run of a node. One node may have a script and one of the other two.
enum Work {
    Script(Box<Stepper>),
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
        let is_the_same_work = match (&self.work, work) {
            (Work::Script(one), Work::Script(other)) => one.has_the_plan_of(other),
            (one, other) => discriminant(one) == discriminant(other),
        };
        self.node.instance_id_unchecked() == node.instance_id() && is_the_same_work
    }

    fn is_processing(&self) -> bool {
        match (&self.work, self.pass) {
            (Work::Script(_), pass) => pass.is_on(&self.node),
            (Work::Animation(_) | Work::Sprite, Pass::Process) => self.node.is_processing_internal(),
            (Work::Animation(_) | Work::Sprite, Pass::Physics) => self.node.is_physics_processing_internal(),
        }
    }

    fn set_processing(&self, on: bool) {
        match (&self.work, self.pass) {
            (Work::Script(_), pass) => pass.switch(&self.node, on),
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
            Work::Script(_) if self.watch.is_some() => self.is_processing(),
            Work::Script(_) => self.is_taken.get(),
            Work::Sprite => self.is_taken.get() && sprites::is_playing(&self.node),
            Work::Animation(mixer) => {
                let is_stopped = mixer.clone().try_cast::<AnimationPlayer>().is_ok_and(|player| !player.is_playing());
                self.is_taken.get() && mixer.is_active() && !is_stopped && pass_of(mixer) == Some(self.pass)
            }
        }
    }

    fn is_to_be_called(&self) -> bool {
        direct::node::is_inside_tree(&self.node)
            && !self.take_from_engine()
            && self.wants_to_run()
            && direct::node::can_process(&self.node)
    }

    /// Runs user code.
    fn call(&self, span: Span, sliding: &Sliding) {
        match &self.work {
            Work::Script(stepper) if !self.is_to_be_called() => stepper.pause(),
            Work::Script(stepper) => stepper.run(span, sliding, self),
            _ if !self.is_to_be_called() => {}
            Work::Animation(mixer) => mixer.clone().advance(span.seconds),
            Work::Sprite => sprites::advance(&self.node, span.seconds, span.delta),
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

impl Callback for Task {
    fn invoke(&self, delta: f64) {
        if let Some(mut node) = direct::alive(&self.node) {
            // It fails only where the game has swapped the script for one without the callback.
            let _ = node.try_call(self.pass.callback(), &[delta.to_variant()]);
        }
    }

    fn goes_on(&self) -> bool {
        self.is_to_be_called() && !direct::object::is_queued_for_deletion(&self.node)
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

    /// Finds the client's work, in the tree's order, and keeps the tasks that it has already. If one script needs every
    /// tick, all are left to the engine: they may share their state.
    pub fn take_over(&self, client: &ClientState, pass: Pass, ticks: &Ticks) {
        let settings = client.settings.get();
        let nodes = subtree(&client.parent);
        let takes_scripts =
            settings.passes[pass as usize] && ticks.scripts.need_for_every_tick(&nodes, settings).is_none();
        let mut before = self.0.take();
        let mut wanted = Vec::new();
        for node in &nodes {
            wanted.extend(animation_of(node, pass, settings).map(|work| (node, work)));
            if takes_scripts && let Some(Ok(plan)) = ticks.scripts.plan(node, pass) {
                wanted.push((node, Work::Script(Box::new(Stepper::new(node, plan, client, &nodes)))));
            }
        }
        let mut kept = Vec::new();
        for (node, work) in &wanted {
            kept.push(take_known(&mut before, node, work));
        }
        // First, because a node whose script has changed is taken again below.
        for task in &before {
            task.hand_back();
        }
        let mut now = Vec::new();
        for ((node, work), known) in wanted.into_iter().zip(kept) {
            if let Some(task) = known {
                now.push(task);
                continue;
            }
            let is_watched =
                matches!(work, Work::Script(_)) && (settings.watches_all || ticks.scripts.may_stop_itself(node, pass));
            let watch = if is_watched { Some(ticks.gate.watch(node, pass)) } else { None };
            now.push(Task::take(node, pass, work, watch));
        }
        self.0.replace(now);
    }

    /// Runs user code, which may hand the tasks back or free their nodes. So the list is read anew for each.
    pub fn call(&self, span: Span, sliding: &Sliding) {
        for index in 0.. {
            let Some(task) = self.0.borrow().get(index).cloned() else { break };
            task.call(span, sliding);
        }
    }

    /// The most seconds that their next call may stand for.
    pub fn horizon(&self) -> f64 {
        let of_a_task = |task: &Rc<Task>| if let Work::Script(it) = &task.work { it.horizon() } else { f64::INFINITY };
        self.0.borrow().iter().map(of_a_task).fold(f64::INFINITY, f64::min)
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

fn pass_of(mixer: &AnimationMixer) -> Option<Pass> {
    match mixer.get_callback_mode_process() {
        MixerMode::IDLE => Some(Pass::Process),
        MixerMode::PHYSICS => Some(Pass::Physics),
        _ => None,
    }
}
