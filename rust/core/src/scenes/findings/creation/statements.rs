//! Following statements and operators. A branch that cannot be taken outside the tree is left out.

use super::kinds::Kind;
use super::{Followed, Frame, Run};
use crate::scenes::findings::syntax::{Action, Binding, Expression, Function, Statement};

const DEEPEST: usize = 100;

impl Run<'_> {
    /// Arguments that are left out may be anything.
    pub(super) fn run_function(&mut self, function: &Function, mut frame: Frame, arguments: &[Kind]) -> Followed {
        let call = (std::ptr::from_ref(function), frame.object);
        if self.running.iter().filter(|it| **it == call).count() > 1 {
            return Ok(Kind::Shared);
        }
        for (index, parameter) in function.parameters.iter().enumerate() {
            let kind = match (arguments.get(index), &parameter.value) {
                (Some(argument), _) => argument.clone(),
                (None, Some(default)) => self.evaluate(default, &mut frame)?,
                (None, None) => Kind::Shared,
            };
            frame.locals.insert(parameter.local, kind.into_type(&parameter.type_name));
        }
        self.running.push(call);
        let outcome = self.run_block(&function.body, &mut frame);
        self.running.pop();
        outcome.and(Ok(frame.result))
    }

    /// True if nothing after the block runs while the instance is made.
    fn run_block(&mut self, block: &[Statement], frame: &mut Frame) -> Followed<bool> {
        for statement in block {
            if self.run_action(&statement.action, frame)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn run_action(&mut self, action: &Action, frame: &mut Frame) -> Followed<bool> {
        match action {
            Action::Declare(binding) => {
                let kind = self.value_of(binding, frame)?;
                frame.locals.insert(binding.local, kind.into_type(&binding.type_name));
            }
            Action::Assign { target, operator, value } => {
                let mut kind = self.evaluate(value, frame)?;
                if let Some(operator) = operator {
                    kind = result_of(operator, &self.evaluate(target, frame)?, &kind);
                }
                self.assign(target, kind, frame)?;
            }
            Action::Evaluate(Expression::Unary("await", signal))
                if ["ready", "tree_entered"].iter().any(|name| frame.class.outline.is_inherited(signal, name)) =>
            {
                // The caller goes on, and gets no result.
                return Ok(true);
            }
            Action::Evaluate(expression) => drop(self.evaluate(expression, frame)?),
            Action::If { condition, then, otherwise } => {
                let truth = self.test(condition, frame)?;
                let then_ends = truth == Some(false) || self.run_block(then, frame)?;
                let otherwise_ends = truth == Some(true) || self.run_block(otherwise, frame)?;
                return Ok(then_ends && otherwise_ends);
            }
            Action::Return(value) => {
                if let Some(value) = value {
                    frame.result = self.evaluate(value, frame)?.or(&frame.result);
                }
                return Ok(true);
            }
            // Twice, because a later turn of a loop sees what an earlier one left.
            Action::While(..) | Action::For(..) => {
                self.run_once(action, frame)?;
                self.run_once(action, frame)?;
            }
            Action::Match(..) | Action::Jump => self.run_once(action, frame)?,
        }
        Ok(false)
    }

    fn run_once(&mut self, action: &Action, frame: &mut Frame) -> Followed<()> {
        for expression in action.expressions() {
            let kind = self.evaluate(expression, frame)?;
            if let Action::For(item, _) = action {
                frame.locals.insert(item.local, item_of(&kind)?.into_type(&item.type_name));
            }
        }
        for block in action.blocks() {
            self.run_block(block, frame)?;
        }
        Ok(())
    }

    fn value_of(&mut self, binding: &Binding, frame: &mut Frame) -> Followed {
        match &binding.value {
            Some(value) => self.evaluate(value, frame),
            None => Ok(Kind::empty_of(&binding.type_name)),
        }
    }

    /// Follows a condition. `Some` where it is known how it comes out.
    fn test(&mut self, condition: &Expression, frame: &mut Frame) -> Followed<Option<bool>> {
        Ok(match condition {
            Expression::Unary("not", inner) => self.test(inner, frame)?.map(|truth| !truth),
            Expression::Binary(operator @ ("and" | "or"), left, right) => {
                let decisive = Some(*operator == "or");
                let first = self.test(left, frame)?;
                let second = if first == decisive { first } else { self.test(right, frame)? };
                if second == decisive || first == second { second } else { None }
            }
            Expression::Binary(operator @ ("==" | "!="), value, null) if **null == Expression::Null => {
                (self.evaluate(value, frame)? == Kind::Nothing).then_some(*operator == "==")
            }
            _ => (self.evaluate(condition, frame)? == Kind::Nothing).then_some(false),
        })
    }

    pub(super) fn evaluate(&mut self, expression: &Expression, frame: &mut Frame) -> Followed {
        if self.depth >= DEEPEST || self.steps_left == 0 {
            return Err("runs more code than can be followed".into());
        }
        self.steps_left -= 1;
        self.depth += 1;
        let kind = self.kind_of(expression, frame);
        self.depth -= 1;
        kind
    }

    fn kind_of(&mut self, expression: &Expression, frame: &mut Frame) -> Followed {
        Ok(match expression {
            Expression::Null => Kind::Nothing,
            Expression::Number(_) | Expression::Text(_) | Expression::PathText(_) => Kind::Plain,
            // Another node of the scene may have a script, which is not followed from here.
            Expression::Node(_) | Expression::Lambda(_) => Kind::Shared,
            Expression::This | Expression::Super => {
                frame.object.map_or_else(|| Kind::Class(frame.class.clone()), Kind::Object)
            }
            Expression::Local(local) => frame.locals.get(local).cloned().unwrap_or(Kind::Shared),
            Expression::Member(receiver, name) if **receiver == Expression::This => self.read_name(name, frame)?,
            Expression::Member(receiver, name) => {
                let holder = self.evaluate(receiver, frame)?;
                self.read_member(&holder, name)?
            }
            Expression::Index(collection, key) => {
                self.evaluate(key, frame)?;
                item_of(&self.evaluate(collection, frame)?)?
            }
            Expression::Call { .. } => self.call(expression, frame)?,
            Expression::Unary("await", _) => return Err("awaits".into()),
            Expression::Unary("not", _) | Expression::Binary("and" | "or", ..) => {
                self.test(expression, frame).and(Ok(Kind::Plain))?
            }
            Expression::Unary(_, operand) => self.evaluate(operand, frame).and(Ok(Kind::Plain))?,
            Expression::Binary(operator, left, right) => {
                let [left, right] = [self.evaluate(left, frame)?, self.evaluate(right, frame)?];
                if operator.ends_with("in") {
                    item_of(&right)?;
                }
                result_of(operator, &left, &right)
            }
            Expression::Choice(parts) => {
                let [condition, one, other] = &**parts;
                let truth = self.test(condition, frame)?;
                let one = if truth == Some(false) { Kind::Nothing } else { self.evaluate(one, frame)? };
                one.or(&if truth == Some(true) { Kind::Nothing } else { self.evaluate(other, frame)? })
            }
            Expression::Collection(items) => self.evaluate_all(items, frame).and(Ok(Kind::Holder))?,
        })
    }

    pub(super) fn evaluate_all(&mut self, expressions: &[Expression], frame: &mut Frame) -> Followed<Vec<Kind>> {
        let mut kinds = Vec::new();
        for expression in expressions {
            kinds.push(self.evaluate(expression, frame)?);
        }
        Ok(kinds)
    }

    fn assign(&mut self, target: &Expression, kind: Kind, frame: &mut Frame) -> Followed<()> {
        match target {
            Expression::Local(local) => {
                let held = frame.locals.entry(*local).or_insert(Kind::Nothing);
                *held = held.or(&kind);
                Ok(())
            }
            Expression::Member(receiver, _) | Expression::Index(receiver, _) => {
                let holder = self.evaluate(receiver, frame)?;
                if let Expression::Member(_, name) = target {
                    self.write_member(&holder, name, kind)?;
                } else {
                    self.evaluate(target, frame)?;
                }
                // Setting a part of a value sets the variable that holds it, which runs its setter.
                let is_in_a_variable = matches!(**receiver, Expression::Member(..) | Expression::Index(..));
                if holder == Kind::Plain && is_in_a_variable { self.assign(receiver, holder, frame) } else { Ok(()) }
            }
            _ => Ok(()),
        }
    }
}

/// Only `+` can give anything but a value: it joins two arrays.
fn result_of(operator: &str, left: &Kind, right: &Kind) -> Kind {
    let may_be_an_array = |kind: &Kind| matches!(kind, Kind::Holder | Kind::Shared);
    if operator == "+" && may_be_an_array(left) && may_be_an_array(right) { left.or(right) } else { Kind::Plain }
}

fn item_of(collection: &Kind) -> Followed {
    match collection {
        Kind::Nothing | Kind::Plain => Ok(collection.clone()),
        Kind::Holder => Ok(Kind::Shared),
        _ => Err("looks into a collection that may be shared".into()),
    }
}
