//! Finds tweens by the node that they are bound to, and kills those of parked nodes.
//!
//! No getter names a tween's node; only its text ends with that node's name. Each tween's text is read once, and a
//! whole batch of nodes is served by one pass, so releases and tweens never cost their product.

use godot::classes::Tween;
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::internals::age::Age;
use crate::engine::internals::tweens::bound_name;
use crate::engine::{StateCell, object_from, scene_tree};

/// Names repeat from one instance to the next, so a node whose name a tween has is given this one for a moment.
const TEMPORARY_NAME: &str = "_spawn_budget_parking";

#[derive(Default)]
pub(super) struct Tweens {
    /// The name of each running tween's node, where it has one.
    bound_names: StateCell<FxHashMap<InstanceId, StringName>>,
}

/// The running tweens whose node has the name of a parked one, and those names.
#[derive(Default)]
struct Suspects<'a> {
    tweens: Vec<&'a Variant>,
    names: FxHashSet<&'a StringName>,
}

impl Tweens {
    pub fn kill_those_bound_to(&self, nodes: impl Iterator<Item = Gd<Node>>) {
        let Some(mut tree) = scene_tree() else { return };
        let running = tree.get_processed_tweens().upcast_any_array();
        if running.is_empty() {
            self.forget_names();
            return;
        }
        let running: Vec<_> =
            running.iter_shared().filter_map(|tween| Some((tween.object_id_unchecked()?, tween))).collect();
        let nodes: Vec<_> = nodes.map(|node| (node.get_name(), node)).collect();
        let suspects = self.suspects(&running, nodes.iter().map(|(name, _)| name).collect());

        // The game is not to hear of the renaming.
        let blocked_signals = tree.is_blocking_signals();
        tree.set_block_signals(true);
        let namesakes = || nodes.iter().filter(|(name, _)| suspects.names.contains(name));
        for (number, (_, node)) in namesakes().enumerate() {
            rename(node, &StringName::from(&format!("{TEMPORARY_NAME}{number}")));
        }
        for tween in suspects.tweens {
            if bound_name(tween).starts_with(TEMPORARY_NAME)
                && let Some(mut tween) = object_from::<Tween>(tween)
            {
                tween.kill();
            }
        }
        for (name, node) in namesakes() {
            rename(node, name);
        }
        tree.set_block_signals(blocked_signals);
    }

    /// The running ones, each with the name of the node that it is bound to.
    pub fn made_after(&self, age: Age) -> Vec<(InstanceId, StringName)> {
        let Some(tree) = scene_tree() else { return Vec::new() };
        let mut made = Vec::new();
        // The newest are last.
        let running = tree.get_processed_tweens().upcast_any_array();
        for tween in (0..running.len()).rev().map(|index| running.at(index)) {
            let Some(id) = tween.object_id_unchecked().filter(|id| Age::of(*id) > age) else { break };
            made.push((
                id,
                self.bound_names.borrow_mut().entry(id).or_insert_with(|| bound_name(&tween).as_str().into()).clone(),
            ));
        }
        self.forget_the_ended(running.len());
        made
    }

    fn forget_the_ended(&self, running: usize) {
        let mut known = self.bound_names.borrow_mut();
        if known.len() > 2 * running + 64 {
            known.retain(|id, _| id.lookup_validity());
        }
    }

    pub fn knows_names(&self) -> bool {
        !self.bound_names.borrow().is_empty()
    }

    /// For when a node's name has changed since its tweens were first seen.
    pub fn forget_names(&self) {
        self.bound_names.borrow_mut().clear();
    }

    fn suspects<'a>(&self, running: &'a [(InstanceId, Variant)], names: FxHashSet<&'a StringName>) -> Suspects<'a> {
        self.forget_the_ended(running.len());
        let mut known = self.bound_names.borrow_mut();
        let mut suspects = Suspects::default();
        for (id, tween) in running {
            let name = known.entry(*id).or_insert_with(|| bound_name(tween).as_str().into());
            if let Some(name) = names.get(name) {
                suspects.names.insert(*name);
                suspects.tweens.push(tween);
            }
        }
        suspects
    }
}

fn rename(node: &Gd<Node>, name: &StringName) {
    if node.is_instance_valid() {
        node.clone().set_name(&GString::from(name));
    }
}
