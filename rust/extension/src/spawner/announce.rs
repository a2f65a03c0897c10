//! Telling the game that a life began or ended: each listener once, in order, whatever the others do meanwhile.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::spawner::{LifeId, Reason};

use super::{Keeper, LifeObserver, SpawnParent, Spawner};
use crate::engine::{NodeRef, StateCell, direct, emit, name, scoped};
use crate::pool::Instance;
use crate::scheduler::BudgetGroup;
use crate::space::RootKind;

/// Who is told next. A handler that frees the node carries on from here, inside the `free()`, while it is still valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Step {
    SourceSpawned,
    ObserverSpawned,
    ServerSpawned,
    RequestFinished,
    SourceDespawned,
    ObserverDespawned,
    ServerDespawned,
    SourceWipedOut,
    Done,
}

/// One life of an instance.
pub struct LiveInstance {
    pub id: Cell<LifeId>,
    pub instance: Rc<Instance>,
    pub(super) spawn_parent: Rc<SpawnParent>,
    pub(super) source: Cell<NodeRef<Node>>,
    pub(super) observer: OnceCell<Rc<dyn LifeObserver>>,
    /// Whom to let read its state, before anyone is told that it has left.
    pub(super) keeper: Cell<Option<Rc<dyn Keeper>>>,
    pub(super) handle: StateCell<Option<Gd<RefCounted>>>,
    pub(super) step: Cell<Step>,
    /// From entering the tree until everyone has been told so.
    pub(super) is_being_born: Cell<bool>,
    /// It has run `_ready`, and has been given all that it carries.
    pub(super) has_its_state: Cell<bool>,
    /// An end that was asked for during the birth, and takes effect after it.
    pub(super) postponed_end: Cell<Option<Reason>>,
    pub(super) end: Cell<Option<Reason>>,
    /// Its life has ended, or will after the birth, and it stays in the world.
    pub(super) is_corpse: Cell<bool>,
    /// The signal of its root that makes it a corpse, and what listens to it.
    pub(super) death_listener: Cell<Option<(StringName, Callable)>>,
    /// Its death left its source with none.
    pub(super) was_the_last: Cell<bool>,
    pub(super) owes_returned_hooks: Cell<bool>,
    pub(super) group: BudgetGroup,
    /// It is right under its parent, and so is never parked.
    pub(super) is_direct_child: bool,
    /// The frame's budget has set time aside for parking it.
    pub(super) is_prepaid: Cell<bool>,
}

impl LiveInstance {
    pub fn source_node(&self) -> Option<Gd<Node>> {
        self.source.get().get()
    }

    pub fn observer(&self) -> Option<InstanceId> {
        self.observer.get()?.node()
    }

    pub(super) fn is_scenery(&self) -> bool {
        self.observer.get().is_some_and(|it| it.is_scenery())
    }

    /// Alive, or a corpse.
    pub(super) fn is_present(&self) -> bool {
        self.end.get().is_none() || self.is_corpse.get()
    }

    pub(super) fn call_returned_hooks(&self) {
        if self.owes_returned_hooks.take() {
            self.instance.call_returned_hooks();
        }
    }
}

impl Spawner {
    /// Tells whoever has not yet heard of the birth, and of the end if there has been one.
    pub(super) fn announce(&self, live: &LiveInstance) {
        let _depth = scoped(&self.announce_depth, self.announce_depth.get() + 1);
        live.keeper.take().inspect(|keeper| keeper.read_leavers());
        while self.announce_next(live) {}
    }

    fn announce_next(&self, live: &LiveInstance) -> bool {
        let step = live.step.get();
        let reason = live.end.get().map(|reason| (reason as i64).to_variant());
        if step == Step::Done || (step >= Step::SourceDespawned && reason.is_none()) {
            return false;
        }
        let (node, reason) = (live.instance.root().to_variant(), reason.unwrap_or_default());
        let (source, observer) = (live.source.get().id(), live.observer());
        let source_value = || live.source_node().to_variant();
        let tell = |next: Step, listener: Option<InstanceId>, signal: &StringName, arguments: &[Variant]| {
            live.step.set(next);
            listener
                .filter(|listener| direct::object::has_connections(listener, signal))
                .inspect(|listener| emit(*listener, signal, arguments));
        };
        let (spawned, despawned, server) = (name!(c"spawned"), name!(c"despawned"), Some(self.server));
        let ([begun, ended], has_no_source) =
            (live.spawn_parent.kind.signals(), live.spawn_parent.kind == RootKind::Placeless);
        match step {
            Step::SourceSpawned => tell(Step::ObserverSpawned, source, spawned, &[node]),
            Step::ObserverSpawned => tell(Step::ServerSpawned, observer, spawned, &[node]),
            Step::ServerSpawned if has_no_source => tell(Step::RequestFinished, server, begun, &[node]),
            Step::ServerSpawned => tell(Step::RequestFinished, server, begun, &[node, source_value()]),
            Step::RequestFinished => {
                let handle = live.handle.take();
                tell(Step::SourceDespawned, handle.as_ref().map(Gd::instance_id), name!(c"finished"), &[node]);
            }
            Step::SourceDespawned => tell(Step::ObserverDespawned, source, despawned, &[node, reason]),
            Step::ObserverDespawned => tell(Step::ServerDespawned, observer, despawned, &[node, reason]),
            Step::ServerDespawned if has_no_source => tell(Step::SourceWipedOut, server, ended, &[node, reason]),
            Step::ServerDespawned => tell(Step::SourceWipedOut, server, ended, &[node, source_value(), reason]),
            Step::SourceWipedOut => {
                tell(Step::Done, source.filter(|_| live.was_the_last.get()), name!(c"all_instances_killed"), &[])
            }
            Step::Done => {}
        }
        true
    }
}
