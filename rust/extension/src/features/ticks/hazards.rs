//! What would come out differently at a lower rate. A client with any of it is left at full rate.

use std::rc::Rc;

use godot::classes::animation::TrackType;
use godot::classes::{Animation, AnimationMixer};
use godot::prelude::*;

use super::client_state::ClientState;
use super::dimensions::{CharacterBody, character_body};
use super::{Ticks, classes};
use crate::engine::{direct, name};

const ROOT_MOTION: &str = "it has root motion, which is read once for each frame of the animation.";
const WINDOW: &str =
    "its animation has keys that one step would pass together, as a short attack's are. Turn throttle_animation off.";
const OVERSHOOT: &str =
    "one step would overshoot its agent's waypoints. Raise path_desired_distance and target_desired_distance.";
/// What an animation switches for a few frames to land a hit.
const SWITCHES: [&str; 6] = ["disabled", "enabled", "monitoring", "monitorable", "collision_layer", "collision_mask"];

#[derive(Default)]
pub(super) struct Hazards {
    /// A cause that holds at any rate.
    lasting: Option<&'static str>,
    /// In seconds. See [`shortest_window`].
    shortest_window: Option<f64>,
    agents: Vec<Agent>,
}

/// A navigation agent, and the body that it steers.
struct Agent {
    node: Gd<Node>,
    body: Rc<dyn CharacterBody>,
}

impl Agent {
    fn overshoots_in(&self, seconds: f32) -> bool {
        let Some(node) = direct::alive(&self.node) else { return false };
        let step = self.body.ground_speed() * seconds;
        let overshoots = |property: &StringName| node.get(property).try_to().is_ok_and(|reach: f32| step > 1.5 * reach);
        step > 0.0 && (overshoots(name!(c"path_desired_distance")) || overshoots(name!(c"target_desired_distance")))
    }
}

impl Hazards {
    /// Of the client's parent and all below it, but for a node that has a client of its own.
    pub fn of(client: &ClientState, ticks: &Ticks) -> Self {
        let settings = client.settings.get();
        let runs_scripts = settings.passes != [false; 2];
        let mut hazards = Self::default();
        let Some(parent) = direct::alive(&client.parent) else { return hazards };
        let mut pending = vec![(parent, None)];
        while let Some((node, body)) = pending.pop() {
            let children: Vec<_> = node.get_children().iter_shared().collect();
            if node != client.parent && children.iter().any(classes::is_client) {
                continue;
            }
            let body = character_body(&node).or(body);
            pending.extend(children.into_iter().map(|child| (child, body.clone())));

            let mixer = node.clone().try_cast::<AnimationMixer>().ok();
            if settings.animation
                && let Some(mixer) = &mixer
                && let Some(window) = shortest_window(mixer)
            {
                hazards.shortest_window = Some(hazards.shortest_window.map_or(window, |so_far| so_far.min(window)));
            }
            if !runs_scripts {
                continue;
            }
            let in_script = need_for_every_tick(&node, ticks);
            let has_root_motion = mixer.is_some_and(|mixer| !mixer.get_root_motion_track().is_empty());
            hazards.lasting = hazards.lasting.or(in_script).or(has_root_motion.then_some(ROOT_MOTION));
            if let Some(body) = body
                && node.has_method("get_next_path_position")
            {
                hazards.agents.push(Agent { node, body });
            }
        }
        hazards
    }

    /// What would go wrong with so many seconds between two calls: the cause, then the fix.
    pub fn at_period(&self, seconds: f32) -> Option<&'static str> {
        if self.lasting.is_some() {
            self.lasting
        } else if self.shortest_window.is_some_and(|window| window < f64::from(seconds)) {
            Some(WINDOW)
        } else if self.agents.iter().any(|agent| agent.overshoots_in(seconds)) {
            Some(OVERSHOOT)
        } else {
            None
        }
    }
}

/// Why the node's script must run at full rate, if it must.
fn need_for_every_tick(node: &Gd<Node>, ticks: &Ticks) -> Option<&'static str> {
    let script = node.get_script()?;
    let is_called = node.has_method("_physics_process") || node.has_method("_process");
    if is_called { ticks.scripts.need_for_every_tick(&script) } else { None }
}

/// The least time between two keys that could open and close something.
fn shortest_window(mixer: &AnimationMixer) -> Option<f64> {
    let mut gaps = Vec::new();
    for name in mixer.get_animation_list().as_slice() {
        let Some(animation) = mixer.get_animation(&StringName::from(name)) else { continue };
        for track in (0..animation.get_track_count()).filter(|track| is_a_switch(&animation, *track)) {
            let time = |key: i32| animation.track_get_key_time(track, key);
            gaps.extend((1..animation.track_get_key_count(track)).map(|key| time(key) - time(key - 1)));
        }
    }
    gaps.into_iter().reduce(f64::min)
}

fn is_a_switch(animation: &Animation, track: i32) -> bool {
    match animation.track_get_type(track) {
        TrackType::METHOD => true,
        TrackType::VALUE => {
            SWITCHES.contains(&animation.track_get_path(track).get_concatenated_subnames().to_string().as_str())
        }
        _ => false,
    }
}
