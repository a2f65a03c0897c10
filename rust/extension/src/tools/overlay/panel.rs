//! The overlay's nodes and their layout.

use godot::classes::{CanvasLayer, ColorRect, Control, Label};
use godot::global::HorizontalAlignment;
use godot::prelude::*;

use super::graph::Graph;
use super::rows::{HEADLINES, ROWS, Row};
use super::style::{self, child_of, put, restyle};
use crate::tools::context::{Corner, ToolContext};
use crate::tools::stats::Stats;

const WIDTH: f32 = 324.0;
const MARGIN: f32 = 10.0;
const LINE: f32 = 19.0;
const TEXT_SIZE: f32 = 13.0;
const HEADLINE_SIZE: f32 = 24.0;
const HEADLINE_HEIGHT: f32 = 38.0;
const GRAPH_HEIGHT: f32 = 56.0;
/// Shaping text is the overlay's main cost, and nobody reads faster than this.
const FRAMES_PER_READING: usize = 12;

struct Line {
    row: &'static Row,
    label: Gd<Label>,
    value: Gd<Label>,
    shown: String,
}

/// All that the places of the nodes depend on.
#[derive(Clone, Copy, PartialEq)]
struct Layout {
    window: Vector2,
    scale: f32,
    corner: Corner,
}

pub struct Panel {
    layer: Gd<CanvasLayer>,
    background: Gd<ColorRect>,
    title: Gd<Label>,
    peak: Gd<Label>,
    canvas: Gd<Control>,
    /// The headlines, then the rows.
    lines: Vec<Line>,
    graph: Graph,
    laid_out_for: Option<Layout>,
    frames: usize,
}

impl Panel {
    pub fn new(context: &ToolContext) -> Option<Self> {
        let layer = style::layer("Overlay");
        let mut background: Gd<ColorRect> = child_of(&layer);
        background.set_color(style::BACKGROUND);
        let text = |text: &str, alignment| {
            let mut label: Gd<Label> = child_of(&background);
            label.set_text(text);
            label.set_horizontal_alignment(alignment);
            label.set_clip_text(true);
            label
        };
        let left = HorizontalAlignment::LEFT;
        let right = HorizontalAlignment::RIGHT;
        let stats = Stats::read(context);
        let line = |row: &'static Row, alignment| {
            let shown = (row.value)(&stats, context);
            Line { row, label: text(row.label, left), value: text(&shown, alignment), shown }
        };
        let panel = Self {
            title: text("SpawnBudget", left),
            peak: text("", right),
            lines: HEADLINES.iter().map(|row| line(row, left)).chain(ROWS.iter().map(|row| line(row, right))).collect(),
            canvas: child_of(&background),
            background,
            layer,
            graph: Graph::default(),
            laid_out_for: None,
            frames: 0,
        };
        style::attach(context, &panel.layer);
        panel.if_intact()
    }

    pub fn is_intact(&self) -> bool {
        let mut labels = self.lines.iter().flat_map(|line| [&line.label, &line.value]).chain([&self.title, &self.peak]);
        self.canvas.is_instance_valid()
            && self.background.is_instance_valid()
            && self.layer.is_instance_valid()
            && labels.all(Gd::is_instance_valid)
    }

    /// Frees what is left of a panel that the game has damaged.
    pub fn if_intact(mut self) -> Option<Self> {
        if !self.is_intact() && self.layer.is_instance_valid() {
            self.layer.queue_free();
        }
        self.is_intact().then_some(self)
    }

    pub fn update(&mut self, context: &ToolContext) {
        let visible = context.display.visible.get();
        self.layer.set_visible(visible);
        if !visible {
            return;
        }
        let Some((window, scale)) = style::measure(context) else { return };
        let wanted = Layout { window, scale, corner: context.display.corner.get() };
        if self.laid_out_for.replace(wanted) != Some(wanted) {
            self.lay_out(wanted);
        }
        self.graph.record(context.scheduler.last_frame.get());
        self.graph.draw(&self.canvas);

        self.frames += 1;
        if !self.frames.is_multiple_of(FRAMES_PER_READING) {
            return;
        }
        let stats = Stats::read(context);
        for line in &mut self.lines {
            let text = (line.row.value)(&stats, context);
            if text != line.shown {
                line.value.set_text(&text);
                line.shown = text;
            }
        }
        self.peak.set_text(&format!("worst recent frame {:.2} ms", self.graph.peak_milliseconds()));
    }

    fn lay_out(&mut self, Layout { window, scale, corner }: Layout) {
        let inner = WIDTH - 2.0 * MARGIN;
        let area = |x: f32, y: f32, width: f32, height: f32| {
            Rect2::from_components((MARGIN + x) * scale, y * scale, width * scale, height * scale)
        };
        let place = |label: &mut Gd<Label>, size: f32, color: Color, area: Rect2| {
            restyle(label, size * scale, color);
            put(label, area);
        };
        let mut y = MARGIN - 2.0;
        place(&mut self.title, TEXT_SIZE, style::TEXT, area(0.0, y, inner, LINE));
        place(&mut self.peak, TEXT_SIZE, style::MUTED, area(0.0, y, inner, LINE));
        y += LINE;

        let (headlines, rows) = self.lines.split_at_mut(HEADLINES.len());
        let width = inner / HEADLINES.len() as f32;
        for (line, (x, color)) in
            headlines.iter_mut().zip([(0.0, style::GOOD), (width, style::GOOD), (2.0 * width, style::TEXT)])
        {
            place(&mut line.value, HEADLINE_SIZE, color, area(x, y, width, HEADLINE_HEIGHT));
            place(&mut line.label, TEXT_SIZE, style::MUTED, area(x, y + HEADLINE_HEIGHT - 4.0, width, LINE));
        }
        y += HEADLINE_HEIGHT + LINE + 2.0;
        put(&self.canvas, area(0.0, y, inner, GRAPH_HEIGHT));
        y += GRAPH_HEIGHT + 6.0;
        for line in rows {
            place(&mut line.label, TEXT_SIZE, style::MUTED, area(0.0, y, inner, LINE));
            place(&mut line.value, TEXT_SIZE, style::TEXT, area(0.0, y, inner, LINE));
            y += LINE;
        }

        let size = Vector2::new(WIDTH, y + MARGIN - 2.0) * scale;
        let inset = MARGIN * scale;
        let far = window - size - Vector2::splat(inset);
        let left = if corner.right { far.x } else { inset };
        let top = if corner.bottom { far.y } else { inset };
        put(&self.background, Rect2::new(Vector2::new(left, top), size));
    }
}
