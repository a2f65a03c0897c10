//! The pattern resource's properties. `pattern_rules.rs` reads them.

use std::sync::{Arc, OnceLock};

use godot::classes::{Curve, Curve2D, Engine};
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use spawn_budget_core::patterns::{MOST_COUNT, MOST_LAYERS, Rules};

use crate::classes::{ObjectList, hide_unless, setters};
use crate::engine::{name, set_connected};

const MOST_SECONDS: f64 = 1e6;

/// What an emitter fires: a shape, how it repeats and turns, and the patterns that go with it. It serves 2D and 3D.
///
/// Angles are in degrees. Lengths and speeds are in the emitter's unit, unless `unit` says otherwise.
///
/// ```gdscript
/// var spiral := SweptProjectilePattern.new()
/// spiral.count = 3
/// spiral.volleys = 0
/// spiral.spin = 11.0
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct SweptProjectilePattern {
    /// What its lengths and speeds count: one of the `UNIT_` constants. With a unit of its own it serves in both
    /// dimensions, at 32 pixels to the metre.
    #[export]
    #[var(set, hint = ENUM, hint_string = "Of the Emitter:0,Metres:1,Pixels:2")]
    pub(super) unit: i64,
    /// How a volley is laid out: one of the `SHAPE_` constants.
    #[export_group(name = "Shape")]
    #[export(enum = (Ring = 0, Fan = 1, Line = 2, Random = 3, Path = 4, Cone = 5, Sphere = 6))]
    #[var(set)]
    pub(super) shape: i64,
    /// The projectiles in each layer of a volley, up to 65,536. With 0 it only holds others, or waits.
    #[export(range = (0.0, 128.0, or_greater))]
    #[var(set)]
    #[init(val = 8)]
    pub(super) count: i64,
    /// The angle across a fan, a random shape or a cone. For a line, its width.
    #[export(range = (0.0, 360.0, 0.1, or_greater))]
    #[var(set)]
    #[init(val = 60.0)]
    pub(super) spread: f64,
    /// How far out they start.
    #[export(range = (0.0, 200.0, 0.05, or_greater, or_less))]
    #[var(set)]
    pub(super) start_radius: f64,
    /// They start at even steps along it. Its X is ahead, and its Y to the right.
    #[export]
    #[var(get = get_shape_path, set = set_shape_path)]
    pub(super) path: Option<Gd<Curve2D>>,
    /// On, they fly out from the path's origin, and its figure grows. Off, the figure flies ahead.
    #[export]
    #[var(set)]
    pub(super) path_grows: bool,
    /// From the emitter to the middle of the shape: X is ahead, and Y to the right.
    #[export]
    #[var(set)]
    pub(super) offset: Vector2,
    /// So many neighbours are left out.
    #[export(range = (0.0, 32.0, or_greater))]
    #[var(set)]
    pub(super) gap_count: i64,
    /// Where that gap is, from the first projectile to the last.
    #[export(range = (0.0, 1.0, 0.01))]
    #[var(set)]
    #[init(val = 0.5)]
    pub(super) gap_position: f64,
    /// Each volley's gap is up to this much to either side.
    #[export(range = (0.0, 0.5, 0.01))]
    #[var(set)]
    pub(super) gap_variation: f64,
    /// Each volley fires its shape so many times over, up to 256.
    #[export(range = (1.0, 16.0, or_greater))]
    #[var(set)]
    #[init(val = 1)]
    pub(super) layers: i64,
    /// Each layer is so much faster than the one before.
    #[export(range = (-100.0, 100.0, 0.05, or_greater, or_less))]
    #[var(set)]
    pub(super) layer_speed_step: f64,
    /// Each layer is turned so much further than the one before.
    #[export(range = (-180.0, 180.0, 0.1, suffix = "°"))]
    #[var(set)]
    pub(super) layer_angle_step: f64,
    /// How far they fly in a second.
    #[export_group(name = "Speed")]
    #[export(range = (0.0, 500.0, 0.05, or_greater, or_less))]
    #[var(set)]
    #[init(val = 10.0)]
    pub(super) speed: f64,
    /// Each volley is so much faster than the one before.
    #[export(range = (-100.0, 100.0, 0.05, or_greater, or_less))]
    #[var(set)]
    pub(super) speed_step: f64,
    /// Each projectile is up to this much faster or slower.
    #[export(range = (0.0, 100.0, 0.05, or_greater))]
    #[var(set)]
    pub(super) speed_variation: f64,
    /// They are given this share of the velocity of the emitter, or of the projectile that fires them.
    #[export(range = (0.0, 1.0, 0.01, or_greater, or_less))]
    #[var(set)]
    pub(super) inherit_velocity: f64,
    /// How many it fires. 0 is for ever.
    #[export_group(name = "Timing")]
    #[export(range = (0.0, 100.0, or_greater))]
    #[var(set)]
    #[init(val = 1)]
    pub(super) volleys: i64,
    /// The time after each volley. It may be shorter than a physics tick.
    #[export(range = (0.0, 5.0, 0.001, or_greater, suffix = "s"))]
    #[var(set)]
    #[init(val = 0.1)]
    pub(super) interval: f64,
    /// The time before the first.
    #[export(range = (0.0, 5.0, 0.01, or_greater, suffix = "s"))]
    #[var(set)]
    pub(super) delay: f64,
    /// Each projectile stands for so long before it flies and ages.
    #[export(range = (0.0, 5.0, 0.01, or_greater, suffix = "s"))]
    #[var(set)]
    pub(super) hold: f64,
    /// Each stands so much longer than the one before, also from one volley to the next.
    #[export(range = (-1.0, 1.0, 0.001, or_greater, or_less, suffix = "s"))]
    #[var(set)]
    pub(super) hold_step: f64,
    /// How often it all plays, with `with` and `next`. 0 is for ever.
    #[export(range = (0.0, 16.0, or_greater))]
    #[var(set)]
    #[init(val = 1)]
    pub(super) loops: i64,
    /// Which way is ahead: one of the `AIM_` constants.
    #[export_group(name = "Direction")]
    #[export]
    #[var(set, hint = ENUM, hint_string = "Forward:0,At Target:1,Ahead of Target:2,Fixed:3")]
    pub(super) aim: i64,
    /// On, only the first volley of each loop aims, and the others go the same way.
    #[export]
    #[var(set)]
    pub(super) locks_aim: bool,
    /// Turns the whole shape, the way that a rotation does.
    #[export(range = (-180.0, 180.0, 0.1, or_greater, or_less, suffix = "°"))]
    #[var(set)]
    pub(super) angle: f64,
    /// Each projectile flies up to this much to either side.
    #[export(range = (0.0, 180.0, 0.1, suffix = "°"))]
    #[var(set)]
    pub(super) angle_variation: f64,
    /// Turns the way that each flies, and not where it starts. At 180 a ring closes in.
    #[export(range = (-180.0, 180.0, 0.1, suffix = "°"))]
    #[var(set)]
    pub(super) flight_angle: f64,
    /// The turn from one volley to the next. A cone turns about its own axis.
    #[export(range = (-180.0, 180.0, 0.01, or_greater, or_less, suffix = "°"))]
    #[var(set)]
    pub(super) spin: f64,
    /// Added to that turn after each volley.
    #[export(range = (-10.0, 10.0, 0.001, or_greater, or_less, suffix = "°"))]
    #[var(set)]
    pub(super) spin_acceleration: f64,
    /// Degrees that are added to the angle, over seconds. It repeats after the end of its domain.
    #[export]
    #[var(set)]
    pub(super) sway: Option<Gd<Curve>>,
    /// The projectile node that it fires, from the emitter. Empty is the emitter's own.
    #[export_group(name = "Projectiles")]
    #[export]
    #[var(set)]
    pub(super) projectiles: NodePath,
    /// Their look is multiplied by it.
    #[export]
    #[var(set)]
    #[init(val = Color::WHITE)]
    pub(super) color: Color,
    /// Of their look and their radius.
    #[export(range = (0.0, 8.0, 0.01, or_greater))]
    #[var(set)]
    #[init(val = 1.0)]
    pub(super) scale: f64,
    /// A multiple of that, over their lives.
    #[export]
    #[var(set)]
    pub(super) scale_curve: Option<Gd<Curve>>,
    /// The frame of the node's sheet that they show. -1 plays them all.
    #[export(range = (-1.0, 64.0, or_greater))]
    #[var(set)]
    #[init(val = -1)]
    pub(super) frame: i64,
    /// 0 is the node's own.
    #[export(range = (0.0, 30.0, 0.05, or_greater, suffix = "s"))]
    #[var(set)]
    pub(super) lifetime: f64,
    /// Added to the node's own.
    #[export(range = (-500.0, 500.0, 0.05, or_greater, or_less))]
    #[var(set)]
    pub(super) acceleration: f64,
    /// Where that acceleration ends. 0 is a stop, or no limit. Below 0 they come back.
    #[export(range = (0.0, 500.0, 0.05, or_greater, or_less))]
    #[var(set)]
    pub(super) final_speed: f64,
    /// A multiple of their speed over their lives, in place of the node's own.
    #[export]
    #[var(set)]
    pub(super) speed_curve: Option<Gd<Curve>>,
    /// Added to the node's own.
    #[export(range = (-360.0, 360.0, 0.1, or_greater, or_less, suffix = "°/s"))]
    #[var(set)]
    pub(super) turn_rate: f64,
    /// The degrees by which each has turned, over its life.
    #[export]
    #[var(set)]
    pub(super) turn_curve: Option<Gd<Curve>>,
    /// On, they are carried along as the emitter moves.
    #[export]
    #[var(set)]
    pub(super) follows_emitter: bool,
    /// Patterns that begin together with it.
    #[export_group(name = "Other Patterns")]
    #[export]
    #[var(set)]
    pub(super) with: ObjectList<SweptProjectilePattern>,
    /// The pattern that follows, once this one and those beside it have ended.
    #[export]
    #[var(set)]
    pub(super) next: Option<Gd<SweptProjectilePattern>>,
    /// A pattern that each of its projectiles fires. Ahead is then that projectile's way.
    #[export]
    #[var(set)]
    pub(super) child: Option<Gd<SweptProjectilePattern>>,
    /// When the child begins: one of the `WHEN_` constants.
    #[export(enum = (Timer = 0, Hit = 1, Expired = 2))]
    #[var(set)]
    pub(super) child_when: i64,
    /// The projectile's age for `WHEN_TIMER`.
    #[export(range = (0.0, 10.0, 0.01, or_greater, suffix = "s"))]
    #[var(set)]
    #[init(val = 1.0)]
    pub(super) child_after: f64,
    /// On, the projectile vanishes with its timed child's last volley.
    #[export]
    #[var(set)]
    pub(super) child_ends_parent: bool,

    /// Both are replaced at each edit.
    pub(super) rules: OnceLock<Arc<Rules>>,
    pub(super) edition: Arc<()>,
    /// What the inspector was last built for.
    shown: Option<[bool; 6]>,
    base: Base<Resource>,
}

