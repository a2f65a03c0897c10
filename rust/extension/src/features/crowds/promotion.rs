//! The nearest members become instances of the game's own scene, and members again when they leave.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::Need;
use spawn_budget_core::crowds::{Figure, MemberId};
use spawn_budget_core::lives::{LifeId, Reason};
use spawn_budget_core::requests::RequestId;

use super::state::{CrowdState, Setup};
use crate::engine::{StateCell, Valid, messages, name};
use crate::lives::{Kept, LifeObserver, Lives, SpawnOptions};
use crate::scenes::{Carried, fits};
use crate::scheduler::Payer;
use crate::space::Pose;
use crate::spawner::Spawner;

/// While nothing is left to do, who is nearest is asked once in so many frames.
const FRAMES_PER_CHOICE: u32 = 4;
/// No more wait in the queue, so that each is still among the nearest by its turn.
const MOST_WAITING: usize = 16;

#[derive(Clone)]
pub struct Promotion {
    pub scene: Option<Gd<PackedScene>>,
    pub distance: f32,
    pub most: usize,
    pub health_property: StringName,
}

#[derive(Clone, Copy)]
enum Stage {
    Waiting(RequestId),
    Live(LifeId),
}

#[derive(Default)]
pub(super) struct Promotions {
    stages: StateCell<BTreeMap<MemberId, Stage>>,
    /// Signals that are yet to be sent: a promotion has its life, and a demotion none.
    news: StateCell<VecDeque<(MemberId, Option<LifeId>)>>,
    chosen: StateCell<Vec<(f32, MemberId)>>,
    frames_to_rest: Cell<u32>,
    health_property: StateCell<StringName>,
}

impl Promotions {
    pub fn is_empty(&self) -> bool {
        self.stages.borrow().is_empty() && self.news.borrow().is_empty()
    }

    pub fn life_of(&self, member: MemberId) -> Option<LifeId> {
        if let Stage::Live(life) = self.stages.borrow().get(&member)? { Some(*life) } else { None }
    }

    fn all(&self) -> Vec<(MemberId, Stage)> {
        self.stages.borrow().iter().map(|(member, stage)| (*member, *stage)).collect()
    }
}

/// Goes with one member's request, and reports back.
#[derive(Clone)]
struct Promoter {
    state: Rc<CrowdState>,
    member: MemberId,
}

impl LifeObserver for Promoter {
    fn carried(&self) -> Option<Rc<dyn Carried>> {
        Some(Rc::new(self.clone()))
    }

    fn cancelled(&self) {
        self.state.promotions.stages.borrow_mut().remove(&self.member);
    }

    fn born(&self, life: LifeId) {
        self.state.promotions.stages.borrow_mut().insert(self.member, Stage::Live(life));
        self.state.promotions.news.borrow_mut().push_back((self.member, Some(life)));
        self.state.members.borrow_mut().set_promoted(self.member, Some(false));
    }

    fn ended(&self, _life: LifeId, reason: Reason) {
        let (Self { state, member }, mut members) = (self, self.state.members.borrow_mut());
        state.promotions.stages.borrow_mut().remove(member);
        if reason.is_kill() || members.health(*member).is_some_and(|health| health <= 0.0) {
            members.kill(*member, false);
        } else if members.has(*member) {
            members.set_promoted(*member, None);
            let mut news = state.promotions.news.borrow_mut();
            // A promotion that nobody has heard of needs no end.
            match news.iter().rposition(|(other, life)| other == member && life.is_some()) {
                Some(index) => drop(news.remove(index)),
                None => news.push_back((*member, None)),
            }
        }
    }
}

impl Carried for Promoter {
    fn names(&self) -> Vec<StringName> {
        vec![self.state.promotions.health_property.borrow().clone()]
    }

    fn set_on(&self, root: &Gd<Node>) {
        let health = self.state.members.borrow().health(self.member);
        health.inspect(|health| self.state.write_health(root, *health));
    }
}

impl CrowdState {
    pub fn promoted_count(&self) -> usize {
        self.promotions.stages.borrow().values().filter(|stage| matches!(stage, Stage::Live(_))).count()
    }

    pub fn instance_of(&self, lives: &Lives, member: MemberId) -> Option<Gd<Node>> {
        lives.root(self.promotions.life_of(member)?)
    }

    /// For its root, or any node below that.
    pub fn member_of(&self, spawner: &Spawner, node: Gd<Node>) -> Option<MemberId> {
        let life = spawner.lives.life_around(node)?.1;
        self.promotions
            .all()
            .into_iter()
            .find(|(_, stage)| matches!(stage, Stage::Live(it) if *it == life))
            .map(|it| it.0)
    }

