//! Whether a script's instance comes out the same whenever it is made, and leaves no trace of having been made.
//!
//! All code that runs then is followed, through `statements`, `members` and `calls`, with a `Kind` in place of each
//! value. It may touch plain values and the objects that it made itself. Whatever is not known to be harmless is not.

mod calls;
mod kinds;
mod members;
mod statements;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::outline::Outline;
use super::syntax::{Declaration, Expression, Function, Local};
use kinds::{Class, Kind, Made};

/// The engine calls these while a scene is instantiated. The first two run for `new()` too.
const CALLBACKS: [&str; 4] = ["_init", "_notification", "_set", "_setup_local_to_scene"];
/// The code is followed again until no variable's kind changes, and at most this often.
const MOST_ROUNDS: usize = 8;

/// What a name that no script in sight declares stands for.
pub enum Global {
    /// Or a singleton.
    EngineClass,
    /// A `class_name`, or an autoload. `None` where its script cannot be read.
    Script(Option<Rc<Outline>>),
    Other,
}

/// What is asked of the game and the engine.
pub trait Project {
    fn global(&self, name: &str) -> Global;
    /// `None` unless the path leads to a GDScript that can be read. It may be relative to the file `from`.
    fn script_at(&self, path: &str, from: &str) -> Option<Rc<Outline>>;
    /// Whether the engine's class has the property, with a type that is copied and not shared.
    fn is_plain_property(&self, class: &str, name: &str) -> bool;
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreationObstacle {
    /// The variable or the callback.
    pub name: String,
    /// The cause, then the fix.
    pub text: String,
}

#[derive(Debug, Default, PartialEq)]
pub struct Creation {
    pub obstacles: Vec<CreationObstacle>,
    /// The project settings that are read, each with the variable or the callback that reads it.
    pub settings: Vec<(String, String)>,
    /// The signals that are emitted. They are harmless as long as the scene's files have not connected them yet.
    pub signals: Vec<String>,
}

/// Fails with what could tell the time or leave a trace, worded to follow "it": "calls randf()".
type Followed<T = Kind> = Result<T, String>;

struct Run<'p> {
    project: &'p dyn Project,
    /// The instance itself is first.
    objects: Vec<Made>,
    /// The object that each `new()` in the code makes.
    made_at: FxHashMap<*const Expression, usize>,
    running: Vec<(*const Function, Option<usize>)>,
    has_changed: bool,
    /// What is left of the expressions that may be followed, and how deep they are nested now.
    steps_left: usize,
    depth: usize,
    settings: Vec<String>,
    signals: Vec<String>,
}

/// One call of a function.
#[derive(Clone)]
struct Frame {
    class: Class,
    /// `None` in a static function.
    object: Option<usize>,
    /// That of the declaration that is running.
    level: usize,
    locals: FxHashMap<Local, Kind>,
    result: Kind,
}

impl Frame {
    fn new(class: &Class, object: Option<usize>, level: usize) -> Self {
        Self { class: class.clone(), object, level, locals: FxHashMap::default(), result: Kind::Nothing }
    }
}

impl Outline {
    /// `stored` are the variables that the scene sets. A resource's are also read, from the one that is copied.
    pub fn creation(self: &Rc<Self>, stored: &[String], is_resource: bool, project: &dyn Project) -> Creation {
        if self.has_gaps {
            let text = "its script, or one that it extends, is an inner class. Give it a file of its own.".into();
            return Creation {
                obstacles: vec![CreationObstacle { name: "_init".into(), text }],
                ..Creation::default()
            };
        }
        let class = Class { outline: self.clone(), outer: None };
        let mut run = Run {
            project,
            objects: vec![Made::of_script(&class)],
            made_at: FxHashMap::default(),
            running: Vec::new(),
            has_changed: false,
            steps_left: 50_000,
            depth: 0,
            settings: Vec::new(),
            signals: Vec::new(),
        };
        let mut creation = Creation::default();
        for _ in 0..MOST_ROUNDS {
            creation = run.round(&class, stored, is_resource);
            if !std::mem::take(&mut run.has_changed) {
                return creation;
            }
        }
        let text = "too much of its script runs when it is made. Move some of that to _ready.".into();
        creation.obstacles.push(CreationObstacle { name: "_init".into(), text });
        creation
    }

