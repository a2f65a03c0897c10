//! Choosing who is promoted and who gets a body: it asks for nodes for the nearest members, and ends those of the
//! members that have left.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::Need;
use spawn_budget_core::crowds::{Candidate, Choice, MemberId};
use spawn_budget_core::lives::Reason;
use spawn_budget_core::requests::RequestId;

use super::stand_ins::{Role, Stage, StandInObserver, StandInRules, StandIns};
use super::state::{CrowdState, Setup};
use crate::engine::{Valid, name};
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
    pub(super) fn choose_stand_ins(self: &Rc<Self>, spawner: &Spawner, setup: &Setup) {
        self.promotes.set(setup.promotion.scene.is_some() || !self.promotions.is_empty());
        for (role, rules) in [(Role::Promoted, &setup.promotion), (Role::Body, &setup.bodies)] {
            let stand_ins = self.stand_ins(role);
            if rules.scene.is_none() && stand_ins.is_empty() {
                continue;
            }
            if setup.can_process && spawner.lives.is_enabled.get() {
                let frames_left = &stand_ins.frames_to_next_choice;
                if frames_left.get() > 0 {
                    frames_left.update(|frames| frames - 1);
                } else {
                    let has_more_to_do = self.choose(spawner, setup, role, rules);
                    frames_left.set(if has_more_to_do { 0 } else { FRAMES_PER_CHOICE - 1 });
                }
            }
            self.move_requests(spawner, setup, stand_ins);
        }
    }

    /// A member walks on while its request waits.
    fn move_requests(&self, spawner: &Spawner, setup: &Setup, stand_ins: &StandIns) {
        for (member, stage) in stand_ins.all() {
            let Stage::Waiting(request) = stage else { continue };
            if let Some(pose) = self.pose_of(member, setup) {
                spawner.requests.set_pose(request, pose);
            } else {
                spawner.requests.cancel(request);
            }
        }
    }

    /// True if it could not ask for or end all that it should.
    fn choose(self: &Rc<Self>, spawner: &Spawner, setup: &Setup, role: Role, rules: &StandInRules) -> bool {
        let Some(node) = setup.node.node() else { return false };
        let stand_ins = self.stand_ins(role);
        let property = if role == Role::Promoted { "scene" } else { "body_scene" };
        let scene = rules.scene.as_ref().filter(|scene| fits(&node, property, scene, setup.node.dimension().kind()));
        // Without a scene nobody is chosen, so all are ended.
        let most = if scene.is_some() { rules.most } else { 0 };
        let skipped = if role == Role::Body { self.promotions.members() } else { Vec::new() };
        let choice = Choice { distance: rules.distance, most, held: &stand_ins.members(), skipped: &skipped };
        let mut chosen = stand_ins.chosen.take();
        self.members(|members| members.choose_nearest(choice, &mut chosen));

        self.drop_unchosen(spawner, stand_ins, &chosen);
        let now = self.members(|members| members.now());
        let has_to_wait = |member| role == Role::Promoted && self.in_a_swing.has(member, now);
        let new = chosen.iter().map(|it| it.id).filter(|member| !stand_ins.has(*member) && !has_to_wait(*member));
        for member in new.take(room_for_requests(stand_ins, most)) {
            if let Some(scene) = scene
                && let Some(request) =
                    self.request(spawner, setup, scene, StandInObserver { state: self.clone(), member, role })
            {
                stand_ins.stages.borrow_mut().insert(member, Stage::Waiting(request));
                if role == Role::Promoted {
                    // Its instance must not be born inside its body.
                    self.read_health(&spawner.lives, member);
                    self.bodies.end(spawner, member, Reason::Demoted);
                }
            }
        }
        let is_done = stand_ins.stages.borrow().len() == chosen.len() && chosen.iter().all(|it| stand_ins.has(it.id));
        stand_ins.chosen.replace(chosen);
        !is_done
    }

    fn drop_unchosen(&self, spawner: &Spawner, stand_ins: &StandIns, chosen: &[Candidate]) {
        let mut sorted: Vec<_> = chosen.iter().map(|it| it.id).collect();
        sorted.sort_unstable();
        let mut unchosen = stand_ins.all();
        unchosen.retain(|(member, _)| sorted.binary_search(member).is_err());
        for (turn, &(member, stage)) in unchosen.iter().enumerate() {
            if let Stage::Waiting(request) = stage {
                spawner.requests.cancel(request);
            } else {
                self.demote(spawner, stand_ins, member, turn == 0);
            }
        }
    }

    /// As a despawn in the frame's budget. The first of a frame need not fit.
    fn demote(&self, spawner: &Spawner, stand_ins: &StandIns, member: MemberId, is_first: bool) {
        let is_held = spawner.population.borrow().limits.despawns.offer(0.0).need == Need::Held;
        if is_held || !(is_first || spawner.scheduler.budget.borrow().fits(0.0)) {
            return;
        }
        self.read_instance(&spawner.lives, member);
        if let Some(life) = stand_ins.life_of(member)
            && !spawner.lives.is_doomed(life)
        {
            spawner.scheduler.charged(Payer::default(), || spawner.lives.end_under_budget(life, Reason::Demoted));
        }
    }

    fn request(
        &self,
        spawner: &Spawner,
        setup: &Setup,
        scene: &Gd<PackedScene>,
        observer: StandInObserver,
    ) -> Option<RequestId> {
        let pose = self.pose_of(observer.member, setup)?;
        // The handlers of a demotion may have taken the crowd out of the tree.
        if !self.is_present.get() {
            return None;
        }
        let life =
            if observer.role == Role::Promoted { self.lives.borrow().get(&observer.member).copied() } else { None };
        let origin = life.and_then(|life| spawner.lives.origin_of(life));
        // An entry that names a crowd may have a scene of its own.
        let own_scene = origin.as_ref().and_then(|origin| origin.entry.get(name!(c"scene")).try_to().ok());
        let plain = SpawnOptions::plain(own_scene.or(Some(scene.clone())), pose);
        let parent = if observer.role == Role::Promoted { setup.spawn_parent } else { plain.parent };
        let options = SpawnOptions { parent, kept: Kept::Scale, observer: Some(Rc::new(observer)), origin, ..plain };
        spawner.spawning.enqueue_observed(options, &setup.node.node()?.valid()?, pose.position())
    }

    fn pose_of(&self, member: MemberId, setup: &Setup) -> Option<Pose> {
        let appearance = self.appearance_of(member)?;
        let pose =
            setup.node.dimension().crowds().pose_of(appearance.position, appearance.facing, self.look().as_ref());
        Some(pose.scaled(glam::Vec3::splat(appearance.scale)))
    }
}

fn room_for_requests(stand_ins: &StandIns, most: usize) -> usize {
    let total = stand_ins.stages.borrow().len();
    let waiting = total - stand_ins.live_count();
    most.saturating_sub(total).min(MOST_WAITING.saturating_sub(waiting))
}
