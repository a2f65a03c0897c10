//! An emitter's tick on a peer that is not its authority.

use spawn_budget_core::patterns::Volley;

use super::emitter::{Emitter, Playing};
use super::gun::Gun;
use super::launching::queue;
use crate::features::projectiles::Projectiles;
use crate::features::projectiles::flight::Tick;
use crate::features::projectiles::sharing::{Next, Passage, loaded_resource};
use crate::space::Spatial;

impl Emitter {
    pub(super) fn follow_the_authority(&self, all: &Projectiles, node: Spatial, tick: &Tick) {
        let mut began_at = self.playback.borrow().played_to();
        let Some(seconds) = self.seconds_in(all, node, tick) else { return };
        self.playback.borrow_mut().clock += seconds;
        let next = |began_at| self.playback.borrow_mut().next(began_at);
        while let Some(next) = next(began_at) {
            match next {
                Next::Start { seed, tag, pattern } => {
                    began_at = 0.0;
                    self.begin_as_told(seed, tag, &pattern);
                    self.find_nodes(all, node);
                    // The authority's first tick of it is this one here.
                    self.playback.borrow_mut().clock += seconds;
                }
                Next::Stop => _ = self.playing.take(),
                Next::Play(passage) => self.play_passage(passage, node, seconds),
            }
        }
    }

    fn begin_as_told(&self, seed: u64, tag: u32, path: &str) {
        let Some(properties) = self.read_properties() else { return };
        let told = loaded_resource(path).and_then(properties.as_pattern);
        if told.is_none() && !path.is_empty() {
            self.complain(
                "its authority plays a pattern that is not loaded here, so it plays its own. Preload each pattern",
            );
        }
        self.playing.take();
        if let Some(key) = told.or(properties.pattern) {
            self.begin(key, seed, Some(tag), &properties);
        }
    }

    fn play_passage(&self, Passage { span, cue, is_skipped }: Passage, node: Spatial, seconds: f64) {
        let mut slot = self.playing.borrow_mut();
        let Some(Playing { patterns, run, .. }) = &mut *slot else { return };
        let dimension = node.dimension().kind().unit();
        let mut volleys = Vec::<Volley<Gun>>::new();
        let is_over = run.advance(
            &patterns[0],
            span,
            &|time| cue.muzzle_at(time, dimension),
            &|time| cue.target_at(time),
            &mut volleys,
        );
        patterns[0].gun.battery.aiming.told.set(cue.target_at(0.0));
        if !is_skipped {
            self.volleys_to_announce.update(|count| count + volleys.iter().filter(|it| it.count() > 0).count());
            queue(&mut volleys, self.playback.borrow().clock, seconds, None);
        }
        if is_over {
            *slot = None;
            self.has_finished.set(true);
        }
    }
}