    /// Takes a promoted member's health from its instance. Runs user code.
    pub fn read_health(&self, lives: &Lives, member: MemberId) {
        let property = self.promotions.health_property.borrow().clone();
        let Some(value) = self.instance_of(lives, member).map(|root| root.get(&property)).filter(is_a_number) else {
            return;
        };
        let (health, mut members) = (value.try_to_relaxed().unwrap_or(0.0_f32), self.members.borrow_mut());
        // A whole number cannot hold the fraction that small blows have left.
        if value.get_type() != VariantType::INT || members.health(member).map(f32::ceil) != Some(health) {
            members.set_health(member, health);
        }
    }

    pub(super) fn follow_instances(&self, spawner: &Spawner, setup: &Setup, seconds: f32) {
        let look = (!self.promotions.is_empty()).then(|| self.look()).flatten();
        for (member, _) in self.promotions.all() {
            let Some(instance) = self.promotions.life_of(member).and_then(|life| spawner.lives.instance(life)) else {
                continue;
            };
            let facing =
                instance.body.and_then(|body| setup.node.dimension().crowds().facing_of(body.frame()?, look.as_ref()));
            if let Some(position) = instance.position().filter(|position| position.is_finite()) {
                self.members.borrow_mut().follow(member, position, facing, seconds);
            }
            self.read_health(&spawner.lives, member);
        }
    }

    pub(super) fn promote(self: &Rc<Self>, spawner: &Spawner, setup: &Setup) {
        let Self { promotions, .. } = &**self;
        promotions.health_property.replace(setup.promotion.health_property.clone());
        if setup.can_process
            && spawner.lives.is_enabled.get()
            && promotions.frames_to_rest.replace(promotions.frames_to_rest.get().saturating_sub(1)) == 0
        {
            let has_changed = self.choose(spawner, setup);
            promotions.frames_to_rest.set(if has_changed { 0 } else { FRAMES_PER_CHOICE - 1 });
        }
        let waiting = promotions
            .all()
            .into_iter()
            .filter_map(|(id, it)| if let Stage::Waiting(request) = it { Some((id, request)) } else { None });
        for (member, request) in waiting {
            match self.pose_of(member, setup) {
                Some(pose) => spawner.requests.set_pose(request, pose),
                None => drop(spawner.requests.cancel(request)),
            }
        }
    }

    pub(super) fn announce_promotions(&self, spawner: &Spawner) {
        let count = self.promotions.news.borrow().len();
        for _ in 0..count {
            let Some((member, life)) = self.promotions.news.borrow_mut().pop_front() else { break };
            let Some(life) = life else {
                self.emit(name!(c"demoted"), &[member.0.to_variant()]);
                continue;
            };
            let Some(instance) = spawner.lives.instance(life) else { continue };
            let Some(figure) = self.figure_of(member) else {
                // It died or was removed while its instance was being made.
                spawner.lives.end(life, Reason::Cleared);
                continue;
            };
            self.members.borrow_mut().set_promoted(member, Some(instance.colliders() > 0));
            let animation =
                self.node.get().and_then(|node| node.read(|it| it.animation(figure.action))).unwrap_or_default();
            if let Some((root, spatial)) = instance.root().zip(instance.spatial) {
                spatial.dimension().crowds().match_figure(&root, &figure, &animation, self.look().as_ref());
            }
            self.instance_of(&spawner.lives, member)
                .inspect(|root| self.emit(name!(c"promoted"), &[member.0.to_variant(), root.to_variant()]));
        }
    }

    /// The instance's own script has the first say: its setter may well end it, or make it a corpse.
    pub(super) fn damage_instance(&self, spawner: &Spawner, member: MemberId, amount: f32) {
        self.read_health(&spawner.lives, member);
        self.members.borrow_mut().hurt(member, amount);
        let health = self.members.borrow().health(member);
        health.zip(self.instance_of(&spawner.lives, member)).inspect(|(health, root)| self.write_health(root, *health));
        self.read_health(&spawner.lives, member);
        let life = self.promotions.life_of(member).filter(|life| !spawner.lives.is_doomed(*life));
        let is_dead = self.members.borrow().health(member).is_some_and(|health| health <= 0.0);
        if let Some(life) = life.filter(|_| is_dead) {
            self.members.borrow_mut().kill(member, true);
            spawner.lives.end_all(&[life], Reason::Released);
        }
    }

    pub(super) fn drop_promotion(&self, spawner: &Spawner, member: MemberId, reason: Reason) {
        let stage = self.promotions.stages.borrow().get(&member).copied();
        match stage {
            Some(Stage::Waiting(request)) => drop(spawner.requests.cancel(request)),
            Some(Stage::Live(life)) => {
                spawner.lives.end_all(&[life], if spawner.lives.is_doomed(life) { Reason::Freed } else { reason })
            }
            None => {}
        }
    }

