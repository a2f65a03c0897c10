//! Following a callback's statements.

use super::effects::{Change, Place, Timing, Value, Write};
use super::{Bound, Followed, Frame, Run};
use crate::scenes::findings::syntax::{Action, Declared, Expression, Function, Statement};

impl<'a> Run<'a> {
    pub(super) fn run_function(&mut self, function: &'a Function, level: usize, arguments: Vec<Value>) -> Followed {
        if self.is_running(function) {
            let cause = "its script has a function that calls itself.";
            return if self.is_in_an_event { Ok(Value::default()) } else { Err(cause.into()) };
        }
        let mut frame = Frame { level, ..Frame::default() };
        let mut arguments = arguments.into_iter();
        for parameter in &function.parameters {
            let value = match (arguments.next(), &parameter.value) {
                (None, Some(default)) => self.evaluate(default, &mut frame)?,
                (argument, _) => argument.unwrap_or_default(),
            };
            frame.locals.insert(parameter.local, value);
        }
        self.running.push(function);
        self.run_block(&function.body, &mut frame)?;
        self.running.pop();
        Ok(frame.result.unwrap_or_default())
    }

    pub(super) fn is_running(&self, function: &Function) -> bool {
        self.running.iter().any(|it| std::ptr::eq(*it, function))
    }

    /// From the test of a countdown on, a block that sets that countdown anew is an event.
    fn run_block(&mut self, block: &'a [Statement], frame: &mut Frame) -> Followed<()> {
        let outer = (self.tested.len(), self.is_in_an_event, self.is_conditional);
        for (index, statement) in block.iter().enumerate() {
            if !self.is_in_an_event
                && let Some((variable, _)) = self.tested.iter().find(|it| self.restarts(&block[index..], it))
            {
                self.effects.restarted.push(variable.clone());
                self.is_in_an_event = true;
            }
            self.run_action(&statement.action, frame)?;
            self.is_conditional |= statement.action.blocks().into_iter().any(may_leave);
        }
        self.tested.truncate(outer.0);
        (_, self.is_in_an_event, self.is_conditional) = outer;
        Ok(())
    }

    /// Whether the statements are sure to give a countdown a new start: to set it, or to add a period to it. Setting it
    /// to the bound is none, because that may happen in each tick.
    fn restarts(&self, statements: &[Statement], (variable, bound): &(String, Bound)) -> bool {
        let assigns = |statement: &Statement, is_it: &dyn Fn(&Expression) -> bool| match &statement.action {
            Action::Assign { target, value, .. } => target.bare_name() == Some(variable) && is_it(value),
            _ => false,
        };
        let is_a_parameter = |value: &Expression| matches!(value, Expression::Local(_));
        let is_a_period = |value: &Expression| !is_a_parameter(value) && self.bound(value).as_ref() != Some(bound);
        let adds = |statement: &Statement| matches!(statement.action, Action::Assign { operator: Some(_), .. });
        let mut certain = statements.iter().take_while(|it| !it.action.blocks().into_iter().any(may_leave));
        let mut all = self.script.declarations.iter().flat_map(|it| it.functions()).flat_map(Function::statements);
        certain.any(|it| assigns(it, &is_a_period) || (adds(it) && assigns(it, &|value| !is_a_parameter(value))))
            && all.any(|it| adds(it) && assigns(it, &is_a_parameter))
    }

    fn run_action(&mut self, action: &'a Action, frame: &mut Frame) -> Followed<()> {
        match action {
            Action::Declare(binding) => {
                let value = match &binding.value {
                    Some(value) => self.evaluate(value, frame)?,
                    None => Value::default(),
                };
                // An int drops the fraction, and so is not in proportion to anything.
                let value = if binding.type_name == "int" { value.with(Value::default()) } else { value };
                frame.locals.insert(binding.local, value);
            }
            Action::Assign { target, operator, value } => self.assign(target, *operator, value, frame)?,
            Action::Evaluate(expression) => drop(self.evaluate(expression, frame)?),
            Action::Return(Some(value)) => {
                let value = self.evaluate(value, frame)?;
                frame.result = Some(frame.result.take().map_or(value.clone(), |other| other.or(value)));
            }
            Action::Return(None) | Action::Jump => {}
            Action::If { then, .. } => {
                let tested = self.tested.len();
                self.run_branches(action, frame)?;
                // After `if cooldown > 0: return`, the rest of the block is under that test too.
                if !may_leave(then) {
                    self.tested.truncate(tested);
                }
            }
            // Twice, because a later turn of a loop sees what an earlier one left.
            Action::While(..) | Action::For(..) | Action::Match(..) => {
                let tested = self.tested.len();
                self.run_branches(action, frame)?;
                self.run_branches(action, frame)?;
                self.tested.truncate(tested);
            }
        }
        Ok(())
    }

