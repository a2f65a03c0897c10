//! Running a scene's [`Survey`] a step at a time.

use std::rc::{Rc, Weak};

use crate::scenes::findings::Survey;
use crate::scenes::pool::Pool;
use crate::scenes::scene::Scene;

/// A step of a survey is a few entries or one script, which is too uneven to be worth measuring.
const STEP_MILLISECONDS: f64 = 0.1;

/// One that has begun and is not done.
pub(super) struct OpenSurvey {
    scene: Weak<Scene>,
    survey: Survey,
}

impl Pool {
    /// What its next step is predicted to cost. `None` once it has been surveyed.
    pub fn predict_survey(&self, scene: &Scene) -> Option<f64> {
        scene.survey.get().is_none().then_some(STEP_MILLISECONDS)
    }

    pub fn survey_a_step(&self, scene: &Rc<Scene>) {
        let mut surveys = self.stock.surveys.take();
        surveys.retain(|open| open.scene.strong_count() > 0);
        let mut survey = match surveys.iter().position(|open| open.scene.as_ptr() == Rc::as_ptr(scene)) {
            Some(index) => surveys.swap_remove(index).survey,
            None => Survey::of(&scene.packed),
        };
        if let Some(verdict) = survey.step(&self.classes) {
            let _ = scene.survey.set(verdict);
        } else {
            surveys.push(OpenSurvey { scene: Rc::downgrade(scene), survey });
        }
        self.stock.surveys.replace(surveys);
    }
}
