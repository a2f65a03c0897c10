//! Whether a script's instance comes out the same whenever it is made, and leaves no trace of having been made.
//!
//! An outline has no punctuation, so this goes by a list of harmless words. Any other word means no.

use super::outline::Outline;

/// They run while a scene is instantiated.
const EARLY_CALLBACKS: [&str; 3] = ["_init", "_notification", "_set"];
const VALUE_TYPES: &str = "bool int float String StringName NodePath Vector2 Vector2i Vector3 Vector3i Vector4 \
    Vector4i Rect2 Rect2i Transform2D Transform3D Plane Quaternion AABB Basis Color Array Dictionary";
const PURE_FUNCTIONS: &str = "abs absf absi ceil ceilf ceili clamp clampf clampi cos deg_to_rad exp floor floorf \
    floori lerp lerpf log max maxf maxi min minf mini pow rad_to_deg round roundf roundi sign sin sqrt str tan";

pub struct Variable {
    pub name: String,
    /// A scene may set it, which runs its setter.
    pub is_exported: bool,
    /// It may hold something that others can change, such as a shared resource.
    pub may_be_shared: bool,
}

/// What a script declares, by which the words that run as it is made are judged.
struct Scope<'a> {
    variables: &'a [Variable],
    signals: &'a [String],
    is_engine_class: &'a dyn Fn(&str) -> bool,
}

impl Scope<'_> {
    /// `words` are those that run for `variable`, starting with its name.
    fn are_harmless(&self, words: &[&str], variable: &Variable) -> bool {
        // A setter that is only named has no parameter and no body.
        let parameter = words.windows(3).find(|three| three[0] == "set" && three[2] != "get").map(|three| three[1]);
        words.windows(2).all(|pair| self.is_harmless(pair[0], pair[1], variable, parameter))
    }

    /// `parameter` is that of the variable's setter.
    fn is_harmless(&self, before: &str, word: &str, variable: &Variable, parameter: Option<&str>) -> bool {
        // The word could be a member of what stands before it.
        let follows_shared = (is_type_or_constant(before) && !is_among(VALUE_TYPES, before))
            || (before != variable.name && self.variable(before).is_some_and(|it| it.may_be_shared))
            || (Some(before) == parameter && variable.may_be_shared && word != variable.name);
        let is_own = self.variable(word).is_some() || self.is_signal(word);
        is_type_or_constant(word)
            || is_among(VALUE_TYPES, word)
            || Some(word) == parameter
            || (word == "set" && parameter.is_some())
            || (word == "new" && (self.is_engine_class)(before))
            || (word == "emit" && self.is_signal(before))
            || ((is_own || is_among(PURE_FUNCTIONS, word)) && !follows_shared)
    }

    fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().find(|variable| variable.name == name)
    }

    fn is_signal(&self, name: &str) -> bool {
        self.signals.iter().any(|signal| signal == name)
    }
}

impl Outline {
    pub fn early_callback(&self) -> Option<&str> {
        self.declarations.iter().filter_map(|it| it.name()).find(|it| EARLY_CALLBACKS.contains(it))
    }

    /// The first callback or variable that could tell when an instance was made. `is_engine_class` is for `new`, which
    /// runs no script on those.
    pub fn moment_dependence(
        &self,
        variables: &[Variable],
        signals: &[String],
        is_engine_class: impl Fn(&str) -> bool,
    ) -> Option<String> {
        if let Some(callback) = self.early_callback() {
            return Some(callback.into());
        }
        let scope = Scope { variables, signals, is_engine_class: &is_engine_class };
        let is_harmless = |variable: &Variable| {
            self.words_run_for(variable).is_some_and(|words| scope.are_harmless(&words, variable))
        };
        variables.iter().find(|variable| !is_harmless(variable)).map(|variable| variable.name.clone())
    }

    /// Its name, its initial value and, if it is exported, its setter.
    fn words_run_for(&self, variable: &Variable) -> Option<Vec<&str>> {
        // The arguments of an annotation may come first.
        let is_it = |line: &[String]| {
            line.iter().find(|word| **word == variable.name || !is_type_or_constant(word)) == Some(&variable.name)
        };
        let declaration = self.declarations.iter().find(|declaration| is_it(&declaration.lines[0]))?;
        let mut words = Vec::new();
        let mut runs = !declaration.is_onready;
        for line in &declaration.lines {
            runs = match line[0].as_str() {
                "get" if !words.is_empty() => false,
                "set" if !words.is_empty() => variable.is_exported,
                _ => runs,
            };
            if runs {
                words.extend(line.iter().map(String::as_str));
            } else if words.is_empty() {
                words.push(line[0].as_str());
            }
        }
        let start = words.iter().position(|word| *word == variable.name).unwrap_or(0);
        Some(words.split_off(start))
    }
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it == word)
}

fn is_type_or_constant(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}
