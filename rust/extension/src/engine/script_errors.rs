//! Noticing an error in a script. A typed function that stops on one returns its type's default, which looks like a
//! real answer.

use godot::classes::{ClassDb, GDScript, Os};
use godot::prelude::*;

const LISTENER: &str = "extends Logger
var count: int = 0
func _log_error(_in: String, _file: String, _line: int, _code: String, _why: String, _tell: bool, kind: int,
\t\t_trace: Array[ScriptBacktrace]) -> void:
\tcount += int(kind == ERROR_TYPE_SCRIPT and OS.get_thread_caller_id() == OS.get_main_thread_id())
";

/// It counts nothing before Godot 4.5, which has no loggers, nor in a release build, which reports no such errors.
pub struct ScriptErrors(Option<Variant>);

impl ScriptErrors {
    pub fn listen() -> Self {
        if !Os::singleton().is_debug_build() || !ClassDb::singleton().class_exists("Logger") {
            return Self(None);
        }
        let mut script = GDScript::new_gd();
        script.set_source_code(LISTENER);
        script.reload();
        let logger = script.instantiate(&[]);
        Os::singleton().call("add_logger", std::slice::from_ref(&logger));
        Self(Some(logger))
    }

    pub fn count(&self) -> Option<Variant> {
        self.0.as_ref().map(|logger| logger.call("get", vslice!["count"]))
    }
}

impl Drop for ScriptErrors {
    fn drop(&mut self) {
        if let Some(logger) = self.0.take() {
            Os::singleton().call("remove_logger", &[logger]);
        }
    }
}
