//! When the world has settled: all that is in range is there, or nothing more will come of waiting.

/// A source that has just been added is measured in the next frame, and placed in the physics tick after that.
const QUIET_FRAMES: u32 = 3;
/// Sources that find no place, and instances that die as fast as they come, would go on for ever.
const STALLED_FRAMES: u32 = 60;

#[derive(Clone, Copy, Debug, Default)]
pub struct Settling {
    progress: f64,
    most_left: usize,
    least_left: Option<usize>,
    most_alive: usize,
    quiet_frames: u32,
    stalled_frames: u32,
}

impl Settling {
    /// From 0 to 1. It never falls, and stays under 1 until the end.
    pub fn progress(&self) -> f64 {
        self.progress
    }

    /// Takes a frame's work that is left, and the live count if time was what held it up. True once it is over.
    pub fn note_frame(&mut self, left: usize, alive: usize) -> bool {
        let has_advanced = self.least_left.is_none_or(|least| left < least) || alive > self.most_alive;
        self.least_left = Some(if left > self.most_left { left } else { self.least_left.unwrap_or(left).min(left) });
        self.most_left = self.most_left.max(left);
        self.most_alive = self.most_alive.max(alive);
        self.quiet_frames = if left == 0 { self.quiet_frames + 1 } else { 0 };
        self.stalled_frames = if has_advanced { 0 } else { self.stalled_frames + 1 };
        if self.most_left > 0 {
            self.progress = self.progress.max((1.0 - left as f64 / self.most_left as f64).min(0.99));
        }
        self.quiet_frames >= QUIET_FRAMES || self.stalled_frames >= STALLED_FRAMES
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frames_until_over(frame: impl Fn(usize) -> (usize, usize)) -> Option<usize> {
        let mut settling = Settling::default();
        for number in 0..10_000 {
            let before = settling.progress();
            let (left, alive) = frame(number);
            let is_over = settling.note_frame(left, alive);
            assert!((before..1.0).contains(&settling.progress()));
            if is_over {
                return Some(number);
            }
        }
        None
    }

    #[test]
    fn slow_work_is_waited_for_and_work_without_end_is_not() {
        assert_eq!(frames_until_over(|frame| (500usize.saturating_sub(frame), frame.min(500))), Some(502));
        assert_eq!(frames_until_over(|frame| (frame % 2 * 5, 3)), Some(62));
        assert_eq!(frames_until_over(|_| (0, 0)), Some(2));
        assert_eq!(frames_until_over(|frame| (1 + frame / 30, 0)), Some(60));
    }
}
