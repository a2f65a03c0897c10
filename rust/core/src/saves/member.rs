//! What a record has of a member of a crowd, besides its place and its health.

use serde::{Deserialize, Serialize};

const WHITE: [f32; 4] = [255.0; 4];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MemberExtra {
    pub facing: [f32; 3],
    /// What it wanders around, or where it `is_sent`.
    pub home: [f32; 3],
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_sent: bool,
    /// The one that a script gave it.
    #[serde(skip_serializing_if = "is_zero")]
    pub velocity: [f32; 3],
    /// From 0 to 255.
    #[serde(skip_serializing_if = "is_white")]
    pub color: [f32; 4],
    #[serde(skip_serializing_if = "is_one")]
    pub scale: f32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<ActiveEffect>,
    /// The one that a script has it play, and how many seconds of that have been played.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub animation: Option<(String, f32)>,
    /// For a corpse, in seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dead_for: Option<f32>,
    /// For one from a source: the name of its crowd's node.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub crowd: String,
}

/// It slows, tints and burns.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    pub duration: f32,
    pub speed_scale: f32,
    pub damage_per_second: f32,
    /// From 0 to 1.
    pub color: [f32; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ActiveEffect {
    pub effect: Effect,
    /// The seconds that it has to go, and those whose damage it has yet to deal.
    pub left: f32,
    pub owed: f32,
}

impl Default for MemberExtra {
    fn default() -> Self {
        Self {
            facing: [0.0; 3],
            home: [0.0; 3],
            is_sent: false,
            velocity: [0.0; 3],
            color: WHITE,
            scale: 1.0,
            effects: Vec::new(),
            animation: None,
            dead_for: None,
            crowd: String::new(),
        }
    }
}

fn is_zero(vector: &[f32; 3]) -> bool {
    *vector == [0.0; 3]
}

fn is_white(color: &[f32; 4]) -> bool {
    *color == WHITE
}

fn is_one(scale: &f32) -> bool {
    *scale == 1.0
}
