//! Reading the state of a running script that its plan names. A getter may run for it.

use std::hash::{Hash, Hasher};

use godot::prelude::*;
use rustc_hash::FxHasher;
use spawn_budget_core::scenes::{Bound, Countdown, Place};

use crate::engine::direct;

/// A [`Place`], in the engine's types.
pub(super) struct WatchedPlace {
    node: Option<NodePath>,
    properties: Option<NodePath>,
    is_indexed: bool,
}

impl WatchedPlace {
    pub fn new(place: &Place) -> Self {
        let properties: Vec<_> = place.properties.iter().map(String::as_str).filter(|it| *it != Place::ITEM).collect();
        let path = |text: &str| (!text.is_empty()).then(|| NodePath::from(text));
        Self {
            node: path(&place.node),
            properties: path(&properties.join(":")),
            is_indexed: properties.len() < place.properties.len(),
        }
    }

    /// `None` for an item of an object, whose hash does not change with its properties.
    fn hash(&self, own: &Gd<Node>) -> Option<u32> {
        let own = direct::alive(own)?;
        let holder = self.node.as_ref().map_or(Some(own.clone()), |path| own.get_node_or_null(path));
        let Some(holder) = holder else { return Some(0) };
        let value = holder.get_indexed(self.properties.as_ref()?);
        (!self.is_indexed || value.get_type() != VariantType::OBJECT).then(|| value.hash_u32())
    }
}

/// It changes when any of the values does. `None` where that cannot be told.
pub(super) fn fingerprint(places: &[WatchedPlace], node: &Gd<Node>) -> Option<u64> {
    let mut hasher = FxHasher::default();
    for place in places {
        place.hash(node)?.hash(&mut hasher);
    }
    Some(hasher.finish())
}

/// A [`Countdown`], in the engine's types.
pub(super) struct WatchedCountdown {
    variable: StringName,
    numbers: Vec<f64>,
    named_bounds: Vec<StringName>,
    pub restarts: bool,
}

impl WatchedCountdown {
    pub fn new(countdown: &Countdown) -> Self {
        let mut watched = Self {
            variable: StringName::from(&countdown.variable),
            numbers: Vec::new(),
            named_bounds: Vec::new(),
            restarts: countdown.restarts,
        };
        for bound in &countdown.bounds {
            match bound {
                Bound::Number(number) => watched.numbers.push(*number),
                Bound::Named(name) => watched.named_bounds.push(name.into()),
            }
        }
        watched
    }

    /// NaN for what is no number.
    pub fn value(&self, node: &Gd<Node>) -> f64 {
        number(node, &self.variable)
    }

    pub fn set_value(&self, node: &Gd<Node>, value: f64) {
        direct::object::set(node, &self.variable, &value.to_variant());
    }

    pub fn bounds(&self, node: &Gd<Node>) -> impl Iterator<Item = f64> {
        self.numbers.iter().copied().chain(self.named_bounds.iter().map(move |name| number(node, name)))
    }
}

fn number(node: &Gd<Node>, name: &StringName) -> f64 {
    direct::object::get(node, name).try_to_relaxed().unwrap_or(f64::NAN)
}