    pub(super) fn demote_all(&self, spawner: &Spawner) {
        for (member, _) in self.promotions.all() {
            self.read_health(&spawner.lives, member);
            self.drop_promotion(spawner, member, Reason::Unloaded);
        }
    }

    /// True if it asked for or ended anything, or has yet to.
    fn choose(self: &Rc<Self>, spawner: &Spawner, setup: &Setup) -> bool {
        let (Promotion { scene, distance, most, .. }, Some(node)) = (&setup.promotion, setup.node.node()) else {
            return false;
        };
        let scene = scene.as_ref().filter(|scene| fits(&node, "scene", scene, setup.node.dimension().kind()));
        let (mut chosen, stages) = (self.promotions.chosen.take(), &self.promotions.stages);
        let targets = if scene.is_some() { self.targets.borrow().clone() } else { Vec::new() };
        self.members.borrow().choose_nearest(
            (&targets, *distance, *most),
            |id| stages.borrow().contains_key(&id),
            &mut chosen,
        );

        let mut sorted: Vec<_> = chosen.iter().map(|(_, member)| *member).collect();
        sorted.sort_unstable();
        let unwanted: Vec<_> =
            self.promotions.all().into_iter().filter(|(member, _)| sorted.binary_search(member).is_err()).collect();
        for (turn, (member, stage)) in unwanted.iter().enumerate() {
            match stage {
                Stage::Waiting(request) => drop(spawner.requests.cancel(*request)),
                Stage::Live(_) => self.demote(spawner, *member, turn == 0),
            }
        }
        let waiting = stages.borrow().len() - self.promoted_count();
        let room = most.saturating_sub(stages.borrow().len()).min(MOST_WAITING.saturating_sub(waiting));
        let mut has_asked = false;
        for &(_, member) in chosen.iter().filter(|(_, member)| !stages.borrow().contains_key(member)).take(room) {
            let promoter = Rc::new(Promoter { state: self.clone(), member });
            let request =
                scene.zip(self.pose_of(member, setup)).filter(|_| self.is_present.get()).and_then(|(scene, pose)| {
                    let plain = SpawnOptions::plain(Some(scene.clone()), pose);
                    let options = SpawnOptions { kept: Kept::Scale, observer: Some(promoter), ..plain };
                    spawner.spawning.enqueue_observed(options, &node.valid()?, pose.position())
                });
            if let Some(request) = request {
                stages.borrow_mut().insert(member, Stage::Waiting(request));
                has_asked = true;
            }
        }
        self.promotions.chosen.replace(chosen);
        has_asked || !unwanted.is_empty()
    }

    /// As a despawn in the frame's budget. The first of a frame need not fit.
    fn demote(&self, spawner: &Spawner, member: MemberId, is_first: bool) {
        let is_held = spawner.population.borrow().limits.despawns.offer(0.0).need == Need::Held;
        if !is_held && (is_first || spawner.scheduler.budget.borrow().fits(0.0)) {
            self.read_health(&spawner.lives, member);
            let life = self.promotions.life_of(member).filter(|life| !spawner.lives.is_doomed(*life));
            if let Some(life) = life {
                spawner.scheduler.charged(Payer::default(), || spawner.lives.end_under_budget(life, Reason::Demoted));
            }
        }
    }

    fn pose_of(&self, member: MemberId, setup: &Setup) -> Option<Pose> {
        Some(setup.node.dimension().crowds().pose_of_figure(&self.figure_of(member)?, self.look().as_ref()))
    }

    fn figure_of(&self, member: MemberId) -> Option<Figure> {
        self.members.borrow().figure_of(member, &self.moment())
    }

    /// As the kind of number that the property holds. A whole one is rounded up, so that it is 0 only for the dead.
    fn write_health(&self, root: &Gd<Node>, health: f32) {
        let property = self.promotions.health_property.borrow().clone();
        let current = root.get(&property);
        // With a health of 1 the first blow kills, so there is nothing to carry.
        let is_lost = !is_a_number(&current) && !property.is_empty() && self.members.borrow().rules.max_health > 1.0;
        if let Some(crowd) = self.node.get().filter(|_| is_lost).and_then(|link| link.node()) {
            messages::warn(format!(
                "{}: its scene has no number called {property}, so a promoted enemy does not get its member's health. \
                 Set health_property to the name of the root's health, or clear it.",
                messages::describe(&crowd)
            ));
        }
        let value = if current.get_type() == VariantType::INT {
            (health.ceil() as i64).to_variant()
        } else {
            health.to_variant()
        };
        root.valid()
            .filter(|_| is_a_number(&current) && current != value)
            .inspect(|root| root.clone().set(&property, &value));
    }
}

fn is_a_number(value: &Variant) -> bool {
    matches!(value.get_type(), VariantType::INT | VariantType::FLOAT)
}
