//! Following the reading and writing of names and members.

use std::rc::Rc;

use super::kinds::{Class, Kind};
use super::{Followed, Frame, Global, Run};
use crate::scenes::findings::syntax::{Declaration, Declared, Expression, Function};
use crate::scenes::findings::vocabulary::{VALUE_TYPES, is_among};

impl Run<'_> {
    /// One with no receiver.
    pub(super) fn read_name(&mut self, name: &str, frame: &Frame) -> Followed {
        let own = frame.object.map(Kind::Object);
        if let Some(own) = &own
            && frame.class.outline.declares(name)
        {
            return self.read_member(own, name);
        }
        let mut classes = std::iter::successors(Some(&frame.class), |class| class.outer.as_deref());
        if let Some(class) = classes.find(|class| class.outline.declares(name)) {
            return self.read_of_class(class, name);
        }
        match (self.project.global(name), &own) {
            _ if is_among(VALUE_TYPES, name) || is_among("PI TAU INF NAN", name) => Ok(Kind::Plain),
            (Global::EngineClass, _) => Ok(Kind::EngineClass(name.into())),
            (Global::Script(Some(outline)), _) => Ok(Kind::Class(Class { outline, outer: None })),
            (Global::Other, Some(own)) => self.read_member(own, name),
            (Global::Script(None) | Global::Other, _) => Ok(Kind::Shared),
        }
    }

    pub(super) fn read_member(&mut self, holder: &Kind, name: &str) -> Followed {
        match holder {
            Kind::Nothing | Kind::Plain => Ok(holder.clone()),
            Kind::Holder => Ok(Kind::Shared),
            Kind::Class(class) => self.read_of_class(class, name),
            // The engine spells its constants and enums so, and none of its properties.
            Kind::EngineClass(_) if name.starts_with(char::is_uppercase) => Ok(Kind::Plain),
            Kind::EngineClass(class) => Err(format!("reads {class}.{name}")),
            Kind::Shared => Err(format!("reads {name} of something that may be shared")),
            Kind::Object(object) => self.read_of_object(*object, name),
        }
    }

    fn read_of_object(&mut self, object: usize, name: &str) -> Followed {
        let made = &self.objects[object];
        let held = made.variables.get(name).cloned().unwrap_or(Kind::Nothing);
        let Some(class) = made.script.clone().filter(|class| class.outline.declares(name)) else {
            let is_plain = self.project.is_plain_property(&made.engine_class, name);
            // An engine object that the instance has only just put there is still its own.
            let is_just_made = object > 0 && matches!(held, Kind::Object(_));
            return Ok(if is_plain {
                Kind::Plain
            } else if is_just_made {
                held
            } else {
                Kind::Shared
            });
        };
        match class.outline.named(name).find_map(|it| Some((it, it.variable()?))) {
            Some((declaration, variable)) if !declaration.is_static => match &variable.getter {
                Some(getter) if !self.is_running(getter, object) => {
                    self.run_function(getter, Frame::new(&class, Some(object), declaration.level), &[])
                }
                _ => Ok(held),
            },
            None if class.outline.named(name).all(|it| it.what == Declared::Signal) => Ok(Kind::Shared),
            _ => self.read_of_class(&class, name),
        }
    }

    fn read_of_class(&mut self, class: &Class, name: &str) -> Followed {
        let declaration = class.outline.named(name).next();
        match declaration.map(|it| (it, &it.what)) {
            Some((declaration, Declared::Constant(value))) => self.read_constant(class, declaration, value),
            Some((_, Declared::Function(_))) => Ok(Kind::Shared),
            Some((_, Declared::Class(inner))) => {
                Ok(Kind::Class(Class { outline: inner.clone(), outer: Some(Rc::new(class.clone())) }))
            }
            Some((declaration, _)) if declaration.is_static => Err(format!("uses the static variable {name}")),
            _ => Err(format!("uses {name} of an autoload")),
        }
    }

    /// A constant collection cannot be changed, so it is plain unless there is a resource in it.
    fn read_constant(&mut self, class: &Class, declaration: &Declaration, value: &Expression) -> Followed {
        let Expression::Collection(items) = value else {
            return self.evaluate(value, &mut Frame::new(class, None, declaration.level));
        };
        let mut kind = Kind::Plain;
        for item in items {
            if !matches!(self.read_constant(class, declaration, item)?, Kind::Plain | Kind::Nothing) {
                kind = Kind::Holder;
            }
        }
        Ok(kind)
    }

    pub(super) fn write_member(&mut self, holder: &Kind, name: &str, kind: Kind) -> Followed<()> {
        let object = match holder {
            Kind::Nothing | Kind::Plain | Kind::Holder => return Ok(()),
            Kind::Object(object) if name != "script" => *object,
            _ => return Err(format!("sets {name} of something that may be shared")),
        };
        let script = self.objects[object].script.clone();
        let mut declared = script.iter().flat_map(|class| class.outline.named(name).map(move |it| (class, it)));
        let Some((class, declaration, variable)) = declared.find_map(|(it, at)| Some((it, at, at.variable()?))) else {
            self.store(object, name, kind);
            return Ok(());
        };
        let kind = kind.into_type(&variable.type_name);
        match &variable.setter {
            _ if declaration.is_static => return Err(format!("sets the static variable {name}")),
            Some(setter) if !self.is_running(setter, object) => {
                self.run_function(setter, Frame::new(class, Some(object), declaration.level), &[kind])?;
            }
            _ => self.store(object, name, kind),
        }
        Ok(())
    }

    /// Inside its own accessor, a variable is reached directly.
    fn is_running(&self, accessor: &Function, object: usize) -> bool {
        self.running.contains(&(std::ptr::from_ref(accessor), Some(object)))
    }
}
