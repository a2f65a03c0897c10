//! What would come out differently at a lower rate. A client with any of it is left at full rate.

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
    lasting: Option<&'static str>,
    /// In seconds.
    shortest_window: Option<f64>,
    agents: Vec<(Gd<Node>, std::rc::Rc<dyn CharacterBody>)>,
}

impl Hazards {
    pub fn of(client: &ClientState, ticks: &Ticks) -> Self {
        let (mut hazards, choices) = (Self::default(), client.choices.get());
        let runs_scripts = choices.passes != [false; 2];
        let mut pending: Vec<_> = direct::alive(&client.parent).map(|parent| (parent, None)).into_iter().collect();
        while let Some((node, body)) = pending.pop() {
            let children: Vec<_> = node.get_children().iter_shared().collect();
            if node != client.parent && children.iter().any(classes::is_client) {
                continue;
            }
            let body = character_body(&node).or(body);
            pending.extend(children.into_iter().map(|child| (child, body.clone())));
            let mixer = node.clone().try_cast::<AnimationMixer>().ok();
            let window = mixer.as_ref().filter(|_| choices.animation).and_then(|mixer| shortest_window(mixer));
            hazards.shortest_window = hazards.shortest_window.into_iter().chain(window).reduce(f64::min);
            if !runs_scripts {
                continue;
            }
            let script =
                node.get_script().filter(|_| node.has_method("_physics_process") || node.has_method("_process"));
            let has_root_motion = mixer.is_some_and(|it| !it.get_root_motion_track().is_empty());
            let in_script = script.and_then(|script| ticks.scripts.need_for_every_tick(&script));
            hazards.lasting = hazards.lasting.or(in_script).or(has_root_motion.then_some(ROOT_MOTION));
            hazards.agents.extend(body.filter(|_| node.has_method("get_next_path_position")).map(|body| (node, body)));
        }
        hazards
    }

    /// The cause, then the fix.
    pub fn at_period(&self, seconds: f32) -> Option<&'static str> {
        let overshoots = |(agent, body): &(Gd<Node>, std::rc::Rc<dyn CharacterBody>)| {
            let Some(agent) = direct::alive(agent) else { return false };
            let step = body.ground_speed() * seconds;
            step > 0.0
                && [name!(c"path_desired_distance"), name!(c"target_desired_distance")]
                    .iter()
                    .any(|it| agent.get(*it).try_to().is_ok_and(|reach: f32| step > 1.5 * reach))
        };
        let misses_a_window = self.shortest_window.is_some_and(|window| window < f64::from(seconds));
        self.lasting
            .or(misses_a_window.then_some(WINDOW))
            .or_else(|| self.agents.iter().any(overshoots).then_some(OVERSHOOT))
    }
}

/// The least time between two keys that could open and close something.
fn shortest_window(mixer: &AnimationMixer) -> Option<f64> {
    let mut gaps = Vec::new();
    for animation in
        mixer.get_animation_list().as_slice().iter().filter_map(|name| mixer.get_animation(&StringName::from(name)))
    {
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
