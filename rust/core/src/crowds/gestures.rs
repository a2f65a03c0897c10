//! Gestures: animations that a script has a member play once, by name.

use super::body::PAINTED;
use super::drawing::Clip;
use super::kind::MemberId;
use super::members::Crowd;
use rustc_hash::FxHashMap;

pub const MOST_GESTURES: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Gestures {
    names: Vec<String>,
    /// By the same index, as far as the crowd's look has them.
    clips: Vec<Option<Clip>>,
    /// By number: that index, and when it began.
    playing: FxHashMap<u32, (usize, f64)>,
}

impl Gestures {
    /// The clip that the member is playing, and how much of it has been played.
    #[inline]
    pub fn of(&self, number: u32, now: f64) -> Option<(Clip, f32)> {
        if self.playing.is_empty() {
            return None;
        }
        let (index, since) = self.playing.get(&number)?;
        let clip = (*self.clips.get(*index)?)?;
        let progress = (now - since).max(0.0) as f32 / clip.seconds.max(1e-3);
        (progress < 1.0).then_some((clip, progress))
    }

    /// Its index among the names, and when it began.
    #[inline]
    pub fn last_begun(&self, number: u32) -> Option<(usize, f64)> {
        if self.playing.is_empty() { None } else { self.playing.get(&number).copied() }
    }

    pub fn stop(&mut self, number: u32) {
        self.playing.remove(&number);
    }
}

impl Crowd<'_> {
    /// Each that has been asked for. The list only grows.
    pub fn gesture_names(&self) -> &[String] {
        &self.own().gestures.names
    }

    /// For those names.
    pub fn set_gesture_clips(&mut self, clips: &[Option<Clip>]) {
        clips.clone_into(&mut self.all.kinds[self.kind].gestures.clips);
    }

    /// From so many seconds in. False where the crowd has `MOST_GESTURES` other names.
    pub fn play_from(&mut self, id: MemberId, name: &str, seconds: f32) -> bool {
        let Some((body, _)) = self.member_mut(id) else { return true };
        body.set(PAINTED, true);
        let number = body.number();
        let kind = &mut self.all.kinds[self.kind];
        let Gestures { names, playing, .. } = &mut kind.gestures;
        let index = names.iter().position(|known| known == name).unwrap_or(names.len());
        if index == MOST_GESTURES {
            return false;
        }
        if index == names.len() {
            names.push(name.into());
        }
        playing.insert(number, (index, kind.now - f64::from(seconds)));
        true
    }

    /// Its name, and how many seconds of it have been played.
    pub(super) fn gesture_of(&self, number: u32) -> Option<(String, f32)> {
        let (gestures, now) = (&self.own().gestures, self.own().now);
        let (clip, progress) = gestures.of(number, now)?;
        Some((gestures.names[gestures.playing.get(&number)?.0].clone(), progress * clip.seconds))
    }
}
