//! Following calls: into the game's own functions, and against lists of what in the engine is harmless.

use super::kinds::{Class, Kind, Made};
use super::{CALLBACKS, Followed, Frame, Global, Run};
use crate::scenes::findings::syntax::Expression;
use crate::scenes::findings::vocabulary::{LATER_SIGNALS, PURE_FUNCTIONS, RANDOM_FUNCTIONS, VALUE_TYPES, is_among};

/// They are false until the instance is in the tree of a running game.
const FALSE_AT_FIRST: &str = "is_inside_tree is_node_ready is_visible_in_tree is_editor_hint";
/// The engine's methods that touch only the object itself. So do its `set_` methods, but for the next list.
const HARMLESS_METHODS: &str = "add_to_group remove_from_group is_in_group hide show queue_redraw update_gizmos \
    update_configuration_warnings notify_property_list_changed update_minimum_size has_node has_meta has_method \
    get_child_count get_class is_class rotate rotate_x rotate_y rotate_z translate apply_scale add_point clear_points \
    clear add_theme_color_override add_theme_constant_override add_theme_font_override add_theme_font_size_override \
    add_theme_stylebox_override add_theme_icon_override add_exception";
const HARMFUL_SETTERS: &str = "set_script set_deferred set_deferred_thread_group set_indexed set_thread_safe";
/// They give something that is not looked into.
const HARMLESS_GETTERS: &str = "get_node get_node_or_null get_parent get_meta get_script";
/// A collection's methods that run their last or first argument.
const TAKE_A_CALLABLE: &str = "map filter reduce any all sort_custom bsearch_custom find_custom rfind_custom";
/// A collection's methods that give one of its items.
const GIVE_AN_ITEM: &str = "get get_or_add front back pop_back pop_front pop_at min max find_key reduce";

