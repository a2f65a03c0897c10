use glam::Vec3;
use rand::SeedableRng;
use spawn_budget_core::Random;
use spawn_budget_core::crowds::{Behavior, KindId, Roster, Rules, Simulation, Threads};
use spawn_budget_core::saves::Effect;

use crate::field::{TICK, scattered};

/// The first is in the west for even seeds. Gives the survivors' positions.
fn battle(seed: u32, count: usize, ticks: usize, threads: &Threads) -> [Vec<Vec3>; 2] {
    let mut all = Simulation::default();
    let mut random = Random::seed_from_u64(seed.into());
    let half = (count as f32).sqrt();
    let armies = [0, 1].map(|side: u32| {
        let army = all.join(Roster::default());
        let mut crowd = all.crowd(army);
        let rules = Rules { behavior: Behavior::Manual, max_health: 3.0, wall_mask: 0, ..Rules::default() };
        *crowd.rules() = Rules { seed: (2 * seed + side).wrapping_mul(0x9e37_79b1), sight_distance: 40.0, ..rules };
        let centre = Vec3::X * (half + 2.0) * if (seed + side).is_multiple_of(2) { -1.0 } else { 1.0 };
        let burn = Effect { duration: 1.0, speed_scale: 0.5, damage_per_second: 0.5, color: [1.0; 4] };
        for position in scattered(count, half, &mut random) {
            let id = crowd.add(centre + position, None).unwrap_or_default();
            crowd.apply_effect(id, 1, burn);
        }
        crowd.set_enemies([KindId(1 - side as usize)]);
        army
    });
    for _ in 0..ticks {
        all.level.plan_tiles();
        all.level.cut_tiles();
        all.step(TICK, &[], threads);
        for army in armies {
            let mut crowd = all.crowd(army);
            for harm in std::mem::take(crowd.harms()) {
                if crowd.hurt(harm) {
                    crowd.kill(harm.member, false);
                }
            }
        }
    }
    armies.map(|army| {
        let crowd = all.crowd(army);
        crowd.ids().filter_map(|id| crowd.position(id)).collect()
    })
}

#[test]
fn two_armies_of_equal_strength_win_about_equally_often_whichever_is_first_or_in_the_west() {
    let (mut of_the_first, mut of_the_west, mut decided) = (0, 0, 0);
    for seed in 0..300 {
        let [first, second] = battle(seed, 20, 1500, &Threads::default()).map(|army| army.len());
        assert!(first == 0 || second == 0, "seed {seed}: {first} and {second} are left");
        if first != second {
            decided += 1;
            of_the_first += i32::from(first > 0);
            of_the_west += i32::from((first > 0) == seed.is_multiple_of(2));
        }
    }
    // Three standard deviations.
    let is_even = |wins: i32| (wins - decided / 2).abs() <= 26;
    assert!(
        decided > 250 && is_even(of_the_first) && is_even(of_the_west),
        "{of_the_first}, {of_the_west} of {decided}"
    );
}

#[test]
fn a_battle_is_the_same_on_any_number_of_threads() {
    let [alone, shared] = [1, 3].map(|count| battle(1, 4500, 330, &Threads::new(count)));
    assert!(alone[0].len() < 4500 && alone == shared);
}
