//! Following a callback's expressions, and finding the places that they stand for.

use super::effects::{Place, Value};
use super::{Followed, Frame, Run};
use crate::scenes::findings::syntax::Expression;
use crate::scenes::findings::vocabulary::is_among;

const DEEPEST: usize = 100;
/// The parts of vectors and colours. A write to one is taken for a write to the whole value.
const COMPONENTS: &str = "x y z w r g b a";
const POSITIONS: &str = "position global_position";
const ROTATIONS: &str =
    "rotation rotation_degrees global_rotation global_rotation_degrees quaternion basis global_basis";
const TRANSFORMS: &str = "transform global_transform";

/// The position and the rotation of the script's node.
pub(super) fn own_pose() -> [Place; 2] {
    [Place::own("position"), Place::own("rotation")]
}

impl<'a> Run<'a> {
    pub(super) fn evaluate(&mut self, expression: &'a Expression, frame: &mut Frame) -> Followed {
        if self.depth >= DEEPEST || self.steps_left == 0 {
            return Err("its script runs more code than can be followed.".into());
        }
        self.steps_left -= 1;
        self.depth += 1;
        let value = self.value_of(expression, frame);
        self.depth -= 1;
        value
    }

    fn value_of(&mut self, expression: &'a Expression, frame: &mut Frame) -> Followed {
        let whole = self.without_components(expression);
        match whole {
            Expression::Local(local) => Ok(frame.locals.get(local).cloned().unwrap_or_default()),
            Expression::Member(..) | Expression::Index(..) => self.read(whole, frame),
            Expression::Call { receiver, method, arguments } => self.call(receiver, method, arguments, frame),
            Expression::Unary("await", _) if !self.is_in_an_event => Err("its script awaits in each tick.".into()),
            Expression::Unary("-", operand) => Ok(self.evaluate(operand, frame)?.after("*", Value::default())),
            Expression::Binary(operator, left, right) => {
                Ok(self.evaluate(left, frame)?.after(operator, self.evaluate(right, frame)?))
            }
            Expression::Choice(parts) => {
                let [condition, one, other] = &**parts;
                let tested = self.tested.len();
                self.test(condition, frame)?;
                self.tested.truncate(tested);
                Ok(self.evaluate(one, frame)?.or(self.evaluate(other, frame)?))
            }
            _ => {
                let mut value = Value::default();
                for part in whole.parts() {
                    value = value.with(self.evaluate(part, frame)?);
                }
                Ok(value)
            }
        }
    }

    fn read(&mut self, member: &'a Expression, frame: &mut Frame) -> Followed {
        let (places, way) = self.places_of(member, frame)?;
        let mut value = Value::read_from(places).with(way);
        // Another node may be below this one, and then moves with it.
        let mut names_a_global = false;
        member.visit(0, &mut |part, _| {
            names_a_global |= matches!(part, Expression::Member(holder, name)
                if **holder != Expression::This && name.starts_with("global_"));
        });
        if names_a_global {
            value.reads.extend(own_pose());
        }
        Ok(value)
    }

    /// `velocity` for `velocity.x`.
    pub(super) fn without_components(&self, mut expression: &'a Expression) -> &'a Expression {
        while let Expression::Member(holder, name) = expression
            && **holder != Expression::This
            && is_among(COMPONENTS, name)
        {
            expression = holder;
        }
        expression
    }

    /// The places that a chain of members and indices may end in, and what the way there was worked out from.
    pub(super) fn places_of(&mut self, chain: &'a Expression, frame: &mut Frame) -> Followed<(Vec<Place>, Value)> {
        let mut properties = Vec::new();
        let mut way = Value::default();
        let mut start = chain;
        while let Expression::Member(holder, _) | Expression::Index(holder, _) = start {
            if let Expression::Member(_, name) = start {
                properties.insert(0, name.clone());
            } else if let Expression::Index(_, key) = start {
                properties.insert(0, Place::ITEM.into());
                way = way.with(self.evaluate(key, frame)?);
            }
            start = holder;
        }
        let node = match start {
            Expression::This | Expression::Super => "",
            Expression::Node(path) => path.strip_prefix('.').filter(|rest| rest.is_empty()).unwrap_or(path),
            _ => {
                way = way.with(self.evaluate(start, frame)?);
                Place::ELSEWHERE
            }
        };
        let declared = properties.first().filter(|_| node.is_empty()).and_then(|name| self.script.named(name).next());
        if let Some(declaration) = declared
            && let Some(getter) = declaration.variable().and_then(|variable| variable.getter.as_ref())
            && !self.is_running(getter)
        {
            way = way.with(self.run_function(getter, declaration.level, Vec::new())?);
        }
        // All the engine's names for one pose are one place.
        let is_declared = declared.is_some();
        let skipped = usize::from(is_declared);
        let is_of_a_pose = |name: &String| [POSITIONS, ROTATIONS, TRANSFORMS].iter().any(|list| is_among(list, name));
        let Some(at) = properties.iter().skip(skipped).position(is_of_a_pose).map(|at| at + skipped) else {
            return Ok((vec![Place { node: node.into(), properties, is_declared }], way));
        };
        let pose = properties.split_off(at);
        let parts: &[&str] = match (pose[0].as_str(), pose.get(1).map(String::as_str)) {
            (name, _) if is_among(POSITIONS, name) => &["position"],
            (name, _) if is_among(ROTATIONS, name) => &["rotation"],
            (_, Some("origin")) => &["position"],
            (_, Some("basis")) => &["rotation"],
            _ => &["position", "rotation"],
        };
        let holder = Place { node: node.into(), properties, is_declared };
        Ok((parts.iter().map(|part| holder.with(part)).collect(), way))
    }
}
