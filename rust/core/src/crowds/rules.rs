//! The settings that all members of a crowd share, and the random numbers that set them apart.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behavior {
    Chase,
    Flee,
    Wander,
    Manual,
    Collect,
}

/// What all the members of one crowd share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rules {
    pub behavior: Behavior,
    pub speed: f32,
    /// A share of the speed, up or down.
    pub speed_variation: f32,
    pub wander_radius: f32,
    pub radius: f32,
    pub height: f32,
    /// A share of a new member's size, up or down.
    pub scale_variation: f32,
    pub fly_height: f32,
    pub reach: f32,
    pub sight_distance: f32,
    pub attack_damage: f32,
    pub attract_distance: f32,
    pub attack_interval: f32,
    pub max_health: f32,
    pub capacity: usize,
    /// How long the dead are still drawn.
    pub death_seconds: f32,
    pub corpse_seconds: f32,
    pub max_corpses: usize,
    pub collision_layer: u32,
    pub wall_mask: u32,
    pub breakable_mask: u32,
    /// The layers that they stand on, besides those of their walls. `None` in 2D.
    pub ground_mask: Option<u32>,
    /// 0 for a crowd that heeds no navmesh and no obstacles.
    pub navigation_layers: u32,
    pub seed: u32,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            behavior: Behavior::Chase,
            speed: 3.0,
            speed_variation: 0.1,
            wander_radius: 10.0,
            radius: 0.4,
            height: 1.8,
            scale_variation: 0.0,
            fly_height: 0.0,
            reach: 1.2,
            sight_distance: 20.0,
            attack_damage: 1.0,
            attract_distance: 3.0,
            attack_interval: 1.0,
            max_health: 1.0,
            capacity: 10_000,
            death_seconds: 0.0,
            corpse_seconds: 0.0,
            max_corpses: 1024,
            collision_layer: 1,
            wall_mask: 1,
            breakable_mask: 0,
            ground_mask: None,
            navigation_layers: 1,
            seed: 1,
        }
    }
}

/// What a random number is for. Each purpose gives another number for the same key.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Speed = 1,
    Phase,
    Heading,
    Stroll,
    Scale,
    Color,
}

impl Rules {
    /// Of the member with that number.
    #[inline]
    pub(super) fn speed_of(&self, number: u32) -> f32 {
        self.speed * (1.0 + self.speed_variation * (2.0 * self.random(Purpose::Speed, number) - 1.0))
    }

    /// From 0 to 1, and always the same for that key, so that a member need not store it.
    #[inline]
    pub(super) fn random(&self, purpose: Purpose, key: u32) -> f32 {
        let salt = (purpose as u32).wrapping_mul(0x632b_e5ab);
        let mixed = (key ^ self.seed).wrapping_add(salt).wrapping_mul(0x9e37_79b1);
        ((mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 8) as i32 as f32 / (1 << 24) as f32
    }
}
