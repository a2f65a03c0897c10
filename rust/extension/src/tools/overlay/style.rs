//! The overlay's look. It sets every font and colour itself, so it neither needs nor changes the project's theme.

use godot::classes::control::MouseFilter;
use godot::classes::node::{AutoTranslateMode, PhysicsInterpolationMode};
use godot::classes::{CanvasLayer, Control, Label, LabelSettings, ThemeDb};
use godot::obj::NewAlloc;
use godot::prelude::*;

use crate::tools::context::ToolContext;

pub const BACKGROUND: Color = Color::from_rgba(0.05, 0.06, 0.08, 0.84);
pub const TEXT: Color = Color::from_rgb(0.93, 0.95, 0.97);
pub const MUTED: Color = Color::from_rgb(0.62, 0.67, 0.74);
pub const GOOD: Color = Color::from_rgb(0.38, 0.87, 0.56);
pub const BUSY: Color = Color::from_rgb(1.0, 0.77, 0.3);
pub const OVER: Color = Color::from_rgb(1.0, 0.4, 0.38);

/// Sizes are written for a window of this height.
const DESIGN_HEIGHT: f32 = 720.0;
/// Below this, text would no longer be legible.
const LEAST_SCALE: f32 = 0.62;
const TOPMOST_LAYER: i32 = 128;

/// The window's size, and the factor on every size.
pub fn measure(context: &ToolContext) -> Option<(Vector2, f32)> {
    let window = context.server_node()?.get_viewport()?.get_visible_rect().size;
    Some((window, (window.x.min(window.y) / DESIGN_HEIGHT).clamp(LEAST_SCALE, 16.0) * context.display.scale.get()))
}

pub fn layer(name: &str) -> Gd<CanvasLayer> {
    let mut layer = CanvasLayer::new_alloc();
    layer.set_name(name);
    layer.set_layer(TOPMOST_LAYER);
    layer.set_auto_translate_mode(AutoTranslateMode::DISABLED);
    layer.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
    layer
}

/// Runs user code: the tree's signals.
pub fn attach(context: &ToolContext, layer: &Gd<CanvasLayer>) {
    match context.server_node() {
        Some(mut server) => server.add_child(layer),
        None => layer.clone().free(),
    }
}

/// A control that takes no mouse input.
pub fn child_of<T: Inherits<Control> + Inherits<Node> + NewAlloc>(parent: &Gd<impl Inherits<Node>>) -> Gd<T> {
    let mut control = T::new_alloc();
    control.upcast_mut::<Control>().set_mouse_filter(MouseFilter::IGNORE);
    parent.clone().upcast_mut::<Node>().add_child(&control);
    control
}

pub fn restyle(label: &mut Gd<Label>, size: f32, color: Color) {
    let mut settings = LabelSettings::new_gd();
    settings.set_font(ThemeDb::singleton().get_fallback_font().as_ref());
    settings.set_font_size(size.round() as i32);
    settings.set_font_color(color);
    settings.set_line_spacing(0.0);
    label.set_label_settings(&settings);
}

pub fn put(control: &Gd<impl Inherits<Control>>, area: Rect2) {
    let mut control = control.clone().upcast::<Control>();
    control.set_position(area.position.round());
    control.set_size(area.size.round());
}