impl Run<'_> {
    pub(super) fn call(&mut self, call: &Expression, frame: &mut Frame) -> Followed {
        let Expression::Call { receiver, method, arguments } = call else { return Ok(Kind::Shared) };
        let kinds = self.evaluate_all(arguments, frame)?;
        let is_bare = **receiver == Expression::This;
        if is_bare && is_among(RANDOM_FUNCTIONS, method) {
            return Err(format!("calls {method}()"));
        }
        if is_bare
            && frame.class.outline.function(method).is_none()
            && let Some(kind) = self.call_global(method, arguments, &kinds, frame)
        {
            return Ok(kind);
        }
        if let Expression::Member(emitter, signal) = &**receiver
            && matches!(method.as_str(), "emit" | "connect")
            && let Kind::Object(_) = self.evaluate(emitter, frame)?
            && (**emitter != Expression::This || frame.class.outline.variable(signal).is_none())
        {
            return self.use_signal(signal, method, arguments, frame);
        }
        let holder = self.evaluate(receiver, frame)?;
        let level = if **receiver == Expression::Super { frame.level + 1 } else { 0 };
        let (script, object) = match &holder {
            Kind::Object(object) => (self.objects[*object].script.clone(), Some(*object)),
            Kind::Class(class) => (Some(class.clone()), None),
            _ => (None, None),
        };
        if let Some(class) = &script
            && let Some((declaration, function)) = class.outline.function_from(level, method)
            && (object.is_some() || declaration.is_static)
        {
            return self.run_function(function, Frame::new(class, object, declaration.level), &kinds);
        }
        match &holder {
            Kind::Nothing => Ok(Kind::Nothing),
            Kind::Plain | Kind::Holder => self.call_on_a_value(&holder, method, arguments, frame),
            Kind::Object(_) if level > 0 && CALLBACKS.contains(&method.as_str()) => Ok(Kind::Nothing),
            Kind::Object(object) => self.call_on_an_object(*object, method, arguments, &kinds, frame),
            Kind::Class(class) if method == "new" => self.make_scripted(call, class, &kinds),
            Kind::EngineClass(class) if method == "new" => Ok(Kind::Object(self.make(call, Made::of_engine(class)))),
            Kind::EngineClass(class) => self.call_on_a_singleton(class, method, arguments, frame),
            Kind::Shared if matches!(method.as_str(), "bind" | "unbind") && handler_in(receiver, frame).is_some() => {
                Ok(Kind::Shared)
            }
            Kind::Class(_) | Kind::Shared => Err(format!("calls {method}() on something that may be shared")),
        }
    }

    /// `None` for one that is not known to be harmless.
    fn call_global(&self, name: &str, arguments: &[Expression], kinds: &[Kind], frame: &Frame) -> Option<Kind> {
        if name == "is_instance_valid" && kinds == [Kind::Nothing] {
            return Some(Kind::Nothing);
        }
        if is_among(PURE_FUNCTIONS, name) || is_among(VALUE_TYPES, name) {
            // These would look into a shared collection.
            let looks_inside = matches!(name, "len" | "str") && kinds.contains(&Kind::Shared);
            return (!looks_inside).then_some(Kind::Plain);
        }
        match (name, arguments) {
            ("preload" | "load", [Expression::Text(path)]) => {
                let from = frame.class.outline.files.get(frame.level).map_or("", String::as_str);
                let script = self.project.script_at(path, from);
                Some(script.map_or(Kind::Shared, |outline| Kind::Class(Class { outline, outer: None })))
            }
            ("load" | "Callable" | "Signal" | "weakref", _) => Some(Kind::Shared),
            _ if kinds.contains(&Kind::Shared) => None,
            _ => Some(Kind::empty_of(name)).filter(|kind| *kind != Kind::Nothing),
        }
    }

    fn call_on_a_value(
        &mut self,
        holder: &Kind,
        method: &str,
        arguments: &[Expression],
        frame: &mut Frame,
    ) -> Followed {
        if matches!(method, "shuffle" | "pick_random") {
            return Err(format!("calls {method}()"));
        }
        if is_among(TAKE_A_CALLABLE, method) {
            let callable = if method == "bsearch_custom" { arguments.get(1) } else { arguments.first() };
            self.run_handler(callable, frame)?;
        } else if is_among("assign append_array merge merged", method)
            && self.evaluate_all(arguments, frame)?.contains(&Kind::Shared)
        {
            return Err("copies a collection that may be shared".into());
        }
        let may_be_shared = *holder == Kind::Holder || matches!(method, "map" | "reduce");
        Ok(match may_be_shared {
            true if is_among(GIVE_AN_ITEM, method) => Kind::Shared,
            true => Kind::Holder,
            false => Kind::Plain,
        })
    }

    fn call_on_an_object(
        &mut self,
        object: usize,
        method: &str,
        arguments: &[Expression],
        kinds: &[Kind],
        frame: &mut Frame,
    ) -> Followed {
        let property = method.strip_prefix("get_").or(method.strip_prefix("is_")).unwrap_or_default();
        let is_a_setter = method.starts_with("set_") && !is_among(HARMFUL_SETTERS, method);
        match (method, arguments) {
            _ if is_among(FALSE_AT_FIRST, method) => Ok(Kind::Nothing),
            _ if is_a_setter || is_among(HARMLESS_METHODS, method) => Ok(Kind::Plain),
            _ if self.project.is_plain_property(&self.objects[object].engine_class, property) => Ok(Kind::Plain),
            _ if is_among(HARMLESS_GETTERS, method) => Ok(Kind::Shared),
            ("add_child", _) if matches!(kinds.first(), Some(Kind::Object(_))) => Ok(Kind::Plain),
            ("emit_changed", _) => self.use_signal("changed", "emit", &[], frame),
            ("emit_signal", [Expression::Text(signal), ..]) => self.use_signal(signal, "emit", &[], frame),
            ("connect", [Expression::Text(signal), rest @ ..]) => self.use_signal(signal, method, rest, frame),
            _ => Err(format!("calls {method}()")),
        }
    }

    fn call_on_a_singleton(&mut self, class: &str, method: &str, arguments: &[Expression], frame: &Frame) -> Followed {
        let reads_a_setting =
            class == "ProjectSettings" && is_among("get get_setting get_setting_with_override has_setting", method);
        let named = arguments.first().map(|first| {
            let constant = first.bare_name().and_then(|name| frame.class.outline.named(name).next());
            constant.filter(|it| it.variable().is_none()).and_then(|it| it.value()).unwrap_or(first)
        });
        match (class, method, named) {
            (_, _, Some(Expression::Text(setting))) if reads_a_setting => {
                self.settings.push(setting.clone());
                Ok(Kind::Plain)
            }
            ("Engine", "is_editor_hint", _) => Ok(Kind::Nothing),
            ("OS", "has_feature" | "is_debug_build" | "get_name", _) => Ok(Kind::Plain),
            _ => Err(format!("calls {class}.{method}()")),
        }
    }

    /// One of an object that the instance made, or of the instance itself.
    fn use_signal(&mut self, signal: &str, method: &str, arguments: &[Expression], frame: &mut Frame) -> Followed {
        let is_later = is_among(LATER_SIGNALS, signal) || matches!(signal, "ready" | "tree_entered");
        if method == "emit" {
            self.signals.push(signal.into());
        } else if !is_later || self.objects.iter().flat_map(|it| &it.script).any(|it| it.outline.declares(signal)) {
            self.run_handler(arguments.first(), frame)?;
        } else if arguments.first().and_then(|callable| handler_in(callable, frame)).is_none() {
            return Err("connects to something that may be shared".into());
        }
        Ok(Kind::Plain)
    }

    fn run_handler(&mut self, callable: Option<&Expression>, frame: &Frame) -> Followed {
        match callable.and_then(|callable| handler_in(callable, frame)) {
            Some(Expression::Lambda(function)) => self.run_function(function, frame.clone(), &[]),
            Some(Expression::Member(_, name)) => match frame.class.outline.function_from(0, name) {
                Some((declaration, function)) => {
                    self.run_function(function, Frame::new(&frame.class, frame.object, declaration.level), &[])
                }
                None => Err(format!("may call {name}()")),
            },
            _ => Err("may call a Callable that is not its own".into()),
        }
    }

    fn make(&mut self, call: &Expression, made: Made) -> usize {
        let object = *self.made_at.entry(std::ptr::from_ref(call)).or_insert(self.objects.len());
        if object == self.objects.len() {
            self.objects.push(made);
        }
        object
    }

    fn make_scripted(&mut self, call: &Expression, class: &Class, arguments: &[Kind]) -> Followed {
        // The base script of an inner class is not in its outline.
        if class.outline.has_gaps || !matches!(self.project.global(class.outline.engine_class()), Global::EngineClass) {
            return Err("makes an object whose script cannot be followed".into());
        }
        let object = self.make(call, Made::of_script(class));
        if self.objects[object].script.as_ref() != Some(class) {
            return Err("makes objects of several classes in one place".into());
        }
        for declaration in class.outline.early_variables() {
            self.initialize(class, object, declaration)?;
        }
        self.run_callback(class, object, "_init", arguments)?;
        self.run_callback(class, object, "_notification", &[])?;
        Ok(Kind::Object(object))
    }
}

/// The lambda, or the method of the instance's own, that a Callable is, whatever is bound to it.
fn handler_in<'a>(callable: &'a Expression, frame: &Frame) -> Option<&'a Expression> {
    match callable {
        Expression::Call { receiver, method, .. } if is_among("bind unbind", method) => handler_in(receiver, frame),
        Expression::Lambda(_) => Some(callable),
        _ => callable.bare_name().filter(|name| frame.class.outline.variable(name).is_none()).and(Some(callable)),
    }
}
