//! Choosing who is promoted: it asks for instances for the nearest members, and demotes those that have left.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::Need;
use spawn_budget_core::crowds::MemberId;
use spawn_budget_core::lives::Reason;
use spawn_budget_core::requests::RequestId;

use super::promotion::{PromotionObserver, PromotionRules, Stage};
use super::state::{CrowdState, Setup};
use crate::engine::Valid;
use crate::lives::{Kept, SpawnOptions};
use crate::scenes::fits;
use crate::scheduler::Payer;
use crate::space::Pose;
use crate::spawner::Spawner;

/// While nothing is left to do, who is nearest is asked once in so many frames.
const FRAMES_PER_CHOICE: u32 = 4;
/// No more wait in the queue, so that each is still among the nearest by its turn.
const MOST_WAITING: usize = 16;

impl CrowdState {
    /// Once a frame. Runs user code.
    pub(super) fn promote(self: &Rc<Self>, spawner: &Spawner, setup: &Setup) {
        self.promotions.health_property.replace(setup.promotion.health_property.clone());
        if setup.can_process && spawner.lives.is_enabled.get() {
            let frames_left = &self.promotions.frames_to_next_choice;
            if frames_left.get() > 0 {
                frames_left.update(|frames| frames - 1);
            } else {
                let has_changed = self.choose(spawner, setup);
                frames_left.set(if has_changed { 0 } else { FRAMES_PER_CHOICE - 1 });
            }
        }
        self.move_requests(spawner, setup);
    }

    /// A member walks on while its request waits.
    fn move_requests(&self, spawner: &Spawner, setup: &Setup) {
        for (member, stage) in self.promotions.all() {
            let Stage::Waiting(request) = stage else { continue };
            if let Some(pose) = self.pose_of(member, setup) {
                spawner.requests.set_pose(request, pose);
            } else {
                spawner.requests.cancel(request);
            }
        }
    }

    /// True if it asked for or ended anything, or has yet to.
    fn choose(self: &Rc<Self>, spawner: &Spawner, setup: &Setup) -> bool {
        let Some(node) = setup.node.node() else { return false };
        let PromotionRules { scene, distance, most, .. } = &setup.promotion;
        let promotions = &self.promotions;
        let scene = scene.as_ref().filter(|scene| fits(&node, "scene", scene, setup.node.dimension().kind()));
        // Without a scene nobody is chosen, so all are demoted.
        let targets = if scene.is_some() { self.targets.borrow().clone() } else { Vec::new() };
        let mut chosen = promotions.chosen.take();
        self.members.borrow().choose_nearest(&targets, *distance, *most, |id| promotions.has(id), &mut chosen);

        let mut has_changed = self.drop_unchosen(spawner, &chosen);
        let new = chosen.iter().map(|(_, member)| *member).filter(|member| !promotions.has(*member));
        for member in new.take(self.room_for_requests(*most)) {
            if let Some(scene) = scene
                && let Some(request) = self.request_instance(spawner, setup, &node, scene, member)
            {
                promotions.stages.borrow_mut().insert(member, Stage::Waiting(request));
                has_changed = true;
            }
        }
        promotions.chosen.replace(chosen);
        has_changed
    }

    /// True if there were any.
    fn drop_unchosen(&self, spawner: &Spawner, chosen: &[(f32, MemberId)]) -> bool {
        let mut sorted: Vec<_> = chosen.iter().map(|(_, member)| *member).collect();
        sorted.sort_unstable();
        let mut unchosen = self.promotions.all();
        unchosen.retain(|(member, _)| sorted.binary_search(member).is_err());
        for (turn, &(member, stage)) in unchosen.iter().enumerate() {
            if let Stage::Waiting(request) = stage {
                spawner.requests.cancel(request);
            } else {
                self.demote(spawner, member, turn == 0);
            }
        }
        !unchosen.is_empty()
    }

    /// As a despawn in the frame's budget. The first of a frame need not fit.
    fn demote(&self, spawner: &Spawner, member: MemberId, is_first: bool) {
        let is_held = spawner.population.borrow().limits.despawns.offer(0.0).need == Need::Held;
        if is_held || !(is_first || spawner.scheduler.budget.borrow().fits(0.0)) {
            return;
        }
        self.read_health(&spawner.lives, member);
        if let Some(life) = self.promotions.life_of(member)
            && !spawner.lives.is_doomed(life)
        {
            spawner.scheduler.charged(Payer::default(), || spawner.lives.end_under_budget(life, Reason::Demoted));
        }
    }

    fn room_for_requests(&self, most_promoted: usize) -> usize {
        let total = self.promotions.stages.borrow().len();
        let waiting = total - self.promoted_count();
        most_promoted.saturating_sub(total).min(MOST_WAITING.saturating_sub(waiting))
    }

    fn request_instance(
        self: &Rc<Self>,
        spawner: &Spawner,
        setup: &Setup,
        node: &Gd<Node>,
        scene: &Gd<PackedScene>,
        member: MemberId,
    ) -> Option<RequestId> {
        let pose = self.pose_of(member, setup)?;
        // The handlers of a demotion may have taken the crowd out of the tree.
        if !self.is_present.get() {
            return None;
        }
        let observer = Rc::new(PromotionObserver { state: self.clone(), member });
        let plain = SpawnOptions::plain(Some(scene.clone()), pose);
        let options = SpawnOptions { kept: Kept::Scale, observer: Some(observer), ..plain };
        spawner.spawning.enqueue_observed(options, &node.valid()?, pose.position())
    }

    fn pose_of(&self, member: MemberId, setup: &Setup) -> Option<Pose> {
        Some(setup.node.dimension().crowds().pose_of(&self.appearance_of(member)?, self.look().as_ref()))
    }
}
