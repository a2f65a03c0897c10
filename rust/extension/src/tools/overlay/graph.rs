//! Recent frames against the budget line.

use std::collections::VecDeque;

use godot::classes::{Control, RenderingServer};
use godot::prelude::*;
use spawn_budget_core::Budget;

use super::style::{BUSY, GOOD, OVER, TEXT};
use crate::scheduler::{LastFrame, TOLERANCE};

const FRAMES: usize = 120;
/// The graph is at least this many budgets high.
const HEADROOM: f32 = 2.0;

#[derive(Clone, Copy)]
struct Bar {
    milliseconds: f32,
    /// 0 is none.
    budget: f32,
    color: Color,
}

#[derive(Default)]
pub struct Graph {
    bars: VecDeque<Bar>,
    ends: PackedVector2Array,
    colors: PackedColorArray,
}

impl Graph {
    pub fn record(&mut self, frame: LastFrame) {
        let budget = frame.budgeted.ceiling;
        let spent = frame.budgeted.milliseconds;
        let color = if spent > budget_line(budget) * TOLERANCE {
            OVER
        } else if frame.budgeted.saturated {
            BUSY
        } else {
            GOOD
        };
        if self.bars.len() == FRAMES {
            self.bars.pop_front();
        }
        self.bars.push_back(Bar { milliseconds: spent as f32, budget: budget as f32, color });
    }

    pub fn peak_milliseconds(&self) -> f32 {
        self.bars.iter().map(|bar| bar.milliseconds).fold(0.0, f32::max)
    }

    /// Straight into the control's canvas item: one command for the bars, one for the line, and no `draw` callback.
    pub fn draw(&mut self, canvas: &Gd<Control>) {
        let size = canvas.get_size();
        let mut server = RenderingServer::singleton();
        let item = canvas.get_canvas_item();
        server.canvas_item_clear(item);
        server.canvas_item_add_rect(item, Rect2::new(Vector2::ZERO, size), TEXT.with_alpha(0.06));
        let Some(&oldest) = self.bars.front() else { return };

        let highest_budget = self.bars.iter().map(|bar| bar.budget).fold(0.0, f32::max);
        let top = self.peak_milliseconds().max(budget_line(highest_budget.into()) as f32 * HEADROOM);
        let height_of = |milliseconds: f32| size.y * (1.0 - milliseconds / top);
        let pitch = size.x / FRAMES as f32;
        let unrecorded =
            std::iter::repeat_n(Bar { color: Color::TRANSPARENT_BLACK, ..oldest }, FRAMES - self.bars.len());
        let columns = unrecorded.chain(self.bars.iter().copied()).enumerate();
        self.ends.resize(FRAMES * 2);
        self.colors.resize(FRAMES);

        let (ends, colors) = (self.ends.as_mut_slice(), self.colors.as_mut_slice());
        for (index, bar) in columns.clone() {
            let x = (index as f32 + 0.5) * pitch;
            ends[2 * index] = Vector2::new(x, size.y);
            ends[2 * index + 1] = Vector2::new(x, height_of(bar.milliseconds).min(size.y - 1.0));
            colors[index] = bar.color;
        }
        server.canvas_item_add_multiline_ex(item, &self.ends, &self.colors).width(pitch).done();

        let (ends, colors) = (self.ends.as_mut_slice(), self.colors.as_mut_slice());
        let mut point = Vector2::new(0.0, height_of(oldest.budget).round());
        for (index, bar) in columns {
            ends[2 * index] = point;
            point = Vector2::new((index + 1) as f32 * pitch, height_of(bar.budget).round());
            ends[2 * index + 1] = point;
            colors[index] = TEXT.with_alpha(if bar.budget > 0.0 { 0.8 } else { 0.0 });
        }
        let thickness = (size.y / 56.0).round().max(1.0);
        server.canvas_item_add_multiline_ex(item, &self.ends, &self.colors).width(thickness).done();
    }
}

/// With the time ceiling off, frames are judged against the default one.
fn budget_line(budget_milliseconds: f64) -> f64 {
    if budget_milliseconds > 0.0 { budget_milliseconds } else { Budget::DEFAULT_MILLISECONDS }
}
