//! Kills the tweens that are bound to parked nodes.
//!
//! No getter names a tween's node; only its text ends with that node's name. Each tween's text is read once, and a
//! whole batch of nodes is served by one pass, so releases and tweens never cost their product.

use godot::classes::Tween;
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::internals::tweens::bound_name;
use crate::engine::{StateCell, object_from, scene_tree};

/// A node bears this name for a moment, because names repeat from one instance to the next.
const MARK: &str = "_spawn_budget_parking";

#[derive(Default)]
pub struct Tweens {
    /// The name of each running tween's node, where it has one.
    bound_names: StateCell<FxHashMap<InstanceId, StringName>>,
}

impl Tweens {
    pub fn kill_those_bound_to(&self, nodes: impl Iterator<Item = Gd<Node>>) {
        let Some(tree) = scene_tree() else { return };
        let running = tree.get_processed_tweens().upcast_any_array();
        if running.is_empty() {
            return self.bound_names.borrow_mut().clear();
        }
        let running: Vec<_> =
            running.iter_shared().filter_map(|tween| Some((tween.object_id_unchecked()?, tween))).collect();
        let nodes: Vec<_> = nodes.map(|node| (node.get_name(), node)).collect();
        let names: FxHashSet<_> = nodes.iter().map(|(name, _)| name).collect();

        let mut known = self.bound_names.borrow_mut();
        if known.len() > 2 * running.len() + 64 {
            let ids: FxHashSet<_> = running.iter().map(|(id, _)| *id).collect();
            known.retain(|id, _| ids.contains(id));
        }
        let (mut suspects, mut suspect_names) = (Vec::new(), FxHashSet::default());
        for (id, tween) in &running {
            let name = known.entry(*id).or_insert_with(|| bound_name(tween).as_str().into());
            if let Some(name) = names.get(name) {
                suspect_names.insert(*name);
                suspects.push(tween);
            }
        }
        drop(known);

        // The game is not to hear of the marks.
        let blocks_signals = tree.is_blocking_signals();
        tree.clone().set_block_signals(true);
        let marked = || nodes.iter().filter(|(name, _)| suspect_names.contains(name));
        marked()
            .enumerate()
            .for_each(|(number, (_, node))| rename(node, &StringName::from(&format!("{MARK}{number}"))));
        let ours = suspects.into_iter().filter(|tween| bound_name(tween).starts_with(MARK));
        ours.filter_map(object_from::<Tween>).for_each(|mut tween| tween.kill());
        marked().for_each(|(name, node)| rename(node, name));
        tree.clone().set_block_signals(blocks_signals);
    }

    pub fn knows_names(&self) -> bool {
        !self.bound_names.borrow().is_empty()
    }

    /// For when a node's name has changed since its tweens were first seen.
    pub fn forget_names(&self) {
        self.bound_names.borrow_mut().clear();
    }
}

fn rename(node: &Gd<Node>, name: &StringName) {
    if node.is_instance_valid() {
        node.clone().set_name(&GString::from(name));
    }
}
