//! What there is to draw: who is in view, where, and at which frame of which animation.

use glam::{Vec2, Vec3};

use super::body::{ATTACKING, Body, GONE, PAINTED, PROMOTED};
use super::members::{Crowd, MemberId, WHITE};
use super::rules::Purpose;
use super::threads::Threads;
use crate::WorldViewers;

const FLASH_SECONDS: f32 = 0.15;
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
    pub color: [u8; 4],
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
    /// How many attack animations fit into the time between two attacks.
    attack_pace: f32,
}

#[derive(Clone, Copy)]
struct Playback {
    /// The action that was asked for, or the one that is played in its place.
    action: Action,
    clip: Clip,
    /// How much of the animation has been played.
    progress: f32,
}

impl Crowd {
    /// `share` is how much of the last tick has been shown: the physics interpolation fraction.
    pub fn draw_time(&self, clips: Clips, share: f32) -> DrawTime {
        use Action::{Attack, Death, Idle, Move};
        let lag = self.seconds * (1.0 - share);
        let now = (self.now - f64::from(lag)).max(0.0);
        let first_frame = clips.iter().flatten().next().map_or(0.0, |clip| clip.first);
        let still = Clip { first: first_frame, frames: 0.0, seconds: 1.0 };
        let with_fallbacks: [&[Action]; 4] = [&[Idle], &[Move, Idle], &[Attack, Idle], &[Death]];
        let playbacks = with_fallbacks.map(|actions| {
            let found = actions.iter().find_map(|action| Some((*action, clips[*action as usize]?)));
            let (action, clip) = found.unwrap_or((actions[0], still));
            let length = if action == Attack { self.attack_interval() } else { clip.seconds.max(1e-3) };
            Playback { action, clip, progress: (now / f64::from(length)).fract() as f32 }
        });
        let attack_pace =
            clips[Attack as usize].map_or(1.0, |clip| (self.attack_interval() / clip.seconds.max(1e-3)).max(1.0));
        DrawTime { now, lag, playbacks, attack_pace }
    }

    /// Lists those that a view may show. Each is taken for a ball of `reach` around its position. The indices of the
    /// dying follow on from those of the bodies.
    pub fn list_visible(&self, viewers: &WorldViewers, reach: f32, list: &mut Vec<u32>) {
        let sees = viewers.sight(reach);
        let mut count = 0;
        list.resize(self.bodies.len() + self.dying.len(), 0);
        // Each index is written, and kept by counting it, which spares a branch that cannot be predicted.
        for (index, body) in self.bodies.iter().enumerate() {
            list[count] = index as u32;
            count += usize::from(sees(body.position()) & !body.is(GONE | PROMOTED));
        }
        list.truncate(count);
        let dying = self.dying.iter().zip(self.bodies.len() as u32..);
        list.extend(dying.filter(|(it, _)| sees(it.body.position())).map(|(_, index)| index));
    }

    /// From the top of a 2D screen down.
    pub fn sort_by_depth(&self, list: &mut [u32], scratch: &mut Vec<u64>) {
        // Gives bits that sort as the floats do.
        let ordered = |depth: f32| if depth < 0.0 { !depth.to_bits() } else { depth.to_bits() | 1 << 31 };
        scratch.clear();
        scratch.extend(list.iter().map(|index| u64::from(ordered(self.listed(*index).at.y)) << 32 | u64::from(*index)));
        scratch.sort_unstable();
        for (index, key) in list.iter_mut().zip(scratch) {
            *index = *key as u32;
        }
    }

    /// Writes one row of the buffer for each index that `list_visible` gave.
    pub fn draw<const FLOATS: usize>(
        &self,
        list: &mut [u32],
        buffer: &mut [f32],
        time: &DrawTime,
        threads: &Threads,
        row_of: impl Fn(Appearance) -> [f32; FLOATS] + Sync,
    ) {
        threads.run_in_chunks(list, buffer, FLOATS, |_, list, buffer| {
            for (index, row) in list.iter().zip(buffer.as_chunks_mut::<FLOATS>().0) {
                *row = row_of(match self.bodies.get(*index as usize) {
                    Some(body) => self.living_appearance(body, time),
                    None => self.dying_appearance(*index as usize - self.bodies.len(), time),
                });
            }
        });
    }

    pub fn appearance_of(&self, id: MemberId, time: &DrawTime) -> Option<Appearance> {
        Some(self.living_appearance(self.body(id)?, time))
    }

    fn listed(&self, index: u32) -> &Body {
        self.bodies.get(index as usize).unwrap_or_else(|| &self.dying[index as usize - self.bodies.len()].body)
    }

    #[inline]
    fn living_appearance(&self, body: &Body, time: &DrawTime) -> Appearance {
        let is_moving = body.velocity.length_squared() > (LEAST_WALK * self.rules.speed).powi(2);
        let phase = self.rules.random(Purpose::Phase, body.slot());
        let play = |wanted: usize| {
            let Playback { action, clip, progress } = time.playbacks[wanted];
            let share = progress + phase - if progress + phase >= 1.0 { 1.0 } else { 0.0 };
            let progress = if action == Action::Attack { share * time.attack_pace } else { share };
            Playback { action, clip, progress }
        };
        // Between two attacks it plays what it would otherwise.
        let attack = body.is(ATTACKING).then(|| play(Action::Attack as usize)).filter(|it| it.progress < 1.0);
        let Playback { action, clip, progress } = attack.unwrap_or_else(|| play(usize::from(is_moving)));
        let record = body.is(PAINTED).then(|| &self.records[body.slot() as usize]);
        Appearance {
            position: body.position() - body.motion() * time.lag,
            facing: body.facing(),
            color: record.map_or(WHITE, |it| it.color),
            flash: record.map_or(0.0, |it| flash_after(time.now as f32 - it.hurt_at)),
            action,
            progress,
            frame: clip.first + clip.frames * progress.min(0.9999),
        }
    }

    fn dying_appearance(&self, index: usize, time: &DrawTime) -> Appearance {
        let dying = &self.dying[index];
        let Playback { action, clip, .. } = time.playbacks[Action::Death as usize];
        let seconds = (time.now - dying.since) as f32;
        let progress = (seconds / clip.seconds.max(1e-3)).clamp(0.0, 0.9999);
        Appearance {
            position: dying.body.position(),
            facing: dying.body.facing(),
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
