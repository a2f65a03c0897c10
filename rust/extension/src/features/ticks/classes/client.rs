//! The node that makes its parent a client of tick groups.

use std::rc::Rc;

use godot::classes::Engine;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use spawn_budget_core::ticks::Pace;
use spawn_budget_paired::paired;

use super::profile::{TickGroupProfile, TickGroupProfile2D};
use crate::classes::{
    Membership, Presence, Running, missing_plugin_warning, refresh_in_editor, require_main_thread, setters,
};
use crate::engine::{NodeRef, messages};
use crate::features::ticks::Ticks;
use crate::features::ticks::client_state::{ClientSettings, ClientState, anchor_of};
use crate::features::ticks::dimensions::character_body;
use crate::features::ticks::profile::ProfileResource;
use crate::space::{DIMENSIONS, Dimension, Spatial, THREE_D, TWO_D};
use crate::spawner::Feature;

#[paired]
/// Makes its parent think less often when it is far from every viewer, and lose no game time.
///
/// The unchanged scripts of the parent and its descendants skip the ticks that would change nothing but their timers,
/// their sums of `delta` and a straight walk. What cannot be skipped runs at full rate.
///
/// ```gdscript
/// var client := TickGroupClient.new()
/// add_child(client)
/// client.wake(3.0)  # When shot from afar.
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct TickGroupClient {
    /// Off hands everything back to the engine.
    #[export]
    #[var(set)]
    #[init(val = true)]
    enabled: bool,
    /// Null uses the one that the project settings name, or else the built-in one.
    #[export]
    #[var(set)]
    profile: Option<Gd<TickGroupProfile>>,
    /// A visual child to glide between the steps of a throttled mover.
    #[export]
    #[var(set)]
    smooth_node: NodeRef<Node3D>,
    /// Turn this on if another script calls `set_process` or `set_physics_process` on these nodes. Their own scripts'
    /// calls are always seen.
    #[export]
    #[var(set)]
    watch_outside_stops: bool,
    /// Throttles `_process`.
    #[export_group(name = "Throttle", prefix = "throttle_")]
    #[export]
    #[var(set)]
    #[init(val = true)]
    throttle_process: bool,
    /// Throttles `_physics_process`.
    #[export]
    #[var(set)]
    #[init(val = true)]
    throttle_physics: bool,
    /// Throttles AnimationPlayers, AnimationTrees and, in a flat world, animated sprites. They keep their state,
    /// events and root motion.
    #[export]
    #[var(set)]
    #[init(val = true)]
    throttle_animation: bool,
    membership: Option<(Membership<Feature<Ticks>>, Rc<ClientState>)>,
    base: Base<Node>,
}

#[paired]
setters!(TickGroupClient {
    set_enabled => enabled: [bool],
    set_profile => profile: [Option<Gd<TickGroupProfile>>],
    set_smooth_node => smooth_node: [Option<Gd<Node3D>>],
    set_watch_outside_stops => watch_outside_stops: [bool],
    set_throttle_process => throttle_process: [bool],
    set_throttle_physics => throttle_physics: [bool],
    set_throttle_animation => throttle_animation: [bool],
}
    /// It went into another tier.
    #[signal]
    fn tier_changed(tier: i64);
);

#[paired]
#[godot_api]
impl INode for TickGroupClient {
    fn on_notification(&mut self, what: NodeNotification) {
        use NodeNotification as Notification;
        match (Presence::from_notification(what), what) {
            (Some(Presence::Arrives | Presence::Reborn), _) => self.join(),
            (Some(Presence::Leaves), _) => self.leave(),
            (_, Notification::PAUSED | Notification::UNPAUSED | Notification::DISABLED | Notification::ENABLED) => {
                self.edited()
            }
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.get_warnings()
    }
}

#[paired]
#[godot_api(secondary)]
impl TickGroupClient {
    /// Its tier. 0 is run by the engine, at full rate.
    #[func]
    fn get_tier(&self) -> i64 {
        self.state().map_or(0, |state| state.tier.get() as i64)
    }

    /// The seconds between two calls. 0 at full rate, and -1 while it sleeps.
    #[func]
    fn get_interval(&self) -> f64 {
        match self.state().map(|state| state.pace.get()).unwrap_or_default() {
            Pace::Full => 0.0,
            Pace::Every(ticks) => f64::from(ticks) / f64::from(Engine::singleton().get_physics_ticks_per_second()),
            Pace::Asleep => -1.0,
        }
    }

    /// Runs it at full rate for this much game time, as when it is shot from afar.
    #[func]
    fn wake(&self, seconds: f64) {
        if let Some(state) = self.state() {
            state.awake_for.update(|left| left.max(seconds));
        }
    }