setters!(SweptProjectilePattern {
    set_unit => unit: [i64] in 0..=2,
    set_shape => shape: [i64] in 0..=6,
    set_count => count: [i64] within [0..=i64::from(MOST_COUNT)],
    set_spread => spread: [f64],
    set_start_radius => start_radius: [f64],
    set_shape_path => path: [Option<Gd<Curve2D>>],
    set_path_grows => path_grows: [bool],
    set_offset => offset: [Vector2],
    set_gap_count => gap_count: [i64] within [0..=i64::from(MOST_COUNT)],
    set_gap_position => gap_position: [f64],
    set_gap_variation => gap_variation: [f64],
    set_layers => layers: [i64] within [1..=i64::from(MOST_LAYERS)],
    set_layer_speed_step => layer_speed_step: [f64],
    set_layer_angle_step => layer_angle_step: [f64],
    set_speed => speed: [f64],
    set_speed_step => speed_step: [f64],
    set_speed_variation => speed_variation: [f64],
    set_inherit_velocity => inherit_velocity: [f64],
    set_volleys => volleys: [i64] within [0..=i64::MAX],
    set_interval => interval: [f64] within [0.0..=MOST_SECONDS],
    set_delay => delay: [f64] within [0.0..=MOST_SECONDS],
    set_hold => hold: [f64],
    set_hold_step => hold_step: [f64],
    set_loops => loops: [i64] within [0..=i64::MAX],
    set_aim => aim: [i64] in 0..=3,
    set_locks_aim => locks_aim: [bool],
    set_angle => angle: [f64],
    set_angle_variation => angle_variation: [f64],
    set_flight_angle => flight_angle: [f64],
    set_spin => spin: [f64],
    set_spin_acceleration => spin_acceleration: [f64],
    set_sway => sway: [Option<Gd<Curve>>],
    set_projectiles => projectiles: [NodePath],
    set_color => color: [Color],
    set_scale => scale: [f64] within [0.0..=1e6],
    set_scale_curve => scale_curve: [Option<Gd<Curve>>],
    set_frame => frame: [i64] within [-1..=i64::from(u16::MAX)],
    set_lifetime => lifetime: [f64],
    set_acceleration => acceleration: [f64],
    set_final_speed => final_speed: [f64],
    set_speed_curve => speed_curve: [Option<Gd<Curve>>],
    set_turn_rate => turn_rate: [f64],
    set_turn_curve => turn_curve: [Option<Gd<Curve>>],
    set_follows_emitter => follows_emitter: [bool],
    set_with => with: [ObjectList<SweptProjectilePattern>],
    set_next => next: [Option<Gd<SweptProjectilePattern>>],
    set_child => child: [Option<Gd<SweptProjectilePattern>>],
    set_child_when => child_when: [i64] in 0..=2,
    set_child_after => child_after: [f64] within [0.0..=MOST_SECONDS],
    set_child_ends_parent => child_ends_parent: [bool],
}
    // An accessor that was named after the property would hide Resource's own.
    #[func]
    fn get_shape_path(&self) -> Option<Gd<Curve2D>> {
        self.path.clone()
    }

    /// Pixels from a 2D emitter, and metres from a 3D one.
    #[constant]
    const UNIT_OF_EMITTER: i64 = 0;
    /// Metres.
    #[constant]
    const UNIT_METRES: i64 = 1;
    /// Pixels.
    #[constant]
    const UNIT_PIXELS: i64 = 2;

    /// All round, with the first straight ahead.
    #[constant]
    const SHAPE_RING: i64 = 0;
    /// At even steps across `spread`.
    #[constant]
    const SHAPE_FAN: i64 = 1;
    /// Side by side, all flying ahead.
    #[constant]
    const SHAPE_LINE: i64 = 2;
    /// At random angles within `spread`.
    #[constant]
    const SHAPE_RANDOM: i64 = 3;
    /// Along `path`.
    #[constant]
    const SHAPE_PATH: i64 = 4;
    /// Evenly through a cone. In 2D it is a fan.
    #[constant]
    const SHAPE_CONE: i64 = 5;
    /// Evenly in all directions. In 2D it is a ring.
    #[constant]
    const SHAPE_SPHERE: i64 = 6;

    /// The emitter's +X in 2D, and its -Z in 3D.
    #[constant]
    const AIM_FORWARD: i64 = 0;
    /// At the emitter's target.
    #[constant]
    const AIM_AT_TARGET: i64 = 1;
    /// At where the target will be, if it keeps its velocity.
    #[constant]
    const AIM_AHEAD_OF_TARGET: i64 = 2;
    /// The world's +X or -Z, however the emitter or the parent is turned.
    #[constant]
    const AIM_FIXED: i64 = 3;

    /// At the age `child_after`, and from the projectile as it flies on.
    #[constant]
    const WHEN_TIMER: i64 = 0;
    /// At each hit, from there.
    #[constant]
    const WHEN_HIT: i64 = 1;
    /// When it expires, from there.
    #[constant]
    const WHEN_EXPIRED: i64 = 2;

    #[func]
    fn _on_curve_changed(&mut self) {
        self.edited();
    }
);