    fn run_branches(&mut self, action: &'a Action, frame: &mut Frame) -> Followed<()> {
        for condition in action.expressions() {
            self.test(condition, frame)?;
        }
        let was_conditional = std::mem::replace(&mut self.is_conditional, true);
        for block in action.blocks() {
            self.run_block(block, frame)?;
        }
        self.is_conditional = was_conditional;
        Ok(())
    }

    pub(super) fn test(&mut self, condition: &'a Expression, frame: &mut Frame) -> Followed<()> {
        match condition {
            Expression::Unary("not", inner) => return self.test(inner, frame),
            Expression::Binary("and" | "or", left, right) => {
                self.test(left, frame)?;
                return self.test(right, frame);
            }
            Expression::Binary("<" | "<=" | ">" | ">=", left, right) if !self.is_in_an_event => {
                let compared = [self.comparison(left, right), self.comparison(right, left)];
                if compared.iter().any(Option::is_some) {
                    for (variable, bound) in compared.into_iter().flatten() {
                        self.tested.push((variable.clone(), bound.clone()));
                        self.effects.comparisons.push((variable, bound));
                    }
                    return Ok(());
                }
            }
            _ => {}
        }
        let value = self.evaluate(condition, frame)?;
        self.act_on(value);
        Ok(())
    }

    /// An event runs in its own tick, where all that it reads is up to date.
    pub(super) fn act_on(&mut self, value: Value) {
        let reads = if self.is_in_an_event { Default::default() } else { value.reads };
        self.effects.act_on(Value { reads, timing: value.timing });
    }

    fn comparison(&self, variable: &Expression, bound: &Expression) -> Option<(String, Bound)> {
        Some((variable.bare_name().filter(|name| self.has_no_getter(name))?.into(), self.bound(bound)?))
    }

    fn bound(&self, value: &Expression) -> Option<Bound> {
        if let Expression::Number(number) = value {
            return Some(Bound::Number(*number));
        }
        let name = value.bare_name()?;
        let is_constant = self.script.named(name).any(|it| matches!(it.what, Declared::Constant(_)));
        (is_constant || self.has_no_getter(name)).then(|| Bound::Named(name.into()))
    }

    fn has_no_getter(&self, variable: &str) -> bool {
        self.script.variable(variable).is_some_and(|it| it.getter.is_none())
    }

    fn assign(
        &mut self,
        target: &'a Expression,
        operator: Option<&str>,
        source: &'a Expression,
        frame: &mut Frame,
    ) -> Followed<()> {
        let mut value = self.evaluate(source, frame)?;
        let target = self.without_components(target);
        if let Expression::Local(local) = target {
            let held = frame.locals.remove(local).unwrap_or_default();
            frame.locals.insert(*local, held.after(operator.unwrap_or("+"), value));
            return Ok(());
        }
        let setter = target.bare_name().and_then(|name| self.script.named(name).find(|it| it.variable().is_some()));
        let setter = setter.and_then(|it| Some((it.variable()?.setter.as_ref()?, it.level)));
        let setter = setter.filter(|(setter, _)| !self.is_running(setter));
        let change = match operator {
            Some("+") if setter.is_none() && !self.is_conditional && *source == Expression::Number(1.0) => {
                Change::Count
            }
            Some("+" | "-") if setter.is_none() => Change::Add,
            Some(_) => {
                value = value.with(self.evaluate(target, frame)?);
                Change::Set
            }
            None => Change::Set,
        };
        if let Some((setter, level)) = setter {
            return self.run_function(setter, level, vec![value]).map(drop);
        }
        let (places, way) = self.places_of(target, frame)?;
        value.reads.extend(way.reads);
        for place in places {
            self.write(place, change, value.clone());
        }
        Ok(())
    }

    pub(super) fn write(&mut self, place: Place, change: Change, value: Value) {
        let is_an_event = self.is_in_an_event && value.timing == Timing::Free;
        let (change, value) = if is_an_event { (Change::Event, Value::default()) } else { (change, value) };
        self.effects.writes.push(Write { place, change, value });
    }
}

fn may_leave(block: &[Statement]) -> bool {
    block.iter().any(|statement| {
        matches!(statement.action, Action::Return(_) | Action::Jump)
            || statement.action.blocks().into_iter().any(may_leave)
    })
}
