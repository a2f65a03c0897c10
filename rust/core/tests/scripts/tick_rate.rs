//! When a script may skip ticks.

use spawn_budget_core::scenes::{Bound, Outline, TickPlan};

fn plan(body: &str) -> Result<TickPlan, String> {
    let head = "var speed = 1.0\nvar left = 0.0\nvar count = 0\nvar other\nfunc _physics_process(delta):\n\t";
    let [_, plan] = Outline::from_source(&format!("{head}{}\n", body.replace('\n', "\n\t"))).unwrap().tick_plans(&[]);
    plan
}

fn watched(body: &str) -> Vec<String> {
    plan(body).unwrap().watched.iter().map(|place| place.properties.join(":")).collect()
}

#[test]
fn a_sum_of_delta_takes_a_long_one_and_has_nothing_to_watch() {
    for body in [
        "position.x += speed * delta",
        "position = position + -transform.basis.z * (delta / 2)",
        "rotate_y(delta)\n$Mesh.position.y = 1",
        "left += delta\nposition.y = sin(left)",
        "count += 1",
        "left.append(delta)\nspeed.push_back(Engine.get_physics_frames())",
    ] {
        assert!(plan(body).unwrap().takes_long_delta && watched(body).is_empty(), "{body}");
    }
}

#[test]
fn what_is_both_changed_and_read_is_watched() {
    assert_eq!(watched("speed *= 0.9"), ["speed"]);
    assert_eq!(watched("if position.x < 9:\n\tmove_and_slide()"), ["position"]);
    assert_eq!(watched("position = position.lerp(Vector3.UP, delta)"), ["position"]);
    assert_eq!(watched("other.rotation.y = lerp_angle(other.rotation.y, 1, 0.1)"), ["other:rotation"]);
    assert_eq!(watched("if global_position.x < 9:\n\tposition.x += delta"), ["position"]);
}

#[test]
fn a_timer_may_do_anything_when_it_runs_out() {
    for body in [
        "left -= delta\nif left <= 0:\n\tleft = randf()\n\tother.fire()",
        "left -= delta\nif left > 0:\n\treturn\nother.fire()\nleft += speed",
    ] {
        assert_eq!(plan(body).unwrap().countdowns[0].bounds, [Bound::Number(0.0)], "{body}");
    }
}

#[test]
fn what_is_done_by_the_tick_needs_every_tick() {
    for body in [
        "position.x += 0.1",
        "if other:\n\tcount += 1",
        "count += 1\nif count > 9:\n\thide()",
        "if Engine.get_physics_frames() % 9 == 0:\n\thide()",
        "if randf() < 0.1:\n\thide()",
        "if Input.is_action_just_pressed(\"jump\"):\n\thide()",
        "other.take_damage(1)",
        "left.append(position)",
        "left.append(delta)\nif left.size() > 9:\n\thide()",
        "left -= delta\nif left > 0:\n\tother.take_damage(1)",
        "left -= delta\nif left <= 0:\n\tleft = 0\n\tother.take_damage(1)",
        "Bus.heat = Bus.heat * 0.9",
        "linear_velocity = Vector3.UP",
        "$Agent.velocity = Vector3.UP",
        "apply_force(Vector3.UP)",
        "await ready",
    ] {
        assert!(plan(body).is_err(), "{body}");
    }
}
