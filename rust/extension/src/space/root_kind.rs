//! What a scene's root is, which decides the classes and methods that can spawn it.

use godot::classes::ClassDb;
use godot::prelude::*;
use spawn_budget_core::Unit;

use crate::engine::name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RootKind {
    ThreeD,
    TwoD,
    /// A Control or a plain Node.
    Placeless,
}

impl RootKind {
    pub const ALL: [Self; 3] = [Self::ThreeD, Self::TwoD, Self::Placeless];

    pub fn of_class(class: &StringName) -> Self {
        let extends =
            |base: &str| ClassDb::singleton().class_exists(class) && ClassDb::singleton().is_parent_class(class, base);
        Self::ALL.into_iter().find(|kind| extends(kind.root_class())).unwrap_or(Self::Placeless)
    }

    pub fn root_class(self) -> &'static str {
        match self {
            Self::ThreeD => "Node3D",
            Self::TwoD => "Node2D",
            Self::Placeless => "Node",
        }
    }

    pub fn twin(self) -> Self {
        match self {
            Self::ThreeD => Self::TwoD,
            Self::TwoD => Self::ThreeD,
            Self::Placeless => Self::Placeless,
        }
    }

    pub fn is_flat(self) -> bool {
        self == Self::TwoD
    }

    pub fn unit(self) -> Unit {
        if self == Self::TwoD { Unit::Pixels } else { Unit::Metres }
    }

    /// What one of our 3D classes is called for this kind.
    pub fn class(self, name: &str) -> String {
        format!("{name}{}", if self == Self::TwoD { "2D" } else { "" })
    }

    /// Whether the order of siblings shows, as it does where the last is drawn in front.
    pub fn minds_the_order(self) -> bool {
        self != Self::ThreeD
    }

    /// The server's signals for the start and the end of a life.
    pub fn signals(self) -> [&'static StringName; 2] {
        match self {
            Self::ThreeD => [name!(c"spawned"), name!(c"despawned")],
            Self::TwoD => [name!(c"spawned_2d"), name!(c"despawned_2d")],
            Self::Placeless => [name!(c"spawned_node"), name!(c"despawned_node")],
        }
    }

    /// The fix for a scene of this kind that was given to the twin of that class, or to another kind's method.
    pub fn advice(self, class: Option<&str>) -> String {
        match (self, class) {
            (Self::Placeless, _) => "Use SpawnBudget.spawn_node_now or request_spawn_node for it.".into(),
            (_, Some(class)) => format!("Use a {} for it.", self.class(class)),
            (Self::ThreeD, None) => "Use spawn_now, spawn_at, request_spawn or a SpawnBudgetRequest for it.".into(),
            (Self::TwoD, None) => {
                "Use spawn_now_2d, spawn_at_2d, request_spawn_2d or a SpawnBudgetRequest2D for it.".into()
            }
        }
    }
}
