//! What there is to draw: who is in view, where, and at which frame of which animation.

use glam::{Vec2, Vec3};

use super::body::{ATTACKING, Body, GONE, PAINTED, PROMOTED};
use super::members::{Crowd, MemberId, WHITE};
use super::rules::Lot;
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

#[derive(Clone, Copy, Debug)]
pub struct Figure {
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

/// A time between two ticks, with what all figures share at it.
#[derive(Clone, Copy)]
pub struct Moment {
    now: f64,
    /// How long before the last tick's end it is.
    lag: f32,
    /// What is played for each action, and how far its loop has come.
    loops: [(Action, Clip, f32); 4],
    /// How many attack animations fit into the time between two attacks.
    attack_pace: f32,
}

impl Crowd {
    /// `share` is how much of the last tick has been shown.
    pub fn moment(&self, clips: Clips, share: f32) -> Moment {
        use Action::*;
        let lag = self.seconds * (1.0 - share);
        let now = (self.now - f64::from(lag)).max(0.0);
        let stand_ins: [&[Action]; 4] = [&[Idle], &[Move, Idle], &[Attack, Idle], &[Death]];
        let loops = stand_ins.map(|actions| {
            let still =
                Clip { first: clips.iter().flatten().next().map_or(0.0, |it| it.first), frames: 0.0, seconds: 1.0 };
            let found = actions.iter().find_map(|action| Some((*action, clips[*action as usize]?)));
            let (action, clip) = found.unwrap_or((actions[0], still));
            let length = if action == Attack { self.attack_interval() } else { clip.seconds.max(1e-3) };
            (action, clip, (now / f64::from(length)).fract() as f32)
        });
        let attack_pace =
            clips[Attack as usize].map_or(1.0, |it| (self.attack_interval() / it.seconds.max(1e-3)).max(1.0));
        Moment { now, lag, loops, attack_pace }
    }

    /// Lists those that a view may show. Each is taken for a ball of `reach` around its position.
    pub fn list_visible(&self, viewers: &WorldViewers, reach: f32, list: &mut Vec<u32>) {
        let (sees, mut count) = (viewers.sight(reach), 0);
        list.resize(self.bodies.len() + self.fallen.len(), 0);
        for (index, body) in self.bodies.iter().enumerate() {
            list[count] = index as u32;
            count += usize::from(sees(body.position()) & !body.is(GONE | PROMOTED));
        }
        list.truncate(count);
        let fallen = self.fallen.iter().zip(self.bodies.len() as u32..);
        list.extend(fallen.filter(|(it, _)| sees(it.body.position())).map(|(_, index)| index));
    }

    /// From the top of a 2D screen down.
    pub fn sort_by_depth(&self, list: &mut [u32], scratch: &mut Vec<u64>) {
        let ordered = |depth: f32| if depth < 0.0 { !depth.to_bits() } else { depth.to_bits() | 1 << 31 };
        scratch.clear();
        scratch.extend(list.iter().map(|index| u64::from(ordered(self.listed(*index).at.y)) << 32 | u64::from(*index)));
        scratch.sort_unstable();
        list.iter_mut().zip(scratch).for_each(|(index, key)| *index = *key as u32);
    }

    /// Writes one row of the buffer for each of a list.
    pub fn draw<const FLOATS: usize>(
        &self,
        (list, buffer): (&mut [u32], &mut [f32]),
        moment: &Moment,
        threads: &Threads,
        row_of: impl Fn(Figure) -> [f32; FLOATS] + Sync,
    ) {
        threads.share((list, buffer, FLOATS), |_, list, buffer| {
            for (index, row) in list.iter().zip(buffer.as_chunks_mut::<FLOATS>().0) {
                *row = row_of(match self.bodies.get(*index as usize) {
                    Some(body) => self.living_figure(body, moment),
                    None => self.fallen_figure(*index as usize - self.bodies.len(), moment),
                });
            }
        });
    }

    pub fn figure_of(&self, id: MemberId, moment: &Moment) -> Option<Figure> {
        Some(self.living_figure(self.body(id)?, moment))
    }

    fn listed(&self, index: u32) -> &Body {
        self.bodies.get(index as usize).unwrap_or_else(|| &self.fallen[index as usize - self.bodies.len()].body)
    }

    #[inline]
    fn living_figure(&self, body: &Body, moment: &Moment) -> Figure {
        let is_moving = body.velocity.length_squared() > (LEAST_WALK * self.rules.speed).powi(2);
        let phase = self.rules.draw(Lot::Phase, body.slot());
        let play = |wanted: usize| {
            let (action, clip, cycle) = moment.loops[wanted];
            let share = cycle + phase - if cycle + phase >= 1.0 { 1.0 } else { 0.0 };
            (action, clip, if action == Action::Attack { share * moment.attack_pace } else { share })
        };
        let attack = body.is(ATTACKING).then(|| play(Action::Attack as usize)).filter(|(.., progress)| *progress < 1.0);
        let (action, clip, progress) = attack.unwrap_or_else(|| play(usize::from(is_moving)));
        let record = body.is(PAINTED).then(|| &self.records[body.slot() as usize]);
        Figure {
            position: body.position() - body.motion() * moment.lag,
            facing: body.facing(),
            color: record.map_or(WHITE, |it| it.color),
            flash: record.map_or(0.0, |it| flash_after(moment.now as f32 - it.hurt_at)),
            action,
            progress,
            frame: clip.first + clip.frames * progress.min(0.9999),
        }
    }

    fn fallen_figure(&self, index: usize, moment: &Moment) -> Figure {
        let (fallen, (action, clip, _)) = (&self.fallen[index], moment.loops[Action::Death as usize]);
        let seconds = (moment.now - fallen.since) as f32;
        let progress = (seconds / clip.seconds.max(1e-3)).clamp(0.0, 0.9999);
        Figure {
            position: fallen.body.position(),
            facing: fallen.body.facing(),
            color: fallen.color,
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
