//! What there is to draw: who is in view, where, and at which frame of which animation.

use std::ops::Range;

use glam::{Vec2, Vec3};

use super::body::{ATTACKING, Body, GONE, NONE, PAINTED, PROMOTED};
use super::kind::{Kind, MemberId, WHITE};
use super::members::Crowd;
use super::rules::Purpose;
use super::simulation::Simulation;
use super::threads::{CHUNK, Threads};
use crate::WorldViewers;

const FLASH_SECONDS: f32 = 0.15;
/// A corpse takes this long to sink or fade.
pub(super) const FADING_SECONDS: f32 = 1.0;
/// Below this share of the crowd's speed, one is drawn as standing.
const LEAST_WALK: f32 = 0.08;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Idle,
    Move,
    Attack,
    Death,
}

/// One animation, as a run of frames.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clip {
    pub first: f32,
    pub frames: f32,
    pub seconds: f32,
}

/// By [`Action`].
pub type Clips = [Option<Clip>; 4];

/// How one member is drawn in one frame.
#[derive(Clone, Copy, Debug)]
pub struct Appearance {
    pub position: Vec3,
    /// Along X and Z.
    pub facing: Vec2,
    pub scale: f32,
    pub color: [u8; 4],
    /// From 0 to 1, for a corpse that goes.
    pub fading: f32,
    /// From 1, just hurt, to 0.
    pub flash: f32,
    pub action: Action,
    /// How much of the animation has been played.
    pub progress: f32,
    pub frame: f32,
}

/// The time of a frame, which is between two ticks, with what all members share at it.
#[derive(Clone, Copy)]
pub struct DrawTime {
    now: f64,
    /// How long before the last tick's end it is.
    lag: f32,
    /// By [`Action`].
    playbacks: [Playback; 4],
    /// How long an attack is played for.
    attack_seconds: f32,
}

#[derive(Clone, Copy)]
struct Playback {
    /// The action that was asked for, or the one that is played in its place.
    action: Action,
    clip: Clip,
    /// How much of the animation has been played.
    progress: f32,
}

impl Simulation {
    /// Lists for each crowd those that a view may show. Each is taken for a ball of `reach` around its position. The
    /// lists hold until anything else is done to the simulation.
    pub fn list_visible(&mut self, viewers: Option<&WorldViewers>, reach: f32, threads: &Threads) {
        let Self { kinds, bodies, keys, .. } = self;
        for kind in kinds.iter_mut() {
            kind.visible.clear();
        }
        let Some(sees) = viewers.map(|viewers| viewers.sight(reach)) else { return };
        keys.resize(bodies.len(), 0);
        threads.run_in_chunks(bodies, keys, 1, |offset, bodies, list| {
            let mut count = 0;
            // Each index is written, and kept by counting it, which spares a branch that cannot be predicted.
            for (body, index) in bodies.iter().zip(offset as u32..) {
                list[count] = index;
                count += usize::from(sees(body.position()) & !body.is(GONE | PROMOTED));
            }
            list[count..].fill(NONE);
        });
        let listed = keys.chunks(CHUNK).map(|list| &list[..list.partition_point(|index| *index != NONE)]);
        for list in listed {
            if let [only] = &mut kinds[..] {
                only.visible.extend(list);
                continue;
            }
            for index in list {
                kinds[bodies[*index as usize].kind()].visible.push(*index);
            }
        }
        for kind in kinds {
            let dying = kind.dying.iter().zip(bodies.len() as u32..);
            kind.visible.extend(dying.filter(|(it, _)| sees(it.body.position())).map(|(_, index)| index));
        }
    }
}

