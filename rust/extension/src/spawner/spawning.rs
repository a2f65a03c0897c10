//! One spawn, from a request to an announced life.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use godot::prelude::*;
use spawn_budget_core::spawner::{LifeId, Order, Refusal, RequestId};

use super::announce::Step;
use super::requests::{Kept, Origin, Progress, RequestData};
use super::{LifeData, LifeObserver, LiveInstance, Recall, SpawnParent, Spawner};
use crate::engine::{StateCell, Stopwatch, Valid, is_idle, messages, name};
use crate::pool::{Instance, Misfit, Scene, SpawnProperties, misfit};
use crate::scheduler::{BudgetGroup, CostMeter};
use crate::space::Pose;

#[expect(clippy::large_enum_variant, reason = "one lives on the stack for one call")]
pub(super) enum Admission {
    /// It goes on waiting until there is an instance, because `_init` may look at the counts, or cancel it.
    Waiting(RequestId),
    Immediate(Order, RequestData),
}

/// What is needed of a request while the population cannot be borrowed.
struct SpawnArgs {
    scene: Rc<Scene>,
    spawn_parent: Rc<SpawnParent>,
    pose: Pose,
    properties: SpawnProperties,
    source: Option<Gd<Node>>,
    observer: Option<Rc<dyn LifeObserver>>,
    group: BudgetGroup,
    is_direct_child: bool,
    kept: Kept,
    death_signal: StringName,
    marker: Option<LifeId>,
    recall: Option<Recall>,
    name: Option<GString>,
}

