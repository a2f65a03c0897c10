//! The kinds of project setting: how the editor shows each, and how its value is checked.

use godot::classes::Os;
use godot::global::Key;
use godot::prelude::*;
use godot::register::info::PropertyHint;

use crate::engine::count_from;
use crate::tools::context::ToolContext;

/// The default, the range or choices that the editor offers, and what a value does.
pub enum Kind {
    Switch(bool, fn(&ToolContext, bool)),
    Count(usize, &'static str, fn(&ToolContext, usize)),
    Amount(f64, &'static str, fn(&ToolContext, f64)),
    /// Frames a second, where 0 and -1 have meanings of their own.
    Rate(fn(&ToolContext, i64)),
    Choice(&'static str, fn(&ToolContext, usize)),
    Layers(PropertyHint, fn(&ToolContext, u32)),
    Position(Vector3, fn(&ToolContext, Vector3)),
    Key(&'static str, fn(&ToolContext, Key)),
    File(fn(&ToolContext, GString)),
}

impl Kind {
    pub fn default_and_hint(&self) -> (Variant, PropertyHint, &'static str) {
        match *self {
            Self::Switch(default, _) => (default.to_variant(), PropertyHint::NONE, ""),
            Self::Count(default, range, _) => ((default as i64).to_variant(), PropertyHint::RANGE, range),
            Self::Amount(default, range, _) => (default.to_variant(), PropertyHint::RANGE, range),
            Self::Rate(_) => (0.to_variant(), PropertyHint::RANGE, "-1,240,1,or_greater,suffix:FPS"),
            Self::Choice(choices, _) => (0.to_variant(), PropertyHint::ENUM, choices),
            Self::File(_) => ("".to_variant(), PropertyHint::FILE, "*.tres,*.res"),
            Self::Layers(hint, _) => (1.to_variant(), hint, ""),
            Self::Position(default, _) => (default.to_variant(), PropertyHint::NONE, "suffix:m"),
            Self::Key(default, _) => {
                (default.to_variant(), PropertyHint::ENUM_SUGGESTION, "F1,F2,F3,F4,F9,F10,F12,QuoteLeft")
            }
        }
    }

    /// Fails with what the value should have been.
    pub fn apply(&self, context: &ToolContext, value: &Variant) -> Result<(), String> {
        let number = || value.try_to_relaxed::<f64>().ok().filter(|number| *number >= 0.0 && number.is_finite());
        let amount = || number().ok_or("a number of 0 or more");
        match *self {
            Self::Switch(_, apply) => apply(context, value.try_to_relaxed().map_err(|_| "true or false")?),
            Self::Count(_, _, apply) => apply(context, count_from(amount()? as i64)),
            Self::Amount(_, _, apply) => apply(context, amount()?),
            Self::Rate(apply) => {
                let rate = value.try_to_relaxed::<i64>().ok().filter(|rate| *rate >= -1);
                apply(context, rate.ok_or("a whole number of -1 or more")?);
            }
            Self::Choice(choices, apply) => {
                let index = number().map(|index| index as usize).filter(|index| *index < choices.split(',').count());
                apply(context, index.ok_or(format!("the index, from 0, of one of: {choices}"))?);
            }
            Self::File(apply) => apply(context, value.try_to_relaxed().map_err(|_| "the path of a resource")?),
            Self::Layers(_, apply) => apply(context, amount()? as u32),
            Self::Position(_, apply) => {
                let position = value.try_to_relaxed::<Vector3>().ok().filter(|position| position.is_finite());
                apply(context, position.ok_or("a Vector3")?);
            }
            Self::Key(_, apply) => apply(context, key_from(value).ok_or("the name of a key, such as F3")?),
        }
        Ok(())
    }
}

/// A key's name, or its `KEY_` constant.
fn key_from(value: &Variant) -> Option<Key> {
    if let Ok(code) = value.try_to::<i32>() {
        return Key::try_from_ord(code);
    }
    let name = value.try_to_relaxed::<GString>().ok()?.strip_edges();
    let key = Os::singleton().find_keycode_from_string(&name);
    (key != Key::NONE || name.is_empty()).then_some(key)
}