    /// Slides the parent body, as its own `move_and_slide()` does. While the body is slowed and walks on as before,
    /// this costs about half as much.
    #[func(gd_self)]
    fn move_and_slide(this: Gd<Self>) -> bool {
        if !require_main_thread("TickGroupClient") {
            return false;
        }
        // The client that is being called is found without a bind. A far client's memory is in no CPU cache, so a bind
        // would cost a good part of a slide.
        let being_called = Feature::<Ticks>::current().and_then(|ticks| ticks.being_called());
        let state = being_called
            .filter(|state| state.node == this.instance_id_unchecked() && state.is_present())
            .or_else(|| this.bind().state().cloned());
        let body = match &state {
            Some(state) => state.body.clone(),
            None => this.get_parent().and_then(|parent| character_body(&THREE_D.spatial(&parent)?.node()?)),
        };
        let Some(body) = body.filter(|body| body.is_in_tree()) else {
            let node = messages::describe(&this);
            messages::warn(format!(
                "{node}: move_and_slide needs a CharacterBody3D in the tree as the parent. Move this node there."
            ));
            return false;
        };
        match state {
            Some(state) => state.sliding.slide(&*body),
            None => body.slide(),
        }
    }

    /// Its configuration warnings, each with its fix.
    #[func]
    fn get_warnings(&self) -> PackedStringArray {
        let is_below_parent =
            |node: &Gd<Node3D>| self.base().get_parent().is_some_and(|parent| parent.is_ancestor_of(node));
        let is_misplaced = self.smooth_node.get().is_some_and(|node| !is_below_parent(&node));
        let misplaced = is_misplaced
            .then(|| "smooth_node is not below the parent, and is ignored. Pick a visual child.".to_owned());
        let parent = self.base().get_parent().filter(|parent| parent.is_inside_tree());
        let placeless = parent.and_then(|parent| placeless_warning(THREE_D, &parent));
        let of_profile = self.profile.as_ref().map(|profile| profile.bind().warnings()).unwrap_or_default();
        let all = missing_plugin_warning().into_iter().chain(placeless).chain(misplaced).chain(of_profile);
        all.map(|text| GString::from(&text)).collect()
    }

    fn state(&self) -> Option<&Rc<ClientState>> {
        let (_, state) = self.membership.as_ref()?;
        require_main_thread("TickGroupClient").then_some(state)
    }

    fn edited(&mut self) {
        refresh_in_editor(self.base_mut().upcast_mut());
        let Some(state) = self.state().cloned() else { return };
        let settings = ClientSettings {
            enabled: self.enabled,
            can_process: self.base().is_inside_tree() && self.base().can_process(),
            passes: [self.throttle_process, self.throttle_physics],
            animation: self.throttle_animation,
            sprites: by_dimension!(false, self.throttle_animation),
            watches_all: self.watch_outside_stops,
            smooth_node: self.smooth_node.was_set().then_some(Spatial::ThreeD(self.smooth_node)),
        };
        let replaced = state.profile.replace(self.profile.clone().map(|it| it.into_dyn().upcast()));
        // Gives up the bind: putting a gliding node back at rest may notify its script.
        let _reentrant = self.base_mut();
        state.apply_settings(settings);
        drop(replaced);
    }

    fn join(&mut self) {
        let Some(ticks) = Feature::<Ticks>::for_node(&self.base()) else { return };
        if self.membership.is_some() {
            return;
        }
        let Some(parent) = self.base().get_parent() else { return };
        // A running game warns only of a client in a scene of the other dimension.
        let other_dimension = by_dimension!(TWO_D, DIMENSIONS[0]);
        if anchor_of(THREE_D, &parent).is_none()
            && anchor_of(other_dimension, &parent).is_some()
            && let Some(text) = placeless_warning(THREE_D, &parent)
        {
            messages::warn(format!("{} in a {}: {text}", self.base().get_class(), parent.get_class()));
        }
        let state = Rc::new(ClientState::new(self.base().instance_id(), parent, THREE_D));
        ticks.add(&state);
        self.membership = Some((Membership::new(&ticks, ()), state));
        self.edited();
    }

    fn leave(&mut self) {
        let Some((membership, state)) = self.membership.take() else { return };
        // Gives up the bind, as `edited` does.
        let _reentrant = self.base_mut();
        if let Some((ticks, ())) = membership.open("TickGroupClient") {
            state.depart(&ticks);
        }
    }
}

fn placeless_warning(dimension: &dyn Dimension, parent: &Gd<Node>) -> Option<String> {
    anchor_of(dimension, parent).is_none().then(|| {
        let other = DIMENSIONS.into_iter().find(|other| anchor_of(*other, parent).is_some());
        let fix = other.map_or("Put it under one.".into(), |other| other.kind().advice(Some("TickGroupClient")));
        format!("It has no {} above it to measure from, so it is never slowed. {fix}", dimension.kind().root_class())
    })
}
