//! The pattern resource's properties, as the core has them.

use std::sync::Arc;

use glam::Vec2;
use godot::prelude::*;
use spawn_budget_core::Unit;
use spawn_budget_core::patterns::{Aim, Launch, Rules, Shape, When};

use super::pattern::SweptProjectilePattern;
use crate::engine::Link;
use crate::features::projectiles::curves::table_of;
use crate::features::projectiles::patterns::{PatternKey, PatternReading, PatternResource};

/// By the values of their constants.
const UNITS: [Option<Unit>; 3] = [None, Some(Unit::Metres), Some(Unit::Pixels)];
const SHAPES: [Shape; 7] =
    [Shape::Ring, Shape::Fan, Shape::Line, Shape::Random, Shape::Path, Shape::Cone, Shape::Sphere];
const AIMS: [Aim; 4] = [Aim::Forward, Aim::AtTarget, Aim::AheadOfTarget, Aim::Fixed];
const WHENS: [When; 3] = [When::Timer, When::Hit, When::Expired];

pub(super) fn key_of(pattern: &Gd<SweptProjectilePattern>) -> PatternKey {
    PatternKey(Link::to(pattern))
}

#[godot_dyn]
impl PatternResource for SweptProjectilePattern {
    fn reading(&self) -> PatternReading {
        PatternReading {
            rules: self.rules.get_or_init(|| self.read_rules().into()).clone(),
            edition: Arc::downgrade(&self.edition),
            projectiles: self.projectiles.to_string(),
            with: self.with.objects().iter().map(key_of).collect(),
            next: self.next.as_ref().map(key_of),
            child: self.child.as_ref().map(key_of),
        }
    }
}

impl SweptProjectilePattern {
    fn read_rules(&self) -> Rules {
        let shape = SHAPES[self.shape as usize];
        Rules {
            unit: UNITS[self.unit as usize],
            shape,
            count: self.count as u32,
            spread: finite(self.spread),
            start_radius: finite(self.start_radius),
            path: if shape == Shape::Path { self.points_on_path() } else { Vec::new() },
            path_grows: self.path_grows,
            offset: Vec2::new(self.offset.x, self.offset.y),
            gap_count: if shape == Shape::Random { 0 } else { self.gap_count as u32 },
            gap_position: finite(self.gap_position),
            gap_variation: finite(self.gap_variation),
            speed: finite(self.speed),
            speed_step: finite(self.speed_step),
            layers: self.layers as u32,
            layer_speed_step: finite(self.layer_speed_step),
            layer_angle_step: finite(self.layer_angle_step),
            speed_variation: finite(self.speed_variation),
            angle_variation: finite(self.angle_variation),
            inherit_velocity: finite(self.inherit_velocity),
            volleys: self.volleys as u64,
            loops: self.loops as u64,
            interval: self.interval,
            delay: self.delay,
            hold: finite(self.hold),
            hold_step: finite(self.hold_step),
            aim: AIMS[self.aim as usize],
            locks_aim: self.locks_aim,
            angle: finite(self.angle),
            flight_angle: finite(self.flight_angle),
            spin: finite(self.spin).into(),
            spin_acceleration: finite(self.spin_acceleration).into(),
            sway: self
                .sway
                .as_ref()
                .and_then(|curve| Some((table_of(curve)?, curve.get_domain_range().max(1e-3).into()))),
            launch: self.read_launch(),
            child_when: WHENS[self.child_when as usize],
            child_after: self.child_after,
            child_ends_parent: self.child_ends_parent,
        }
    }

    fn read_launch(&self) -> Launch {
        Launch {
            color: [self.color.r, self.color.g, self.color.b, self.color.a],
            scale: self.scale as f32,
            frame: self.frame.try_into().ok(),
            lifetime: (self.lifetime > 0.0).then_some(self.lifetime as f32),
            acceleration: finite(self.acceleration),
            final_speed: finite(self.final_speed),
            turn_rate: finite(self.turn_rate),
            speed_curve: self.speed_curve.as_ref().and_then(table_of),
            turn_curve: self.turn_curve.as_ref().and_then(table_of),
            scale_curve: self.scale_curve.as_ref().and_then(table_of),
            follows_emitter: self.follows_emitter,
        }
    }

    /// A closed path has no second projectile on its start.
    fn points_on_path(&self) -> Vec<Vec2> {
        let Some(path) = self.path.as_ref().filter(|path| path.get_point_count() > 0) else { return Vec::new() };
        let (points, length) = (path.get_point_count(), path.get_baked_length());
        let is_closed = path.get_point_position(0).distance_to(path.get_point_position(points - 1)) <= length * 1e-3;
        let steps = (self.count - i64::from(!is_closed)).max(1) as f32;
        let point_at = |index: i64| {
            if length > 0.0 {
                path.sample_baked_ex().offset(length * index as f32 / steps).done()
            } else {
                path.get_point_position(0)
            }
        };
        (0..self.count).map(point_at).map(|point| Vec2::new(point.x, point.y)).collect()
    }
}

fn finite(number: f64) -> f32 {
    number.clamp(-1e9, 1e9) as f32
}
