use std::cell::{Cell, RefCell};

use godot::classes::notify::Node3DNotification;
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use rustc_hash::FxHashMap;
use spawn_budget_core::Place;
use spawn_budget_core::ticks::{Shape, Volume, Volumes};

use crate::engine::{
    ObjectList, Presence, ToCore, affine_of, emit, hide_unless, name, refresh_in_editor, setters, world_of,
};
use crate::runtime::{Membership, Runtime, in_tree, missing_plugin_warning};

/// A room for tick groups: the clients in it get their tier from the number of rooms between them and a viewer.
///
/// It needs no physics, and may be turned and moved. Where volumes overlap, the lowest tier wins.
///
/// ```gdscript
/// var room := TickGroupVolume.new()
/// room.size = Vector3(12, 4, 30)
/// add_child(room)
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct TickGroupVolume {
    /// `SHAPE_BOX` or `SHAPE_SPHERE`.
    #[export(enum = (Box = 0, Sphere = 1))]
    #[var(set)]
    shape: i64,
    /// The whole size of the box.
    #[export]
    #[var(set, hint = NONE, hint_string = "suffix:m")]
    #[init(val = Vector3::new(20.0, 10.0, 20.0))]
    size: Vector3,
    /// The radius of the sphere.
    #[export(range = (0.1, 100.0, 0.1, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = 10.0)]
    radius: f64,
    /// The volumes that are one step away. Links go both ways.
    #[export]
    #[var(set)]
    neighbors: ObjectList<TickGroupVolume>,
    /// Also links the previous and the next sibling volume, if that one has this on too: a linear level needs no set-up.
    #[export]
    #[var(set)]
    #[init(val = true)]
    link_siblings: bool,
    tier: Option<usize>,
    membership: Option<Membership<()>>,
    base: Base<Node3D>,
}

setters!(TickGroupVolume {
    set_shape => shape: [i64] in 0..=1,
    set_size => size: [Vector3],
    set_radius => radius: [f64],
    set_neighbors => neighbors: [ObjectList<TickGroupVolume>],
    set_link_siblings => link_siblings: [bool],
}
    /// Its tier changed. It is -1 while no viewer is in any volume.
    #[signal]
    fn tier_changed(tier: i64);
);

#[godot_api]
impl INode3D for TickGroupVolume {
    fn on_notification(&mut self, what: Node3DNotification) {
        let Some(presence) = Presence::from_notification(what) else { return };
        let id = self.base().instance_id();
        if let Some((runtime, ())) = self.membership.take().and_then(|membership| membership.open("TickGroupVolume")) {
            runtime.ticks.volumes.change(|present| present.retain(|volume| volume.instance_id_unchecked() != id));
        }
        self.tier = None;
        if let Some(runtime) = (presence != Presence::Leaves).then(|| Runtime::for_node(&self.base())).flatten() {
            runtime.ticks.volumes.change(|present| present.push(self.to_gd()));
            self.membership = Some(Membership::new(&runtime, ()));
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        hide_unless(property.property_name != if self.shape == Self::SHAPE_BOX { "radius" } else { "size" }, property);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.get_warnings()
    }
}

#[godot_api(secondary)]
impl TickGroupVolume {
    /// A box of `size`, centred on this node.
    #[constant]
    const SHAPE_BOX: i64 = 0;
    /// A sphere of `radius`.
    #[constant]
    const SHAPE_SPHERE: i64 = 1;

    /// The steps from the nearest volume that holds a viewer. -1 while no viewer is in any.
    #[func]
    fn get_tier(&self) -> i64 {
        self.tier.map_or(-1, |tier| tier as i64)
    }

    /// The number of clients in it. Where volumes overlap, a client counts in the one that gives it its tier.
    #[func]
    fn get_client_count(&self) -> i64 {
        let Some((runtime, ())) = self.membership.as_ref().and_then(|it| it.open("TickGroupVolume")) else { return 0 };
        let (id, clients) = (Some(self.base().instance_id()), runtime.ticks.clients.borrow());
        clients
            .iter()
            .filter(|client| client.is_present() && client.ranking.borrow().as_ref().is_some_and(|it| it.volume == id))
            .count() as i64
    }

