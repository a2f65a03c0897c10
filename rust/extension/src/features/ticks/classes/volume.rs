//! The node that marks a room for tick groups.

use std::sync::Arc;

use godot::classes::notify::{CanvasItemNotification, Node3DNotification};
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use spawn_budget_core::ticks::Shape;
use spawn_budget_paired::paired;

use crate::classes::{
    Membership, ObjectList, Presence, Running, hide_unless, missing_plugin_warning, refresh_in_editor, setters,
};
use crate::engine::Link;
use crate::features::ticks::Ticks;
use crate::features::ticks::volumes::{VolumeNode, VolumeState};
use crate::space::{ToCore, metres_2d, metres_3d, spatial_2d, spatial_3d};
use crate::spawner::Feature;

#[paired]
/// A room for tick groups: the clients in it get their tier from the number of rooms between them and a viewer.
///
/// It needs no physics, and may be turned and moved. Where volumes overlap, the lowest tier wins.
///
/// ```gdscript
/// var room := TickGroupVolume.new()
/// room.size *= 2.0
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
    #[init(val = by_dimension!(Vector3::new(20.0, 10.0, 20.0), Vector2::splat(640.0)))]
    size: Vector3,
    /// The radius of the round shape.
    #[export(range = (0.1, by_dimension!(100.0, 3200.0), 0.1, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = by_dimension!(10.0, 320.0))]
    radius: f64,
    /// The volumes that are one step away. Links go both ways.
    #[export]
    #[var(set)]
    neighbors: ObjectList<TickGroupVolume>,
    /// Also links the previous and the next sibling volume, if that one has this on too: a linear level needs no
    /// set-up.
    #[export]
    #[var(set)]
    #[init(val = true)]
    link_siblings: bool,
    state: Arc<VolumeState>,
    membership: Option<Membership<Feature<Ticks>>>,
    base: Base<Node3D>,
}

#[paired]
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

#[paired]
#[godot_api]
impl INode3D for TickGroupVolume {
    fn on_notification(&mut self, what: by_dimension!(Node3DNotification, CanvasItemNotification)) {
        let Some(presence) = Presence::from_notification(what) else { return };
        let id = self.base().instance_id();
        if let Some((ticks, ())) = self.membership.take().and_then(|membership| membership.open("TickGroupVolume")) {
            ticks.volumes.remove(id);
        }
        self.state = Arc::default();
        if presence == Presence::Leaves {
            return;
        }
        let Some(ticks) = Feature::<Ticks>::for_node(&self.base()) else { return };

        let node = self.to_gd();
        ticks.volumes.add(Link::to(&node), spatial_3d(&node), self.state.clone());
        self.membership = Some(Membership::new(&ticks, ()));
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let unused = if self.shape == Self::SHAPE_BOX { "radius" } else { "size" };
        hide_unless(property.property_name != unused, property);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.get_warnings()
    }
}

#[paired]
#[godot_api(secondary)]
impl TickGroupVolume {
    /// A box of `size`, centred on this node.
    #[constant]
    const SHAPE_BOX: i64 = 0;
    /// A sphere or a circle of `radius`.
    #[constant]
    const SHAPE_SPHERE: i64 = 1;

    /// The steps from the nearest volume that holds a viewer. -1 while no viewer is in any.
    #[func]
    fn get_tier(&self) -> i64 {
        self.state.tier()
    }

    /// The number of clients in it. Where volumes overlap, a client counts in the one that gives it its tier.
    #[func]
    fn get_client_count(&self) -> i64 {
        let Some((ticks, ())) = self.membership.as_ref().and_then(|it| it.open("TickGroupVolume")) else { return 0 };
        ticks.clients_in(self.base().instance_id()) as i64
    }

    /// The volumes that it links to, through `neighbors` and `link_siblings`.
    #[func]
    fn get_linked_volumes(&self) -> Array<Gd<TickGroupVolume>> {
        let siblings = [-1, 1].into_iter().filter_map(|step| self.linked_sibling(step));
        self.neighbors.objects().into_iter().chain(siblings).collect()
    }

    /// Its configuration warnings, each with its fix.
    #[func]
    fn get_warnings(&self) -> PackedStringArray {
        let is_flat = if self.shape == Self::SHAPE_BOX {
            self.size.to_array().iter().any(|side| *side <= 0.0)
        } else {
            self.radius <= 0.0
        };
        let flat = is_flat.then(|| "It has no inside. Give it a size or a radius above 0.".to_owned());
        missing_plugin_warning().into_iter().chain(flat).map(|text| GString::from(&text)).collect()
    }

    // The nearest volume before it for a step of -1, and after it for 1.
    fn linked_sibling(&self, step: i32) -> Option<Gd<Self>> {
        if !self.link_siblings {
            return None;
        }
        let parent = self.base().get_parent()?;
        let own = self.base().get_index();
        let mut indices =
            (1..).map(|count| own + count * step).take_while(|index| (0..parent.get_child_count()).contains(index));
        let sibling = indices.find_map(|index| parent.get_child(index)?.try_cast::<Self>().ok())?;
        let links_back = sibling.bind().link_siblings;
        links_back.then_some(sibling)
    }

    fn edited(&mut self) {
        refresh_in_editor(self.base_mut().upcast_mut());
    }
}

#[paired]
#[godot_dyn]
impl VolumeNode for TickGroupVolume {
    fn shape(&self) -> Shape {
        match self.shape {
            Self::SHAPE_BOX => Shape::Box { size: self.size.to_core() },
            _ => Shape::Sphere { radius: metres_3d(self.radius) },
        }
    }

    fn linked(&self) -> Vec<InstanceId> {
        self.get_linked_volumes().iter_shared().map(|other| other.instance_id()).collect()
    }
}
