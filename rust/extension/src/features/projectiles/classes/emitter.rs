//! The emitter node.

use std::rc::Rc;

use godot::classes::notify::{CanvasItemNotification, Node3DNotification};
use godot::classes::{Mesh, Texture2D};
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use spawn_budget_paired::paired;

use super::pattern::SweptProjectilePattern;
use super::pattern_rules::key_of;
use super::projectiles::{SweptProjectiles, SweptProjectiles2D};
use crate::classes::{
    Membership, Presence, Running, hide_unless, missing_plugin_warning, refresh_in_editor, require_main_thread, setters,
};
use crate::engine::{Link, NodeRef, direct, object_from};
use crate::features::projectiles::Projectiles;
use crate::features::projectiles::dimensions::{Look, Sprite};
use crate::features::projectiles::patterns::{Emitter, EmitterNode, EmitterProperties, Preview};
use crate::sharing::{Role, Shared, SharedNode, warn_of_a_call_on_a_peer};
use crate::space::{Spatial, spatial_2d, spatial_3d};
use crate::spawner::Feature;

#[paired]
/// Plays a SweptProjectilePattern from where it stands. While it is selected, the editor plays it too.
///
/// Its projectiles fly on when it stops or is freed.
///
/// ```gdscript
/// var emitter := SweptProjectileEmitter.new()
/// emitter.projectiles = $Bullets
/// emitter.pattern = load("res://addons/spawn_budget/patterns/spiral.tres")
/// add_child(emitter)
/// emitter.play()
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct SweptProjectileEmitter {
    /// What it plays. Another one begins at once if it is playing, and an edit of the same one takes effect as it goes.
    #[export]
    #[var(set)]
    pattern: Option<Gd<SweptProjectilePattern>>,
    /// The node that it fires, unless a pattern names its own.
    #[export]
    #[var(set)]
    projectiles: NodeRef<SweptProjectiles>,
    /// In place of that, the first node of this group. This is for an emitter in a scene that is spawned.
    #[export]
    #[var(set)]
    projectiles_group: StringName,
    /// What patterns aim at: the middle of its shapes, or of a crowd the nearest member.
    #[export]
    #[var(set)]
    target: NodeRef<Node3D>,
    /// In place of that, the nearest node of this group.
    #[export]
    #[var(set)]
    target_group: StringName,
    /// Its projectiles never hit this node or a collider below it. Null is the nearest body or area above the emitter,
    /// or else the root of the enemy's scene that it is part of.
    #[export]
    #[var(set)]
    shooter: NodeRef<Node>,
    /// On, it plays when it first enters the tree.
    #[export]
    #[var(set)]
    autoplay: bool,
    /// Not 0: the same projectiles every time.
    #[export]
    #[var(set)]
    random_seed: i64,

    state: Rc<Emitter>,
    has_entered: bool,
    membership: Option<Membership<Feature<Projectiles>>>,
    preview: Option<Preview>,
    base: Base<Node3D>,
}

#[paired]
setters!(SweptProjectileEmitter {
    set_pattern => pattern: [Option<Gd<SweptProjectilePattern>>],
    set_projectiles => projectiles: [Option<Gd<SweptProjectiles>>],
    set_projectiles_group => projectiles_group: [StringName],
    set_target => target: [Option<Gd<Node3D>>],
    set_target_group => target_group: [StringName],
    set_shooter => shooter: [Option<Gd<Node>>],
    set_autoplay => autoplay: [bool],
    set_random_seed => random_seed: [i64],
}
    /// It has fired one volley in this physics tick. Those of its projectiles' children do not count.
    #[signal]
    fn volley_fired();
    /// It has fired its last volley. `stop` does not emit it.
    #[signal]
    fn finished();

    /// Plays its pattern from the start, in the next physics tick.
    #[func(gd_self)]
    fn play(this: Gd<Self>) {
        if let Some(state) = Self::own_state(&this) {
            state.play();
        }
    }

    /// Fires no more.
    #[func(gd_self)]
    fn stop(this: Gd<Self>) {
        if let Some(state) = Self::own_state(&this) {
            state.stop();
        }
    }

    /// Whether it has volleys left to fire.
    #[func(gd_self)]
    fn is_playing(this: Gd<Self>) -> bool {
        Self::state(&this).is_some_and(|state| state.is_playing())
    }

    /// Its configuration warnings, each with its fix.
    #[func]
    fn get_warnings(&self) -> PackedStringArray {
        let problems = if godot::init::is_main_thread() { self.properties().problems() } else { Vec::new() };
        missing_plugin_warning().into_iter().chain(problems).map(|it| GString::from(&it)).collect()
    }

    // For the editor's plugin, in each frame. `plain` is drawn for a node with no look. Returns the number in flight.
    #[func(gd_self)]
    fn _show_preview(mut this: Gd<Self>, seconds: f64, plain: Variant) -> i64 {
        if !require_main_thread("SweptProjectileEmitter") {
            return 0;
        }
        let plain = by_dimension!(
            object_from::<Mesh>(&plain).map(|mesh| Look::Mesh { mesh, material: None }),
            object_from::<Texture2D>(&plain)
                .map(|texture| Look::Sprite(Sprite { texture, frames: Vector2i::ONE, frames_per_second: 0.0 }))
        );
        let preview = this.bind_mut().preview.take();
        let mut preview = preview.unwrap_or_else(|| Preview::new(Link::to(&this)));
        let count = preview.show(seconds, plain, |id| Some(Link::to(&direct::from_id::<SweptProjectiles>(id)?)));
        this.bind_mut().preview = Some(preview);
        count as i64
    }

    #[func]
    fn _end_preview(&mut self) {
        self.preview = None;
    }
);

