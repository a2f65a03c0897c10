//! Following a callback's calls: into the script's own functions, and against lists of the engine's methods.

use super::effects::{Change, Place, Timing, Value};
use super::expressions::own_pose;
use super::{Followed, Frame, Run};
use crate::scenes::findings::syntax::Expression;
use crate::scenes::findings::vocabulary::{PURE_FUNCTIONS, RANDOM_FUNCTIONS, VALUE_TYPES, is_among};

/// Methods of values and collections that change nothing.
const OF_VALUES: &str = "abs affine_inverse angle angle_to angle_to_point back bounce ceil clamp cross darkened \
    direction_to distance_squared_to distance_to dot floor from_angle from_euler from_hsv front get_euler has \
    interpolate_with inverse is_empty is_equal_approx is_finite is_zero_approx length length_squared lerp lightened \
    limit_length looking_at max min move_toward normalized orthogonal orthonormalized project reflect rotated round \
    sample sample_baked scaled sign signed_angle_to size slerp slide snapped translated has_point keys values";
/// These only ask, and their answer does not change as the script's node moves on over the same floor.
const QUESTIONS: &str = "is_on_floor is_on_floor_only is_on_wall is_on_wall_only is_on_ceiling get_floor_normal \
    get_floor_angle get_wall_normal get_gravity get_real_velocity get_platform_velocity get_slide_collision_count \
    get_slide_collision get_last_slide_collision get_collider get_normal get_node get_node_or_null get_parent get_tree \
    get_child get_children get_child_count get_viewport get_camera_2d get_camera_3d get_first_node_in_group \
    get_nodes_in_group has_node has_method is_in_group is_inside_tree is_node_ready is_queued_for_deletion is_playing \
    is_stopped is_processing is_physics_processing is_multiplayer_authority is_editor_hint is_alive get_tier \
    get_interval get_current_node is_visible_in_tree get_process_delta_time get_physics_process_delta_time";
/// These only ask, and their answer depends on where the script's node is.
const QUESTIONS_OF_PLACE: &str = "is_colliding get_collision_point get_collision_normal force_raycast_update \
    force_shapecast_update get_overlapping_areas get_overlapping_bodies has_overlapping_areas has_overlapping_bodies \
    overlaps_area overlaps_body is_on_screen to_global to_local get_angle_to test_move get_next_path_position \
    is_navigation_finished is_target_reached is_target_reachable distance_to_target get_final_position get_position \
    get_global_position get_rotation get_global_rotation get_transform get_global_transform";
/// Doing one of these again changes nothing.
const REPEATABLE: &str = "queue_free hide show play_backwards pause stop travel queue_redraw set_process \
    set_physics_process set_target_position set_visible set_shader_parameter apply_floor_snap";
const CLOCKS: &str = "get_process_frames get_physics_frames get_frames_drawn get_ticks_msec get_ticks_usec \
    get_unix_time_from_system";
const TURNS: &str = "rotate rotate_x rotate_y rotate_z rotate_object_local global_rotate";
const SHIFTS: &str = "translate translate_object_local global_translate move_local_x move_local_y";
const FORCES: &str = "apply_force apply_central_force apply_torque";

impl<'a> Run<'a> {
    pub(super) fn call(
        &mut self,
        receiver: &'a Expression,
        method: &str,
        arguments: &'a [Expression],
        frame: &mut Frame,
    ) -> Followed {
        let mut values = Vec::new();
        for argument in arguments {
            values.push(self.evaluate(argument, frame)?);
        }
        let is_bare = matches!(receiver, Expression::This | Expression::Super);
        let level = if *receiver == Expression::Super { frame.level + 1 } else { 0 };
        if is_bare
            && !is_among(RANDOM_FUNCTIONS, method)
            && let Some((declaration, function)) = self.script.function_from(level, method)
        {
            return self.run_function(function, declaration.level, values);
        }
        if is_among(TURNS, method) || is_among(SHIFTS, method) {
            return self.move_by(receiver, method, values, frame);
        }
        // In `Vector3(0, 0, -speed * delta)` the zeros are in proportion to anything.
        let mut parts = values.iter().zip(arguments).filter(|(_, it)| **it != Expression::Number(0.0));
        if is_bare
            && matches!(method, "Vector2" | "Vector3" | "float")
            && let Some((first, _)) = parts.next()
        {
            return Ok(parts.fold(first.clone(), |all, (part, _)| all.or(part.clone())));
        }
        let passed = values.into_iter().fold(Value::default(), Value::with);
        let is_global = is_bare && (is_among(PURE_FUNCTIONS, method) || is_among(VALUE_TYPES, method));
        if is_global || is_among(OF_VALUES, method) || is_among(QUESTIONS, method) {
            return Ok(passed.with(self.evaluate(receiver, frame)?));
        }
        if is_among(QUESTIONS_OF_PLACE, method) {
            return Ok(passed.with(self.evaluate(receiver, frame)?).with(Value::read_from(own_pose())));
        }
        if is_among(CLOCKS, method) {
            return Ok(Value::read_from([Place::clock()]));
        }
        self.act(receiver, method, arguments, passed, frame)?;
        Ok(Value::default())
    }

