mod support;

use proptest::prelude::*;
use spawn_budget_core::{Backlog, Budget, Ceilings, Work};

fn budget(spawns: usize, despawns: usize, milliseconds: f64) -> Budget {
    let mut budget = Budget::default();
    budget.ceilings = Ceilings { spawns, despawns, milliseconds };
    budget
}

/// Serves one frame from queues of costs, in the order despawn, spawn, upkeep.
fn serve(budget: &mut Budget, queues: &mut [Vec<f64>; 3]) -> Vec<Work> {
    let mut done = Vec::new();
    loop {
        let [despawn, spawn, upkeep] = [0, 1, 2].map(|kind| queues[kind].last().copied());
        let Some(work) = budget.next(&Backlog { despawn, spawn, upkeep, upkeep_is_urgent: false }) else { return done };
        budget.charge(queues[work as usize].pop().unwrap_or(f64::NAN));
        budget.count(work);
        done.push(work);
    }
}

#[test]
fn a_frame_stops_at_the_first_item_that_would_not_fit() {
    let mut budget = budget(100, 100, 1.0);
    assert_eq!(serve(&mut budget, &mut [vec![], vec![0.3; 10], vec![0.01]]), [Work::Spawn; 3]);
    let report = budget.close_frame();
    assert!(report.saturated && report.time_slice_hit);
}

#[test]
fn the_kinds_take_turns_when_only_one_item_fits() {
    let (mut budget, mut queues) = (budget(100, 100, 1.0), [vec![5.0; 9], vec![5.0; 9], vec![5.0; 9]]);
    let mut frame = || (serve(&mut budget, &mut queues), budget.close_frame()).0;
    let frames: Vec<_> = (0..6).flat_map(|_| frame()).collect();
    assert_eq!(frames, [Work::Despawn, Work::Spawn, Work::Upkeep].repeat(2));
}

#[test]
fn reserved_time_is_not_spent_twice_nor_reported() {
    let mut budget = budget(100, 100, 1.0);
    budget.reserve(0.5);
    assert_eq!(serve(&mut budget, &mut [vec![], vec![0.25; 10], vec![]]).len(), 2);
    assert_eq!(budget.close_frame().milliseconds, 0.5);
}

#[test]
fn queries_get_one_a_frame_and_leave_half_to_waiting_spawns() {
    let mut budget = budget(4, 8, 1.0);
    assert!(budget.admits_query(9.0, true));
    budget.charge(0.3);
    assert!(budget.admits_query(0.3, false));
    assert!(!budget.admits_query(0.3, true));
}

proptest! {
    #![proptest_config(support::seeded(256))]

    #[test]
    fn no_frame_passes_a_ceiling_and_all_work_ends(
        spawns in 1..6usize,
        despawns in 1..6usize,
        milliseconds in prop_oneof![Just(0.0), 0.1..2.0],
        mut queues in prop::array::uniform3(prop::collection::vec(0.0..1.5f64, 0..30)),
    ) {
        let mut budget = budget(spawns, despawns, milliseconds);
        while queues.iter().any(|queue| !queue.is_empty()) {
            let done = serve(&mut budget, &mut queues);
            let report = budget.close_frame();
            prop_assert!(!done.is_empty());
            prop_assert!(report.spawns <= spawns && report.despawns <= despawns);
            prop_assert!(milliseconds == 0.0 || done.len() == 1 || report.milliseconds <= milliseconds);
            prop_assert_eq!(report.saturated, queues.iter().any(|queue| !queue.is_empty()));
        }
    }
}
