//! One crowd's running state, and drawing it.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use glam::Vec3;
use godot::classes::{Engine, Gradient};
use godot::prelude::*;
use rustc_hash::FxHashMap;
use spawn_budget_core::WorldId;
use spawn_budget_core::crowds::{Action, Behavior, Clips, Crowd, DrawTime, KindId, MemberId, Roster};
use spawn_budget_core::lives::{LifeId, Reason};
use spawn_budget_core::saves::Record;

use super::belongings::Belongings;
use super::bodies::Followers;
use super::hitboxes::MetLately;
use super::look::{CrowdDrawing, CrowdLook, Reach, View};
use super::promotion::PromotionSignals;
use super::sharing::Sharing;
use super::stand_ins::{StandInRules, StandIns};
use super::world::{CrowdWorld, Purpose};
use crate::engine::{Link, NodeRef, StateCell, emit};
use crate::space::Spatial;
use crate::spawner::Spawner;

/// A crowd's node as its state sees it, whatever its class.
pub trait CrowdNode {
    /// `None` outside the tree.
    fn setup(&self) -> Option<Setup>;
    /// `None` stands for one that is missing.
    fn targets(&self) -> Vec<Option<Spatial>>;
    fn look(&self) -> Option<CrowdLook>;
    fn animation(&self, action: Action) -> StringName;
    /// Those that are there.
    fn enemies(&self) -> Vec<Rc<CrowdState>>;
}

/// The node's properties, copied out so that it is not bound while user code runs.
pub struct Setup {
    pub node: Spatial,
    pub world: WorldId,
    pub can_process: bool,
    pub spawn_parent: NodeRef<Node>,
    pub promotion: StandInRules,
    pub bodies: StandInRules,
}

/// The simulation that a crowd's members are in, and its place in that.
struct Home {
    world: Rc<CrowdWorld>,
    kind: KindId,
}

impl Default for Home {
    fn default() -> Self {
        let world = Rc::<CrowdWorld>::default();
        let kind = world.simulation.borrow_mut().join(Roster::default());
        Self { world, kind }
    }
}

#[derive(Default)]
pub struct CrowdState {
    pub node: Cell<Option<Link<dyn CrowdNode>>>,
    pub spatial: Cell<Option<Spatial>>,
    /// How many the last frame drew.
    pub drawn: Cell<usize>,
    pub sharing: Sharing,
    home: StateCell<Home>,
    pub(super) is_present: Cell<bool>,
    /// The lives of the members that came from a source.
    pub(super) lives: StateCell<FxHashMap<MemberId, LifeId>>,
    /// Those that scripts added as its level was loaded, and that a new game has again. `None` until a memory has
    /// looked.
    pub(super) first_members: StateCell<Option<Vec<Record>>>,
    pub(super) promotions: StandIns,
    /// Whether it has a scene to promote to, or instances of one.
    pub(super) promotes: Cell<bool>,
    /// Whether it has a `scene` or a `body_scene`.
    pub(super) has_a_scene: Cell<bool>,
    pub(super) in_a_swing: MetLately,
    pub(super) hurt_by_scripts: MetLately,
    pub(super) promotion_signals: PromotionSignals,
    pub(super) bodies: StandIns,
    pub(super) followers: Followers,
    pub(super) belongings: Belongings,
    pub(super) color_variation: StateCell<Option<Gd<Gradient>>>,
    pub(super) health_property: StateCell<StringName>,
    /// The physics frame in which its targets were last read.
    pub(super) targets_read_in: Cell<Option<u64>>,
    /// Whether the last physics tick moved them, so that drawing has two places to go between.
    pub(super) is_moving: Cell<bool>,
    /// How many of the members' deaths have been told to their sources.
    pub(super) settled_deaths: Cell<usize>,
    clips: Cell<Clips>,
    drawing: StateCell<Option<Box<dyn CrowdDrawing>>>,
}

impl CrowdState {
    /// Its whole world is borrowed meanwhile.
    #[cfg_attr(feature = "checked", track_caller)]
    #[inline]
    pub fn members<R>(&self, act: impl FnOnce(&mut Crowd) -> R) -> R {
        let home = self.home.borrow();
        act(&mut home.world.simulation.borrow_mut().crowd(home.kind))
    }

    pub(super) fn purpose(&self) -> Purpose {
        match self.members(|members| members.rules().behavior) {
            _ if self.is_a_mirror() => Purpose::Mirrors,
            Behavior::Collect => Purpose::Pickups,
            _ => Purpose::Walkers,
        }
    }

