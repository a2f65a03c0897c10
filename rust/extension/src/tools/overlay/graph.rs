//! Recent frames against the budget line.

use std::collections::VecDeque;

use godot::classes::{Control, RenderingServer};
use godot::prelude::*;
use spawn_budget_core::Budget;

use super::style::{BUSY, GOOD, OVER, TEXT};
use crate::scheduler::{LastFrame, TOLERANCE};

const FRAMES: usize = 120;

#[derive(Default)]
pub struct Graph {
    bars: VecDeque<(f32, Color)>,
    ends: PackedVector2Array,
    colors: PackedColorArray,
}

impl Graph {
    pub fn record(&mut self, frame: LastFrame, budget_milliseconds: f64) {
        let spent = frame.budgeted.milliseconds;
        let color = if spent > budget_line(budget_milliseconds) * TOLERANCE {
            OVER
        } else if frame.budgeted.saturated {
            BUSY
        } else {
            GOOD
        };
        if self.bars.len() == FRAMES {
            self.bars.pop_front();
        }
        self.bars.push_back((spent as f32, color));
    }

    pub fn peak_milliseconds(&self) -> f32 {
        self.bars.iter().map(|(milliseconds, _)| *milliseconds).fold(0.0, f32::max)
    }

    /// Straight into the control's canvas item: one command for all the bars, and no `draw` callback.
    pub fn draw(&mut self, canvas: &Gd<Control>, budget_milliseconds: f64) {
        let size = canvas.get_size();
        let line = budget_line(budget_milliseconds) as f32;
        let top = self.peak_milliseconds().max(line * 2.0);
        let height_of = |milliseconds: f32| size.y * (1.0 - milliseconds / top);
        let pitch = size.x / FRAMES as f32;
        let first = FRAMES - self.bars.len();
        self.ends.resize(self.bars.len() * 2);
        self.colors.resize(self.bars.len());
        let slots = self.ends.as_mut_slice().chunks_mut(2).zip(self.colors.as_mut_slice());
        for (index, ((ends, color), &(milliseconds, bar_color))) in slots.zip(&self.bars).enumerate() {
            let x = (first + index) as f32 * pitch + pitch / 2.0;
            let bar_top = height_of(milliseconds).min(size.y - 1.0);
            ends.copy_from_slice(&[Vector2::new(x, size.y), Vector2::new(x, bar_top)]);
            *color = bar_color;
        }
        let mut server = RenderingServer::singleton();
        let item = canvas.get_canvas_item();
        server.canvas_item_clear(item);
        server.canvas_item_add_rect(item, Rect2::new(Vector2::ZERO, size), TEXT.with_alpha(0.06));
        if !self.bars.is_empty() {
            server.canvas_item_add_multiline_ex(item, &self.ends, &self.colors).width(pitch).done();
        }
        if budget_milliseconds > 0.0 {
            let thickness = (size.y / 56.0).round().max(1.0);
            server.canvas_item_add_rect(
                item,
                Rect2::from_components(0.0, height_of(line).round(), size.x, thickness),
                TEXT.with_alpha(0.8),
            );
        }
    }
}

/// With the time ceiling off, frames are judged against the default one.
fn budget_line(budget_milliseconds: f64) -> f64 {
    if budget_milliseconds > 0.0 { budget_milliseconds } else { Budget::DEFAULT_MILLISECONDS }
}
