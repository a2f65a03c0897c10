//! Getting parked instances ready for another life, under the budget: analysing their scene, and restoring each.

use std::rc::{Rc, Weak};

use spawn_budget_core::Offer;

use super::free_list::FreeList;
use crate::engine::{Stopwatch, direct, nodes_from};
use crate::scenes::Pool;
use crate::scenes::findings::Analysis;
use crate::scenes::instance::{Instance, State};
use crate::scenes::scene::Scene;
use crate::scheduler::{Payer, Worker};

/// A scene's analysis, once it has a sample.
pub struct Sampled(Rc<Scene>, Analysis);

impl Drop for Sampled {
    /// When the game quits, nothing else frees the sample.
    fn drop(&mut self) {
        self.1.nodes.first().and_then(direct::alive).into_iter().for_each(|root| root.free());
    }
}

struct Restorer<'a>(&'a Pool);

impl Worker for Restorer<'_> {
    fn offer(&self) -> Option<Offer> {
        let restoring = || Some(self.0.next_to_restore()?.scene.costs.restore.predict());
        restoring().or_else(|| self.0.predict_analysis()).map(Offer::costing)
    }

    fn work(&self) -> Payer {
        let (pool, stopwatch) = (self.0, Stopwatch::start());
        let Some(instance) = pool.next_to_restore() else { return pool.analyse_a_step() };
        if !(instance.is_whole() && pool.restore(&instance)) {
            pool.free_later(&instance);
            instance.free_list().inspect(|free_list| pool.note_surplus(free_list));
        }
        instance.scene.costs.restore.record(stopwatch);
        Payer::from(&instance.scene.account)
    }
}

impl Pool {
    pub fn restoring_worker(&self) -> impl Worker {
        Restorer(self)
    }

    /// For an instance whose life has ended, and that is about to be put away.
    pub fn expect_back(&self, instance: &Instance) {
        let template = &instance.template;
        (template.colliders > 0 && !instance.scene.ends_by_freeing()).then(|| self.want_outsiders_known());
        if template.authored.get().is_none()
            && template.options.full_reset
            && instance.holder.is_some()
            && !instance.is_unwanted.get()
            && !instance.scene.ends_by_freeing()
        {
            instance.is_whole().then(|| template.examine_once(|| instance.all_nodes()));
            self.request_analysis(&instance.scene);
        }
    }

    /// False once there is nothing more to learn of it.
    pub fn request_analysis(&self, scene: &Rc<Scene>) -> bool {
        let is_wanted = self.wants_analysis(scene);
        if is_wanted && !scene.awaits_analysis.replace(true) {
            self.unanalysed.borrow_mut().push_back(scene.clone());
        }
        is_wanted
    }

    fn wants_analysis(&self, scene: &Scene) -> bool {
        let is_done = scene.template.get().is_some_and(|template| template.authored.get().is_some());
        self.settings.get().enabled && !is_done && !scene.is_unpoolable()
    }

    pub fn predict_analysis(&self) -> Option<f64> {
        let sampled = self.sampled.borrow().as_ref().map(|Sampled(scene, _)| scene.costs.analysis.predict());
        sampled.or_else(|| Some(self.unanalysed.borrow().front()?.costs.instantiate.predict()))
    }

    pub fn analyse_a_step(&self) -> Payer {
        let Some(mut sampled) = self.sampled.take() else { return self.take_a_sample() };
        let (scene, stopwatch) = (sampled.0.clone(), Stopwatch::start());
        if self.wants_analysis(&scene) && sampled.1.step(&self.classes).is_some() {
            self.sampled.replace(Some(sampled));
        } else {
            let may_split = !sampled.1.template.parts.iter().any(|part| part.callbacks.notification);
            self.free_nodes_later(std::mem::take(&mut sampled.1.nodes), may_split, &scene);
            self.finish_analysis(&scene);
        }
        scene.costs.analysis.record(stopwatch);
        Payer::from(&scene.account)
    }

    fn take_a_sample(&self) -> Payer {
        let Some(scene) = self.unanalysed.borrow_mut().pop_front() else { return Payer::default() };
        let nodes = self
            .wants_analysis(&scene)
            .then(|| self.make_uncounted(&scene))
            .flatten()
            .map(nodes_from)
            .unwrap_or_default();
        match (!nodes.is_empty()).then(|| self.template_of(&scene, &nodes)) {
            Some(Ok(template)) => {
                template.examine_once(|| nodes.clone());
                self.sampled.replace(Some(Sampled(scene.clone(), Analysis::new(&scene.packed, template, nodes))));
            }
            _ => {
                self.free_nodes_later(nodes, false, &scene);
                self.finish_analysis(&scene);
            }
        }
        Payer::from(&scene.account)
    }

    fn finish_analysis(&self, scene: &Rc<Scene>) {
        scene.awaits_analysis.set(false);
        if self.wants_analysis(scene) {
            let obstacle = "Its instances differ from each other as they are made, or it was packed again. The scene is not pooled.";
            scene.discovered_obstacle.replace(Some(obstacle.into()));
        }
        let waiting = self.unrestorable.take();
        waiting.iter().filter_map(Weak::upgrade).for_each(|instance| self.queue_restoring(&instance));
        self.free_lists().iter().filter(|list| Rc::ptr_eq(&list.scene, scene)).for_each(|list| self.note_surplus(list));
    }

    /// One beyond the limit can be reused until it is freed, and is restored only if it is.
    pub fn add_to_free_list(&self, instance: &Rc<Instance>, free_list: &Rc<FreeList>) {
        instance.state.set(State::Free);
        let mut list = free_list.list.borrow_mut();
        list.add(instance.clone(), instance.reusable_at.get() == 0 && instance.is_restored());
        list.note_use(self.now.get());
        drop(list);
        self.note_surplus(free_list);
        if !instance.is_restored() && free_list.parked() <= free_list.limit(self.settings.get()) {
            self.queue_restoring(instance);
        }
        if !instance.can_wake() {
            self.request_analysis(&instance.scene);
        }
    }

    fn queue_restoring(&self, instance: &Rc<Instance>) {
        match instance.can_wake() {
            true => self.unrestored.borrow_mut().push_back(Rc::downgrade(instance)),
            false => self.unrestorable.borrow_mut().push(Rc::downgrade(instance)),
        }
    }

    fn next_to_restore(&self) -> Option<Rc<Instance>> {
        let mut queue = self.unrestored.borrow_mut();
        loop {
            match queue.front()?.upgrade().filter(|it| it.state.get() == State::Free && !it.is_restored()) {
                Some(instance) => return Some(instance),
                None => queue.pop_front(),
            };
        }
    }
}