#[paired]
#[godot_api]
impl INode3D for SweptProjectileEmitter {
    fn on_notification(&mut self, what: by_dimension!(Node3DNotification, CanvasItemNotification)) {
        match Presence::from_notification(what) {
            Some(Presence::Arrives) => self.join(),
            Some(Presence::Reborn) => {
                self.state.forget_last_life();
                self.has_entered = false;
                self.join();
            }
            Some(Presence::Leaves) => self.leave(),
            None => {}
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let shown = match property.property_name.to_string().as_str() {
            "projectiles_group" => self.projectiles.get().is_none(),
            "target_group" => self.target.get().is_none(),
            _ => true,
        };
        hide_unless(shown, property);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.get_warnings()
    }
}

#[paired]
#[godot_dyn]
impl EmitterNode for SweptProjectileEmitter {
    fn properties(&self) -> EmitterProperties {
        EmitterProperties {
            node: spatial_3d(&*self.base()),
            projectiles: self.projectiles.id(),
            projectiles_group: self.projectiles_group.clone(),
            pattern: self.pattern.as_ref().map(key_of),
            target: self.target.id().map(|id| (Spatial::ThreeD(self.target), id)),
            target_group: self.target_group.clone(),
            shooter: self.shooter.id(),
            random_seed: self.random_seed,
            as_pattern: |resource| Some(key_of(&resource.try_cast().ok()?)),
        }
    }
}

#[paired]
impl SweptProjectileEmitter {
    fn state(this: &Gd<Self>) -> Option<Rc<Emitter>> {
        if !require_main_thread("SweptProjectileEmitter") {
            return None;
        }
        let state = this.bind().state.clone();
        state.node.set(Some(Link::to(this)));
        Some(state)
    }

    /// `None`, with a message, on a peer that only shows the authority's.
    fn own_state(this: &Gd<Self>) -> Option<Rc<Emitter>> {
        let state = Self::state(this)?;
        if state.role.get() == Role::Peer {
            warn_of_a_call_on_a_peer(this.instance_id_unchecked());
            return None;
        }
        Some(state)
    }

    fn edited(&mut self) {
        refresh_in_editor(self.base_mut().upcast_mut());
        if let Some(preview) = &self.preview {
            preview.note_edit();
        }
        if self.membership.as_ref().is_none_or(|it| it.open("A SweptProjectileEmitter's property").is_some()) {
            self.state.is_edited.set(true);
        }
    }

    fn join(&mut self) {
        let Some(projectiles) = Feature::<Projectiles>::for_node(&self.base()) else { return };
        if self.membership.is_some() {
            return;
        }
        let state = self.state.clone();
        state.node.set(Some(Link::to(&self.to_gd())));
        state.is_edited.set(true);
        state.autoplays.set(self.autoplay);
        projectiles.add_emitter(&state);
        self.membership = Some(Membership::new(&projectiles, ()));
        if !std::mem::replace(&mut self.has_entered, true) && self.autoplay {
            state.play_soon();
        }
    }

    fn leave(&mut self) {
        self.preview = None;
        if let Some((projectiles, ())) = self.membership.take().and_then(|it| it.open("SweptProjectileEmitter")) {
            projectiles.remove_emitter(&self.state);
            self.state.leave();
        }
    }
}

#[paired]
#[godot_dyn]
impl SharedNode for SweptProjectileEmitter {
    fn shared(&self) -> Rc<dyn Shared> {
        self.state.clone()
    }
}
