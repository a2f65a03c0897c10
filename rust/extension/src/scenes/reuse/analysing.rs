//! Running the [`Analysis`] of each scene that is reused, one scene and one step at a time.

use std::collections::VecDeque;
use std::rc::Rc;

use crate::engine::{StateCell, Stopwatch, nodes_from};
use crate::scenes::findings::{Analysis, Classes};
use crate::scenes::pool::Pool;
use crate::scenes::scene::Scene;
use crate::scenes::strays::free_unused;
use crate::scheduler::Payer;

#[derive(Default)]
pub(super) struct Analysing {
    queue: StateCell<VecDeque<Rc<Scene>>>,
    open: StateCell<Option<OpenAnalysis>>,
}

impl Analysing {
    /// `None` where there is nothing to analyse.
    pub fn predict_step(&self) -> Option<f64> {
        let of_the_open_one = self.open.borrow().as_ref().map(|open| open.scene.costs.analysis.predict());
        of_the_open_one.or_else(|| Some(self.queue.borrow().front()?.costs.instantiate.predict()))
    }
}

/// One that has its sample instance, and is not done.
struct OpenAnalysis {
    scene: Rc<Scene>,
    analysis: Analysis,
}

impl Drop for OpenAnalysis {
    /// When the game quits, nothing else frees the sample.
    fn drop(&mut self) {
        if let Some(root) = self.analysis.nodes.first() {
            free_unused(root, &Classes::default());
        }
    }
}

impl Pool {
    /// False once there is nothing more to learn of it.
    pub fn request_analysis(&self, scene: &Rc<Scene>) -> bool {
        let is_wanted = self.wants_analysis(scene);
        if is_wanted && !scene.awaits_analysis.replace(true) {
            self.reuse.analysing.queue.borrow_mut().push_back(scene.clone());
        }
        is_wanted
    }

    pub(super) fn analyse_a_step(&self) -> Payer {
        let Some(mut open) = self.reuse.analysing.open.take() else { return self.begin_next_analysis() };
        let scene = open.scene.clone();
        let stopwatch = Stopwatch::start();
        if self.wants_analysis(&scene) && open.analysis.step(&self.classes) {
            self.reuse.analysing.open.replace(Some(open));
        } else {
            // A script's `NOTIFICATION_PREDELETE` would find its children gone.
            let may_split = !open.analysis.template.parts.iter().any(|part| part.callbacks.notification);
            self.free_nodes_later(std::mem::take(&mut open.analysis.nodes), may_split, &scene);
            self.finish_analysis(&scene);
        }
        scene.costs.analysis.record(stopwatch);
        Payer::from(&scene.account)
    }

    fn wants_analysis(&self, scene: &Scene) -> bool {
        let is_done = scene.template.get().is_some_and(|template| template.authored.get().is_some());
        self.settings.get().enabled && !is_done && !scene.is_unpoolable()
    }

    fn begin_next_analysis(&self) -> Payer {
        let Some(scene) = self.reuse.analysing.queue.borrow_mut().pop_front() else { return Payer::default() };
        let sample = if self.wants_analysis(&scene) { self.make_uncounted(&scene) } else { None };
        let nodes = sample.map(nodes_from).unwrap_or_default();
        if !nodes.is_empty()
            && let Ok(template) = self.template_of(&scene, &nodes)
        {
            template.examine_once(|| nodes.clone());
            let analysis = Analysis::new(&scene.packed, template, nodes);
            self.reuse.analysing.open.replace(Some(OpenAnalysis { scene: scene.clone(), analysis }));
        } else {
            self.free_nodes_later(nodes, false, &scene);
            self.finish_analysis(&scene);
        }
        Payer::from(&scene.account)
    }

    fn finish_analysis(&self, scene: &Rc<Scene>) {
        scene.awaits_analysis.set(false);
        let has_failed = self.wants_analysis(scene);
        if has_failed {
            let obstacle = "Its instances differ from each other as they are made, or it was packed again. \
                            The scene is not pooled.";
            scene.discovered_obstacle.replace(Some(obstacle.into()));
        }
        self.reuse.upkeep.note_analysis_is_done();
        // If the scene has turned out to be unpoolable, all that are parked are surplus.
        for free_list in self.free_lists() {
            if Rc::ptr_eq(&free_list.scene, scene) {
                self.note_surplus(&free_list);
            }
        }
    }
}
