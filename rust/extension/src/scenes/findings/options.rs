use godot::prelude::*;

use crate::engine::count_from;

/// What a scene's SpawnBudgetPoolOptions says.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub pooled: bool,
    pub max_parked: Option<usize>,
    pub full_reset: bool,
}

impl Options {
    pub fn of(node: Option<&Gd<Node>>) -> Self {
        node.map_or(Self { pooled: true, max_parked: None, full_reset: true }, |node| Self {
            pooled: node.get("pooled").booleanize(),
            max_parked: node.get("max_parked").try_to().ok().filter(|most| *most >= 0).map(count_from),
            full_reset: !node.get("reset").booleanize(),
        })
    }
}