    /// The volumes that it links to, through `neighbors` and `link_siblings`.
    #[func]
    fn get_linked_volumes(&self) -> Array<Gd<TickGroupVolume>> {
        let sibling = |step: i32| {
            let (parent, own) = (self.base().get_parent().filter(|_| self.link_siblings)?, self.base().get_index());
            let indices =
                (1..).map(|count| own + count * step).take_while(|index| (0..parent.get_child_count()).contains(index));
            indices
                .filter_map(|index| parent.get_child(index)?.try_cast::<Self>().ok())
                .next()
                .filter(|it| it.bind().link_siblings)
        };
        self.neighbors.objects().into_iter().chain([-1, 1].into_iter().filter_map(sibling)).collect()
    }

    /// Its configuration warnings, each with its fix.
    #[func]
    fn get_warnings(&self) -> PackedStringArray {
        let is_flat =
            if self.shape == Self::SHAPE_BOX { self.size.to_core().min_element() <= 0.0 } else { self.radius <= 0.0 };
        let flat = is_flat.then(|| "It has no inside. Give it a size or a radius above 0.".to_owned());
        missing_plugin_warning().into_iter().chain(flat).map(|text| GString::from(&text)).collect()
    }

    fn edited(&mut self) {
        refresh_in_editor(self.base_mut().upcast_mut());
    }

    fn volume(&self) -> Volume {
        let shape = match self.shape {
            Self::SHAPE_BOX => Shape::Box { size: self.size.to_core() },
            _ => Shape::Sphere { radius: self.radius as f32 },
        };
        Volume {
            world: world_of(&self.base()),
            to_local: affine_of(self.base().get_global_transform()).inverse(),
            shape,
        }
    }
}

/// The volumes in the tree, and what was last measured of them.
#[derive(Default)]
pub struct VolumeSet {
    present: RefCell<Vec<Gd<TickGroupVolume>>>,
    has_changed: Cell<bool>,
    measured: RefCell<(Vec<InstanceId>, Volumes)>,
}

impl VolumeSet {
    /// Each volume with its tier, for debug drawing.
    pub fn all(&self) -> Vec<(Volume, Option<usize>)> {
        let volumes = &self.measured.borrow().1;
        volumes.volumes.iter().enumerate().map(|(index, volume)| (*volume, volumes.tier_of(index))).collect()
    }

    pub(super) fn has_changed(&self) -> bool {
        self.has_changed.get()
    }

    /// The volume that holds the place, and its tier.
    pub(super) fn at(&self, place: Place) -> Option<(InstanceId, Option<usize>)> {
        let (ids, volumes) = &*self.measured.borrow();
        volumes.volume_at(place).map(|index| (ids[index], volumes.tier_of(index)))
    }

    pub(super) fn measure(&self, runtime: &Runtime) {
        self.has_changed.set(false);
        let nodes: Vec<_> = self.present.borrow().iter().filter_map(in_tree).collect();
        let indices: FxHashMap<_, _> =
            nodes.iter().enumerate().map(|(index, node)| (node.instance_id(), index)).collect();
        let mut volumes = Volumes::default();
        for (index, node) in nodes.iter().enumerate() {
            let node = node.bind();
            volumes.volumes.push(node.volume());
            volumes.links.extend(
                node.get_linked_volumes()
                    .iter_shared()
                    .filter_map(|other| Some((index, *indices.get(&other.instance_id())?))),
            );
        }
        volumes.measure(&runtime.population.borrow().viewers);
        let mut changes = Vec::new();
        for (index, mut node) in nodes.iter().cloned().enumerate() {
            if std::mem::replace(&mut node.bind_mut().tier, volumes.tier_of(index)) != volumes.tier_of(index) {
                changes.push((node.instance_id(), node.bind().get_tier()));
            }
        }
        self.measured.replace((nodes.iter().map(Gd::instance_id).collect(), volumes));
        changes.into_iter().for_each(|(node, tier)| emit(node, name!(c"tier_changed"), &[tier.to_variant()]));
    }

    fn change(&self, change: impl FnOnce(&mut Vec<Gd<TickGroupVolume>>)) {
        change(&mut self.present.borrow_mut());
        self.has_changed.set(true);
    }
}
