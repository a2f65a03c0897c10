//! What would come out differently at a lower rate. A client with any of it is left at full rate, but a script's
//! hazard holds only the client's scripts.

use std::rc::Rc;

use godot::classes::animation::TrackType;
use godot::classes::{Animation, AnimationMixer};
use godot::prelude::*;

use super::client_state::ClientState;
use super::dimensions::{CharacterBody, character_body};
use super::subtree::subtree;
use super::{Ticks, sprites};
use crate::engine::{direct, lineage, name};

const ROOT_MOTION: &str = "it has root motion, which is read once for each frame of the animation.";
const WINDOW: &str =
    "its animation has keys that one step would pass together, as a short attack's are. Turn throttle_animation off.";
const OVERSHOOT: &str =
    "one step would overshoot its agent's waypoints. Raise path_desired_distance and target_desired_distance.";
/// What an animation switches for a few frames to land a hit.
const SWITCHES: [&str; 6] = ["disabled", "enabled", "monitoring", "monitorable", "collision_layer", "collision_mask"];

#[derive(Default)]
pub(super) struct Hazards {
    /// Why its scripts need every tick.
    pub in_scripts: Option<Rc<str>>,
    has_root_motion: bool,
    has_animations: bool,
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
    pub fn of(client: &ClientState, ticks: &Ticks) -> Self {
        let settings = client.settings.get();
        let runs_scripts = settings.passes != [false; 2];
        let nodes = subtree(&client.parent);
        let in_scripts = ticks.scripts.need_for_every_tick(&nodes, settings);
        let mut hazards = Self { in_scripts, ..Self::default() };
        for node in nodes {
            hazards.has_animations |= settings.sprites && sprites::is_sprite(&node);
            if let Ok(mixer) = node.clone().try_cast::<AnimationMixer>() {
                hazards.has_animations |= settings.animation;
                hazards.has_root_motion |= runs_scripts && !mixer.get_root_motion_track().is_empty();
                if settings.animation
                    && let Some(window) = shortest_window(&mixer)
                {
                    hazards.shortest_window = Some(hazards.shortest_window.map_or(window, |it| it.min(window)));
                }
            }
            if runs_scripts
                && node.has_method("get_next_path_position")
                && let Some(body) = lineage(node.clone()).find_map(|above| character_body(&above))
            {
                hazards.agents.push(Agent { node, body });
            }
        }
        hazards
    }

    /// Why nothing of the client can run with so many seconds between two calls: the cause, then the fix.
    pub fn at_period(&self, seconds: f32) -> Option<Rc<str>> {
        if self.has_root_motion {
            Some(ROOT_MOTION.into())
        } else if self.shortest_window.is_some_and(|window| window < f64::from(seconds)) {
            Some(WINDOW.into())
        } else if self.in_scripts.is_some() {
            if self.has_animations { None } else { self.in_scripts.clone() }
        } else if self.agents.iter().any(|agent| agent.overshoots_in(seconds)) {
            Some(OVERSHOOT.into())
        } else {
            None
        }
    }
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
