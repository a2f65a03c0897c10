//! The crowd node's methods for what only some members have: data, a size, effects, animations and orders.

use godot::builtin::VariantOperator;
use godot::prelude::*;
use spawn_budget_core::crowds::{MOST_ERRANDS, MOST_GESTURES, MemberId};
use spawn_budget_paired::paired;

use super::crowd::{SpawnBudgetCrowd, SpawnBudgetCrowd2D};
use super::effect::SpawnBudgetCrowdEffect;
use super::handle::{Handle, members_in};
use crate::features::crowds::dimensions::play_on_instance;
use crate::space::{ToEngine, metres_2d, metres_3d};

#[paired]
#[godot_api(secondary)]
impl SpawnBudgetCrowd {
    /// The ids of all its members.
    #[func(gd_self)]
    fn get_member_ids(this: Gd<Self>) -> PackedInt64Array {
        Self::open(&this, |crowd| crowd.state.members(|members| members.ids().map(|id| id.0).collect()))
    }

    /// The position of each, as `get_member_position` gives it.
    #[func(gd_self)]
    fn get_member_positions(this: Gd<Self>, ids: PackedInt64Array) -> PackedVector3Array {
        Self::open(&this, |crowd| {
            let ids = ids.as_slice().iter().copied().map(MemberId);
            crowd.state.members(|members| ids.map(|id| members.position(id).unwrap_or_default().to_3d()).collect())
        })
    }

    /// Any value of the game's own. A memory saves it.
    #[func(gd_self)]
    fn set_member_data(this: Gd<Self>, id: i64, data: Variant) {
        Self::open(&this, |crowd| {
            if crowd.state.members(|members| members.has(MemberId(id))) {
                crowd.state.belongings.set_data(MemberId(id), data);
            }
        });
    }

    /// Null for a member that has none. It can still be read in `died` and `collected`.
    #[func(gd_self)]
    fn get_member_data(this: Gd<Self>, id: i64) -> Variant {
        Self::open(&this, |crowd| crowd.state.belongings.data_of(MemberId(id))).unwrap_or_default()
    }

    /// Its look, its `radius` and its `height` are multiplied by this, from 0.01 to 100. So is its instance's scale.
    #[func(gd_self)]
    fn set_member_scale(this: Gd<Self>, id: i64, scale: f64) {
        Self::change(&this, |crowd| crowd.set_scale(MemberId(id), scale));
    }

    /// 0 for a stale id.
    #[func(gd_self)]
    fn get_member_scale(this: Gd<Self>, id: i64) -> f64 {
        Self::open(&this, |crowd| crowd.state.members(|members| members.scale(MemberId(id)))).map_or(0.0, f64::from)
    }

    /// Its own colour, multiplied by those of its effects. White for a stale id.
    #[func(gd_self)]
    fn get_member_color(this: Gd<Self>, id: i64) -> Color {
        let channels = Self::open(&this, |crowd| crowd.state.members(|members| members.color(MemberId(id))));
        channels.map_or(Color::WHITE, |[r, g, b, a]| Color::from_rgba8(r, g, b, a))
    }

    /// With no flash and no `damaged`. At 0 it dies.
    #[func(gd_self)]
    fn set_member_health(this: Gd<Self>, id: i64, health: f64) {
        Self::change(&this, |crowd| {
            if crowd.require_number(health, "a health") {
                crowd.state.set_health(crowd.spawner(), MemberId(id), health.clamp(-1e30, 1e30) as f32);
            }
        });
    }

    /// Plays one of its look's animations once. An instance plays its own of that name.
    #[func(gd_self)]
    fn play_member_animation(this: Gd<Self>, id: i64, name: StringName) {
        Self::change(&this, |crowd| crowd.play(MemberId(id), &name.to_string()));
    }

    /// Puts each under the effect, with the values that this has now.
    #[func(gd_self)]
    fn apply_effect(this: Gd<Self>, ids: PackedInt64Array, effect: Option<Gd<SpawnBudgetCrowdEffect>>) {
        Self::change(&this, |crowd| crowd.apply_effect(&members_in(&ids), effect));
    }

    /// The same for all whose bodies reach into the radius. Returns how many that is.
    #[func(gd_self)]
    fn apply_effect_in_radius(
        this: Gd<Self>,
        center: Vector3,
        radius: f64,
        effect: Option<Gd<SpawnBudgetCrowdEffect>>,
    ) -> i64 {
        Self::change(&this, |crowd| crowd.apply_effect(&crowd.touching(center, metres_3d(radius)), effect))
    }

    /// An order: they go there by path and stand, whatever the crowd's `behavior`. There they strike what comes
    /// within their reach.
    #[func(gd_self)]
    fn send_members(this: Gd<Self>, ids: PackedInt64Array, position: Vector3) {
        Self::change(&this, |crowd| {
            if let Some(goal) = crowd.checked(position, "a position")
                && !crowd.state.members(|members| members.send(&members_in(&ids), goal))
            {
                crowd.complain(&format!("its members can be sent to at most {MOST_ERRANDS} areas at a time"));
            }
        });
    }

    /// Those that were sent somewhere follow the crowd's `behavior` again.
    #[func(gd_self)]
    fn cancel_orders(this: Gd<Self>, ids: PackedInt64Array) {
        Self::change(&this, |crowd| {
            for id in members_in(&ids) {
                crowd.state.members(|members| members.cancel_order(id));
            }
        });
    }
}

impl Handle {
    fn set_scale(&self, member: MemberId, scale: f64) {
        if !(0.01..=100.0).contains(&scale) {
            self.complain("a member's scale must be from 0.01 to 100");
            return;
        }
        let Some(before) = self.state.members(|members| members.scale(member)) else { return };
        self.state.members(|members| members.set_scale(member, scale as f32));
        let factor = (scale / f64::from(before)).to_variant();
        if let Some(mut root) = self.instance_of(member)
            && let Some(scaled) = root.get("scale").evaluate(&factor, VariantOperator::MULTIPLY)
        {
            root.set("scale", &scaled);
        }
    }

    fn play(&self, member: MemberId, name: &str) {
        if !self.state.members(|members| members.has(member)) {
            return;
        }
        if let Some(root) = self.instance_of(member)
            && play_on_instance(&root, name)
        {
            return;
        }
        if self.state.look().is_some_and(|look| !look.has_animation(name)) {
            self.complain(&format!("its look must have the animation \"{name}\""));
        } else if !self.state.members(|members| members.play_from(member, name, 0.0)) {
            self.complain(&format!("its members can play at most {MOST_GESTURES} different animations"));
        }
    }

    fn apply_effect(&self, ids: &[MemberId], effect: Option<Gd<SpawnBudgetCrowdEffect>>) -> i64 {
        let Some(effect) = effect else {
            self.complain("an effect must not be null");
            return 0;
        };
        let (key, effect) = (effect.instance_id().to_i64() as u64, effect.bind().effect());
        self.state.members(|members| {
            let mut count = 0;
            for id in ids {
                count += i64::from(members.apply_effect(*id, key, effect));
            }
            count
        })
    }

    fn instance_of(&self, member: MemberId) -> Option<Gd<Node>> {
        self.state.instance_of(&self.spawner()?.lives, member)
    }
}