    /// With a colour of its own, if the crowd's vary. `None` when the crowd is full.
    pub(super) fn add_new(&self, position: Vec3, facing: Option<Vec3>) -> Option<MemberId> {
        let gradient = self.color_variation.borrow().clone();
        self.members(|members| {
            let member = members.add(position, facing)?;
            if let Some((mut gradient, share)) = gradient.zip(members.random_share(member)) {
                members.set_color(member, channels_of(gradient.sample(share)));
            }
            Some(member)
        })
    }

    pub(super) fn home(&self) -> (Rc<CrowdWorld>, KindId) {
        let home = self.home.borrow();
        (home.world.clone(), home.kind)
    }

    pub(super) fn move_into(self: &Rc<Self>, world: Rc<CrowdWorld>) {
        let (old, kind) = self.home();
        let roster = old.simulation.borrow_mut().leave(kind);
        old.set_crowd(kind, Weak::new());
        let kind = world.simulation.borrow_mut().join(roster);
        world.set_crowd(kind, Rc::downgrade(self));
        self.targets_read_in.set(None);
        self.home.replace(Home { world, kind });
    }

    pub(super) fn setup(&self) -> Option<Setup> {
        if !self.is_present.get() {
            return None;
        }
        self.node.get()?.read(|node| node.setup())?
    }

    pub(super) fn look(&self) -> Option<CrowdLook> {
        self.node.get()?.read(|node| node.look())?
    }

    pub(super) fn has_work(&self) -> bool {
        !self.members(|members| members.is_idle())
            || self.drawn.get() > 0
            || !(self.promotions.is_empty() && self.bodies.is_empty() && self.promotion_signals.is_empty())
    }

    pub(super) fn may_have_stand_ins(&self) -> bool {
        (self.has_a_scene.get() && !self.is_a_mirror() && self.has_work())
            || !(self.promotions.is_empty() && self.bodies.is_empty())
    }

    pub(super) fn emit(&self, signal: &StringName, arguments: &[Variant]) {
        if let Some(node) = self.node.get() {
            emit(node.id, signal, arguments);
        }
    }

    pub(super) fn draw_time(&self) -> DrawTime {
        let share =
            if self.is_moving.get() { Engine::singleton().get_physics_interpolation_fraction() as f32 } else { 1.0 };
        self.members(|members| members.draw_time(self.clips.get(), share))
    }

    /// Runs user code.
    pub(super) fn prepare_drawing(&self) {
        // Taken out, because `set_look` may run a script. A crowd that is hidden or has no look drops it.
        let drawing = self.drawing.take();
        self.drawn.set(0);
        let Some(node) = self.spatial.get().filter(|node| self.is_present.get() && node.is_shown()) else { return };
        let Some(look) = self.look() else { return };
        let mut drawing = drawing.unwrap_or_else(|| node.dimension().crowds().new_drawing());
        let gestures = self.members(|members| members.gesture_names().to_vec());
        let (clips, of_gestures) = drawing.set_look(node, look, &gestures);
        self.clips.set(clips);
        self.members(|members| {
            members.rules().death_seconds = clips[Action::Death as usize].map_or(0.0, |clip| clip.seconds);
            members.set_gesture_clips(of_gestures);
        });
        self.drawing.replace(self.is_present.get().then_some(drawing));
    }

    /// `None` if it is not drawn.
    pub(super) fn drawn_reach(&self) -> Option<Reach> {
        let reach = self.drawing.borrow().as_ref()?.reach();
        let scale = self.members(|members| members.largest_scale());
        Some(Reach { own: reach.own * scale, with_shadow: reach.with_shadow * scale })
    }

    /// After its world has listed those in view.
    pub(super) fn draw(&self, view: View) {
        let time = self.draw_time();
        // Taken out, because it makes and frees resources.
        let Some(mut drawing) = self.drawing.take() else { return };
        self.drawn.set(drawing.show(self, &time, view));
        self.drawing.replace(Some(drawing));
    }

    /// For a crowd that leaves the tree. Members that came from a source are removed, and their sources will replace
    /// them. The others are demoted, and stay for its return.
    pub(super) fn unload(&self, spawner: &Spawner) {
        self.drawing.take();
        self.drawn.set(0);
        self.settle_deaths(Some(spawner));
        let mut lives: Vec<_> = self.lives.borrow().values().copied().collect();
        lives.sort_unstable();
        spawner.lives.end_all(&lives, Reason::Unloaded);
        for member in self.members_with_stand_ins() {
            self.read_instance(&spawner.lives, member);
            self.drop_stand_ins(spawner, member, Reason::Unloaded);
        }
    }
}

pub(super) fn channels_of(color: Color) -> [u8; 4] {
    [color.r, color.g, color.b, color.a].map(|channel| (channel * 255.0).round() as u8)
}
