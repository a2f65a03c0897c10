//! Telling the game that an instance was spawned or has ended: each listener once, in order, whatever the others do.
//!
//! The next notice is kept in the life's row. So when a handler frees the node, the remaining notices are sent from
//! inside that `free()`, while the node is still valid, and none is sent twice.

use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::lives::{LifeId, Reason};

use super::{Follower, Lives};
use crate::engine::{NodeRef, direct, emit, name, scoped};
use crate::scenes::Instance;
use crate::space::RootKind;

/// Where each handler of `despawned` releases the next instance, deeper ones are told at the end of the frame.
const DEEPEST_NOTICE: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Notice {
    SourceSpawned,
    ObserverSpawned,
    ServerSpawned,
    RequestFinished,
    SourceDespawned,
    ObserverDespawned,
    ServerDespawned,
    AllInstancesKilled,
    ReturnedHooks,
}

const IN_ORDER: [Notice; 9] = [
    Notice::SourceSpawned,
    Notice::ObserverSpawned,
    Notice::ServerSpawned,
    Notice::RequestFinished,
    Notice::SourceDespawned,
    Notice::ObserverDespawned,
    Notice::ServerDespawned,
    Notice::AllInstancesKilled,
    Notice::ReturnedHooks,
];

/// What one life still owes the game.
pub(super) struct Notices {
    sent: usize,
    /// Kept alive until it has emitted `finished`.
    request: Option<Gd<RefCounted>>,
    /// It reads the instance's state before anyone is told that it has left.
    pub unread: Option<Rc<dyn Follower>>,
}

impl Notices {
    pub fn new(request: Option<Gd<RefCounted>>) -> Self {
        Self { sent: 0, request, unread: None }
    }

    /// For a corpse that comes back. The game has been told of its spawn and of its death already.
    pub fn none() -> Self {
        Self { sent: Notice::ReturnedHooks as usize, request: None, unread: None }
    }
}

/// One notice, with all that sending it needs, so that no borrow is open meanwhile.
struct Due {
    notice: Notice,
    emitter: Option<InstanceId>,
    source: NodeRef<Node>,
    reason: Option<Reason>,
    _request: Option<Gd<RefCounted>>,
}

impl Lives {
    pub(super) fn may_send_notices(&self) -> bool {
        self.notice_depth.get() < DEEPEST_NOTICE
    }

    /// Tells whoever has not yet heard of the spawn, and of the end if there has been one.
    pub(super) fn send_notices(&self, life: LifeId) {
        self.send_notices_up_to(life, Notice::AllInstancesKilled);
    }

    /// The same, and then `_on_returned_to_pool`, for an instance that is being parked or is leaving the tree.
    pub(super) fn send_last_notices(&self, life: LifeId) {
        self.send_notices_up_to(life, Notice::ReturnedHooks);
    }

    fn send_notices_up_to(&self, life: LifeId, last: Notice) {
        let read = self.edit_instance(life, |it| (it.instance.clone(), it.parent.kind, it.notices.unread.take()));
        let Some((instance, kind, unread)) = read else { return };
        let _depth = scoped(&self.notice_depth, self.notice_depth.get() + 1);
        if let Some(follower) = unread {
            follower.read_state();
        }
        while let Some(due) = self.take_notice(life, last) {
            send(&due, &instance, kind);
        }
    }

    fn take_notice(&self, life: LifeId, last: Notice) -> Option<Due> {
        let mut population = self.population.borrow_mut();
        let row = population.row(life)?;
        let notice = *IN_ORDER.get(row.data.of_instance()?.notices.sent)?;
        let reason = row.state().reason();
        if notice > last || (notice >= Notice::SourceDespawned && reason.is_none()) {
            return None;
        }
        let source = row.data.source;
        let mut emitter = match notice {
            Notice::SourceSpawned | Notice::SourceDespawned => source.id(),
            Notice::ObserverSpawned | Notice::ObserverDespawned => row.data.observer_node(),
            Notice::ServerSpawned | Notice::ServerDespawned => Some(self.server),
            Notice::AllInstancesKilled if row.was_the_last => source.id(),
            Notice::AllInstancesKilled | Notice::RequestFinished | Notice::ReturnedHooks => None,
        };
        let notices = &mut population.life_data_mut(life)?.of_instance_mut()?.notices;
        notices.sent += 1;
        let mut request = None;
        if notice == Notice::RequestFinished {
            request = notices.request.take();
            emitter = request.as_ref().map(Gd::instance_id_unchecked);
        }
        Some(Due { notice, emitter, source, reason, _request: request })
    }
}

fn send(due: &Due, instance: &Instance, kind: RootKind) {
    let [server_spawned, server_despawned] = kind.signals();
    let signal = match due.notice {
        Notice::SourceSpawned | Notice::ObserverSpawned => name!(c"spawned"),
        Notice::ServerSpawned => server_spawned,
        Notice::RequestFinished => name!(c"finished"),
        Notice::SourceDespawned | Notice::ObserverDespawned => name!(c"despawned"),
        Notice::ServerDespawned => server_despawned,
        Notice::AllInstancesKilled => name!(c"all_instances_killed"),
        Notice::ReturnedHooks => return instance.call_returned_hooks(),
    };
    let Some(emitter) = due.emitter.filter(|emitter| direct::object::has_connections(emitter, signal)) else { return };
    let mut arguments = Vec::new();
    if due.notice != Notice::AllInstancesKilled {
        arguments.push(instance.root().to_variant());
    }
    if matches!(due.notice, Notice::ServerSpawned | Notice::ServerDespawned) && kind != RootKind::Placeless {
        arguments.push(due.source.get().to_variant());
    }
    if let (Notice::SourceDespawned | Notice::ObserverDespawned | Notice::ServerDespawned, Some(reason)) =
        (due.notice, due.reason)
    {
        arguments.push((reason as i64).to_variant());
    }
    emit(emitter, signal, &arguments);
}
