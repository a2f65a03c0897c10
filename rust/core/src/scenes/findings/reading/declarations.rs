//! Reading what a class declares.

use std::rc::Rc;

use super::parser::Parser;
use super::{Lexeme, Token};
use crate::scenes::findings::outline::Outline;
use crate::scenes::findings::syntax::{Action, Declaration, Declared, Expression, Function, Statement, Variable};

impl Outline {
    pub(super) fn from_tokens(tokens: &[Token]) -> Option<Self> {
        let mut parser = Parser::new(tokens);
        let mut outline = Self::default();
        while parser.peek(0).is_some() {
            parser.declaration(&mut outline)?;
        }
        Some(outline)
    }
}

impl<'a> Parser<'a> {
    fn declaration(&mut self, class: &mut Outline) -> Option<()> {
        let annotations = self.annotations()?;
        let line = self.line();
        let is_static = self.accept("static");
        let keyword = self.spelling(0);
        if self.advance().is_none() {
            return Some(());
        }
        let mut add = |name: &str, what| class.add(Declaration::new(name, line, is_static, what));
        match keyword {
            "var" => add(self.word()?, Declared::Variable(self.variable(&annotations)?)),
            "const" => add(self.word()?, Declared::Constant(self.type_and_value()?.1?)),
            "func" => {
                self.function = self.word()?;
                add(self.function, Declared::Function(self.function()?));
            }
            "signal" => {
                add(self.word()?, Declared::Signal);
                if self.accept_on_this_line("(") {
                    self.list(")", Self::parameter)?;
                    self.scope.clear();
                }
            }
            "enum" => {
                for name in self.enumeration()? {
                    add(name, Declared::Constant(Expression::Number(0.0)));
                }
            }
            "class" => add(self.word()?, Declared::Class(Rc::new(self.inner_class()?))),
            "class_name" => class.global_name = self.word()?.into(),
            "extends" => class.engine_class = self.base()?,
            // A string on a line of its own has no spelling.
            "pass" | ";" | "" => {}
            _ => return None,
        }
        Some(())
    }

    pub(super) fn annotations(&mut self) -> Option<Vec<&'a str>> {
        let mut names = Vec::new();
        while let Some(Lexeme::Annotation(name)) = self.peek(0) {
            self.advance();
            names.push(name.as_str());
            if self.accept_on_this_line("(") {
                self.list(")", Self::expression)?;
            }
        }
        Some(names)
    }

    /// A class's name, or a script's path.
    fn base(&mut self) -> Option<String> {
        let Some(Lexeme::Text(path)) = self.peek(0) else { return self.type_name() };
        self.advance();
        if self.accept_on_this_line(".") {
            self.type_name()?;
        }
        Some(path.clone())
    }

    fn inner_class(&mut self) -> Option<Outline> {
        let mut class = Outline::default();
        if self.accept("extends") {
            class.engine_class = self.base()?;
        }
        self.expect(":")?;
        self.indented(|parser| parser.declaration(&mut class))?;
        Some(class)
    }

    /// The names that it adds to the class.
    fn enumeration(&mut self) -> Option<Vec<&'a str>> {
        let name = if self.spelling(0) == "{" { None } else { self.word() };
        self.expect("{")?;
        let keys = self.list("}", |parser| {
            let key = parser.word()?;
            parser.type_and_value()?;
            Some(key)
        })?;
        Some(name.map_or(keys, |name| vec![name]))
    }

    /// What follows a variable's name, up to its accessors. The type is empty where none is written.
    pub(super) fn type_and_value(&mut self) -> Option<(String, Option<Expression>)> {
        let mut type_name = String::new();
        let opens_accessors = matches!(self.spelling(1), "set" | "get");
        if !opens_accessors && self.accept_on_this_line(":") && self.spelling(0) != "=" {
            type_name = self.type_name()?;
        }
        let value = if self.accept_on_this_line("=") { Some(self.expression()?) } else { None };
        Some((type_name, value))
    }

    fn variable(&mut self, annotations: &[&str]) -> Option<Variable> {
        let headings = ["@export_group", "@export_subgroup", "@export_category"];
        let is_exported = annotations.iter().any(|it| it.starts_with("@export") && !headings.contains(it));
        let is_onready = annotations.contains(&"@onready");
        let (type_name, value) = self.type_and_value()?;
        let mut variable = Variable { type_name, value, is_exported, is_onready, setter: None, getter: None };
        if self.accept_on_this_line(":") {
            self.indented(|parser| parser.accessor(&mut variable))?;
        }
        Some(variable)
    }

    fn accessor(&mut self, variable: &mut Variable) -> Option<()> {
        let is_setter = self.word()? == "set";
        let function = if self.accept("=") { self.named_accessor(is_setter)? } else { self.function()? };
        self.accept(",");
        if is_setter {
            variable.setter = Some(function);
        } else {
            variable.getter = Some(function);
        }
        Some(())
    }

    /// `set = name` is read as a setter that calls that function.
    fn named_accessor(&mut self, is_setter: bool) -> Option<Function> {
        let line = self.line();
        let method = self.word()?.into();
        let parameters = if is_setter { vec![self.unnamed_parameter()] } else { Vec::new() };
        let arguments = parameters.iter().map(|parameter| Expression::Local(parameter.local)).collect();
        let call = Expression::Call { receiver: Box::new(Expression::This), method, arguments };
        Some(Function { parameters, body: vec![Statement { line, action: Action::Return(Some(call)) }] })
    }
}
