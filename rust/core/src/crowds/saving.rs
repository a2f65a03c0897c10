//! What a save keeps of a member and of a corpse, in world space.

use glam::Vec3;

use super::body::{Body, at_height, flat};
use super::effects::UNKNOWN;
use super::kind::{Dying, MemberId, WHITE};
use super::members::Crowd;
use crate::saves::{ActiveEffect, MemberExtra};

/// In metres, and in metres a second. Further out, a float cannot tell one member from the next.
const FURTHEST: f32 = 1e6;

pub fn is_in_reach(vector: Vec3) -> bool {
    vector.abs().cmplt(Vec3::splat(FURTHEST)).all()
}

impl Crowd<'_> {
    /// All but its position and its health.
    pub fn save(&self, id: MemberId) -> Option<MemberExtra> {
        let (body, kind) = (self.body(id)?, self.own());
        let record = &kind.records[body.number() as usize];
        let destination = kind.destination_of(body.number());
        let effects = kind.effects.of(body.number()).iter().map(|it| ActiveEffect {
            effect: it.effect,
            left: (it.until - kind.now) as f32,
            owed: (kind.now - it.dealt_to) as f32,
        });
        Some(MemberExtra {
            facing: at_height(body.facing(), 0.0).into(),
            home: destination.unwrap_or(at_height(record.home, body.y)).into(),
            is_sent: destination.is_some(),
            velocity: at_height(record.manual_velocity, 0.0).into(),
            color: record.color.map(f32::from),
            scale: kind.scales.of(body.number()),
            effects: effects.collect(),
            animation: self.gesture_of(body.number()),
            ..MemberExtra::default()
        })
    }

    /// One that is not `in_its_place` keeps the home that it has.
    pub fn restore(&mut self, id: MemberId, saved: &MemberExtra, in_its_place: bool) {
        let color = saved.color.map(|channel| channel as u8);
        self.set_scale(id, saved.scale);
        for ActiveEffect { effect, left, owed } in &saved.effects {
            self.afflict(id, UNKNOWN, *effect, *left, *owed);
        }
        if let Some((name, seconds)) = &saved.animation {
            self.play_from(id, name, *seconds);
        }
        let Some((body, record)) = self.member_mut(id) else { return };
        let [home, velocity] = [saved.home, saved.velocity].map(Vec3::from);
        body.face(flat(saved.facing.into()).try_normalize().unwrap_or(body.facing()));
        if is_in_reach(velocity) {
            record.manual_velocity = flat(velocity);
        }
        if in_its_place && is_in_reach(home) {
            record.home = flat(home);
        }
        if color != WHITE || record.color != WHITE {
            self.set_color(id, color);
        }
        if saved.is_sent && is_in_reach(home) {
            self.send(&[id], home);
        }
    }

    /// Each with its position, the oldest first. None for a crowd whose dead do not stay.
    pub fn save_corpses(&self) -> Vec<(Vec3, MemberExtra)> {
        let kind = self.own();
        let saved = |dying: &Dying| MemberExtra {
            facing: at_height(dying.body.facing(), 0.0).into(),
            color: dying.color.map(f32::from),
            scale: dying.scale,
            dead_for: Some((kind.now - dying.since) as f32),
            ..MemberExtra::default()
        };
        let count = if kind.rules.corpse_seconds > 0.0 { kind.dying.len() } else { 0 };
        kind.dying.iter().take(count).map(|dying| (dying.body.position(), saved(dying))).collect()
    }

    pub fn restore_corpse(&mut self, position: Vec3, saved: &MemberExtra) {
        let kind = &mut self.all.kinds[self.kind];
        let since = kind.now - f64::from(saved.dead_for.unwrap_or(0.0).max(0.0));
        let facing = flat(saved.facing.into()).normalize_or(glam::Vec2::X);
        let body = Body::new(self.kind, 0, position, facing);
        let (color, scale) = (saved.color.map(|channel| channel as u8), saved.scale.clamp(0.01, 100.0));
        let index = kind.dying.partition_point(|other| other.since <= since);
        kind.dying.insert(index, Dying { body, color, scale, since });
    }
}
