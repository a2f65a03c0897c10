//! How much of a frame is spare at a target rate, learnt from the time that frames were busy.

use super::cost::Cost;

/// Of a frame, for jitter and for work that no callback sees.
const MARGIN: f64 = 0.1;
/// Of the time that is left. The rest is for what the new instances cost to run and to draw.
const SHARE_TO_SPEND: f64 = 0.8;
/// Of a frame: the most that the budget grows from one frame to the next.
const RISE: f64 = 0.03;
/// The frames whose mean length tells whether the display paces them.
const REMEMBERED: usize = 8;
/// Of one refresh: how far that mean may be from a whole number of them.
const OFF_THE_BEAT: f64 = 0.05;
/// A frame that is this much longer than `max_fps` allows has not slept.
const PAST_THE_CAP: f64 = 1.1;
/// In milliseconds. A shorter gap between frames may be all work.
const SURELY_A_SLEEP: f64 = 1.0;

/// The milliseconds of a frame that came after its budget was spent, and what may have held it up.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameEnd {
    /// From its start to the next frame's.
    pub whole: f64,
    /// Deferred calls, timers, tweens and freeing.
    pub scripts: f64,
    /// With any wait for the display.
    pub drawing: f64,
    /// What the renderer says of its own work.
    pub rendering: f64,
    /// Until the next frame: input, the results of physics, and any sleep.
    pub gap: f64,
    /// One refresh of the display, while vsync is on.
    pub refresh: Option<f64>,
    /// The engine sleeps to make no frame shorter than this.
    pub shortest: f64,
}

#[derive(Debug, Default)]
pub struct Pace {
    lengths: [f64; REMEMBERED],
    frames: usize,
    /// The work that follows the budget.
    still_to_come: Cost,
    last_scripts: f64,
    spare: f64,
}

impl Pace {
    pub fn note_frame(&mut self, frame: FrameEnd) {
        self.lengths[self.frames % REMEMBERED] = frame.whole;
        self.frames += 1;
        let may_have_slept = frame.whole <= frame.shortest * PAST_THE_CAP;
        let has_slept = may_have_slept && frame.gap > SURELY_A_SLEEP;
        let has_waited_for_vsync = !has_slept && frame.refresh.is_some_and(|refresh| self.is_on_the_beat(refresh));
        let drawing = if has_waited_for_vsync { frame.rendering.min(frame.drawing) } else { frame.drawing };
        self.still_to_come.record(frame.scripts + drawing + if may_have_slept { 0.0 } else { frame.gap });
        self.last_scripts = frame.scripts;
    }

    /// The milliseconds to spend in a frame of length `target`, of which the game has taken `used` so far. It is at
    /// least `least`, and otherwise at most `most`.
    pub fn spare(&mut self, target: f64, used: f64, least: f64, most: f64) -> f64 {
        let still_to_come = self.still_to_come.predict().max(self.last_scripts);
        let left = target * (1.0 - MARGIN) - used - still_to_come;
        self.spare = (left * SHARE_TO_SPEND).min(self.spare.max(least) + target * RISE).min(most).max(least);
        self.spare
    }

    /// Vsync can be on and hold nothing up, as under a driver that ignores it. Only the frames' lengths tell.
    fn is_on_the_beat(&self, refresh: f64) -> bool {
        let refreshes = self.lengths.iter().sum::<f64>() / REMEMBERED as f64 / refresh;
        refreshes > 0.5 && (refreshes - refreshes.round()).abs() <= OFF_THE_BEAT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAME: f64 = 1000.0 / 60.0;

    #[derive(Clone, Copy)]
    enum Limiter {
        MaxFps,
        Vsync,
        IgnoredVsync,
    }

    /// Each frame's budget, all of which is spent, and how many frames were late. The renderer owns up to 1 ms.
    fn play(limiter: Limiter, drawing: f64, work: impl Iterator<Item = f64>) -> (Vec<f64>, usize) {
        let mut pace = Pace::default();
        let mut budgets = Vec::new();
        let mut late = 0;
        for used in work {
            let budget = pace.spare(FRAME, used, 1.0, 8.0);
            budgets.push(budget);
            let busy = used + budget + drawing;
            late += usize::from(busy > FRAME);
            let frame = FrameEnd { whole: busy, drawing, rendering: 1.0, refresh: Some(FRAME), ..FrameEnd::default() };
            pace.note_frame(match limiter {
                Limiter::MaxFps => {
                    FrameEnd { whole: busy.max(FRAME), gap: (FRAME - busy).max(0.0), shortest: FRAME, ..frame }
                }
                Limiter::Vsync => {
                    let whole = (busy / FRAME).ceil() * FRAME;
                    FrameEnd { whole, drawing: drawing + whole - busy, ..frame }
                }
                Limiter::IgnoredVsync => frame,
            });
        }
        (budgets, late)
    }

    #[test]
    fn waiting_is_not_work() {
        for limiter in [Limiter::MaxFps, Limiter::Vsync, Limiter::IgnoredVsync] {
            let (budgets, late) = play(limiter, 1.0, [5.0; 40].into_iter());
            assert!((budgets[39] - 7.2).abs() < 0.01 && late == 0, "{budgets:?}");
        }
    }

    #[test]
    fn slow_drawing_is_work_where_vsync_holds_nothing_up() {
        for limiter in [Limiter::MaxFps, Limiter::IgnoredVsync] {
            let (budgets, late) = play(limiter, 7.0, [5.0; 200].into_iter());
            assert!((budgets[199] - 2.4).abs() < 0.01 && late == 0, "{budgets:?}");
        }
    }

    #[test]
    fn it_falls_in_the_very_frame_of_a_jump_and_rises_slowly() {
        let work = (0..60).map(|frame| if frame == 40 { 14.0 } else { 3.0 });
        let (budgets, late) = play(Limiter::MaxFps, 1.0, work);
        assert_eq!((&budgets[39..43], budgets[59], late), (&[8.0, 1.0, 1.5, 2.0][..], 8.0, 0));
    }

    #[test]
    fn a_slow_device_keeps_the_fixed_budget() {
        let (budgets, _) = play(Limiter::Vsync, 1.0, [30.0; 40].into_iter());
        assert_eq!(budgets, [1.0; 40]);
    }
}