    /// The variables that get their first value as an instance is made, a base script's first.
    fn early_variables(&self) -> Vec<&Declaration> {
        let is_early = |it: &&Declaration| !it.is_static && it.variable().is_some_and(|it| !it.is_onready);
        let mut variables: Vec<_> = self.declarations.iter().filter(is_early).collect();
        variables.sort_by_key(|it| std::cmp::Reverse(it.level));
        variables
    }
}

impl Run<'_> {
    fn round(&mut self, class: &Class, stored: &[String], is_resource: bool) -> Creation {
        let mut creation = Creation::default();
        let mut note = |run: &mut Self, name: &str, outcome: Followed<()>, subject: String, fix: &str| {
            creation.settings.extend(run.settings.drain(..).map(|setting| (setting, name.to_owned())));
            if let Err(cause) = outcome {
                let text = format!("{subject} {cause} when the instance is made. {fix}");
                creation.obstacles.push(CreationObstacle { name: name.into(), text });
            }
        };
        let later = if is_resource { "Do that when it is first used." } else { "Do that in _ready." };
        for declaration in class.outline.early_variables() {
            let name = &declaration.name;
            let fix = match declaration.variable() {
                _ if is_resource => later,
                Some(variable) if variable.is_exported => "Give it a plain value, and change that in _ready.",
                _ => "Make it @onready.",
            };
            let outcome = self.initialize(class, 0, declaration);
            note(self, name, outcome, format!("the first value of {name}"), fix);
        }
        for name in CALLBACKS {
            let outcome = self.run_callback(class, 0, name, &[]);
            note(self, name, outcome, format!("its {name}"), later);
        }
        for name in stored {
            let Some(variable) = class.outline.variable(name) else { continue };
            let value = Kind::from_a_scene(variable, &class.outline);
            let mut outcome = self.write_member(&Kind::Object(0), name, value);
            if is_resource && outcome.is_ok() {
                outcome = self.read_member(&Kind::Object(0), name).map(drop);
            }
            let fix = if is_resource { later } else { "Do that in _ready, or after `await ready`." };
            note(self, name, outcome, format!("the setter of {name}"), fix);
        }
        creation.signals = std::mem::take(&mut self.signals);
        creation
    }

    fn initialize(&mut self, class: &Class, object: usize, declaration: &Declaration) -> Followed<()> {
        let Some(variable) = declaration.variable() else { return Ok(()) };
        let mut frame = Frame::new(class, Some(object), declaration.level);
        let first = match &variable.value {
            Some(value) => self.evaluate(value, &mut frame),
            None => Ok(Kind::empty_of(&variable.type_name)),
        };
        self.store(object, &declaration.name, first.clone().unwrap_or(Kind::Shared).into_type(&variable.type_name));
        first.map(drop)
    }

    /// That of each base script too, as the engine does for `_notification` and `_set`.
    fn run_callback(&mut self, class: &Class, object: usize, name: &str, arguments: &[Kind]) -> Followed<()> {
        for declaration in class.outline.named(name) {
            if let Some(function) = declaration.function() {
                self.run_function(function, Frame::new(class, Some(object), declaration.level), arguments)?;
            }
        }
        Ok(())
    }

    fn store(&mut self, object: usize, name: &str, kind: Kind) {
        let held = self.objects[object].variables.entry(name.into()).or_insert(Kind::Nothing);
        let joined = held.or(&kind);
        self.has_changed |= joined != *held;
        *held = joined;
    }
}
