//! Whether a script's instance comes out the same whenever it is made, and leaves no trace of having been made.
//!
//! An outline has no punctuation, so this goes by a list of harmless words. Any other word means no.

use super::Outline;

/// They run while a scene is instantiated.
const EARLY_CALLBACKS: [&str; 3] = ["_init", "_notification", "_set"];
const VALUE_TYPES: &str = "bool int float String StringName NodePath Vector2 Vector2i Vector3 Vector3i Vector4 Vector4i \
    Rect2 Rect2i Transform2D Transform3D Plane Quaternion AABB Basis Color Array Dictionary";
const PURE_FUNCTIONS: &str = "abs absf absi ceil ceilf ceili clamp clampf clampi cos deg_to_rad exp floor floorf floori \
    lerp lerpf log max maxf maxi min minf mini pow rad_to_deg round roundf roundi sign sin sqrt str tan";

pub struct Variable {
    pub name: String,
    /// A scene may set it, which runs its setter.
    pub is_exported: bool,
    /// It may hold something that others can change, such as a shared resource.
    pub may_be_shared: bool,
}

impl Outline {
    pub fn early_callback(&self) -> Option<&str> {
        self.declarations.iter().filter_map(|it| it.name()).find(|it| EARLY_CALLBACKS.contains(it))
    }

    /// The callback or the variable that could tell. `is_engine_class` is for `new`, which runs no script on those.
    pub fn moment_dependence(
        &self,
        variables: &[Variable],
        signals: &[String],
        is_engine_class: impl Fn(&str) -> bool,
    ) -> Option<String> {
        if let Some(callback) = self.early_callback() {
            return Some(callback.into());
        }
        let is_among = |list: &str, word: &str| list.split(' ').any(|it| it == word);
        let is_named = |word: &str| word.starts_with(char::is_uppercase);
        let variable_called = |word: &str| variables.iter().find(|variable| variable.name == word);
        let is_harmless = |variable: &Variable| {
            let Some(words) = self.words_run_for(variable) else { return false };
            // A setter that is only named has no parameter and no body.
            let parameter = words.windows(3).find(|three| three[0] == "set" && three[2] != "get").map(|three| three[1]);
            words.windows(2).all(|pair| {
                let [before, word] = [pair[0], pair[1]];
                // The word could be a member of what stands before it.
                let follows_shared = (is_named(before) && !is_among(VALUE_TYPES, before))
                    || (before != variable.name && variable_called(before).is_some_and(|it| it.may_be_shared))
                    || (Some(before) == parameter && variable.may_be_shared && word != variable.name);
                let is_own = variable_called(word).is_some() || signals.iter().any(|it| it == word);
                is_named(word)
                    || is_among(VALUE_TYPES, word)
                    || Some(word) == parameter
                    || (word == "set" && parameter.is_some())
                    || (word == "new" && is_engine_class(before))
                    || (word == "emit" && signals.iter().any(|it| it == before))
                    || ((is_own || is_among(PURE_FUNCTIONS, word)) && !follows_shared)
            })
        };
        variables.iter().find(|variable| !is_harmless(variable)).map(|variable| variable.name.clone())
    }

    /// Its name, its initial value and, if it is exported, its setter.
    fn words_run_for(&self, variable: &Variable) -> Option<Vec<&str>> {
        // The arguments of an annotation may come first.
        let is_it = |line: &[String]| {
            line.iter().find(|word| **word == variable.name || !word.starts_with(char::is_uppercase))
                == Some(&variable.name)
        };
        let declaration = self.declarations.iter().find(|declaration| is_it(&declaration.lines[0]))?;
        let (mut words, mut runs) = (Vec::new(), !declaration.is_onready);
        for line in &declaration.lines {
            runs = match line[0].as_str() {
                "get" if !words.is_empty() => false,
                "set" if !words.is_empty() => variable.is_exported,
                _ => runs,
            };
            words.extend(line.iter().map(String::as_str).take(if runs {
                usize::MAX
            } else {
                usize::from(words.is_empty())
            }));
        }
        let start = words.iter().position(|word| *word == variable.name).unwrap_or(0);
        Some(words.split_off(start))
    }
}
