//! The resource that slows, tints or burns a crowd's members.

use godot::prelude::*;
use spawn_budget_core::saves::Effect;

use crate::classes::setters;

/// Slows, freezes or burns members of a crowd for a while. The same effect again restarts it, and different ones
/// combine.
///
/// ```gdscript
/// var frost := SpawnBudgetCrowdEffect.new()
/// frost.speed_scale = 0.3
/// frost.color = Color.LIGHT_BLUE
/// var crowd := SpawnBudgetCrowd.new()
/// crowd.apply_effect_in_radius(Vector3.ZERO, 5.0, frost)
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct SpawnBudgetCrowdEffect {
    /// How long it lasts.
    #[export(range = (0.0, 30.0, 0.05, or_greater, suffix = "s"))]
    #[var(set)]
    #[init(val = 1.0)]
    duration: f64,

    /// The member walks and strikes so many times as fast. 0 freezes it.
    #[export(range = (0.0, 2.0, 0.01, or_greater))]
    #[var(set)]
    #[init(val = 1.0)]
    speed_scale: f64,

    /// Dealt four times a second. Below 0 it heals.
    #[export(range = (0.0, 100.0, 0.1, or_greater, or_less))]
    #[var(set)]
    damage_per_second: f64,

    /// The member's look is multiplied by it.
    #[export]
    #[var(set)]
    #[init(val = Color::WHITE)]
    color: Color,

    base: Base<Resource>,
}

setters!(SpawnBudgetCrowdEffect {
    set_duration => duration: [f64],
    set_speed_scale => speed_scale: [f64],
    set_damage_per_second => damage_per_second: [f64],
    set_color => color: [Color],
});

impl SpawnBudgetCrowdEffect {
    pub(super) fn effect(&self) -> Effect {
        Effect {
            duration: self.duration as f32,
            speed_scale: self.speed_scale as f32,
            damage_per_second: self.damage_per_second as f32,
            color: [self.color.r, self.color.g, self.color.b, self.color.a],
        }
    }

    fn edited(&mut self) {
        self.base_mut().emit_changed();
    }
}
