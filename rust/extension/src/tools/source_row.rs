//! A line of the `sources` command and of the debugger's table of sources.

use godot::prelude::*;
use spawn_budget_core::Unit;
use spawn_budget_core::lives::Rings;
use spawn_budget_core::sources::SourceId;

use super::context::ToolContext;
use crate::engine::messages;

pub struct SourceRow {
    pub path: String,
    /// Such as "3/24".
    pub alive: String,
    pub waiting: usize,
    /// In the game's own unit.
    pub rings: Rings,
    pub blocker: Option<String>,
    distance: Option<f32>,
    unit: Unit,
}

impl SourceRow {
    pub fn read(context: &ToolContext, id: SourceId, node: &Node) -> Option<Self> {
        let blocker = context.spawner.sources.blocker_text(id);
        let population = context.spawner.population.borrow();
        let source = population.get_source(id)?;
        let unit = source.rules.unit;
        Some(Self {
            path: messages::path_of(node),
            alive: source.count_text(),
            waiting: source.pending(),
            rings: source.rules.rings.in_force(population.limits.ring_scale as f32 * unit.per_metre()),
            blocker,
            distance: population.source_distance(id),
            unit,
        })
    }

    /// To the nearest viewer, with its unit.
    pub fn distance_text(&self, decimals: usize) -> Option<String> {
        self.distance.map(|metres| self.unit.show(metres, decimals))
    }
}
