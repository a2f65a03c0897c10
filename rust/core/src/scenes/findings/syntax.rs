//! A script's syntax. Comments are gone, and local variables and parameters have numbers in place of their names.

use std::rc::Rc;

use super::outline::Outline;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Local(pub usize);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Expression {
    Null,
    /// Or a bool.
    Number(f64),
    Text(String),
    /// As in `^"../Gun"`.
    PathText(String),
    /// `$Gun`, `%Gun` or `get_node("Gun")`.
    Node(String),
    /// `self`. It is also the receiver of a name or a call that has none written, global ones included.
    This,
    Super,
    Local(Local),
    Member(Box<Self>, String),
    Index(Box<Self>, Box<Self>),
    Call {
        receiver: Box<Self>,
        method: String,
        arguments: Vec<Self>,
    },
    /// `await` and `is` are among these.
    Unary(&'static str, Box<Self>),
    Binary(&'static str, Box<Self>, Box<Self>),
    /// The condition, and the two values.
    Choice(Box<[Self; 3]>),
    /// An array's items, or a dictionary's keys and values.
    Collection(Vec<Self>),
    Lambda(Function),
}

/// A local variable or a parameter.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Binding {
    pub local: Local,
    /// Empty where none is written.
    pub type_name: String,
    /// Its first or default value, or what a `for` goes through.
    pub value: Option<Expression>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Statement {
    pub line: usize,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Action {
    Declare(Binding),
    /// The operator of `+=` is `+`.
    Assign {
        target: Expression,
        operator: Option<&'static str>,
        value: Expression,
    },
    Evaluate(Expression),
    If {
        condition: Expression,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    While(Expression, Vec<Statement>),
    For(Binding, Vec<Statement>),
    /// Each branch has its patterns and its guard in one collection.
    Match(Expression, Vec<(Expression, Vec<Statement>)>),
    Return(Option<Expression>),
    /// `break` or `continue`.
    Jump,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Function {
    pub parameters: Vec<Binding>,
    pub body: Vec<Statement>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Variable {
    /// Empty where none is written.
    pub type_name: String,
    pub value: Option<Expression>,
    pub is_exported: bool,
    pub is_onready: bool,
    pub setter: Option<Function>,
    pub getter: Option<Function>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Declared {
    Variable(Variable),
    /// Or an enum.
    Constant(Expression),
    Signal,
    Function(Function),
    Class(Rc<Outline>),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Declaration {
    pub name: String,
    pub line: usize,
    pub is_static: bool,
    /// 0 in the script itself, 1 in its base script, and so on.
    pub level: usize,
    pub what: Declared,
}

/// Is handed each expression with its line, the outer before the inner.
pub(super) type Visitor<'v, 'a> = &'v mut dyn FnMut(&'a Expression, usize);

impl Declaration {
    pub fn new(name: &str, line: usize, is_static: bool, what: Declared) -> Self {
        Self { name: name.into(), line, is_static, level: 0, what }
    }

    pub fn variable(&self) -> Option<&Variable> {
        if let Declared::Variable(variable) = &self.what { Some(variable) } else { None }
    }

    pub fn function(&self) -> Option<&Function> {
        if let Declared::Function(function) = &self.what { Some(function) } else { None }
    }

    /// A variable's first value, or a constant's.
    pub fn value(&self) -> Option<&Expression> {
        if let Declared::Constant(value) = &self.what { Some(value) } else { self.variable()?.value.as_ref() }
    }

    /// The function itself, or a variable's accessors.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        let accessors = self.variable().into_iter().flat_map(|variable| [&variable.setter, &variable.getter]);
        self.function().into_iter().chain(accessors.flatten())
    }

    /// An inner class has a scope of its own, and is left out.
    pub fn visit<'a>(&'a self, visitor: Visitor<'_, 'a>) {
        if let Some(value) = self.value() {
            value.visit(self.line, visitor);
        }
        for function in self.functions() {
            function.visit(self.line, visitor);
        }
    }
}

impl Function {
    pub fn visit<'a>(&'a self, line: usize, visitor: Visitor<'_, 'a>) {
        for default in self.parameters.iter().filter_map(|parameter| parameter.value.as_ref()) {
            default.visit(line, visitor);
        }
        for statement in self.statements() {
            for expression in statement.action.expressions() {
                expression.visit(statement.line, visitor);
            }
        }
    }

    /// With those in its blocks, and without those of its lambdas.
    pub fn statements(&self) -> Vec<&Statement> {
        let mut all = Vec::new();
        let mut pending: Vec<_> = self.body.iter().rev().collect();
        while let Some(statement) = pending.pop() {
            all.push(statement);
            pending.extend(statement.action.blocks().into_iter().flatten().rev());
        }
        all
    }
}

impl Action {
    /// Without those in its blocks.
    pub fn expressions(&self) -> Vec<&Expression> {
        match self {
            Self::Declare(binding) | Self::For(binding, _) => binding.value.iter().collect(),
            Self::Assign { target, value, .. } => vec![target, value],
            Self::Evaluate(value) | Self::While(value, _) | Self::If { condition: value, .. } => vec![value],
            Self::Match(value, branches) => [value].into_iter().chain(branches.iter().map(|(it, _)| it)).collect(),
            Self::Return(value) => value.iter().collect(),
            Self::Jump => Vec::new(),
        }
    }

    pub fn blocks(&self) -> Vec<&[Statement]> {
        match self {
            Self::If { then, otherwise, .. } => vec![then, otherwise],
            Self::While(_, body) | Self::For(_, body) => vec![body],
            Self::Match(_, branches) => branches.iter().map(|(_, body)| &body[..]).collect(),
            _ => Vec::new(),
        }
    }
}

impl Expression {
    /// Those right inside it, other than a lambda's.
    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Member(inner, _) | Self::Unary(_, inner) => vec![inner],
            Self::Index(left, right) | Self::Binary(_, left, right) => vec![left, right],
            Self::Call { receiver, arguments, .. } => [&**receiver].into_iter().chain(arguments).collect(),
            Self::Choice(parts) => parts.iter().collect(),
            Self::Collection(items) => items.iter().collect(),
            _ => Vec::new(),
        }
    }

    pub fn visit<'a>(&'a self, line: usize, visitor: Visitor<'_, 'a>) {
        visitor(self, line);
        if let Self::Lambda(function) = self {
            function.visit(line, visitor);
        }
        for part in self.parts() {
            part.visit(line, visitor);
        }
    }

    /// The name, if it is one with no receiver but `self`.
    pub fn bare_name(&self) -> Option<&str> {
        match self {
            Self::Member(receiver, name) if **receiver == Self::This => Some(name),
            _ => None,
        }
    }
}
