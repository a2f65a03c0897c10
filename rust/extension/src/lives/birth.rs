//! The one way into the table, and the steps from there to being alive.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::crowds::MemberId;
use spawn_budget_core::lives::{LifeId, LifeState};
use spawn_budget_core::requests::{Order, Refusal, RequestId};

use super::life::{Body, InstanceLife};
use super::notices::Notices;
use super::{LifeData, Lives, MemberHost, Origin, Progress, SpawnOptions, SpawnParent};
use crate::engine::{NodeRef, direct};
use crate::scenes::{Instance, SpawnProperties};

#[derive(Clone, Copy)]
pub enum Admission {
    /// It goes on waiting until there is an instance, because `_init` may look at the counts, or cancel it.
    Waiting(RequestId),
    Immediate(Order),
}

impl Lives {
    /// For an instance that is about to enter the tree, or to be woken. Follow it with [`Self::note_entered`] and
    /// [`Self::finish_birth`].
    pub fn begin_instance(
        &self,
        admission: Admission,
        options: &SpawnOptions,
        instance: &Rc<Instance>,
        parent: &Rc<SpawnParent>,
        is_direct_child: bool,
    ) -> Result<LifeId, Refusal> {
        let is_corpse = options.is_corpse || options.returning.as_ref().is_some_and(|returning| returning.is_corpse);
        let request = options.handle.as_ref().map(|handle| handle.object.clone());
        let rest = Box::new(InstanceLife {
            instance: instance.clone(),
            parent: parent.clone(),
            group: options.group.clone(),
            is_direct_child,
            death_listener: None,
            notices: if is_corpse { Notices::none() } else { Notices::new(request) },
            is_gone_for_good: false,
        });
        let life = self.begin(admission, options, Body::Instance { located_at: instance.body, rest })?;
        self.colliders.update(|count| count + instance.colliders());
        self.by_root.borrow_mut().insert(instance.id, life);
        self.by_parent.borrow_mut().add(parent.id(), life, |other| self.state(other).is_some());
        if is_corpse {
            self.mark_dead(life);
        }
        Ok(life)
    }

    /// A member has no script to run and nobody to tell, so it is alive at once.
    pub fn begin_member(
        &self,
        request: RequestId,
        options: &SpawnOptions,
        host: &Rc<dyn MemberHost>,
        member: MemberId,
        origin: Rc<Origin>,
    ) {
        let Ok(life) = self.begin(Admission::Waiting(request), options, Body::Member(host.clone(), member, origin))
        else {
            // What was read for it ran user code, which has cancelled its request.
            host.dismiss(member);
            return;
        };
        host.tie(member, life);
        self.population.borrow_mut().set_life_state(life, LifeState::Alive);
    }

    /// The instance has run `_ready`, and has been given all that it carries.
    pub fn note_entered(&self, life: LifeId) {
        self.advance(life);
    }

    /// Calls the hooks, tells the game, and then carries out an end that was asked for meanwhile. A hook may reset
    /// what the instance carries, so that is given to it again.
    pub fn finish_birth(&self, life: LifeId, instance: &Instance, was_pooled: bool, properties: &SpawnProperties) {
        if !instance.root().is_some_and(|root| direct::node::is_inside_tree(&root)) {
            // A setter in `properties` freed it, or its parent, before it could enter the tree.
            self.notice_exit(instance.id);
            if instance.root().is_some_and(|root| root.get_parent().is_none()) {
                instance.queue_free();
            }
        }
        if instance.has_spawned_hooks() {
            instance.call_spawned_hooks(&self.source_of(life).to_variant(), was_pooled, || self.is_counted(life));
            properties.finish(instance);
        }
        self.send_notices(life);
        let postponed = self.state(life).and_then(LifeState::postponed);
        self.advance(life);
        if let Some(end) = postponed {
            self.end_as(life, end);
        }
    }

    /// Runs no user code.
    fn begin(&self, admission: Admission, options: &SpawnOptions, body: Body) -> Result<LifeId, Refusal> {
        let source = self.source_node_for(admission);
        let data = LifeData { body, observer: options.observer.clone(), follower: None, source };
        let life = match admission {
            Admission::Waiting(request) => {
                let begun = self.population.borrow_mut().begin_life(request, data);
                let (life, _request_data) = begun.ok_or(Refusal::Invalid)?;
                life
            }
            Admission::Immediate(order) => self.population.borrow_mut().begin_life_now(order, data)?,
        };
        if let Some(slot) = options.returning.as_ref().and_then(|returning| returning.slot) {
            self.give_kept_slot(life, slot);
        }
        if let Some(observer) = &options.observer {
            observer.born(life);
        }
        if let Some(follower) = options.follower() {
            self.set_follower(life, follower.clone());
        }
        if let Some(handle) = &options.handle {
            handle.progress.set(Progress::Spawned(life));
        }
        Ok(life)
    }

    pub fn source_node_for(&self, admission: Admission) -> NodeRef<Node> {
        let population = self.population.borrow();
        let source = match admission {
            Admission::Waiting(request) => population.get_request(request).and_then(|request| request.order.source),
            Admission::Immediate(order) => order.source,
        };
        source.and_then(|source| population.get_source(source)).map(|source| source.data.node).unwrap_or_default()
    }

    fn advance(&self, life: LifeId) {
        if let Some(state) = self.state(life) {
            self.population.borrow_mut().set_life_state(life, state.advanced());
        }
    }
}
