//! The hitbox node.

use std::rc::Rc;

use godot::classes::notify::{CanvasItemNotification, Node3DNotification};
use godot::classes::{Area2D, Area3D};
use godot::prelude::*;
use spawn_budget_paired::paired;

use super::crowd::{SpawnBudgetCrowd, SpawnBudgetCrowd2D};
use crate::classes::{Membership, Presence, Running, missing_plugin_warning, refresh_in_editor, setters};
use crate::engine::messages;
use crate::features::crowds::Crowds;
use crate::features::crowds::dimensions::{HitArea2D, HitArea3D};
use crate::features::crowds::hitboxes::{HitRules, HitboxState};
use crate::space::{THREE_D, TWO_D, metres_2d, metres_3d};
use crate::spawner::Feature;

#[paired]
const NO_AREA_3D: &str = "It hits nothing, because its parent is no Area3D. Make it a child of the weapon's area.";

#[paired]
/// Lets the Area3D that is its parent hurt the members of crowds, as a sword, an aura or a trap.
///
/// It uses that area's shapes and `collision_mask`, and does nothing while the area is not `monitoring`.
///
/// ```gdscript
/// var hitbox := SpawnBudgetHitbox.new()
/// hitbox.damage = 5.0
/// $Sword.add_child(hitbox)
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct SpawnBudgetHitbox {
    /// The health that each hit takes.
    #[export(range = (0.0, 100.0, 0.1, or_greater, or_less))]
    #[var(set)]
    #[init(val = 1.0)]
    damage: f64,

    /// The time between two hits on one member. 0 hits it once each time that it enters.
    #[export(range = (0.0, 5.0, 0.01, or_greater, suffix = "s"))]
    #[var(set)]
    #[init(val = 0.5)]
    hit_interval: f64,

    /// A hit shoves the member away from the shape's middle at this speed, which dies down.
    #[export(range = (0.0, by_dimension!(20.0, 640.0), 0.05, or_greater, or_less, suffix = "m"))]
    #[var(set)]
    knockback: f64,

    entry: Option<(Membership<Feature<Crowds>>, Rc<HitboxState>)>,
    base: Base<Node3D>,
}

#[paired]
setters!(SpawnBudgetHitbox {
    set_damage => damage: [f64],
    set_hit_interval => hit_interval: [f64],
    set_knockback => knockback: [f64],
}
    /// It has hit these members of that crowd in this physics tick. Those that it killed are among them.
    #[signal]
    fn members_hit(crowd: Gd<SpawnBudgetCrowd>, ids: PackedInt64Array);

    /// Its configuration warnings, each with its fix.
    #[func]
    fn get_warnings(&self) -> PackedStringArray {
        let area = self.area();
        let no_area = area.is_none().then(|| NO_AREA_3D.to_owned());
        let no_mask = area.filter(|area| area.get_collision_mask() == 0).map(|_| {
            "It hits nothing, because its area's collision_mask is empty. Add the crowd's collision_layer.".to_owned()
        });
        missing_plugin_warning().into_iter().chain(no_area).chain(no_mask).map(|it| GString::from(&it)).collect()
    }
);

#[paired]
#[godot_api]
impl INode3D for SpawnBudgetHitbox {
    fn on_notification(&mut self, what: by_dimension!(Node3DNotification, CanvasItemNotification)) {
        match Presence::from_notification(what) {
            Some(Presence::Arrives | Presence::Reborn) => self.join(),
            Some(Presence::Leaves) => self.leave(),
            None => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.get_warnings()
    }
}

#[paired]
impl SpawnBudgetHitbox {
    fn area(&self) -> Option<Gd<Area3D>> {
        self.base().get_parent()?.try_cast().ok()
    }

    fn rules(&self) -> HitRules {
        HitRules {
            damage: self.damage.clamp(-1e30, 1e30) as f32,
            interval: self.hit_interval.max(0.0),
            knockback: metres_3d(self.knockback).clamp(-10_000.0, 10_000.0),
        }
    }

    fn edited(&mut self) {
        refresh_in_editor(self.base_mut().upcast_mut());
        if let Some((membership, state)) = &self.entry
            && membership.open("A SpawnBudgetHitbox's property").is_some()
        {
            state.rules.set(self.rules());
        }
    }

    fn join(&mut self) {
        let Some(crowds) = Feature::<Crowds>::for_node(&self.base()) else { return };
        if self.entry.is_some() {
            return;
        }
        let Some(area) = self.area() else {
            let message = format!("{}: {NO_AREA_3D}", messages::describe(&self.base()));
            let _reentrant = self.base_mut();
            messages::warn(message);
            return;
        };
        let world = THREE_D.world_of(&area);
        let state =
            Rc::new(HitboxState::new(self.base().instance_id(), world, Box::new(HitArea3D::new(&area)), self.rules()));
        crowds.add_hitbox(&state);
        self.entry = Some((Membership::new(&crowds, ()), state));
    }

    fn leave(&mut self) {
        if let Some((membership, state)) = self.entry.take()
            && let Some((crowds, ())) = membership.open("SpawnBudgetHitbox")
        {
            crowds.remove_hitbox(&state);
        }
    }
}
