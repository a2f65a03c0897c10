//! A crowd in co-op. The core decides what is sent, and moves the members on a peer.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::crowds::{Happening, MemberId};
use spawn_budget_core::wire::{CrowdMirror, CrowdView, Delivery, Interest, Sender, Subject};

use super::state::CrowdState;
use crate::engine::{NodeRef, StateCell, in_tree, is_any, messages, name, nodes_from};
use crate::sharing::{Mirror, PeerView, Role, Shared};
use crate::spawner::Spawner;

#[derive(Default)]
pub struct Sharing {
    pub role: Cell<Role>,
    /// On the authority: of this tick.
    journal: StateCell<Vec<Happening>>,
    /// On a peer: the replicated nodes that stand in for members.
    pub instances: StateCell<FxHashMap<MemberId, NodeRef<Node>>>,
}

struct View {
    state: Rc<CrowdState>,
    view: CrowdView,
}

struct Shown {
    state: Rc<CrowdState>,
    mirror: CrowdMirror,
}

impl Shared for CrowdState {
    fn subject(&self) -> Subject {
        Subject::Crowd
    }

    fn set_role(self: Rc<Self>, spawner: &Spawner, role: Role) {
        if self.is_a_mirror() {
            self.forget_what_was_shown(spawner);
        } else if role == Role::Peer {
            self.clear(Some(spawner));
        }
        self.sharing.role.set(role);
        self.members(|members| {
            members.keep_a_journal(role == Role::Authority);
            if members.is_mirror() != (role == Role::Peer) {
                members.set_mirror(role == Role::Peer);
            }
        });
    }

    fn gather(&self, _spawner: &Spawner) {
        self.sharing.journal.replace(self.members(|members| members.take_journal()));
    }

    fn new_view(self: Rc<Self>) -> Box<dyn PeerView> {
        Box::new(View { state: self, view: CrowdView::default() })
    }

    fn new_mirror(self: Rc<Self>, spawner: &Spawner) -> Box<dyn Mirror> {
        self.forget_what_was_shown(spawner);
        Box::new(Shown { state: self, mirror: CrowdMirror::default() })
    }
}

impl PeerView for View {
    fn write(&mut self, spawner: &Spawner, interest: &Interest, sender: &mut Sender, is_its_turn: bool) {
        let Self { state, view } = self;
        view.note(&state.sharing.journal.borrow(), interest);
        if !is_its_turn {
            return;
        }
        let path_of = |member| {
            let (crowd, root) =
                (in_tree(&state.node.get()?.node()?)?, in_tree(&state.instance_of(&spawner.lives, member)?)?);
            Some(crowd.get_path_to(&root).to_string())
        };
        state.members(|members| {
            let max_health = members.rules().max_health;
            view.write(members, max_health, interest, sender, &path_of);
        });
    }
}

impl Mirror for Shown {
    fn read(&mut self, _spawner: &Spawner, delivery: &Delivery) {
        let instances = self.state.sharing.instances.borrow();
        self.state.members(|members| self.mirror.read(delivery, members, &|member| instances.contains_key(&member)));
    }

    fn tick(&mut self, _spawner: &Spawner, seconds: f64) {
        let Some(crowd) = self.state.node.get().and_then(|link| link.node()).and_then(|node| in_tree(&node)) else {
            return;
        };
        if std::mem::take(&mut self.mirror.mirrored.lacks_room) {
            let crowd = messages::describe(&crowd);
            messages::warn(format!(
                "{crowd}: some members are not shown. Give it the same capacity as on its authority."
            ));
        }
        if seconds > 0.0 && crowd.is_instance_valid() && crowd.can_process() {
            self.state.members(|members| self.mirror.show(members, seconds as f32));
            self.follow_instances(&crowd);
        }
    }
}

impl Shown {
    /// A member is hidden for as long as its node is here. That comes and goes by Godot's own replication.
    fn follow_instances(&self, crowd: &Gd<Node>) {
        let (state, paths) = (&self.state, &self.mirror.mirrored.instances);
        let has_gone = |member: &MemberId, node: &mut NodeRef<Node>| {
            !paths.contains_key(member) || node.get().is_none_or(|it| !it.is_inside_tree())
        };
        let gone: Vec<_> =
            state.sharing.instances.borrow_mut().extract_if(has_gone).map(|(member, _)| member).collect();
        let is_new = |(member, _): &(&MemberId, &String)| !state.sharing.instances.borrow().contains_key(member);
        let find = |(member, path): (&MemberId, &String)| Some((*member, crowd.get_node_or_null(path)?));
        let mut new: Vec<_> = paths.iter().filter(is_new).filter_map(find).collect();
        // The name may still be that of an earlier member's node.
        new.retain(|(_, node)| {
            state.sharing.instances.borrow().values().all(|other| other.id() != Some(node.instance_id()))
        });
        for &member in &gone {
            state.members(|members| members.show_promoted(member, None));
        }
        for (member, node) in &new {
            let is_solid =
                nodes_from(node.clone()).iter().any(|it| is_any(it, &["CollisionObject3D", "CollisionObject2D"]));
            state.members(|members| members.show_promoted(*member, Some(is_solid)));
            state.sharing.instances.borrow_mut().insert(*member, node.into());
        }
        for member in gone.into_iter().filter(|member| state.members(|members| members.has(*member))) {
            state.emit(name!(c"demoted"), &[member.0.to_variant()]);
        }
        for (member, node) in new.iter().filter(|(_, node)| node.is_instance_valid()) {
            state.emit(name!(c"promoted"), &[member.0.to_variant(), node.to_variant()]);
        }
    }
}

impl CrowdState {
    fn forget_what_was_shown(&self, spawner: &Spawner) {
        self.sharing.instances.take();
        self.members(|members| members.forget_the_dying());
        for id in self.members(|members| members.ids().collect::<Vec<_>>()) {
            self.take_out(Some(spawner), id);
        }
    }

    pub fn is_a_mirror(&self) -> bool {
        self.sharing.role.get() == Role::Peer
    }
}
