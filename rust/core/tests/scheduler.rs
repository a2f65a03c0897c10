//! How a frame's budget is shared among workers, groups and jobs.

mod support;

use proptest::prelude::*;
use spawn_budget_core::jobs::JobQueue;
use spawn_budget_core::{Budget, FrameReport, GroupId, GroupTurns, Need, Offer, Quota};

/// Three workers, each with a queue of costs.
struct Frame {
    budget: Budget,
    quotas: [Quota; 3],
    queues: [Vec<f64>; 3],
}

impl Frame {
    fn new(most: [usize; 3], milliseconds: f64, queues: [Vec<f64>; 3]) -> Self {
        let mut budget = Budget::default();
        budget.max_milliseconds = milliseconds;
        Self { budget, quotas: most.map(Quota::of), queues }
    }

    /// The workers that were served, in order.
    fn serve(&mut self) -> (Vec<usize>, FrameReport) {
        let mut done = Vec::new();
        while let Some(worker) =
            self.budget.next(&[0, 1, 2].map(|it| self.queues[it].last().map(|cost| self.quotas[it].offer(*cost))))
        {
            self.budget.charge(self.queues[worker].pop().unwrap_or(f64::NAN));
            self.quotas[worker].used += 1;
            done.push(worker);
        }
        for quota in &mut self.quotas {
            quota.close_frame();
        }
        (done, self.budget.close_frame())
    }
}

#[test]
fn a_frame_stops_at_the_first_item_that_would_not_fit() {
    let (done, report) = Frame::new([100; 3], 1.0, [vec![], vec![0.3; 10], vec![0.01]]).serve();
    assert_eq!(done, [1; 3]);
    assert!(report.saturated && report.time_slice_hit);
}

#[test]
fn the_workers_take_turns_when_only_one_item_fits() {
    let mut frame = Frame::new([100; 3], 1.0, [vec![5.0; 9], vec![5.0; 9], vec![5.0; 9]]);
    assert_eq!((0..6).flat_map(|_| frame.serve().0).collect::<Vec<_>>(), [0, 1, 2].repeat(2));
}

#[test]
fn an_overdue_item_needs_no_room_and_a_spare_one_gets_only_what_is_left() {
    let offer = |milliseconds, need| Some(Offer { milliseconds, need });
    let mut budget = Frame::new([0; 3], 1.0, Default::default()).budget;
    assert_eq!(budget.next(&[offer(2.0, Need::Spare)]), None);
    assert_eq!(budget.next(&[offer(0.1, Need::Held), offer(0.1, Need::Spare)]), Some(1));
    assert_eq!(budget.next(&[offer(0.1, Need::Normal), offer(9.0, Need::Overdue)]), Some(1));
    assert!(!budget.close_frame().saturated);
}

#[test]
fn a_group_stops_at_its_share_and_the_one_that_waited_longest_goes_first() {
    let mut budget = Budget::default();
    let mut turns = GroupTurns::default();
    let [a, b] = [GroupId(1), GroupId(2)];
    budget.set_group(a, Some(0.25));
    let mut served = 0;
    while turns.rank(a, &budget).is_some() {
        turns.note(a, &budget);
        budget.charge_group(a, 0.1);
        served += 1;
    }
    assert_eq!(served, 2);
    budget.close_frame();
    assert!(turns.rank(b, &budget).is_some_and(|rank| Some(rank) < turns.rank(a, &budget)));
}

#[test]
fn jobs_wait_a_frame_keep_their_order_and_let_an_overdue_one_pass() {
    let mut jobs = JobQueue::default();
    let budget = Budget::default();
    let [first, second, hurried] = [None, None, Some(5.0)].map(|deadline| jobs.add(deadline));
    assert_eq!(jobs.next(0.0, &budget), None);
    jobs.begin_frame(|deadline| *deadline);
    jobs.set_aside(first, GroupId::default());
    assert_eq!(jobs.next(0.0, &budget), Some((second, Need::Normal)));
    jobs.begin_frame(|deadline| *deadline);
    assert_eq!(
        [0.0, 5.0].map(|now| jobs.next(now, &budget)),
        [Some((first, Need::Normal)), Some((hurried, Need::Overdue))]
    );
}

#[test]
fn reserved_time_is_not_spent_twice_nor_reported() {
    let mut frame = Frame::new([100; 3], 1.0, [vec![], vec![0.25; 10], vec![]]);
    frame.budget.reserve(0.5);
    let (done, report) = frame.serve();
    assert_eq!((done.len(), report.milliseconds), (2, 0.5));
}

#[test]
fn early_work_gets_one_a_frame_and_leaves_half_to_those_who_wait() {
    let mut budget = Frame::new([0; 3], 1.0, Default::default()).budget;
    assert!(budget.admits_early(9.0, true));
    budget.charge(0.3);
    assert!(budget.admits_early(0.3, false));
    assert!(!budget.admits_early(0.3, true));
}

proptest! {
    #![proptest_config(support::seeded(256))]

    #[test]
    fn no_frame_passes_a_ceiling_and_all_work_ends(
        most in prop::array::uniform3(1..6usize),
        milliseconds in prop_oneof![Just(0.0), 0.1..2.0],
        queues in prop::array::uniform3(prop::collection::vec(0.0..1.5f64, 0..30)),
    ) {
        let mut frame = Frame::new(most, milliseconds, queues);
        while frame.queues.iter().any(|queue| !queue.is_empty()) {
            let (done, report) = frame.serve();
            prop_assert!(!done.is_empty());
            prop_assert!(frame.quotas.iter().all(|quota| quota.used_last_frame <= quota.most));
            prop_assert!(milliseconds == 0.0 || done.len() == 1 || report.milliseconds <= milliseconds);
            prop_assert_eq!(report.saturated, frame.queues.iter().any(|queue| !queue.is_empty()));
        }
    }
}