#[godot_api]
impl IResource for SweptProjectilePattern {
    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let [has_a_gap, has_layers, repeats, accelerates, has_a_child, fires] = self.in_use();
        let is_among = |shapes: &[i64]| shapes.contains(&self.shape);
        let is_timed = has_a_child && self.child_when == Self::WHEN_TIMER;
        let shown = match property.property_name.to_string().as_str() {
            "spread" => !is_among(&[Self::SHAPE_RING, Self::SHAPE_PATH, Self::SHAPE_SPHERE]),
            "path" | "path_grows" => self.shape == Self::SHAPE_PATH,
            "gap_count" => self.shape != Self::SHAPE_RANDOM,
            "gap_position" | "gap_variation" => has_a_gap && self.shape != Self::SHAPE_RANDOM,
            "layer_speed_step" | "layer_angle_step" => has_layers,
            "spin" | "spin_acceleration" | "speed_step" | "sway" => repeats,
            "locks_aim" => repeats && [Self::AIM_AT_TARGET, Self::AIM_AHEAD_OF_TARGET].contains(&self.aim),
            "final_speed" => accelerates,
            "child" => fires,
            "child_when" => has_a_child,
            "child_after" | "child_ends_parent" => is_timed,
            _ => true,
        };
        hide_unless(shown, property);
    }
}

impl SweptProjectilePattern {
    /// The numbers and resources that other properties depend on.
    fn in_use(&self) -> [bool; 6] {
        [
            self.gap_count > 0,
            self.layers > 1,
            self.volleys != 1,
            self.acceleration != 0.0,
            self.child.is_some(),
            self.count > 0,
        ]
    }

    fn edited(&mut self) {
        self.rules.take();
        self.edition = Arc::default();
        let on_change = self.base().callable(name!(c"_on_curve_changed"));
        let curves = [&self.sway, &self.scale_curve, &self.speed_curve, &self.turn_curve].into_iter().flatten();
        for curve in curves.map(|it| it.clone().upcast::<Resource>()).chain(self.path.clone().map(Gd::upcast)) {
            set_connected(&curve, name!(c"changed"), &on_change, true);
        }
        let in_use = self.in_use();
        if Engine::singleton().is_editor_hint() && self.shown.replace(in_use) != Some(in_use) {
            self.base_mut().notify_property_list_changed();
        }
        self.base_mut().emit_changed();
    }
}