    fn act(
        &mut self,
        receiver: &'a Expression,
        method: &str,
        arguments: &[Expression],
        passed: Value,
        frame: &mut Frame,
    ) -> Followed<()> {
        let is_a_release = self.script.is_inherited(receiver, "SpawnBudget") && method.starts_with("release");
        // An animation that is playing goes on. A sound's `play` takes no name, and starts it again.
        let plays_an_animation = method == "play" && !matches!(arguments.first(), None | Some(Expression::Number(_)));
        let sets_a_parameter =
            method == "set" && matches!(arguments, [Expression::Text(name), _] if name.starts_with("parameters/"));
        let is_repeatable = is_among(REPEATABLE, method) || plays_an_animation || sets_a_parameter || is_a_release;
        if is_among(FORCES, method) {
            let cause = "its script applies a force, which lasts one tick. Use constant_force.";
            return Err(cause.into());
        } else if is_among("move_and_slide move_and_collide", method) && self.is_own_body(receiver) {
            self.effects.slides = true;
            // It leaves no record of what the body touches, so a straight walk cannot be told from a scrape.
            if method == "move_and_collide" {
                self.effects.act_on(Value::read_from([Place::own("position")]));
            }
            self.act_on(passed.with(Value::read_from([Place::own("velocity")])));
        } else if method == "look_at" {
            let (places, way) = self.places_of(receiver, frame)?;
            for holder in places {
                let value = passed.clone().with(way.clone()).with(Value::read_from([Place::own("position")]));
                self.write(holder.with("rotation"), Change::Set, value);
            }
        } else if self.only_notes_the_call(receiver, method, arguments, &passed) {
            // Such a list is meant to change with the rate.
        } else if is_repeatable || self.is_in_an_event {
            let holder = self.evaluate(receiver, frame)?;
            self.act_on(passed.with(holder));
        } else {
            return Err(format!("its script may call {method}() in each tick, and fewer calls could do less."));
        }
        Ok(())
    }

    /// Whether it adds `delta` or the clock to a list that the script does nothing else with.
    fn only_notes_the_call(&self, list: &Expression, method: &str, arguments: &[Expression], passed: &Value) -> bool {
        let adds = |method: &str| is_among("append push_back", method);
        let Some(name) = list.bare_name() else { return false };
        let is_of_the_call = match arguments {
            [Expression::Local(_)] if passed.reads.is_empty() => passed.timing != Timing::Free,
            _ => !passed.reads.is_empty() && passed.reads.iter().all(|place| *place == Place::clock()),
        };
        if !adds(method) || !is_of_the_call || self.script.variable(name).is_none_or(|it| it.value.is_none()) {
            return false;
        }
        let mentions = self.script.mentions();
        mentions.iter().filter(|it| it.is_own && it.name == name).count()
            == mentions.iter().filter(|it| adds(it.name) && it.receiver == list).count()
    }

    /// `self`, or a TickGroupClient, whose `move_and_slide` slides its parent.
    fn is_own_body(&self, receiver: &Expression) -> bool {
        let variable = receiver.bare_name().and_then(|name| self.script.variable(name));
        let is_a_child = |node: &Expression| matches!(node, Expression::Node(path) if !path.contains(['/', '.']));
        *receiver == Expression::This
            || is_a_child(receiver)
            || variable.is_some_and(|it| {
                it.type_name.starts_with("TickGroupClient") || it.value.as_ref().is_some_and(is_a_child)
            })
    }

    /// As `rotate_y` and `translate` do, whose last argument is how far.
    fn move_by(
        &mut self,
        receiver: &'a Expression,
        method: &str,
        mut values: Vec<Value>,
        frame: &mut Frame,
    ) -> Followed {
        let is_a_turn = is_among(TURNS, method);
        let mut amount = if is_a_turn { values.pop() } else { values.drain(..).next() }.unwrap_or_default();
        let (places, way) = self.places_of(receiver, frame)?;
        amount = amount.after("*", values.into_iter().fold(way, Value::with));
        for holder in places {
            let rotation = holder.with("rotation");
            if is_a_turn {
                self.effects.turns.push(rotation.clone());
                self.write(rotation, Change::Add, amount.clone());
            } else {
                self.write(
                    holder.with("position"),
                    Change::Add,
                    amount.clone().after("*", Value::read_from([rotation])),
                );
            }
        }
        Ok(Value::default())
    }
}
