//! A script as lines of identifiers, and the searches that all questions about it share.

/// The words by which a script reaches the tree, or a node outside its scene.
const OUTSIDE: &str = "get_tree tree get_parent get_viewport get_window root current_scene";

/// A GDScript reduced to its identifiers, line by line and declaration by declaration.
///
/// That much survives an export, so the pool comes to the same verdict with and without source text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    pub(super) declarations: Vec<Declaration>,
    pub(super) has_a_base: bool,
    /// All its strings in one, to be searched. In an export, other constants are among them as noise.
    pub(super) literals: String,
    /// An `@onready` stands on a line of its own.
    next_is_onready: bool,
}

/// An unindented line and the indented ones after it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Declaration {
    pub lines: Vec<Vec<String>>,
    pub is_onready: bool,
}

impl Declaration {
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().flatten().map(String::as_str)
    }

    pub fn name(&self) -> Option<&str> {
        self.words().next()
    }

    fn mentions(&self, word: &str) -> bool {
        self.words().any(|own| own == word)
    }
}

impl Outline {
    pub(super) fn push_line(&mut self, indented: bool, mut words: Vec<String>) {
        self.next_is_onready |= !indented && words.iter().any(|word| word == "@onready");
        words.retain(|word| !word.starts_with('@'));
        if words.is_empty() {
            return;
        }
        if indented && let Some(open) = self.declarations.last_mut() {
            open.lines.push(words);
        } else {
            let is_onready = std::mem::take(&mut self.next_is_onready);
            self.declarations.push(Declaration { lines: vec![words], is_onready });
        }
    }

    /// Adds the declarations of a base script.
    pub fn extend(&mut self, base: Self) {
        self.has_a_base = true;
        self.literals.push_str(&base.literals);
        self.declarations.extend(base.declarations);
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.declarations.iter().any(|declaration| declaration.mentions(word))
    }

    /// Whether some function makes a tween on the tree, or on a node outside its scene, and binds it to no node.
    pub fn makes_unbound_tweens(&self) -> bool {
        self.declarations.iter().any(|declaration| {
            let on_tree = |pair: &[String]| OUTSIDE.split(' ').any(|it| it == pair[0]) && pair[1] == "create_tween";
            declaration.lines.iter().any(|line| line.windows(2).any(on_tree)) && !declaration.mentions("bind_node")
        })
    }

    /// Whether the variable has a setter that, itself or through the functions it calls, mentions `word`.
    pub fn setter_reaches(&self, variable: &str, word: &str, is_function: impl Fn(&str) -> bool) -> bool {
        self.named(variable).any(|declaration| declaration.mentions("set")) && self.reaches(variable, word, is_function)
    }

    /// Whether the declaration, itself or through the functions it calls, mentions `word`.
    pub fn reaches(&self, start: &str, word: &str, is_function: impl Fn(&str) -> bool) -> bool {
        let mut reached = vec![start];
        let mut next = 0;
        while let Some(&name) = reached.get(next) {
            next += 1;
            for mentioned in self.named(name).flat_map(Declaration::words) {
                if mentioned == word {
                    return true;
                }
                if !reached.contains(&mentioned) && self.named(mentioned).next().is_some() && is_function(mentioned) {
                    reached.push(mentioned);
                }
            }
        }
        false
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &[String]> {
        self.declarations.iter().flat_map(|declaration| &declaration.lines).map(Vec::as_slice)
    }

    pub(super) fn named(&self, name: &str) -> impl Iterator<Item = &Declaration> {
        self.declarations.iter().filter(move |declaration| declaration.name() == Some(name))
    }
}