impl Crowd<'_> {
    /// `share` is how much of the last tick has been shown: the physics interpolation fraction.
    pub fn draw_time(&self, clips: Clips, share: f32) -> DrawTime {
        use Action::{Attack, Death, Idle, Move};
        let lag = self.all.seconds * (1.0 - share);
        let now = (self.own().now - f64::from(lag)).max(0.0);
        let first_frame = clips.iter().flatten().next().map_or(0.0, |clip| clip.first);
        let still = Clip { first: first_frame, frames: 0.0, seconds: 1.0 };
        let with_fallbacks: [&[Action]; 4] = [&[Idle], &[Move, Idle], &[Attack, Idle], &[Death]];
        let playbacks = with_fallbacks.map(|actions| {
            let found = actions.iter().find_map(|action| Some((*action, clips[*action as usize]?)));
            let (action, clip) = found.unwrap_or((actions[0], still));
            Playback { action, clip, progress: (now / f64::from(clip.seconds.max(1e-3))).fract() as f32 }
        });
        let interval = self.own().rules.attack_interval;
        let attack_seconds = clips[Attack as usize].map_or(interval, |clip| clip.seconds.min(interval)).max(1e-3);
        DrawTime { now, lag, playbacks, attack_seconds }
    }

    /// No member is drawn larger than so many times its look.
    pub fn largest_scale(&self) -> f32 {
        self.own().scales.largest()
    }

    pub fn visible_count(&self) -> usize {
        self.own().visible.len()
    }

    /// Writes one row of the buffer for each in that range of those that `list_visible` found.
    pub fn draw<const FLOATS: usize>(
        &mut self,
        range: Range<usize>,
        buffer: &mut [f32],
        time: &DrawTime,
        threads: &Threads,
        row_of: impl Fn(Appearance) -> [f32; FLOATS] + Sync,
    ) {
        let mut list = std::mem::take(&mut self.all.kinds[self.kind].visible);
        let bodies = &self.all.bodies;
        threads.run_in_chunks(&mut list[range], buffer, FLOATS, |_, list, buffer| {
            for (index, row) in list.iter().zip(buffer.as_chunks_mut::<FLOATS>().0) {
                *row = row_of(match bodies.get(*index as usize) {
                    Some(body) => self.living_appearance(body, time),
                    None => self.dying_appearance(*index as usize - bodies.len(), time),
                });
            }
        });
        self.all.kinds[self.kind].visible = list;
    }

    pub fn appearance_of(&self, id: MemberId, time: &DrawTime) -> Option<Appearance> {
        Some(self.living_appearance(self.body(id)?, time))
    }

    #[inline]
    pub(super) fn listed(&self, index: u32) -> &Body {
        let bodies = &self.all.bodies;
        bodies.get(index as usize).unwrap_or_else(|| &self.own().dying[index as usize - bodies.len()].body)
    }

    #[inline]
    fn living_appearance(&self, body: &Body, time: &DrawTime) -> Appearance {
        let Kind { rules, records, scales, effects, gestures, .. } = self.own();
        let is_moving = body.velocity.length_squared() > (LEAST_WALK * rules.speed).powi(2);
        let Playback { mut action, mut clip, mut progress } = time.playbacks[usize::from(is_moving)];
        if body.is(PAINTED) && effects.pace_of(body.number()) == 0.0 {
            progress = 0.0;
        }
        progress += rules.random(Purpose::Phase, body.number());
        progress -= if progress >= 1.0 { 1.0 } else { 0.0 };
        let record = body.is(PAINTED | ATTACKING).then(|| &records[body.number() as usize]);
        // Between two attacks it plays what it would otherwise.
        if let Some(record) = record
            && let attack @ Playback { action: Action::Attack, .. } = time.playbacks[Action::Attack as usize]
            && let since @ ..1.0 = (time.now - record.struck_at) as f32 / time.attack_seconds
        {
            (action, clip, progress) = (attack.action, attack.clip, since.max(0.0));
        }
        if record.is_some()
            && let Some(gesture) = gestures.of(body.number(), time.now)
        {
            (clip, progress) = gesture;
        }
        Appearance {
            position: body.position() - body.motion() * time.lag,
            facing: body.facing(),
            scale: scales.of(body.number()),
            color: record.map_or(WHITE, |it| effects.tinted(body.number(), it.color)),
            fading: 0.0,
            flash: record.map_or(0.0, |it| flash_after(time.now as f32 - it.hurt_at)),
            action,
            progress,
            frame: clip.first + clip.frames * progress.min(0.9999),
        }
    }

    fn dying_appearance(&self, index: usize, time: &DrawTime) -> Appearance {
        let dying = &self.own().dying[index];
        let Playback { action, clip, .. } = time.playbacks[Action::Death as usize];
        let seconds = (time.now - dying.since) as f32;
        let progress = (seconds / clip.seconds.max(1e-3)).clamp(0.0, 0.9999);
        let rules = &self.own().rules;
        let fallen = rules.fly_height.min(4.9 * seconds * seconds);
        let fading = (seconds - rules.death_seconds - rules.corpse_seconds) / FADING_SECONDS;
        Appearance {
            position: dying.body.position() - Vec3::Y * fallen,
            facing: dying.body.facing(),
            scale: dying.scale,
            fading: fading.clamp(0.0, 1.0),
            color: dying.color,
            flash: flash_after(seconds),
            action,
            progress,
            frame: clip.first + clip.frames * progress,
        }
    }
}

#[inline]
fn flash_after(seconds: f32) -> f32 {
    (1.0 - seconds / FLASH_SECONDS).clamp(0.0, 1.0)
}
