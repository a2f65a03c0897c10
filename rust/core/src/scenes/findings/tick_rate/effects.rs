//! What one call of a callback reads and writes.

use std::collections::BTreeSet;

use super::Bound;

/// Something that holds a value, by the way to it from the script's node.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// A node path, or empty for the script's own node.
    pub node: String,
    /// Each is a property of the one before.
    pub properties: Vec<String>,
    /// The first of those is the script's, and not the engine's or a global.
    pub(super) is_declared: bool,
}

impl Place {
    /// The last of `properties`, for any item of a collection.
    pub const ITEM: &str = "[]";
    /// As `node`, for an object to which no path is known.
    pub(super) const ELSEWHERE: &str = "?";

    /// One of the engine's properties of the script's node.
    pub(super) fn own(property: &str) -> Self {
        Self { node: String::new(), properties: vec![property.into()], is_declared: false }
    }

    pub(super) fn variable(name: &str) -> Self {
        Self { is_declared: true, ..Self::own(name) }
    }

    pub(super) fn with(&self, property: &str) -> Self {
        let mut part = self.clone();
        part.properties.push(property.into());
        part
    }

    /// The number of the frame, or the time of day.
    pub(super) fn clock() -> Self {
        Self { node: Self::ELSEWHERE.into(), ..Self::own("(clock)") }
    }

    /// The name, if it is one of the script's variables.
    pub(super) fn variable_name(&self) -> Option<&str> {
        match &self.properties[..] {
            [name] if self.is_declared => Some(name),
            _ => None,
        }
    }

    /// Whether one is the other, or a part of it.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.node == other.node
            && self.is_declared == other.is_declared
            && self.properties.iter().zip(&other.properties).all(|(one, other)| one == other)
    }

    /// Whether the running game can read it from the script's node. A global is no property of that.
    pub(super) fn can_be_watched(&self) -> bool {
        let way = self.properties.split_last().map_or(&[][..], |(_, way)| way);
        let may_be_global = self.node.is_empty() && !way.is_empty() && !self.is_declared;
        self.node != Self::ELSEWHERE && !may_be_global && !way.iter().any(|property| property == Self::ITEM)
    }
}

/// How a value depends on the callback's `delta`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Timing {
    #[default]
    Free,
    Delta,
    Proportional,
    Other,
}

impl Timing {
    pub fn is_proportional(self) -> bool {
        matches!(self, Self::Delta | Self::Proportional)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Value {
    /// All that it was worked out from.
    pub reads: BTreeSet<Place>,
    pub timing: Timing,
}

impl Value {
    pub fn delta() -> Self {
        Self { timing: Timing::Delta, ..Self::default() }
    }

    pub fn read_from(places: impl IntoIterator<Item = Place>) -> Self {
        Self { reads: places.into_iter().collect(), timing: Timing::Free }
    }

    /// One that depends on both in some way.
    pub fn with(mut self, other: Self) -> Self {
        self.reads.extend(other.reads);
        if self.timing != Timing::Free || other.timing != Timing::Free {
            self.timing = Timing::Other;
        }
        self
    }

    /// One that may be either.
    pub fn or(self, other: Self) -> Self {
        self.after("+", other)
    }

    pub fn after(self, operator: &str, other: Self) -> Self {
        let [left, right] = [self.timing, other.timing];
        let is_proportional = match operator {
            "+" | "-" => left.is_proportional() && right.is_proportional(),
            "*" if left == Timing::Free => right.is_proportional(),
            "*" | "/" => left.is_proportional() && right == Timing::Free,
            _ => false,
        };
        let value = self.with(other);
        if is_proportional { Self { timing: Timing::Proportional, ..value } } else { value }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    Set,
    /// By `+=` or `-=`.
    Add,
    /// By `+= 1`, in every call.
    Count,
    /// Any that is made once, when a countdown runs out.
    Event,
}

#[derive(Debug)]
pub(super) struct Write {
    pub place: Place,
    pub change: Change,
    pub value: Value,
}

#[derive(Debug, Default)]
pub(super) struct Effects {
    pub writes: Vec<Write>,
    /// All that conditions test and that calls are passed, but for `comparisons`.
    pub acted_on: Value,
    /// Of one of the script's variables with a bound.
    pub comparisons: Vec<(String, Bound)>,
    /// For each event, the variable that is set anew in it. That must turn out to be a countdown.
    pub restarted: Vec<String>,
    pub slides: bool,
    /// The rotation that each call of a method such as `rotate_y` changes.
    pub turns: Vec<Place>,
}

impl Effects {
    pub fn act_on(&mut self, value: Value) {
        self.acted_on = std::mem::take(&mut self.acted_on).with(value);
    }
}