impl SpawnArgs {
    /// A source's properties are yet to be added.
    fn of(data: &RequestData) -> Option<Self> {
        let properties =
            if let Origin::Direct { properties, .. } = &data.origin { properties.clone() } else { Default::default() };
        let (scene, spawn_parent, observer) = (data.scene.clone(), data.spawn_parent.clone(), data.observer.clone());
        Some(Self {
            scene,
            spawn_parent,
            pose: data.pose?,
            properties,
            source: None,
            observer,
            group: data.group.clone(),
            is_direct_child: data.is_direct_child,
            kept: data.kept,
            recall: data.recall.clone(),
            name: data.name.clone(),
            death_signal: StringName::default(),
            marker: data.telegraph.as_ref().and_then(|it| it.marker),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Supply {
    Restored,
    Unrestored,
    Stocked,
    New,
    Staged,
}

impl Supply {
    fn meter(self, scene: &Scene) -> &CostMeter {
        match self {
            Self::Restored => &scene.costs.spawn_reused,
            Self::Unrestored => &scene.costs.restore_and_spawn,
            Self::Stocked => &scene.costs.spawn_stocked,
            Self::New => &scene.costs.spawn_new,
            Self::Staged => &scene.costs.last_stage,
        }
    }

    fn of_parked(instance: &Instance) -> Self {
        if instance.is_restored() { Self::Restored } else { Self::Unrestored }
    }

    fn of_fresh(scene: &Scene) -> Self {
        if scene.stock.borrow().ready.is_empty() { Self::New } else { Self::Stocked }
    }
}

struct Obtained {
    instance: Rc<Instance>,
    holder: Gd<Node>,
    supply: Supply,
    is_direct_child: bool,
}

impl Spawner {
    /// What spawning the request is likely to cost.
    pub(super) fn predict_spawn(&self, scene: &Rc<Scene>, spawn_parent: &SpawnParent) -> f64 {
        let parked = spawn_parent.holder_id().and_then(|holder| self.pool.peek(&self.pool.free_list(holder, scene)));
        let supply = parked.map_or_else(|| Supply::of_fresh(scene), |parked| Supply::of_parked(&parked));
        Some(supply.meter(scene).predict())
            .filter(|cost| cost.is_finite())
            .unwrap_or_else(|| scene.costs.spawn_new.predict())
    }

    /// `Ok(None)` where the instance did not outlive its own announcement.
    pub(super) fn spawn(&self, admission: Admission) -> Result<Option<Gd<Node>>, Refusal> {
        let stopwatch = Stopwatch::start();
        let mut args = self.args_for(&admission).ok_or(Refusal::Invalid)?;
        args.properties.carried =
            args.recall.as_ref().map(|it| &it.follower).or(args.observer.as_ref()).and_then(|it| it.carried());
        let Obtained { instance, holder, supply, is_direct_child } = &self.obtain(&args, &admission)?;
        let was_pooled = matches!(supply, Supply::Restored | Supply::Unrestored);
        let live = self
            .begin_life(admission, &args, instance, *is_direct_child)
            .inspect_err(|_| self.pool.give_back(instance))?;
        let at = match (args.kept, instance.authored_pose()) {
            (Kept::RotationAndScale, Some(own)) => own.with_position(args.pose.position()),
            (Kept::Scale, _) => args.pose.scaled(instance.authored_scale()),
            _ => args.pose,
        };
        if !args.death_signal.is_empty() {
            args.properties.listener = Some((args.death_signal.clone(), self.callbacks.death_listener(live.id.get())));
            live.death_listener.set(args.properties.listener.clone());
        }
        match supply {
            Supply::Restored | Supply::Unrestored => self.pool.wake(instance, holder, at, &args.properties),
            Supply::Stocked | Supply::New => self.pool.enter(instance, holder, at, &args.properties),
            Supply::Staged => self.pool.enter_staged(instance, holder, &args.properties),
        }
        if *is_direct_child || instance.spatial.is_none() {
            self.add_exit_marker(&args.spawn_parent);
        }
        args.properties.listen_or_warn(instance, || live.end.get().is_none());
        args.properties.carried.as_ref().zip(instance.root()).inspect(|(carried, root)| carried.finish(root));
        live.has_its_state.set(true);
        self.remove_marker(args.marker);
        self.finish_birth(&live, was_pooled);
        supply.meter(&args.scene).record(stopwatch);
        if instance.colliders() > 0 {
            self.scheduler.note_new_body(stopwatch.milliseconds());
            instance
                .spatial
                .and_then(|it| it.dimension().body_limit_warning(self.live_colliders.get()))
                .into_iter()
                .for_each(messages::warn);
        }
        Ok(instance.root())
    }

    fn args_for(&self, admission: &Admission) -> Option<SpawnArgs> {
        let id = match admission {
            Admission::Immediate(_, data) => return SpawnArgs::of(data),
            Admission::Waiting(id) => *id,
        };
        let population = self.population.borrow();
        let request = population.get_request(id)?;
        let mut args = SpawnArgs::of(&request.data)?;
        if let (Origin::Source { entry, .. }, Some(source)) = (&request.data.origin, request.order.source) {
            let (entry, link) = (entry.clone(), population.get_source(source)?.data.link);
            drop(population);
            let layers = [&link.read(|it| it.options())?.properties, &entry.get(name!(c"properties")).try_to().ok()?];
            (args.source, args.properties) = (link.node(), SpawnProperties::of_source(link.node()?, layers));
            args.death_signal = entry.get(name!(c"death_signal_name")).try_to_relaxed().unwrap_or_default();
        } else if let (Origin::Direct { handle: Some(handle), .. }, Pose::Nowhere) = (&request.data.origin, args.pose) {
            // The game gets such a request only once it waits, and sets these then.
            let object = handle.object.clone();
            drop(population);
            args.properties = SpawnProperties::of_request(&object.get(name!(c"properties")).try_to().ok()?);
        }
        Some(args)
    }

    /// A parked instance if there is one, else a fresh one. Only an immediate spawn can find its parent busy.
    fn obtain(&self, args: &SpawnArgs, admission: &Admission) -> Result<Obtained, Refusal> {
        let SpawnArgs { scene, spawn_parent, .. } = args;
        if let Some(Misfit { problem, fix }) =
            (scene.kind() != Some(spawn_parent.kind)).then(|| misfit(&scene.packed, spawn_parent.kind, None)).flatten()
        {
            messages::error(format!("Scene \"{}\" {problem} and is not spawned. {fix}", scene.label()));
            return Err(Refusal::Invalid);
        }
        if let Admission::Waiting(request) = admission
            && let Some(mut build) = self.complete_arrival(*request)?
        {
            let holder = self.holder_for(spawn_parent, args.is_direct_child);
            let built = holder.and_then(|holder| Some((build.finish(&self.pool)?, holder)));
            let (instance, holder) = built.ok_or_else(|| (build.abandon(&self.pool), Refusal::Invalid).1)?;
            return Ok(Obtained { instance, holder, supply: Supply::Staged, is_direct_child: args.is_direct_child });
        }
        if args.is_direct_child || spawn_parent.replicates(scene) {
            return self.obtain_direct_child(args);
        }
        let holder = self.container_of(spawn_parent).ok_or(Refusal::NoParent)?;
        let free_list = self.pool.free_list(holder.instance_id(), scene);
        let can_add = || {
            matches!(admission, Admission::Waiting(_))
                || (self.busy_holder.get() != Some(holder.instance_id()) && is_idle(&holder))
        };
        let parked = self.pool.peek(&free_list).filter(|_| args.properties.allow_reuse(scene));
        if let Some(supply) =
            parked.filter(|parked| !parked.needs_idle_parent() || can_add()).map(|it| Supply::of_parked(&it))
            && let Some(instance) = self.pool.take(&free_list)
        {
            return Ok(Obtained { instance, holder, supply, is_direct_child: false });
        }
        if !(holder.is_instance_valid() && can_add()) {
            // The container is busy while the game frees an instance, which is when loot is dropped.
            return self.obtain_direct_child(args);
        }
        let supply = Supply::of_fresh(scene);
        let instance = self.pool.build(scene, Some(&free_list)).ok_or(Refusal::Invalid)?;
        Ok(Obtained { instance, holder, supply, is_direct_child: false })
    }

    fn obtain_direct_child(&self, args: &SpawnArgs) -> Result<Obtained, Refusal> {
        let holder = self.parent_as_holder(&args.spawn_parent).ok_or(Refusal::NoParent)?;
        let supply = Supply::of_fresh(&args.scene);
        let instance = self.pool.build(&args.scene, None).ok_or(Refusal::Invalid)?;
        if let Some(mut root) = instance.root() {
            // The names that Godot makes up contain "@", which does not replicate.
            let numbered =
                || GString::from(&format!("{}_{}", root.get_name(), self.population.borrow().totals().spawned));
            let name = args.name.clone().unwrap_or_else(numbered);
            holder.valid().filter(|_| args.name.is_some()).inspect(|holder| self.free_the_name(holder, &name));
            root.is_instance_valid().then(|| root.set_name(&name));
        }
        Ok(Obtained { instance, holder, supply, is_direct_child: true })
    }

    /// The bookkeeping of a birth. It runs no user code.
    fn begin_life(
        &self,
        admission: Admission,
        args: &SpawnArgs,
        instance: &Rc<Instance>,
        is_direct_child: bool,
    ) -> Result<Rc<LiveInstance>, Refusal> {
        instance.root().ok_or(Refusal::Invalid)?;
        args.spawn_parent.parent_node().ok_or(Refusal::NoParent)?;
        let live = Rc::new(LiveInstance {
            id: Cell::new(LifeId::default()),
            instance: instance.clone(),
            spawn_parent: args.spawn_parent.clone(),
            source: Cell::new(args.source.clone().into()),
            observer: args.observer.clone().map_or_else(OnceCell::new, OnceCell::from),
            is_corpse: Cell::new(false),
            keeper: Cell::default(),
            death_listener: Cell::default(),
            was_the_last: Cell::new(false),
            handle: StateCell::default(),
            step: Cell::new(Step::SourceSpawned),
            is_being_born: Cell::new(true),
            has_its_state: Cell::new(false),
            postponed_end: Cell::new(None),
            end: Cell::new(None),
            owes_returned_hooks: Cell::new(true),
            group: args.group.clone(),
            is_direct_child,
            is_prepaid: Cell::new(false),
        });
        let life = LifeData::Instance { body: instance.body, live: live.clone() };
        let (id, data) = match admission {
            Admission::Waiting(request) => {
                self.population.borrow_mut().begin_life(request, life).ok_or(Refusal::Invalid)?
            }
            Admission::Immediate(order, data) => (self.population.borrow_mut().begin_life_now(order, life)?, data),
        };
        live.id.set(id);
        self.live_colliders.update(|count| count + instance.colliders());
        self.lives.borrow_mut().insert(instance.id, live.clone());
        live.observer.get().inspect(|observer| observer.born(id));
        args.recall.as_ref().inspect(|recall| self.note_return(id, recall));
        if let Origin::Direct { handle: Some(handle), .. } = data.origin {
            handle.progress.set(Progress::Spawned(id));
            live.handle.replace(Some(handle.object));
        }
        Ok(live)
    }

    fn finish_birth(&self, live: &Rc<LiveInstance>, was_pooled: bool) {
        if !live.instance.root().is_some_and(|root| root.is_inside_tree()) {
            // A setter in `properties` freed it, or its parent, before it could enter the tree.
            self.notice_exit(live.instance.id);
            live.instance.root().filter(|root| root.get_parent().is_none()).inspect(|_| live.instance.queue_free());
        }
        live.instance.call_spawned_hooks(&live.source_node().to_variant(), was_pooled, || live.end.get().is_none());
        self.announce(live);
        live.is_being_born.set(false);
        if let Some(reason) = live.postponed_end.take() {
            if live.is_corpse.take() {
                self.mark_dead(live)
            } else {
                self.end(live, reason)
            };
        }
    }
}
