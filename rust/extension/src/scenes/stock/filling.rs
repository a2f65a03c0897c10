//! Making the instances that a stock lacks, in the time that a frame has left over.

use std::rc::Rc;

use spawn_budget_core::{Need, Offer};

use crate::scenes::pool::Pool;
use crate::scenes::scene::Scene;
use crate::scheduler::{Payer, Worker};

struct StockWorker<'a>(&'a Pool);

impl Worker for StockWorker<'_> {
    fn offer(&self) -> Option<Offer> {
        let (_, milliseconds) = self.0.next_to_stock()?;
        Some(Offer { milliseconds, need: Need::Spare })
    }

    fn work(&self) -> Payer {
        let pool = self.0;
        let Some((scene, _)) = pool.next_to_stock() else { return Payer::default() };
        if scene.survey.get().is_none() {
            pool.survey_a_step(&scene);
        } else if !pool.stock_one(&scene) {
            scene.stock.roots.borrow_mut().forget_demand();
        }
        // The scenes take turns.
        let mut queue = pool.stock.queue.borrow_mut();
        if !queue.is_empty() {
            queue.rotate_left(1);
        }
        Payer::from(&scene.account)
    }
}

impl Pool {
    pub fn stock_worker(&self) -> impl Worker {
        StockWorker(self)
    }

    /// Whether it may be stocked, and some of its instances will not be reused. False until it has been surveyed.
    pub fn wants_stock(&self, scene: &Scene) -> bool {
        scene.survey.get().is_some_and(|verdict| verdict.obstacles.is_empty()) && self.has_use_for_stock(scene)
    }

    /// Each with its fix. Those in its files are known once it has been surveyed.
    pub fn why_not_stocked(&self, scene: &Scene) -> Vec<String> {
        let in_its_files = scene.survey.get().into_iter().flat_map(|verdict| verdict.obstacles.clone());
        in_its_files.chain(self.why_too_slow_to_stock(scene)).collect()
    }

    pub fn why_too_slow_to_stock(&self, scene: &Scene) -> Option<String> {
        let cost = scene.costs.instantiate.predict();
        let is_too_slow = cost.is_finite() && !self.scheduler.budget.borrow().could_ever_fit(cost);
        (is_too_slow && self.has_use_for_stock(scene)).then(|| {
            format!(
                "Making an instance takes {cost:.2} ms, which is more than a whole frame's budget, so only what you \
                 prewarm is stocked. Prewarm it, or raise max_milliseconds_per_frame."
            )
        })
    }

    fn has_use_for_stock(&self, scene: &Scene) -> bool {
        let is_pooled = self.settings.get().enabled && !scene.is_unpoolable() && scene.dimension().is_some();
        !is_pooled || scene.stock.is_used_up.get() || scene.ends_by_freeing()
    }

    /// False if the scene cannot be instantiated.
    pub fn stock_one(&self, scene: &Rc<Scene>) -> bool {
        self.discard_if_outdated(scene);
        let Some(root) = self.instantiate(scene) else { return false };
        let mut stock = scene.stock.roots.borrow_mut();
        stock.ready.push(root);
        stock.last_used = self.now.get();
        true
    }

    /// With the predicted cost of its step. A scene that takes longer than a whole frame's budget is left out: making
    /// it ahead would be a hitch of ours.
    fn next_to_stock(&self) -> Option<(Rc<Scene>, f64)> {
        loop {
            let front = self.stock.queue.borrow().front()?.upgrade();
            if let Some(scene) = front {
                if let Some(cost) = self.predict_stocking(&scene)
                    && self.scheduler.budget.borrow().could_ever_fit(cost)
                {
                    return Some((scene, cost));
                }
                scene.stock.is_queued.set(false);
            }
            self.stock.queue.borrow_mut().pop_front();
        }
    }

    /// `None` where there is nothing to do.
    fn predict_stocking(&self, scene: &Scene) -> Option<f64> {
        if let Some(cost) = self.predict_survey(scene) {
            return Some(cost);
        }
        // A scene whose script only mentions `queue_free` is not stocked until an instance has really been used up.
        let is_short = self.wants_stock(scene)
            && (scene.stock.is_used_up.get() || !scene.ends_by_freeing())
            && scene.stock.roots.borrow().is_short();
        is_short.then(|| scene.costs.instantiate.predict())
    }
}
