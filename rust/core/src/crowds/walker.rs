//! A member's size, and what it heeds of the level.

use super::level::OBSTACLE_SHIFT;
use super::navigation::Navmesh;
use super::rules::Rules;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Walker {
    pub radius: f32,
    pub height: f32,
    /// The highest that it steps onto.
    pub step: f32,
    /// How far above a floor it flies. To a flier every floor seems that much higher.
    pub lift: f32,
    /// The layers that stop it, obstacles included, and those that it stands on.
    pub walls: u64,
    pub floors: u64,
    /// A wall that is on one of these layers does not stop it, whatever else that is on.
    pub passes: u32,
    /// 0 where it has no navmesh to keep to.
    pub navigation_layers: u32,
}

impl Walker {
    pub fn of(rules: &Rules, navmesh: &Navmesh) -> Self {
        let colliders = rules.wall_mask | rules.breakable_mask;
        // An agent avoids the obstacles on the first layer unless it is told otherwise.
        let obstacles = if rules.navigation_layers == 0 { 0 } else { rules.navigation_layers | 1 };
        Self {
            radius: rules.radius,
            height: rules.height,
            step: (rules.height / 5.0).max((rules.height / 2.0).min(0.35)),
            lift: rules.fly_height,
            walls: u64::from(colliders) | u64::from(obstacles) << OBSTACLE_SHIFT,
            floors: rules.ground_mask.map_or(0, |ground| u64::from(ground | colliders)),
            passes: 0,
            navigation_layers: if navmesh.is_present() { rules.navigation_layers } else { 0 },
        }
    }

    #[inline]
    pub fn scaled(self, scale: f32) -> Self {
        Self { radius: self.radius * scale, height: self.height * scale, step: self.step * scale, ..self }
    }

    #[inline]
    pub fn flies(&self) -> bool {
        self.lift > 0.0
    }

    /// The walls that stop blows too.
    pub fn colliders(&self) -> u64 {
        self.walls & u64::from(u32::MAX)
    }
}
