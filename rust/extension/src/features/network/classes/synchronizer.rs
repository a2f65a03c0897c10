//! The synchronizer node.

use std::rc::Rc;

use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use spawn_budget_core::Unit;
use spawn_budget_core::wire::LEAST_BYTES_PER_SECOND;

use crate::classes::{
    Membership, Presence, Running, missing_plugin_warning, refresh_in_editor, setters, warn_of_refused_value,
};
use crate::engine::messages;
use crate::features::network::Network;
use crate::features::network::channel::{Channel, Limits};
use crate::sharing::SharedNode;
use crate::space::spatial;
use crate::spawner::Feature;

const INTEREST_IN_METRES: f32 = 80.0;
const MOST_BYTES_PER_SECOND: i64 = 10_000_000;
const WRONG_PARENT: &str =
    "It shares nothing. Make it the only synchronizer of a crowd, a projectile node, an emitter or a streamer.";

/// Shares its parent with the other peers: a crowd, a projectile node, an emitter or a streamer, in 2D or 3D.
///
/// Its multiplayer authority runs the real thing, and the others show it. It must have the same path on all. Offline it
/// does nothing.
///
/// ```gdscript
/// var synchronizer := SpawnBudgetSynchronizer.new()
/// synchronizer.name = "Synchronizer"
/// $Crowd.add_child(synchronizer)
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct SpawnBudgetSynchronizer {
    /// For each peer, with all headers. The nearest and the most wrong are sent first, and nobody starves.
    #[export(range = (1000.0, 200000.0, 1.0, or_greater))]
    #[var(set)]
    #[init(val = 32_000)]
    max_bytes_per_second: i64,

    /// A peer is sent what is this near to its viewers: the nodes in `spawn_viewers` whose authority it is. One with none
    /// gets all. Until it is set, it is 80 m, and 2,560 pixels under a 2D parent.
    #[export(range = (0.0, 5000.0, 0.1, or_greater))]
    #[var(get, set = set_interest_distance)]
    interest_distance: PhantomVar<f64>,

    own_distance: Option<f64>,
    entry: Option<(Membership<Feature<Network>>, Rc<Channel>)>,
    base: Base<Node>,
}

setters!(SpawnBudgetSynchronizer {
    set_max_bytes_per_second => max_bytes_per_second: [i64] within [LEAST_BYTES_PER_SECOND as i64..=MOST_BYTES_PER_SECOND],
}
    #[func]
    fn get_interest_distance(&self) -> f64 {
        self.own_distance.unwrap_or_else(|| (INTEREST_IN_METRES * self.unit().per_metre()).into())
    }

    #[func]
    fn set_interest_distance(&mut self, value: f64) {
        if value >= 0.0 {
            self.own_distance = Some(value);
            self.edited();
        } else {
            warn_of_refused_value(self.base().clone().upcast(), "interest_distance", "0 or more");
        }
    }

    /// What it has sent in the last second, to all peers together.
    #[func]
    fn get_sent_bytes_per_second(&self) -> i64 {
        self.channel().map_or(0, |channel| channel.sent.borrow().per_second())
    }

    /// Its configuration warnings, each with its fix.
    #[func]
    fn get_warnings(&self) -> PackedStringArray {
        let wrong_parent = self.parent().is_none().then(|| WRONG_PARENT.to_owned());
        missing_plugin_warning().into_iter().chain(wrong_parent).map(|it| GString::from(&it)).collect()
    }
);

#[godot_api]
impl INode for SpawnBudgetSynchronizer {
    fn on_notification(&mut self, what: NodeNotification) {
        match Presence::from_notification(what) {
            Some(Presence::Arrives | Presence::Reborn) => self.join(),
            Some(Presence::Leaves) => self.leave(),
            None => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.get_warnings()
    }
}

impl SpawnBudgetSynchronizer {
    /// `None` for one that cannot be shared, or has an earlier synchronizer.
    fn parent(&self) -> Option<DynGd<Node, dyn SharedNode>> {
        let parent = self.base().get_parent()?;
        let first = parent.get_children().iter_shared().find(|child| child.is_class("SpawnBudgetSynchronizer"));
        if first.is_some_and(|first| first.instance_id() != self.base().instance_id()) {
            return None;
        }
        parent.try_dynify().ok()
    }

    fn unit(&self) -> Unit {
        let parent = self.base().get_parent().and_then(|parent| spatial(&parent));
        parent.map_or(Unit::Metres, |parent| parent.dimension().kind().unit())
    }

    fn channel(&self) -> Option<&Rc<Channel>> {
        let (membership, channel) = self.entry.as_ref()?;
        membership.open("SpawnBudgetSynchronizer").map(|_| channel)
    }

    fn edited(&mut self) {
        refresh_in_editor(&mut self.base_mut());
        if let Some(channel) = self.channel() {
            let interest_distance = (self.get_interest_distance() as f32 / self.unit().per_metre()).min(1e9);
            channel.limits.set(Limits { bytes_per_second: self.max_bytes_per_second as f32, interest_distance });
        }
    }

    fn join(&mut self) {
        let Some(network) = Feature::<Network>::for_node(&self.base()) else { return };
        if self.entry.is_some() {
            return;
        }
        let Some((parent, place)) = self.parent().and_then(|parent| Some((parent.clone(), spatial(&parent)?))) else {
            let message = format!("{}: {WRONG_PARENT}", messages::describe(&self.base()));
            let _reentrant = self.base_mut();
            messages::warn(message);
            return;
        };
        let shared = parent.dyn_bind().shared();
        let channel = Rc::new(Channel::new((&self.base().clone()).into(), place, shared));
        self.entry = Some((Membership::new(&network, ()), channel.clone()));
        self.edited();
        // Gives up the bind: a crowd that becomes a peer's ends its own members.
        let _reentrant = self.base_mut();
        network.add(&network.spawner, &channel);
    }

    fn leave(&mut self) {
        if let Some((membership, channel)) = self.entry.take()
            && let Some((network, ())) = membership.open("SpawnBudgetSynchronizer")
        {
            let _reentrant = self.base_mut();
            network.remove(&network.spawner, &channel);
        }
    }
}
