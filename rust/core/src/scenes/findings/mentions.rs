//! The members and globals that a piece of code refers to. Declaring a name, or quoting it, is no mention of it.

use rustc_hash::FxHashSet;

use super::outline::Outline;
use super::syntax::{Declaration, Expression, Function};
use super::vocabulary::is_among;

/// The first argument of these names a method of their receiver.
const CALLS_BY_NAME: &str = "call call_deferred callv call_thread_safe call_deferred_thread_group propagate_call rpc";
/// The second argument of these names a method. For the first two, it is a method of the first argument.
const SECOND_IS_A_NAME: &str = "Callable create call_group rpc_id";

#[derive(Clone, Copy, Debug)]
pub(super) struct Mention<'a> {
    pub name: &'a str,
    /// `This` where none is written.
    pub receiver: &'a Expression,
    /// The script declares it. Otherwise it is the engine's, a global, or another object's.
    pub is_own: bool,
    /// `None` where it is not called on the spot.
    pub arguments: Option<&'a [Expression]>,
    pub line: usize,
}

impl Mention<'_> {
    pub fn is_bare(&self) -> bool {
        matches!(self.receiver, Expression::This | Expression::Super)
    }

    /// Whether it may be the engine's member of that name, on any object.
    pub fn may_be(&self, name: &str) -> bool {
        !self.is_own && self.name == name
    }
}

impl Outline {
    /// Whether it may call the engine's method, on any object, or hand it on to be called.
    pub fn uses(&self, method: &str) -> bool {
        self.mentions().iter().any(|mention| mention.may_be(method))
    }

    pub(super) fn mentions(&self) -> Vec<Mention<'_>> {
        self.all_declarations().into_iter().flat_map(|(class, declaration)| class.mentions_in(declaration)).collect()
    }

    pub(super) fn mentions_in<'a>(&'a self, declaration: &'a Declaration) -> Vec<Mention<'a>> {
        let mut mentions = Vec::new();
        declaration.visit(&mut |expression, line| self.add_mentions(expression, line, &mut mentions));
        mentions
    }

    pub(super) fn mentions_in_function<'a>(&'a self, function: &'a Function) -> Vec<Mention<'a>> {
        let mut mentions = Vec::new();
        function.visit(0, &mut |expression, line| self.add_mentions(expression, line, &mut mentions));
        mentions
    }

    /// Those that the expression makes itself, without its parts.
    pub(super) fn add_mentions<'a>(&'a self, expression: &'a Expression, line: usize, all: &mut Vec<Mention<'a>>) {
        let mut add = |receiver: &'a Expression, name: &'a str, is_method: bool, arguments| {
            let is_declared = if is_method { self.function(name).is_some() } else { self.declares(name) };
            let is_own = is_declared && matches!(receiver, Expression::This | Expression::Super);
            all.push(Mention { name, receiver, is_own, arguments, line });
        };
        match expression {
            Expression::Member(receiver, name) => add(receiver, name, false, None),
            Expression::Call { receiver, method, arguments } => {
                add(receiver, method, true, Some(arguments));
                match self.call_by_name(receiver, method, arguments) {
                    Some((target, [Expression::Text(name), rest @ ..])) => {
                        add(target, name, true, (!rest.is_empty()).then_some(rest));
                    }
                    // The name is worked out as it runs, so any string of the script may be it.
                    Some((target, [_, ..])) => {
                        for name in self.texts() {
                            add(target, name, true, None);
                        }
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// For a call that takes a method's name: whose method it is, and the arguments from the name on.
    fn call_by_name<'a>(
        &self,
        receiver: &'a Expression,
        method: &str,
        arguments: &'a [Expression],
    ) -> Option<(&'a Expression, &'a [Expression])> {
        let is_own_function = |name: &str| self.function(name).is_some();
        // `shoot.call_deferred("arrow")` passes a plain argument.
        let is_a_callable = receiver.bare_name().is_some_and(is_own_function);
        if is_a_callable || (*receiver == Expression::This && is_own_function(method)) {
            None
        } else if is_among(CALLS_BY_NAME, method) {
            Some((receiver, arguments))
        } else if method == "call_group_flags" {
            Some((receiver, arguments.get(2..)?))
        } else if is_among(SECOND_IS_A_NAME, method) && (method != "create" || receiver.bare_name() == Some("Callable"))
        {
            let (first, rest) = arguments.split_first()?;
            Some((if matches!(method, "Callable" | "create") { first } else { receiver }, rest))
        } else {
            None
        }
    }

    /// All its strings and node paths.
    pub(super) fn texts(&self) -> Vec<&str> {
        let mut texts = Vec::new();
        for (_, declaration) in self.all_declarations() {
            declaration.visit(&mut |expression, _| {
                if let Expression::Text(text) | Expression::PathText(text) | Expression::Node(text) = expression {
                    texts.push(text.as_str());
                }
            });
        }
        texts
    }

    /// Whether the function, itself or through the script's other functions, uses the engine's method.
    pub(super) fn reaches(&self, start: &Function, method: &str) -> bool {
        let mut seen = FxHashSet::default();
        let mut pending = vec![start];
        while let Some(function) = pending.pop() {
            for mention in self.mentions_in_function(function) {
                if mention.may_be(method) {
                    return true;
                }
                if mention.is_own && seen.insert(mention.name) {
                    pending.extend(self.named(mention.name).flat_map(Declaration::functions));
                }
            }
        }
        false
    }
}
