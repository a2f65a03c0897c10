//! A line to type commands in, with the answer above it. Answers are plain text, whatever names they hold.

use std::cell::Cell;

use godot::classes::control::{GrowDirection, LayoutPreset};
use godot::classes::text_server::AutowrapMode;
use godot::classes::{
    CanvasLayer, Label, LineEdit, PanelContainer, StyleBoxEmpty, StyleBoxFlat, ThemeDb, VBoxContainer,
};
use godot::global::Key;
use godot::prelude::*;
use spawn_budget_core::commands::LONGEST_LINE;

use super::style::{self, child_of, restyle};
use crate::engine::{NodeRef, StateCell, in_tree};
use crate::tools::commands;
use crate::tools::context::ToolContext;

const TEXT_SIZE: f32 = 14.0;
const MOST_REMEMBERED: usize = 100;
const LINES_PER_PAGE: i32 = 16;

#[derive(Default)]
pub struct CommandLine {
    layer: Cell<NodeRef<CanvasLayer>>,
    answer: Cell<NodeRef<Label>>,
    input: Cell<NodeRef<LineEdit>>,
    history: StateCell<Vec<String>>,
    /// How far back in the history the line is. 0 is a new line.
    steps_back: Cell<usize>,
}

impl CommandLine {
    pub fn toggle(&self, context: &ToolContext) {
        if !self.close() {
            self.open(context);
        }
    }

    /// False if it was not open.
    pub fn close(&self) -> bool {
        self.input.take();
        let Some(mut layer) = self.layer.take().get() else { return false };
        layer.queue_free();
        true
    }

    /// Whether the key was for the command line.
    pub fn handle_key(&self, context: &ToolContext, key: Key) -> bool {
        let Some(input) = self.input.get().get() else { return false };
        match key {
            Key::ESCAPE => return self.close(),
            Key::ENTER | Key::KP_ENTER => self.run(context, input),
            Key::UP => self.show_history(input, self.steps_back.get() + 1),
            Key::DOWN => self.show_history(input, self.steps_back.get().saturating_sub(1)),
            Key::PAGEUP => self.scroll(-LINES_PER_PAGE),
            Key::PAGEDOWN => self.scroll(LINES_PER_PAGE),
            _ => return false,
        }
        true
    }

    fn run(&self, context: &ToolContext, mut input: Gd<LineEdit>) {
        let line = input.get_text().to_string();
        input.set_text("");
        self.steps_back.set(0);
        let mut history = self.history.take();
        history.retain(|earlier| *earlier != line);
        if !line.trim().is_empty() {
            history.push(line.clone());
        }
        history.drain(..history.len().saturating_sub(MOST_REMEMBERED));
        self.history.replace(history);

        let text = commands::run(context, &line);
        let more = if text.lines().count() >= LINES_PER_PAGE as usize { "    (Page Down for more)" } else { "" };
        if let Some(mut answer) = self.answer.get().get() {
            answer.set_lines_skipped(0);
            answer.set_text(&format!("> {line}{more}\n{text}"));
        }
    }

    fn show_history(&self, mut input: Gd<LineEdit>, steps_back: usize) {
        let history = self.history.borrow().clone();
        self.steps_back.set(steps_back.min(history.len()));
        let line = history.get(history.len() - self.steps_back.get()).map_or("", String::as_str);
        input.set_text(line);
        input.set_caret_column(line.chars().count() as i32);
    }

    fn scroll(&self, lines: i32) {
        if let Some(mut answer) = self.answer.get().get() {
            let skipped = (answer.get_lines_skipped() + lines).min(answer.get_line_count() - LINES_PER_PAGE);
            answer.set_lines_skipped(skipped.max(0));
        }
    }

    fn open(&self, context: &ToolContext) {
        let Some((_, scale)) = style::measure(context) else { return };
        let layer = style::layer("CommandLine");
        let column: Gd<VBoxContainer> = child_of(&add_frame(&layer, scale));
        let answer = add_answer(&column, scale);
        let input = add_input(&column, scale);

        self.layer.set(Some(layer.clone()).into());
        self.answer.set(Some(answer).into());
        self.input.set(Some(input.clone()).into());
        self.steps_back.set(0);
        style::attach(context, &layer);
        // Both `attach` and `grab_focus` emit signals, and a handler may free the line.
        if let Some(mut input) = in_tree(&input) {
            input.grab_focus();
        }
        if let Some(mut input) = in_tree(&input) {
            input.edit();
        }
    }
}

fn add_frame(layer: &Gd<CanvasLayer>, scale: f32) -> Gd<PanelContainer> {
    let mut frame: Gd<PanelContainer> = child_of(layer);
    let mut background = StyleBoxFlat::new_gd();
    background.set_bg_color(style::BACKGROUND.with_alpha(0.94));
    background.set_content_margin_all(10.0 * scale);
    frame.add_theme_stylebox_override("panel", &background);
    frame.set_anchors_preset(LayoutPreset::BOTTOM_WIDE);
    frame.set_v_grow_direction(GrowDirection::BEGIN);
    frame
}

fn add_answer(column: &Gd<VBoxContainer>, scale: f32) -> Gd<Label> {
    let mut answer: Gd<Label> = child_of(column);
    restyle(&mut answer, TEXT_SIZE * scale, style::MUTED);
    answer.set_autowrap_mode(AutowrapMode::WORD_SMART);
    answer.set_max_lines_visible(LINES_PER_PAGE);
    answer.set_text("Type help for the commands. Up and Down recall earlier ones, Esc closes.");
    answer
}

fn add_input(column: &Gd<VBoxContainer>, scale: f32) -> Gd<LineEdit> {
    let mut input: Gd<LineEdit> = child_of(column);
    input.set_max_length(LONGEST_LINE as i32);
    input.set_placeholder("command");
    input.add_theme_font_size_override("font_size", (TEXT_SIZE * scale).round() as i32);
    if let Some(font) = ThemeDb::singleton().get_fallback_font() {
        input.add_theme_font_override("font", &font);
    }
    for color in ["font_color", "caret_color"] {
        input.add_theme_color_override(color, style::TEXT);
    }
    for state in ["normal", "focus"] {
        input.add_theme_stylebox_override(state, &StyleBoxEmpty::new_gd());
    }
    input
}
